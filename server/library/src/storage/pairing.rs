//! Ties a database to its store. A server that used another store would fail every capture whose job it took.

use super::store::{Store, original_key};
use crate::random::random_id;
use anyhow::{Result, bail};
use sqlx::AnyPool;

/// Stands for the id while a database from before there were markers has not found its originals.
const UNCLAIMED: &str = "unclaimed";

/// An empty file. Each library has its own, so a backup can be restored beside the library that it came from.
fn marker_key(store_id: &str) -> String {
    format!("libraries/{store_id}")
}

async fn store_id(database: &AnyPool) -> Result<Option<String>> {
    Ok(sqlx::query_scalar("SELECT store_id FROM installation").fetch_one(database).await?)
}

/// Whether the store has one of the latest originals. `None` for a library without any.
async fn has_an_original(database: &AnyPool, store: &Store) -> Result<Option<bool>> {
    let find = sqlx::query_scalar(
        "SELECT sha256 FROM capture WHERE status != 'failed' ORDER BY created_at DESC LIMIT 20",
    );
    let hashes: Vec<String> = find.fetch_all(database).await?;
    for sha256 in &hashes {
        if store.has(&original_key(sha256)).await? {
            return Ok(Some(true));
        }
    }
    Ok(if hashes.is_empty() { None } else { Some(false) })
}

async fn mark(store: &Store, store_id: &str) -> Result<()> {
    Ok(store.put(&marker_key(store_id), store.spool_file()?.into_temp_path()).await?)
}

/// Fails unless this is the database's store. A database that has none yet takes this one.
pub async fn require_own_store(database: &AnyPool, store: &Store) -> Result<()> {
    if store_id(database).await?.is_none() {
        let id = random_id();
        if has_an_original(database, store).await? != Some(false) {
            mark(store, &id).await?;
            let claim = sqlx::query("UPDATE installation SET store_id = $1 WHERE store_id IS NULL").bind(&id);
            if claim.execute(database).await?.rows_affected() == 0 {
                store.delete(&marker_key(&id)).await?;
            }
        }
    }
    let key = marker_key(store_id(database).await?.as_deref().unwrap_or(UNCLAIMED));
    if !store.has(&key).await? {
        bail!(
            "this is not the store of this database. Give every server on one database the same --store. If the originals \
             have been moved here, or are lost, make the empty file {key} in this store."
        );
    }
    Ok(())
}
