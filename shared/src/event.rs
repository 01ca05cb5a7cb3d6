use crate::report::Evidence;
use crate::time::Timestamp;
use serde::{Deserialize, Serialize};

/// An event by track, row and start, all of which survive a re-import.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventRef {
    pub track: String,
    pub lane: u32,
    pub ts: Timestamp,
}

impl EventRef {
    pub fn place(&self, dur: i64) -> Evidence {
        let track_key = Some(self.track.clone());
        let lane = Some(self.lane);
        Evidence { track_key, lane, ts: Some(self.ts), dur: Some(dur), ..Evidence::default() }
    }
}
