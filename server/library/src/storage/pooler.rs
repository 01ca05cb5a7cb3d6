//! Finds out at the start whether a pooler in front of PostgreSQL is set up so that the driver can work through it.

use anyhow::Result;
use sqlx::AnyPool;

const PROTOCOL_VIOLATION: &str = "08P01";
const UNKNOWN_STATEMENT: &str = "26000";
const DUPLICATE_STATEMENT: &str = "42P05";

const SET_POOL_MODE: &str = "the pooler in front of the database does not keep prepared statements. In PgBouncer, set \
     `pool_mode = session`, or `pool_mode = transaction` with `max_prepared_statements = 200` in version 1.21 or later";

/// For an error in connecting. The driver always sends this parameter, and through `sqlx::Any` it cannot be told not to.
pub fn remedy_for(error: &sqlx::Error) -> Option<&'static str> {
    if error.as_database_error()?.message().contains("extra_float_digits") {
        return Some(
            "the pooler refused the connection. In PgBouncer, set `ignore_startup_parameters = extra_float_digits`",
        );
    }
    None
}

/// The transaction takes the server's connection that the first client has just given back, if the pooler shares those.
async fn use_statement_across_transactions(pool: &AnyPool) -> sqlx::Result<()> {
    let statement = || sqlx::query("SELECT $1").bind(1_i64);
    let mut first = pool.acquire().await?;
    statement().execute(&mut *first).await?;
    let mut second = pool.begin().await?;
    statement().execute(&mut *second).await?;
    statement().execute(&mut *first).await?;
    second.commit().await
}

/// Otherwise requests would fail at random, or run another client's statement.
pub async fn require_prepared_statements(pool: &AnyPool) -> Result<()> {
    let Err(error) = use_statement_across_transactions(pool).await else { return Ok(()) };
    let code = error.as_database_error().and_then(|error| error.code());
    if matches!(code.as_deref(), Some(PROTOCOL_VIOLATION | UNKNOWN_STATEMENT | DUPLICATE_STATEMENT)) {
        return Err(anyhow::Error::from(error).context(SET_POOL_MODE));
    }
    Err(anyhow::Error::from(error).context("the database cannot be reached; check --database"))
}
