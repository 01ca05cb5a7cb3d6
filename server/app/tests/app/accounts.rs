use crate::captures::TABLE;
use crate::client::{Client, Response};
use crate::folder::Folder;
use crate::server::Server;
use crate::team::{PASSWORD, Team, share, ticket_in, token};
use serde_json::json;
use tracedock_testkit::adreno;

on_each_set_up!(
    wrong_passwords_are_limited_and_logged,
    a_token_has_no_more_rights_than_its_account_has_now,
    a_project_learns_nothing_of_another,
    a_share_link_hides_the_id_and_ends,
);

fn sign_in(client: &Client, name: &str, password: &str) -> Response {
    client.api("POST", "/session", json!({"name": name, "password": password}).to_string())
}

#[test]
fn a_server_that_others_can_reach_is_closed_until_its_first_admin_uses_the_link_in_the_log() {
    let server = Server::start(&["--listen", "0.0.0.0:0"]);
    assert_eq!(
        (server.api("GET", "/captures", "").status, server.api("POST", "/accounts", "{}").status),
        (401, 401)
    );
    let welcome = |ticket: &str, name: &str| {
        server.api(
            "POST",
            "/welcome",
            json!({"ticket": ticket, "name": name, "password": PASSWORD}).to_string(),
        )
    };
    let log = server.log();

    let [guessed, first, second] =
        [welcome("guess", "a"), welcome(ticket_in(&log), "b"), welcome(ticket_in(&log), "c")];

    assert_eq!([guessed.status, first.status, second.status], [403, 200, 403]);
    assert_eq!(server.with_cookie_of(&first).listed("/accounts", "name"), "b");
}

#[test]
fn an_account_from_the_command_line_turns_signing_in_on() {
    let server = Server::start(&[]);
    let folder = Folder::with(&[]);
    let data = [("TRACEDOCK_DATA", server.data().display().to_string())];
    assert_eq!(server.api("GET", "/captures", "").status, 200);
    assert!(folder.run_with(&data, "short\n", &["account", "add", "root"]).stderr.contains("from 10 to"));

    assert_eq!(
        folder.run_with(&data, PASSWORD, &["account", "add", "root"]).stdout,
        "root can sign in, as an admin.\n"
    );

    assert_eq!(server.api("GET", "/captures", "").status, 401);
    let browser = server.with_cookie_of(&sign_in(&server, "Root", PASSWORD));
    assert_eq!(browser.api("GET", "/accounts", "").status, 200);
    assert_eq!(
        browser.api("PATCH", "/accounts/root", r#"{"is_admin": false}"#).problem().0,
        409,
        "the last admin"
    );
    folder.run_with(&data, "another password", &["account", "reset", "root"]);
    assert_eq!(
        [browser.api("GET", "/accounts", "").status, sign_in(&server, "root", PASSWORD).status],
        [401, 401]
    );
}

fn wrong_passwords_are_limited_and_logged(server: Server) {
    let Team { server, admin } = Team::of(server);
    assert_eq!([(); 10].map(|()| sign_in(&server, "root", "a wrong guess").status), [401; 10]);

    let refused = sign_in(&server, "root", PASSWORD);

    assert_eq!((refused.status, refused.header("retry-after")), (429, "900"));
    assert_eq!(admin.listed("/audit", "action").matches("session.refuse").count(), 10);
    server.execute("UPDATE password_attempt SET created_at = created_at - 900000");
    assert_eq!(sign_in(&server, "root", PASSWORD).status, 200);
}

#[test]
fn another_site_cannot_use_a_cookie_and_no_secret_is_stored() {
    let Team { server, admin } = Team::of(Server::start(&[]));
    let cookie = admin.headers[0].1.as_str();
    let status = |origin: &[(&str, &str)]| {
        server.request("POST", "/api/v1/demo", &[&[("Cookie", cookie)], origin].concat(), b"").status
    };
    assert_eq!(
        [status(&[]), status(&[("Origin", "https://example.test")]), status(&[("Origin", &server.base)])],
        [403, 403, 201]
    );
    assert!(sign_in(&server, "root", PASSWORD).header("set-cookie").ends_with("; HttpOnly; SameSite=Lax"));
    assert!(
        server
            .request("GET", "/", &[], b"")
            .header("content-security-policy")
            .starts_with("default-src 'none'; script-src 'self'")
    );

    let secrets = [
        token(&admin, "read", None),
        share(&admin, &admin.upload("name=a", TABLE), true),
        cookie.to_owned(),
        PASSWORD.to_owned(),
    ];
    let files = server.files_in("").into_iter().flat_map(std::fs::read).flatten().collect::<Vec<_>>();
    let kept = String::from_utf8_lossy(&files).into_owned() + &server.log();
    assert!(
        kept.contains("$argon2id$")
            && !secrets.iter().any(|secret| kept.contains(&secret[secret.len() - 16..]))
    );
}

fn a_token_has_no_more_rights_than_its_account_has_now(server: Server) {
    let team = Team::of(server);
    let pipeline = team.server.with_token(&token(&team.person("dev", "game", "member"), "upload", None));
    let upload = || pipeline.api("POST", "/captures", TABLE).status;
    assert_eq!(upload(), 201);
    assert_eq!(team.admin.get("/projects/game/audit")["items"][0]["actor"], "dev (token upload)");
    assert_eq!(
        pipeline.api("GET", &team.admin.upload("project=game", TABLE), "").status,
        404,
        "not its own upload"
    );

    team.admin.send("PUT", "/projects/game/members/dev", json!({"role": "viewer"}));
    assert_eq!(upload(), 403);
    team.server.execute("UPDATE token SET expires_at = 1");
    assert_eq!(upload(), 401);
}

fn a_project_learns_nothing_of_another(server: Server) {
    let team = Team::of(server);
    let outsider = team.person("outsider", "default", "admin");
    let hidden = team.admin.upload("name=secret&project=game", TABLE);
    let own = outsider.upload("name=own", TABLE);

    assert_eq!(team.admin.api("POST", "/captures?project=mistyped", TABLE).status, 404);
    assert_eq!(team.server.stored("originals"), 1);
    assert_eq!(
        ["", "?q=secret", "?project=game"].map(|query| outsider.listed(&format!("/captures{query}"), "name")),
        ["own", "", ""]
    );
    assert_eq!(outsider.listed("/projects", "name"), "default");
    assert_eq!(
        outsider.api("GET", &hidden, "").problem(),
        outsider.api("GET", "/captures/none", "").problem()
    );
    let public = [hidden.replace("/captures", "/c"), "/metrics".to_owned()]
        .map(|path| outsider.request("GET", &path, &[], b"").text());
    assert!(!public.concat().contains("secret") && !public.concat().contains("game"));
    outsider.send("POST", &format!("{own}/purge"), json!({}));
    assert_eq!(team.admin.api("GET", &format!("{hidden}/original"), "").text(), TABLE);
}

fn a_share_link_hides_the_id_and_ends(server: Server) {
    let Team { server, admin } = Team::of(server);
    let path = admin.upload("name=dead&project=game", adreno(false));
    let link = share(&admin, &path, false);

    let seen = ["", "/report", "/outline"]
        .map(|part| server.send("GET", &format!("{link}{part}"), json!({})).to_string())
        .concat();
    let capture = admin.get(&path);
    assert!(
        seen.contains("no counter data")
            && !["id", "sha256"].iter().any(|field| seen.contains(capture[field].as_str().unwrap()))
    );
    assert!(
        server
            .request("GET", &link.replace("/captures", "/c"), &[], b"")
            .text()
            .contains(r#"og:title" content="dead""#)
    );
    assert_eq!(server.api("GET", &format!("{link}/report?rules=gpa"), "").status, 403);

    server.execute("UPDATE share SET expires_at = 1");
    assert!(server.api("GET", &link, "").problem().1.contains("expired"));
    assert_eq!(admin.get(&format!("{path}/shares"))["items"], json!([]));
    let link = share(&admin, &path, false);
    admin.send("DELETE", &path, json!({}));
    assert_eq!(server.api("GET", &link, "").status, 404);
}
