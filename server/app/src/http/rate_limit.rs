//! What one caller may ask of the server.

use super::lowest_rate::LowestRate;
use super::problem::{ApiError, Result};
use actix_web::HttpRequest;
use actix_web::http::StatusCode;
use actix_web::web::Data;
use governor::{DefaultKeyedRateLimiter, Quota};
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const REQUESTS_BETWEEN_CLEAN_UPS: u32 = 1 << 16;

pub struct RateLimit {
    upload_mb: u64,
    requests: NonZeroU32,
    pub lowest_rate: LowestRate,
    callers: DefaultKeyedRateLimiter<String>,
    served: AtomicU32,
}

impl RateLimit {
    pub fn new(upload_mb: u64, requests: NonZeroU32, lowest_rate: LowestRate) -> Self {
        let callers = DefaultKeyedRateLimiter::keyed(Quota::per_minute(requests));
        Self { upload_mb, requests, lowest_rate, callers, served: AtomicU32::new(0) }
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
            let detail =
                format!("You are past the limit of {limit} requests a minute (--max-requests). Slow down.");
            ApiError::new(StatusCode::TOO_MANY_REQUESTS, detail)
                .with_header("retry-after", 60_u32.div_ceil(limit))
        })
    }

    pub fn upload_bytes(&self) -> u64 {
        self.upload_mb.saturating_mul(1 << 20)
    }

    pub fn check_upload_size(&self, bytes: u64) -> Result<()> {
        if bytes <= self.upload_bytes() {
            return Ok(());
        }
        let detail = format!(
            "The upload is past the limit of {} MB (--max-upload-mb). Compress it, or ask the server's admin to raise that.",
            self.upload_mb
        );
        Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, detail))
    }
}
