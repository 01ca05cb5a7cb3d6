//! Sends captures to a server, and reports their verdicts as `check` would.

mod packing;
mod pipeline;

pub use packing::as_one_file;

use super::check::{Checked, Format};
use super::client::{Client, Failure};
use super::compare::{self, Method};
use super::comparison;
use super::{UNREADABLE, junit, markdown, print, text, unless_closed};
use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use tracedock_import::Input;
use tracedock_shared::api::{Capture, Labels, parse_label};
use tracedock_shared::compare::{Comparison, Run};
use tracedock_shared::report::{Report, Verdict};
use tracedock_shared::text::one_line;
use url::Url;

/// The server could not be reached, refused the caller, or failed.
const SERVER_FAILED: u8 = 4;
/// A pipeline may let an inconclusive comparison pass, so that must hide no failure.
const WORSE_AND_WORSE: [u8; 5] = [0, compare::INCONCLUSIVE, 1, UNREADABLE, SERVER_FAILED];

#[derive(Args)]
pub struct Upload {
    /// Each becomes one capture: a file, an archive or a folder
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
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
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also append Markdown to this file, such as a job's summary
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// How often in a row a request is tried again
    #[arg(long, env = "TRACEDOCK_RETRIES", value_name = "COUNT", default_value_t = 5)]
    retries: u32,
    /// How long to wait for each verdict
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
    import_limits: super::ImportLimits,
}

/// A file, or why one part of an archive is none.
type Named = (String, Result<File, String>);

/// What became of one file.
struct Outcome {
    name: String,
    capture: Option<Capture>,
    /// Or the exit status, and why there is none.
    report: Result<Report, (u8, String)>,
}

impl Outcome {
    fn status(&self) -> u8 {
        self.report
            .as_ref()
            .map_or_else(|(status, _)| *status, |report| u8::from(report.verdict == Verdict::Fail))
    }

    /// A file with no report fails like a rule, so that a job's summary does not leave it out.
    fn checked(&self) -> Checked {
        let report = self.report.clone().unwrap_or_else(|(_, cause)| {
            let (results, causes, packs, start_ts) = Default::default();
            Report {
                format: "not checked".to_owned(),
                verdict: Verdict::Fail,
                results,
                causes,
                packs,
                notes: vec![cause],
                start_ts,
            }
        });
        Checked {
            name: self.name.clone(),
            url: self.capture.as_ref().map(|capture| capture.url.clone()),
            report,
        }
    }
}

fn status_of(name: &str, failure: &Failure) -> (u8, String) {
    let is_own_fault =
        matches!(failure, Failure::File(_) | Failure::Refused(reqwest::StatusCode::BAD_REQUEST, _));
    (if is_own_fault { UNREADABLE } else { SERVER_FAILED }, format!("{name}: {failure}"))
}

impl Upload {
    /// All are opened before any is sent, so that a mistyped name sends nothing.
    fn open_files(&self) -> Result<Vec<Named>> {
        let (scratch, mut files) = (std::env::temp_dir(), Vec::new());
        for path in &self.files {
            let name = path.display().to_string();
            if self.split {
                for part in tracedock_import::split_within(
                    self.import_limits.get(),
                    Input { path, name: &name },
                    &scratch,
                )? {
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
                files.push((name, Ok(file)));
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
        let (mut key, mut chunk) = (Sha256::new_with_prefix(json!(metadata).to_string()), vec![0; 1 << 20]);
        while let length @ 1.. = file.read(&mut chunk)? {
            key.update(&chunk[..length]);
        }
        metadata.push(("key".to_owned(), hex::encode(key.finalize())));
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
                Err(fault) => (None, Err(fault)),
            };
            outcomes.push(Outcome { name, capture, report });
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
        let (captures, mut comparisons): (Vec<_>, _) =
            (read.filter_map(|outcome| outcome.capture.as_ref()).collect(), Vec::new());
        for candidates in captures.chunks(if self.repeats { usize::MAX } else { 1 }) {
            let mut query = form_urlencoded::Serializer::new(String::new());
            query
                .extend_pairs(candidates.iter().map(|capture| ("candidate", &capture.id)))
                .extend_pairs(self.method.parameters());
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
        let (client, files, system) =
            (Client::new(&self.server, self.retries)?, self.open_files()?, actix_web::rt::System::new());
        let outcomes = system.block_on(self.outcomes(&client, files));
        let compared = system.block_on(self.comparisons(&client, &outcomes));
        let comparisons = compared.as_deref().unwrap_or_default();
        for (_, cause) in
            outcomes.iter().filter_map(|outcome| outcome.report.as_ref().err()).chain(compared.as_ref().err())
        {
            eprintln!("error: {}", cause.lines().map(one_line).collect::<Vec<_>>().join("\n"));
        }
        for outcome in outcomes
            .iter()
            .filter(|outcome| outcome.report.as_ref().is_ok_and(|report| report.format == "bundle"))
        {
            eprintln!(
                "note: {} holds several captures, which were checked as one. --split checks each by itself.",
                one_line(&outcome.name)
            );
        }
        let checked: Vec<_> = outcomes.iter().map(Outcome::checked).collect();
        let summary = comparisons
            .iter()
            .map(comparison::markdown)
            .chain(checked.iter().map(markdown::render))
            .collect::<Vec<_>>()
            .join("\n");
        match self.format {
            Format::Text => {
                let arrived = checked
                    .iter()
                    .zip(&outcomes)
                    .filter(|(_, outcome)| outcome.report.is_ok())
                    .map(|(own, _)| own)
                    .map(|own| text::render(own, false))
                    .chain(comparisons.iter().map(|own| comparison::text(own, false)));
                unless_closed(anstream::stdout().write_all(arrived.collect::<Vec<_>>().join("\n").as_bytes()))
            }
            Format::Json => {
                let entry = |own: &Outcome| {
                    let (url, error) = (
                        own.capture.as_ref().map(|capture| &capture.url),
                        own.report.as_ref().err().map(|(_, cause)| cause),
                    );
                    json!({"name": own.name, "url": url, "capture": own.capture, "report": own.report.as_ref().ok(), "error": error})
                };
                let worst = checked.iter().map(|own| own.report.verdict).max();
                print(&format!(
                    "{:#}\n",
                    json!({"verdict": worst, "captures": outcomes.iter().map(entry).collect::<Vec<_>>(), "comparisons": comparisons})
                ))
            }
            Format::Junit => print(&junit::render(&checked, comparisons)),
            Format::Markdown => print(&summary),
        }?;
        let unwritable = |path: &Path| format!("{} cannot be written", path.display());
        if let Some(path) = &self.junit {
            std::fs::write(path, junit::render(&checked, comparisons)).with_context(|| unwritable(path))?;
        }
        if let Some(path) = &self.summary {
            File::options()
                .create(true)
                .append(true)
                .open(path)
                .and_then(|mut file| writeln!(file, "{summary}"))
                .with_context(|| unwritable(path))?;
        }
        let statuses = outcomes.iter().map(Outcome::status).chain(comparisons.iter().map(compare::status));
        let statuses = statuses.chain(compared.as_ref().err().map(|(status, _)| *status));
        Ok(ExitCode::from(
            statuses
                .max_by_key(|status| WORSE_AND_WORSE.iter().position(|known| known == status))
                .unwrap_or(0),
        ))
    }
}
