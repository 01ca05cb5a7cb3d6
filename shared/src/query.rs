//! SQL and its answers.

use crate::report::Evidence;
use crate::text::spreadsheet_safe;
use serde::{Deserialize, Serialize};
pub use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct QueryRequest {
    pub sql: String,
    /// Gives the first so many rows, where more would otherwise be refused or sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    /// Asks for `places`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub places: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct QueryResult {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    /// Rows were left off at the request's `limit`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// For each row, where in the capture its evidence columns point.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Option<Evidence>>,
}

/// Empty for NULL.
pub fn cell_text(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl QueryResult {
    /// Safe to open in a spreadsheet.
    pub fn to_csv(&self) -> String {
        let field = |cell: &Value| {
            cell.as_str().map_or_else(|| cell_text(cell), |text| spreadsheet_safe(text).into())
        };
        let header = self.columns.iter().map(|name| spreadsheet_safe(name).into()).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(field).collect::<Vec<String>>());
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        // Writing to memory cannot fail.
        for record in [header].into_iter().chain(rows) {
            drop(writer.write_record(record));
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

/// A table that SQL can read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TableInfo {
    pub name: String,
    pub columns: Vec<String>,
    pub description: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn csv_quotes_text_disarms_formulas_and_leaves_numbers_alone() {
        let rows = vec![vec!["=SUM(A1)".into(), (-1).into()], vec!["a,\"b\"".into(), Value::Null]];
        let result =
            QueryResult { columns: vec!["name".into(), "dur".into()], rows, ..QueryResult::default() };
        assert_eq!(result.to_csv(), "name,dur\n'=SUM(A1),-1\n\"a,\"\"b\"\"\",\n");
    }
}
