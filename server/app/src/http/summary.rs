//! A capture's summary, in the formats of `tracedock summary`.

use super::access::Target;
use super::captures::add_link;
use super::problem::Result;
use super::query::Query;
use super::site::base_url;
use crate::summary::{Format, gather};
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse};
use schemars::JsonSchema;
use serde::Deserialize;
use tracedock_library::{Error, Library};
use tracedock_shared::view::Panel;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SummaryQuery {
    format: Format,
}

pub async fn summary(
    library: Data<Library>,
    request: HttpRequest,
    id: Target,
    Query(SummaryQuery { format }): Query<SummaryQuery>,
) -> Result {
    let report = library.report(&id, None).await?;
    let name = library.capture(&id).await?.name;
    let outline = library.read_index(&id, |index| Ok(index.outline()?.clone())).await?;
    let panel = async |panel| library.panel(&id.requester, &id, panel).await;
    let mut summary = gather(&name, &report, &outline, panel).await?;
    summary.url = Some(format!("{}/c/{}", base_url(&request), id.shown));
    for evidence in summary.findings.iter_mut().flat_map(|finding| &mut finding.evidence) {
        add_link(evidence, Panel::Verdict, &request, &id);
    }
    let document = summary.render(format).map_err(Error::from)?;
    let (content_type, body) = match format {
        Format::Text => ("text/plain; charset=utf-8", anstream::adapter::strip_str(&document).to_string()),
        Format::Json => ("application/json", document),
        Format::Markdown => ("text/markdown; charset=utf-8", document),
    };
    Ok(HttpResponse::Ok().content_type(content_type).body(body))
}
