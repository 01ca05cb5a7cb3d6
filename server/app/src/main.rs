//! The `tracedock` program: its commands, its server, and the workers that the server starts.

mod allocator;
mod cli;
mod http;
mod network;
mod oidc;
mod preview;
mod summary;
mod wording;
mod worker;

fn main() -> std::process::ExitCode {
    network::prepare_tls();
    // Shells allow 1,024 open files, which a server's connections or the parts of an archive may exceed.
    let _ = rlimit::increase_nofile_limit(1 << 16);
    cli::run()
}
