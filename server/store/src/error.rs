use serde::{Deserialize, Serialize};
use std::io;

pub type Result<T, E = IndexError> = std::result::Result<T, E>;

/// Where in an index a checked run of bytes starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChunkPlace {
    pub segment: u32,
    pub offset: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("the index cannot be read or written: {0}. Check the free space and permissions of its folder.")]
    Io(#[from] io::Error),
    #[error("the index is damaged ({0}). Try again: it is rebuilt from the original.")]
    Damaged(&'static str),
    /// The bytes are damaged, or have not been fetched yet.
    #[error("the index is damaged (a checksum does not match). Try again: it is rebuilt from the original.")]
    Mismatch(ChunkPlace),
    #[error(
        "the index was built by another version of tracedock. Try again: it is rebuilt from the original."
    )]
    Outdated,
}

impl IndexError {
    /// Whether importing the original again would help.
    pub fn needs_rebuild(&self) -> bool {
        match self {
            Self::Io(error) => error.kind() == io::ErrorKind::NotFound,
            Self::Damaged(_) | Self::Mismatch(_) | Self::Outdated => true,
        }
    }
}
