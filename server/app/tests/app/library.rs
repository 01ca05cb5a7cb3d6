use crate::captures::TABLE;
use crate::server::{Server, until};
use serde_json::json;
use tracedock_testkit::adreno;

on_each_set_up!(
    captures_are_labelled_renamed_and_found,
    a_deletion_can_be_undone_until_its_time_is_up,
    retention_spares_what_is_starred_commented_or_a_baseline,
);

fn captures_are_labelled_renamed_and_found(server: Server) {
    let first = server.upload("name=a&label=branch=main&label=device=MI300X", TABLE);
    server.upload("name=b&label=branch=fix_50%25", adreno(false));
    server.upload("name=c&label=branch=main", "noise");

    let change = json!({"name": "Übung", "is_starred": true, "labels": {"device": null, "commit": "abc"}});
    assert_eq!(server.send("PATCH", &first, change)["labels"], json!({"branch": "main", "commit": "abc"}));

    let cases = [
        ("label=branch=main", "c Übung"),
        ("label=branch=main&label=commit=abc", "Übung"),
        ("q=%C3%BCBUNG+main", "Übung"),
        ("q=mi300", ""),
        ("q=%25", "b"),
        ("q=%27+OR+1=1", ""),
        ("verdict=fail", "b"),
        ("status=failed", "c"),
        ("starred=true", "Übung"),
    ];
    assert_eq!(
        cases.map(|(query, _)| server.listed(&format!("/captures?{query}"), "name")),
        cases.map(|(_, names)| names)
    );
    for unclear in ["verdict=failed", "starred=0", "deleted=1"] {
        assert_eq!(server.api("GET", &format!("/captures?{unclear}"), "").problem().0, 400);
    }
    assert_eq!(server.api("POST", "/captures?label=nothing", TABLE).problem().0, 400);
}

fn a_deletion_can_be_undone_until_its_time_is_up(mut server: Server) {
    let path = server.upload("name=a", TABLE);
    server.send("DELETE", &path, json!({}));
    assert_eq!(
        (server.api("GET", &path, "").status, server.listed("/captures", "name")),
        (404, String::new())
    );
    assert_eq!(server.listed("/captures?deleted=true", "name"), "a");

    assert_eq!(server.send("POST", &format!("{path}/restore"), json!({}))["verdict"], "pass");
    assert_eq!(server.query(&path, "SELECT value FROM measurement").json()["rows"], json!([[5.0]]));

    server.send("DELETE", &path, json!({}));
    server
        .crash_and_restart(|server| server.execute("UPDATE capture SET deleted_at = deleted_at - 604800000"));
    until(|| server.stored("") == 0);
    assert_eq!(server.api("POST", &format!("{path}/restore"), "").status, 404);
}

fn retention_spares_what_is_starred_commented_or_a_baseline(mut server: Server) {
    let [_, starred, baseline, commented] = ["old", "starred", "baseline", "commented"]
        .map(|name| server.upload(&format!("name={name}"), adreno(true)));
    server.upload("name=elsewhere&project=other", TABLE);
    server.send("PATCH", &starred, json!({"is_starred": true}));
    server.send("PATCH", &baseline, json!({"is_baseline": true}));
    server.send("POST", &format!("{commented}/comments"), json!({"text": "keep", "offset": 0}));
    server.send("PUT", "/projects/default/retention", json!({"days": 2}));
    server.execute("UPDATE capture SET created_at = created_at - 172800001");
    server.upload("name=new", TABLE);

    server.crash_and_restart(|_| {});

    until(|| server.listed("/audit", "actor").contains("(retention)"));
    assert_eq!(server.listed("/captures", "name"), "new elsewhere commented baseline starred");
    assert_eq!(server.listed("/captures?deleted=true", "name"), "old");
}
