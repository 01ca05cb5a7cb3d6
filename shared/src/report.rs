//! What the rules found.

use crate::time::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
}

impl Verdict {
    pub const ALL: [Self; 3] = [Self::Pass, Self::Warn, Self::Fail];

    pub fn word(self) -> &'static str {
        match self {
            Self::Pass => "Pass",
            Self::Warn => "Warning",
            Self::Fail => "Fail",
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    /// The rule's input is absent.
    Skip,
    /// The rule could not be evaluated.
    Error,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Error,
    Warning,
    Advice,
}

/// Which failures of a rule leave a comparison without a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    OnError,
    /// A warning too, if any of the captures has GPU time.
    OnWarning,
    /// A warning too, unless all the captures have the same one, which is then the user's choice.
    UnlessShared,
}

/// A row of the table `log_line`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineRef {
    pub source_id: i64,
    pub line: i64,
}

/// A place in a capture, named so that it survives a re-import.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Evidence {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub track: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub track_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ts: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dur: Option<i64>,
    /// Set when the evidence is one slice: its row within the track.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<u32>,
    /// A draw or dispatch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample: Option<i64>,
    /// What the file calls that draw or dispatch, such as `EID 17`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample_title: Option<String>,
    /// A line of a log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<LineRef>,
    /// The path of that log within the upload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The rule's message for this one place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Evidence {
    /// The draw or dispatch in words: its title or, in a report that has none, its number.
    pub fn describe_sample(&self) -> Option<String> {
        self.sample_title.clone().or_else(|| Some(format!("sample {}", self.sample?)))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RuleResult {
    pub pack: String,
    pub rule: String,
    /// Which row of the rule's `for_each` this is for: its column `name`, or else its number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    pub severity: Severity,
    pub status: Status,
    pub message: String,
    pub remedy: Option<String>,
    pub evidence: Vec<Evidence>,
    /// How many violations a rule that failed has, up to 100,001.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violations: Option<u64>,
    /// Set where this failure bears on a comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stops_comparison: Option<Stop>,
    /// What a `value` rule measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// For advice, the time that following it could save.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_stake_ns: Option<i64>,
    /// For a rule that could not be evaluated, the line of the error in its pack.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::Error, Self::Warning, Self::Advice];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Advice => "advice",
        }
    }
}

impl RuleResult {
    /// A passing result with no message, which the caller fills in.
    pub fn new(pack: &str, rule: &str, severity: Severity) -> Self {
        Self {
            pack: pack.to_owned(),
            rule: rule.to_owned(),
            subject: None,
            severity,
            status: Status::Pass,
            message: String::new(),
            remedy: None,
            evidence: Vec::new(),
            violations: None,
            stops_comparison: None,
            value: None,
            at_stake_ns: None,
            line: None,
        }
    }

    pub fn is_finding(&self) -> bool {
        matches!(self.status, Status::Fail | Status::Error)
    }

    /// Whether it says how the run could be better, and nothing against the capture.
    pub fn is_advice(&self) -> bool {
        self.status == Status::Fail && self.severity == Severity::Advice
    }

    /// The advice of `integrity` is about the recording, and says nothing of the program.
    pub fn is_advice_on_run(&self) -> bool {
        self.is_advice() && self.pack != "integrity"
    }

    /// Sorts the most severe first, then advice on the run, by the time at stake.
    pub fn order(&self) -> impl Ord + use<> {
        (self.severity, !self.is_advice_on_run(), std::cmp::Reverse(self.at_stake_ns))
    }

    /// The outcome in one word.
    pub fn label(&self) -> &'static str {
        match self.status {
            Status::Pass => "pass",
            Status::Skip => "skipped",
            Status::Error => "broken",
            Status::Fail => self.severity.as_str(),
        }
    }

    /// `pack/rule`, as a cause lists it.
    pub fn full_id(&self) -> String {
        format!("{}/{}", self.pack, self.rule)
    }

    pub fn verdict(&self) -> Verdict {
        match (self.is_finding(), self.severity) {
            (true, Severity::Error) => Verdict::Fail,
            (true, Severity::Warning) => Verdict::Warn,
            _ => Verdict::Pass,
        }
    }
}

/// One headline over several failures. It is not counted as a result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cause {
    pub message: String,
    pub remedy: Option<String>,
    pub rules: Vec<String>,
}

impl Cause {
    pub fn explains(&self, result: &RuleResult) -> bool {
        result.status == Status::Fail && self.rules.contains(&result.full_id())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PackRun {
    pub name: String,
    /// The stored version that ran; absent where there is no database.
    pub version: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    pub format: String,
    pub verdict: Verdict,
    pub results: Vec<RuleResult>,
    pub causes: Vec<Cause>,
    pub packs: Vec<PackRun>,
    /// What is true of the report as a whole, such as a pack that evaluated nothing.
    #[serde(default)]
    pub notes: Vec<String>,
    /// Where the capture begins on its clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_ts: Option<Timestamp>,
}

impl Report {
    pub fn count(&self, status: Status) -> usize {
        self.results.iter().filter(|result| result.status == status).count()
    }

    /// For example "2 of 9 checks passed".
    pub fn headline(&self) -> String {
        let skipped = self.count(Status::Skip);
        let advice = self.results.iter().filter(|result| result.is_advice()).count();
        let checks = match self.results.len() - skipped - advice {
            0 if advice == 0 => "No check applied".to_owned(),
            0 => "No check failed".to_owned(),
            1 => format!("{} of 1 check passed", self.count(Status::Pass)),
            run => format!("{} of {run} checks passed", self.count(Status::Pass)),
        };
        let others =
            [(advice, "with advice"), (skipped, "skipped")].into_iter().filter(|(count, _)| *count > 0);
        others.fold(checks, |text, (count, what)| format!("{text}, {count} {what}"))
    }

    /// Findings that no cause explains, the most severe first, then those with the most time at stake.
    pub fn unexplained(&self) -> Vec<&RuleResult> {
        let is_explained = |result: &RuleResult| self.causes.iter().any(|cause| cause.explains(result));
        let mut findings: Vec<_> =
            self.results.iter().filter(|r| r.is_finding() && !is_explained(r)).collect();
        findings.sort_by_key(|result| result.order());
        findings
    }
}
