//! Metrics for Prometheus. None of them names a project, a capture or a person.

use prometheus::{HistogramVec, IntCounterVec, IntGaugeVec, Registry, histogram_opts, opts};

pub struct Metrics {
    /// The server adds its own metrics here.
    pub registry: Registry,
    pub(crate) import_seconds: HistogramVec,
    pub(crate) verdicts: IntCounterVec,
    pub jobs: IntGaugeVec,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let buckets = vec![0.1, 0.5, 2.5, 10.0, 60.0, 300.0, 1800.0];
        let import_seconds = HistogramVec::new(
            histogram_opts!("tracedock_import_seconds", "Time of this server's imports.", buckets),
            &["format"],
        )?;
        let verdicts = IntCounterVec::new(
            opts!("tracedock_verdicts_total", "Verdicts that this server gave."),
            &["verdict"],
        )?;
        let jobs = IntGaugeVec::new(
            opts!("tracedock_jobs", "Imports and checks in the queue of all servers."),
            &["state"],
        )?;
        // A series that starts at its first event has no rate for that event.
        for verdict in ["pass", "warn", "fail", "unreadable"] {
            verdicts.with_label_values(&[verdict]).reset();
        }
        let registry = Registry::new();
        registry.register(Box::new(import_seconds.clone()))?;
        registry.register(Box::new(verdicts.clone()))?;
        registry.register(Box::new(jobs.clone()))?;
        Ok(Self { registry, import_seconds, verdicts, jobs })
    }
}
