//! Prints and writes what became of the files.

use crate::cli::checked::{Checked, Format};
use crate::cli::console::{SERVER_FAILED, print, unless_closed};
use crate::cli::{comparison, junit, markdown, text};
use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use tracedock_shared::api::Capture;
use tracedock_shared::compare::{self, Comparison};
use tracedock_shared::report::{Report, Verdict};
use tracedock_shared::text::one_line;

const MAX_SUMMARY_BYTES: usize = 1 << 20;

/// What became of one file.
pub struct Outcome {
    pub name: String,
    pub capture: Option<Capture>,
    /// Or the exit status, and why there is none.
    pub report: Result<Report, (u8, String)>,
    /// In Markdown, if that is wanted.
    pub summary: Option<String>,
}

impl Outcome {
    pub fn status(&self) -> u8 {
        self.report
            .as_ref()
            .map_or_else(|(status, _)| *status, |report| u8::from(report.verdict == Verdict::Fail))
    }

    /// A file with no report fails like a rule, so that a job's summary does not leave it out.
    fn checked(&self) -> Checked {
        let report = self.report.clone().unwrap_or_else(|(_, cause)| Report {
            format: "not checked".to_owned(),
            verdict: Verdict::Fail,
            results: Vec::new(),
            causes: Vec::new(),
            packs: Vec::new(),
            notes: vec![cause],
            start_ts: None,
        });
        Checked {
            name: self.name.clone(),
            url: self.capture.as_ref().map(|capture| capture.url.clone()),
            report,
            is_unchecked: self.status() == SERVER_FAILED,
        }
    }

    fn markdown(&self) -> String {
        let checked = self.checked();
        let Some(summary) = &self.summary else { return markdown::render(&checked) };
        format!(
            "{summary}\n<details><summary>All checks</summary>\n{}\n</details>\n",
            markdown::results(&checked)
        )
    }
}

/// `None` where a capture got no verdict, unless another has failed already.
fn worst_verdict(checked: &[Checked]) -> Option<Verdict> {
    let worst = checked.iter().filter(|own| !own.is_unchecked).map(|own| own.report.verdict).max();
    if worst != Some(Verdict::Fail) && checked.iter().any(|own| own.is_unchecked) { None } else { worst }
}

/// Only a regression comes before the captures, so that a gate which failed does not open with a green mark.
fn sections<'a>(outcomes: impl Iterator<Item = &'a Outcome>, comparisons: &[Comparison]) -> Vec<String> {
    let (regressed, others): (Vec<_>, Vec<_>) =
        comparisons.iter().partition(|own| own.verdict == compare::Outcome::Regressed);
    let mut sections: Vec<_> = regressed.into_iter().map(comparison::markdown).collect();
    sections.extend(outcomes.map(Outcome::markdown));
    sections.extend(others.into_iter().map(comparison::markdown));
    sections
}

/// As many whole sections as fit in `room` bytes. GitHub drops all of a summary that is too long.
fn fitted(sections: &[String], room: usize) -> String {
    const NOTE_BYTES: usize = 200;
    let mut text = String::new();
    let mut left_out = 0;
    for section in sections {
        if text.len() + section.len() + 1 + NOTE_BYTES <= room {
            text.extend([section, "\n"]);
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 && room >= NOTE_BYTES {
        text += &format!(
            "> {left_out} of {} results are left out, since a job's summary holds 1 MiB. The job's log has all.\n",
            sections.len()
        );
    }
    text
}

#[derive(Args)]
pub struct Output {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also append Markdown to this file, such as a job's summary
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

impl Output {
    pub fn has_markdown(&self) -> bool {
        self.summary.is_some() || matches!(self.format, Format::Markdown)
    }

    /// `not_compared` is the exit status and the cause of a comparison that failed.
    pub fn write(
        &self,
        outcomes: &[Outcome],
        comparisons: &[Comparison],
        not_compared: Option<&(u8, String)>,
    ) -> Result<()> {
        for (_, cause) in
            outcomes.iter().filter_map(|outcome| outcome.report.as_ref().err()).chain(not_compared)
        {
            eprintln!("error: {}", cause.lines().map(one_line).collect::<Vec<_>>().join("\n"));
        }
        for outcome in outcomes
            .iter()
            .filter(|outcome| outcome.report.as_ref().is_ok_and(|report| report.format == "bundle"))
        {
            eprintln!(
                "note: {} holds several captures, which were checked as one. --split checks each by itself.",
                one_line(&outcome.name)
            );
        }
        let checked: Vec<_> = outcomes.iter().map(Outcome::checked).collect();
        match self.format {
            Format::Text => {
                let arrived = checked
                    .iter()
                    .zip(outcomes)
                    .filter(|(_, outcome)| outcome.report.is_ok())
                    .map(|(own, _)| own)
                    .map(|own| text::render(own, false))
                    .chain(comparisons.iter().map(|own| comparison::text(own, false)));
                unless_closed(anstream::stdout().write_all(arrived.collect::<Vec<_>>().join("\n").as_bytes()))
            }
            Format::Json => {
                let entry = |own: &Outcome| {
                    let url = own.capture.as_ref().map(|capture| &capture.url);
                    let error = own.report.as_ref().err().map(|(_, cause)| cause);
                    json!({"name": own.name, "url": url, "capture": own.capture, "report": own.report.as_ref().ok(), "error": error})
                };
                let worst = worst_verdict(&checked);
                print(&format!(
                    "{:#}\n",
                    json!({"verdict": worst, "captures": outcomes.iter().map(entry).collect::<Vec<_>>(), "comparisons": comparisons})
                ))
            }
            Format::Junit => print(&junit::render(&checked, comparisons)),
            Format::Markdown => print(&sections(outcomes.iter(), comparisons).join("\n")),
        }?;
        let unwritable = |path: &Path| format!("{} cannot be written", path.display());
        if let Some(path) = &self.junit {
            std::fs::write(path, junit::render(&checked, comparisons)).with_context(|| unwritable(path))?;
        }
        if let Some(path) = &self.summary {
            let mut worst_first = Vec::from_iter(outcomes);
            worst_first.sort_by_key(|own| {
                std::cmp::Reverse(own.report.as_ref().map_or(Verdict::Fail, |report| report.verdict))
            });
            let append = |mut file: File| {
                let room = MAX_SUMMARY_BYTES.saturating_sub(file.metadata()?.len() as usize);
                file.write_all(fitted(&sections(worst_first.iter().copied(), comparisons), room).as_bytes())
            };
            File::options()
                .create(true)
                .append(true)
                .open(path)
                .and_then(append)
                .with_context(|| unwritable(path))?;
        }
        Ok(())
    }
}
