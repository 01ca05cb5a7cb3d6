//! The table `slice_summary`.

use super::virtual_table::{Access, Definition, Filter, Scan, int, interned, text};
use rusqlite::types::ValueRef;
use std::ops::Range;
use tracedock_capture::{Capture, Content, NameSummary, Result, SliceKind};

pub static SLICE_SUMMARY: Definition = Definition {
    name: "slice_summary",
    columns: "track_id INT, name TEXT, kind TEXT, count INT, total_dur INT, self_dur INT, min_dur INT, max_dur INT, role TEXT",
    description: "Totals of the ended slices, by track and name. Far quicker than adding up slice.",
    indexed: &[(0, Access::Share(0.05)), (2, Access::Share(0.3))],
    orders: &[],
    rows: |capture| capture.slice_count().isqrt(),
    open: |capture| {
        Box::new(SummaryScan { capture, tracks: 0..0, kind: None, track: 0, summaries: Vec::new() })
    },
};

struct SummaryScan<'a> {
    capture: &'a Capture,
    tracks: Range<u64>,
    kind: Option<SliceKind>,
    track: u64,
    /// What is left of the track's, the current one last.
    summaries: Vec<NameSummary>,
}

impl Scan for SummaryScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        self.tracks = filter.ids(0, self.capture.manifest().tracks.len() as u64);
        self.kind = SliceKind::ALL.into_iter().find(|kind| filter.text(2) == Some(kind.as_str()));
        self.summaries.clear();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        let manifest = self.capture.manifest();
        self.summaries.pop();
        while self.summaries.is_empty() {
            let Some(id) = self.tracks.next().and_then(|index| manifest.track_id(index as i64)) else {
                return Ok(None);
            };
            let has_kind = |kind| manifest.lanes_of(id).iter().any(|lane| lane.kinds.contains(kind));
            if matches!(manifest.track(id).content, Content::Slices(_)) && self.kind.is_none_or(has_kind) {
                (self.track, self.summaries) = (id.index() as u64, self.capture.name_summaries(id)?);
            }
        }
        Ok(Some((self.track << 32) as i64 + self.summaries.len() as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some(summary) = self.summaries.last() else { return Ok(ValueRef::Null) };
        let NameSummary { name, kind, count, total_dur, self_dur, min_dur, max_dur, .. } = *summary;
        Ok(match column {
            0 => int(Some(self.track)),
            1 => interned(self.capture, name)?,
            2 => text(Some(kind.as_str())),
            8 => text(summary.role.code()),
            _ => int([count, total_dur, self_dur, min_dur, max_dur].get(column - 3).copied()),
        })
    }
}
