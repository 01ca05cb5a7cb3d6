//! Every route, with who may use it. The router, the audit log and the OpenAPI document are all made from this.

use super::endpoint::Access::{
    self, Capture, Known, Original, Project, Public, Shared, SharedOrUploader, SignedIn,
};
use super::endpoint::{Body, Entry, Header, json, on};
use super::{
    admin, assets, captures, compare, derived_counters, openapi, operation, packs, projects, session,
    sharing, summary, tus, unfurl, upload, viewer,
};
use crate::summary::Summary;
use tracedock_shared::api::{self, List};
use tracedock_shared::compare::{Comparison, Trends};
use tracedock_shared::query::{QueryRequest, QueryResult, TableInfo};
use tracedock_shared::report::Report;
use tracedock_shared::team::{self, Role::Member, Role::Viewer};

const BYTES: Body = Body::Other("application/octet-stream");
const TEXT: Body = Body::Other("text/plain");
const HTML: Body = Body::Other("text/html");
/// Its shape changes with the viewer.
const VIEWERS_OWN: Body = Body::Other("application/json");

const IDEMPOTENCY_KEY: Header = Header {
    name: "Idempotency-Key",
    kind: "string",
    description: "An upload with the key of an earlier one gives that one's capture",
};
const TUS: Header = Header { name: "Tus-Resumable", kind: "string", description: "1.0.0" };
const LENGTH: Header = Header { name: "Upload-Length", kind: "integer", description: "The file's bytes" };
const OFFSET: Header =
    Header { name: "Upload-Offset", kind: "integer", description: "The bytes that the server has" };
const METADATA: Header = Header {
    name: "Upload-Metadata",
    kind: "string",
    description: "filename, project, rules, key, and label.KEY for each label",
};

#[rustfmt::skip]
fn of_captures() -> Vec<Entry> {
let capture = json::<api::Capture>();
let report = json::<Report>();
    vec![
        on("GET captures", Known, captures::list, "List captures, the newest first")
            .gives(json::<api::CaptureList>()),
        on("POST captures", Known, upload::upload, "Upload a capture, as the body or in a multipart form")
            .reads(&[IDEMPOTENCY_KEY]).takes(BYTES).answers(201, capture),
        on("POST demo", Known, upload::demo, "Add the synthetic demo").answers(201, capture),
        on("GET captures/{id}", SharedOrUploader, captures::get, "Get a capture").gives(capture),
        on("PATCH captures/{id}", Capture(Member), captures::change, "Rename, star or label a capture, or make it a baseline")
            .takes(json::<api::CaptureChange>()).gives(capture).logs("capture.change"),
        on("DELETE captures/{id}", Capture(Member), captures::delete, "Delete a capture, with a period of undo").logs("capture.delete"),
        on("POST captures/{id}/restore", Capture(Member), captures::restore, "Undo a deletion").gives(capture).logs("capture.restore"),
        on("POST captures/{id}/move", Capture(team::Role::Admin), captures::move_to, "Move a capture to a project in which you are a member")
            .takes(json::<team::Move>()).gives(capture).logs("capture.leave"),
        on("POST captures/{id}/purge", Capture(team::Role::Admin), captures::purge, "Delete a capture for good").logs("capture.purge"),
        on("GET captures/{id}/original", Original, captures::original, "Download the uploaded bytes").gives(BYTES).logs("capture.download"),
        on("GET captures/{id}/perfetto", Original, viewer::for_perfetto, "Download it in a form that Perfetto reads").gives(BYTES).logs("capture.download"),
        on("GET captures/{id}/report", SharedOrUploader, captures::report, "Get a report").gives(report),
        on("GET captures/{id}/summary", SharedOrUploader, summary::summary, "Get a capture's summary").gives(json::<Summary>()),
        on("GET captures/{id}/reports", Shared, captures::reports, "List a capture's reports").gives(json::<List<api::ReportInfo>>()),
        on("POST captures/{id}/check", Capture(Member), captures::check, "Check a capture again")
            .takes(json::<api::CheckRequest>()).gives(capture).logs("capture.check"),
        on("POST captures/{id}/try", Capture(Viewer), captures::try_pack, "Run a pack on a capture, and store nothing").takes(TEXT).gives(report),
        on("POST captures/{id}/query", Shared, captures::query, "Run one read-only statement").takes(json::<QueryRequest>()).gives(json::<QueryResult>()),
        on("GET compare", Known, compare::compare, "Compare captures that you may read, or have uploaded")
            .gives(json::<Comparison>()),
        on("GET projects/{project}/trends", Project(Viewer), compare::trends, "Follow metrics over a project's captures").gives(json::<Trends>()),
        on("GET projects/{project}/metrics", Project(Viewer), compare::metrics, "The latest metrics, for Prometheus").gives(TEXT),
        on("GET schema", Public, captures::schema, "List the SQL tables").gives(json::<List<TableInfo>>()),
        on("OPTIONS uploads", Public, tus::capabilities, "Ask which parts of the tus protocol are supported"),
        on("POST uploads", Known, tus::create, "Begin a resumable upload (tus 1.0.0)").reads(&[TUS, LENGTH, METADATA]).answers(201, Body::None),
        on("HEAD uploads/{upload}", Known, tus::offset, "Ask how far an upload has come").reads(&[TUS]).gives(Body::None),
        on("PATCH uploads/{upload}", Known, tus::append, "Send more of an upload").reads(&[TUS, OFFSET]).takes(Body::Other("application/offset+octet-stream")),
        on("DELETE uploads/{upload}", Known, tus::abandon, "Give an upload up").reads(&[TUS]),
    ]
}

#[rustfmt::skip]
fn of_the_viewer() -> Vec<Entry> {
let comment = json::<api::Comment>();
let layout = json::<api::SavedLayout>();
let link = json::<api::Link>();
    vec![
        on("GET captures/{id}/outline", Shared, viewer::outline, "For the viewer: the tracks").gives(VIEWERS_OWN),
        on("GET captures/{id}/tiles/{build}", Shared, viewer::tiles, "For the viewer: tiles").gives(BYTES),
        on("GET captures/{id}/event", Shared, viewer::event, "For the viewer: one event").gives(VIEWERS_OWN),
        on("POST captures/{id}/ask", Shared, viewer::panel, "For the viewer: a panel's data").takes(VIEWERS_OWN).gives(VIEWERS_OWN),
        on("POST captures/{id}/results", Shared, viewer::result_track, "For the viewer: a statement as a track").takes(json::<QueryRequest>()).gives(VIEWERS_OWN),
        on("POST captures/{id}/links", Capture(Viewer), sharing::shorten, "Shorten a view's query string").takes(link).answers(201, link),
        on("GET captures/{id}/links/{link}", Shared, sharing::expand_link, "Get a short link's query string").gives(link),
        on("GET captures/{id}/comments", Shared, sharing::comments, "List the comments").gives(json::<List<api::Comment>>()),
        on("POST captures/{id}/comments", Capture(Member), sharing::add_comment, "Pin a comment to a time or an event")
            .takes(json::<api::NewComment>()).answers(201, comment).logs("comment.add"),
        on("PUT captures/{id}/comments/{comment}", Capture(Member), sharing::change_comment, "Change your comment")
            .takes(json::<api::CommentChange>()).gives(comment).logs("comment.change"),
        on("DELETE captures/{id}/comments/{comment}", Capture(Member), sharing::delete_comment, "Delete your comment or, as the project's admin, any").logs("comment.delete"),
        on("GET captures/{id}/shares", Capture(Member), sharing::shares, "List the share links").gives(json::<List<team::Share>>()),
        on("POST captures/{id}/shares", Capture(Member), sharing::add_share, "Make a share link")
            .takes(json::<team::NewShare>()).answers(201, json::<team::Share>()).logs("share.add"),
        on("DELETE captures/{id}/shares/{share}", Capture(Member), sharing::revoke_share, "Revoke a share link").logs("share.revoke"),
        on("GET projects/{project}/counters", Project(Viewer), derived_counters::list, "List the derived counters").gives(json::<List<api::DerivedCounter>>()),
        on("POST projects/{project}/counters", Project(Member), derived_counters::add, "Add a derived counter")
            .takes(json::<api::DerivedCounter>()).answers(201, json::<api::DerivedCounter>()).logs("counter.add"),
        on("DELETE projects/{project}/counters/{name}", Project(Member), derived_counters::delete, "Remove a derived counter").logs("counter.delete"),
        on("GET projects/{project}/layouts", Project(Viewer), sharing::layouts, "List the saved layouts").gives(json::<List<api::SavedLayout>>()),
        on("PUT projects/{project}/layouts/{name}", Project(Member), sharing::save_layout, "Save a layout").takes(layout).gives(layout).logs("layout.save"),
        on("DELETE projects/{project}/layouts/{name}", Project(Member), sharing::delete_layout, "Delete a layout").logs("layout.delete"),
    ]
}

#[rustfmt::skip]
fn of_packs() -> Vec<Entry> {
let pack = json::<api::PackDetails>();
let switch = json::<api::PackSwitch>();
    vec![
        on("GET packs", Known, packs::list, "List the rule packs").gives(json::<List<api::PackInfo>>()),
        on("POST packs", Access::Admin, packs::create, "Store a pack").takes(TEXT).answers(201, pack).logs("pack.save"),
        on("GET packs/{name}", Known, packs::get, "Get a pack").gives(pack),
        on("PUT packs/{name}", Access::Admin, packs::save, "Store a new version of a pack").takes(TEXT).gives(pack).logs("pack.save"),
        on("DELETE packs/{name}", Access::Admin, packs::delete, "Delete a pack").logs("pack.delete"),
        on("GET packs/{name}/text", Known, packs::text, "Download a pack").gives(TEXT),
        on("POST packs/{name}/move", Access::Admin, packs::move_to, "Make a pack of the installation a project's own").takes(json::<team::Move>()).gives(pack).logs("pack.move"),
        on("GET packs/{name}/projects", Access::Admin, packs::users, "List the projects that use a pack of the installation").gives(json::<List<String>>()),
        on("POST projects/{project}/packs/{name}/share", Access::Admin, packs::share, "Make a project's own pack the installation's").gives(pack).logs("pack.share"),
        on("POST projects/{project}/packs", Project(team::Role::Admin), packs::create_own, "Store a pack of the project's own").takes(TEXT).answers(201, pack).logs("pack.save"),
        on("PUT projects/{project}/packs/{name}/text", Project(team::Role::Admin), packs::save_own, "Store a new version of a project's own pack").takes(TEXT).gives(pack).logs("pack.save"),
        on("DELETE projects/{project}/packs/{name}", Project(team::Role::Admin), packs::delete_own, "Delete a project's own pack").logs("pack.delete"),
        on("POST packs/{name}/rerun", Known, packs::rerun, "Check captures again: a project's as its member, or all as an admin")
            .gives(json::<api::Rerun>()).logs("pack.rerun"),
        on("PUT projects/{project}/packs/{name}", Project(team::Role::Admin), packs::enable, "Say whether a pack runs by default")
            .takes(switch).gives(switch).logs("pack.switch"),
    ]
}

#[rustfmt::skip]
fn of_the_team() -> Vec<Entry> {
let project = json::<api::Project>();
let session = json::<team::Session>();
let invitation = json::<team::Invitation>();
let projects_admin = Project(team::Role::Admin);
let member = json::<team::Member>();
let log = json::<team::AuditLog>();
    vec![
        on("GET session", Public, session::current, "Ask who you are").gives(session),
        on("POST session", Public, session::sign_in, "Sign in with a password").takes(json::<team::Credentials>()).gives(session).logs("session.begin"),
        on("DELETE session", Public, session::sign_out, "Sign out"),
        on("POST welcome", Public, session::welcome, "Use a one-time link").takes(json::<team::Welcome>()).gives(session).logs("password.set"),
        on("PUT password", SignedIn, session::change_password, "Change your password").takes(json::<team::PasswordChange>()).gives(session).logs("password.set"),
        on("GET /oidc/start", Public, session::leave_for_provider, "Begin a single sign-on").answers(303, Body::None),
        on("GET /oidc/callback", Public, session::return_from_provider, "Finish a single sign-on").answers(303, Body::None),
        on("GET tokens", SignedIn, admin::tokens, "List your tokens, and those of projects whose admin you are").gives(json::<List<team::Token>>()),
        on("POST tokens", SignedIn, admin::add_token, "Make a token").takes(json::<team::NewToken>()).answers(201, json::<team::Token>()).logs("token.add"),
        on("DELETE tokens/{token}", SignedIn, admin::revoke_token, "Revoke a token").logs("token.revoke"),
        on("GET accounts", Access::Admin, admin::accounts, "List the accounts").gives(json::<List<team::Account>>()),
        on("GET accounts/{name}/revocation", Access::Admin, admin::revocation, "Ask what disabling or deleting an account would stop").gives(json::<team::Revocation>()),
        on("DELETE accounts/{name}", Access::Admin, admin::delete_account, "Delete an account. Its captures and comments stay").logs("account.delete"),
        on("POST accounts", Access::Admin, admin::add_account, "Add an account").takes(json::<team::NewAccount>()).answers(201, invitation).logs("account.add"),
        on("PATCH accounts/{name}", Access::Admin, admin::change_account, "Rename or disable an account, or make it an admin")
            .takes(json::<team::AccountChange>()).gives(json::<team::Account>()).logs("account.change"),
        on("POST accounts/{name}/invitation", Access::Admin, admin::invite, "Make a link that sets the account's password").answers(201, invitation).logs("account.invite"),
        on("GET audit", Access::Admin, admin::audit, "Read the audit log").gives(log),
        on("GET projects", Known, projects::list, "List your projects").gives(json::<List<api::Project>>()),
        on("POST projects", Access::Admin, projects::create, "Make a project").takes(json::<team::NewProject>()).answers(201, project).logs("project.add"),
        on("PATCH projects/{project}", Access::Admin, projects::rename, "Rename a project").takes(json::<team::NewProject>()).gives(project).logs("project.rename"),
        on("DELETE projects/{project}", Access::Admin, projects::delete, "Delete a project that has no captures").logs("project.delete"),
        on("GET projects/{project}/quota", Project(Viewer), projects::quota, "Ask how much a project stores, and may store").gives(json::<team::Quota>()),
        on("PUT projects/{project}/quota", Access::Admin, projects::set_quota, "Say how much a project may store")
            .takes(json::<team::QuotaChange>()).gives(json::<team::Quota>()).logs("project.quota"),
        on("PUT projects/{project}/retention", projects_admin, projects::set_retention, "Say how long captures are kept")
            .takes(json::<team::Retention>()).gives(project).logs("project.retention"),
        on("GET projects/{project}/members", Project(Viewer), projects::members, "List a project's people").gives(json::<List<team::Member>>()),
        on("PUT projects/{project}/members/{name}", projects_admin, projects::set_member, "Give someone a role").takes(member).gives(member).logs("member.set"),
        on("DELETE projects/{project}/members/{name}", projects_admin, projects::remove_member, "Take someone out of a project").logs("member.remove"),
        on("GET projects/{project}/members/{name}/revocation", projects_admin, projects::revocation, "Ask what taking someone out of a project would stop")
            .gives(json::<team::Revocation>()),
        on("GET projects/{project}/groups", Project(Viewer), projects::groups, "List the provider's groups that have a role").gives(json::<List<team::Member>>()),
        on("PUT projects/{project}/groups/{name}", projects_admin, projects::set_group, "Give a group of the provider a role").takes(member).gives(member).logs("group.set"),
        on("DELETE projects/{project}/groups/{name}", projects_admin, projects::remove_group, "Take a group out of a project").logs("group.remove"),
        on("GET projects/{project}/audit", projects_admin, projects::audit, "Read a project's audit log").gives(log),
    ]
}

/// The pages are one shell, which holds nothing but what a chat program may show of a link.
#[rustfmt::skip]
fn of_the_site() -> Vec<Entry> {
    let pages = ["GET /", "GET /rules", "GET /rules/{name}", "GET /sign-in", "GET /welcome", "GET /account", "GET /admin", "GET /projects", "GET /projects/{project}", "GET /compare", "GET /trends"];
    let others = [
        on("GET /c/{id}", Public, unfurl::page, "The viewer").gives(HTML),
        on("GET /c/{id}/report", Public, unfurl::page, "A report's page").gives(HTML),
        on("GET /c/{id}/preview.png", Shared, unfurl::picture, "A picture of the view in the query string").gives(Body::Other("image/png")),
        on("GET /assets/{version}/{name}", Public, assets::asset, "A part of the viewer").gives(BYTES),
        on("GET /healthz", Public, operation::health, "Whether the server runs").gives(TEXT),
        on("GET /metrics", Public, operation::metrics, "Metrics for Prometheus").gives(TEXT),
        on("GET openapi.json", Public, openapi::document, "This document").gives(Body::Other("application/json")),
    ];
    pages.into_iter().map(|page| on(page, Public, assets::page, "A page").gives(HTML)).chain(others).collect()
}

pub fn all() -> impl Iterator<Item = Entry> {
    let groups = [
        ("Captures", of_captures()),
        ("Viewer", of_the_viewer()),
        ("Packs", of_packs()),
        ("Team", of_the_team()),
        ("Site", of_the_site()),
    ];
    groups
        .into_iter()
        .flat_map(|(heading, entries)| entries.into_iter().map(move |entry| entry.under(heading)))
}
