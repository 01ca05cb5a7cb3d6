//! Import issues that several formats share.

use tracedock_capture::IssueKind;

pub const TRUNCATED: IssueKind =
    IssueKind::loss("truncated", "The file is cut off, and what followed is lost");
pub const DAMAGED: IssueKind = IssueKind::loss("damaged", "The file is damaged");
pub const UNREAD: IssueKind = IssueKind::info("unread", "Not read");
pub const NO_TIME: IssueKind = IssueKind::loss("malformed_event", "Events with no usable time were skipped");
pub const RECORDS_DROPPED: IssueKind = IssueKind::loss("records_dropped", "The profiler lost records");
pub const ENVIRONMENT: IssueKind = IssueKind::warning(
    "environment_stored",
    "The original file holds the process's environment variables, which may include secrets. tracedock does not \
     read them, but whoever downloads the original gets them",
);
pub const MISSING_NAME: IssueKind =
    IssueKind::warning("missing_name", "Events point to a name that the database lacks");
pub const BUFFER_FULL: IssueKind =
    IssueKind::loss("buffer_full", "The profiler's buffer was full, and events were dropped");
pub const PROFILER_ERROR: IssueKind = IssueKind::warning("profiler_error", "The profiler reported an error");
pub const PROFILER_NOTE: IssueKind = IssueKind::info("profiler_note", "The profiler noted");
pub const NO_GPU_ACTIVITY: IssueKind =
    IssueKind::warning("no_gpu_activity", "The trace has no GPU activity, although the program used a GPU");
