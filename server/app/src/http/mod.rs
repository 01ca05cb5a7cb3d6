//! The HTTP server: JSON under `/api/v1`, and the viewer.

mod access;
mod admin;
mod allowance;
mod assets;
mod captures;
mod compare;
mod cookie;
mod openapi;
mod operation;
mod packs;
mod problem;
mod projects;
mod routes;
mod session;
mod sharing;
mod site;
mod tus;
mod unfurl;
mod upload;
mod viewer;

pub use allowance::Allowance;
pub use site::Site;

use crate::library::Library;
use actix_web::middleware::{Compress, DefaultHeaders, from_fn};
use actix_web::web::{self, Data, ServiceConfig, resource};
use actix_web::{App, HttpResponse, HttpServer, Route, dev::Server, http::StatusCode};
use problem::ApiError;
use routes::Entry;
use std::collections::BTreeMap;
use std::net::TcpListener;
use std::sync::Arc;

const MAX_TEXT_BYTES: usize = 1 << 20;
const SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

type Result<T = HttpResponse, E = ApiError> = std::result::Result<T, E>;

pub fn server(
    library: Arc<Library>,
    site: Site,
    allowance: Allowance,
    listener: TcpListener,
    shutdown_seconds: u64,
) -> std::io::Result<Server> {
    // Connections inherit this, which ends one whose caller has stopped reading.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&listener).set_tcp_user_timeout(Some(allowance.stall_time))?;
    let (site, allowance) = (Data::new(site), Data::new(allowance));
    let app = move || {
        let headers = DefaultHeaders::new()
            .add(("Content-Security-Policy", SECURITY_POLICY))
            .add(("X-Content-Type-Options", "nosniff"))
            .add(("Cross-Origin-Resource-Policy", "same-origin"))
            .add(("Referrer-Policy", "same-origin"))
            .add(("Cache-Control", "no-store"));
        App::new()
            .app_data(Data::from(library.clone()))
            .app_data(site.clone())
            .app_data(allowance.clone())
            .app_data(web::PayloadConfig::new(MAX_TEXT_BYTES))
            .configure(add_routes)
            .wrap(from_fn(problem::explain_bare_errors))
            .wrap(from_fn(site::only_own_site))
            .wrap(from_fn(operation::observe))
            .wrap(headers)
            .wrap(Compress::default())
    };
    Ok(HttpServer::new(app)
        .shutdown_timeout(shutdown_seconds)
        .h1_allow_half_closed(false)
        .listen(listener)?
        .run())
}

/// The only way in, so no route is without its guard.
fn add_routes(config: &mut ServiceConfig) {
    let mut by_path = BTreeMap::<String, Vec<Route>>::new();
    for (_, Entry(endpoint, route)) in routes::all() {
        let guarded = route.wrap(from_fn(move |request, next| access::guard(endpoint, request, next)));
        by_path.entry(endpoint.path()).or_default().push(guarded);
    }
    for (path, routes) in by_path {
        config.service(routes.into_iter().fold(resource(path), |resource, route| resource.route(route)));
    }
}

/// Runs work that must not be left half done when its caller hangs up.
async fn detached<T: 'static>(work: impl Future<Output = Result<T>> + 'static) -> Result<T> {
    actix_web::rt::spawn(work)
        .await
        .map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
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
