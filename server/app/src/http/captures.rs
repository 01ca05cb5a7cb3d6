//! Captures, their reports, and SQL over them.

use super::guard::base_url;
use super::{Result, attachment, json_body};
use crate::library::Library;
use actix_web::body::SizedStream;
use actix_web::http::{StatusCode, header};
use actix_web::web::{Bytes, Data, Path, Query};
use actix_web::{HttpRequest, HttpResponse};
use serde::Deserialize;
use tracedock_shared::api::{CaptureStatus, CheckRequest, List};
use tracedock_shared::report::{Evidence, Report};
use tracedock_shared::view::{Panel, ViewState};

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

#[derive(Deserialize)]
pub struct Parameters {
    project: Option<String>,
    cursor: Option<String>,
    limit: Option<usize>,
    /// Of a report.
    number: Option<i64>,
    /// Packs to run for this answer alone, separated by commas.
    rules: Option<String>,
    /// Of a JSON pack.
    name: Option<String>,
    #[serde(default)]
    wait: bool,
}

pub async fn respond_with(
    library: &Library,
    request: &HttpRequest,
    id: &str,
    wait: bool,
    status: StatusCode,
) -> Result {
    let mut capture = if wait {
        library.wait_for(id, CaptureStatus::is_settled).await?
    } else {
        library.capture(id).await?
    };
    capture.url.insert_str(0, &base_url(request));
    Ok(HttpResponse::build(status).json(capture))
}

pub fn add_link(evidence: &mut Evidence, panel: Panel, request: &HttpRequest, id: &str) {
    let query = ViewState::link_to(evidence, panel);
    evidence.url = (!query.is_empty()).then(|| format!("{}/c/{id}?{query}", base_url(request)));
}

fn respond_with_report(mut report: Report, request: &HttpRequest, id: &str) -> Result {
    report
        .results
        .iter_mut()
        .flat_map(|result| &mut result.evidence)
        .for_each(|evidence| add_link(evidence, Panel::Verdict, request, id));
    Ok(HttpResponse::Ok().json(report))
}

pub async fn list(library: Data<Library>, request: HttpRequest, given: Query<Parameters>) -> Result {
    let limit = given.limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
    let mut list = library.captures(given.project.as_deref(), given.cursor.as_deref(), limit).await?;
    list.items.iter_mut().for_each(|capture| capture.url.insert_str(0, &base_url(&request)));
    Ok(HttpResponse::Ok().json(list))
}

pub async fn get(
    library: Data<Library>,
    request: HttpRequest,
    id: Path<String>,
    given: Query<Parameters>,
) -> Result {
    respond_with(&library, &request, &id, given.wait, StatusCode::OK).await
}

pub async fn delete(library: Data<Library>, id: Path<String>) -> Result {
    library.delete_capture(&id).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn original(library: Data<Library>, id: Path<String>) -> Result {
    let capture = library.capture(&id).await?;
    let bytes = SizedStream::new(capture.size as u64, library.original(&capture).await?);
    let mut response = HttpResponse::Ok();
    response.content_type("application/octet-stream").insert_header(attachment(&capture.name));
    Ok(response.insert_header(header::ContentEncoding::Identity).body(bytes))
}

pub async fn report(
    library: Data<Library>,
    request: HttpRequest,
    id: Path<String>,
    given: Query<Parameters>,
) -> Result {
    let report = match &given.rules {
        Some(names) => {
            library.preview_report(&id, &names.split(',').map(str::to_owned).collect::<Vec<_>>()).await?
        }
        None => library.report(&id, given.number).await?,
    };
    respond_with_report(report, &request, &id)
}

pub async fn reports(library: Data<Library>, id: Path<String>) -> Result {
    Ok(HttpResponse::Ok().json(List { items: library.reports(&id).await? }))
}

/// With no body, the capture keeps the packs that it asks for.
pub async fn check(
    library: Data<Library>,
    request: HttpRequest,
    id: Path<String>,
    given: Query<Parameters>,
    body: Bytes,
) -> Result {
    let wanted: Option<CheckRequest> = (!body.is_empty()).then(|| json_body(&body)).transpose()?;
    library.check_again(&id, wanted.as_ref().map(|wanted| &wanted.rules[..])).await?;
    respond_with(&library, &request, &id, given.wait, StatusCode::OK).await
}

pub async fn try_pack(
    library: Data<Library>,
    request: HttpRequest,
    id: Path<String>,
    given: Query<Parameters>,
    text: String,
) -> Result {
    respond_with_report(
        library.try_pack(&id, given.name.as_deref().unwrap_or("rules"), text).await?,
        &request,
        &id,
    )
}

pub async fn query(library: Data<Library>, request: HttpRequest, id: Path<String>, body: Bytes) -> Result {
    let mut result = library.query(&id, json_body(&body)?).await?;
    result.places.iter_mut().flatten().for_each(|place| add_link(place, Panel::Selection, &request, &id));
    Ok(HttpResponse::Ok().json(result))
}

pub async fn schema() -> HttpResponse {
    HttpResponse::Ok().json(List { items: tracedock_analysis::schema() })
}
