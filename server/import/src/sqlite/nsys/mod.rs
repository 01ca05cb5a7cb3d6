//! The SQLite export of Nsight Systems. Tables exist only where they have rows, and columns differ between versions.
//!
//! The export stores the environment in three places, among them strings that nothing points to. So metadata is
//! copied by name, and a string is read only when an event uses it.

mod calls;
mod cpu;
mod devices;
mod diagnostics;
mod ids;
mod memory;
mod metadata;
mod metrics;
mod nvtx;
mod reader;
mod strings;
mod tables;
mod work;

use super::schema::Schema;
use crate::error::Result;
use crate::importer::{ClockDomain, Context};
use reader::Reader;
use rusqlite::Connection;
use tables::{Scanner, Tables};
use tracedock_capture::Position;

pub fn is_export(schema: &Schema) -> bool {
    schema.has_column("StringIds", "id") && schema.has_column("StringIds", "value")
}

/// Both connections are to the same file. The second reads the large tables, on a thread of its own.
pub fn import(
    connection: &Connection,
    second_connection: Connection,
    schema: &Schema,
    context: &mut Context,
) -> Result<ClockDomain> {
    let tables = Tables { connection, schema };
    let scanner = &mut Scanner::new(second_connection, schema, &context.rows);
    for table in [work::KERNELS, calls::RUNTIME, metrics::METRICS] {
        context.rows.expect(tables.count(table)?);
    }
    let clock = metadata::read(tables, &mut context.builder)?;
    let mut reader = Reader::new(tables, &mut context.builder, clock.host)?;
    // Names come first, and work before its calls, so that only the calls which launched something are linked.
    let domains = reader.read_nvtx_names()?;
    let launches = reader.read_work(scanner)?;
    let mut memory_calls = reader.memory_calls()?;
    reader.read_calls(scanner, &launches, &mut memory_calls)?;
    reader.read_memory(scanner, &memory_calls)?;
    reader.read_nvtx(&domains)?;
    reader.read_metrics(scanner)?;
    reader.read_stack_samples(scanner)?;
    reader.read_scheduling(scanner)?;
    reader.builder.position = Position::Nowhere;
    reader.read_ranks()?;
    reader.read_diagnostics()?;
    reader.report_unread_tables(scanner)?;
    reader.strings.check()?;
    Ok(clock)
}
