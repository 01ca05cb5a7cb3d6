//! The real binary, through its command line and HTTP.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

/// Makes two tests of each function, which takes a `Storage` or a `Server`: on SQLite with a folder, and on PostgreSQL
/// with S3.
macro_rules! on_each_set_up {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn on_sqlite() {
                super::$test(crate::storage::Storage::default().into());
            }

            #[test]
            #[ignore = "needs the PostgreSQL and S3 that scripts/test starts"]
            fn on_postgres() {
                super::$test(crate::storage::Storage::shared().into());
            }
        }
    )*};
}

mod access;
mod accounts;
mod capture_packs;
mod captures;
mod client;
mod cluster;
mod commands;
mod compare;
mod devices;
mod fairness;
mod faults;
mod folder;
mod hostile;
mod library;
mod limits;
mod manual;
mod neighbours;
mod nsys_report;
mod operation;
mod originals;
mod packs;
mod parquet;
mod projects;
mod promises;
mod relay;
mod releases;
mod revocation;
mod safety;
mod server;
mod sharing;
mod single_sign_on;
mod stops;
mod storage;
mod summary;
mod team;
mod trends;
mod upload;
