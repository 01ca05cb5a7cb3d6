//! Passes a pack, with all its versions, between the installation and a project.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::packs::Stored;
use crate::projects::project_id;
use tracedock_shared::api::PackInfo;

impl Library {
    /// Makes a pack of the installation a project's own.
    pub async fn move_pack(&self, name: &str, project: &str) -> Result<()> {
        let pack = self.stored_pack(name, "").await?;
        pack.require_owner(None)?;
        self.set_owner(&pack, Some(project)).await
    }

    /// Makes a project's own pack the installation's.
    pub async fn share_pack(&self, name: &str, project: &str) -> Result<()> {
        let pack = self.stored_pack(name, project).await?;
        pack.require_owner(Some(project))?;
        self.set_owner(&pack, None).await
    }

    async fn set_owner(&self, pack: &Stored, owner: Option<&str>) -> Result<()> {
        let owner_id = match owner {
            Some(project) => Some(project_id(&self.database, project).await?),
            None => None,
        };
        let update = sqlx::query("UPDATE pack SET project_id = $2, was_shared = 1 WHERE id = $1");
        match update.bind(&pack.id).bind(owner_id).execute(&self.database).await {
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => {
                Err(Error::Conflict(format!(
                    "{} already has a pack named {}. Delete that one first.",
                    owner.unwrap_or("The installation"),
                    pack.info.name
                )))
            }
            outcome => Ok(outcome.map(drop)?),
        }
    }

    /// The projects that run a pack of the installation by default, or have a capture that asks for it.
    pub async fn projects_using_pack(&self, name: &str) -> Result<Vec<String>> {
        let pack = self.stored_pack(name, "").await?;
        // `replace` is the one way to find a text that both databases have, and that has no wildcards.
        let find = sqlx::query_scalar(
            "SELECT name FROM project
             WHERE coalesce((SELECT enabled FROM project_pack WHERE project_id = project.id AND pack_id = $1), $2) = 1
               OR EXISTS (SELECT 1 FROM capture WHERE project_id = project.id AND deleted_at IS NULL
                          AND replace(rules, $3, '') != rules AND replace(pack_ids, $4, '') != pack_ids)
             ORDER BY name",
        );
        let find = find.bind(&pack.id).bind(i64::from(pack.info.builtin));
        let find = find.bind(serde_json::to_string(name)?).bind(serde_json::to_string(&pack.id)?);
        Ok(find.fetch_all(&self.database).await?)
    }

    /// Projects' own packs that were the installation's, under a name that it does not use now. Deleted ones come last.
    pub(crate) async fn packs_taken_over(&self) -> Result<Vec<Stored>> {
        let find = sqlx::query(
            "SELECT pack.id, pack.name, builtin, pack.version, description, text, is_deleted, owner.name AS owner, 0 AS enabled
             FROM pack JOIN pack_version ON pack_id = pack.id AND pack_version.version = pack.version
             JOIN project AS owner ON owner.id = project_id
             WHERE was_shared = 1 AND pack.name NOT IN (SELECT name FROM pack WHERE project_id IS NULL AND is_deleted = 0)
             ORDER BY is_deleted, pack.name, pack.version DESC",
        );
        find.fetch_all(&self.database).await?.iter().map(Stored::of).collect()
    }

    /// The packs that the installation's routes reach in the projects that pass `may_read`.
    pub async fn readable_packs_taken_over(
        &self,
        may_read: impl Fn(&str) -> bool,
        includes_deleted: bool,
    ) -> Result<Vec<PackInfo>> {
        let mut packs = self.packs_taken_over().await?;
        packs.retain(|pack| includes_deleted || !pack.is_deleted);
        packs.retain(|pack| pack.info.project.as_deref().is_some_and(&may_read));
        Ok(packs.into_iter().map(|pack| pack.info).collect())
    }
}
