//! The `tracedock` program: its commands, its server, and the workers that the server starts.

mod cli;
mod http;
mod library;
mod preview;
mod worker;

/// Names the code that writes indexes. One of any other version is rebuilt.
const INDEX_VERSION: &str = env!("INDEX_VERSION");

fn main() -> std::process::ExitCode {
    cli::run()
}
