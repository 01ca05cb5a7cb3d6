use std::io;

pub type Result<T, E = IndexError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("the index cannot be read or written: {0}. Check the free space and permissions of its folder.")]
    Io(#[from] io::Error),
    #[error("the index is damaged ({0}). Try again: it is rebuilt from the original.")]
    Damaged(&'static str),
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
            Self::Damaged(_) | Self::Outdated => true,
        }
    }
}
