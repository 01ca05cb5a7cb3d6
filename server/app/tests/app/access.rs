//! Every route, with every kind of caller.

use crate::captures::TABLE;
use crate::client::{Client, Response};
use crate::server::Server;
use crate::team::{Team, project_token, share, token};
use serde_json::{Value, json};
use std::collections::BTreeSet;

on_each_set_up!(each_route_admits_just_those_that_it_should);

// A caller is a letter. People in the project: v viewer, m member, p its admin. Others: i an admin of the
// installation, o an admin of another project, d a disabled member, a anonymous. Tokens, all made by i: U for uploads,
// R to read, W to write, P as the project's admin, O the same elsewhere, I unlimited, X revoked. Share links: s, and
// S with the original. Tokens that belong to a project: u for uploads, w to write, f to write elsewhere.
const ANYONE: &str = "vmpiodaURWPOIsSwuf";
const KNOWN: &str = "vmpioURWPOIwuf";
const SIGNED_IN: &str = "vmpio";
const VIEWERS: &str = "vmpiRWPIw";
const SHARED: &str = "vmpiRWPIsSw";
const SHARED_OR_UPLOADER: &str = "vmpiURWPIsSw";
const WITH_ORIGINAL: &str = "vmpiRWPISw";
const UPLOADERS: &str = "mpiUWPIwu";
const MEMBERS: &str = "mpiWPIw";
const PROJECT_ADMINS: &str = "piPI";
const ADMINS: &str = "iI";

/// Those that end something come last.
#[rustfmt::skip]
const ROUTES: &[(&str, &[&str])] = &[
    (ANYONE, &[
        "GET /", "GET /rules", "GET /rules/{name}", "GET /sign-in", "GET /welcome", "GET /account", "GET /admin", "GET /projects",
        "GET /projects/{project}", "GET /c/{id}", "GET /c/{id}/report", "GET /assets/{version}/{name}", "GET /healthz", "GET /metrics",
        "GET /oidc/start", "GET /oidc/callback", "GET openapi.json", "GET schema", "OPTIONS uploads", "GET session", "POST session",
        "POST welcome", "GET /compare", "GET /trends",
    ]),
    (KNOWN, &[
        "GET captures", "GET projects", "GET packs", "GET packs/{name}", "GET packs/{name}/text", "HEAD uploads/{upload}",
        "PATCH uploads/{upload}", "DELETE uploads/{upload}", "GET compare",
    ]),
    (SIGNED_IN, &["PUT password", "GET tokens", "POST tokens", "DELETE tokens/{token}"]),
    (VIEWERS, &[
        "GET projects/{project}/quota",
        "GET projects/{project}/groups", "GET projects/{project}/counters",
        "POST captures/{id}/try", "POST captures/{id}/links", "GET projects/{project}/layouts",
        "GET projects/{project}/members", "GET projects/{project}/trends", "GET projects/{project}/metrics",
    ]),
    (SHARED, &[
        "GET /c/{id}/preview.png", "GET captures/{id}/reports", "POST captures/{id}/query", "GET captures/{id}/outline",
        "GET captures/{id}/tiles/{build}", "GET captures/{id}/event", "POST captures/{id}/ask", "POST captures/{id}/results",
        "GET captures/{id}/links/{link}", "GET captures/{id}/comments",
    ]),
    (SHARED_OR_UPLOADER, &["GET captures/{id}", "GET captures/{id}/report", "GET captures/{id}/summary"]),
    (WITH_ORIGINAL, &["GET captures/{id}/original", "GET captures/{id}/perfetto"]),
    (UPLOADERS, &["POST captures", "POST demo", "POST uploads"]),
    (MEMBERS, &[
        "PATCH captures/{id}", "POST captures/{id}/restore", "POST captures/{id}/check", "POST captures/{id}/comments",
        "PUT captures/{id}/comments/{comment}", "DELETE captures/{id}/comments/{comment}", "GET captures/{id}/shares",
        "POST captures/{id}/shares", "DELETE captures/{id}/shares/{share}", "PUT projects/{project}/layouts/{name}",
        "DELETE projects/{project}/layouts/{name}", "POST packs/{name}/rerun", "DELETE captures/{id}",
        "POST projects/{project}/counters", "DELETE projects/{project}/counters/{name}",
    ]),
    (PROJECT_ADMINS, &[
        "GET projects/{project}/members/{name}/revocation", "PUT projects/{project}/groups/{name}", "DELETE projects/{project}/groups/{name}",
        "POST captures/{id}/move", "POST projects/{project}/packs", "PUT projects/{project}/packs/{name}/text", "DELETE projects/{project}/packs/{name}",
        "PUT projects/{project}/packs/{name}", "PUT projects/{project}/retention", "PUT projects/{project}/members/{name}",
        "DELETE projects/{project}/members/{name}", "GET projects/{project}/audit", "POST captures/{id}/purge",
    ]),
    (ADMINS, &[
        "PUT projects/{project}/quota",
        "GET packs/{name}/projects", "POST projects/{project}/packs/{name}/share",
        "POST packs/{name}/move", "GET accounts/{name}/revocation", "DELETE accounts/{name}", "PATCH projects/{project}", "DELETE projects/{project}",
        "POST packs", "PUT packs/{name}", "DELETE packs/{name}", "GET accounts", "POST accounts", "PATCH accounts/{name}",
        "POST accounts/{name}/invitation", "GET audit", "POST projects",
    ]),
    (ANYONE, &["DELETE session"]),
];

fn in_full(route: &'static str) -> (&'static str, String) {
    let (method, path) = route.split_once(' ').unwrap();
    (method, if path.starts_with('/') { path.to_owned() } else { format!("/api/v1/{path}") })
}

/// Any other answer, even an error, comes from past the guard.
fn is_refusal(response: &Response) -> bool {
    let problem: Value = serde_json::from_slice(&response.bytes).unwrap_or_default();
    matches!(response.status, 401 | 403)
        || problem["code"] == "no_such_capture"
        || problem["code"] == "no_such_project"
}

fn callers(team: &Team) -> Vec<(char, Client)> {
    let Team { server, admin } = team;
    admin.send("POST", "/projects", json!({"name": "other"}));
    let with = |scope, project| server.with_token(&token(admin, scope, project));
    let revoked = with("admin", None);
    admin.send("DELETE", &format!("/tokens/{}", admin.listed("/tokens", "id")), json!({}));
    let disabled = team.person("gone", "game", "member");
    admin.send("PATCH", "/accounts/gone", json!({"is_disabled": true}));
    let people =
        [('v', "game", "viewer"), ('m', "game", "member"), ('p', "game", "admin"), ('o', "other", "admin")]
            .map(|(letter, project, role)| (letter, team.person(&format!("person-{letter}"), project, role)));
    let tokens = [
        ('U', "upload", "game"),
        ('R', "read", "game"),
        ('W', "write", "game"),
        ('P', "admin", "game"),
        ('O', "admin", "other"),
    ]
    .map(|(letter, scope, project)| (letter, with(scope, Some(project))));
    let others = [('i', admin.clone()), ('d', disabled), ('X', revoked), ('I', with("admin", None))];
    people
        .into_iter()
        .chain(tokens)
        .chain(others)
        .chain([('u', "upload", "game"), ('w', "write", "game"), ('f', "write", "other")].map(
            |(letter, scope, project)| (letter, server.with_token(&project_token(admin, scope, project))),
        ))
        .chain(['a', 's', 'S'].map(|letter| (letter, Client::clone(server))))
        .collect()
}

fn each_route_admits_just_those_that_it_should(server: Server) {
    let document = server.get("/openapi.json");
    let described = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    let listed = ROUTES
        .iter()
        .flat_map(|(_, routes)| *routes)
        .map(|route| in_full(route))
        .map(|(method, path)| format!("{method} {path}"));
    let described: BTreeSet<_> = described.collect();
    let listed: BTreeSet<_> = listed.collect();
    assert_eq!(
        described.symmetric_difference(&listed).collect::<Vec<_>>(),
        [""; 0],
        "each route needs an entry above"
    );

    let team = Team::of(server);
    let callers = callers(&team);
    let new_capture = || {
        let path = callers.iter().find(|(letter, _)| *letter == 'U').unwrap().1.upload("name=a", TABLE);
        [share(&team.admin, &path, false), share(&team.admin, &path, true), path]
    };
    let mut paths = new_capture();
    let mut mismatches = Vec::new();
    for (admitted, route) in
        ROUTES.iter().flat_map(|(admitted, routes)| routes.iter().map(move |route| (admitted, *route)))
    {
        for (letter, caller) in &callers {
            let (method, path) = in_full(route);
            let id = paths["sS".find(*letter).unwrap_or(2)].trim_start_matches("/captures/");
            let path = path.replace("{id}", id).replace("{project}", "game").replace(['{', '}'], "")
                + "?project=game";
            let headers = [("Tus-Resumable", "1.0.0"), ("Upload-Length", "9")];
            let response = caller.request(
                method,
                &path,
                &headers,
                if matches!(method, "GET" | "HEAD") { b"" } else { b"{}" },
            );
            if is_refusal(&response) == admitted.contains(*letter) || response.status >= 500 {
                mismatches.push(format!("{route} by {letter}: {} {:.100}", response.status, response.text()));
            }
            if response.status == 204 && ["DELETE captures/{id}", "POST captures/{id}/purge"].contains(&route)
            {
                paths = new_capture();
            }
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}
