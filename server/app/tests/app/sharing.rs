use crate::folder::Folder;
use crate::server::Server;
use crate::team::share;
use serde_json::{Value, json};
use tracedock_testkit::{adreno, indexed, rocpd, training};

on_each_set_up!(
    comments_are_pinned_changed_and_deleted,
    a_project_has_one_default_layout,
    a_long_view_gets_a_short_link,
);

fn comments_are_pinned_changed_and_deleted(server: Server) {
    let path = server.upload("name=training.json", training());
    let comments = format!("{path}/comments");
    let post = |body: Value| server.api("POST", &comments, body.to_string());
    let found =
        json!({"sql": "SELECT id AS slice_id FROM slice WHERE name = 'aten::mm' LIMIT 1", "places": true});
    let place = &server.api("POST", &format!("{path}/query"), found.to_string()).json()["places"][0];

    let late = post(json!({"text": "<b>late</b>\u{0}", "offset": 5_000_000, "author": "ci"})).json();
    let event = post(json!({"text": "this one", "ts": place["ts"], "track_key": place["track_key"], "lane": place["lane"]})).json();

    assert_eq!(
        json!([late["ts"], late["text"], event["dur"]]),
        json!(["6000000", "<b>late</b>\u{fffd}", 200_000])
    );
    assert!(event["url"].as_str().unwrap().ends_with("panel=comments"));
    assert_eq!(server.get(&comments)["items"], json!([event, late]));
    assert!(post(json!({"text": "x", "ts": 5})).problem().1.contains("outside the capture"));
    assert_eq!(post(json!({"text": " ", "offset": 0})).problem().0, 400);
    assert_eq!(post(json!({"text": "x", "offset": 0, "track_key": "none"})).problem().0, 400);
    let own = format!("{comments}/{}", late["id"].as_str().unwrap());
    assert_eq!(server.api("PUT", &own, r#"{"text": "repaired"}"#).json()["text"], "repaired");
    assert_eq!([(); 2].map(|()| server.api("DELETE", &own, "").status), [204, 404]);
}

fn a_project_has_one_default_layout(server: Server) {
    let layout = json!({"is_default": true, "tracks": {"pinned": [{"group": "GPU 0", "track": "Stream 7"}]}});
    for name in ["first", "my%20%2F%20second"] {
        assert_eq!(
            server.api("PUT", &format!("/projects/default/layouts/{name}"), layout.to_string()).status,
            200
        );
    }
    let items = &server.get("/projects/default/layouts")["items"];
    assert_eq!(
        json!([items[0]["is_default"], items[1]["is_default"], items[1]["name"]]),
        json!([false, true, "my / second"])
    );
    assert_eq!(items[1]["tracks"]["pinned"][0]["track"], "Stream 7");
    assert_eq!(
        [(); 2].map(|()| server.api("DELETE", "/projects/default/layouts/first", "").status),
        [204, 404]
    );
}

fn a_long_view_gets_a_short_link(server: Server) {
    let path = server.upload("name=training.json", training());
    let query = format!("v=2&find={}", "x".repeat(900));
    let short = server.api("POST", &format!("{path}/links"), json!({ "query": query }).to_string()).json();
    let id = short["query"].as_str().unwrap().strip_prefix("s=").unwrap();
    assert_eq!((id.len(), &server.get(&format!("{path}/links/{id}"))["query"]), (16, &json!(query)));
}

#[test]
fn a_link_unfurls_with_title_verdict_and_a_picture_of_its_view() {
    let server = Server::start(&[]);
    let page = server.upload("name=%22%3E%3Cscript%3E", adreno(false)).replace("/captures", "/c");
    let get = |path: &str| server.request("GET", path, &[], b"");

    let html = String::from_utf8(get(&format!("{page}?v=2&filter=busy")).bytes).unwrap();

    assert!(html.contains(r#"<meta property="og:title" content="&quot;&gt;&lt;script&gt;">"#), "{html}");
    assert!(html.contains(r#"og:description" content="Fail: "#) && html.contains("returns no counter data"));
    assert!(html.contains(&format!("{}{page}/preview.png?v=2&amp;filter=busy", server.base)));
    assert_eq!(get(&format!("{page}/preview.png")).header("cross-origin-resource-policy"), "cross-origin");
    assert_eq!(get(&page).header("cross-origin-resource-policy"), "same-origin");
    let colours = |query: &str| {
        let png = std::io::Cursor::new(get(&format!("{page}/preview.png?{query}")).bytes);
        let mut reader = png::Decoder::new(png).read_info().unwrap();
        let mut pixels = vec![0; 1200 * 630 * 3];
        reader.next_frame(&mut pixels).unwrap();
        pixels.chunks(3).collect::<std::collections::HashSet<_>>().len()
    };
    assert!(colours("") > colours("filter=busy") && colours("filter=busy") > colours("filter=nothing"));
}

#[test]
fn perfetto_gets_the_original_where_it_reads_that_and_else_an_export() {
    let server = Server::start(&[]);
    let offered =
        |bytes: &[u8]| server.api("GET", &format!("{}/perfetto", server.upload("name=x", bytes)), "").bytes;
    assert!(offered(&training()) == training());
    let exported = indexed(offered(&rocpd(|database| database.steps(2).map(drop)).unwrap())).unwrap();
    assert_eq!((exported.manifest().format.as_str(), exported.slice_count()), ("perfetto", 14));
}

#[test]
fn no_command_line_and_no_environment_is_in_what_a_share_link_opens() {
    let server = Server::start(&[]);
    let trace = json!({
        "traceEvents": [{"ph": "X", "name": "work", "ts": 1, "dur": 5, "pid": 1, "tid": 1}],
        "metadata": {"command_line": "train --token hunter2", "launchCommand": "hunter2", "vendor": "kept"},
        "otherData": {"Command line": "hunter2", "ENV": "KEY=hunter2", "environment": {"KEY": "hunter2"}},
        "argv": "hunter2",
    });
    let database = rocpd(|database| database.steps(2).map(drop)).unwrap();
    let folder = Folder::with(&[("results.db", &database)]);
    let file = folder.0.path().join("results.db");
    let writer = rusqlite::Connection::open(&file).unwrap();
    let find = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'rocpd_info_process%'";
    let table: String = writer.query_row(find, [], |row| row.get(0)).unwrap();
    let plant = format!(
        r#"UPDATE {table} SET command = 'train --token hunter2', environment = '{{"KEY": "hunter2"}}'"#
    );
    assert!(writer.execute(&plant, []).unwrap() > 0);
    drop(writer);

    for (bytes, kept) in [(trace.to_string().into_bytes(), "kept"), (std::fs::read(file).unwrap(), "train")] {
        let link = share(&server, &server.upload("name=a", bytes), false);
        let mut seen =
            ["/outline", "/report"].map(|part| server.get(&format!("{link}{part}")).to_string()).concat();
        for table in server.listed("/schema", "name").split(' ') {
            seen += &server.query(&link, &format!("SELECT * FROM {table}")).text();
        }
        assert!(seen.contains(kept) && !seen.contains("hunter2"), "{seen}");
    }
}

#[test]
fn a_project_keeps_derived_counters_and_none_replaces_another() {
    let server = Server::start(&[]);
    let path = "/projects/default/counters";
    let add = |name: &str, formula: &str| {
        server.api("POST", path, json!({"name": name, "formula": formula}).to_string())
    };

    assert_eq!(add("hit rate", "hits / (hits + misses)").status, 201);
    assert_eq!(add("hit rate", "hits").status, 409);
    assert!(add("broken", "hits +").text().contains("a counter or a number is missing at its end"));

    assert_eq!(server.listed(path, "formula"), "hits / (hits + misses)");
    assert_eq!(server.api("DELETE", &format!("{path}/hit%20rate"), "").status, 204);
    assert_eq!(server.listed(path, "name"), "");
}
