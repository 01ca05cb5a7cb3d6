//! A library without a server.

use crate::storage::{Store, database, make_data_folder};
use anyhow::{Context, Result};
use sqlx::AnyPool;
use std::path::Path;

/// Where a library is, for the commands that work on it without a server.
pub struct Location {
    pub database: AnyPool,
    pub(super) store: Store,
}

impl Location {
    pub(super) async fn schema_version(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(&self.database).await?)
    }

    pub async fn open(database: Option<&str>, store: Option<&str>, data: &Path) -> Result<Self> {
        make_data_folder(data)
            .with_context(|| format!("the data folder {} cannot be used", data.display()))?;
        Ok(Self {
            database: database::connect(database, &data.canonicalize()?).await?,
            store: Store::open(store, data, "backup")?,
        })
    }
}
