use crate::server::Server;
use serde_json::json;
use tracedock_testkit::adreno;

#[test]
fn foreign_hosts_and_origins_are_refused() {
    let server = Server::start(&[]);
    let status = |header| server.request("POST", "/api/v1/demo", &[header], b"").status;
    let foreign = [
        ("Host", "example.test"),
        ("Host", "127.0.0.1.example.test"),
        ("Origin", "http://example.test"),
        ("Origin", "null"),
        ("Origin", "http://127.0.0.1:1"),
    ];
    assert_eq!(foreign.map(status), [403; 5]);
    assert_eq!(server.get("/captures")["items"], json!([]));
    assert_eq!([("Host", "localhost:9000"), ("Origin", &server.base)].map(status), [201; 2]);
}

#[test]
fn sql_reaches_neither_the_servers_database_nor_another_capture() {
    let server = Server::start(&[]);
    let path = server.upload("name=a", "Frame,GPUTime\n0,5\n");
    let _other = server.upload("name=b", adreno(true));
    let attach = format!("ATTACH '{}' AS library", server.data().join("library.sqlite").display());
    for sql in [&attach, "SELECT * FROM capture", "SELECT * FROM pragma_database_list", "DELETE FROM source"]
    {
        assert_eq!(server.query(&path, sql).problem().0, 422, "{sql}");
    }
    assert_eq!(
        server.query(&path, "SELECT count(*), (SELECT count(*) FROM slice) FROM source").json()["rows"],
        json!([[1, 0]])
    );
}

#[test]
fn an_upload_that_breaks_off_leaves_no_capture() {
    let server = Server::start(&[]);
    let mut connection = server.begin("POST /api/v1/captures", 999, "Frame,GPUTime\n0,5\n");
    connection.shutdown(std::net::Shutdown::Write).unwrap();
    std::io::copy(&mut connection, &mut std::io::sink()).unwrap();
    server.upload("name=whole", "Frame,GPUTime\n0,6\n");
    assert_eq!(
        (server.get("/captures")["items"].as_array().unwrap().len(), server.files_in("store").len()),
        (1, 1)
    );
}

#[test]
fn the_frameworks_own_errors_are_problems_too() {
    let server = Server::start(&[]);
    let statuses =
        [("GET", "/nowhere"), ("PATCH", "/captures"), ("GET", "/captures?limit=x"), ("GET", "/captures/%00")];
    assert_eq!(statuses.map(|(method, path)| server.api(method, path, "").problem().0), [404, 405, 400, 404]);
}

#[test]
fn only_the_origins_that_an_admin_names_may_frame_the_viewer() {
    let ancestors = |arguments: &[&str]| {
        let page = Server::start(arguments).request("GET", "/", &[], b"");
        page.header("content-security-policy").split_once("frame-ancestors ").unwrap().1.to_owned()
    };
    assert_eq!(ancestors(&[]), "'none'");
    assert_eq!(
        ancestors(&["--allow-frame", "https://Hub.example.test/,http://localhost:*"]),
        "https://hub.example.test http://localhost:*"
    );

    let folder = crate::folder::Folder::with(&[]);
    for wrong in
        ["*", "https://*.test", "https://a.test/lab", "https://a.test;b", "http://a.test:8:*", "a.test"]
    {
        let outcome = folder.run(&["serve", "--allow-frame", wrong, "--listen", "nowhere"]);
        assert!(outcome.status == 2 && outcome.stderr.contains("give an origin"), "{wrong}: {outcome:?}");
    }
}
