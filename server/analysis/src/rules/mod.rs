//! Rules are data: packs of SQL over the public tables, or rocprofiler-systems' JSON over the original database.

mod builtin;
mod engine;
mod error;
mod message;
mod pack;
mod rocpd;
mod samples;

pub use builtin::{BUILTIN_PACKS, builtin};
pub use error::PackError;
pub use pack::Pack;
pub use rocpd::OpenDatabases;

use crate::sql::Sql;
use pack::Body;
use serde::{Deserialize, Serialize};
use tracedock_capture::IndexError;
use tracedock_shared::report::{PackRun, Report, RuleResult, Status, Verdict};

/// A pack that is to be run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// What a JSON pack is called, since it has no name of its own.
    pub name: String,
    pub text: String,
    pub version: Option<i64>,
    /// The pack was requested by name, so it runs whether or not it applies, and at full severity.
    pub is_named: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error("the rule pack {name} cannot be read: {source}")]
    Pack { name: String, source: PackError },
    #[error("{0}")]
    Index(#[from] IndexError),
}

pub fn check(
    sql: &Sql,
    selections: &[Selection],
    open_databases: OpenDatabases,
) -> Result<Report, CheckError> {
    let format = sql.capture().manifest().format.clone();

    let mut report = Report {
        format,
        verdict: Verdict::Pass,
        results: Vec::new(),
        causes: Vec::new(),
        packs: Vec::new(),
        notes: Vec::new(),
        start_ts: sql.capture().manifest().bounds.map(|bounds| bounds.start),
    };
    let mut validator = rocpd::Validator::new(sql, open_databases);
    for selection in selections {
        let pack = Pack::parse(&selection.name, &selection.text);
        let pack = pack.map_err(|source| CheckError::Pack { name: selection.name.clone(), source })?;
        let outcome = match &pack.body {
            Body::Toml(rules) => engine::run(sql, rules, &selection.text, selection.is_named)?,
            Body::Rocpd(rules) => {
                validator.run(&pack.name, rules, selection.is_named).map(|results| (results, Vec::new()))
            }
        };
        let Some((results, causes)) = outcome else { continue };
        if selection.is_named && results.iter().all(|result| result.status == Status::Skip) {
            report.verdict = Verdict::Fail;
            report.notes.push(format!(
                "The pack {} was asked for, but found nothing to check in this capture.",
                pack.name
            ));
        }
        report.results.extend(results);
        report.causes.extend(causes);
        report.packs.push(PackRun { name: pack.name, version: selection.version });
    }
    if report.notes.is_empty() && report.results.iter().all(|result| result.status == Status::Skip) {
        report.verdict = Verdict::Warn;
        report.notes.push("No rule applied to this capture, so nothing was checked.".to_owned());
    }
    report.verdict = report.results.iter().map(RuleResult::verdict).fold(report.verdict, Verdict::max);
    Ok(report)
}

/// Reads a pack and compiles its SQL, without running it. Any capture will do.
pub fn validate(sql: &Sql, name: &str, text: &str) -> Result<Pack, PackError> {
    let pack = Pack::parse(name, text)?;
    if let Body::Toml(rules) = &pack.body {
        engine::compile(sql, rules, text)?;
    }
    Ok(pack)
}
