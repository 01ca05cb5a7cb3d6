use std::io;
use tracedock_capture::IndexError;

pub const FORMATS_READ: &str = "tracedock reads Perfetto traces, rocpd and .rpd databases, Nsight Systems' SQLite export, \
    Chrome trace JSON, XPlane profiles, counter or kernel CSV files (Nsight Compute, GPA, RenderDoc, RCP, rocprof), \
    .rgp files, and the logs of the Radeon Developer Panel \
    and CLIntercept, bare or in gzip, zstd, xz, zip, tar or a folder.";

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file cannot be read, in words that follow its name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("is empty. Check that the profiler exited cleanly, and copy the file again.")]
    Empty,
    #[error("is in no format that tracedock knows.")]
    Unknown,
    #[error("holds no capture{0}.")]
    NothingInside(String),
    #[error("is {what}, which tracedock does not read. {advice}")]
    UnsupportedFormat { what: &'static str, advice: &'static str },
    #[error("is the output of a profiler that recorded nothing: {0}")]
    NothingRecorded(String),
    #[error("is cut short: {0}. Copy it again once the profiler has exited.")]
    CutShort(String),
    #[error("is damaged: {0}. Copy or record it again.")]
    Damaged(String),
    #[error("is a link to {0}, which is missing. Put the file itself in its place.")]
    BrokenLink(String),
    #[error("is ambiguous: {0}")]
    Ambiguous(String),
    #[error(
        "cannot be exported: {0}. The nsys on the PATH must be no older than the one that recorded the report."
    )]
    NotExported(String),
    #[error("is past the limit of {limit}. If it is sound, raise {flag}.")]
    PastLimit { limit: String, flag: &'static str },
    #[error("cannot be read: {0}.")]
    Io(#[from] io::Error),
    #[error("cannot be imported: {0}")]
    Index(#[from] IndexError),
}

impl Error {
    /// Whether it ends the import, since no other file of the upload would fare better.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::Io(_) | Self::Index(_) | Self::PastLimit { .. })
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

#[derive(Debug, thiserror::Error)]
pub struct ImportError {
    pub(crate) file: String,
    pub(crate) error: Error,
}

impl ImportError {
    /// If so, the file is not to blame, and may be tried again.
    pub fn is_disk_full(&self) -> bool {
        matches!(&self.error, Error::Io(error) | Error::Index(IndexError::Io(error))
            if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
    }

    /// Whether the system refused a resource, as it does a thread that it has no stack for.
    pub fn is_resource_refused(&self) -> bool {
        matches!(&self.error, Error::Io(error) | Error::Index(IndexError::Io(error))
            if error.kind() == io::ErrorKind::WouldBlock)
    }
}

impl std::fmt::Display for ImportError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {}", self.file, self.error)?;
        if self.error.is_fatal()
            || matches!(self.error, Error::Ambiguous(_) | Error::NotExported(_) | Error::NothingRecorded(_))
        {
            return Ok(());
        }
        write!(out, "\n{FORMATS_READ}")
    }
}
