//! AMD's and NVIDIA's SQLite traces. A database is somebody else's file: it is opened read-only, and only its tables are
//! read, never its views.

mod files;
mod nsys;
mod rocpd;
mod rocpd_counters;
mod rocpd_events;
mod rocpd_memory;
mod rocpd_reader;
mod rocpd_stacks;
mod rpd;
mod rpd_devices;
mod schema;

pub use files::{Database, Databases, databases, side_files};

use crate::container::Member;
use crate::error::{Error, Result};
use crate::importer::{Context, FileRole, Head, Importer, Trace};
use crate::window::Window;
use rusqlite::Connection;
use schema::Schema;
use std::collections::VecDeque;

const STEPS_BETWEEN_CHECKS: i32 = 100_000;

/// A database waits until the end, since its write-ahead log may follow it.
#[derive(Default)]
pub struct Sqlite {
    role: Option<FileRole>,
    found: Option<Databases>,
    unread: VecDeque<Database>,
}

impl Importer for Sqlite {
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>> {
        self.role = files::role_of(head.bytes);
        Ok(self.role)
    }

    fn read(&mut self, member: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>> {
        let found = self.found.get_or_insert_with(|| Databases::new(context.builder.scratch()));
        if self.role == Some(FileRole::Database) {
            found.add(member, Some(context.builder.source()), content)?;
        } else if member.is_inner {
            found.add_log(member, content)?;
        } else {
            return Err(Error::UnsupportedFormat {
                what: "the write-ahead log or journal of an SQLite database",
                advice: "Send it in one archive with its database.",
            });
        }
        Ok(None)
    }

    fn read_deferred(&mut self, context: &mut Context) -> Result<Option<Result<Trace>>> {
        if let Some(mut found) = self.found.take() {
            self.unread = found.take()?.into();
        }
        let Some(database) = self.unread.pop_front() else { return Ok(None) };
        if let Some(source) = database.source {
            context.builder.select_source(source);
        }
        Ok(Some(import(&database, context)))
    }
}

/// Its queries end once the import is past a limit.
fn open(database: &Database, context: &Context) -> Result<Connection> {
    let mut connection = database.open()?;
    let budget = context.budget.clone();
    connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || budget.check().is_err()))?;
    Ok(connection)
}

fn import(database: &Database, context: &mut Context) -> Result<Trace> {
    let connection = open(database, context)?;
    let schema = Schema::read(&connection)?;
    let has = |tables: &[&str]| tables.iter().all(|table| schema.has_table(table));
    let suffixes = schema.rocpd_suffixes();
    if has(&["rocpd_api", "rocpd_op"]) {
        return rpd::import(&connection, &schema, context).map(|()| Trace::of("rpd"));
    } else if !suffixes.is_empty() {
        return rocpd::import(&connection, &schema, &suffixes, context)
            .map(|clock| Trace { format: "rocpd", clock });
    } else if nsys::is_export(&schema) {
        return nsys::import(&connection, open(database, context)?, &schema, context)
            .map(|clock| Trace { format: "nsys", clock });
    }
    let (what, advice) = if has(&["KERN"]) || has(&["HIP"]) || has(&["OPS"]) || has(&["A"]) {
        ("the results.db of the first rocprof", "Send the results.json or results.csv that lies beside it.")
    } else if schema.table_names().any(|table| table.starts_with("compute_")) {
        (
            "a rocprof-compute analysis database",
            "Send the pmc_perf.csv that `rocprof-compute analyze` leaves in the workload's folder.",
        )
    } else {
        (
            "an SQLite database of another program",
            "It lacks the tables of rocpd, of rocmProfileData and of Nsight Systems.",
        )
    };
    Err(Error::UnsupportedFormat { what, advice })
}
