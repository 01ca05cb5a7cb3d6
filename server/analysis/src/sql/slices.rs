//! The tables `slice` and `sched`.

use super::slice_order::ByName;
use super::virtual_table::{Access, Definition, Filter, Scan, int, interned, text};
use rusqlite::types::ValueRef;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;
use tracedock_capture::{
    Capture, Content, FlowReader, Lane, Manifest, Owner, Result, Role, Slice, SliceKind, SliceReader,
    StringId,
};

const ID: usize = 0;
const TS: usize = 1;
const DUR: usize = 2;
const NAME: usize = 3;
const TRACK_ID: usize = 5;
const DEPTH: usize = 6;
const PARENT_ID: usize = 7;
const ARG_SET_ID: usize = 8;
const KIND: usize = 9;
const ROLE: usize = 11;
const FLOWS_OUT: usize = 12;
const BY_TRACK_AND_TIME: &[usize] = &[TRACK_ID, TS];

pub static SLICE: Definition = Definition {
    name: "slice",
    columns: "id INT, ts INT, dur INT, name TEXT, category TEXT, track_id INT, depth INT, parent_id INT, \
              arg_set_id INT, kind TEXT, self_dur INT, role TEXT, flows_out INT HIDDEN",
    description: "Spans of time. dur is 0 for an instant and -1 for a slice that never ended.",
    indexed: &[
        (ID, Access::Key),
        (TS, Access::Ordered),
        (DUR, Access::Share(0.9)),
        (NAME, Access::Share(0.1)),
        (TRACK_ID, Access::Share(0.05)),
        (DEPTH, Access::Share(0.3)),
        (PARENT_ID, Access::Key),
        (ARG_SET_ID, Access::Key),
        (KIND, Access::Share(0.3)),
        (ROLE, Access::Share(0.1)),
        (FLOWS_OUT, Access::Share(0.5)),
    ],
    orders: &[&[ID], &[TRACK_ID], BY_TRACK_AND_TIME, &[NAME], &[NAME, TRACK_ID]],
    rows: Capture::slice_count,
    open: |capture| Box::new(SliceScan::new(capture, false)),
};

pub static SCHED: Definition = Definition {
    name: "sched",
    columns: "id INT, ts INT, dur INT, cpu INT, utid INT, end_state TEXT",
    description: "Which thread ran on which CPU.",
    indexed: &[(ID, Access::Key), (TS, Access::Ordered)],
    orders: &[],
    rows: |capture| sched_lanes(capture.manifest()).map(|lane| capture.manifest().lanes[lane].rows()).sum(),
    open: |capture| Box::new(SliceScan::new(capture, true)),
};

fn sched_lanes(manifest: &Manifest) -> impl DoubleEndedIterator<Item = usize> {
    let tracks = manifest.tracks.iter().filter(|track| matches!(track.content, Content::Sched { .. }));
    tracks.flat_map(|track| track.lanes.clone())
}

enum Order {
    Id,
    /// For each lane of the current track: the time of its next row, the lane, that row, and the end of its rows.
    TrackAndTime(BinaryHeap<Reverse<(i64, usize, u64, u64)>>),
    Name(Box<ByName>),
}

struct SliceScan<'a> {
    capture: &'a Capture,
    is_sched: bool,
    slices: SliceReader<'a>,
    /// What is left to read, the next lane last.
    pending: Vec<(usize, Range<u64>)>,
    order: Order,
    name: Option<StringId>,
    ids_of_names: HashMap<String, Option<StringId>>,
    flows: FlowReader,
    wants_no_flow: bool,
    /// The lane and row, and the whole slice once a column has needed it.
    place: (usize, u64),
    current: Option<Slice>,
    /// The row's name and duration, where the order has them at hand.
    sorted: Option<(Option<StringId>, i64)>,
    last_name: (Option<StringId>, Option<&'a str>),
}

impl<'a> SliceScan<'a> {
    fn new(capture: &'a Capture, is_sched: bool) -> Self {
        Self {
            capture,
            is_sched,
            slices: capture.slices(),
            pending: Vec::new(),
            order: Order::Id,
            name: None,
            ids_of_names: HashMap::new(),
            flows: capture.flows(),
            wants_no_flow: false,
            place: (0, 0),
            current: None,
            sorted: None,
            last_name: (None, None),
        }
    }

    fn id_of_name(&mut self, name: &str) -> Result<Option<StringId>> {
        if let Some(id) = self.ids_of_names.get(name) {
            return Ok(*id);
        }
        let found = self
            .capture
            .string_ids()
            .find_map(|id| self.capture.string(id).map(|text| (text == name).then_some(id)).transpose());
        Ok(*self.ids_of_names.entry(name.to_owned()).or_insert(found.transpose()?))
    }

    fn add_lane(&mut self, index: usize, filter: &Filter, times: Range<i64>) -> Result<()> {
        let lane = &self.capture.manifest().lanes[index];
        let is_bounded = times != (i64::MIN..i64::MAX);
        let mut rows = if is_bounded { self.slices.rows_starting(index, times)? } else { 0..lane.rows() };
        let ids = filter.ids(ID, lane.first_id + lane.rows());
        rows = rows.start.max(ids.start.saturating_sub(lane.first_id))
            ..rows.end.min(ids.end.saturating_sub(lane.first_id));
        if filter.range(DUR).end <= 0 {
            rows.start = rows.start.max(self.first_that_may_be_unended(lane));
        }
        self.pending.push((index, rows));
        Ok(())
    }

    /// Slices that never ended are a lane's last. A slice on a CPU can lose its end anywhere.
    #[inline(always)]
    fn first_that_may_be_unended(&self, lane: &Lane) -> u64 {
        if self.is_sched { 0 } else { lane.rows() - lane.unended }
    }

    fn may_match(&self, lane: &Lane, filter: &Filter) -> Result<bool> {
        let has_kind = |wanted| {
            SliceKind::ALL.into_iter().any(|kind| kind.as_str() == wanted && lane.kinds.contains(kind))
        };
        let has_role = |wanted| {
            Role::ALL.into_iter().any(|role| role.code() == Some(wanted) && lane.roles.contains(role))
        };
        let has_name = |name| Ok(lane.unended > 0 || self.capture.has_ended_slice_named(lane.track, name)?);
        let is_placed = filter.range(DEPTH).contains(&lane.depth.into())
            && filter.text(KIND).is_none_or(has_kind)
            && filter.text(ROLE).is_none_or(has_role);
        if is_placed { self.name.map_or(Ok(true), has_name) } else { Ok(false) }
    }

    fn choose_lanes(&mut self, filter: &Filter) -> Result<()> {
        let (manifest, times) = (self.capture.manifest(), filter.range(TS));
        self.pending.clear();
        (self.name, self.wants_no_flow) = (None, filter.range(FLOWS_OUT).end <= 1);
        if self.is_sched {
            return sched_lanes(manifest)
                .rev()
                .try_for_each(|lane| self.add_lane(lane, filter, times.clone()));
        }
        if let Some(id) = filter.equal(ID).or_else(|| filter.equal(ARG_SET_ID)) {
            self.pending.extend(self.slices.locate(id as u64).map(|(lane, row)| (lane, row..row + 1)));
            return Ok(());
        }
        if let Some(id) = filter.equal(PARENT_ID) {
            let has_children =
                |parent: &Slice| manifest.lanes.get(parent.lane + 1).is_some_and(|lane| lane.depth > 0);
            let parent = self.slices.by_id(id as u64)?.filter(has_children);
            return parent.map_or(Ok(()), |parent| {
                self.add_lane(parent.lane + 1, filter, parent.ts..parent.end() + 1)
            });
        }
        if let Some(name) = filter.text(NAME) {
            let Some(id) = self.id_of_name(name)? else { return Ok(()) };
            self.name = Some(id);
        }
        let (lanes, tracks) =
            (self.capture.slice_lanes(), filter.ids(TRACK_ID, manifest.tracks.len() as u64));
        let first_of =
            |track: u64| lanes.partition_point(|lane| (manifest.lanes[*lane].track.index() as u64) < track);
        for &lane in lanes[first_of(tracks.start.min(tracks.end))..first_of(tracks.end)].iter().rev() {
            if self.may_match(&manifest.lanes[lane], filter)? {
                self.add_lane(lane, filter, times.clone())?;
            }
        }
        Ok(())
    }
}

impl Scan for SliceScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        self.choose_lanes(filter)?;
        self.sorted = None;
        self.order = match filter.order {
            BY_TRACK_AND_TIME => Order::TrackAndTime(BinaryHeap::new()),
            [NAME, ..] if self.name.is_none() => {
                let lanes = self.pending.drain(..).rev().collect();
                Order::Name(Box::new(ByName::of(lanes, &mut self.slices)?))
            }
            _ => Order::Id,
        };
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        let place = match &mut self.order {
            Order::Id => {
                if self.name.is_none()
                    && !self.wants_no_flow
                    && let Some((lane, rows)) = self.pending.last_mut()
                    && let Some(row) = rows.next()
                {
                    Some((*lane, row))
                } else {
                    self.next_by_id()?
                }
            }
            Order::TrackAndTime(_) => self.next_by_time()?,
            Order::Name(rows) => rows.next_row(&mut self.slices)?.map(|(name, row)| {
                self.sorted = Some((name, row.dur));
                row.place()
            }),
        };
        let Some((lane, row)) = place else { return Ok(None) };
        self.place = (lane, row);
        self.current = None;
        Ok(Some((self.capture.manifest().lanes[lane].first_id + row) as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        match self.stored_integer(column)? {
            Some(value) => Ok(ValueRef::Integer(value)),
            None if column == NAME && !self.is_sched => self.name(),
            None => self.other_cell(column),
        }
    }

    fn integer(&mut self, column: usize) -> Option<i64> {
        self.stored_integer(column).ok()?
    }
}

impl SliceScan<'_> {
    /// Takes rows off the front of `rows`, up to and with the first that the filter may allow.
    fn next_wanted(&mut self, lane: usize, rows: &mut Range<u64>) -> Result<Option<u64>> {
        loop {
            let row = match self.name {
                None => rows.next(),
                wanted => self.slices.find_name(lane, rows, |name| name == wanted)?,
            };
            let Some(row) = row else { return Ok(None) };
            let id = self.capture.manifest().lanes[lane].first_id + row;
            if !self.wants_no_flow || self.flows.leaving(id)?.is_empty() {
                return Ok(Some(row));
            }
        }
    }

    #[inline(never)]
    fn next_by_id(&mut self) -> Result<Option<(usize, u64)>> {
        while let Some((lane, mut rows)) = self.pending.pop() {
            if let Some(row) = self.next_wanted(lane, &mut rows)? {
                self.pending.push((lane, rows));
                return Ok(Some((lane, row)));
            }
        }
        Ok(None)
    }

    fn queue_next_of(&mut self, lane: usize, mut rows: Range<u64>) -> Result<()> {
        if let Some(row) = self.next_wanted(lane, &mut rows)?
            && let Order::TrackAndTime(heads) = &mut self.order
        {
            heads.push(Reverse((self.slices.ts(lane, row)?, lane, row, rows.end)));
        }
        Ok(())
    }

    /// Merges the lanes of one track after another.
    #[inline(never)]
    fn next_by_time(&mut self) -> Result<Option<(usize, u64)>> {
        let lanes = &self.capture.manifest().lanes;
        loop {
            if let Order::TrackAndTime(heads) = &mut self.order
                && let Some(Reverse((_, lane, row, end))) = heads.pop()
            {
                self.queue_next_of(lane, row + 1..end)?;
                return Ok(Some((lane, row)));
            }
            let Some(track) = self.pending.last().map(|(lane, _)| lanes[*lane].track) else {
                return Ok(None);
            };
            while let Some((lane, rows)) = self.pending.pop_if(|(lane, _)| lanes[*lane].track == track) {
                self.queue_next_of(lane, rows)?;
            }
        }
    }

    fn name(&mut self) -> Result<ValueRef<'_>> {
        let name = match self.sorted {
            Some((name, _)) => name,
            None => self.slices.name(self.place.0, self.place.1)?,
        };
        if name != self.last_name.0 {
            self.last_name = (name, name.map(|id| self.capture.string(id)).transpose()?);
        }
        Ok(text(self.last_name.1))
    }

    #[inline(always)]
    fn stored_integer(&mut self, column: usize) -> Result<Option<i64>> {
        let (index, row) = self.place;
        let lane = &self.capture.manifest().lanes[index];
        Ok(Some(match column {
            ID => (lane.first_id + row) as i64,
            TS => self.slices.ts(index, row)?,
            DUR if row >= self.first_that_may_be_unended(lane) => {
                let slice = self.slices.at(index, row)?;
                if slice.unended { -1 } else { slice.dur }
            }
            DUR => match self.sorted {
                Some((_, dur)) => dur,
                None => self.slices.dur(index, row)?,
            },
            TRACK_ID if !self.is_sched => lane.track.index() as i64,
            DEPTH => lane.depth.into(),
            _ => return Ok(None),
        }))
    }

    fn other_cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        if self.current.is_none() {
            self.current = Some(self.slices.at(self.place.0, self.place.1)?);
        }
        let Some(slice) = &self.current else { return Ok(ValueRef::Null) };
        let manifest = self.capture.manifest();
        Ok(match (column, self.is_sched) {
            (3, true) => match manifest.track(self.capture.track_of(slice)).owner {
                Owner::Cpu(cpu) => int(Some(cpu)),
                _ => ValueRef::Null,
            },
            (4, true) => int(Some(slice.scheduled_thread().index())),
            (_, true) | (4, false) => interned(self.capture, slice.category)?,
            (PARENT_ID, _) => int(slice.parent_id),
            (ARG_SET_ID, _) => int(slice.has_args().then_some(slice.id)),
            (FLOWS_OUT, _) => int(Some(self.flows.leaving(slice.id)?.count())),
            (ROLE, _) => text(slice.role.code()),
            (KIND, _) => text(Some(slice.kind.as_str())),
            _ => int((!slice.unended).then_some(slice.self_dur)),
        })
    }
}
