//! Keeps room inside SQLite's own files. On a full disk people can then still sign in, delete and purge, which all write.

use crate::error::Result;
use crate::library::Library;

/// Well above the size at which the log is used again from its start.
const RESERVE_BYTES: i64 = 4 << 20;

impl Library {
    /// A failure is only logged, so that a server starts on a disk that is full.
    pub(crate) async fn keep_reserve(&self) {
        if let Err(error) = self.refill_reserve().await {
            tracing::warn!(%error, "the database has no room in reserve for a full disk");
        }
    }

    /// SQLite shrinks neither file. Rows that are written and dropped leave free pages in the database, and a log that is
    /// long enough for later commits.
    async fn refill_reserve(&self) -> Result<()> {
        let mut connection = self.database.acquire().await?;
        if connection.backend_name() != "SQLite" {
            return Ok(());
        }
        let state = sqlx::query_as(
            "SELECT freelist_count * page_size, file FROM pragma_freelist_count, pragma_page_size, pragma_database_list
             WHERE name = 'main'",
        );
        let (free_bytes, file): (i64, String) = state.fetch_one(&mut *connection).await?;
        let log_bytes = std::fs::metadata(format!("{file}-wal")).map_or(0, |log| log.len() as i64);
        if free_bytes.min(log_bytes) >= RESERVE_BYTES / 2 {
            return Ok(());
        }
        // Two commits, since pages that are freed by the transaction that took them are never written.
        let fill = format!(
            "CREATE TABLE IF NOT EXISTS reserve AS SELECT zeroblob({RESERVE_BYTES}); DROP TABLE IF EXISTS reserve"
        );
        sqlx::raw_sql(sqlx::AssertSqlSafe(fill)).execute(&mut *connection).await?;
        Ok(())
    }
}
