//! The indexes are a cache: one that is missing, damaged or outdated is rebuilt while its reader waits.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::worker::{Failure, Requester, Task};
use std::path::PathBuf;
use tracedock_analysis::timeline::Timeline;
use tracedock_capture::IndexError;
use tracedock_shared::api::{Capture, CaptureStatus};
use tracedock_shared::query::{QueryRequest, QueryResult};

impl Library {
    async fn indexed(&self, id: &str) -> Result<Capture> {
        let capture =
            self.wait_for(id, |status| status.has_index() || status == CaptureStatus::Failed).await?;
        match capture.error {
            Some(error) => Err(Error::Conflict(error)),
            None => Ok(capture),
        }
    }

    async fn rebuilding_if_stale<T>(&self, id: &str, work: impl AsyncFn(&Capture) -> Result<T>) -> Result<T> {
        let attempt = async || {
            let capture = self.indexed(id).await?;
            // The order of use decides what the cache keeps. A full disk must not keep anyone from reading.
            let _ = self.indexes.touch(id);
            work(&capture).await
        };
        match attempt().await {
            Err(Error::Worker(Failure::StaleIndex(_))) => {
                self.rebuild_index(id).await?;
                attempt().await
            }
            outcome => outcome,
        }
    }

    pub(crate) async fn with_index<T>(
        &self,
        id: &str,
        work: impl AsyncFn(&Capture) -> Result<T>,
    ) -> Result<T> {
        self.rebuilding_if_stale(id, async |capture| {
            self.fetch_index(id).await?;
            work(capture).await
        })
        .await
    }

    /// For work that mostly reads little, and so need not wait for a whole index from the store. It is given the
    /// index's folder, and may be run many times.
    pub(crate) async fn with_part_of_index<T>(
        &self,
        id: &str,
        work: impl AsyncFn(PathBuf) -> Result<T>,
    ) -> Result<T> {
        self.rebuilding_if_stale(id, async |_| {
            if let Some(build) = self.missing_build(id).await? {
                if let Some(answer) = self.work_on_pieces(id, &build, &work).await? {
                    return Ok(answer);
                }
                self.fetch_index(id).await?;
            }
            work(self.indexes.path(id)).await
        })
        .await
    }

    /// For our own code, whose cost is bounded. What users write goes to a worker.
    pub async fn read_index<T: Send + 'static>(
        &self,
        id: &str,
        read: impl Fn(&Timeline) -> Result<T, IndexError> + Clone + Send + 'static,
    ) -> Result<T> {
        self.with_part_of_index(id, async |index| Ok(self.indexes.read_at(index, read.clone()).await?)).await
    }

    pub async fn query(&self, requester: &Requester, id: &str, request: QueryRequest) -> Result<QueryResult> {
        let task = |capture: &Capture| Task::Query {
            index: self.indexes.path(&capture.id),
            request: request.clone(),
        };
        self.with_index(id, async |capture| Ok(self.workers.query(requester, task(capture)).await?)).await
    }
}
