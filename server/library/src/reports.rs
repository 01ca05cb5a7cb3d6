//! Every report that a capture has had is kept, with the versions of the packs that made it.

use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::worker::{Requester, Task};
use sqlx::{Any, Transaction};
use tracedock_analysis::rules::Selection;
use tracedock_shared::api::{CaptureStatus, ReportInfo};
use tracedock_shared::report::Report;

pub async fn add(
    transaction: &mut Transaction<'_, Any>,
    capture_id: &str,
    report: &Report,
    version: &str,
) -> Result<()> {
    let mark = sqlx::query("UPDATE capture SET report_version = $2 WHERE id = $1");
    mark.bind(capture_id).bind(version).execute(&mut **transaction).await?;
    sqlx::query(
        "INSERT INTO report (capture_id, number, body, created_at)
         SELECT $1, coalesce(max(number), 0) + 1, $2, $3 FROM report WHERE capture_id = $1",
    )
    .bind(capture_id)
    .bind(serde_json::to_string(report)?)
    .bind(now_ms())
    .execute(&mut **transaction)
    .await?;
    Ok(())
}

impl Library {
    /// Without a number, the current one: this waits for a check that is under way.
    pub async fn report(&self, id: &str, number: Option<i64>) -> Result<Report> {
        let capture = if number.is_some() {
            self.capture(id).await?
        } else {
            self.wait_for(id, CaptureStatus::is_settled).await?
        };
        if number.is_none()
            && let Some(error) = capture.error
        {
            return Err(Error::Conflict(error));
        }
        self.stored_report(id, number)
            .await?
            .ok_or_else(|| Error::NotFound("The capture has no such report.".to_owned()))
    }

    pub(crate) async fn stored_report(&self, id: &str, number: Option<i64>) -> Result<Option<Report>> {
        let find = sqlx::query_scalar(
            "SELECT body FROM report WHERE capture_id = $1 AND number = coalesce($2, number) ORDER BY number DESC LIMIT 1",
        );
        let body: Option<String> = find.bind(id).bind(number).fetch_optional(&self.database).await?;
        Ok(body.as_deref().map(serde_json::from_str).transpose()?)
    }

    /// The newest first.
    pub async fn reports(&self, id: &str) -> Result<Vec<ReportInfo>> {
        let find = sqlx::query_as(
            "SELECT number, created_at, body FROM report WHERE capture_id = $1 ORDER BY number DESC",
        );
        let rows: Vec<(i64, i64, String)> =
            find.bind(self.capture(id).await?.id).fetch_all(&self.database).await?;
        let info = |(number, created_at, body): (_, _, String)| {
            let Report { verdict, packs, .. } = serde_json::from_str(&body)?;
            Ok(ReportInfo { number, created_at, verdict, packs })
        };
        rows.into_iter().map(info).collect()
    }

    /// Runs a pack that need not be stored, and stores nothing.
    pub async fn try_pack(
        &self,
        requester: &Requester,
        id: &str,
        name: &str,
        text: String,
    ) -> Result<Report> {
        let (name, _) = self.validate_pack(requester, name, &text).await?;
        self.run_packs(requester, id, vec![Selection { name, text, version: None, is_named: true }]).await
    }

    /// What stored packs say of a capture, without changing its verdict.
    pub async fn preview_report(&self, requester: &Requester, id: &str, names: &[String]) -> Result<Report> {
        let project = self.capture(id).await?.project;
        let packs = self.named_packs(&project, names).await?;
        self.run_packs(requester, id, packs.iter().map(|pack| pack.selection(true)).collect()).await
    }

    async fn run_packs(&self, requester: &Requester, id: &str, packs: Vec<Selection>) -> Result<Report> {
        self.with_index(id, async |capture| {
            let original = self.original_of(capture).await?;
            let index = self.indexes.path(&capture.id);
            Ok(self.workers.query(requester, Task::Check { original, index, packs: packs.clone() }).await?)
        })
        .await
    }
}
