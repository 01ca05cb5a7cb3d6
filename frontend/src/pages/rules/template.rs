//! The text that a new pack starts with.

use crate::api;
use tracedock_shared::query::{QueryRequest, QueryResult};

const EXAMPLE_SQL: &str = "SELECT id AS slice_id, name, dur FROM slice WHERE kind = 'kernel' AND dur > 5e6";
const EXAMPLE_NEEDS: &str = "needs = \"SELECT 1 FROM slice WHERE kind = 'kernel'\"\n";
const NAME_AND_DURATION: &str = "{name} took {dur}.";
const MAX_COLUMNS: usize = 4;

/// Has only placeholders that the statement's rows can fill.
fn message_for(columns: &[String]) -> String {
    if ["name", "dur"].iter().all(|wanted| columns.iter().any(|column| column == wanted)) {
        return NAME_AND_DURATION.to_owned();
    }
    let is_shown = |column: &&String| {
        !column.ends_with("_id") && !column.contains(|c: char| c.is_control() || "{}:\"\\".contains(c))
    };
    let parts: Vec<_> = columns
        .iter()
        .filter(is_shown)
        .take(MAX_COLUMNS)
        .map(|column| format!("{column} is {{{column}}}"))
        .collect();
    if parts.is_empty() { "This row should not exist.".to_owned() } else { parts.join(", ") + "." }
}

/// Empty if the statement does not run, which trying the pack then explains.
async fn columns_of(sql: &str, capture: Option<String>) -> Vec<String> {
    let Some(id) = capture else { return Vec::new() };
    let request = QueryRequest { sql: sql.to_owned(), limit: Some(1), places: false };
    let result =
        api::post::<QueryResult>(&format!("/captures/{}/query", api::encoded(&id)), api::json(&request))
            .await;
    result.map(|result| result.columns).unwrap_or_default()
}

/// `sql` is a statement from the console of `capture`.
pub async fn new_pack(name: &str, sql: Option<String>, capture: Option<String>) -> String {
    let (needs, message) = match &sql {
        Some(sql) => ("", message_for(&columns_of(sql, capture).await)),
        None => (EXAMPLE_NEEDS, NAME_AND_DURATION.to_owned()),
    };
    let sql =
        sql.as_deref().unwrap_or(EXAMPLE_SQL).trim().replace('\\', "\\\\").replace("\"\"\"", "\"\"\\\"");
    format!(
        "name = \"{name}\"\ndescription = \"What these rules check.\"\n\n\
         # Each row that the query gives is a violation. Its slice_id, track_id, ts or sample becomes a link.\n\
         [[rule]]\nid = \"first-rule\"\nseverity = \"error\"\n{needs}violations = \"\"\"\n{sql}\n\"\"\"\n\
         message = \"{message}\"\nremedy = \"What to try.\"\n"
    )
}
