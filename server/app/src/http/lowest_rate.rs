//! Cuts off a caller that sends or reads too slowly.

use actix_web::HttpMessage;
use actix_web::dev::{Payload, ServiceRequest};
use actix_web::error::PayloadError;
use actix_web::web::Bytes;
use futures_util::{Stream, StreamExt, stream};
use std::error::Error;
use std::io;
use std::time::{Duration, Instant};

/// A caller may fall behind `kb_per_second` by `stall_time`.
#[derive(Clone, Copy)]
pub struct LowestRate {
    pub kb_per_second: u32,
    pub stall_time: Duration,
}

impl LowestRate {
    fn time_for(self, bytes: usize) -> Duration {
        Duration::from_secs_f64(bytes as f64 / 1024.0 / f64::from(self.kb_per_second))
    }

    fn error(self) -> io::Error {
        let cause = format!(
            "the transfer fell {} s (--stall-seconds) behind {} KB a second (--min-rate-kb)",
            self.stall_time.as_secs(),
            self.kb_per_second
        );
        io::Error::new(io::ErrorKind::TimedOut, cause)
    }

    /// Only the time spent waiting for the caller counts. A fast start saves up no more than `stall_time`.
    pub fn enforce_on_body(self, request: &mut ServiceRequest) {
        let timed =
            stream::unfold(Some((request.take_payload(), self.stall_time)), move |state| async move {
                let (mut body, credit) = state?;
                let start = Instant::now();
                let Ok(chunk) = tokio::time::timeout(credit, body.next()).await else {
                    return Some((Err(PayloadError::Io(self.error())), None));
                };
                let chunk = chunk?;
                let earned = self.time_for(chunk.as_ref().map_or(0, Bytes::len));
                let credit = (credit + earned).saturating_sub(start.elapsed()).min(self.stall_time);
                Some((chunk, Some((body, credit))))
            });
        request.set_payload(Payload::Stream { payload: Box::pin(timed.fuse()) });
    }

    /// The socket's buffers ask for bytes in bursts, so a download is held to its average.
    pub fn enforce_on_download<E: Error + 'static>(
        self,
        bytes: impl Stream<Item = Result<Bytes, E>>,
    ) -> impl Stream<Item = Result<Bytes, Box<dyn Error>>> {
        let mut deadline = Instant::now() + self.stall_time;
        bytes.map(move |chunk| {
            if Instant::now() > deadline {
                return Err(self.error().into());
            }
            let chunk = chunk?;
            deadline += self.time_for(chunk.len());
            Ok(chunk)
        })
    }
}
