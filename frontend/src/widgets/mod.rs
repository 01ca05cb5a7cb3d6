//! Controls and charts, which know no API route.

mod badge;
pub mod chart;
mod dialog;
pub mod flame;
pub mod flame_layout;
mod form;
pub mod markdown;
mod message;
mod mutation;
pub mod name;
pub mod parts;
pub mod plot;
mod remote;
pub mod theme;

pub use badge::{badge, status_badge, verdict_badge};
pub use dialog::Dialog;
pub use form::{choices, on_submit, options, secret, select};
pub use message::{alert, error_text, note, note_with_code, with_code};
pub use mutation::Mutation;
pub use remote::Remote;
