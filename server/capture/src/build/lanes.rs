//! Writes rows that arrive in time order as a lane, with its pyramid.

use crate::manifest::slice_column::{self, DUR, FLAGS, NAME, TS, UNENDED};
use crate::manifest::{CounterSummary, Lane};
use crate::model::{KindSet, SliceKind, TrackId};
use crate::role::{Role, RoleSet};
use tracedock_store::pyramid::{PyramidWriter, SampleSummary, SliceSummary};
use tracedock_store::{SegmentWriter, TableWriter};

/// Time, duration, name, flags, category, the parent's row, the children's time, and the arguments of the
/// begin and of the end. In a track that repeats another's slices, the last two say which slice it is.
pub type SliceRow = [i64; slice_column::COUNT];

#[derive(Default)]
pub struct SliceLaneWriter {
    table: TableWriter<{ slice_column::COUNT }>,
    pyramid: PyramidWriter<SliceSummary>,
    kinds: KindSet,
    roles: RoleSet,
    unended: u64,
    busy: i64,
}

impl SliceLaneWriter {
    pub fn rows(&self) -> u64 {
        self.table.rows()
    }

    #[inline(always)]
    pub fn push(&mut self, row: SliceRow, origin: i64, segment: &mut SegmentWriter) {
        self.kinds.insert(SliceKind::from_cell(row[FLAGS]));
        self.roles.insert(Role::from_flags(row[FLAGS]));
        self.unended += u64::from(row[FLAGS] & UNENDED != 0);
        self.busy += row[DUR];
        self.pyramid.push(row[TS] - origin, SliceSummary::of(row[DUR], row[NAME]), segment);
        self.table.push(row, segment);
    }

    pub fn finish(self, track: TrackId, depth: usize, segment: &mut SegmentWriter) -> Lane {
        let Self { table, pyramid, kinds, roles, unended, busy } = self;
        let (table, pyramid) = (table.finish(segment), pyramid.finish(segment));
        Lane { track, depth: depth as u32, first_id: 0, kinds, roles, unended, busy, table, pyramid }
    }
}

#[derive(Default)]
pub struct CounterLaneWriter<const BACKWARDS: bool> {
    table: TableWriter<2>,
    pyramid: PyramidWriter<SampleSummary<BACKWARDS>>,
    summary: CounterSummary,
}

impl<const BACKWARDS: bool> CounterLaneWriter<BACKWARDS> {
    pub fn push(&mut self, ts: i64, value: f64, origin: i64, segment: &mut SegmentWriter) {
        self.table.push([ts, value.to_bits() as i64], segment);
        self.pyramid.push(ts - origin, SampleSummary::of(value), segment);
        if value.is_nan() {
            return;
        }
        let summary = &mut self.summary;
        (summary.min, summary.max) = if summary.count == 0 {
            (value, value)
        } else {
            (summary.min.min(value), summary.max.max(value))
        };
        summary.count += 1;
        summary.zero_count += u64::from(value == 0.0);
        summary.sum += value;
    }

    pub fn finish(self, track: TrackId, segment: &mut SegmentWriter) -> (Lane, CounterSummary) {
        let (table, pyramid) = (self.table.finish(segment), self.pyramid.finish(segment));
        (
            Lane {
                track,
                depth: 0,
                first_id: 0,
                kinds: KindSet::default(),
                roles: RoleSet::default(),
                unended: 0,
                busy: 0,
                table,
                pyramid,
            },
            self.summary,
        )
    }
}
