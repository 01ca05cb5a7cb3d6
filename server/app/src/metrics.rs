//! Figures for Prometheus. None of them names a project, a capture or a person.

use prometheus::{HistogramVec, IntCounterVec, IntGaugeVec, Registry, TextEncoder, histogram_opts, opts};

pub struct Metrics {
    registry: Registry,
    pub requests: IntCounterVec,
    pub request_seconds: HistogramVec,
    pub import_seconds: HistogramVec,
    pub verdicts: IntCounterVec,
    pub jobs: IntGaugeVec,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let (quick, slow) =
            (vec![0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0], vec![0.1, 0.5, 2.5, 10.0, 60.0, 300.0, 1800.0]);
        let metrics = Self {
            registry: Registry::new(),
            requests: IntCounterVec::new(
                opts!("tracedock_http_requests_total", "Requests answered."),
                &["method", "route", "status"],
            )?,
            request_seconds: HistogramVec::new(
                histogram_opts!("tracedock_http_request_seconds", "Time until an answer began.", quick),
                &["route"],
            )?,
            import_seconds: HistogramVec::new(
                histogram_opts!("tracedock_import_seconds", "Time of this server's imports.", slow),
                &["format"],
            )?,
            verdicts: IntCounterVec::new(
                opts!("tracedock_verdicts_total", "Verdicts that this server gave."),
                &["verdict"],
            )?,
            jobs: IntGaugeVec::new(
                opts!("tracedock_jobs", "Imports and checks in the queue of all servers."),
                &["state"],
            )?,
        };
        // A series that starts at its first event has no rate for that event.
        ["pass", "warn", "fail", "unreadable"]
            .into_iter()
            .for_each(|verdict| metrics.verdicts.with_label_values(&[verdict]).reset());
        metrics.registry.register(Box::new(metrics.requests.clone()))?;
        metrics.registry.register(Box::new(metrics.request_seconds.clone()))?;
        metrics.registry.register(Box::new(metrics.import_seconds.clone()))?;
        metrics.registry.register(Box::new(metrics.verdicts.clone()))?;
        metrics.registry.register(Box::new(metrics.jobs.clone()))?;
        Ok(metrics)
    }

    pub fn to_text(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }
}
