use super::capture::Capture;
use crate::model::{Content, TrackId};
use crate::strings::StringId;
use tracedock_store::Result;

/// Some of one capture's names.
pub struct NameSet(Vec<bool>);

impl NameSet {
    #[inline]
    pub fn contains(&self, name: Option<StringId>) -> bool {
        name.is_some_and(|name| self.0.get(name.index()) == Some(&true))
    }
}

impl Capture {
    pub fn names_where(&self, is_wanted: impl Fn(&str) -> bool) -> Result<NameSet> {
        self.string_ids().map(|id| Ok(is_wanted(self.string(id)?))).collect::<Result<_>>().map(NameSet)
    }

    /// False only where the track's totals rule it out.
    pub fn may_hold(&self, track: TrackId, names: &NameSet) -> Result<bool> {
        Ok(match self.manifest.track(track).content {
            Content::Counter(_) | Content::Measurement(_) | Content::Idle | Content::Sched { idle: true } => {
                false
            }
            Content::Ranges(_) | Content::Projection(_) => true,
            Content::Slices(_) | Content::Sched { idle: false } | Content::StackSamples => {
                self.manifest.lanes_of(track).iter().any(|lane| lane.unended > 0)
                    || self.name_summaries(track)?.iter().any(|summary| names.contains(summary.name))
            }
        })
    }
}
