//! The flags that bound what a statement, a capture or a caller may cost.

use crate::http::{LowestRate, RateLimit};
use clap::{Args, value_parser};
use std::num::NonZeroU32;
use std::time::Duration;
use tracedock_analysis::Limits;
use tracedock_import::Limits as Bounds;

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct SqlLimits {
    /// How long one SQL statement may run
    #[arg(long, env = "TRACEDOCK_SQL_SECONDS", value_name = "SECONDS", default_value_t = Limits::default().seconds)]
    sql_seconds: f64,
    /// How many rows one SQL statement may give
    #[arg(long, env = "TRACEDOCK_SQL_ROWS", value_name = "ROWS", default_value_t = Limits::default().rows)]
    sql_rows: usize,
    /// How much memory one SQL statement may use
    #[arg(long, env = "TRACEDOCK_SQL_MEMORY_MB", value_name = "MB", default_value_t = Limits::default().memory_mb)]
    sql_memory_mb: usize,
}

impl SqlLimits {
    pub fn get(&self) -> Limits {
        Limits { seconds: self.sql_seconds, rows: self.sql_rows, memory_mb: self.sql_memory_mb }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct ImportLimits {
    /// How much one capture may unpack to
    #[arg(long, env = "TRACEDOCK_MAX_UNPACKED_MB", value_name = "MB", default_value_t = Bounds::default().unpacked_mb, value_parser = value_parser!(u64).range(1..))]
    max_unpacked_mb: u64,
    /// How many times its own size one capture may unpack to, beyond 64 MB
    #[arg(long, env = "TRACEDOCK_MAX_UNPACKED_RATIO", value_name = "TIMES", default_value_t = Bounds::default().unpacked_ratio, value_parser = value_parser!(u64).range(1..))]
    max_unpacked_ratio: u64,
    /// How many files its archives and folders may hold
    #[arg(long, env = "TRACEDOCK_MAX_ARCHIVE_MEMBERS", value_name = "FILES", default_value_t = Bounds::default().archive_members, value_parser = value_parser!(u64).range(1..))]
    max_archive_members: u64,
    /// How many layers of archives and compression it may have
    #[arg(long, env = "TRACEDOCK_MAX_ARCHIVE_DEPTH", value_name = "LAYERS", default_value_t = Bounds::default().archive_depth, value_parser = value_parser!(u64).range(1..=Bounds::HIGHEST_ARCHIVE_DEPTH))]
    max_archive_depth: u64,
    /// How many tracks it may have
    #[arg(long, env = "TRACEDOCK_MAX_TRACKS", value_name = "TRACKS", default_value_t = Bounds::default().tracks, value_parser = value_parser!(u64).range(1..))]
    max_tracks: u64,
    /// How many distinct names, categories and argument keys it may have
    #[arg(long, env = "TRACEDOCK_MAX_NAMES", value_name = "NAMES", default_value_t = Bounds::default().names, value_parser = value_parser!(u64).range(1..))]
    max_names: u64,
    /// How deeply its JSON and annotations may nest
    #[arg(long, env = "TRACEDOCK_MAX_NESTING", value_name = "LEVELS", default_value_t = Bounds::default().nesting, value_parser = value_parser!(u64).range(1..=Bounds::HIGHEST_NESTING))]
    max_nesting: u64,
    /// How long one value of a JSON trace may be
    #[arg(long, env = "TRACEDOCK_MAX_EVENT_MB", value_name = "MB", default_value_t = Bounds::default().event_mb, value_parser = value_parser!(u64).range(1..))]
    max_event_mb: u64,
    /// How long a name, a line of a log or a row of a table may be
    #[arg(long, env = "TRACEDOCK_MAX_TEXT_KB", value_name = "KB", default_value_t = Bounds::default().text_kb, value_parser = value_parser!(u64).range(1..))]
    max_text_kb: u64,
}

impl ImportLimits {
    pub fn get(&self) -> Bounds {
        Bounds {
            unpacked_mb: self.max_unpacked_mb,
            unpacked_ratio: self.max_unpacked_ratio,
            archive_members: self.max_archive_members,
            archive_depth: self.max_archive_depth,
            tracks: self.max_tracks,
            names: self.max_names,
            nesting: self.max_nesting,
            event_mb: self.max_event_mb,
            text_kb: self.max_text_kb,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct CallerLimits {
    /// How large one upload may be
    #[arg(long, env = "TRACEDOCK_MAX_UPLOAD_MB", value_name = "MB", default_value_t = 102_400, value_parser = value_parser!(u64).range(1..))]
    max_upload_mb: u64,
    /// How many of one caller's uploads may be waiting or importing
    #[arg(long, env = "TRACEDOCK_MAX_IMPORTS", value_name = "CAPTURES", default_value_t = 2000, value_parser = value_parser!(u64).range(1..))]
    pub max_imports: u64,
    /// How many requests one account, token or address may make in a minute
    #[arg(long, env = "TRACEDOCK_MAX_REQUESTS", value_name = "REQUESTS", default_value = "60000")]
    max_requests: NonZeroU32,
    /// The lowest rate at which a caller may send a body or download a capture
    #[arg(long, env = "TRACEDOCK_MIN_RATE_KB", value_name = "KB_PER_SECOND", default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    min_rate_kb: u32,
    /// How far a caller may fall behind that rate, and so how long it may send or read nothing
    #[arg(long, env = "TRACEDOCK_STALL_SECONDS", value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u64).range(1..=86_400))]
    stall_seconds: u64,
}

impl CallerLimits {
    pub fn get(&self) -> RateLimit {
        let stall_time = Duration::from_secs(self.stall_seconds);
        RateLimit::new(
            self.max_upload_mb,
            self.max_requests,
            LowestRate { kb_per_second: self.min_rate_kb, stall_time },
        )
    }
}
