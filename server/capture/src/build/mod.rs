//! Writes an index. Importers hand events over in any order; nesting and flows are worked out at the end.

mod builder;
mod draft;
mod events;
mod finish;
mod flows;
mod lanes;
mod nester;
mod rows;
mod stacks;

pub use builder::CaptureBuilder;
pub use draft::{Draft, Extension, StandIns};
pub use events::Event;
pub use flows::{FlowId, FlowRole};
pub use rows::Binding;
