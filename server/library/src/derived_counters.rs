//! The counters that a project computes from others.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::projects::project_id_on_use;
use tracedock_analysis::Formula;
use tracedock_shared::api::DerivedCounter;
use tracedock_shared::text::one_line;

const MAX_NAME: usize = 100;
const MAX_UNIT: usize = 20;
/// Each is computed whenever someone opens a capture's counters.
const MAX_COUNTERS: i64 = 100;

fn is_line(text: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    one_line(text).trim() == text && lengths.contains(&text.chars().count())
}

impl Library {
    pub async fn derived_counters(&self, project: &str) -> Result<Vec<DerivedCounter>> {
        let find = sqlx::query_as(
            "SELECT name, formula, unit FROM derived_counter WHERE project_id = (SELECT id FROM project WHERE name = $1) ORDER BY name",
        );
        let rows: Vec<(String, String, String)> =
            find.bind(&*one_line(project)).fetch_all(&self.database).await?;
        Ok(rows.into_iter().map(|(name, formula, unit)| DerivedCounter { name, formula, unit }).collect())
    }

    /// It never replaces another.
    pub async fn add_derived_counter(&self, project: &str, counter: &DerivedCounter) -> Result<()> {
        let DerivedCounter { name, formula, unit } = counter;
        if !is_line(name, 1..=MAX_NAME) || !is_line(unit, 0..=MAX_UNIT) {
            return Err(Error::Invalid(format!(
                "A derived counter's name is one line of 1 to {MAX_NAME} characters, and its unit has at most {MAX_UNIT}."
            )));
        }
        let formula = one_line(formula);
        Formula::parse(&formula).map_err(|error| Error::Invalid(error.to_string()))?;
        let mut transaction = self.database.begin().await?;
        let project_id = project_id_on_use(&mut transaction, project).await?;
        let insert = sqlx::query(
            "INSERT INTO derived_counter (project_id, name, formula, unit) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        );
        let done =
            insert.bind(&project_id).bind(name).bind(&*formula).bind(unit).execute(&mut *transaction).await?;
        if done.rows_affected() == 0 {
            return Err(Error::Conflict(format!(
                "The project has a derived counter named {name} already. Remove it first, or choose another name."
            )));
        }
        let count = sqlx::query_scalar("SELECT count(*) FROM derived_counter WHERE project_id = $1");
        let count: i64 = count.bind(&project_id).fetch_one(&mut *transaction).await?;
        if count > MAX_COUNTERS {
            return Err(Error::Invalid(format!(
                "A project has at most {MAX_COUNTERS} derived counters. Remove one first."
            )));
        }
        Ok(transaction.commit().await?)
    }

    pub async fn delete_derived_counter(&self, project: &str, name: &str) -> Result<()> {
        let delete = sqlx::query(
            "DELETE FROM derived_counter WHERE project_id = (SELECT id FROM project WHERE name = $1) AND name = $2",
        );
        let done = delete.bind(&*one_line(project)).bind(&*one_line(name)).execute(&self.database).await?;
        if done.rows_affected() == 0 {
            return Err(Error::NotFound("There is no such derived counter.".to_owned()));
        }
        Ok(())
    }
}
