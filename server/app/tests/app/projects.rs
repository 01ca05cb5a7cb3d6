//! Projects are renamed and deleted, captures move between them, and each has packs and a log of its own.

use crate::captures::TABLE;
use crate::server::Server;
use crate::team::{Team, project_token, share, token};
use serde_json::json;

on_each_set_up!(
    a_renamed_project_keeps_all_and_its_old_name_inherits_nothing,
    a_project_is_deleted_once_it_has_no_captures,
    a_capture_moves_without_its_share_links,
    a_projects_own_pack_is_hidden_from_outsiders,
    a_pack_of_the_installation_can_become_a_projects_own,
    the_audit_log_names_captures_and_is_filtered,
);

pub fn pack(name: &str, limit: u32) -> String {
    format!("name = '{name}'\n[[rule]]\nid = 'r'\nvalue = 'SELECT 5'\nmax = {limit}")
}

fn a_renamed_project_keeps_all_and_its_old_name_inherits_nothing(server: Server) {
    let team = Team::of(server);
    let dev = team.person("dev", "game", "admin");
    let pipeline = team.server.with_token(&project_token(&dev, "upload", "game"));
    let capture = pipeline.upload("name=a", TABLE);
    dev.api("POST", "/projects/game/packs", pack("own", 9));
    dev.send("PUT", "/projects/game/layouts/mine", json!({"tracks": {}}));
    let rename = |from: &str, to: &str| {
        team.admin.api("PATCH", &format!("/projects/{from}"), json!({ "name": to }).to_string()).status
    };

    assert_eq!(
        [rename("game", "default"), rename("default", "other"), rename("game", "engine")],
        [409, 409, 200]
    );
    team.admin.send("POST", "/projects", json!({"name": "game"}));

    assert_eq!(dev.listed("/projects", "name"), "engine");
    assert_eq!(dev.get(&capture)["project"], "engine");
    assert_eq!(pipeline.get(&pipeline.upload("name=b&rules=own", TABLE))["project"], "engine");
    assert_eq!(dev.listed("/projects/engine/layouts", "name"), "mine");
    assert_eq!(dev.listed("/projects/engine/audit?action=capture.upload", "capture_name"), "b a");
    assert_eq!(pipeline.api("POST", "/captures?project=game", TABLE).status, 403);
    for list in ["/captures?project=game", "/projects/game/members", "/projects/game/layouts"] {
        assert_eq!(team.admin.listed(list, "name"), "", "{list}");
    }
    assert_eq!(team.admin.listed("/projects/game/audit", "action"), "project.add");
    assert_eq!(team.admin.api("GET", "/packs/own?project=game", "").status, 404);
}

fn a_project_is_deleted_once_it_has_no_captures(server: Server) {
    let team = Team::of(server);
    let dev = team.person("dev", "game", "admin");
    let pipeline = team.server.with_token(&project_token(&dev, "upload", "game"));
    let capture = dev.upload("name=a", TABLE);
    dev.api("POST", "/projects/game/packs", pack("own", 9));
    assert!(team.admin.api("DELETE", "/projects/game", "").problem().1.contains("still has 1 capture"));

    dev.send("DELETE", &capture, json!({}));
    team.admin.send("DELETE", "/projects/game", json!({}));
    team.admin.send("POST", "/projects", json!({"name": "game"}));

    assert_eq!(team.server.stored("originals"), 0);
    assert_eq!(dev.listed("/projects", "name"), "");
    assert_eq!(pipeline.api("POST", "/captures", TABLE).status, 401);
    assert_eq!(team.admin.api("GET", "/packs/own?project=game&version=1", "").status, 404);
}

fn a_capture_moves_without_its_share_links(server: Server) {
    let team = Team::of(server);
    let dev = team.person("dev", "game", "admin");
    let left_behind = team.person("viewer", "game", "viewer");
    dev.api("POST", "/projects/game/packs", pack("own", 9));
    let capture = dev.upload("name=a&rules=own,gpa", TABLE);
    let link = share(&dev, &capture, false);
    let move_it = || dev.api("POST", &format!("{capture}/move"), r#"{"project": "default"}"#);
    assert_eq!(move_it().status, 404, "not in the other project");
    team.admin.send("PUT", "/projects/default/members/dev", json!({"role": "member"}));

    let moved = move_it().json();

    assert_eq!(
        json!([moved["project"], moved["packs_left_behind"], moved["role"]]),
        json!(["default", ["own"], "member"])
    );
    assert_eq!(
        [left_behind.api("GET", &capture, "").status, team.server.api("GET", &link, "").status],
        [404; 2]
    );
    let logs = ["game", "default"]
        .map(|project| team.admin.get(&format!("/projects/{project}/audit"))["items"][0]["action"].take());
    assert_eq!(logs, ["capture.leave", "capture.arrive"]);
}

fn a_projects_own_pack_is_hidden_from_outsiders(server: Server) {
    let team = Team::of(server);
    let dev = team.person("dev", "game", "admin");
    let outsider = team.person("outsider", "default", "admin");
    assert_eq!(dev.api("POST", "/projects/game/packs", pack("secret", 9)).json()["project"], "game");
    assert_eq!(dev.api("PUT", "/projects/game/packs/secret/text", pack("secret", 4)).json()["version"], 2);
    dev.send("PUT", "/projects/game/packs/secret", json!({"enabled": true}));
    assert_eq!(dev.get(&dev.upload("name=a", TABLE))["verdict"], "fail");
    assert_eq!(dev.api("GET", "/packs/secret/text?project=game&version=1", "").text(), pack("secret", 9));

    let uploader = team.server.with_token(&token(&dev, "upload", Some("game")));
    for caller in [&outsider, &uploader] {
        assert!(!caller.listed("/packs?project=game", "name").contains("secret"));
        for path in [
            "/packs/secret?project=game",
            "/packs/secret?version=1",
            "/packs/secret/text?project=game&version=1",
        ] {
            assert_eq!(caller.api("GET", path, "").status, 404, "{path}");
        }
    }
    let theirs = outsider.upload("name=b", TABLE);
    assert_eq!(outsider.api("GET", &format!("{theirs}/report?rules=secret"), "").status, 400);
    assert_eq!(outsider.api("POST", "/projects/default/packs", pack("secret", 9)).json()["version"], 1);
    assert_eq!(outsider.get(&outsider.upload("rules=secret", TABLE))["verdict"], "pass");
}

fn a_pack_of_the_installation_can_become_a_projects_own(server: Server) {
    let team = Team::of(server);
    let dev = team.person("dev", "game", "admin");
    let outsider = team.person("outsider", "default", "admin");
    team.admin.api("POST", "/packs", pack("budget", 9));
    let save = || dev.api("PUT", "/projects/game/packs/budget/text", pack("budget", 4)).status;
    assert_eq!([save(), dev.api("DELETE", "/projects/game/packs/budget", "").status], [409; 2]);

    assert_eq!(team.admin.get("/packs/budget/projects")["items"], json!([]));
    dev.send("PUT", "/projects/game/packs/budget", json!({"enabled": true}));
    outsider.upload("rules=budget", TABLE);
    assert_eq!(team.admin.get("/packs/budget/projects")["items"], json!(["default", "game"]));

    team.admin.send("POST", "/packs/budget/move", json!({"project": "game"}));

    assert_eq!([save(), outsider.api("GET", "/packs/budget?version=1", "").status], [200, 404]);
    dev.send("DELETE", "/projects/game/packs/budget", json!({}));
    let again = dev.api("POST", "/projects/game/packs", pack("budget", 1)).json();
    assert_eq!(json!([again["version"], again["versions"].as_array().unwrap().len()]), json!([3, 1]));
    assert_eq!(dev.get("/packs/budget?project=game&version=1")["text"], pack("budget", 9));
}

fn the_audit_log_names_captures_and_is_filtered(server: Server) {
    let team = Team::of(server);
    let dev = team.person("dev", "game", "admin");
    let gone = dev.upload("name=Nightly_run", TABLE);
    team.admin.upload("name=other&project=game", TABLE);
    dev.send("POST", &format!("{gone}/purge"), json!({}));
    let actions = |query: &str| team.admin.listed(&format!("/audit?{query}"), "action");

    assert_eq!(actions("q=nightly_"), "capture.purge capture.upload");
    assert_eq!(actions("actor=dev"), "capture.purge capture.upload password.set");
    assert_eq!(team.admin.listed("/audit?action=capture.upload", "capture_name"), "other Nightly_run");
    for enabled in [false, true] {
        dev.send("PUT", "/projects/game/packs/gpa", json!({ "enabled": enabled }));
    }
    assert_eq!(team.admin.listed("/audit?action=pack.switch", "target"), "gpa: on gpa: off");
    assert_eq!([actions("until=1"), actions("since=9000000000000")], ["", ""]);
}
