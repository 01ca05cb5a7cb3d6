use crate::captures::TABLE;
use crate::server::{Server, until};
use serde_json::json;
use tracedock_testkit::{Run, adreno};

on_each_set_up!(
    captures_are_labelled_renamed_and_found,
    a_save_from_an_earlier_version_is_refused,
    the_list_tells_runs_apart,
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

fn a_save_from_an_earlier_version_is_refused(server: Server) {
    let capture = server.upload("name=a", TABLE);
    server.send("PATCH", &capture, json!({"is_starred": true}));
    let pack = |max: u8| format!("name = 'own'\n[[rule]]\nid = 'r'\nvalue = 'SELECT 1'\nmax = {max}");
    let layout = |filter: u8| json!({"tracks": {"filter": filter.to_string()}}).to_string();
    let name = |name: u8| json!({"name": name.to_string()}).to_string();
    let cases = [
        ("PATCH", capture.as_str(), 1, [1, 2].map(name)),
        ("PUT", "/packs/own", 0, [1, 2].map(pack)),
        ("PUT", "/projects/default/layouts/mine", 0, [1, 2].map(layout)),
    ];
    for (method, path, base, [first, second]) in cases {
        let from_base = format!("{path}?base_version={base}");
        assert_eq!(server.api(method, &from_base, first).json()["version"], base + 1, "{path}");

        let refused = server.api(method, &from_base, &second);

        assert_eq!(json!([refused.status, refused.json()["code"]]), json!([409, "stale"]), "{path}");
        assert_eq!(server.api(method, path, &second).json()["version"], base + 2, "{path}");
    }
}

fn the_list_tells_runs_apart(server: Server) {
    server.upload("name=run&label=branch=main", Run::default().to_json());
    let trace = Run::slow().to_json();
    let slow = server.upload("name=run", &trace);
    server.upload("name=cut", &trace[..trace.len() - 500]);
    server.upload("name=dead", adreno(false));
    let id = slow.replace("/captures/", "");
    server.get(&format!("/compare?candidate={id}&label=branch=main&before={id}"));
    server.get(&format!("/compare?candidate={id}&label=branch=main&threshold=90"));

    let listed = server.get("/captures")["items"].take();

    let [dead, cut, slow, usual] = [0, 1, 2, 3].map(|index| &listed[index]["highlights"]);
    let trends = server.get("/projects/default/trends?q=run");
    let series = |key: &str| {
        &trends["trends"].as_array().unwrap().iter().find(|trend| trend["key"] == key).unwrap()["values"]
    };
    assert_eq!(&json!([usual["step_time"], slow["step_time"]]), series("total:step_time:"));
    assert_eq!(&json!([usual["busy_share"], slow["busy_share"]]), series("total:busy_share:"));
    assert!(dead["finding"]["message"].as_str().unwrap().starts_with("The driver returns no counter data"));
    assert_eq!(
        json!([cut["finding"]["severity"], cut["step_time"], cut["busy_share"]]),
        json!(["error", null, null])
    );
    assert_eq!(json!([listed[2]["gate"]["verdict"], listed[3]["gate"]]), json!(["regressed", null]));

    server.execute("UPDATE highlights SET version = 'older'");
    assert_eq!(server.get("/captures")["items"][0]["highlights"], json!(null));
    until(|| server.get("/captures?measure=true")["items"] == listed);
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
