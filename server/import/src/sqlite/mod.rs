//! AMD's SQLite traces. A database is somebody else's file: it is opened read-only, and only its tables are
//! read, never its views.

mod files;
mod rocpd;
mod rocpd_counters;
mod rocpd_events;
mod rpd;
mod schema;

pub use files::{Database, Databases, databases, side_files};

use crate::error::{Fault, Result};
use crate::session::Session;
use schema::Schema;

const STEPS_BETWEEN_CHECKS: i32 = 100_000;

pub fn import(database: &Database, session: &mut Session) -> Result<&'static str> {
    let (mut connection, budget) = (database.open()?, session.budget.clone());
    connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || budget.check().is_err()))?;
    let schema = Schema::read(&connection)?;
    let has = |tables: &[&str]| tables.iter().all(|table| schema.has_table(table));
    let suffixes = schema.rocpd_suffixes();
    if has(&["rocpd_api", "rocpd_op"]) {
        return rpd::import(&connection, &schema, session).map(|()| "rpd");
    } else if !suffixes.is_empty() {
        return rocpd::import(&connection, &schema, &suffixes, session).map(|()| "rocpd");
    }
    let (what, advice) = if has(&["KERN"]) || has(&["HIP"]) || has(&["OPS"]) || has(&["A"]) {
        ("the results.db of the first rocprof", "Send the results.json or results.csv that lies beside it.")
    } else if schema.table_names().any(|table| table.starts_with("compute_")) {
        ("a rocprof-compute analysis database", "Send the workload's pmc_perf.csv.")
    } else if has(&["StringIds"]) {
        return Err(crate::detect::nsight_export());
    } else {
        (
            "an SQLite database of another program",
            "It has neither the tables of rocpd nor those of rocmProfileData.",
        )
    };
    Err(Fault::Foreign { what, advice })
}
