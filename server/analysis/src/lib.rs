//! SQL, rules and findings over an indexed capture. Nothing here knows a file's layout.
//!
//! ```
//! use std::sync::Arc;
//! use tracedock_analysis::{Limits, Sql};
//! use tracedock_capture::{CaptureBuilder, Event, Nesting};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let mut builder = CaptureBuilder::create(&folder.path().join("index"))?;
//! let thread = builder.add_thread(7, None);
//! let track = builder.thread_track(thread, Nesting::ByTime);
//! builder.slice(track, 1_000, 5_000, Event::default());
//!
//! let sql = Sql::new(Arc::new(builder.finish("example")?), Limits::default())?;
//! assert_eq!(sql.rows("SELECT sum(dur) FROM slice")?, [[4_000]]);
//! # Ok(()) }
//! ```

pub mod compare;
mod formula;
pub mod insight;
mod rates;
mod reasons;
pub mod rules;
mod sql;
pub mod timeline;

pub use formula::{Formula, FormulaError};
pub use sql::{Limits, Sql, SqlError, schema};
