//! What the built-in rules say of a capture's times, whichever packs gave its verdict.

use crate::rules::{self, CheckError, Selection};
use crate::sql::Sql;
use tracedock_shared::report::{RuleResult, Status, Verdict};

/// A table's times are counters, so these rules of the pack `gpa` are about its times.
const RULES_ON_MEASURED_TIMES: [&str; 2] = ["counters-alive", "gpu-time-plausible"];
const RULES_ON_LOST_WORK: [&str; 4] =
    ["buffers-flushed", "gpu-work-recorded", "gpu-activity-recorded", "few-kernels-lost"];

/// It runs with the views of `integrity`, which warns of a single lost kernel. That is too little to stop a comparison.
const FEW_KERNELS_LOST: &str = r#"
[[rule]]
id = "few-kernels-lost"
description = "At most 1% of the kernels were lost."
severity = "warning"
needs = "SELECT 1 FROM slice WHERE kind = 'kernel' AND EXISTS (SELECT 1 FROM flow WHERE slice_in = slice.id)"
violations = """
SELECT lost FROM (SELECT count(*) AS lost FROM lone_launch)
WHERE 100 * lost > (SELECT sum(count) FROM slice_summary WHERE kind = 'kernel')"""
message = "The kernels of {lost:#call} are missing."
"#;

pub struct Trust {
    /// Why its times cannot be trusted.
    pub error: Option<String>,
    /// Why its GPU looks idler than it was.
    pub lost_work: Option<String>,
}

fn builtin(name: &str, more_rules: &str) -> Selection {
    let text = [rules::builtin(name).unwrap_or_default(), more_rules].concat();
    Selection { name: name.to_owned(), text, version: None, is_named: false }
}

impl Trust {
    pub fn of(sql: &Sql) -> Result<Self, CheckError> {
        let packs = [builtin("integrity", FEW_KERNELS_LOST), builtin("gpa", "")];
        let results = rules::check(sql, &packs, &|| Ok(Vec::new()))?.results;
        let first = |verdict: Verdict, concerns: fn(&RuleResult) -> bool| {
            let mut failures =
                results.iter().filter(|result| result.status == Status::Fail && result.verdict() == verdict);
            failures.find(|result| concerns(result)).map(|result| result.message.clone())
        };
        Ok(Self {
            error: first(Verdict::Fail, |result| {
                result.pack == "integrity" || RULES_ON_MEASURED_TIMES.contains(&&*result.rule)
            }),
            lost_work: first(Verdict::Warn, |result| RULES_ON_LOST_WORK.contains(&&*result.rule)),
        })
    }
}
