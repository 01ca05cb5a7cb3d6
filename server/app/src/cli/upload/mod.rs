//! Sends captures to a server, and reports their verdicts as `check` would.

mod output;
mod packing;
mod pipeline;

pub use packing::as_one_file;

use crate::cli::cache::export_reports;
use crate::cli::client::{Client, Failure};
use crate::cli::compare::{self, Method};
use crate::cli::console::{SERVER_FAILED, UNREADABLE};
use crate::cli::limits::ImportLimits;
use crate::cli::source::Source;
use anyhow::{Context, Result};
use clap::Args;
use output::{Outcome, Output};
use serde_json::json;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use tracedock_import::Input;
use tracedock_library::hash_rest;
use tracedock_shared::api::{Capture, Labels, parse_label};
use tracedock_shared::compare::{Comparison, Run};
use tracedock_shared::text::one_line;
use url::Url;

/// A pipeline may let an inconclusive comparison pass, so that must hide no failure.
const WORSE_AND_WORSE: [u8; 5] = [0, compare::INCONCLUSIVE, 1, UNREADABLE, SERVER_FAILED];

#[derive(Args)]
pub struct Upload {
    /// Each becomes one capture: a file, an archive, a folder, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// What the library calls the capture [default: the file's name]
    #[arg(long, conflicts_with = "split")]
    name: Option<String>,
    /// The server's address. The token is taken from TRACEDOCK_TOKEN
    #[arg(long, env = "TRACEDOCK_SERVER", value_name = "URL", value_parser = crate::network::parse_base_url)]
    server: Url,
    /// [default: the token's, or "default"]
    #[arg(long, env = "TRACEDOCK_PROJECT", value_name = "NAME")]
    project: Option<String>,
    /// GitHub Actions, GitLab CI and Jenkins give branch, commit and job by themselves
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_label)]
    label: Vec<(String, String)>,
    /// Run just these of the server's packs [default: the project's that apply]
    #[arg(long, value_name = "PACK")]
    rules: Vec<String>,
    /// Make a capture of each trace in an archive or folder
    #[arg(long)]
    split: bool,
    #[command(flatten)]
    output: Output,
    /// How often in a row a request is tried again
    #[arg(long, env = "TRACEDOCK_RETRIES", value_name = "COUNT", default_value_t = 5)]
    retries: u32,
    /// How long to wait for each verdict, and in all for a server that is busy
    #[arg(long, env = "TRACEDOCK_WAIT_SECONDS", value_name = "SECONDS", default_value_t = 7200)]
    wait_seconds: u64,
    /// Compare each capture with the project's latest good ones that have this label, and fail on a regression
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_label, help_heading = "Comparing")]
    compare_with: Vec<(String, String)>,
    /// The files are runs of one program, to be compared together
    #[arg(long, requires = "compare_with", help_heading = "Comparing")]
    repeats: bool,
    #[command(flatten)]
    method: Method,
    #[command(flatten)]
    import_limits: ImportLimits,
}

/// A file, or why one part of an archive is none.
type Named = (String, Result<File, String>);

fn status_of(name: &str, failure: &Failure) -> (u8, String) {
    let is_bad_input =
        matches!(failure, Failure::File(_) | Failure::Refused(reqwest::StatusCode::BAD_REQUEST, _));
    (if is_bad_input { UNREADABLE } else { SERVER_FAILED }, format!("{name}: {failure}"))
}

/// A summary only adds to the report, so its failure is no failure of the upload.
async fn summary(client: &Client, capture: &Capture) -> Option<String> {
    let text = client.get_text(&format!("captures/{}/summary?format=markdown", capture.id)).await;
    let note = |failure: &Failure| {
        eprintln!("note: {}", one_line(&format!("{} has no summary, since {failure}", capture.name)));
    };
    text.inspect_err(note).ok()
}

impl Upload {
    /// All are opened before any is sent, so that a mistyped name sends nothing.
    fn open_files(&self) -> Result<Vec<Named>> {
        let scratch = std::env::temp_dir();
        let mut files = Vec::new();
        for source in Source::open_all(self.files.iter())? {
            let Input { path, name } = source.input();
            let exported = export_reports(source.input(), &scratch)?;
            let path = exported.as_ref().map_or(path, |exported| &exported.path);
            if self.split {
                for part in tracedock_import::split(self.import_limits.get(), Input { path, name }, &scratch)?
                {
                    files.push((
                        part.name,
                        part.file
                            .map(File::open)
                            .map(|file| file.map_err(|error| error.to_string()))
                            .unwrap_or_else(Err),
                    ));
                }
            } else {
                let (name, file) =
                    as_one_file(path, &scratch).with_context(|| format!("{name} cannot be read"))?;
                files.push((self.name.clone().unwrap_or(name), Ok(file)));
            }
        }
        Ok(files)
    }

    async fn send(
        &self,
        client: &Client,
        name: &str,
        mut file: File,
        labels: &Labels,
    ) -> Result<String, Failure> {
        let mut metadata =
            vec![("filename".to_owned(), name.to_owned()), ("rules".to_owned(), self.rules.join(","))];
        metadata.extend(
            self.project
                .iter()
                .filter(|project| !project.is_empty())
                .map(|project| ("project".to_owned(), project.clone())),
        );
        metadata.extend(labels.iter().map(|(key, value)| (format!("label.{key}"), value.clone())));
        // The same command on the same bytes has the same key, so running it again resumes it, and adds nothing.
        let key = hash_rest(Sha256::new_with_prefix(json!(metadata).to_string()), &mut file)?;
        metadata.push(("key".to_owned(), key));
        client.upload(name, &mut file, &metadata).await
    }

    async fn outcomes(&self, client: &Client, files: Vec<Named>) -> Vec<Outcome> {
        let mut labels = pipeline::labels(|name| std::env::var(name).ok());
        labels.extend(self.label.iter().cloned());
        labels.retain(|_, value| !value.is_empty());
        let mut sent: Vec<(String, Result<String, _>)> = Vec::new();
        for (name, file) in files {
            let id = match (sent.last(), file) {
                (_, Err(cause)) => Err((UNREADABLE, cause)),
                (Some((_, Err((SERVER_FAILED, _)))), _) => {
                    Err((SERVER_FAILED, format!("{name} was not sent, after the failure before it.")))
                }
                (_, Ok(file)) => self
                    .send(client, &name, file, &labels)
                    .await
                    .map_err(|failure| status_of(&name, &failure)),
            };
            sent.push((name, id));
        }
        let mut outcomes = Vec::new();
        for (name, id) in sent {
            let verdict = async {
                let waited =
                    tokio::time::timeout(Duration::from_secs(self.wait_seconds), client.verdict(&id?)).await;
                let late = |_| {
                    (
                        SERVER_FAILED,
                        format!("{name} has no verdict after {} s (--wait-seconds).", self.wait_seconds),
                    )
                };
                waited.map_err(late)?.map_err(|failure| status_of(&name, &failure))
            };
            let (capture, report) = match verdict.await {
                Ok((capture, report)) => {
                    (Some(capture.clone()), report.ok_or((UNREADABLE, capture.error.unwrap_or_default())))
                }
                Err(message) => (None, Err(message)),
            };
            let summary = match &capture {
                Some(capture) if report.is_ok() && self.output.has_markdown() => {
                    summary(client, capture).await
                }
                _ => None,
            };
            outcomes.push(Outcome { name, capture, report, summary });
        }
        outcomes
    }

    /// Of the captures that could be read. A failure is an exit status and its cause.
    async fn comparisons(
        &self,
        client: &Client,
        outcomes: &[Outcome],
    ) -> Result<Vec<Comparison>, (u8, String)> {
        let read = outcomes.iter().filter(|outcome| outcome.report.is_ok() && !self.compare_with.is_empty());
        let captures: Vec<_> = read.filter_map(|outcome| outcome.capture.as_ref()).collect();
        let mut comparisons = Vec::new();
        for candidates in captures.chunks(if self.repeats { usize::MAX } else { 1 }) {
            let mut query = form_urlencoded::Serializer::new(String::new());
            query
                .extend_pairs(candidates.iter().map(|capture| ("candidate", &capture.id)))
                .extend_pairs(self.method.parameters());
            // No file of this command is the baseline of another.
            query.append_pair("before", &captures[0].id);
            query.extend_pairs(
                self.compare_with.iter().map(|(key, value)| ("label", format!("{key}={value}"))),
            );
            let mut comparison: Comparison = client
                .get(&format!("compare?{}", query.finish()))
                .await
                .map_err(|failure| status_of(&candidates[0].name, &failure))?;
            if comparison.candidate.is_empty() {
                comparison.candidate.extend(
                    candidates.iter().map(|capture| Run { name: capture.name.clone(), ..Run::default() }),
                );
            }
            comparisons.push(comparison);
        }
        Ok(comparisons)
    }

    pub fn run(self) -> Result<ExitCode> {
        let client = Client::new(&self.server, self.retries)?.with_retry_budget(self.wait_seconds);
        let files = self.open_files()?;
        let system = actix_web::rt::System::new();
        let outcomes = system.block_on(self.outcomes(&client, files));
        let compared = system.block_on(self.comparisons(&client, &outcomes));
        let comparisons = compared.as_deref().unwrap_or_default();
        self.output.write(&outcomes, comparisons, compared.as_ref().err())?;
        let statuses = outcomes.iter().map(Outcome::status).chain(comparisons.iter().map(compare::status));
        let statuses = statuses.chain(compared.as_ref().err().map(|(status, _)| *status));
        Ok(ExitCode::from(
            statuses
                .max_by_key(|status| WORSE_AND_WORSE.iter().position(|known| known == status))
                .unwrap_or(0),
        ))
    }
}
