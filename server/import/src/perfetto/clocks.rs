//! Converts times to the trace's clock along the shortest chain of snapshots, without interpolating.

use super::Parser;
use crate::proto::ClockSnapshot;
use foldhash::{HashMap, HashSet};
use std::collections::{BTreeSet, VecDeque};
use std::fmt;

pub const BOOTTIME_ID: u32 = 6;

#[derive(Clone, Copy)]
pub struct PacketTime {
    /// For a packet with no time of its own, the greatest so far.
    pub ts: i64,
    pub is_stated: bool,
}

/// Global clocks sort first, so a search meets the trace's clock before those of thousands of sequences.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClockId {
    sequence: u32,
    id: u32,
}

impl ClockId {
    pub const REALTIME: Self = Self::global(1);
    pub const MONOTONIC: Self = Self::global(3);
    pub const MONOTONIC_RAW: Self = Self::global(5);
    pub const BOOTTIME: Self = Self::global(BOOTTIME_ID);

    const fn global(id: u32) -> Self {
        Self { sequence: 0, id }
    }

    pub fn new(id: u32, sequence: u32) -> Self {
        Self { sequence: if (64..128).contains(&id) { sequence } else { 0 }, id }
    }

    pub fn reading_in(self, snapshot: &ClockSnapshot) -> Option<i64> {
        let clock = snapshot.clocks.iter().find(|clock| clock.id() == self.id)?;
        Some(clock.timestamp() as i64)
    }
}

impl fmt::Display for ClockId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "clock {}", self.id)
    }
}

struct Domain {
    unit_ns: i64,
    /// For an incremental clock, its reading so far.
    running: Option<i64>,
}

/// The snapshots that hold one set of clocks: for each clock, its readings.
type Series = Vec<(ClockId, Vec<i64>)>;

/// A series, and the places in it of the clock converted from and to.
type Hop = (usize, usize, usize);

pub struct Clocks {
    trace_clock: ClockId,
    is_fixed: bool,
    /// Added to every converted time of a machine other than the recording one.
    offset: i64,
    domains: HashMap<ClockId, Domain>,
    series: Vec<Series>,
    series_of: HashMap<Vec<ClockId>, usize>,
    edges: BTreeSet<(ClockId, ClockId, Hop)>,
    gone_backwards: HashSet<ClockId>,
    paths: HashMap<ClockId, Option<Vec<Hop>>>,
}

impl Default for Clocks {
    fn default() -> Self {
        let (domains, series, series_of, edges, gone_backwards, paths) = Default::default();
        Self {
            trace_clock: ClockId::BOOTTIME,
            is_fixed: false,
            offset: 0,
            domains,
            series,
            series_of,
            edges,
            gone_backwards,
            paths,
        }
    }
}

/// No real snapshot has more, and the links between them grow with the square.
const MAX_CLOCKS: usize = 64;

impl Clocks {
    pub fn is_on_boot_time(&self) -> bool {
        self.trace_clock == ClockId::BOOTTIME
    }

    /// From here on, a converted time is the boot time plus `offset`.
    pub fn shift_boot_time(&mut self, offset: i64) {
        self.is_fixed = true;
        self.offset = offset;
    }

    pub fn add(&mut self, snapshot: &ClockSnapshot, sequence: u32) {
        if let Some(primary) = snapshot.primary_trace_clock.filter(|id| *id != 0 && !self.is_fixed) {
            self.trace_clock = ClockId::global(primary);
        }
        let mut readings = Vec::new();
        for clock in snapshot.clocks.iter().take(MAX_CLOCKS) {
            let (id, unit_ns) = (ClockId::new(clock.id(), sequence), (clock.unit_ns() as i64).max(1));
            let ns = (clock.timestamp() as i64).saturating_mul(unit_ns);
            self.domains.insert(id, Domain { unit_ns, running: clock.is_incremental().then_some(ns) });
            readings.push((id, ns));
        }
        readings.sort_by_key(|(id, _)| *id);
        readings.dedup_by_key(|(id, _)| *id);
        let index = self.series_for(readings.iter().map(|(id, _)| *id).collect());
        for ((id, known), (_, ns)) in self.series[index].iter_mut().zip(readings) {
            if known.last().is_some_and(|last| ns < *last) && self.gone_backwards.insert(*id) {
                self.paths.clear();
            }
            known.push(ns);
        }
    }

    fn series_for(&mut self, ids: Vec<ClockId>) -> usize {
        if let Some(index) = self.series_of.get(&ids) {
            return *index;
        }
        let index = self.series.len();
        for (from, to) in (0..ids.len()).flat_map(|from| (0..ids.len()).map(move |to| (from, to))) {
            self.edges.insert((ids[from], ids[to], (index, from, to)));
        }
        self.paths.retain(|_, path| path.as_ref().is_some_and(|hops| hops.len() == 1));
        self.series.push(ids.iter().map(|id| (*id, Vec::new())).collect());
        self.series_of.insert(ids, index);
        index
    }

    /// A packet's timestamp in nanoseconds on its own clock, which moves on if it is incremental.
    pub fn advance(&mut self, clock: ClockId, raw: u64) -> Option<i64> {
        let Some(domain) = self.domains.get_mut(&clock) else {
            return (clock.sequence == 0).then_some(raw as i64);
        };
        let ns = (raw as i64).saturating_mul(domain.unit_ns);
        domain.running = domain.running.map(|running| running.saturating_add(ns));
        Some(domain.running.unwrap_or(ns))
    }

    pub fn convert(&mut self, clock: ClockId, ns: i64) -> Option<i64> {
        self.is_fixed = true;
        if clock == self.trace_clock {
            return Some(ns.saturating_add(self.offset));
        }
        if !self.paths.contains_key(&clock) {
            self.paths.insert(clock, self.shortest_path(clock));
        }
        let hop = |ns: i64, &(series, from, to): &Hop| {
            let (from, to) = (&self.series[series][from].1, &self.series[series][to].1);
            let snapshot = from.partition_point(|reading| *reading <= ns).saturating_sub(1);
            ns.saturating_sub(from[snapshot]).saturating_add(to[snapshot])
        };
        Some(self.paths.get(&clock)?.as_ref()?.iter().fold(ns, hop).saturating_add(self.offset))
    }

    fn shortest_path(&self, start: ClockId) -> Option<Vec<Hop>> {
        let mut seen: HashSet<_> = [start].into_iter().collect();
        let mut queue = VecDeque::from([(start, Vec::new())]);
        while let Some((clock, path)) = queue.pop_front() {
            let from_here = self.edges.range((clock, ClockId::global(0), (0, 0, 0))..);
            let usable =
                from_here.take_while(|edge| edge.0 == clock && !self.gone_backwards.contains(&clock));
            for &(_, next, hop) in usable.filter(|edge| seen.insert(edge.1)) {
                let path = [path.as_slice(), &[hop]].concat();
                if next == self.trace_clock {
                    return Some(path);
                }
                queue.push_back((next, path));
            }
        }
        None
    }

    /// What to add to the trace's times to get Unix time.
    pub fn unix_offset(&mut self) -> Option<i64> {
        self.convert(ClockId::REALTIME, 0)?.checked_neg()
    }
}

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn clock_snapshot(&mut self, bytes: &[u8], sequence: u32) {
        if let Some(snapshot) = self.decode(bytes) {
            self.clocks.add(&snapshot, sequence);
        }
    }
}
