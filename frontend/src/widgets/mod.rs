//! Controls and charts, which know no API route.

mod badge;
pub mod chart;
mod dialog;
mod draft;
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

pub use badge::{badge, outcome_badge, severity_badge, status_badge, verdict_badge};
pub use dialog::Dialog;
pub use draft::Draft;
pub use form::{choices, on_submit, options, secret, select};
pub use message::{Offer, alert, error_text, error_with, note, note_with_code, notice, with_code};
pub use mutation::{Mutation, ignore_repeated_input};
pub use remote::Remote;
