//! A capture's first screen, for a terminal, a job's summary or a script. It computes nothing: every number is from
//! the report, or from a reply that the viewer's panels get.
//!
//! A section is a field of `Summary`, which `gather` fills and `shortened_to` cuts, and a function in `blocks`, which
//! words it for both text and Markdown.

mod blocks;
mod bottlenecks;
mod gather;
mod markdown;
mod text;

pub use gather::gather;

use bottlenecks::{Draw, Frames, KernelBound};
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tracedock_shared::report::{Cause, RuleResult, Verdict};

const MAX_JSON_BYTES: usize = 10_000;
const MAX_ROWS: usize = EXTENTS[0].rows;

/// How much of a summary is shown.
#[derive(Clone, Copy)]
struct Extent {
    findings: usize,
    /// How many findings have their remedy in the text.
    remedies: usize,
    /// Of each table.
    rows: usize,
}

/// The first that fits is taken.
const EXTENTS: [Extent; 9] = [
    Extent { findings: 8, remedies: 8, rows: 8 },
    Extent { findings: 8, remedies: 8, rows: 5 },
    Extent { findings: 8, remedies: 3, rows: 5 },
    Extent { findings: 6, remedies: 2, rows: 5 },
    Extent { findings: 5, remedies: 1, rows: 4 },
    Extent { findings: 4, remedies: 1, rows: 3 },
    Extent { findings: 2, remedies: 1, rows: 3 },
    Extent { findings: 1, remedies: 1, rows: 2 },
    Extent { findings: 1, remedies: 0, rows: 1 },
];

#[derive(Clone, Copy, Default, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    #[default]
    Json,
    Markdown,
}

/// Each list has the most important first, and is cut short.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Summary {
    pub name: String,
    /// The capture's page, where a server has it.
    pub url: Option<String>,
    pub format: String,
    pub verdict: Verdict,
    /// How many checks passed.
    pub headline: String,
    pub notes: Vec<String>,
    /// Null if nothing has a time.
    pub duration_ns: Option<i64>,
    pub slice_count: u64,
    pub counter_count: usize,
    /// Draws or dispatches with counters.
    pub sample_count: u64,
    /// The GPU or chip that the capture names, where `devices` does not.
    pub hardware: Option<String>,
    /// The GPUs that did work, by rank.
    pub devices: Vec<Device>,
    pub omitted_devices: usize,
    /// Null if the capture repeats nothing.
    pub step: Option<Step>,
    /// What bounds the run, in a sentence.
    pub bound: Option<String>,
    /// The whole run's critical path, by cause. Empty unless the capture has kernels and the host's calls.
    pub critical_path: Vec<PathShare>,
    pub causes: Vec<Cause>,
    /// The results that failed, each with its first evidence: errors, warnings, then advice by its gain.
    pub findings: Vec<RuleResult>,
    pub omitted_findings: usize,
    /// Kernels that have counters, those with the most to gain first.
    pub kernel_bounds: Vec<KernelBound>,
    pub draws: Vec<Draw>,
    /// Of the app with the most late frames. Null without Android's frame timeline.
    pub frames: Option<Frames>,
    pub operators: Vec<Operator>,
    /// With render stages.
    pub kernels: Vec<NameTotal>,
    /// Whether `kernels` are only render stages.
    #[serde(skip)]
    pub is_graphics: bool,
    /// By self time, in a capture with no kernels.
    pub slices: Vec<NameTotal>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Device {
    pub name: String,
    /// What the other times are shares of.
    pub span_ns: i64,
    /// From its first work to its last.
    pub active_ns: i64,
    pub busy_ns: i64,
    /// The part of `busy_ns` in which only collectives ran.
    pub communication_ns: i64,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Step {
    pub count: usize,
    pub rank_count: usize,
    /// On the slowest rank.
    pub mean_ns: i64,
    /// The rank that the others wait for most, if one stands out.
    pub straggler: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct PathShare {
    pub cause: String,
    pub dur_ns: i64,
    /// From 0 to 1.
    pub share: f64,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Operator {
    pub name: String,
    pub shapes: Option<String>,
    pub dtype: Option<String>,
    pub count: u64,
    pub gpu_ns: i64,
    /// Of all GPU time.
    pub share: f64,
    /// How close it comes to the device's peak that `bound` names, from 0 to 1.
    pub of_peak: Option<f64>,
    /// `compute` or `memory`.
    pub bound: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct NameTotal {
    pub name: String,
    pub count: u64,
    pub dur_ns: i64,
    /// Of all that the list ranks.
    pub share: f64,
}

/// Returns how many were left off.
fn keep<T>(list: &mut Vec<T>, limit: usize) -> usize {
    list.drain(limit.min(list.len())..).count()
}

impl Summary {
    fn shortened_to(&self, extent: Extent) -> Self {
        let mut own = self.clone();
        own.omitted_findings += keep(&mut own.findings, extent.findings);
        own.causes.retain(|cause| own.findings.iter().any(|finding| cause.explains(finding)));
        keep(&mut own.causes, extent.findings);
        keep(&mut own.notes, extent.findings);
        own.omitted_devices += keep(&mut own.devices, extent.rows);
        keep(&mut own.kernel_bounds, extent.rows);
        keep(&mut own.draws, extent.rows);
        own.frames.as_mut().map(|frames| keep(&mut frames.causes, extent.rows));
        keep(&mut own.operators, extent.rows);
        keep(&mut own.kernels, extent.rows);
        keep(&mut own.slices, extent.rows);
        own
    }

    /// Text has colours, for a stream that drops them where they are not wanted.
    pub fn render(&self, format: Format) -> serde_json::Result<String> {
        let mut document = String::new();
        for extent in EXTENTS {
            let own = self.shortened_to(extent);
            document = match format {
                Format::Text => text::render(&own, extent.remedies),
                Format::Json => serde_json::to_string(&own)? + "\n",
                Format::Markdown => markdown::render(&own),
            };
            let fits = match format {
                Format::Json => document.len() < MAX_JSON_BYTES,
                Format::Text | Format::Markdown => document.lines().count() < text::MAX_LINES,
            };
            if fits {
                break;
            }
        }
        Ok(document)
    }

    /// The findings that no cause explains.
    fn unexplained(&self) -> impl Iterator<Item = &RuleResult> {
        self.findings.iter().filter(|finding| !self.causes.iter().any(|cause| cause.explains(finding)))
    }
}
