//! What those who run the server watch: its health, its metrics, and a line for each request.

use super::problem::Result;
use actix_web::HttpResponse;
use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use actix_web::web::Data;
use prometheus::{HistogramVec, IntCounterVec, Registry, TextEncoder, histogram_opts, opts};
use std::time::Instant;
use tracedock_library::Library;

pub struct RequestMetrics {
    count: IntCounterVec,
    seconds: HistogramVec,
}

impl RequestMetrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let count = IntCounterVec::new(
            opts!("tracedock_http_requests_total", "Requests answered."),
            &["method", "route", "status"],
        )?;
        let buckets = vec![0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0];
        let seconds = HistogramVec::new(
            histogram_opts!("tracedock_http_request_seconds", "Time until an answer began.", buckets),
            &["route"],
        )?;
        registry.register(Box::new(count.clone()))?;
        registry.register(Box::new(seconds.clone()))?;
        Ok(Self { count, seconds })
    }
}

pub fn prometheus_text(registry: &Registry) -> Result {
    let text = TextEncoder::new().encode_to_string(&registry.gather())?;
    Ok(HttpResponse::Ok().content_type(prometheus::TEXT_FORMAT).body(text))
}

pub async fn health() -> &'static str {
    "ok\n"
}

pub async fn metrics(library: Data<Library>) -> Result {
    let (waiting, running) = library.count_jobs().await?;
    library.metrics.jobs.with_label_values(&["waiting"]).set(waiting);
    library.metrics.jobs.with_label_values(&["running"]).set(running);
    prometheus_text(&library.metrics.registry)
}

/// By the route's pattern, since an address may hold a share link's secret.
pub async fn observe<B: MessageBody>(
    metrics: Data<RequestMetrics>,
    request: ServiceRequest,
    next: Next<B>,
) -> Result<ServiceResponse<B>, actix_web::Error> {
    let start = Instant::now();
    let response = next.call(request).await?;
    let request = response.request();
    let status = response.status();
    let seconds = start.elapsed().as_secs_f64();
    // Anyone can make up a method or an address, and each would be a series for ever.
    let route = if status.as_u16() == 405 { None } else { request.match_pattern() };
    let is_usual =
        ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"].contains(&request.method().as_str());
    let method = if is_usual { request.method().as_str() } else { "other" };
    let route = route.as_deref().unwrap_or("none");
    metrics.count.with_label_values(&[method, route, status.as_str()]).inc();
    metrics.seconds.with_label_values(&[route]).observe(seconds);
    match status.as_u16() {
        status @ ..400 => tracing::debug!(method, route, status, seconds, "answered"),
        status => tracing::info!(method, route, status, seconds, "refused"),
    }
    Ok(response)
}
