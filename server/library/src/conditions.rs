//! Builds the `WHERE` of a list from its filters. The text is ours alone: what users give is bound as parameters.

use crate::cursor::Cursor;
use crate::error::Result;
use sqlx::any::AnyRow;
use sqlx::{AnyPool, AssertSqlSafe, Row};
use tracedock_shared::text::one_line;

const NEWEST_FIRST: &str = "ORDER BY created_at DESC, id DESC";

#[derive(Default)]
pub struct Conditions {
    pub clauses: Vec<String>,
    values: Vec<String>,
}

impl Conditions {
    /// Returns the placeholder. The first three are the cursor and the limit.
    pub fn parameter(&mut self, value: &str) -> String {
        self.values.push(one_line(value).into_owned());
        format!("${}", 3 + self.values.len())
    }

    pub fn require_equal(&mut self, column: &str, value: Option<&str>) {
        if let Some(value) = value {
            let parameter = self.parameter(value);
            self.clauses.push(format!("{column} = {parameter}"));
        }
    }

    /// For a column that holds the id of a row of `table`, which is given by its name.
    pub fn require_named(&mut self, column: &str, table: &str, name: Option<&str>) {
        if let Some(name) = name {
            let parameter = self.parameter(name);
            self.clauses.push(format!("{column} = (SELECT id FROM {table} WHERE name = {parameter})"));
        }
    }

    /// `text` is an expression that gives lower case.
    pub fn require_words(&mut self, text: &str, words: Option<&str>) {
        for word in words.unwrap_or_default().to_lowercase().split_whitespace() {
            let literal = word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
            let pattern = self.parameter(&format!("%{literal}%"));
            self.clauses.push(format!("{text} LIKE {pattern} ESCAPE '!'"));
        }
    }

    /// The rows of `table` after the cursor, the newest first, and the cursor of the next page. `columns` are computed for
    /// the page alone, and not for each row that is sorted.
    pub async fn page(
        mut self,
        database: &AnyPool,
        columns: &str,
        table: &str,
        cursor: Option<&str>,
        limit: usize,
    ) -> Result<(Vec<AnyRow>, Option<String>)> {
        let cursor = Cursor::parse(cursor)?;
        self.clauses.push("(created_at, id) < ($1, $2)".to_owned());
        let statement = format!(
            "SELECT {columns} FROM (SELECT * FROM {table} WHERE {} {NEWEST_FIRST} LIMIT $3) AS {table} {NEWEST_FIRST}",
            self.clauses.join(" AND ")
        );
        let mut find = sqlx::query(AssertSqlSafe(statement))
            .bind(cursor.created_at)
            .bind(cursor.id)
            .bind(limit as i64 + 1);
        for value in self.values {
            find = find.bind(value);
        }
        let mut rows = find.fetch_all(database).await?;
        if rows.len() <= limit {
            return Ok((rows, None));
        }
        rows.truncate(limit);
        let last = &rows[limit - 1];
        let next = Cursor { created_at: last.try_get("created_at")?, id: last.try_get("id")? };
        Ok((rows, Some(next.to_string())))
    }
}
