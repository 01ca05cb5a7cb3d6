//! Access that has ended stays ended, and a person's work stays.

use crate::captures::TABLE;
use crate::client::Client;
use crate::releases::{first_release, upgraded};
use crate::server::Server;
use crate::storage::Storage;
use crate::team::{PASSWORD, Team, project_token, share, ticket_in, token};
use serde_json::json;
use sha2::{Digest, Sha256};
use tracedock_testkit::adreno;

on_each_set_up!(
    enabling_an_account_again_revives_none_of_its_secrets,
    adding_a_person_again_revives_none_of_their_secrets,
    a_share_link_ends_with_the_right_to_make_it,
    only_the_newest_password_link_works,
    an_admin_who_leaves_keeps_no_way_back_in,
    a_deleted_account_leaves_its_work_and_its_name_inherits_nothing,
    a_renamed_account_keeps_what_it_has,
    what_the_first_release_left_dormant_stays_dead,
    a_token_stays_out_of_a_project_that_its_owner_left_under_the_first_release,
    a_password_link_of_the_first_release_ends_with_its_maker,
);

fn password_link(admin: &Client, name: &str) -> String {
    ticket_in(&admin.send("POST", &format!("/accounts/{name}/invitation"), json!({})).to_string()).to_owned()
}

fn use_link(server: &Server, ticket: &str) -> u16 {
    server.api("POST", "/welcome", json!({"ticket": ticket, "password": PASSWORD}).to_string()).status
}

fn sign_in(server: &Server, name: &str) -> Client {
    server.with_cookie_of(&server.api(
        "POST",
        "/session",
        json!({"name": name, "password": PASSWORD}).to_string(),
    ))
}

fn enabling_an_account_again_revives_none_of_its_secrets(server: Server) {
    let team = Team::of(server);
    let Team { server, admin } = &team;
    let dev = team.person("dev", "game", "admin");
    let capture = dev.upload("name=a", TABLE);
    let script = server.with_token(&token(&dev, "read", None));
    let pipeline = server.with_token(&project_token(&dev, "upload", "game"));
    let link = share(&dev, &capture, false);
    let ticket = password_link(admin, "dev");
    let statuses = || {
        [dev.api("GET", &capture, ""), script.api("GET", &capture, ""), server.api("GET", &link, "")]
            .map(|answer| answer.status)
    };
    assert_eq!(
        admin.get("/accounts/dev/revocation"),
        json!({"sessions": 1, "tokens": ["read"], "share_links": 1, "password_links": 1, "project_tokens": ["pipeline"]})
    );
    assert_eq!(statuses(), [200; 3], "asking revokes nothing");

    admin.send("PATCH", "/accounts/dev", json!({"is_disabled": true}));
    assert_eq!(admin.api("POST", "/accounts/dev/invitation", "").status, 409);
    assert_eq!(pipeline.api("POST", "/captures", TABLE).status, 201);
    admin.send("PATCH", "/accounts/dev", json!({"is_disabled": false}));

    assert_eq!(statuses(), [401, 401, 404]);
    assert_eq!(use_link(server, &ticket), 403);
    assert_eq!(sign_in(server, "dev").get(&capture)["name"], "a");
}

fn adding_a_person_again_revives_none_of_their_secrets(server: Server) {
    let team = Team::of(server);
    let Team { server, admin } = &team;
    let dev = team.person("dev", "game", "member");
    admin.send("PUT", "/projects/default/members/dev", json!({"role": "member"}));
    let here = dev.upload("project=game", TABLE);
    let elsewhere = dev.upload("project=default", TABLE);
    let for_game = server.with_token(&token(&dev, "read", Some("game")));
    let for_all = server.with_token(&token(&dev, "write", None));
    let links = [&here, &elsewhere].map(|capture| share(&dev, capture, false));
    let preview = admin.get("/projects/game/members/dev/revocation");
    assert_eq!(json!([preview["tokens"], preview["share_links"]]), json!([["read", "write"], 1]));

    admin.send("DELETE", "/projects/game/members/dev", json!({}));
    admin.send("PUT", "/projects/game/members/dev", json!({"role": "member"}));

    assert_eq!(for_game.api("GET", &here, "").status, 401);
    assert_eq!([&here, &elsewhere].map(|capture| for_all.api("GET", capture, "").status), [404, 200]);
    assert_eq!(links.map(|link| server.api("GET", &link, "").status), [404, 200]);
    assert_eq!(dev.get("/tokens")["items"][0]["lost_projects"], json!(["game"]));
    assert_eq!(server.with_token(&token(&dev, "read", None)).api("GET", &here, "").status, 200);
}

fn a_share_link_ends_with_the_right_to_make_it(server: Server) {
    let team = Team::of(server);
    let Team { server, admin } = &team;
    let capture = admin.upload("project=game", TABLE);
    let dev = team.person("dev", "game", "member");
    let boss = team.person("boss", "default", "viewer");
    admin.send("PATCH", "/accounts/boss", json!({"is_admin": true}));
    let pipeline = server.with_token(&project_token(admin, "write", "game"));
    let links = [&dev, &boss, &pipeline].map(|maker| share(maker, &capture, false));
    let statuses = || links.each_ref().map(|link| server.api("GET", link, "").status);
    assert_eq!(statuses(), [200; 3]);

    for (role, is_admin) in [("viewer", false), ("member", true)] {
        admin.send("PUT", "/projects/game/members/dev", json!({ "role": role }));
        admin.send("PATCH", "/accounts/boss", json!({ "is_admin": is_admin }));
    }
    admin.send("DELETE", &format!("/tokens/{}", admin.listed("/tokens", "id")), json!({}));

    assert_eq!(statuses(), [404; 3]);
    assert_eq!(admin.get(&format!("{capture}/shares"))["items"], json!([]));
}

fn only_the_newest_password_link_works(server: Server) {
    let team = Team::of(server);
    team.person("dev", "game", "member");
    let tickets = [(); 2].map(|()| password_link(&team.admin, "dev"));
    assert_eq!(tickets.map(|ticket| use_link(&team.server, &ticket)), [403, 200]);
}

fn an_admin_who_leaves_keeps_no_way_back_in(server: Server) {
    let team = Team::of(server);
    let Team { server, admin } = &team;
    team.person("dev", "game", "member");
    let departures = [
        ("demoted", "PATCH", json!({"is_admin": false})),
        ("disabled", "PATCH", json!({"is_disabled": true})),
        ("deleted", "DELETE", json!({})),
    ];
    for (name, method, change) in departures {
        let boss = team.person(name, "game", "viewer");
        let account = format!("/accounts/{name}");
        admin.send("PATCH", &account, json!({"is_admin": true}));
        let script = server.with_token(&token(&boss, "admin", None));
        let ticket = password_link(&script, "dev");

        admin.send(method, &account, change);
        admin.api("PATCH", &account, json!({"is_admin": true, "is_disabled": false}).to_string());

        assert_eq!(
            [script.api("GET", "/accounts", "").status, use_link(server, &ticket)],
            [401, 403],
            "{name}"
        );
    }
}

fn a_deleted_account_leaves_its_work_and_its_name_inherits_nothing(server: Server) {
    let team = Team::of(server);
    let Team { server, admin } = &team;
    let first = team.person("dev", "game", "admin");
    let capture = first.upload("name=a", adreno(true));
    let comments = format!("{capture}/comments");
    let comment = first.send("POST", &comments, json!({"text": "mine", "offset": 0}));
    let pipeline = server.with_token(&project_token(&first, "write", "game"));
    let link = share(&first, &capture, false);
    let ticket = password_link(admin, "dev");

    admin.send("DELETE", "/accounts/dev", json!({}));
    let second = team.person("dev", "game", "member");

    assert_eq!(
        [
            first.api("GET", &capture, "").status,
            server.api("GET", &link, "").status,
            use_link(server, &ticket)
        ],
        [401, 404, 403]
    );
    assert_eq!(pipeline.listed(&comments, "author"), "dev (deleted)");
    let own = format!("{comments}/{}", comment["id"].as_str().unwrap());
    assert_eq!([&second, &pipeline].map(|other| other.api("DELETE", &own, "").status), [403; 2]);
    assert_eq!(second.listed("/tokens", "name"), "");
    assert_eq!(admin.listed("/audit?actor=dev", "action"), "password.set");
    assert_eq!(admin.api("DELETE", "/accounts/root", "").status, 409, "the last admin");
}

fn a_renamed_account_keeps_what_it_has(server: Server) {
    let team = Team::of(server);
    let dev = team.person("dev", "game", "member");
    let comments = format!("{}/comments", dev.upload("name=a", adreno(true)));
    dev.send("POST", &comments, json!({"text": "mine", "offset": 0}));
    let script = team.server.with_token(&token(&dev, "read", None));

    assert_eq!(team.admin.api("PATCH", "/accounts/dev", r#"{"name": "Root"}"#).status, 409);
    team.admin.send("PATCH", "/accounts/dev", json!({"name": "lead"}));

    let comment = script.get(&comments)["items"][0].take();
    assert_eq!(json!([comment["author"], comment["is_own"]]), json!(["lead", true]));
    assert_eq!(sign_in(&team.server, "lead").listed("/projects", "name"), "game");
    assert_eq!(team.admin.listed("/audit?actor=lead&action=comment.add", "actor"), "dev");
}

#[test]
fn only_an_admin_of_a_project_makes_its_token_and_none_can_give_roles() {
    let team = Team::of(Server::start(&[]));
    let make = |by: &Client, scope: &str, project: Option<&str>| {
        let new = json!({"name": "ci", "scope": scope, "project": project, "belongs_to_project": true});
        by.api("POST", "/tokens", new.to_string()).status
    };
    assert_eq!(make(&team.person("dev", "game", "member"), "upload", Some("game")), 403);
    assert_eq!([make(&team.admin, "admin", Some("game")), make(&team.admin, "upload", None)], [400; 2]);
}

fn what_the_first_release_left_dormant_stays_dead(storage: Storage) {
    for departure in ["UPDATE account SET is_disabled = 1 WHERE name = 'dev'", "DELETE FROM member"] {
        let (server, expected) = upgraded(&first_release(), &storage, |server| server.execute(departure));
        let admin = server.with_token(expected["token"].as_str().unwrap());

        admin.send("PATCH", "/accounts/dev", json!({"is_disabled": false}));
        admin.send("PUT", "/projects/game/members/dev", json!({"role": "member"}));

        assert_eq!(server.api("GET", expected["shared"].as_str().unwrap(), "").status, 404);
        let comments = format!("{}/comments", expected["capture"].as_str().unwrap());
        assert_eq!(sign_in(&server, "dev").get(&comments)["items"][0]["is_own"], true);
        assert_eq!(
            admin.listed("/projects/game/audit?actor=dev&action=capture.upload", "capture_name"),
            "training.json"
        );
    }
}

fn a_token_stays_out_of_a_project_that_its_owner_left_under_the_first_release(storage: Storage) {
    let hash = hex::encode(Sha256::digest("tdk_old"));
    let departure = format!(
        "INSERT INTO token (id, hash, account_id, name, scope, created_at)
         SELECT 'old', '{hash}', id, 'laptop', 'read', 1 FROM account WHERE name = 'dev';
         DELETE FROM member;
         INSERT INTO audit VALUES ('left', 2, 'root', '127.0.0.1', 'member.remove', 'game', 'dev')"
    );
    let (server, expected) = upgraded(&first_release(), &storage, |server| server.execute(&departure));
    let admin = server.with_token(expected["token"].as_str().unwrap());

    admin.send("PUT", "/projects/game/members/dev", json!({"role": "member"}));

    let capture = expected["capture"].as_str().unwrap();
    let callers = [server.with_token("tdk_old"), sign_in(&server, "dev")];
    assert_eq!(callers.map(|caller| caller.api("GET", capture, "").status), [404, 200]);
}

fn a_password_link_of_the_first_release_ends_with_its_maker(storage: Storage) {
    // Each link is for an account of its own, and each secret is the name of its maker.
    let link_by = |maker: &str, is_disabled: u8| {
        let hash = hex::encode(Sha256::digest(maker));
        format!(
            "INSERT INTO account (id, name, is_admin, is_disabled, created_at)
             VALUES ('{maker}', '{maker}', 1, {is_disabled}, 0), ('{maker}-guest', '{maker}-guest', 0, 0, 0);
             INSERT INTO audit VALUES ('{maker}-1', 1, 'root', '', 'account.add', NULL, '{maker}-guest'),
               ('{maker}-2', 2, '{maker} (token x)', '', 'account.invite', NULL, '{maker}-guest');
             INSERT INTO ticket VALUES ('{hash}', 'password', '{maker}-guest', 9000000000000);"
        )
    };
    let links = [link_by("left", 1), link_by("leaves", 0), link_by("stays", 0)].concat();
    let (server, expected) = upgraded(&first_release(), &storage, |server| server.execute(&links));

    let admin = server.with_token(expected["token"].as_str().unwrap());
    admin.send("PATCH", "/accounts/leaves", json!({"is_disabled": true}));

    assert_eq!(["left", "leaves", "stays"].map(|ticket| use_link(&server, ticket)), [403, 403, 200]);
}

#[test]
fn a_name_that_is_taken_does_not_use_up_the_first_admins_link() {
    let server = Server::start(&["--trust-proxy"]);
    // As a single sign-on leaves it.
    server.execute(
        "INSERT INTO account (id, name, is_admin, is_disabled, created_at) VALUES ('1', 'taken', 0, 0, 0)",
    );
    let welcome = |name: &str| {
        let body = json!({"ticket": ticket_in(&server.log()), "name": name, "password": PASSWORD});
        server.api("POST", "/welcome", body.to_string()).status
    };
    assert_eq!([welcome("taken"), welcome("free")], [409, 200]);
}
