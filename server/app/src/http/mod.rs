//! The HTTP server: JSON under `/api/v1`, and the viewer.

mod assets;
mod captures;
mod guard;
mod packs;
mod problem;
mod sharing;
mod unfurl;
mod upload;
mod viewer;

use crate::library::Library;
use actix_web::middleware::{Compress, DefaultHeaders, from_fn};
use actix_web::web::{self, Data, ServiceConfig, delete, get, post, put, resource};
use actix_web::{App, HttpResponse, HttpServer, dev::Server, http::StatusCode};
use problem::ApiError;
use std::net::TcpListener;
use std::sync::Arc;

const MAX_TEXT_BYTES: usize = 1 << 20;
const SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

type Result<T = HttpResponse> = std::result::Result<T, ApiError>;

pub fn server(library: Arc<Library>, listener: TcpListener) -> std::io::Result<Server> {
    let app = move || {
        let headers = DefaultHeaders::new()
            .add(("Content-Security-Policy", SECURITY_POLICY))
            .add(("X-Content-Type-Options", "nosniff"))
            .add(("Cross-Origin-Resource-Policy", "same-origin"))
            .add(("Referrer-Policy", "same-origin"))
            .add(("Cache-Control", "no-store"));
        App::new()
            .app_data(Data::from(library.clone()))
            .app_data(web::PayloadConfig::new(MAX_TEXT_BYTES))
            .configure(routes)
            .wrap(from_fn(problem::explain_bare_errors))
            .wrap(from_fn(guard::only_own_site))
            .wrap(headers)
            .wrap(Compress::default())
    };
    Ok(HttpServer::new(app).shutdown_timeout(2).h1_allow_half_closed(false).listen(listener)?.run())
}

fn routes(config: &mut ServiceConfig) {
    let api = web::scope("/api/v1")
        .service(resource("/captures").route(get().to(captures::list)).route(post().to(upload::upload)))
        .service(
            resource("/captures/{id}").route(get().to(captures::get)).route(delete().to(captures::delete)),
        )
        .service(resource("/captures/{id}/original").get(captures::original))
        .service(resource("/captures/{id}/report").get(captures::report))
        .service(resource("/captures/{id}/reports").get(captures::reports))
        .service(resource("/captures/{id}/check").post(captures::check))
        .service(resource("/captures/{id}/try").post(captures::try_pack))
        .service(resource("/captures/{id}/query").post(captures::query))
        .service(resource("/captures/{id}/outline").get(viewer::outline))
        .service(resource("/captures/{id}/tiles/{build}").get(viewer::tiles))
        .service(resource("/captures/{id}/event").get(viewer::event))
        .service(resource("/captures/{id}/ask").post(viewer::ask))
        .service(resource("/captures/{id}/results").post(viewer::result_track))
        .service(resource("/captures/{id}/perfetto").get(viewer::for_perfetto))
        .service(resource("/captures/{id}/comments").get(sharing::comments).post(sharing::add_comment))
        .service(
            resource("/captures/{id}/comments/{comment}")
                .put(sharing::change_comment)
                .delete(sharing::delete_comment),
        )
        .service(resource("/captures/{id}/links").post(sharing::shorten))
        .service(resource("/captures/{id}/links/{link}").get(sharing::lengthen))
        .service(resource("/projects/{project}/layouts").get(sharing::layouts))
        .service(
            resource("/projects/{project}/layouts/{name}")
                .put(sharing::save_layout)
                .delete(sharing::delete_layout),
        )
        .service(resource("/demo").post(upload::demo))
        .service(resource("/schema").get(captures::schema))
        .service(resource("/packs").route(get().to(packs::list)).route(post().to(packs::create)))
        .service(
            resource("/packs/{name}")
                .route(get().to(packs::get))
                .route(put().to(packs::save))
                .route(delete().to(packs::delete)),
        )
        .service(resource("/packs/{name}/text").get(packs::text))
        .service(resource("/packs/{name}/rerun").post(packs::rerun))
        .service(resource("/projects").get(packs::projects))
        .service(resource("/projects/{project}/packs/{name}").put(packs::enable));
    config
        .service(api)
        .service(resource("/healthz").get(async || "ok\n"))
        .service(resource(["/c/{id}", "/c/{id}/report"]).get(unfurl::page))
        .service(resource("/c/{id}/preview.png").get(unfurl::picture))
        .service(resource(["/", "/rules", "/rules/{name}"]).get(assets::page))
        .service(resource("/assets/{version}/{name}").get(assets::asset));
}

/// Whatever the content type says: `curl -d` calls everything a form.
fn json_body<T: serde::de::DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| {
        ApiError::new(StatusCode::BAD_REQUEST, format!("The body is not the JSON expected: {error}."))
    })
}

/// Names a download. The name is the user's, so it is encoded in full.
fn attachment(name: &str) -> (&'static str, String) {
    let plain: String = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() || matches!(c, '.' | '-') { c } else { '_' })
        .collect();
    let exact = percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
    ("Content-Disposition", format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{exact}"))
}
