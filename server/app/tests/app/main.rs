//! The real binary, through its command line and HTTP.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

/// Runs each function on SQLite and, where `TRACEDOCK_TEST_POSTGRES` names a server, on PostgreSQL.
macro_rules! on_each_database {
    ($($test:ident),* $(,)?) => {
        mod each_database {
            $(#[test] fn $test() {
                crate::server::Server::on_each_database().for_each(super::$test);
            })*
        }
    };
}

mod captures;
mod commands;
mod packs;
mod safety;
mod server;
mod sharing;
