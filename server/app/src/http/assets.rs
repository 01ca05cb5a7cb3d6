//! The page and the viewer, from inside the binary.

use super::problem::{ApiError, Result};
use super::site::Site;
use actix_web::http::{StatusCode, header};
use actix_web::web::Path;
use actix_web::{HttpRequest, HttpResponse};
use std::io::Read;
use tracedock_shared::text::xml_safe;

const VERSION: &str = env!("ASSETS_VERSION");
const PAGE: &str = include_str!("../../../../static/index.html");

macro_rules! packed {
    ($name:literal, $content_type:literal) => {
        ($name, $content_type, include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".gz")))
    };
}

static ASSETS: [(&str, &str, &[u8]); 3] = [
    packed!("viewer.js", "text/javascript; charset=utf-8"),
    packed!("viewer_bg.wasm", "application/wasm"),
    packed!("app.css", "text/css; charset=utf-8"),
];

pub async fn page(request: HttpRequest) -> HttpResponse {
    page_with(&request, "tracedock", "")
}

/// `tags` is markup for the head.
pub fn page_with(request: &HttpRequest, title: &str, tags: &str) -> HttpResponse {
    let head = format!("<title>{}</title>{tags}", xml_safe(title));
    let page = PAGE
        .replace("{assets}", &format!("{{root}}/assets/{VERSION}"))
        .replace("{root}", Site::of(request).prefix())
        .replace("<title>tracedock</title>", &head);
    HttpResponse::Ok().content_type("text/html; charset=utf-8").body(page)
}

pub async fn asset(request: HttpRequest, path: Path<(String, String)>) -> Result {
    let found = ASSETS.iter().find(|(name, ..)| path.0 == VERSION && path.1 == *name);
    let (_, content_type, packed) = found.ok_or_else(|| {
        ApiError::new(
            StatusCode::NOT_FOUND,
            "This server has another version of the viewer. Reload the page.",
        )
    })?;
    let mut response = HttpResponse::Ok();
    response
        .content_type(*content_type)
        .insert_header((header::CACHE_CONTROL, "public, max-age=31536000, immutable"));
    response.insert_header((header::VARY, "Accept-Encoding"));
    if request
        .headers()
        .get(header::ACCEPT_ENCODING)
        .and_then(|list| list.to_str().ok())
        .is_some_and(|list| list.contains("gzip"))
    {
        return Ok(response.insert_header(header::ContentEncoding::Gzip).body(*packed));
    }
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(*packed).read_to_end(&mut plain).map_err(tracedock_library::Error::from)?;
    Ok(response.body(plain))
}
