//! Reads rule packs. A project sees the installation's packs and its own, which hide any others of their names.

use crate::error::{Error, Result};
use crate::library::Library;
use sqlx::Row;
use sqlx::any::AnyRow;
use tracedock_analysis::rules::{BUILTIN_PACKS, Selection};
use tracedock_shared::api::{PackDetails, PackInfo, PackVersion};
use tracedock_shared::text::one_line;

/// One version of a pack.
pub(crate) struct Stored {
    pub id: String,
    pub info: PackInfo,
    pub text: String,
    pub is_deleted: bool,
}

impl Stored {
    pub fn of(row: &AnyRow) -> Result<Self> {
        let info = PackInfo {
            name: row.try_get("name")?,
            version: row.try_get("version")?,
            description: row.try_get("description")?,
            builtin: row.try_get::<i64, _>("builtin")? == 1,
            project: row.try_get("owner")?,
            enabled: row.try_get::<i64, _>("enabled")? == 1,
        };
        let is_deleted = row.try_get::<i64, _>("is_deleted")? == 1;
        Ok(Self { id: row.try_get("id")?, info, text: row.try_get("text")?, is_deleted })
    }

    /// Before a change. `None` is the installation.
    pub fn require_owner(&self, owner: Option<&str>) -> Result<()> {
        let name = &self.info.name;
        if self.info.builtin {
            return Err(Error::Conflict(format!(
                "{name} is built in, and changes only with the program. Save a copy under another name, or disable it for a project."
            )));
        }
        if self.info.project.as_deref() != owner {
            return Err(Error::Conflict(format!(
                "{name} is a pack of the installation. Save a copy under another name."
            )));
        }
        Ok(())
    }

    pub fn selection(&self, is_named: bool) -> Selection {
        Selection {
            name: self.info.name.clone(),
            text: self.text.clone(),
            version: Some(self.info.version),
            is_named,
        }
    }
}

fn no_such_pack(name: &str) -> String {
    format!("There is no rule pack named {name:?}.")
}

/// Built-in packs in their own order, then the others by name.
pub(crate) fn sort_packs(packs: &mut [Stored]) {
    let place = |pack: &Stored| {
        BUILTIN_PACKS.iter().position(|(name, _)| pack.info.builtin && *name == pack.info.name)
    };
    packs.sort_by_cached_key(|pack| (place(pack).unwrap_or(usize::MAX), pack.info.name.clone()));
}

impl Library {
    /// An empty `project` gives the installation's.
    pub(crate) async fn stored_packs(&self, project: &str) -> Result<Vec<Stored>> {
        let find = sqlx::query(
            "SELECT pack.id, pack.name, builtin, pack.version, description, text, is_deleted, owner.name AS owner,
                    coalesce(switch.enabled, builtin) AS enabled
             FROM pack JOIN pack_version ON pack_version.pack_id = pack.id AND pack_version.version = pack.version
             LEFT JOIN project AS owner ON owner.id = pack.project_id
             LEFT JOIN project_pack AS switch
               ON switch.pack_id = pack.id AND switch.project_id = (SELECT id FROM project WHERE name = $1)
             WHERE is_deleted = 0 AND (owner.id IS NULL OR owner.name = $1)",
        );
        let rows = find.bind(&*one_line(project)).fetch_all(&self.database).await?;
        let mut packs = rows.iter().map(Stored::of).collect::<Result<Vec<_>>>()?;
        packs.sort_by_cached_key(|pack| (pack.info.name.clone(), pack.info.project.is_none()));
        packs.dedup_by(|later, earlier| later.info.name == earlier.info.name);
        sort_packs(&mut packs);
        Ok(packs)
    }

    pub(crate) async fn stored_pack(&self, name: &str, project: &str) -> Result<Stored> {
        let found = self.stored_packs(project).await?.into_iter().find(|pack| pack.info.name == name);
        found.ok_or_else(|| Error::NotFound(no_such_pack(name)))
    }

    pub async fn packs(&self, project: &str) -> Result<Vec<PackInfo>> {
        Ok(self.stored_packs(project).await?.into_iter().map(|pack| pack.info).collect())
    }

    /// A version that a report names can be read even after its pack is deleted.
    pub async fn pack(&self, name: &str, version: Option<i64>, project: &str) -> Result<PackDetails> {
        let current = match self.stored_pack(name, project).await {
            Err(Error::NotFound(_)) if version.is_some() => None,
            current => Some(current?),
        };
        let version = version.or(current.as_ref().map(|pack| pack.info.version)).unwrap_or(0);
        let find = sqlx::query(
            "SELECT pack.id, pack.name, builtin, pack_version.version, description, text, is_deleted, owner.name AS owner, 0 AS enabled
             FROM pack JOIN pack_version ON pack_id = pack.id LEFT JOIN project AS owner ON owner.id = project_id
             WHERE pack.name = $1 AND pack_version.version = $2 AND (owner.id IS NULL OR owner.name = $3)
             ORDER BY is_deleted, owner.id IS NULL",
        );
        let find = find.bind(&*one_line(name)).bind(version).bind(&*one_line(project));
        let row = find.fetch_optional(&self.database).await?;
        let row =
            row.ok_or_else(|| Error::NotFound(format!("The pack {name:?} has no version {version}.")))?;
        let Stored { id, mut info, text, .. } = Stored::of(&row)?;
        info.enabled = current.is_some_and(|current| current.id == id && current.info.enabled);
        let list = sqlx::query_as(
            "SELECT version, created_at FROM pack_version WHERE pack_id = $1 ORDER BY version DESC",
        );
        let versions = list.bind(id).fetch_all(&self.database).await?;
        let versions =
            versions.into_iter().map(|(version, created_at)| PackVersion { version, created_at }).collect();
        Ok(PackDetails { info, text, versions })
    }

    /// The packs that the project has under these names now.
    pub(crate) async fn named_packs(&self, project: &str, names: &[String]) -> Result<Vec<Stored>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let mut stored = self.stored_packs(project).await?;
        let all = || stored.iter().map(|pack| pack.info.name.as_str()).collect::<Vec<_>>().join(", ");
        if let Some(unknown) = names.iter().find(|name| stored.iter().all(|pack| pack.info.name != **name)) {
            return Err(Error::Invalid(format!("{} These exist: {}.", no_such_pack(unknown), all())));
        }
        stored.retain(|pack| names.contains(&pack.info.name));
        Ok(stored)
    }
}
