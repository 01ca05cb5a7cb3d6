use super::cache::with_capture;
use super::console::print;
use super::limits::{ImportLimits, SqlLimits};
use super::source::Source;
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use std::path::PathBuf;
use tracedock_analysis::{Sql, schema};
use tracedock_shared::query::{QueryRequest, QueryResult, Value, cell_text};
use tracedock_shared::text::{one_line, shortened};

const MAX_CELL_WIDTH: usize = 160;

#[derive(Args)]
#[command(after_help = tables_help())]
pub struct Query {
    /// A capture, bare or in gzip, zstd, xz, zip or tar; a folder; or - for stdin
    file: PathBuf,
    /// One SELECT statement, in SQLite's dialect
    #[arg(allow_hyphen_values = true)]
    sql: String,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    limits: SqlLimits,
    #[command(flatten)]
    import_limits: ImportLimits,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Csv,
}

fn tables_help() -> String {
    let tables: String =
        schema().iter().map(|table| format!("\n  {}({})", table.name, table.columns.join(", "))).collect();
    format!("Tables:{tables}")
}

impl Query {
    pub fn run(self) -> Result<()> {
        let request = QueryRequest { sql: self.sql, ..QueryRequest::default() };
        let result = with_capture(&Source::open(&self.file)?, self.import_limits.get(), |opened| {
            self.limits.get().cap_process_memory();
            Sql::new(opened.capture, self.limits.get())?
                .query(&request)
                .with_context(|| format!("the query of {} failed", opened.input.name))
        })?;
        Ok(print(&match self.format {
            Format::Table => table(&result),
            Format::Json => serde_json::to_string(&result)? + "\n",
            Format::Csv => result.to_csv(),
        })?)
    }
}

fn table(result: &QueryResult) -> String {
    let shown = |text: &str| one_line(&shortened(text, MAX_CELL_WIDTH)).into_owned();
    let cell = |cell: &Value| if cell.is_null() { "NULL".to_owned() } else { shown(&cell_text(cell)) };
    let mut lines: Vec<Vec<_>> = vec![result.columns.iter().map(|name| shown(name)).collect()];
    lines.extend(result.rows.iter().map(|row| row.iter().map(cell).collect()));
    let columns = 0..result.columns.len();
    let widths: Vec<_> = columns
        .clone()
        .map(|column| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0))
        .collect();
    let is_numeric: Vec<_> =
        columns.map(|column| result.rows.iter().any(|row| row[column].is_number())).collect();
    lines.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let padded = |(column, text): (usize, &String)| match (widths[column], is_numeric[column]) {
        (width, true) => format!("{text:>width$}"),
        (width, false) => format!("{text:<width$}"),
    };
    lines
        .iter()
        .map(|line| {
            line.iter().enumerate().map(padded).collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
        })
        .collect()
}
