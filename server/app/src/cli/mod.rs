//! The command line. Results go to stdout; progress and logs to stderr.

mod cache;
mod check;
mod checked;
mod client;
mod compare;
mod comparison;
mod console;
mod devices;
mod export;
mod junit;
mod limits;
mod markdown;
mod parquet;
mod query;
mod serve;
mod source;
mod storage;
mod summary;
mod text;
mod upload;

use clap::{CommandFactory, Parser, Subcommand};
use console::{UNREADABLE, print};
use std::process::ExitCode;
use tracedock_shared::text::one_line;

/// Says whether a GPU or CPU profiling capture can be trusted, and shows it.
#[derive(Parser)]
#[command(
    name = "tracedock",
    version,
    after_help = "Exit status: 0 passed, 1 a rule failed or a regression, 2 wrong usage or unreadable input, 3 inconclusive, 4 the server failed or refused."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the dashboard
    Serve(Box<serve::Serve>),
    /// Say on one screen whether a capture can be trusted, and where its time goes
    Summary(summary::Summary),
    /// Validate a capture, with no server
    Check(check::Check),
    /// Run one read-only SQL statement over a capture
    Query(query::Query),
    /// Say what got slower or faster, and whether that is beyond noise
    Compare(compare::Compare),
    /// Write a capture out as a Perfetto trace, a CSV table or Parquet files
    Export(export::Export),
    /// Send captures to a server, and wait for their verdicts
    Upload(upload::Upload),
    /// Add an account, or reset its password
    Account(storage::AccountCommand),
    /// Write the database and the originals to one file
    Backup(storage::Archive),
    /// Fill an empty library, of any kind, from a backup
    Restore(storage::Archive),
    /// Check each stored original against its hash
    Verify(storage::Verify),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    #[command(hide = true)]
    Man { folder: std::path::PathBuf },
    /// Do the server's imports and queries, as its child process
    #[command(hide = true)]
    Worker,
}

pub fn run() -> ExitCode {
    let command = Cli::parse().command;
    let outcome = devices::load().and_then(|()| match command {
        Command::Serve(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Summary(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Check(command) => command.run(),
        Command::Query(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Compare(command) => command.run(),
        Command::Export(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Upload(command) => command.run(),
        Command::Account(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Backup(command) => command.back_up(),
        Command::Restore(command) => command.restore(),
        Command::Verify(command) => command.run(),
        Command::Completions { shell } => completions(shell).map(|()| ExitCode::SUCCESS),
        Command::Man { folder } => man_pages(&folder).map(|()| ExitCode::SUCCESS),
        Command::Worker => crate::worker::serve_parent().map(|()| ExitCode::SUCCESS),
    });
    outcome.unwrap_or_else(|error| {
        // Some errors repeat their source in their own words.
        let mut causes: Vec<_> = error.chain().map(ToString::to_string).collect();
        causes.dedup_by(|inner, outer| outer.contains(inner.as_str()));
        let lines: Vec<_> = causes.join(": ").lines().map(|line| one_line(line).into_owned()).collect();
        eprintln!("error: {}", lines.join("\n"));
        ExitCode::from(UNREADABLE)
    })
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tracedock", &mut script);
    Ok(print(&String::from_utf8(script)?)?)
}

fn man_pages(folder: &std::path::Path) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder)?;
    Ok(clap_mangen::generate_to(Cli::command(), folder)?)
}
