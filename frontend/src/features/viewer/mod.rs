//! The state of an open capture, which the timeline and the panels share.

pub mod address;
mod span_input;
mod state;
mod watch;

pub use span_input::SpanInput;
pub use state::{Viewer, result_track, set_ready_attribute};
pub use watch::watch_capture;
