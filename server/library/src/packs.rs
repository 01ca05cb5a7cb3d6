//! Rule packs and their versions. A version never changes once it is stored.

use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::projects::{add_project, check_name};
use crate::worker::{Failure, Task};
use tracedock_analysis::rules::{BUILTIN_PACKS, Pack, Selection};
use tracedock_shared::api::{Capture, PackDetails, PackInfo, PackVersion};
use tracedock_shared::report::Report;
use tracedock_shared::text::one_line;

/// The current version of a pack.
struct Stored {
    info: PackInfo,
    text: String,
}

impl Stored {
    fn selection(&self, is_named: bool) -> Selection {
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

impl Library {
    /// Built-in packs in their own order, then the team's by name.
    async fn stored_packs(&self, project: &str) -> Result<Vec<Stored>> {
        let rows: Vec<(String, i64, i64, String, String, i64)> = sqlx::query_as(
            "SELECT p.name, p.builtin, p.version, v.description, v.text, coalesce(s.enabled, p.builtin)
             FROM pack p JOIN pack_version v ON v.pack = p.name AND v.version = p.version
             LEFT JOIN project_pack s ON s.pack = p.name AND s.project = $1",
        )
        .bind(&*one_line(project))
        .fetch_all(&self.database)
        .await?;
        let stored = |(name, builtin, version, description, text, enabled)| Stored {
            info: PackInfo { name, version, description, builtin: builtin == 1, enabled: enabled == 1 },
            text,
        };
        let mut packs: Vec<_> = rows.into_iter().map(stored).collect();
        let place = |pack: &Stored| {
            BUILTIN_PACKS.iter().position(|(name, _)| pack.info.builtin && *name == pack.info.name)
        };
        packs.sort_by_cached_key(|pack| (place(pack).unwrap_or(usize::MAX), pack.info.name.clone()));
        Ok(packs)
    }

    async fn stored_pack(&self, name: &str, project: &str) -> Result<Stored> {
        let found = self.stored_packs(project).await?.into_iter().find(|pack| pack.info.name == name);
        found.ok_or_else(|| Error::NotFound(no_such_pack(name)))
    }

    /// A team's own pack of the same name is left alone.
    pub(crate) async fn seed_builtin_packs(&self) -> Result<()> {
        let stored = self.stored_packs("").await?;
        for (name, text) in BUILTIN_PACKS {
            if stored
                .iter()
                .find(|pack| pack.info.name == name)
                .is_none_or(|pack| pack.info.builtin && pack.text != text)
            {
                self.add_version(
                    name,
                    &Pack::parse(name, text).map_err(Failure::from)?.description,
                    text,
                    true,
                )
                .await?;
            }
        }
        Ok(())
    }

    async fn add_version(&self, name: &str, description: &str, text: &str, builtin: bool) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        // Writing the pack's row first locks it against another version being added meanwhile.
        let lock = sqlx::query(
            "INSERT INTO pack (name, builtin, version) VALUES ($1, $2, 0) ON CONFLICT (name) DO UPDATE SET builtin = $2",
        );
        lock.bind(name).bind(i64::from(builtin)).execute(&mut *transaction).await?;
        // Another server that starts at the same time may have been quicker.
        let current = sqlx::query(
            "SELECT 1 FROM pack JOIN pack_version v ON v.pack = name AND v.version = pack.version WHERE name = $1 AND text = $2",
        );
        if builtin && current.bind(name).bind(text).fetch_optional(&mut *transaction).await?.is_some() {
            return Ok(transaction.commit().await?);
        }
        sqlx::query(
            "INSERT INTO pack_version (pack, version, description, text, created_at)
             SELECT $1, coalesce(max(version), 0) + 1, $2, $3, $4 FROM pack_version WHERE pack = $1",
        )
        .bind(name)
        .bind(&*one_line(description))
        .bind(text)
        .bind(now_ms())
        .execute(&mut *transaction)
        .await?;
        let point = sqlx::query(
            "UPDATE pack SET version = (SELECT max(version) FROM pack_version WHERE pack = $1) WHERE name = $1",
        );
        point.bind(name).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn packs(&self, project: &str) -> Result<Vec<PackInfo>> {
        Ok(self.stored_packs(project).await?.into_iter().map(|pack| pack.info).collect())
    }

    /// A version that a report names can be read even after its pack is deleted.
    pub async fn pack(&self, name: &str, version: Option<i64>, project: &str) -> Result<PackDetails> {
        let current = match self.stored_pack(name, project).await {
            Err(Error::NotFound(_)) if version.is_some() => None,
            current => Some(current?.info),
        };
        let version = version.or(current.as_ref().map(|info| info.version)).unwrap_or(0);
        let key = one_line(name);
        let find =
            sqlx::query_as("SELECT description, text FROM pack_version WHERE pack = $1 AND version = $2");
        let found = find.bind(&*key).bind(version).fetch_optional(&self.database).await?;
        let (description, text) =
            found.ok_or_else(|| Error::NotFound(format!("The pack {name:?} has no version {version}.")))?;
        let list = sqlx::query_as(
            "SELECT version, created_at FROM pack_version WHERE pack = $1 ORDER BY version DESC",
        );
        let versions = list
            .bind(&*key)
            .fetch_all(&self.database)
            .await?
            .into_iter()
            .map(|(version, created_at)| PackVersion { version, created_at });
        let (builtin, enabled) = current.map_or((false, false), |info| (info.builtin, info.enabled));
        Ok(PackDetails {
            info: PackInfo { name: name.to_owned(), version, description, builtin, enabled },
            text,
            versions: versions.collect(),
        })
    }

    pub(crate) async fn named_packs(&self, names: &[String]) -> Result<Vec<Selection>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let stored = self.stored_packs("").await?;
        let all = || stored.iter().map(|pack| pack.info.name.as_str()).collect::<Vec<_>>().join(", ");
        if let Some(unknown) = names.iter().find(|name| stored.iter().all(|pack| pack.info.name != **name)) {
            return Err(Error::Invalid(format!("{} These exist: {}.", no_such_pack(unknown), all())));
        }
        Ok(stored
            .iter()
            .filter(|pack| names.contains(&pack.info.name))
            .map(|pack| pack.selection(true))
            .collect())
    }

    pub(crate) async fn packs_for(&self, capture: &Capture) -> Result<Vec<Selection>> {
        if !capture.rules.is_empty() {
            return self.named_packs(&capture.rules).await;
        }
        Ok(self
            .stored_packs(&capture.project)
            .await?
            .iter()
            .filter(|pack| pack.info.enabled)
            .map(|pack| pack.selection(false))
            .collect())
    }

    /// A team's packs in the versions that the report names, and the built-in ones as they are now.
    pub(crate) async fn packs_of_report(&self, capture: &Capture, report: &Report) -> Result<Vec<Selection>> {
        let stored = self.stored_packs(&capture.project).await?;
        let is_named = !capture.rules.is_empty();
        let mut packs = Vec::new();
        for run in &report.packs {
            match stored.iter().find(|pack| pack.info.builtin && pack.info.name == run.name) {
                Some(builtin) => packs.push(builtin.selection(is_named)),
                None => {
                    let text = self.pack(&run.name, run.version, &capture.project).await?.text;
                    packs.push(Selection { name: run.name.clone(), text, version: run.version, is_named });
                }
            }
        }
        Ok(packs)
    }

    /// Returns its name and description. `name` is only used for JSON, which has none of its own.
    pub(crate) async fn validate_pack(&self, name: &str, text: &str) -> Result<(String, String)> {
        Ok(self.workers.query(Task::Validate { name: name.to_owned(), text: text.to_owned() }).await?)
    }

    /// Stores a new pack or, with `may_replace`, a new version of the pack `name`. Returns the pack's name.
    pub async fn save_pack(&self, name: &str, text: &str, may_replace: bool) -> Result<String> {
        let (own_name, description) = self.validate_pack(name, text).await?;
        if own_name.is_empty() {
            return Err(Error::Invalid("Rule JSON has no name of its own. Give one with ?name=.".to_owned()));
        } else if may_replace && !name.is_empty() && own_name != name {
            return Err(Error::Invalid(format!(
                "The text names the pack {own_name:?}, not {name:?}. Save it as a new pack."
            )));
        }
        check_name("pack", &own_name)?;
        match self.stored_packs("").await?.into_iter().find(|pack| pack.info.name == own_name) {
            Some(known) if known.info.builtin => {
                return Err(Error::Conflict(format!(
                    "{own_name} is built in, and changes with the program. Save a copy under another name."
                )));
            }
            Some(_) if !may_replace => return Err(Error::PackExists(own_name)),
            Some(known) if known.text == text => {}
            _ => self.add_version(&own_name, &description, text, false).await?,
        }
        Ok(own_name)
    }

    pub async fn delete_pack(&self, name: &str) -> Result<()> {
        if self.stored_pack(name, "").await?.info.builtin {
            return Err(Error::Conflict(format!("{name} is built in. Disable it for a project instead.")));
        }
        Ok(sqlx::query("DELETE FROM pack WHERE name = $1")
            .bind(name)
            .execute(&self.database)
            .await
            .map(drop)?)
    }

    pub async fn enable_pack(&self, project: &str, name: &str, enabled: bool) -> Result<()> {
        check_name("project", project)?;
        self.stored_pack(name, project).await?;
        add_project(&self.database, project).await?;
        let switch = sqlx::query(
            "INSERT INTO project_pack (project, pack, enabled) VALUES ($1, $2, $3) ON CONFLICT (project, pack) DO UPDATE SET enabled = $3",
        );
        Ok(switch
            .bind(project)
            .bind(name)
            .bind(i64::from(enabled))
            .execute(&self.database)
            .await
            .map(drop)?)
    }

    /// Checks the captures again that ask for the pack, by name or by default. Returns how many.
    pub async fn rerun_pack(&self, name: &str, project: Option<&str>) -> Result<u64> {
        let mut projects = self.projects().await?;
        projects.retain(|known| project.is_none_or(|wanted| wanted == known.name));
        if projects.is_empty() {
            return Err(Error::NoSuchProject);
        }
        let mut count = 0;
        for project in projects {
            count += self.rerun_in_project(name, &project.name).await?;
        }
        Ok(count)
    }

    async fn rerun_in_project(&self, name: &str, project: &str) -> Result<u64> {
        let is_enabled = self.stored_pack(name, project).await?.info.enabled;
        let find = sqlx::query_as(
            "SELECT id, rules FROM capture WHERE project = $1 AND status != 'failed' AND deleted_at IS NULL ORDER BY created_at DESC",
        );
        let rows: Vec<(String, String)> = find.bind(project).fetch_all(&self.database).await?;
        let mut count = 0;
        for (id, rules) in rows {
            let named: Vec<String> = serde_json::from_str(&rules)?;
            if named.iter().any(|named| named == name) || (named.is_empty() && is_enabled) {
                // One that was deleted meanwhile, or asks for a pack that was, keeps what it has.
                match self.check_again(&id, None).await {
                    Err(Error::NoSuchCapture | Error::Invalid(_)) => {}
                    outcome => count += outcome.map(|()| 1)?,
                }
            }
        }
        Ok(count)
    }
}
