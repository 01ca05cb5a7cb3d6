//! A report as the commands print it.

use clap::ValueEnum;
use tracedock_shared::report::{Evidence, Report};
use tracedock_shared::units;

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Markdown,
}

/// A report, with what is needed to word it.
pub struct Checked {
    pub name: String,
    /// The capture's page, where a server has it.
    pub url: Option<String>,
    pub report: Report,
    /// The server failed or refused, so the report says only that, and nothing about the capture.
    pub is_unchecked: bool,
}

impl Checked {
    /// For example `Queue 1, at 1.2 ms for 30 µs`.
    pub fn place(&self, evidence: &Evidence) -> String {
        let time = evidence.ts.map(|ts| ts.0.saturating_sub(self.report.start_ts.unwrap_or_default().0)).map(
            |offset| {
                let length = evidence
                    .dur
                    .filter(|dur| *dur > 0)
                    .map(|dur| format!(" for {}", units::duration(dur as f64)));
                format!("at {}{}", units::exact_time(offset, offset), length.unwrap_or_default())
            },
        );
        if let Some((file, at)) = evidence.file.as_ref().zip(evidence.log) {
            return format!("{file}:{}", at.line);
        }
        let parts = [evidence.track.clone(), time, evidence.describe_sample()];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}
