//! Chooses the job that runs next, and leases it from the database. No caller and no project gets all the runners.

use crate::clock::now_ms;
use crate::error::Result;
use crate::library::Library;
use crate::random::random_id;
use sqlx::Row;
use sqlx::any::AnyRow;

/// An import uses every core, but a second lets a small capture pass a large one, and a third is kept for someone else.
pub const RUNNERS: usize = 3;

pub struct Job {
    pub capture_id: String,
    pub token: String,
    pub runs_rules: bool,
    pub is_background: bool,
    pub attempts: i64,
    pub worker_kills: i64,
}

/// The jobs of one uploader in one project.
struct Queue {
    project_id: String,
    uploader: String,
    is_background: bool,
    /// On this server.
    running: i64,
    /// When the oldest job that waits was added.
    waiting_since: Option<i64>,
}

impl Queue {
    fn of(row: &AnyRow) -> Result<Self> {
        Ok(Self {
            project_id: row.try_get("project_id")?,
            uploader: row.try_get("owner")?,
            is_background: row.try_get::<i64, _>("is_background")? == 1,
            running: row.try_get("running")?,
            waiting_since: row.try_get("waiting_since")?,
        })
    }
}

/// Whoever has the least running goes first. Background jobs go last, one at a time.
fn next_queue(queues: &[Queue]) -> Option<&Queue> {
    let running = |is_counted: &dyn Fn(&Queue) -> bool| -> i64 {
        queues.iter().filter(|queue| is_counted(queue)).map(|queue| queue.running).sum()
    };
    let rank = |queue: &Queue| {
        let waiting_since = queue.waiting_since?;
        let of_project = running(&|other| !other.is_background && other.project_id == queue.project_id);
        let of_uploader = running(&|other| !other.is_background && other.uploader == queue.uploader);
        let has_room = if queue.is_background {
            running(&|other| other.is_background) == 0
        } else {
            of_project.max(of_uploader) < RUNNERS as i64 - 1
        };
        if has_room { Some((queue.is_background, of_project, of_uploader, waiting_since)) } else { None }
    };
    queues
        .iter()
        .filter_map(|queue| Some((rank(queue)?, queue)))
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, queue)| queue)
}

impl Library {
    /// Hands this server's jobs to the other servers, or to the next start.
    pub async fn release_jobs(&self) -> Result<()> {
        let release = sqlx::query("UPDATE job SET leased_until = 0 WHERE server = $1").bind(&self.server_id);
        release.execute(&self.database).await?;
        Ok(())
    }

    pub(crate) async fn claim(&self) -> Result<Option<Job>> {
        let _one_at_a_time = self.claiming.lock().await;
        let now = now_ms();
        let find = sqlx::query(
            "SELECT project_id, coalesce(uploader, '') AS owner, is_background,
                    count(CASE WHEN server = $1 AND leased_until >= $2 THEN 1 END) AS running,
                    min(CASE WHEN leased_until < $2 THEN job.created_at END) AS waiting_since
             FROM job JOIN capture ON capture.id = capture_id GROUP BY 1, 2, 3",
        );
        let rows = find.bind(&self.server_id).bind(now).fetch_all(&self.database).await?;
        let queues = rows.iter().map(Queue::of).collect::<Result<Vec<_>>>()?;
        let Some(queue) = next_queue(&queues) else { return Ok(None) };
        let token = random_id();
        let claimed = sqlx::query(
            "UPDATE job SET token = $1, server = $2, leased_until = $3, attempts = attempts + 1
             WHERE leased_until < $4 AND capture_id = (
               SELECT capture_id FROM job JOIN capture ON capture.id = capture_id
               WHERE leased_until < $4 AND project_id = $5 AND coalesce(uploader, '') = $6 AND is_background = $7
               ORDER BY job.created_at LIMIT 1)
             RETURNING capture_id, runs_rules, attempts, worker_kills",
        )
        .bind(&token)
        .bind(&self.server_id)
        .bind(now + self.lease_ms)
        .bind(now)
        .bind(&queue.project_id)
        .bind(&queue.uploader)
        .bind(i64::from(queue.is_background))
        .fetch_all(&self.database)
        .await?;
        let Some(row) = claimed.first() else { return Ok(None) };
        Ok(Some(Job {
            capture_id: row.try_get("capture_id")?,
            token,
            runs_rules: row.try_get::<i64, _>("runs_rules")? == 1,
            is_background: queue.is_background,
            attempts: row.try_get("attempts")?,
            worker_kills: row.try_get("worker_kills")?,
        }))
    }

    /// Puts a job back, for any server to take once the delay is over.
    pub(crate) async fn postpone(&self, job: &Job, delay_ms: i64, worker_kills: i64) -> Result<()> {
        let update = sqlx::query(
            "UPDATE job SET server = NULL, leased_until = $2, worker_kills = $3 WHERE token = $1",
        );
        update.bind(&job.token).bind(now_ms() + delay_ms).bind(worker_kills).execute(&self.database).await?;
        Ok(())
    }
}
