//! Every error is `application/problem+json`.

use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::{StatusCode, header};
use actix_web::middleware::Next;
use actix_web::{HttpResponse, ResponseError};
use tracedock_library::Error;
use tracedock_library::worker::Failure;
use tracedock_shared::api::Problem;

const CONTENT_TYPE: &str = "application/problem+json";

pub type Result<T = HttpResponse, E = ApiError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[error("{detail}")]
pub struct ApiError {
    status: StatusCode,
    detail: String,
    line: Option<usize>,
    code: Option<&'static str>,
    header: Option<(&'static str, String)>,
}

impl ApiError {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into(), line: None, code: None, header: None }
    }

    pub fn with_header(self, name: &'static str, value: impl ToString) -> Self {
        Self { header: Some((name, value.to_string())), ..self }
    }
}

pub fn bad_request(detail: impl Into<String>) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, detail)
}

impl From<prometheus::Error> for ApiError {
    fn from(error: prometheus::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let (status, line) = match &error {
            Error::NotFound(_) | Error::NoSuchCapture | Error::NoSuchProject => (StatusCode::NOT_FOUND, None),
            Error::Unauthorized(detail) => {
                return Self::new(StatusCode::UNAUTHORIZED, *detail)
                    .with_header("www-authenticate", "Bearer");
            }
            Error::TooManyAttempts(minutes) => {
                return Self::new(StatusCode::TOO_MANY_REQUESTS, error.to_string())
                    .with_header("retry-after", 60 * minutes);
            }
            Error::TooManyImports(_) => {
                return Self::new(StatusCode::TOO_MANY_REQUESTS, error.to_string())
                    .with_header("retry-after", 5);
            }
            Error::OverQuota(_) => (StatusCode::PAYLOAD_TOO_LARGE, None),
            _ if error.is_disk_full() => {
                tracing::error!(%error, "a request failed");
                let detail = "The server's disk is full, and nothing was stored. Try again once its admin has made room.";
                return Self::new(StatusCode::INSUFFICIENT_STORAGE, detail);
            }
            // Their own words name hosts and buckets, which are for the log.
            Error::Database(_) | Error::Store(_) => {
                tracing::error!(%error, "a request failed");
                let part = if matches!(error, Error::Store(_)) { "store" } else { "database" };
                return Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    format!("The server's {part} failed, and its log says why. Try again."),
                );
            }
            Error::Forbidden(_) => (StatusCode::FORBIDDEN, None),
            Error::Invalid(_) | Error::PackUnavailable(_) => (StatusCode::BAD_REQUEST, None),
            Error::Conflict(_) | Error::Stale(_) | Error::PackExists(_) | Error::OriginalLost => {
                (StatusCode::CONFLICT, None)
            }
            Error::Worker(Failure::Interrupted(_) | Failure::Killed(_)) => {
                (StatusCode::SERVICE_UNAVAILABLE, None)
            }
            Error::Gone => (StatusCode::GONE, None),
            Error::Worker(Failure::Refused(_)) => (StatusCode::UNPROCESSABLE_ENTITY, None),
            Error::Worker(Failure::Pack { line, .. }) => (StatusCode::UNPROCESSABLE_ENTITY, Some(*line)),
            _ => {
                tracing::error!(%error, "a request failed");
                (StatusCode::INTERNAL_SERVER_ERROR, None)
            }
        };
        Self { status, detail: error.to_string(), line, code: error.code(), header: None }
    }
}

impl ResponseError for ApiError {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        let title = self.status.canonical_reason().unwrap_or("Error").to_owned();
        let problem = Problem {
            title,
            status: self.status.as_u16(),
            detail: self.detail.clone(),
            line: self.line,
            code: self.code.map(str::to_owned),
        };
        let mut response = HttpResponse::build(self.status);
        self.header.clone().map(|header| response.insert_header(header));
        response.content_type(CONTENT_TYPE).json(problem)
    }
}

/// Puts the framework's own errors, such as an unknown route or a bad parameter, into that form too.
pub async fn explain_bare_errors(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, actix_web::Error> {
    let response = next.call(request).await?;
    let status = response.status();
    if status.as_u16() < 400
        || response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == CONTENT_TYPE)
    {
        return Ok(response.map_into_boxed_body());
    }
    let no_route =
        || format!("There is no route for {} {}.", response.request().method(), response.request().path());
    let detail = response.response().error().map_or_else(no_route, ToString::to_string);
    Ok(response.error_response(ApiError::new(status, detail)))
}
