//! What changed between captures, and how a metric went over many. Times are nanoseconds per step.

use crate::report::Evidence;
use crate::{Timestamp, units};
use serde::{Deserialize, Serialize};

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Unchanged,
    Improved,
    Inconclusive,
    Regressed,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Unchanged => "Unchanged",
            Self::Improved => "Improved",
            Self::Inconclusive => "Inconclusive",
            Self::Regressed => "Regressed",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    GpuTime,
    StepTime,
    HostTime,
    /// Gaps between a GPU's work.
    IdleTime,
    Count,
    /// The most device memory that was allocated at once.
    PeakMemory,
    /// The percentage of the apps' frames that were late.
    LateFrames,
    /// The time within which 95% of those frames were done.
    FrameP95,
    /// Of a counter or a rule.
    Value,
}

impl Metric {
    pub fn is_time(self) -> bool {
        self < Self::Count
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::GpuTime => "GPU time",
            Self::StepTime => "Step time",
            Self::HostTime => "Host time",
            Self::IdleTime => "GPU idle time",
            Self::Count => "Count",
            Self::PeakMemory => "Peak memory",
            Self::LateFrames => "Late frames",
            Self::FrameP95 => "p95 of frames",
            Self::Value => "Value",
        }
    }
}

/// The `kind` of what covers a whole step.
pub const TOTAL: &str = "total";
/// The `kind` of the work that one operator launched. With a `path`, the row is that of one of its shapes.
pub const OPERATOR: &str = "operator";

/// What is matched between captures.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Subject {
    /// A slice's kind, or `total`, `operator`, `counter`, `draw` or `rule`.
    pub kind: String,
    pub name: String,
    /// The ranges around it within a step, then its own name. Empty for a total, and for a name in all of its ranges.
    pub path: Vec<String>,
    pub metric: Metric,
}

impl Subject {
    pub fn is_total(&self) -> bool {
        self.kind == TOTAL
    }

    pub fn is_operator(&self) -> bool {
        self.kind == OPERATOR
    }

    pub fn ranges(&self) -> &[String] {
        self.path.split_last().map_or(&[], |(_, ranges)| ranges)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    Both,
    Appeared,
    Vanished,
}

/// One side of a change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Side {
    /// Values of single steps, evenly spaced from the lowest to the highest.
    pub steps: Vec<f64>,
    /// The longest instance, in the side's first capture.
    pub place: Option<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change {
    #[serde(flatten)]
    pub subject: Subject,
    /// The name, demangled and shortened.
    pub label: String,
    pub unit: String,
    /// The mean per step, on the rank where that is highest. Null where the side did not record it.
    #[cfg_attr(feature = "schema", schemars(required, extend("type" = ["number", "null"])))]
    pub baseline: Option<f64>,
    #[cfg_attr(feature = "schema", schemars(required, extend("type" = ["number", "null"])))]
    pub candidate: Option<f64>,
    /// Bounds candidate minus baseline. Null unless both sides recorded it.
    #[cfg_attr(feature = "schema", schemars(required, extend("type" = ["array", "null"])))]
    pub interval: Option<[f64; 2]>,
    /// Whether a few slow steps make much of the difference, which the usual steps do not show.
    pub has_stalls: bool,
    /// A counter that changed is `inconclusive`, since more may be better or worse.
    pub verdict: Outcome,
    pub presence: Presence,
    /// For a kernel that only one side has, the operator in whose row it is netted against what replaced it.
    pub netted_under: Option<String>,
    /// The baseline's, then the candidate's.
    pub sides: [Side; 2],
}

fn signed(value: f64, text: impl Fn(f64) -> String) -> String {
    let sign = match value {
        0.0 => "",
        ..0.0 => "−",
        _ => "+",
    };
    format!("{sign}{}", text(value.abs()))
}

impl Change {
    /// Candidate minus baseline; 0 unless both sides recorded it.
    pub fn effect(&self) -> f64 {
        self.candidate.zip(self.baseline).map_or(0.0, |(candidate, baseline)| candidate - baseline)
    }

    /// The larger of the two values, and never 0.
    pub fn scale(&self) -> f64 {
        self.baseline.into_iter().chain(self.candidate).map(f64::abs).fold(f64::MIN_POSITIVE, f64::max)
    }

    pub fn is_beyond_noise(&self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }

    /// Whether a reader should hear of it.
    pub fn is_finding(&self) -> bool {
        match self.verdict {
            _ if self.netted_under.is_some() => false,
            Outcome::Regressed | Outcome::Improved => true,
            Outcome::Inconclusive => {
                let has_changed = self.is_beyond_noise() || self.presence != Presence::Both;
                self.has_stalls || (self.subject.metric == Metric::Value && has_changed)
            }
            Outcome::Unchanged => false,
        }
    }

    pub fn word(&self) -> &'static str {
        match (self.verdict, self.is_finding()) {
            _ if self.interval.is_none() => "One side",
            _ if self.netted_under.is_some() => "Replaced",
            (Outcome::Inconclusive, true) if self.has_stalls => "Stalls",
            (Outcome::Inconclusive, true) => "Changed",
            (Outcome::Inconclusive, false) if self.is_beyond_noise() => "Slight",
            (verdict, _) => verdict.word(),
        }
    }

    pub fn quantity(&self, value: f64) -> String {
        units::quantity(value, Some(self.unit.as_str()).filter(|unit| units::is_short(unit)))
    }

    /// The baseline's value and the candidate's.
    pub fn value_texts(&self) -> [String; 2] {
        [self.baseline, self.candidate]
            .map(|value| value.map_or("not recorded".to_owned(), |value| self.quantity(value)))
    }

    pub fn effect_text(&self) -> String {
        if self.interval.is_some() { self.signed(self.effect()) } else { String::new() }
    }

    /// `+1.24 ms`
    pub fn signed(&self, value: f64) -> String {
        signed(value, |value| self.quantity(value))
    }

    /// `+12.5%`, `×40`, `new` or `gone`
    pub fn relative(&self) -> String {
        match self.presence {
            Presence::Appeared => "new".to_owned(),
            Presence::Vanished => "gone".to_owned(),
            Presence::Both => match self.baseline {
                None | Some(0.0) => String::new(),
                Some(baseline) if baseline > 0.0 && self.effect() >= 10.0 * baseline => {
                    format!("×{:.0}", 1.0 + self.effect() / baseline)
                }
                Some(baseline) => {
                    signed(self.effect() / baseline.abs(), |share| format!("{:.1}%", 100.0 * share))
                }
            },
        }
    }

    pub fn interval_text(&self) -> String {
        self.interval
            .map_or(String::new(), |[low, high]| format!("{} to {}", self.signed(low), self.signed(high)))
    }

    /// Where it is, for beside its name.
    pub fn position(&self) -> String {
        let is_everywhere =
            self.subject.path.is_empty() && !self.subject.is_total() && !self.subject.is_operator();
        if is_everywhere { "in all ranges".to_owned() } else { self.subject.ranges().join(" › ") }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NoteCode {
    /// Device, driver or clocks differ.
    SetupDiffers,
    FailedIntegrity,
    StepsDiffer,
    ProgramsDiffer,
    /// One of the four above keeps it from a verdict, which `ignore_differences` would give.
    Blocked,
    /// What would decide it.
    Undecided,
    Stall,
    /// Step time grew, though not beyond doubt.
    StepTimeGrew,
    PausesGrew,
    WorkOutsideSteps,
    NoSteps,
    RankCountsDiffer,
    RunLeftOut,
    DuplicateRun,
    NoBaseline,
}

/// One capture of a comparison.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Run {
    pub name: String,
    /// On a server.
    pub id: Option<String>,
    /// On a server, its label `commit`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// On a server, when it was uploaded, in milliseconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<i64>,
    /// What it repeats. Without one, the whole capture is one step.
    pub step: Option<String>,
    /// On the rank that has most.
    pub step_count: usize,
    pub rank_count: usize,
    /// Of the first steps of its first rank.
    pub step_starts: Vec<Timestamp>,
    /// What the timeline calls those steps: the number in each one's marker, or else its position.
    #[serde(default)]
    pub step_numbers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Comparison {
    pub verdict: Outcome,
    pub headline: String,
    /// Why it is inconclusive and what would decide it, and what else to bear in mind.
    pub notes: Vec<String>,
    /// What each note is about, in the same order.
    pub note_codes: Vec<NoteCode>,
    /// Times first, by their effect; then counts and counters.
    pub changes: Vec<Change>,
    /// How many of the smallest are left off.
    pub omitted: usize,
    pub baseline: Vec<Run>,
    pub candidate: Vec<Run>,
    /// Its page, on a server.
    pub url: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rank {
    pub title: String,
    /// Its first steps.
    pub steps: Vec<StepTimes>,
    pub step_count: usize,
    /// The mean over all of its steps.
    pub step_time: f64,
    /// For a straggler, how much longer than the usual rank it takes in a step.
    pub delay: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StepTimes {
    /// The number in its marker's name, or else its position.
    pub number: String,
    pub ts: Timestamp,
    /// Of its marker or its GPU work, whichever is later.
    pub end: Timestamp,
    pub wall_dur: i64,
    /// What the step launched, but for collectives, in which a rank waits for the others.
    pub compute: i64,
    pub collectives: i64,
}

/// What is kept of each capture, for trends.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MetricValue {
    /// Names it in a link: its kind, metric and name.
    pub key: String,
    pub title: String,
    pub unit: String,
    pub value: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TrendPoint {
    pub id: String,
    pub name: String,
    pub commit: Option<String>,
    pub created_at: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trend {
    pub key: String,
    pub title: String,
    pub unit: String,
    /// One for each point.
    pub values: Vec<Option<f64>>,
    /// The points at which a new level begins.
    pub change_points: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trends {
    /// The oldest first.
    pub points: Vec<TrendPoint>,
    pub trends: Vec<Trend>,
    /// The key and title of each metric that can be asked for.
    pub others: Vec<(String, String)>,
    /// How many captures are still being measured.
    pub pending: usize,
    /// How many captures are left out because they failed the pack `integrity`.
    pub untrusted: usize,
    /// The `cursor` of the captures before these, if there are any.
    #[serde(default)]
    pub next: Option<String>,
}
