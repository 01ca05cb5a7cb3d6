//! The parts that pages are built from. `timeline` and `panels` share state only through `viewer`.

pub mod audit;
pub mod captures;
pub mod findings;
pub mod panels;
pub mod recheck;
pub mod revocation;
pub mod session;
pub mod timeline;
pub mod tokens;
pub mod top_bar;
pub mod uploads;
pub mod viewer;
