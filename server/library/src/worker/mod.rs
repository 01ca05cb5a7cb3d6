//! What users send is worked on in child processes, which are killed at their time or memory limit. A worker is this
//! same program, run with the argument `worker`.

mod pool;
mod protocol;

pub(crate) use pool::Pool;
pub use protocol::{Failure, Original, Reply, Request, Summary, Task};
