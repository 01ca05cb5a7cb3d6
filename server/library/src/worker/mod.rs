//! What users send is worked on in child processes, which are killed at their time or memory limit. A worker is this
//! same program, run with the argument `worker`.

mod pool;
mod protocol;
mod slots;

pub(crate) use pool::Pool;
pub use pool::WORKER_DEVICES;
pub use protocol::{Failure, OUT_OF_MEMORY, Original, PANICKED, Reply, Request, Summary, Task};
pub use slots::Requester;
