//! The state of reading one process of a rocpd database.

use super::schema::Tables;
use crate::error::Result;
use crate::track_registry::TrackRegistry;
use crate::vocabulary::AttributeKeys;
use foldhash::HashMap;
use tracedock_capture::{
    CaptureBuilder, FlowId, GpuId, Nesting, Owner, ProcessId, Progress, StringId, ThreadId, TrackId,
};

/// One process's tables. Every key here is a row id, which means nothing outside them.
pub struct Reader<'a> {
    pub tables: Tables<'a>,
    pub builder: &'a mut CaptureBuilder,
    pub measured: &'a mut TrackRegistry,
    pub rows: &'a Progress,
    pub attribute_keys: AttributeKeys,
    pub registry: TrackRegistry,
    pub strings: HashMap<i64, StringId>,
    pub gpus: HashMap<i64, GpuId>,
    pub threads: HashMap<i64, ThreadId>,
    pub process: ProcessId,
    /// Added to the names of a GPU's tracks, where processes share it.
    pub label: String,
    pub launches: FlowId,
    /// The sample number of each dispatch with counters, by its event.
    pub samples: HashMap<i64, u64>,
    /// Another pass has the same events, so only the counters are read.
    pub is_repeated: bool,
    /// The GPUs of this process's machine.
    pub machine: &'a mut TrackRegistry,
}

impl Reader<'_> {
    /// A table's texts by row id.
    pub fn names(&mut self, table: &str, column: &str) -> Result<HashMap<i64, StringId>> {
        let mut names = HashMap::default();
        self.tables.select(table, &["id", column], "", |row| {
            names.insert(row.int(0).unwrap_or(0), self.builder.intern(&*row.text(1)));
        })?;
        Ok(names)
    }

    pub fn string(&self, id: Option<i64>) -> Option<StringId> {
        self.strings.get(&id?).copied()
    }

    /// For a thread that the file does not describe, its row id stands in for its number.
    pub fn thread(&mut self, id: Option<i64>) -> ThreadId {
        let id = id.unwrap_or(0);
        *self.threads.entry(id).or_insert_with(|| self.builder.add_thread(id, Some(self.process)))
    }

    pub fn queue(&mut self, agents: [Option<i64>; 2], name: &str) -> TrackId {
        let known = agents.into_iter().find_map(|agent| self.gpus.get(&agent?).copied());
        let gpu = known.unwrap_or_else(|| self.machine.gpu(self.builder, 0));
        self.registry.slices(self.builder, Owner::Gpu(gpu), format!("{name}{}", self.label), Nesting::Flat)
    }
}
