//! Which packs check a capture. A capture refers to its packs by id, so a pack that reuses a name never stands in.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::packs::{Stored, sort_packs};
use tracedock_analysis::rules::Selection;
use tracedock_shared::api::Capture;
use tracedock_shared::report::Report;

/// For the column `capture.pack_ids`.
pub(crate) fn ids_as_json(packs: &[Stored]) -> Result<String> {
    Ok(serde_json::to_string(&packs.iter().map(|pack| &pack.id).collect::<Vec<_>>())?)
}

fn is_visible_in(pack: &Stored, project: &str) -> bool {
    pack.info.project.as_deref().is_none_or(|owner| owner == project)
}

fn cannot_run(name: &str, cause: &str) -> Error {
    Error::PackUnavailable(format!(
        "This capture is checked with the pack {name}, which {cause}. A check without that pack may give another verdict, so choose the capture's packs again."
    ))
}

impl Library {
    /// The pack that a name stands for in this capture, in whichever project, and deleted or not.
    pub(crate) async fn pack_of_capture(
        &self,
        capture_id: &str,
        name: &str,
        version: Option<i64>,
    ) -> Result<Option<Stored>> {
        let find = sqlx::query_scalar("SELECT pack_ids FROM capture WHERE id = $1").bind(capture_id);
        let ids: String = find.fetch_optional(&self.database).await?.ok_or(Error::NoSuchCapture)?;
        let ids: Vec<String> = serde_json::from_str(&ids)?;
        let find = sqlx::query(
            "SELECT pack.id, pack.name, builtin, pack_version.version, description, text, is_deleted, owner.name AS owner, 0 AS enabled
             FROM pack JOIN pack_version ON pack_id = pack.id LEFT JOIN project AS owner ON owner.id = project_id
             WHERE pack.name = $1 AND pack_version.version = CASE WHEN builtin = 1 THEN pack.version ELSE coalesce($2, pack.version) END
             ORDER BY owner.id IS NULL, pack.version DESC",
        );
        let rows = find.bind(name).bind(version).fetch_all(&self.database).await?;
        let namesakes = rows.iter().map(Stored::of).collect::<Result<Vec<_>>>()?;
        Ok(namesakes.into_iter().find(|pack| ids.contains(&pack.id)))
    }

    /// The packs that the capture asks for by name. Fails if its project cannot run all that its verdict rests on.
    async fn own_packs(&self, capture: &Capture) -> Result<Vec<Stored>> {
        if let Some(name) = capture.packs_left_behind.first() {
            return Err(cannot_run(name, "stayed behind when the capture was moved"));
        }
        let mut packs = Vec::new();
        for name in &capture.rules {
            match self.pack_of_capture(&capture.id, name, None).await? {
                Some(pack) if is_visible_in(&pack, &capture.project) => packs.push(pack),
                _ => return Err(cannot_run(name, "its project no longer has")),
            }
        }
        sort_packs(&mut packs);
        packs.dedup_by(|later, earlier| later.id == earlier.id);
        Ok(packs)
    }

    /// Before a capture is checked again with the packs that it has.
    pub(crate) async fn require_own_packs(&self, capture: &Capture) -> Result<()> {
        match self.own_packs(capture).await?.iter().find(|pack| pack.is_deleted) {
            Some(pack) => Err(cannot_run(&pack.info.name, "has been deleted")),
            None => Ok(()),
        }
    }

    /// For a job. A named pack still runs if it was deleted while the job waited. Default packs are recorded.
    pub(crate) async fn select_packs(&self, capture: &Capture) -> Result<Vec<Selection>> {
        let named = self.own_packs(capture).await?;
        if !named.is_empty() {
            return Ok(named.iter().map(|pack| pack.selection(true)).collect());
        }
        let mut packs = self.stored_packs(&capture.project).await?;
        packs.retain(|pack| pack.info.enabled);
        let record = sqlx::query("UPDATE capture SET pack_ids = $2 WHERE id = $1 AND rules = '[]'");
        record.bind(&capture.id).bind(ids_as_json(&packs)?).execute(&self.database).await?;
        Ok(packs.iter().map(|pack| pack.selection(false)).collect())
    }

    /// A team's packs in the versions that the report names, and the built-in ones as they are now. Another project's
    /// are left out.
    pub(crate) async fn packs_of_report(&self, capture: &Capture, report: &Report) -> Result<Vec<Selection>> {
        let is_named = !capture.rules.is_empty();
        let mut packs = Vec::new();
        for run in &report.packs {
            if let Some(pack) = self.pack_of_capture(&capture.id, &run.name, run.version).await?
                && is_visible_in(&pack, &capture.project)
            {
                packs.push(pack.selection(is_named));
            }
        }
        Ok(packs)
    }

    /// The names of the capture's packs that a check would no longer run after a move to `project`.
    pub(crate) async fn packs_missing_in(&self, capture: &Capture, project: &str) -> Result<Vec<String>> {
        let is_named = !capture.rules.is_empty();
        let mut names = capture.rules.clone();
        if !is_named && let Some(report) = self.stored_report(&capture.id, None).await? {
            names.extend(report.packs.into_iter().map(|run| run.name));
        }
        let there = self.stored_packs(project).await?;
        let runs_there = |pack: &Stored| {
            if is_named {
                is_visible_in(pack, project)
            } else {
                pack.is_deleted || there.iter().any(|other| other.id == pack.id && other.info.enabled)
            }
        };
        let mut missing = Vec::new();
        for name in names {
            if !self.pack_of_capture(&capture.id, &name, None).await?.as_ref().is_some_and(runs_there) {
                missing.push(name);
            }
        }
        Ok(missing)
    }
}
