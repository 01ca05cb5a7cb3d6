//! Follows the nodes back from the end of the run, across ranks, and writes the critical path.

use super::nodes::{HostActivity, Node, PathCause};
use crate::candidates::family;
use crate::collectives::Collective;
use crate::gaps::SHORT_GAP_NS;
use crate::rows::{Row, Rows, ScratchTable, stored_row};
use crate::steps::Steps;
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use tracedock_capture::{Capture, Extension, Result, Slice, SliceKind, SliceReader};
use tracedock_store::{TableRef, TableWriter};

stored_row! {
    /// The segments follow one another without overlap or gap.
    pub struct PathSegment {
        pub ts: i64,
        pub dur: i64,
        /// The work, the call that the host was getting to, or what the host was in during a long pause.
        pub slice_id: Option<u64>,
        /// The rank's number.
        pub rank: Option<i64>,
        pub cause: PathCause,
        pub activity: Option<HostActivity>,
        /// What was added to the rank's times, where its clock differs from that of the rank on which the path ends.
        pub shift: i64,
    }
}

stored_row! {
    /// Segments in a row that have the same shift. With these, a time on any rank's clock is found on the path.
    pub struct PathStretch {
        pub ts: i64,
        pub dur: i64,
        pub shift: i64,
    }
}

stored_row! {
    pub struct PathTotal {
        pub rank: Option<i64>,
        pub cause: PathCause,
        pub activity: Option<HostActivity>,
        pub count: i64,
        pub dur: i64,
    }
}

/// The innermost of the program's ranges that answers for a segment, other than the step. Work goes by its launch, and a
/// backward pass by its forward pass.
pub fn range_of(
    segment: &PathSegment,
    step_name: Option<&str>,
    slices: &mut SliceReader,
) -> Result<Option<Slice>> {
    let capture = slices.capture();
    let mut flows = capture.flows();
    let mut slice = segment.slice_id.map_or(Ok(None), |id| slices.by_id(id))?;
    if let Some(work) = slice.filter(|slice| slice.kind.is_gpu_work()) {
        slice = flows.launch_of(&work, slices)?;
    }
    let Some(slice) = slice else { return Ok(None) };
    let range = if slice.kind == SliceKind::Marker {
        Some(slice)
    } else {
        flows.origin_of(&slice, slices)?.markers.pop()
    };
    match range {
        Some(range) if Some(family(capture.name(range.name)?, range.role)) != step_name => Ok(Some(range)),
        _ => Ok(None),
    }
}

/// A node, and the index of its rank.
pub type RankNode = (usize, u64);

pub struct Graph<'a> {
    pub capture: &'a Capture,
    pub steps: &'a Steps,
    pub nodes: Rows<Node>,
    pub collectives: &'a mut Rows<Collective>,
    /// By slice, the kernel of each collective that came last.
    pub last_kernels: HashMap<u64, RankNode>,
}

impl Graph<'_> {
    /// Where a collective waited for another rank: that rank's node, and what to add to its times.
    fn awaited(&mut self, rank: usize, node: &Node) -> Result<Option<(RankNode, i64)>> {
        let (PathCause::Communication, Some(slice_id)) = (node.cause, node.slice_id) else { return Ok(None) };
        let waited = self.collectives.by_id(slice_id)?.filter(|own| own.wait_dur >= Some(SHORT_GAP_NS));
        let Some(last) = waited.and_then(|own| self.last_kernels.get(&own.last_slice_id?).copied()) else {
            return Ok(None);
        };
        let peer = self.nodes.get(last.1)?;
        let host_of =
            |rank: usize| self.capture.manifest().processes[self.steps.ranks[rank].process?.index()].host;
        let share_a_clock = host_of(rank) == host_of(last.0) && peer.ts < node.end && node.ts < peer.end;
        Ok(match share_a_clock {
            true if peer.ts > node.ts => Some((last, 0)),
            true => None,
            // All ranks finish a collective together.
            false => Some((last, node.end - peer.end)),
        })
    }

    /// Visits the segments from the last to the first.
    fn walk(&mut self, last: RankNode, times: Range<i64>, mut visit: impl FnMut(PathSegment)) -> Result<()> {
        let (mut rank, last_node) = last;
        let mut next = Some(last_node);
        let mut shift = 0_i64;
        let mut until = times.end;
        let steps = self.steps;
        let mut back_to = |ts: i64, until: &mut i64, rank: usize, shift: i64, node: Option<&Node>| {
            let ts = ts.max(times.start);
            if ts < *until {
                visit(PathSegment {
                    ts,
                    dur: *until - ts,
                    slice_id: node.and_then(|node| node.slice_id),
                    rank: steps.ranks[rank].number,
                    cause: node.map_or(PathCause::Host, |node| node.cause),
                    activity: node.and_then(|node| node.activity),
                    shift,
                });
                *until = ts;
            }
        };
        back_to(self.nodes.get(last_node)?.end, &mut until, rank, shift, None);
        // Times that contradict each other could lead from rank to rank in a circle.
        for _ in 0..self.nodes.count() {
            let Some(index) = next.filter(|_| until > times.start) else { break };
            let mut node = self.nodes.get(index)?;
            if let Some(((last_rank, last_node), added)) = self.awaited(rank, &node)? {
                rank = last_rank;
                shift = shift.saturating_add(added);
                node = self.nodes.get(last_node)?;
            }
            // The moment between two nodes belongs to the later one.
            let previous_end = node
                .previous
                .map(|previous| self.nodes.get(previous))
                .transpose()?
                .map(|previous| previous.end);
            let start = previous_end.map_or(node.ts, |end| end.min(node.ts));
            back_to(start.saturating_add(shift), &mut until, rank, shift, Some(&node));
            next = node.previous;
        }
        back_to(times.start, &mut until, rank, shift, None);
        Ok(())
    }

    /// Returns the tables of the segments, of their stretches and of their totals.
    pub fn write_path(
        mut self,
        last: RankNode,
        times: Range<i64>,
        extension: &mut Extension,
        scratch: &Path,
    ) -> Result<(TableRef, TableRef, TableRef)> {
        let mut backwards = ScratchTable::new(scratch)?;
        let mut totals = BTreeMap::new();
        self.walk(last, times, |segment| {
            let PathSegment { rank, cause, activity, dur, .. } = segment;
            let total = totals.entry((rank, cause, activity)).or_insert(PathTotal {
                rank,
                cause,
                activity,
                count: 0,
                dur: 0,
            });
            total.count += 1;
            total.dur += dur;
            backwards.push(&segment);
        })?;
        let mut backwards: Rows<PathSegment> = backwards.finish()?;
        let mut table = TableWriter::default();
        let mut stretches = Vec::<PathStretch>::new();
        for row in (0..backwards.count()).rev() {
            let segment = backwards.get(row)?;
            match stretches.last_mut() {
                Some(stretch) if stretch.shift == segment.shift => stretch.dur += segment.dur,
                _ => stretches.push(PathStretch { ts: segment.ts, dur: segment.dur, shift: segment.shift }),
            }
            table.push(segment.to_cells(), extension.segment());
        }
        Ok((
            table.finish(extension.segment()),
            extension.add_table(stretches.iter().map(Row::to_cells)),
            extension.add_table(totals.values().map(Row::to_cells)),
        ))
    }
}
