//! Talks to a server, and tries again where a connection breaks.

use base64::prelude::*;
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use std::cell::Cell;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::time::Duration;
use tracedock_shared::api::{Capture, Problem};
use tracedock_shared::report::Report;
use tracedock_shared::text::one_line;
use url::Url;

const CHUNK_BYTES: u64 = 16 << 20;
/// Halved down to this for a proxy that refuses large bodies, or a slow line.
const MIN_CHUNK_BYTES: u64 = 512 << 10;
const REQUEST_TIME: Duration = Duration::from_secs(300);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Trying again may help.
    #[error("{0}")]
    Transient(String),
    /// With how long the server asks to wait.
    #[error("the server is busy: {1}")]
    Busy(Duration, String),
    #[error("the server refused: {1}")]
    Refused(StatusCode, String),
    #[error("it cannot be read: {0}")]
    File(#[from] std::io::Error),
}

pub struct Client {
    http: reqwest::Client,
    server: Url,
    token: Option<String>,
    retries: u32,
    /// What is left of the time that it waits for a busy server.
    retry_budget: Cell<Duration>,
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn not_tracedock() -> Failure {
    Failure::Refused(StatusCode::OK, "its answer is not tracedock's. Check --server.".to_owned())
}

impl Client {
    /// With the token in `TRACEDOCK_TOKEN`, if any.
    pub fn new(server: &Url, retries: u32) -> anyhow::Result<Self> {
        let token = std::env::var("TRACEDOCK_TOKEN")
            .ok()
            .map(|token| token.trim().to_owned())
            .filter(|token| !token.is_empty());
        Ok(Self {
            http: crate::network::client(server).read_timeout(REQUEST_TIME).build()?,
            server: server.clone(),
            token,
            retries,
            retry_budget: Cell::new(REQUEST_TIME),
        })
    }

    pub fn with_retry_budget(self, seconds: u64) -> Self {
        Self { retry_budget: Cell::new(Duration::from_secs(seconds)), ..self }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self
            .http
            .request(method, format!("{}/api/v1/{path}", self.server.as_str().trim_end_matches('/')));
        self.token.iter().fold(request, RequestBuilder::bearer_auth).header("Tus-Resumable", "1.0.0")
    }

    fn unreachable(&self, error: &reqwest::Error) -> Failure {
        let cause =
            std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source()).last();
        Failure::Transient(format!(
            "{} cannot be reached: {}",
            self.server,
            cause.map(ToString::to_string).unwrap_or_default()
        ))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let response = request.send().await.map_err(|error| self.unreachable(&error))?;
        let status = response.status();
        let moved_to = header(&response, "location").map(str::to_owned);
        if status.is_success() {
            return Ok(response);
        }
        let asked = header(&response, "retry-after").and_then(|seconds| seconds.parse().ok());
        let detail = response
            .json::<Problem>()
            .await
            .map_or_else(|_| format!("it answered {status}. Check --server."), |problem| problem.detail);
        Err(match status {
            StatusCode::UNAUTHORIZED if self.token.is_none() => {
                Failure::Refused(status, "it needs a token. Put one in TRACEDOCK_TOKEN.".to_owned())
            }
            StatusCode::TOO_MANY_REQUESTS => {
                Failure::Busy(Duration::from_secs(asked.unwrap_or(1).max(1)), detail)
            }
            // The server has dropped what it had, and the same upload would only fill its disk again.
            StatusCode::INSUFFICIENT_STORAGE => Failure::Refused(status, detail),
            _ if status.is_redirection() => Failure::Refused(
                status,
                format!("it has moved to {}. Correct --server.", moved_to.unwrap_or_default()),
            ),
            _ if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT => {
                Failure::Transient(format!("the server failed: {detail}"))
            }
            _ => Failure::Refused(status, detail),
        })
    }

    /// Counts failures in a row, and gives the last one back once they are too many.
    async fn pause(&self, failures: &mut u32, failure: Failure) -> Result<(), Failure> {
        let pause = match failure {
            Failure::Busy(pause, _) if pause <= self.retry_budget.get() => {
                self.retry_budget.update(|left| left - pause);
                pause
            }
            Failure::Transient(_) if *failures < self.retries => {
                *failures += 1;
                (FIRST_PAUSE * (1 << (*failures - 1).min(10))).min(MAX_PAUSE)
            }
            _ => return Err(failure),
        };
        eprintln!("note: {}; trying again", one_line(&failure.to_string()));
        tokio::time::sleep(pause).await;
        Ok(())
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        serde_json::from_str(&self.get_text(path).await?).map_err(|_| not_tracedock())
    }

    pub async fn get_text(&self, path: &str) -> Result<String, Failure> {
        let mut failures = 0;
        loop {
            let attempt = async {
                self.send(self.request(Method::GET, path))
                    .await?
                    .bytes()
                    .await
                    .map_err(|error| self.unreachable(&error))
            };
            match attempt.await {
                Ok(bytes) => return String::from_utf8(bytes.into()).map_err(|_| not_tracedock()),
                Err(failure) => self.pause(&mut failures, failure).await?,
            }
        }
    }

    pub async fn download(&self, path: &str, file: &mut File) -> Result<(), Failure> {
        let mut failures = 0;
        loop {
            let attempt = async {
                let mut response = self.send(self.request(Method::GET, path)).await?;
                file.set_len(0).and_then(|()| file.rewind())?;
                while let Some(chunk) = response.chunk().await.map_err(|error| self.unreachable(&error))? {
                    file.write_all(&chunk)?;
                }
                Ok(())
            };
            match attempt.await {
                Ok(()) => return Ok(()),
                Err(failure) => self.pause(&mut failures, failure).await?,
            }
        }
    }

    /// Returns the capture's id. `metadata` holds a key, by which the server finds an upload that has begun.
    pub async fn upload(
        &self,
        name: &str,
        file: &mut File,
        metadata: &[(String, String)],
    ) -> Result<String, Failure> {
        let pairs: Vec<_> =
            metadata.iter().map(|(key, value)| format!("{key} {}", BASE64_STANDARD.encode(value))).collect();
        let size = file.metadata()?.len();
        let mut failures = 0;
        let mut chunk_bytes = CHUNK_BYTES;
        let mut upload = None::<(String, u64)>;
        let style = ProgressStyle::with_template(
            "{msg} {wide_bar} {binary_bytes} of {binary_total_bytes}, {eta} left",
        );
        let bar = ProgressBar::new(size)
            .with_message(one_line(name).into_owned())
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        loop {
            let request = match &upload {
                None => self
                    .request(Method::POST, "uploads")
                    .header("Upload-Length", size)
                    .header("Upload-Metadata", pairs.join(","))
                    .body(""),
                Some((id, offset)) => {
                    let mut chunk = Vec::new();
                    file.seek(SeekFrom::Start(*offset))?;
                    if Read::by_ref(file)
                        .take(chunk_bytes.min(size.saturating_sub(*offset)))
                        .read_to_end(&mut chunk)?
                        == 0
                    {
                        return Err(std::io::Error::other("it became shorter while it was sent").into());
                    }
                    let request = self
                        .request(Method::PATCH, &format!("uploads/{id}"))
                        .header("Upload-Offset", *offset);
                    request
                        .header("Content-Type", "application/offset+octet-stream")
                        .timeout(REQUEST_TIME)
                        .body(chunk)
                }
            };
            match self.send(request).await {
                Ok(response) => {
                    if let Some(capture) = header(&response, "tracedock-capture") {
                        bar.finish_and_clear();
                        return Ok(capture.to_owned());
                    }
                    let created = header(&response, "location")
                        .and_then(|location| location.rsplit('/').next())
                        .map(str::to_owned);
                    let offset = header(&response, "upload-offset")
                        .and_then(|offset| offset.parse().ok())
                        .ok_or_else(not_tracedock)?;
                    failures = if offset > bar.position() { 0 } else { failures };
                    bar.set_position(offset);
                    upload = Some((created.or(upload.map(|(id, _)| id)).ok_or_else(not_tracedock)?, offset));
                }
                Err(failure) => {
                    let was_sending = upload.take().is_some();
                    let failure = match failure {
                        Failure::Refused(StatusCode::CONFLICT, detail) if was_sending => {
                            Failure::Transient(detail)
                        }
                        Failure::Refused(StatusCode::PAYLOAD_TOO_LARGE, _)
                            if was_sending && chunk_bytes > MIN_CHUNK_BYTES =>
                        {
                            chunk_bytes /= 2;
                            continue;
                        }
                        other => other,
                    };
                    chunk_bytes = (chunk_bytes >> u8::from(was_sending)).max(MIN_CHUNK_BYTES);
                    self.pause(&mut failures, failure).await?;
                }
            }
        }
    }

    /// It asks again and again, since a proxy would cut one long request. A capture that failed has no report.
    pub async fn verdict(&self, id: &str) -> Result<(Capture, Option<Report>), Failure> {
        let mut pause = Duration::from_millis(100);
        let line = ProgressBar::new_spinner();
        loop {
            let capture: Capture = self.get(&format!("captures/{id}")).await?;
            if capture.status.is_settled() {
                let report = if capture.error.is_none() {
                    Some(self.get(&format!("captures/{id}/report")).await?)
                } else {
                    None
                };
                return Ok((capture, report));
            }
            let percent = capture.progress.map(|percent| format!(", {percent}%")).unwrap_or_default();
            line.set_message(format!("{}: {}{percent}", one_line(&capture.name), capture.status.as_str()));
            tokio::time::sleep(pause).await;
            pause = (pause * 3 / 2).min(Duration::from_secs(2));
        }
    }
}
