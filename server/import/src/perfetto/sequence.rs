//! The state that the packets of one writer share.

use super::Parser;
use super::categories::kind_of_stage;
use super::interned_stacks::InternedStacks;
use crate::proto::{
    GpuKernel, InternedCounterDescriptor, InternedData, PacketDefaults, SourceLocation, TrackEventDefaults,
};
use foldhash::HashMap;
use tracedock_capture::{SliceKind, StringId, TrackId};

/// Writers count their ids up from 1, so most are found without hashing.
#[derive(Default)]
pub struct Names {
    dense: Vec<Option<StringId>>,
    sparse: HashMap<u64, StringId>,
}

impl Names {
    #[inline(always)]
    pub fn get(&self, iid: &u64) -> Option<&StringId> {
        self.dense.get(*iid as usize).and_then(Option::as_ref).or_else(|| self.sparse.get(iid))
    }

    /// The first name of an id stays.
    fn add(&mut self, iid: u64, name: impl FnOnce() -> StringId) {
        if self.get(&iid).is_some() {
            return;
        }
        if iid < self.dense.len() as u64 + 16 {
            self.dense.resize(self.dense.len().max(iid as usize + 1), None);
            self.dense[iid as usize] = Some(name());
        } else {
            self.sparse.insert(iid, name());
        }
    }
}

/// A GPU's queue, or a stage of its work.
#[derive(Clone, Copy)]
pub struct Specification {
    pub name: StringId,
    /// That of the slices of this stage.
    pub kind: SliceKind,
}

#[derive(Default)]
pub struct Interned {
    pub categories: Names,
    pub event_names: Names,
    /// As argument keys: `debug.NAME`.
    pub annotation_keys: Names,
    pub annotation_strings: Names,
    pub source_locations: HashMap<u64, SourceLocation>,
    pub stacks: InternedStacks,
    pub gpu_contexts: HashMap<u64, i32>,
    pub gpu_specifications: HashMap<u64, Specification>,
    pub compute_arg_names: Names,
    pub gpu_kernels: HashMap<u64, GpuKernel>,
    pub gpu_counter_descriptors: HashMap<u64, InternedCounterDescriptor>,
    /// The tracks of a descriptor's counters, from its first use on.
    pub gpu_counter_tracks: HashMap<u64, HashMap<u32, TrackId>>,
}

#[derive(Default)]
pub struct Sequence {
    pub id: u32,
    pub is_valid: bool,
    /// 0 for the trace's own.
    pub default_clock: u32,
    pub defaults: TrackEventDefaults,
    pub interned: Interned,
    /// The pid and tid of its last thread descriptor. They outlive a clearing.
    pub thread: Option<(i64, i64)>,
    /// The running time and thread time, for events that give deltas.
    pub reference_ns: Option<(i64, i64)>,
    pub counter_sums: HashMap<u64, f64>,
    /// The last track uuid used, and its place among the tracks.
    pub last_track: Option<(u64, usize)>,
    is_pinned: bool,
}

impl Sequence {
    pub fn invalidate(&mut self) {
        (self.is_valid, self.reference_ns) = (false, None);
    }

    pub fn set_defaults(&mut self, defaults: PacketDefaults) {
        self.default_clock = defaults.clock_id.unwrap_or(0);
        self.defaults = defaults.track_event.unwrap_or_default();
    }
}

pub struct Sequences {
    slots: Vec<Sequence>,
    by_id: HashMap<u32, usize>,
    current: usize,
}

impl Default for Sequences {
    fn default() -> Self {
        Self { slots: vec![Sequence::default()], by_id: [(0, 0)].into_iter().collect(), current: 0 }
    }
}

impl Sequences {
    /// Returns whether the sequence is new.
    #[inline(always)]
    pub fn select(&mut self, id: u32) -> bool {
        if self.current().id == id {
            return false;
        }
        let new_slot = self.slots.len();
        self.current = *self.by_id.entry(id).or_insert(new_slot);
        if self.current == new_slot {
            self.slots.push(Sequence { id, ..Sequence::default() });
        }
        self.current == new_slot
    }

    #[inline(always)]
    pub fn current(&self) -> &Sequence {
        &self.slots[self.current]
    }

    #[inline(always)]
    pub fn current_mut(&mut self) -> &mut Sequence {
        &mut self.slots[self.current]
    }

    pub fn clear(&mut self) {
        let Sequence { id, thread, reference_ns, is_pinned, .. } = *self.current();
        let cleared = Sequence { id, thread, reference_ns, is_valid: true, ..Sequence::default() };
        if is_pinned {
            self.current = self.slots.len();
            self.by_id.insert(id, self.current);
            self.slots.push(cleared);
        } else {
            *self.current_mut() = cleared;
        }
    }

    /// Keeps the current state past any clearing, for a packet that is read later.
    pub fn pin(&mut self) -> usize {
        self.current_mut().is_pinned = true;
        self.current
    }

    pub fn select_pinned(&mut self, slot: usize) {
        self.current = slot;
    }
}

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn intern(&mut self, bytes: &[u8]) {
        let Some(mut data) = self.decode::<InternedData>(bytes) else { return };
        let known = &mut self.sequences.current_mut().interned;
        known.stacks.add(&mut data, self.builder);
        let names = [
            (data.categories, &mut known.categories),
            (data.event_names, &mut known.event_names),
            (data.annotation_strings, &mut known.annotation_strings),
            (data.compute_arg_names, &mut known.compute_arg_names),
        ];
        for (entries, table) in names {
            for entry in entries {
                table.add(entry.iid(), || self.builder.intern(entry.name()));
            }
        }
        for entry in data.annotation_names {
            let key = || self.builder.intern(super::annotation_keys::key_of(entry.name()));
            known.annotation_keys.add(entry.iid(), key);
        }
        for entry in data.gpu_specifications {
            let name = self.builder.intern(entry.name());
            known.gpu_specifications.insert(entry.iid(), Specification { name, kind: kind_of_stage(&entry) });
        }
        known.source_locations.extend(data.source_locations.into_iter().map(|entry| (entry.iid(), entry)));
        known.gpu_contexts.extend(data.gpu_contexts.iter().map(|entry| (entry.iid(), entry.pid())));
        known.gpu_kernels.extend(data.gpu_kernels.into_iter().map(|entry| (entry.iid(), entry)));
        known
            .gpu_counter_descriptors
            .extend(data.gpu_counter_descriptors.into_iter().map(|entry| (entry.iid(), entry)));
    }
}
