//! The state of reading one export. It lists every process and thread of the machine, and only those with events are kept.

use super::devices::Devices;
use super::ids::{GlobalPid, GlobalTid};
use super::strings::Strings;
use super::tables::Tables;
use crate::error::Result;
use crate::issues::NO_TIME;
use crate::track_registry::TrackRegistry;
use foldhash::{HashMap, HashSet};
use tracedock_capture::{CaptureBuilder, Event, HostId, Nesting, ProcessId, ThreadId, TrackId};

pub struct Reader<'a> {
    pub tables: Tables<'a>,
    pub builder: &'a mut CaptureBuilder,
    pub strings: Strings<'a>,
    pub devices: Devices,
    pub registry: TrackRegistry,
    pub thread_names: HashMap<GlobalTid, String>,
    pub processes_with_work: HashSet<GlobalPid>,
    host: Option<HostId>,
    process_names: HashMap<GlobalPid, String>,
    thread_name_ids: HashMap<GlobalTid, i64>,
    processes: HashMap<GlobalPid, ProcessId>,
    threads: HashMap<GlobalTid, ThreadId>,
    last_track: Option<(GlobalTid, TrackId)>,
}

impl<'a> Reader<'a> {
    pub fn new(tables: Tables<'a>, builder: &'a mut CaptureBuilder, host: Option<HostId>) -> Result<Self> {
        let mut process_names = HashMap::default();
        tables.select("PROCESSES", &["globalPid", "name"], "", |row| {
            // A program that sets its title may put its arguments there, and those may hold secrets.
            if let Some(program) = row.text(1).split([' ', '\0']).next().filter(|name| !name.is_empty()) {
                process_names.insert(GlobalPid::of(row.int(0).unwrap_or(0)), program.to_owned());
            }
        })?;
        let mut thread_name_ids = HashMap::default();
        tables.select("ThreadNames", &["globalTid", "nameId"], "", |row| {
            thread_name_ids.extend(row.int(0).map(GlobalTid).zip(row.int(1)));
        })?;
        Ok(Self {
            tables,
            builder,
            strings: Strings::new(tables.connection)?,
            devices: Devices::read(tables, host)?,
            registry: TrackRegistry::default(),
            thread_names: HashMap::default(),
            processes_with_work: HashSet::default(),
            host,
            process_names,
            thread_name_ids,
            processes: HashMap::default(),
            threads: HashMap::default(),
            last_track: None,
        })
    }

    pub fn process(&mut self, key: GlobalPid) -> ProcessId {
        *self.processes.entry(key).or_insert_with(|| {
            let id = self.builder.add_process(key.pid());
            let process = self.builder.process_mut(id);
            process.name = self.process_names.remove(&key);
            process.host = self.host;
            id
        })
    }

    pub fn thread(&mut self, key: GlobalTid) -> ThreadId {
        if let Some(thread) = self.threads.get(&key) {
            return *thread;
        }
        let process = self.process(key.process());
        let thread = self.builder.add_thread(key.tid(), Some(process));
        let name = self.thread_names.remove(&key);
        let name = name.or_else(|| self.strings.text(self.thread_name_ids.get(&key).copied()));
        self.builder.thread_mut(thread).name = name.filter(|name| !name.is_empty());
        self.threads.insert(key, thread);
        thread
    }

    #[inline]
    pub fn thread_track(&mut self, key: GlobalTid) -> TrackId {
        match self.last_track {
            Some((last, track)) if last == key => track,
            _ => {
                let thread = self.thread(key);
                self.last_track.insert((key, self.builder.thread_track(thread, Nesting::ByTime))).1
            }
        }
    }

    /// Writes a slice with the arguments collected so far, and returns whether it had times.
    #[inline]
    pub fn slice(&mut self, track: TrackId, start: Option<i64>, end: Option<i64>, event: Event) -> bool {
        let event = Event { args: self.builder.args.finish(), ..event };
        match start.zip(end) {
            Some((start, end)) => self.builder.slice(track, start, end, event),
            None if event.kind.is_gpu_work() => self.builder.untimed_work(event.name),
            None => self.builder.issue(NO_TIME),
        }
        start.is_some() && end.is_some()
    }

    /// Only a job of MPI states its ranks. The others are numbered by their processes, later.
    pub fn read_ranks(&mut self) -> Result<()> {
        self.tables.select("MPI_RANKS", &["globalTid", "rank"], "", |row| {
            if let Some(process) = self.processes.get(&GlobalPid::of(row.int(0).unwrap_or(0))) {
                self.builder.process_mut(*process).rank = row.int(1).filter(|rank| *rank >= 0);
            }
        })
    }
}
