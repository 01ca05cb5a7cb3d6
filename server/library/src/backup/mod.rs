//! Backing up, restoring and verifying a library.

mod archive;
mod location;
mod verify;

pub use archive::Held;
pub use location::Location;
