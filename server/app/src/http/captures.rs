//! Captures, their reports, and SQL over them.

use super::access::{Target, note, require_role};
use super::body::{attachment, json_body};
use super::problem::Result;
use super::query::{Query, split_lists};
use super::rate_limit::RateLimit;
use super::site::base_url;
use actix_web::body::SizedStream;
use actix_web::http::{StatusCode, header};
use actix_web::web::{Bytes, Data, ReqData};
use actix_web::{HttpMessage, HttpRequest, HttpResponse};
use schemars::JsonSchema;
use serde::Deserialize;
use tracedock_library::accounts::Caller;
use tracedock_library::{CaptureFilter, Error, Library, Precondition};
use tracedock_shared::api::{Capture, CaptureChange, CaptureList, CaptureStatus, CheckRequest, List};
use tracedock_shared::report::{Evidence, Report};
use tracedock_shared::team::{AuditEntry, Move, Role};
use tracedock_shared::view::{Panel, ViewState};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Wait {
    /// Holds the answer until the capture is ready or failed
    wait: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReportQuery {
    /// An earlier report, counted from 1
    number: Option<i64>,
    /// Packs to run for this answer alone
    rules: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct TryQuery {
    /// For rule JSON, which has no name of its own
    name: Option<String>,
}

/// As this caller knows it. A share link gives away neither the id, nor the hash, nor the gate's baselines.
fn present(capture: Capture, request: &HttpRequest, target: &Target) -> Capture {
    let sha256 =
        if target.shown == capture.id || target.offers_original { capture.sha256 } else { String::new() };
    let url = format!("{}/c/{}", base_url(request), target.shown);
    let gate = if target.shown == capture.id { capture.gate } else { None };
    Capture {
        id: target.shown.clone(),
        gate,
        url,
        sha256,
        role: target.role,
        offers_original: target.offers_original,
        ..capture
    }
}

pub async fn respond_with(
    library: &Library,
    request: &HttpRequest,
    id: &Target,
    wait: bool,
    status: StatusCode,
) -> Result {
    let capture = if wait {
        library.wait_for(id, CaptureStatus::is_settled).await?
    } else {
        library.capture(id).await?
    };
    Ok(HttpResponse::build(status).json(present(capture, request, id)))
}

pub fn add_link(evidence: &mut Evidence, panel: Panel, request: &HttpRequest, id: &Target) {
    let query = ViewState::link_to(evidence, panel);
    if !query.is_empty() {
        evidence.url = Some(format!("{}/c/{}?{query}", base_url(request), id.shown));
    }
}

fn respond_with_report(mut report: Report, request: &HttpRequest, id: &Target) -> Result {
    report
        .results
        .iter_mut()
        .flat_map(|result| &mut result.evidence)
        .for_each(|evidence| add_link(evidence, Panel::Verdict, request, id));
    Ok(HttpResponse::Ok().json(report))
}

pub async fn list(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    Query(filter): Query<CaptureFilter>,
) -> Result {
    let list = library.captures(&filter, caller.readable_projects()).await?;
    let shown = |capture: Capture| {
        let target = Target::of(&caller, &capture.id, &capture.project);
        present(capture, &request, &target)
    };
    Ok(HttpResponse::Ok().json(CaptureList { items: list.items.into_iter().map(shown).collect(), ..list }))
}

pub async fn change(
    library: Data<Library>,
    request: HttpRequest,
    id: Target,
    Query(precondition): Query<Precondition>,
    body: Bytes,
) -> Result {
    let change: CaptureChange = json_body(&body)?;
    let parts = [
        (change.name.is_some(), "name"),
        (change.is_starred.is_some(), "star"),
        (change.is_baseline.is_some(), "baseline"),
        (!change.labels.is_empty(), "labels"),
    ];
    let changed: Vec<_> =
        parts.into_iter().filter_map(|(is_changed, part)| is_changed.then_some(part)).collect();
    note(&request, |entry| entry.target = Some(format!("{}: {}", &*id, changed.join(", "))));
    library.change_capture(&id, change, precondition).await?;
    respond_with(&library, &request, &id, false, StatusCode::OK).await
}

pub async fn restore(library: Data<Library>, request: HttpRequest, id: Target) -> Result {
    library.restore_capture(&id).await?;
    respond_with(&library, &request, &id, false, StatusCode::OK).await
}

pub async fn move_to(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    id: Target,
    body: Bytes,
) -> Result {
    let Move { project } = json_body(&body)?;
    require_role(&caller, &project, Role::Member)?;
    library.move_capture(&id, &project).await?;
    // Each project's log gets an entry, and neither names the other project.
    let departure = request.extensions().get::<AuditEntry>().cloned().unwrap_or_default();
    let arrival =
        AuditEntry { action: "capture.arrive".to_owned(), project: Some(project.clone()), ..departure };
    library.accounts.record(arrival).await;
    respond_with(&library, &request, &Target::of(&caller, &id, &project), false, StatusCode::OK).await
}

pub async fn purge(library: Data<Library>, id: Target) -> Result {
    library.purge_capture(&id).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn get(
    library: Data<Library>,
    request: HttpRequest,
    id: Target,
    Query(Wait { wait }): Query<Wait>,
) -> Result {
    respond_with(&library, &request, &id, wait, StatusCode::OK).await
}

pub async fn delete(library: Data<Library>, id: Target) -> Result {
    library.delete_capture(&id).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn original(library: Data<Library>, request: HttpRequest, id: Target) -> Result {
    let capture = library.capture(&id).await?;
    let bytes = RateLimit::of(&request).lowest_rate.enforce_on_download(library.original(&capture).await?);
    let bytes = SizedStream::new(capture.size as u64, bytes);
    let mut response = HttpResponse::Ok();
    response.content_type("application/octet-stream").insert_header(attachment(&capture.name));
    Ok(response.insert_header(header::ContentEncoding::Identity).body(bytes))
}

pub async fn report(
    library: Data<Library>,
    request: HttpRequest,
    id: Target,
    Query(query): Query<ReportQuery>,
) -> Result {
    let report = if query.rules.is_empty() {
        library.report(&id, query.number).await?
    } else if id.role.is_some() {
        library.preview_report(&id.requester, &id, &split_lists(&query.rules)).await?
    } else {
        return Err(Error::Forbidden(
            "Running other packs requires the role viewer in the project.".to_owned(),
        )
        .into());
    };
    respond_with_report(report, &request, &id)
}

pub async fn reports(library: Data<Library>, id: Target) -> Result {
    Ok(HttpResponse::Ok().json(List { items: library.reports(&id).await? }))
}

/// With no body, the capture keeps the packs that it asks for.
pub async fn check(
    library: Data<Library>,
    request: HttpRequest,
    id: Target,
    Query(Wait { wait }): Query<Wait>,
    body: Bytes,
) -> Result {
    let rules = if body.is_empty() { None } else { json_body::<CheckRequest>(&body)?.rules };
    library.check_again(&id, rules.as_deref()).await?;
    respond_with(&library, &request, &id, wait, StatusCode::OK).await
}

pub async fn try_pack(
    library: Data<Library>,
    request: HttpRequest,
    id: Target,
    Query(query): Query<TryQuery>,
    text: String,
) -> Result {
    respond_with_report(
        library.try_pack(&id.requester, &id, query.name.as_deref().unwrap_or("rules"), text).await?,
        &request,
        &id,
    )
}

pub async fn query(library: Data<Library>, request: HttpRequest, id: Target, body: Bytes) -> Result {
    let mut result = library.query(&id.requester, &id, json_body(&body)?).await?;
    result.places.iter_mut().flatten().for_each(|place| add_link(place, Panel::Selection, &request, &id));
    Ok(HttpResponse::Ok().json(result))
}

pub async fn schema() -> HttpResponse {
    HttpResponse::Ok().json(List { items: tracedock_analysis::schema() })
}
