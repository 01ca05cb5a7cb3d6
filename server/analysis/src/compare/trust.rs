//! What the built-in rules say of a capture's times, whichever packs gave its verdict.

use crate::rules::{self, BUILTIN_PACKS, CheckError, Pack, Selection};
use crate::sql::Sql;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;
use tracedock_shared::report::{Report, RuleResult, Severity, Stop};

/// The built-in packs that have a rule which stops a comparison.
static DECIDING_PACKS: LazyLock<Vec<Selection>> = LazyLock::new(|| {
    let decides =
        |(name, text): &(&str, &str)| Pack::parse(name, text).is_ok_and(|pack| pack.can_stop_a_comparison());
    let selection = |(name, text): (&str, &str)| Selection {
        name: name.to_owned(),
        text: text.to_owned(),
        version: None,
        is_named: false,
    };
    BUILTIN_PACKS.into_iter().filter(decides).map(selection).collect()
});

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Trust {
    /// Why the capture's times cannot be trusted.
    pub error: Option<String>,
    /// Why its GPU time may be wrong.
    pub doubt: Option<String>,
    /// What it lacks, which matters unless the other captures lack the same.
    pub omission: Option<String>,
}

impl Trust {
    pub fn of(sql: &Sql) -> Result<Self, CheckError> {
        Ok(Self::from_results(&rules::check(sql, &DECIDING_PACKS, &|| Ok(Vec::new()))?.results))
    }

    /// Spares running the rules again. `None` if the report was made without some of them.
    pub fn of_report(report: &Report, selections: &[Selection]) -> Option<Self> {
        let was_selected = |pack: &Selection| selections.iter().any(|selected| selected.text == pack.text);
        if DECIDING_PACKS.iter().all(was_selected) { Some(Self::from_results(&report.results)) } else { None }
    }

    fn from_results(results: &[RuleResult]) -> Self {
        let mut trust = Self::default();
        for result in
            results.iter().filter(|result| DECIDING_PACKS.iter().any(|pack| pack.name == result.pack))
        {
            let reason = match (result.stops_comparison, result.severity) {
                (None, _) => continue,
                (Some(_), Severity::Error) => &mut trust.error,
                (Some(Stop::UnlessShared), _) => &mut trust.omission,
                (Some(_), _) => &mut trust.doubt,
            };
            reason.get_or_insert_with(|| result.message.clone());
        }
        trust
    }
}
