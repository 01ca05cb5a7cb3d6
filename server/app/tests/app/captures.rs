use crate::client::path_of;
use crate::server::Server;
use serde_json::json;
use tracedock_testkit::adreno;

pub const TABLE: &str = "Frame,GPUTime\n0,5\n";

on_each_set_up!(
    an_upload_gets_a_verdict_with_links_and_comes_back_unchanged,
    a_form_is_taken_too,
    the_list_is_paged_newest_first,
    an_unreadable_file_is_a_failed_capture_that_keeps_its_bytes,
    bytes_are_stored_once_and_go_with_their_last_capture,
);

fn an_upload_gets_a_verdict_with_links_and_comes_back_unchanged(server: Server) {
    let bytes = adreno(false);
    let path = server.upload("name=%22z%C3%A9ro%22%0D%0A.pftrace&rules=agi-adreno-legacy", &bytes);

    let capture = server.get(&path);
    assert_eq!(
        json!([capture["status"], capture["format"], capture["verdict"], capture["error"]]),
        json!(["ready", "perfetto", "fail", null])
    );
    let report = server.get(&format!("{path}/report"));
    assert_eq!(
        report["results"].as_array().unwrap().iter().filter(|result| result["status"] == "pass").count(),
        2
    );
    let link = report["results"][0]["evidence"][0]["url"].as_str().unwrap();
    assert!(link.starts_with(&format!("{}?v=2&", capture["url"].as_str().unwrap())), "{link}");
    assert_eq!(server.request("GET", link.strip_prefix(&server.base).unwrap(), &[], b"").status, 200);
    assert_eq!(
        server.query(&path, "SELECT 9007199254740993 AS n").json(),
        json!({"columns": ["n"], "rows": [[9_007_199_254_740_993_i64]]})
    );
    let original = server.api("GET", &format!("{path}/original"), "");
    assert!(original.bytes == bytes);
    assert_eq!(
        original.headers["content-disposition"],
        "attachment; filename=\"_z_ro___.pftrace\"; filename*=UTF-8''%22z%C3%A9ro%22%20%20%2Epftrace"
    );
}

fn a_form_is_taken_too(server: Server) {
    let field = |disposition: &str, value: &str| {
        format!("--cut\r\nContent-Disposition: form-data; {disposition}\r\n\r\n{value}\r\n")
    };
    let form = field("name=\"file\"; filename=\"gpa.csv\"", TABLE)
        + &field("name=\"project\"", "game")
        + "--cut--\r\n";
    let capture = server
        .request(
            "POST",
            "/api/v1/captures?wait=true",
            &[("Content-Type", "multipart/form-data; boundary=cut")],
            form.as_bytes(),
        )
        .json();
    assert_eq!(
        json!([capture["name"], capture["project"], capture["verdict"], capture["size"]]),
        json!(["gpa.csv", "game", "pass", TABLE.len()])
    );
}

fn the_list_is_paged_newest_first(server: Server) {
    for parameters in ["name=a", "name=b&project=other", "name=c"] {
        server.upload(parameters, TABLE);
    }
    let first = server.get("/captures?limit=2");
    let second = server.get(&format!("/captures?limit=2&cursor={}", first["next"].as_str().unwrap()));
    assert_eq!(
        json!([
            first["items"][0]["name"],
            first["items"][1]["name"],
            second["items"][0]["name"],
            second["next"]
        ]),
        json!(["c", "b", "a", null])
    );
    assert_eq!(server.get("/captures?project=other")["items"].as_array().unwrap().len(), 1);
}

fn an_unreadable_file_is_a_failed_capture_that_keeps_its_bytes(server: Server) {
    for (bytes, cause) in [
        (&b""[..], "is empty"),
        (b"\x01\x02 noise", "is in no format"),
        (b"SQLite format 3\0", "is cut short"),
    ] {
        let path = server.upload("name=bad.db", bytes);
        let capture = server.get(&path);
        let error = capture["error"].as_str().unwrap();
        assert!(
            capture["status"] == "failed"
                && error.starts_with(&format!("bad.db {cause}"))
                && error.contains("reads Perfetto"),
            "{capture}"
        );
        assert_eq!(server.api("GET", &format!("{path}/original"), "").bytes, bytes);
        assert_eq!(server.api("GET", &format!("{path}/report"), "").problem(), (409, error.to_owned()));
    }
    assert_eq!(server.request("GET", "/healthz", &[], b"").status, 200);
}

fn bytes_are_stored_once_and_go_with_their_last_capture(server: Server) {
    let [first, second] = ["name=a", "name=b"].map(|name| server.upload(name, TABLE));
    assert_eq!(server.stored("originals"), 1);
    assert_eq!(server.api("POST", &format!("{first}/purge"), "").status, 204);
    assert_eq!(server.api("GET", &first, "").problem().0, 404);
    assert_eq!(server.api("GET", &format!("{second}/original"), "").bytes, TABLE.as_bytes());
    server.api("POST", &format!("{second}/purge"), "");
    assert_eq!((server.stored(""), server.files_in("indexes").len()), (0, 0));
}

#[test]
fn files_on_the_command_line_are_added_once() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("gpa.csv"), TABLE).unwrap();
    let mut server =
        Server::start(&[folder.path().to_str().unwrap(), folder.path().join("gpa.csv").to_str().unwrap()]);
    server.crash_and_restart(|_| {});
    let list = server.get("/captures");
    let verdicts: Vec<_> = list["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|capture| server.get(&format!("{}?wait=true", path_of(capture)))["verdict"].clone())
        .collect();
    assert_eq!(verdicts, ["pass", "pass"]);
}
