//! Views that people keep: a project's layouts of tracks, and short links.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::projects::project_id_on_use;
use crate::storage::database::begin_exclusive;
use crate::versions::Precondition;
use sha2::{Digest, Sha256};
use tracedock_shared::api::SavedLayout;
use tracedock_shared::text::one_line;
use tracedock_shared::view::ViewState;

const MAX_LAYOUT_NAME: usize = 100;

impl Library {
    pub async fn layouts(&self, project: &str) -> Result<Vec<SavedLayout>> {
        let find = sqlx::query_as(
            "SELECT name, is_default, tracks, version FROM layout WHERE project_id = (SELECT id FROM project WHERE name = $1) ORDER BY name",
        );
        let rows: Vec<(String, i64, String, i64)> =
            find.bind(&*one_line(project)).fetch_all(&self.database).await?;
        let layout = |(name, is_default, tracks, version): (_, i64, String, _)| {
            Ok(SavedLayout {
                name,
                is_default: is_default == 1,
                tracks: serde_json::from_str(&tracks)?,
                version,
            })
        };
        rows.into_iter().map(layout).collect()
    }

    /// A project has at most one default. Returns the layout's new version.
    pub async fn save_layout(
        &self,
        project: &str,
        layout: &SavedLayout,
        precondition: Precondition,
    ) -> Result<i64> {
        let name = &layout.name;
        if one_line(name).trim() != name || !(1..=MAX_LAYOUT_NAME).contains(&name.chars().count()) {
            return Err(Error::Invalid(format!(
                "A layout's name is one line of 1 to {MAX_LAYOUT_NAME} characters."
            )));
        }
        let mut transaction = begin_exclusive(&self.database).await?;
        let project_id = project_id_on_use(&mut transaction, project).await?;
        let find = sqlx::query_scalar("SELECT version FROM layout WHERE project_id = $1 AND name = $2");
        let current: i64 =
            find.bind(&project_id).bind(name).fetch_optional(&mut *transaction).await?.unwrap_or(0);
        precondition.check(current, || match precondition.base_version {
            Some(0) => format!("There already is a layout named {name}."),
            _ => format!("Someone has changed the layout {name} meanwhile."),
        })?;
        if layout.is_default {
            let clear = sqlx::query("UPDATE layout SET is_default = 0 WHERE project_id = $1");
            clear.bind(&project_id).execute(&mut *transaction).await?;
        }
        let save = sqlx::query(
            "INSERT INTO layout (project_id, name, is_default, tracks) VALUES ($1, $2, $3, $4)
             ON CONFLICT (project_id, name) DO UPDATE SET is_default = $3, tracks = $4, version = layout.version + 1",
        );
        let save = save.bind(&project_id).bind(name).bind(i64::from(layout.is_default));
        save.bind(serde_json::to_string(&layout.tracks)?).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(current + 1)
    }

    pub async fn delete_layout(&self, project: &str, name: &str) -> Result<()> {
        let delete = sqlx::query(
            "DELETE FROM layout WHERE project_id = (SELECT id FROM project WHERE name = $1) AND name = $2",
        );
        let done = delete.bind(&*one_line(project)).bind(&*one_line(name)).execute(&self.database).await?;
        if done.rows_affected() == 0 {
            return Err(Error::NotFound("There is no such layout.".to_owned()));
        }
        Ok(())
    }

    /// The same view always gets the same id.
    pub async fn shorten(&self, capture_id: &str, view: &ViewState) -> Result<String> {
        let query = view.to_query();
        let id = hex::encode(&Sha256::digest(&query)[..8]);
        let insert = sqlx::query(
            "INSERT INTO short_link (capture_id, id, query) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        );
        insert.bind(self.capture(capture_id).await?.id).bind(&id).bind(query).execute(&self.database).await?;
        Ok(id)
    }

    pub async fn expand_link(&self, capture_id: &str, id: &str) -> Result<String> {
        let find = sqlx::query_scalar("SELECT query FROM short_link WHERE capture_id = $1 AND id = $2");
        let query =
            find.bind(&*one_line(capture_id)).bind(&*one_line(id)).fetch_optional(&self.database).await?;
        query.ok_or_else(|| {
            Error::NotFound(
                "This short link is damaged, so the whole capture is shown. Copy it again.".to_owned(),
            )
        })
    }
}
