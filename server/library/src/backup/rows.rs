//! The rows that a backup holds, as JSON objects.

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};
use sqlx::any::AnyRow;
use sqlx::{Any, AssertSqlSafe, Column, Row, Transaction};

/// Each after those that it refers to.
pub const TABLES: &[&str] = &[
    "project",
    "pack",
    "pack_version",
    "project_pack",
    "account",
    "member",
    "account_group",
    "project_group",
    "token",
    "token_exclusion",
    "capture",
    "label",
    "report",
    "comment",
    "share",
    "short_link",
    "layout",
    "derived_counter",
    "audit",
];

/// Every column is a whole number or text. Nulls are left out.
pub fn object_of(row: &AnyRow) -> Result<Map<String, Value>> {
    let mut object = Map::new();
    for (index, column) in row.columns().iter().enumerate() {
        let value = match row.try_get::<Option<i64>, _>(index) {
            Ok(number) => number.map(Value::from),
            Err(_) => row.try_get::<Option<String>, _>(index)?.map(Value::from),
        };
        object.extend(value.map(|value| (column.name().to_owned(), value)));
    }
    Ok(object)
}

pub async fn insert(
    transaction: &mut Transaction<'_, Any>,
    table: &str,
    row: Map<String, Value>,
) -> Result<()> {
    let is_column = |name: &String| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    ensure!(row.keys().all(is_column), "a row of {table} in it is damaged");
    let (columns, places): (Vec<_>, Vec<_>) =
        (1..).zip(row.keys()).map(|(place, name)| (name.as_str(), format!("${place}"))).unzip();
    let statement = sqlx::query(AssertSqlSafe(format!(
        "INSERT INTO {table} ({}) VALUES ({})",
        columns.join(", "),
        places.join(", ")
    )));
    let bound = row.values().fold(statement, |statement, value| match value.as_i64() {
        Some(number) => statement.bind(number),
        None => statement.bind(value.as_str().unwrap_or_default()),
    });
    bound
        .execute(&mut **transaction)
        .await
        .with_context(|| format!("a row of {table} in it cannot be stored"))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::TABLES;
    use crate::backup::location::Location;
    use std::collections::BTreeSet;

    #[tokio::test]
    async fn every_table_is_backed_up_or_known_to_be_transient() {
        let transient = [
            "_sqlx_migrations",
            "highlights",
            "installation",
            "job",
            "original",
            "password_attempt",
            "pinned_result",
            "session",
            "summary",
            "ticket",
            "upload",
            "upload_part",
        ];
        let folder = tempfile::tempdir().unwrap();
        let location = Location::open(None, None, folder.path()).await.unwrap();
        let find = sqlx::query_scalar("SELECT name FROM sqlite_master WHERE type = 'table'");
        let tables: Vec<String> = find.fetch_all(&location.database).await.unwrap();
        assert_eq!(
            tables.iter().map(String::as_str).collect::<BTreeSet<_>>(),
            TABLES.iter().copied().chain(transient).collect()
        );
    }
}
