//! What one caller may ask of the server.

use super::problem::{ApiError, Result};
use actix_web::dev::{Payload, ServiceRequest};
use actix_web::error::PayloadError;
use actix_web::http::StatusCode;
use actix_web::web::Data;
use actix_web::{HttpMessage, HttpRequest};
use futures_util::{StreamExt, stream};
use governor::{DefaultKeyedRateLimiter, Quota};
use std::io;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use tracedock_library::Library;
use tracedock_library::accounts::Caller;

const REQUESTS_BETWEEN_CLEAN_UPS: u32 = 1 << 16;

pub struct RateLimit {
    upload_mb: u64,
    imports: u64,
    requests: NonZeroU32,
    pub stall_time: Duration,
    callers: DefaultKeyedRateLimiter<String>,
    served: AtomicU32,
}

fn too_many(detail: String, seconds: u32) -> ApiError {
    ApiError::new(StatusCode::TOO_MANY_REQUESTS, detail).with_header("retry-after", seconds)
}

impl RateLimit {
    pub fn new(upload_mb: u64, imports: u64, requests: NonZeroU32, stall_time: Duration) -> Self {
        let callers = DefaultKeyedRateLimiter::keyed(Quota::per_minute(requests));
        Self { upload_mb, imports, requests, stall_time, callers, served: AtomicU32::new(0) }
    }

    pub fn of(request: &HttpRequest) -> &Self {
        request.app_data::<Data<Self>>().expect("the server is made with its limits")
    }

    /// `caller` is the id of an account or token, or else an address.
    pub fn count_request(&self, caller: &String) -> Result<()> {
        if self.served.fetch_add(1, Relaxed).is_multiple_of(REQUESTS_BETWEEN_CLEAN_UPS) {
            self.callers.retain_recent();
        }
        self.callers.check_key(caller).map_err(|_| {
            let limit = self.requests.get();
            too_many(
                format!("You are past the limit of {limit} requests a minute (--max-requests). Slow down."),
                60_u32.div_ceil(limit),
            )
        })
    }

    pub fn check_upload_size(&self, bytes: u64) -> Result<()> {
        if bytes.div_ceil(1 << 20) <= self.upload_mb {
            return Ok(());
        }
        let detail = format!(
            "The upload is past the limit of {} MB (--max-upload-mb). Compress it, or ask the server's admin to raise that.",
            self.upload_mb
        );
        Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, detail))
    }

    pub async fn check_imports(&self, library: &Library, caller: &Caller) -> Result<()> {
        if library.count_imports_of(caller.id()).await? < self.imports {
            return Ok(());
        }
        let detail = format!(
            "You are at the limit of {} unfinished imports (--max-imports). Wait for one to end.",
            self.imports
        );
        Err(too_many(detail, 5))
    }
}

/// A body may take any time, so long as bytes keep coming.
pub fn end_stalled_body(request: &mut ServiceRequest) {
    let stall_time = RateLimit::of(request.request()).stall_time;
    let body = request.take_payload();
    let timed = stream::unfold(Some(body), move |body| async move {
        let mut body = body?;
        let Ok(chunk) = tokio::time::timeout(stall_time, body.next()).await else {
            let cause =
                format!("nothing arrived within the limit of {} s (--stall-seconds)", stall_time.as_secs());
            return Some((Err(PayloadError::Io(io::Error::new(io::ErrorKind::TimedOut, cause))), None));
        };
        Some((chunk?, Some(body)))
    });
    request.set_payload(Payload::Stream { payload: Box::pin(timed.fuse()) });
}
