//! What a chat program shows of a link: its title, the verdict, and a picture of the view.

use super::access::{Target, target};
use super::assets;
use super::endpoint::Access;
use super::problem::Result;
use super::site::base_url;
use crate::preview;
use actix_web::web::{Data, Path, ReqData};
use actix_web::{HttpRequest, HttpResponse};
use tracedock_library::accounts::Caller;
use tracedock_library::{Library, first_finding};
use tracedock_shared::api::{Capture, CaptureStatus};
use tracedock_shared::report::Report;
use tracedock_shared::text::{shortened, xml_safe};
use tracedock_shared::view::ViewState;

const MAX_DESCRIPTION: usize = 280;

async fn report_of(library: &Library, capture: &Capture) -> Option<Report> {
    library
        .report(&Some(capture).filter(|capture| capture.status == CaptureStatus::Ready)?.id, None)
        .await
        .ok()
}

fn description(capture: &Capture, report: Option<&Report>) -> String {
    let Some(report) = report else {
        return capture
            .error
            .clone()
            .unwrap_or_else(|| "This capture is being imported and checked.".to_owned());
    };
    let finding = first_finding(report).map(|finding| finding.message).unwrap_or_default();
    format!("{}: {}. {finding}", report.verdict.word(), report.headline())
}

/// The viewer itself says what is wrong with a capture that cannot be had.
pub async fn page(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    shown: Path<String>,
) -> HttpResponse {
    let found = async { library.capture(&target(&library, &caller, &shown, Access::Shared).await?.0).await };
    let Ok(capture) = found.await else { return assets::page(request).await };
    let description = description(&capture, report_of(&library, &capture).await.as_ref());
    let image = format!("{}/c/{shown}/preview.png?{}", base_url(&request), request.query_string());
    let tags = [
        ("og:site_name", "tracedock"),
        ("og:title", &capture.name),
        ("og:description", &shortened(description.trim_end(), MAX_DESCRIPTION)),
        ("og:image", &image),
        ("twitter:card", "summary_large_image"),
    ];
    let has_picture = capture.status.has_index();
    let tags = tags
        .iter()
        .filter(|(name, _)| has_picture || *name != "og:image")
        .map(|(name, content)| format!("<meta property=\"{name}\" content=\"{}\">", xml_safe(content)));
    assets::page_with(&request, &format!("{} · tracedock", capture.name), &tags.collect::<String>())
}

pub async fn picture(library: Data<Library>, request: HttpRequest, id: Target) -> Result {
    let capture = library.capture(&id).await?;
    let query = match ViewState::short_id(request.query_string()) {
        Some(short) => library.expand_link(&id, &short).await.unwrap_or_default(),
        None => request.query_string().to_owned(),
    };
    let view = ViewState::from_query_lossy(&query).0;
    let report = report_of(&library, &capture).await;
    let png =
        library.read_index(&id, move |index| preview::png(index, &view, &capture.name, report.as_ref()));
    // A wiki or a pull request may show it. Another site's request carries no cookie, and cannot guess the address.
    let embeddable = ("Cross-Origin-Resource-Policy", "cross-origin");
    Ok(HttpResponse::Ok().content_type("image/png").insert_header(embeddable).body(png.await?))
}
