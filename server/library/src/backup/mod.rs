//! Backing up, restoring and verifying a library.

mod archive;
mod location;
mod restore;
mod rows;
mod verify;

pub use archive::OriginalCounts;
pub use location::Location;
