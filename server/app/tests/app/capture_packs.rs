//! A capture keeps to the very packs that it was checked with, and loses none of them without a word.

use crate::captures::TABLE;
use crate::client::Client;
use crate::projects::pack;
use crate::releases::{first_release, upgraded};
use crate::server::Server;
use crate::storage::Storage;
use crate::team::{PASSWORD, Team, token};
use serde_json::{Value, json};

on_each_set_up!(
    a_new_pack_with_an_old_name_checks_no_old_capture,
    a_moved_capture_is_not_checked_without_its_packs_unless_someone_says_so,
    an_old_pack_that_one_project_used_becomes_its_own_and_keeps_its_routes,
    an_old_pack_that_two_projects_used_stays_the_installations,
);

const FAILING: u32 = 4;
const PASSING: u32 = 9;

/// Gives the verdict, or the code of the refusal.
fn check(client: &Client, capture: &str, body: &str) -> Value {
    let mut answer = client.api("POST", &format!("{capture}/check?wait=true"), body).json();
    if answer["code"].is_null() { answer["verdict"].take() } else { answer["code"].take() }
}

fn a_new_pack_with_an_old_name_checks_no_old_capture(server: Server) {
    server.api("POST", "/packs", pack("budget", FAILING));
    let capture = server.upload("rules=budget", TABLE);
    server.send("DELETE", "/packs/budget", json!({}));

    server.api("POST", "/packs", pack("budget", PASSING));

    assert_eq!(["", "{}"].map(|body| check(&server, &capture, body)), ["pack_unavailable"; 2]);
    assert_eq!(server.send("POST", "/packs/budget/rerun", json!({}))["captures"], 0);
    assert_eq!(server.get(&capture)["verdict"], "fail");
    assert_eq!([r#"{"rules": ["budget"]}"#, ""].map(|body| check(&server, &capture, body)), ["pass"; 2]);
}

fn a_moved_capture_is_not_checked_without_its_packs_unless_someone_says_so(server: Server) {
    let team = Team::of(server);
    let admin = &team.admin;
    let newcomer = team.person("newcomer", "default", "member");
    for (project, limit) in [("game", FAILING), ("default", PASSING)] {
        admin.api("POST", &format!("/projects/{project}/packs"), pack("budget", limit));
        admin.send("PUT", &format!("/projects/{project}/packs/budget"), json!({"enabled": true}));
    }
    for query in ["project=game", "project=game&rules=budget"] {
        let capture = admin.upload(query, TABLE);
        let move_to = |project: &str| {
            let moved = admin.send("POST", &format!("{capture}/move"), json!({ "project": project }));
            json!([moved["verdict"], moved["packs_left_behind"]])
        };

        assert_eq!(move_to("default"), json!(["fail", ["budget"]]), "{query}");
        assert_eq!(check(&newcomer, &capture, ""), "pack_unavailable");
        newcomer.send("POST", "/packs/budget/rerun?project=default", json!({}));
        assert_eq!(move_to("game"), json!(["fail", []]));
        assert_eq!(check(admin, &capture, ""), "fail");

        move_to("default");
        assert_eq!([r#"{"rules": []}"#, ""].map(|body| check(&newcomer, &capture, body)), ["pass"; 2]);
    }
    assert_eq!(newcomer.api("GET", "/packs/budget/text?version=1", "").text(), pack("budget", PASSING));
}

/// In the record, the pack `budget` has checked a capture of the project `game`, whose member is `dev`.
fn upgraded_team(storage: &Storage, before_upgrade: &str) -> (Team, String) {
    let (server, expected) = upgraded(&first_release(), storage, |server| server.execute(before_upgrade));
    let admin = server.with_token(expected["token"].as_str().unwrap());
    (Team { server, admin }, expected["capture"].as_str().unwrap().to_owned())
}

fn an_old_pack_that_one_project_used_becomes_its_own_and_keeps_its_routes(storage: Storage) {
    let (team, capture) = upgraded_team(&storage, "SELECT 1");
    let Team { server, admin } = &team;
    let outsider = server.with_token(&token(&team.person("outsider", "default", "admin"), "read", None));
    let credentials = json!({"name": "dev", "password": PASSWORD}).to_string();
    let dev = server.with_cookie_of(&server.api("POST", "/session", credentials));
    let reads = |caller: &Client| {
        let paths = ["/packs/budget", "/packs/budget/text?version=1"];
        (
            caller.listed("/packs", "name").contains("budget"),
            paths.map(|path| caller.api("GET", path, "").status),
        )
    };

    assert_eq!([reads(&dev), reads(&outsider)], [(true, [200; 2]), (false, [404; 2])]);
    assert_eq!(check(&dev, &capture, ""), "fail");

    assert_eq!(admin.api("POST", "/packs", pack("budget", PASSING)).status, 409);
    let saved = admin.api("PUT", "/packs/budget", pack("budget", PASSING)).json();
    assert_eq!(json!([saved["project"], saved["version"]]), json!(["game", 2]));
    assert_eq!(admin.send("POST", "/packs/budget/rerun", json!({}))["captures"], 1);
    assert_eq!(dev.get(&format!("{capture}/report"))["verdict"], "pass");

    admin.send("POST", "/projects/game/packs/budget/share", json!({}));
    assert_eq!(reads(&outsider), (true, [200; 2]));
    admin.send("POST", "/packs/budget/move", json!({"project": "game"}));
    admin.send("DELETE", "/packs/budget", json!({}));
    assert_eq!([reads(&dev), reads(&outsider)], [(false, [404, 200]), (false, [404; 2])]);
}

fn an_old_pack_that_two_projects_used_stays_the_installations(storage: Storage) {
    let (team, capture) = upgraded_team(&storage, "INSERT INTO project_pack VALUES ('default', 'budget', 1)");

    assert_eq!(team.admin.get("/packs/budget")["project"], json!(null));
    assert_eq!(team.admin.get("/packs/budget/projects")["items"], json!(["default", "game"]));
    assert_eq!(check(&team.admin, &capture, ""), "fail");
}
