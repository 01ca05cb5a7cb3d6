//! Puts the routes, their guards and the middleware together.

use super::endpoint::{Endpoint, Entry};
use super::framing::frame_ancestors;
use super::operation::RequestMetrics;
use super::rate_limit::RateLimit;
use super::site::Site;
use super::{access, operation, problem, routes, site, tus};
use actix_web::middleware::{Compress, DefaultHeaders, from_fn};
use actix_web::web::{self, Data, ServiceConfig, resource};
use actix_web::{App, HttpServer, Route, dev::Server};
use rustls::ServerConfig;
use std::collections::BTreeMap;
use std::net::TcpListener;
use std::sync::Arc;
use tracedock_library::Library;

const MAX_TEXT_BYTES: usize = 1 << 20;
const SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'";

pub fn server(
    library: Arc<Library>,
    site: Site,
    rate_limit: RateLimit,
    listener: TcpListener,
    tls: Option<ServerConfig>,
    shutdown_seconds: u64,
) -> anyhow::Result<Server> {
    // Connections inherit this, which ends one whose caller has stopped reading.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&listener).set_tcp_user_timeout(Some(rate_limit.lowest_rate.stall_time))?;
    let policy = format!("{SECURITY_POLICY}; {}", frame_ancestors(&site.frame_origins));
    let site = Data::new(site);
    let rate_limit = Data::new(rate_limit);
    let metrics = Data::new(RequestMetrics::register(&library.metrics.registry)?);
    let endpoints: Data<Vec<Endpoint>> =
        Data::new(routes::all().map(|Entry(endpoint, _)| endpoint).collect());
    let app = move || {
        let headers = DefaultHeaders::new()
            .add(("Content-Security-Policy", policy.clone()))
            .add(("X-Content-Type-Options", "nosniff"))
            .add(("Cross-Origin-Resource-Policy", "same-origin"))
            .add(("Referrer-Policy", "same-origin"))
            .add(("Cache-Control", "no-store"));
        App::new()
            .app_data(Data::from(library.clone()))
            .app_data(site.clone())
            .app_data(metrics.clone())
            .app_data(endpoints.clone())
            .app_data(rate_limit.clone())
            .app_data(web::PayloadConfig::new(MAX_TEXT_BYTES))
            .configure(add_routes)
            .wrap(from_fn(problem::explain_bare_errors))
            .wrap(from_fn(tus::follow_protocol))
            .wrap(from_fn(site::only_own_site))
            .wrap(from_fn(operation::observe))
            .wrap(headers)
            .wrap(Compress::default())
    };
    let server = HttpServer::new(app).shutdown_timeout(shutdown_seconds).h1_allow_half_closed(false);
    let server = match tls {
        Some(tls) => server.listen_rustls_0_23(listener, tls)?,
        None => server.listen(listener)?,
    };
    Ok(server.run())
}

/// The only way in, so no route is without its guard.
fn add_routes(config: &mut ServiceConfig) {
    let mut by_path = BTreeMap::<String, Vec<Route>>::new();
    for Entry(endpoint, route) in routes::all() {
        let guarded = route.wrap(from_fn(move |request, next| access::guard(endpoint, request, next)));
        by_path.entry(endpoint.path()).or_default().push(guarded);
    }
    for (path, routes) in by_path {
        config.service(routes.into_iter().fold(resource(path), |resource, route| resource.route(route)));
    }
}
