//! The graph of what waited for what. Each node names the one before it that decided when it could start.

use crate::rows::{ScratchTable, coded_enum, stored_row};

coded_enum! {
    pub enum PathCause {
        Compute = "compute",
        Communication = "communication",
        Copy = "copy",
        Host = "host",
    }
}

coded_enum! {
    /// What the host did, or why launched work did not run yet.
    pub enum HostActivity {
        /// Short times between launches: the framework's overhead, and the calls themselves.
        Launching = "launching",
        DataLoading = "data_loading",
        Compiling = "compiling",
        Profiler = "profiler",
        /// Any other long time without a launch.
        Other = "other",
        /// Launched work, or the host in a wait, waited for something that the capture lacks, such as another process.
        Queued = "queued",
    }
}

stored_row! {
    pub struct Node {
        pub ts: i64,
        pub end: i64,
        pub slice_id: Option<u64>,
        pub cause: PathCause,
        pub activity: Option<HostActivity>,
        pub previous: Option<u64>,
    }
}

pub type NodeWriter = ScratchTable<{ Node::COLUMNS }>;
