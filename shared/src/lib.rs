//! What the server and the viewer both speak. Nothing here does I/O, so all of it builds for WASM.
//!
//! ```
//! use tracedock_shared::{Timestamp, TimeRange, view::ViewState};
//!
//! let range = TimeRange { start: Timestamp(1_000), end: Timestamp(5_000) };
//! let view = ViewState { range: Some(range), ..ViewState::default() };
//! assert_eq!(view.to_query(), "v=2&t=1000_5000");
//! assert_eq!(ViewState::from_query("v=2&t=1000_5000"), Ok(view));
//! ```

pub mod api;
pub mod arrangement;
pub mod bottlenecks;
pub mod color;
pub mod compare;
pub mod diagnosis;
pub mod envelope;
mod event;
mod folding;
pub mod insight;
pub mod layout;
pub mod markdown;
pub mod names;
pub mod query;
pub mod report;
pub mod request;
pub mod team;
pub mod text;
pub mod tile;
mod time;
pub mod timeline;
pub mod units;
pub mod varint;
pub mod view;
pub mod viewport;

pub use event::EventRef;
pub use time::{TimeRange, Timestamp};
