use crate::server::Server;
use serde_json::{Value, json};
use tracedock_testkit::rocpd;

on_each_set_up!(
    a_pack_is_tried_saved_enabled_changed_and_rerun,
    errors_are_told_with_their_line_and_built_in_packs_stay_as_they_are,
    rule_json_is_stored_and_runs_against_the_original,
    an_upgrade_renews_built_in_packs_and_leaves_a_teams_own,
);

fn budget(max: u32) -> String {
    format!(
        "name = 'budget'\n[[rule]]\nid = 'kernels'\nvalue = \"SELECT count(*) FROM slice WHERE kind = 'kernel'\"\nmax = {max}\n"
    )
}

fn four_kernels() -> Vec<u8> {
    rocpd(|database| database.steps(2).map(drop)).unwrap()
}

fn verdict_and_last_pack(report: &Value) -> Value {
    json!([report["verdict"], report["packs"].as_array().unwrap().last()])
}

fn a_pack_is_tried_saved_enabled_changed_and_rerun(server: Server) {
    let ours = server.upload("project=ours", four_kernels());
    let theirs = server.upload("project=theirs", four_kernels());
    assert_eq!(
        server.api("POST", &format!("{ours}/try"), budget(3)).json()["results"][0]["message"],
        "kernels is 4; expected at most 3."
    );
    assert_eq!(server.api("GET", "/packs/budget", "").problem().0, 404, "trying stores nothing");

    assert_eq!(server.api("POST", "/packs", budget(3)).status, 201);
    server.api("PUT", "/projects/ours/packs/budget", r#"{"enabled": true}"#);
    let reruns = ["ours", "theirs"].map(|project| {
        server.api("POST", &format!("/packs/budget/rerun?project={project}"), "").json()["captures"].clone()
    });
    assert_eq!(reruns, [1, 0]);
    assert_eq!(
        verdict_and_last_pack(&server.get(&format!("{ours}/report"))),
        json!(["fail", {"name": "budget", "version": 1}])
    );
    assert_eq!(server.api("POST", &format!("{theirs}/check?wait=true"), "").json()["verdict"], "pass");

    assert_eq!(server.get(&format!("{theirs}/report?rules=budget"))["verdict"], "fail");
    assert_eq!(server.get(&theirs)["verdict"], "pass", "a preview changes nothing");

    assert_eq!(server.api("POST", "/packs", budget(4)).problem().0, 409);
    assert_eq!(server.api("POST", "/packs?replace=true", budget(4)).status, 201);
    assert_eq!(server.api("PUT", "/packs/budget", budget(4)).json()["version"], 2);
    server.api("POST", "/packs/budget/rerun", "");
    assert_eq!(
        verdict_and_last_pack(&server.get(&format!("{ours}/report"))),
        json!(["pass", {"name": "budget", "version": 2}])
    );
    assert_eq!(
        verdict_and_last_pack(&server.get(&format!("{ours}/report?number=2"))),
        json!(["fail", {"name": "budget", "version": 1}])
    );

    assert_eq!(server.api("DELETE", "/packs/budget", "").status, 204);
    assert_eq!(server.api("GET", "/packs/budget/text?version=1", "").bytes, budget(3).as_bytes());
}

fn errors_are_told_with_their_line_and_built_in_packs_stay_as_they_are(server: Server) {
    let broken = server.api("POST", "/packs", budget(3).replace("kind", "sort"));
    assert_eq!(
        (broken.problem(), &broken.json()["line"]),
        ((422, "line 4: no such column: sort".to_owned()), &json!(4))
    );
    assert_eq!(
        server.api("PUT", "/packs/integrity", budget(3).replace("budget", "integrity")).problem().0,
        409
    );
    assert_eq!(server.api("DELETE", "/packs/integrity", "").problem().0, 409);
    for parameters in ["rules=nonesuch", "rule=integrity", "project=a/b"] {
        assert_eq!(
            server.api("POST", &format!("/captures?{parameters}"), "x").problem().0,
            400,
            "{parameters}"
        );
    }
    assert_eq!(server.get("/captures")["items"], json!([]));
}

fn rule_json_is_stored_and_runs_against_the_original(server: Server) {
    let rules = json!({"required_tables": [{"name": "rocpd_kernel_dispatch", "required_columns": [], "min_rows": 5}]});
    server.api("POST", "/packs?name=amd", rules.to_string());
    let report = server.get(&format!("{}/report", server.upload("rules=amd", four_kernels())));
    assert_eq!(report["results"][0]["message"], "rocpd_kernel_dispatch has 4 rows; expected at least 5.");
}

fn an_upgrade_renews_built_in_packs_and_leaves_a_teams_own(mut server: Server) {
    let current = server.get("/packs/roctx")["text"].clone();
    // As an older release would have left it: another text of one pack, and a team's pack under a name that is now taken.
    let older = "UPDATE pack_version SET text = 'old' WHERE pack_id IN (SELECT id FROM pack WHERE name IN ('roctx', 'gpa')); UPDATE pack SET builtin = 0 WHERE name = 'gpa'";
    server.crash_and_restart(|server| server.execute(older));
    let renewed = server.get("/packs/roctx");
    let own = server.get("/packs/gpa");
    assert_eq!(
        json!([renewed["version"], renewed["text"], own["version"], own["text"]]),
        json!([2, current, 1, "old"])
    );
}
