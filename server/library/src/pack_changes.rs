//! Stores, deletes, enables and reruns rule packs. A version never changes once it is stored. Wherever an `owner` is
//! given, it is the project whose own pack is meant, and `None` is the installation.

use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::packs::Stored;
use crate::projects::{check_name, project_id, project_id_on_use};
use crate::random::random_id;
use crate::storage::database::begin_exclusive;
use crate::versions::Precondition;
use crate::worker::{Failure, Requester, Task};
use tracedock_analysis::rules::{BUILTIN_PACKS, Pack};
use tracedock_shared::text::one_line;

impl Library {
    /// A team's own pack of the same name is left alone.
    pub(crate) async fn seed_builtin_packs(&self) -> Result<()> {
        let stored = self.stored_packs("").await?;
        for (name, text) in BUILTIN_PACKS {
            let known = stored.iter().find(|pack| pack.info.name == name);
            if known.is_none_or(|pack| pack.info.builtin && pack.text != text) {
                let description = Pack::parse(name, text).map_err(Failure::from)?.description;
                self.add_version(None, name, &description, text, true, Precondition::default()).await?;
            }
        }
        Ok(())
    }

    /// The installation's routes still reach a pack that a project has taken over.
    async fn owner_meant(&self, owner: Option<&str>, name: &str) -> Result<Option<String>> {
        if let Some(owner) = owner {
            return Ok(Some(owner.to_owned()));
        }
        let mut taken = self.packs_taken_over().await?.into_iter();
        Ok(taken.find(|pack| pack.info.name == name && !pack.is_deleted).and_then(|pack| pack.info.project))
    }

    /// Makes the pack if it is new. The text that it has already adds no version.
    async fn add_version(
        &self,
        owner: Option<&str>,
        name: &str,
        description: &str,
        text: &str,
        builtin: bool,
        precondition: Precondition,
    ) -> Result<()> {
        let mut transaction = begin_exclusive(&self.database).await?;
        let owner_id = match owner {
            Some(project) => project_id(&mut *transaction, project).await?,
            None => String::new(),
        };
        let find = sqlx::query_as(
            "SELECT id, text, pack.version FROM pack JOIN pack_version ON pack_id = id AND pack_version.version = pack.version
             WHERE name = $1 AND coalesce(project_id, '') = $2 AND is_deleted = 0",
        );
        let current: Option<(String, String, i64)> =
            find.bind(name).bind(&owner_id).fetch_optional(&mut *transaction).await?;
        let (id, current) = match current {
            Some((_, known, _)) if known == text => return Ok(()),
            Some((id, _, version)) => (id, version),
            None => (random_id(), 0),
        };
        precondition.check(current, || match current {
            0 => format!("Someone has deleted the pack {name} meanwhile."),
            _ => format!("Someone has saved version {current} of {name} meanwhile."),
        })?;
        // A report names a pack by name and version, so no two packs that one project can see may share those.
        let next = sqlx::query_scalar(
            "SELECT coalesce(max(version), 0) + 1 FROM pack WHERE name = $1 AND (project_id IS NULL OR $2 IN ('', project_id))",
        );
        let version: i64 = next.bind(name).bind(&owner_id).fetch_one(&mut *transaction).await?;
        let point = sqlx::query(
            "INSERT INTO pack (id, name, project_id, builtin, version) VALUES ($1, $2, nullif($3, ''), $4, $5)
             ON CONFLICT (id) DO UPDATE SET version = $5",
        );
        point
            .bind(&id)
            .bind(name)
            .bind(&owner_id)
            .bind(i64::from(builtin))
            .bind(version)
            .execute(&mut *transaction)
            .await?;
        let insert = sqlx::query(
            "INSERT INTO pack_version (pack_id, version, description, text, created_at) VALUES ($1, $2, $3, $4, $5)",
        );
        insert
            .bind(&id)
            .bind(version)
            .bind(&*one_line(description))
            .bind(text)
            .bind(now_ms())
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    /// Returns its name and description. `name` is only used for JSON, which has none of its own.
    pub(crate) async fn validate_pack(
        &self,
        requester: &Requester,
        name: &str,
        text: &str,
    ) -> Result<(String, String)> {
        Ok(self
            .workers
            .query(requester, Task::Validate { name: name.to_owned(), text: text.to_owned() })
            .await?)
    }

    /// Stores a new pack or, with `may_replace`, a new version of the pack `name`. Returns the pack's name.
    pub async fn save_pack(
        &self,
        requester: &Requester,
        owner: Option<&str>,
        name: &str,
        text: &str,
        may_replace: bool,
        precondition: Precondition,
    ) -> Result<String> {
        let (own_name, description) = self.validate_pack(requester, name, text).await?;
        if own_name.is_empty() {
            return Err(Error::Invalid("Rule JSON has no name of its own. Give one with ?name=.".to_owned()));
        } else if may_replace && !name.is_empty() && own_name != name {
            return Err(Error::Invalid(format!(
                "The text names the pack {own_name:?}, not {name:?}. Save it as a new pack."
            )));
        }
        check_name("pack", &own_name)?;
        let owner = self.owner_meant(owner, &own_name).await?;
        let owner = owner.as_deref();
        let stored = self.stored_packs(owner.unwrap_or_default()).await?;
        if let Some(known) = stored.iter().find(|pack| pack.info.name == own_name) {
            known.require_owner(owner)?;
            if !may_replace {
                return Err(Error::PackExists(own_name));
            }
        }
        self.add_version(owner, &own_name, &description, text, false, precondition).await?;
        Ok(own_name)
    }

    pub async fn delete_pack(&self, owner: Option<&str>, name: &str) -> Result<()> {
        let owner = self.owner_meant(owner, name).await?;
        let owner = owner.as_deref();
        let pack = self.stored_pack(name, owner.unwrap_or_default()).await?;
        pack.require_owner(owner)?;
        sqlx::query("UPDATE pack SET is_deleted = 1 WHERE id = $1")
            .bind(pack.id)
            .execute(&self.database)
            .await?;
        Ok(())
    }

    pub async fn enable_pack(&self, project: &str, name: &str, enabled: bool) -> Result<()> {
        let pack = self.stored_pack(name, project).await?;
        let project_id = project_id_on_use(&mut *self.database.acquire().await?, project).await?;
        let switch = sqlx::query(
            "INSERT INTO project_pack (project_id, pack_id, enabled) VALUES ($1, $2, $3)
             ON CONFLICT (project_id, pack_id) DO UPDATE SET enabled = $3",
        );
        switch.bind(project_id).bind(pack.id).bind(i64::from(enabled)).execute(&self.database).await?;
        Ok(())
    }

    /// Checks the captures again that ask for the pack, by name or by default. Returns how many.
    pub async fn rerun_pack(&self, name: &str, project: Option<&str>) -> Result<u64> {
        let project = self.owner_meant(project, name).await?;
        let project = project.as_deref();
        let projects = match project {
            Some(project) => vec![self.project(project).await?],
            None => self.projects().await?,
        };
        let wanted = self.stored_pack(name, project.unwrap_or_default()).await?;
        let mut count = 0;
        for project in projects {
            let pack = self.stored_pack(name, &project.name).await?;
            if pack.id == wanted.id {
                count += self.rerun_in_project(&pack, &project.name).await?;
            }
        }
        Ok(count)
    }

    async fn rerun_in_project(&self, pack: &Stored, project: &str) -> Result<u64> {
        let find = sqlx::query_as(
            "SELECT id, rules FROM capture WHERE project_id = (SELECT id FROM project WHERE name = $1)
             AND status != 'failed' AND deleted_at IS NULL ORDER BY created_at DESC",
        );
        let rows: Vec<(String, String)> = find.bind(project).fetch_all(&self.database).await?;
        let mut count = 0;
        for (id, rules) in rows {
            let named: Vec<String> = serde_json::from_str(&rules)?;
            // A capture that was deleted meanwhile, or has lost one of its packs, keeps its report.
            match self.rerun_capture(&id, &named, pack).await {
                Ok(is_rerun) => count += u64::from(is_rerun),
                Err(Error::NoSuchCapture | Error::PackUnavailable(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(count)
    }

    /// Returns whether the capture uses the pack. `named` are the packs that it asks for.
    async fn rerun_capture(&self, id: &str, named: &[String], pack: &Stored) -> Result<bool> {
        let name = &pack.info.name;
        let uses_pack = if named.contains(name) {
            self.pack_of_capture(id, name, None).await?.is_some_and(|own| own.id == pack.id)
        } else {
            named.is_empty() && pack.info.enabled
        };
        if uses_pack {
            self.check_again(id, None).await?;
        }
        Ok(uses_pack)
    }
}
