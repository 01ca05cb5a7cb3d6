//! What handlers share to read a request and to answer it.

use super::problem::{ApiError, Result};
use actix_web::http::StatusCode;

/// Runs work that must not be left half done when its caller hangs up.
pub async fn detached<T: 'static>(work: impl Future<Output = Result<T>> + 'static) -> Result<T> {
    actix_web::rt::spawn(work)
        .await
        .map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
}

/// Whatever the content type says: `curl -d` calls everything a form.
pub fn json_body<T: serde::de::DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| {
        ApiError::new(StatusCode::BAD_REQUEST, format!("The body is not the JSON expected: {error}."))
    })
}

/// Names a download. The name is the user's, so it is encoded in full.
pub fn attachment(name: &str) -> (&'static str, String) {
    let plain: String = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() || matches!(c, '.' | '-') { c } else { '_' })
        .collect();
    let exact = percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
    ("Content-Disposition", format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{exact}"))
}
