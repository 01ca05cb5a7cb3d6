//! What is worked out from an index on demand: answers for the panels, pinned results, and an export.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::worker::{Failure, Requester, Task};
use std::io::Read;
use tracedock_analysis::compare::{RunSummary, StepChoice};
use tracedock_analysis::timeline::Timeline;
use tracedock_capture::IndexError;
use tracedock_import::Packing;
use tracedock_shared::request::AnyRequest;
use tracedock_shared::timeline::ResultTrack;
use xxhash_rust::xxh3::xxh3_128;

const RESULT_PREFIX: &str = "result-";
const KEPT_RESULTS: usize = 64;

/// Perfetto unpacks gzip, but none of our other containers.
fn is_bare_or_gzip(path: &std::path::Path) -> std::io::Result<bool> {
    let mut head = Vec::new();
    std::fs::File::open(path)?.take(512).read_to_end(&mut head)?;
    if Packing::of(&head) == Some(Packing::Gzip) {
        head.clear();
        // A file that is cut short still has a head.
        let _ = flate2::read::GzDecoder::new(std::fs::File::open(path)?).take(512).read_to_end(&mut head);
    }
    Ok(Packing::of(&head).is_none())
}

impl Library {
    async fn key_for(&self, id: &str, text: &str) -> Result<u128> {
        let build = self.read_index(id, |index| Ok(index.manifest().build.clone())).await?;
        Ok(xxh3_128(format!("{build}{text}").as_bytes()))
    }

    /// The reply to a panel's request, as JSON.
    pub async fn panel(&self, requester: &Requester, id: &str, request: AnyRequest) -> Result<String> {
        let key = self.key_for(id, &serde_json::to_string(&request)?).await?;
        if let Some(answer) = self.answers.get(key) {
            return Ok(answer);
        }
        let task = |index| Task::Panel { index, request: request.clone() };
        let answer: String = self
            .with_part_of_index(id, async |index| Ok(self.workers.query(requester, task(index)).await?))
            .await?;
        self.answers.add(key, &answer);
        Ok(answer)
    }

    pub(crate) async fn run_summary(
        &self,
        requester: &Requester,
        id: &str,
        choice: StepChoice,
    ) -> Result<RunSummary> {
        let key = self.key_for(id, &serde_json::to_string(&choice)?).await?;
        if let Some(summary) = self.answers.get(key) {
            return Ok(serde_json::from_str(&summary)?);
        }
        let task = || Task::RunSummary { index: self.indexes.path(id), choice: choice.clone() };
        let summary: RunSummary =
            self.with_index(id, async |_| Ok(self.workers.query(requester, task()).await?)).await?;
        self.answers.add(key, &serde_json::to_string(&summary)?);
        Ok(summary)
    }

    pub async fn result_track(&self, requester: &Requester, id: &str, sql: &str) -> Result<ResultTrack> {
        let result = format!("{:032x}", self.key_for(id, sql).await?);
        self.index_result(requester, id, &result, sql).await?;
        let remember = sqlx::query(
            "INSERT INTO pinned_result (id, capture_id, statement) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        );
        remember.bind(&result).bind(id).bind(serde_json::to_string(sql)?).execute(&self.database).await?;
        let track = self
            .read_part(requester, id, Some(&result), |index| {
                Ok(index.outline()?.timed_tracks().next().cloned())
            })
            .await?;
        Ok(ResultTrack { id: result, track: track.unwrap_or_default() })
    }

    async fn index_result(&self, requester: &Requester, id: &str, result: &str, sql: &str) -> Result<()> {
        let destination = self.indexes.part(id, &format!("{RESULT_PREFIX}{result}"));
        if destination.exists() {
            return Ok(());
        }
        self.indexes.keep_newest(id, RESULT_PREFIX, KEPT_RESULTS);
        let task = || Task::IndexResult {
            index: self.indexes.path(id),
            sql: sql.to_owned(),
            destination: destination.clone(),
        };
        self.with_index(id, async |_| Ok(self.workers.query(requester, task()).await?)).await
    }

    /// Reads the index of a pinned result, or else the capture's own.
    pub async fn read_part<T: Send + 'static>(
        &self,
        requester: &Requester,
        id: &str,
        result: Option<&str>,
        read: impl Fn(&Timeline) -> Result<T, IndexError> + Clone + Send + 'static,
    ) -> Result<T> {
        let Some(result) = result else { return self.read_index(id, read).await };
        let result = format!("{:032x}", u128::from_str_radix(result, 16).map_err(|_| Error::Gone)?);
        let path = self.indexes.part(&self.capture(id).await?.id, &format!("{RESULT_PREFIX}{result}"));
        match self.indexes.read_at(path.clone(), read.clone()).await {
            Err(Failure::StaleIndex(_)) => self.indexes.remove_at(path.clone()).await,
            outcome => return Ok(outcome?),
        }
        let find =
            sqlx::query_scalar("SELECT statement FROM pinned_result WHERE id = $1 AND capture_id = $2");
        let statement: Option<String> = find.bind(&result).bind(id).fetch_optional(&self.database).await?;
        self.index_result(
            requester,
            id,
            &result,
            &serde_json::from_str::<String>(&statement.ok_or(Error::Gone)?)?,
        )
        .await?;
        Ok(self.indexes.read_at(path, read).await?)
    }

    /// The original where Perfetto reads it, since that has more than we import; else an export.
    pub async fn for_perfetto(&self, requester: &Requester, id: &str) -> Result<std::fs::File> {
        self.with_index(id, async |capture| {
            let original = self.original_of(capture).await?.path;
            if matches!(capture.format.as_deref(), Some("perfetto" | "chrome-json"))
                && is_bare_or_gzip(&original)?
            {
                return Ok(std::fs::File::open(original)?);
            }
            let file = tempfile::NamedTempFile::new_in(&self.scratch)?;
            let task = Task::Export { index: self.indexes.path(id), destination: file.path().to_owned() };
            self.workers.query::<()>(requester, task).await?;
            Ok(file.into_file())
        })
        .await
    }
}
