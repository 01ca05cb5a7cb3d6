//! The real binary, through its command line and HTTP.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

/// Runs each function on SQLite with a folder and, where `scripts/test` has started them, on PostgreSQL with S3.
macro_rules! on_each_set_up {
    ($($test:ident),* $(,)?) => {
        mod each_set_up {
            $(#[test] fn $test() {
                crate::storage::Storage::each().for_each(|storage| super::$test(crate::server::Server::on(&storage, &[])));
            })*
        }
    };
}

mod access;
mod accounts;
mod captures;
mod client;
mod cluster;
mod commands;
mod compare;
mod faults;
mod folder;
mod hostile;
mod library;
mod limits;
mod manual;
mod operation;
mod originals;
mod packs;
mod parquet;
mod promises;
mod relay;
mod releases;
mod safety;
mod server;
mod sharing;
mod storage;
mod team;
mod upload;
