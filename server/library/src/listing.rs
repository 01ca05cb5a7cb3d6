//! Searches, filters and pages the captures. A page continues from a cursor, so the last costs as little as the first.

use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::library::Library;
use tracedock_shared::api::{CaptureList, CaptureStatus, parse_label};
use tracedock_shared::report::Verdict;
use tracedock_shared::text::one_line;

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

/// Conditions whose text is ours alone: what users give goes into `values`.
#[derive(Default)]
struct Conditions {
    clauses: Vec<String>,
    values: Vec<String>,
}

impl Conditions {
    /// The first three parameters are the cursor and the limit.
    fn parameter(&mut self, value: &str) -> String {
        self.values.push(one_line(value).into_owned());
        format!("${}", 3 + self.values.len())
    }

    fn add(&mut self, key: &str, value: &str) -> Result<()> {
        let flag = |column: &str| format!("{column} = {}", u8::from(value == "true"));
        let clause = match key {
            "verdict" if Verdict::ALL.iter().all(|known| known.as_str() != value) => {
                return Err(Error::Invalid(
                    "A verdict is pass, warn or fail. A file that could not be read has status=failed."
                        .to_owned(),
                ));
            }
            "status" if CaptureStatus::ALL.iter().all(|known| known.as_str() != value) => {
                return Err(Error::Invalid(format!(
                    "A status is one of {}.",
                    CaptureStatus::ALL.map(CaptureStatus::as_str).join(", ")
                )));
            }
            "starred" | "baseline" | "deleted" if !["true", "false"].contains(&value) => {
                return Err(Error::Invalid(format!("{key} is true or false.")));
            }
            "project" | "verdict" | "status" | "format" => format!("{key} = {}", self.parameter(value)),
            "starred" => flag("is_starred"),
            "baseline" => flag("is_baseline"),
            "label" => {
                let (name, value) = parse_label(value).map_err(Error::Invalid)?;
                format!(
                    "id IN (SELECT capture_id FROM label WHERE name = {} AND value = {})",
                    self.parameter(&name),
                    self.parameter(&value)
                )
            }
            "q" => {
                for word in value.to_lowercase().split_whitespace() {
                    let literal = word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
                    let clause =
                        format!("search_text LIKE {} ESCAPE '!'", self.parameter(&format!("%{literal}%")));
                    self.clauses.push(clause);
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.clauses.push(clause);
        Ok(())
    }
}

impl Library {
    /// The newest first, of `readable` projects where that is not all.
    pub async fn captures(
        &self,
        given: &[(String, String)],
        readable: Option<Vec<String>>,
    ) -> Result<CaptureList> {
        let get =
            |wanted: &str| given.iter().rfind(|(key, _)| key == wanted).map(|(_, value)| value.as_str());
        let limit = get("limit")
            .map_or(Ok(DEFAULT_PAGE), str::parse)
            .map_err(|_| Error::Invalid("limit is not a whole number.".to_owned()))?;
        let limit = limit.clamp(1, MAX_PAGE);
        let cursor = Cursor::parse(get("cursor"))?;
        let mut conditions = Conditions::default();
        given
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .try_for_each(|(key, value)| conditions.add(key, value))?;
        if let Some(projects) = readable {
            let names: Vec<_> = projects
                .iter()
                .map(|project| conditions.parameter(project))
                .chain(["''".to_owned()])
                .collect();
            conditions.clauses.push(format!("project IN ({})", names.join(", ")));
        }
        conditions
            .clauses
            .push(format!("deleted_at IS {}NULL", if get("deleted") == Some("true") { "NOT " } else { "" }));
        let statement = format!(
            "SELECT * FROM capture WHERE (created_at, id) < ($1, $2) AND {} ORDER BY created_at DESC, id DESC LIMIT $3",
            conditions.clauses.join(" AND ")
        );
        let find = sqlx::query(sqlx::AssertSqlSafe(statement))
            .bind(cursor.created_at)
            .bind(cursor.id)
            .bind(limit as i64 + 1);
        let rows = conditions
            .values
            .into_iter()
            .fold(find, |find, value| find.bind(value))
            .fetch_all(&self.database)
            .await?;
        let items = rows.iter().take(limit).map(|row| self.capture_of(row)).collect::<Result<Vec<_>>>()?;
        let next = items
            .last()
            .filter(|_| rows.len() > limit)
            .map(|last| Cursor { created_at: last.created_at, id: last.id.clone() }.to_string());
        Ok(CaptureList { items, next })
    }
}
