//! Joins the slices that share a flow id, once every slice has its own id.

use super::rows::SAMPLE_ROLE;
use crate::manifest::FlowTables;
use crate::model::{SliceKind, TrackId};
use crate::role::{FlowKind, Role};
use std::hash::{BuildHasher, Hash};
use std::path::Path;
use tracedock_store::{Result, SegmentWriter, Sorter, TableWriter};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FlowId {
    pub(super) id: i64,
    kind: FlowKind,
}

/// The cell of a link holds its role, above that the flow's kind, and above that the flags of its slice.
const KIND_SHIFT: u32 = 4;
const FLAGS_SHIFT: u32 = 8;

impl FlowId {
    /// `space` keeps apart ids that are counted separately, such as those of two files.
    pub fn new(space: impl Hash, id: u64) -> Self {
        // Added, not hashed in, so that ids which count up stay in order and are cheap to sort.
        let id = foldhash::quality::FixedState::default().hash_one(space).wrapping_add(id) as i64;
        Self { id, kind: FlowKind::Other }
    }

    /// The same space, `id` further on.
    pub fn plus(self, id: u64) -> Self {
        Self { id: self.id.wrapping_add_unsigned(id), ..self }
    }

    /// For a file that says what the flow means. Otherwise that follows from the slices at its ends.
    pub fn of_kind(self, kind: FlowKind) -> Self {
        Self { kind, ..self }
    }

    #[inline]
    pub(super) fn role_cell(self, role: FlowRole) -> i64 {
        role as i64 | (self.kind as i64) << KIND_SHIFT
    }
}

/// What a slice does to a flow. A flow is live from its start, and has one last slice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlowRole {
    /// Starts it, unless it is live.
    Start,
    /// Starts it again.
    Restart,
    /// Follows the last slice and becomes the last; or starts it.
    StartOrStep,
    /// Follows the last slice and becomes the last.
    Step,
    /// Follows the last slice, which stays the last.
    Branch,
    /// Follows the last slice and retires the flow.
    Finish,
    /// A call that launches GPU work. It comes first, whatever the times say.
    Launch,
    /// Work of the launch. It is the flow's target even if it is dated before its launch.
    Launched,
}

impl FlowRole {
    fn from_cell(cell: i64) -> Self {
        use FlowRole::{Branch, Finish, Launch, Launched, Restart, Start, StartOrStep, Step};
        [Start, Restart, StartOrStep, Step, Branch, Finish, Launch, Launched][cell as usize & 7]
    }
}

#[derive(Clone, Copy)]
pub struct Link {
    pub id: i64,
    pub role: i64,
    pub ts: i64,
    /// Its place in the file, which decides between equal times.
    pub order: i64,
}

/// A slice that has no id yet.
#[derive(Clone, Copy)]
pub struct Place {
    pub track: TrackId,
    pub layer: usize,
    pub depth: usize,
    pub row: u64,
    pub ts: i64,
    pub flags: i64,
}

const FLOWS: usize = 0;
const SAMPLES: usize = 1;

pub struct Links(Sorter<9>);

#[derive(Clone, Copy)]
struct Member {
    order: i64,
    role: FlowRole,
    slice: i64,
    slice_ts: i64,
    stated_kind: FlowKind,
    flags: i64,
}

fn kind_between(from: &Member, to: &Member) -> FlowKind {
    let is_work = |member: &Member| SliceKind::from_cell(member.flags).is_gpu_work();
    let is_operator = |member: &Member| Role::from_flags(member.flags) == Role::Operator;
    if to.stated_kind != FlowKind::Other {
        to.stated_kind
    } else if to.role == FlowRole::Launched || (is_work(to) && !is_work(from)) {
        FlowKind::Launch
    } else if is_operator(from) && is_operator(to) {
        FlowKind::ForwardToBackward
    } else {
        FlowKind::Other
    }
}

impl Links {
    pub fn new(scratch: &Path) -> Result<Self> {
        Sorter::new(scratch).map(Self)
    }

    pub fn push(&mut self, link: Link, place: Place) {
        let stream = if link.role == SAMPLE_ROLE { SAMPLES } else { FLOWS };
        let ts = if FlowRole::from_cell(link.role) == FlowRole::Launch { i64::MIN } else { link.ts };
        let Place { track, layer, depth, row, ts: start, flags } = place;
        let cell = link.role | flags << FLAGS_SHIFT;
        let (track, layer, depth) = (track.0.into(), layer as i64, depth as i64);
        self.0.push(stream, [link.id, ts, link.order, cell, track, layer, depth, row as i64, start]);
    }

    /// `first_id` gives the id of the first slice of a track's lane, by layer and depth.
    pub fn resolve(
        self,
        first_id: impl Fn(usize, usize, usize) -> u64,
        mut on_sample: impl FnMut(usize, i64),
        scratch: &Path,
        segment: &mut SegmentWriter,
    ) -> Result<FlowTables> {
        let links = self.0.finish()?;
        let slice_id = |[_, _, _, _, track, layer, depth, row, _]: [i64; 9]| {
            first_id(track as usize, layer as usize, depth as usize) as i64 + row
        };
        links.merge(&[SAMPLES], |_, row| on_sample(row[0] as usize, slice_id(row)))?;

        let mut chain = Chain { pairs: Sorter::new(scratch)?, key: (0, 0), tied: Vec::new(), last: None };
        links.merge(&[FLOWS], |_, row| {
            let [id, ts, order, cell, .., slice_ts] = row;
            let member = Member {
                order,
                role: FlowRole::from_cell(cell),
                slice: slice_id(row),
                slice_ts,
                stated_kind: FlowKind::from_cell(cell >> KIND_SHIFT & 15),
                flags: cell >> FLAGS_SHIFT,
            };
            chain.push((id, ts), member);
        })?;
        chain.follow_tied();

        let (mut by_out, mut reversed) = (TableWriter::default(), Sorter::new(scratch)?);
        let mut backwards = TableWriter::default();
        chain.pairs.finish()?.merge(&[0], |_, [out, into, is_backwards, kind]| {
            if is_backwards != 0 {
                backwards.push([by_out.rows() as i64], segment);
            }
            reversed.push(0, [into, out, by_out.rows() as i64, kind]);
            by_out.push([out, into, kind], segment);
        })?;
        let mut by_in = TableWriter::default();
        reversed.finish()?.merge(&[0], |_, row| by_in.push(row, segment))?;
        Ok(FlowTables {
            by_out: by_out.finish(segment),
            by_in: by_in.finish(segment),
            backwards: backwards.finish(segment),
        })
    }
}

/// Follows one flow after another.
struct Chain {
    pairs: Sorter<4>,
    /// The flow and time of the members in `tied`.
    key: (i64, i64),
    tied: Vec<Member>,
    last: Option<Member>,
}

impl Chain {
    fn push(&mut self, key: (i64, i64), member: Member) {
        if key != self.key {
            self.follow_tied();
            self.last = self.last.filter(|_| key.0 == self.key.0);
            self.key = key;
        }
        self.tied.push(member);
    }

    fn follow_tied(&mut self) {
        use FlowRole::{Branch, Finish, Launch, Launched, Restart, Start, StartOrStep, Step};
        self.tied.sort_unstable_by_key(|member| member.order);
        for member in self.tied.drain(..) {
            if let Some(last) = self.last.filter(|_| !matches!(member.role, Start | Restart | Launch)) {
                // Only launched work can be dated before its source. Any other such flow is turned around.
                let is_earlier = member.slice_ts < last.slice_ts;
                let (from, to) =
                    if is_earlier && member.role != Launched { (member, last) } else { (last, member) };
                let is_backwards = to.slice_ts < from.slice_ts;
                self.pairs
                    .push(0, [from.slice, to.slice, is_backwards.into(), kind_between(&from, &to) as i64]);
            }
            self.last = match member.role {
                Start | Launch => self.last.or(Some(member)),
                Restart | StartOrStep => Some(member),
                Step => self.last.and(Some(member)),
                Branch | Launched => self.last,
                Finish => None,
            };
        }
    }
}
