//! What the list shows of each capture. It is stored when the capture is measured, so that a list reads no report.

use crate::error::Result;
use crate::jobs;
use crate::library::Library;
use sqlx::{Any, Transaction};
use tracedock_shared::api::{Capture, CaptureStatus, Finding, Gate, Highlights};
use tracedock_shared::report::Report;
use tracedock_shared::text::shortened;

const MAX_MESSAGE: usize = 300;
/// Nearly every database draws this warning, so it tells no runs apart.
const ENVIRONMENT_RULE: &str = "integrity/no-stored-environment";

/// The most severe one. Among those, a cause comes before the results that no cause explains.
pub fn first_finding(report: &Report) -> Option<Finding> {
    let causes = report.causes.iter().filter_map(|cause| {
        let explained = report.results.iter().filter(|result| cause.explains(result));
        Some((explained.map(|result| result.severity).min()?, &cause.message))
    });
    let (about_sharing, mut others): (Vec<_>, Vec<_>) =
        report.unexplained().into_iter().partition(|result| result.full_id() == ENVIRONMENT_RULE);
    if others.is_empty() {
        others = about_sharing;
    }
    let others = others.into_iter().map(|result| (result.severity, &result.message));
    let (severity, message) = causes.chain(others).min_by_key(|(severity, _)| *severity)?;
    Some(Finding { severity, message: shortened(message, MAX_MESSAGE).into_owned() })
}

pub(crate) async fn store(
    transaction: &mut Transaction<'_, Any>,
    capture_id: &str,
    highlights: &Highlights,
    version: &str,
) -> Result<()> {
    let insert = sqlx::query(
        "INSERT INTO highlights (capture_id, version, body) SELECT id, $2, $3 FROM capture WHERE id = $1
         ON CONFLICT (capture_id) DO UPDATE SET version = $2, body = $3",
    );
    insert
        .bind(capture_id)
        .bind(version)
        .bind(serde_json::to_string(highlights)?)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}

impl Library {
    /// A list is still of use where this fails, as it does on a full disk.
    pub(crate) async fn measure_later(&self, captures: &[Capture]) {
        for capture in captures {
            if capture.status == CaptureStatus::Ready
                && capture.highlights.is_none()
                && let Err(error) = jobs::enqueue_in_background(&self.database, &capture.id).await
            {
                tracing::warn!(%error, "the captures of a list cannot be measured");
                return;
            }
        }
    }

    /// A pipeline still gets its result where this fails.
    pub async fn record_gate(&self, id: &str, gate: &Gate) {
        let update = async {
            let update = sqlx::query("UPDATE capture SET gate = $2 WHERE id = $1");
            update.bind(id).bind(serde_json::to_string(gate)?).execute(&self.database).await?;
            Result::<()>::Ok(())
        };
        if let Err(error) = update.await {
            tracing::warn!(capture = id, %error, "the gate's result is not stored");
        }
    }
}
