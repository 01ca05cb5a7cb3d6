use super::cache::with_capture;
use super::checked::Format;
use super::console::{print, unless_closed};
use super::limits::{ImportLimits, SqlLimits};
use super::source::Source;
use super::{comparison, junit};
use anyhow::{Result, anyhow};
use clap::Args;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use tracedock_analysis::Sql;
use tracedock_analysis::compare::{self, Options, RunSummary, StepChoice};
use tracedock_shared::compare::{Comparison, Outcome};

pub const INCONCLUSIVE: u8 = 3;

#[derive(Args)]
pub struct Compare {
    /// Runs of the program as it was
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    baseline: Vec<PathBuf>,
    /// Runs of the program as it is
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    candidate: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// List every change, also those within noise
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    method: Method,
    #[command(flatten)]
    limits: SqlLimits,
    #[command(flatten)]
    import_limits: ImportLimits,
}

#[derive(Args)]
#[command(next_help_heading = "Comparing")]
pub struct Method {
    /// The range, call or kernel that begins each step [default: found by itself]
    #[arg(long, value_name = "NAME")]
    step: Option<String>,
    /// The smallest change that matters
    #[arg(long, value_name = "PERCENT", default_value_t = Options::default().threshold, value_parser = Options::parse_threshold)]
    threshold: f64,
    /// Give a verdict even where device, driver or clocks differ, or a capture failed `integrity`
    #[arg(long)]
    ignore_differences: bool,
}

impl Method {
    /// As the API takes it.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, String)> {
        let threshold = Some(self.threshold).filter(|threshold| *threshold != Options::default().threshold);
        let all = [
            ("step", self.step.clone()),
            ("threshold", threshold.map(|threshold| threshold.to_string())),
            ("ignore_differences", self.ignore_differences.then(|| "true".to_owned())),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key, value?)))
    }
}

pub fn status(comparison: &Comparison) -> u8 {
    match comparison.verdict {
        Outcome::Regressed => 1,
        Outcome::Inconclusive => INCONCLUSIVE,
        Outcome::Improved | Outcome::Unchanged => 0,
    }
}

impl Compare {
    fn summaries(&self, sources: &[Source], step: Option<&String>) -> Result<Vec<RunSummary>> {
        let summary = |source: &Source| {
            with_capture(source, self.import_limits.get(), |opened| {
                let sql = Sql::new(opened.capture, self.limits.get())?;
                let mut summary =
                    crate::worker::summarise(&sql, &StepChoice { step: step.cloned(), skips_calls: false })?;
                opened.input.name.clone_into(&mut summary.run.name);
                Ok(summary)
            })
        };
        sources.iter().map(summary).collect()
    }

    pub fn run(self) -> Result<ExitCode> {
        let Method { step, threshold, ignore_differences } = &self.method;
        let sources = Source::open_all(self.baseline.iter().chain(&self.candidate))?;
        let mut summaries = self.summaries(&sources, step.as_ref())?;
        if let Some(common) =
            compare::other_step(&summaries, step.as_ref()).map_err(|cause| anyhow!(cause))?
        {
            summaries = self.summaries(&sources, Some(&common))?;
        }
        let (baseline, candidate) = summaries.split_at(self.baseline.len());
        let comparison = compare::compare(
            baseline,
            candidate,
            Options { threshold: *threshold, ignores_differences: *ignore_differences },
        );
        match self.format {
            Format::Text => unless_closed(
                anstream::stdout().write_all(comparison::text(&comparison, self.verbose).as_bytes()),
            ),
            Format::Json => print(&(serde_json::to_string_pretty(&comparison)? + "\n")),
            Format::Junit => print(&junit::render(&[], std::slice::from_ref(&comparison))),
            Format::Markdown => print(&comparison::markdown(&comparison)),
        }?;
        Ok(ExitCode::from(status(&comparison)))
    }
}
