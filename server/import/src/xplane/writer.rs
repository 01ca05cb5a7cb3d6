//! Puts the planes of one file on their tracks.

use super::events::{Decoded, decode};
use super::memory;
use super::plane::{Line, Plane, Spool};
use super::scopes::Scopes;
use super::stats::StatValue;
use crate::clocks::EARLIEST_UNIX_TIME_NS;
use crate::error::Result;
use crate::importer::ClockDomain;
use crate::issues::{BUFFER_FULL, NO_GPU_ACTIVITY, PROFILER_ERROR, PROFILER_NOTE};
use crate::limits::Budget;
use crate::track_registry::TrackRegistry;
use crate::xla::{Device, GPU_MODULE, HostThread, is_tensorflow_operator};
use foldhash::HashMap;
use tracedock_capture::{
    CaptureBuilder, Event, FlowId, FlowRole, HostId, Nesting, Owner, Position, Role, SliceKind, StringId,
    TrackId,
};

/// A longer value is no label.
const MAX_METADATA_BYTES: usize = 1024;
/// What a TPU writes in place of the events that it had no room for.
const TPU_LOSS: &str = "Trace Buffers Dropped";

pub struct Writer<'a> {
    pub builder: &'a mut CaptureBuilder,
    pub budget: &'a Budget,
    pub spool: Spool,
    registry: TrackRegistry,
    /// By `pid` and the line's id. One thread may have two lines.
    threads: HashMap<(i64, u64), TrackId>,
    launches: FlowId,
    first_process: usize,
    first_gpu: usize,
    host: Option<HostId>,
    profile_start: Option<i64>,
    has_work: bool,
    /// The first range in which a program launched GPU work.
    gpu_module: Option<StringId>,
}

/// What a plane's stats say of it.
#[derive(Default)]
struct Facts {
    pid: i64,
    device_name: Option<String>,
    memory_bytes: Option<i64>,
}

fn text_of(name: Option<StringId>, builder: &CaptureBuilder) -> &str {
    name.map_or("", |name| builder.string(name))
}

/// A line of the host is named `tf_Compute/1105654971`, after its thread and its id.
fn thread_name(line: &Line) -> &str {
    match line.name.rsplit_once('/') {
        Some((name, id)) if id.parse::<i64>().is_ok() => name,
        _ => &line.name,
    }
}

impl<'a> Writer<'a> {
    pub fn new(builder: &'a mut CaptureBuilder, budget: &'a Budget, spool: Spool) -> Self {
        Self {
            launches: FlowId::new(builder.source(), 0),
            first_process: builder.manifest().processes.len(),
            first_gpu: builder.manifest().gpus.len(),
            builder,
            budget,
            spool,
            registry: TrackRegistry::default(),
            threads: HashMap::default(),
            host: None,
            profile_start: None,
            has_work: false,
            gpu_module: None,
        }
    }

    pub fn has_events(&self) -> bool {
        self.builder.earliest(self.builder.source()).is_some()
    }

    pub fn add_error(&mut self, message: &str) {
        self.builder.issue_about(PROFILER_ERROR, message.trim_end_matches('.'), 1);
    }

    pub fn add_warning(&mut self, message: &str) {
        let kind = if message.contains("events dropped") { BUFFER_FULL } else { PROFILER_NOTE };
        self.builder.issue_about(kind, message.trim_end_matches('.'), 1);
    }

    /// A remote capture names the port too.
    pub fn add_host_name(&mut self, address: &str) {
        if self.host.is_none() {
            let name = match address.rsplit_once(':') {
                Some((name, port)) if port.parse::<u16>().is_ok() => name,
                _ => address,
            };
            self.host = Some(self.builder.host(name));
        }
    }

    pub fn add_plane(&mut self, mut plane: Plane) -> Result<()> {
        let facts = self.facts_of(&plane);
        let lines = std::mem::take(&mut plane.lines);
        // TensorFlow draws its scopes itself.
        let has_scopes = lines.iter().any(|line| line.name.ends_with("Name Scope"));
        for line in lines {
            if let Some(device) = Device::of_plane(&plane.name) {
                self.describe_device(device, &facts);
                self.device_line(device, &line, &mut plane, has_scopes)?;
            } else if plane.name.starts_with("/host:") {
                self.host_line(facts.pid, &line, &mut plane)?;
            } else {
                self.other_line(&line, &mut plane)?;
            }
        }
        Ok(self.spool.clear()?)
    }

    fn describe_device(&mut self, device: Device, facts: &Facts) {
        let gpu = self.registry.gpu(self.builder, device.number);
        let gpu = self.builder.gpu_mut(gpu);
        gpu.memory_bytes = facts.memory_bytes.or(gpu.memory_bytes);
        let name = &mut gpu.name;
        if facts.device_name.is_some() {
            name.clone_from(&facts.device_name);
        } else if device.is_tpu {
            name.get_or_insert_with(|| "TPU".to_owned());
        }
    }

    /// The other stats become metadata.
    fn facts_of(&mut self, plane: &Plane) -> Facts {
        let mut facts = Facts::default();
        for stat in &plane.stats {
            let name = text_of(plane.stat_names.name(stat.id), self.builder).to_owned();
            match (&*name, plane.stat_names.resolve(stat.value)) {
                ("", _) => {}
                ("process_id", StatValue::Int(pid)) => facts.pid = pid,
                ("dropped_traces", StatValue::Int(count @ 1..)) => {
                    self.builder.issue_about(BUFFER_FULL, &format!("on {}", plane.name), count as u64)
                }
                (_, StatValue::Int(value)) => {
                    if name == "profile_start_time" {
                        self.profile_start = Some(value);
                    } else if name == "memory_size" {
                        facts.memory_bytes = Some(value);
                    }
                    self.builder.add_metadata(&name, value);
                }
                (_, StatValue::Real(value)) => self.builder.add_metadata(&name, value.to_string()),
                (_, StatValue::Interned(text)) => {
                    let text = self.builder.string(text).to_owned();
                    if name == "gpu_device_name" || name == "device_type_string" {
                        self.builder.add_metadata("gpu_name", text.as_str());
                        facts.device_name = Some(text);
                    } else if text.len() <= MAX_METADATA_BYTES {
                        self.builder.add_metadata(&name, text);
                    }
                }
                _ => {}
            }
        }
        facts
    }

    fn device_line(
        &mut self,
        device: Device,
        line: &Line,
        plane: &mut Plane,
        has_scopes: bool,
    ) -> Result<()> {
        let Self { builder, budget, registry, launches, has_work, .. } = self;
        let owner = Owner::Gpu(registry.gpu(builder, device.number));
        // A part of a chip has a plane of its own: `/device:TPU:0 SparseCore 1`.
        let name = match plane.name.split_once(' ') {
            Some((_, part)) if device.is_tpu => format!("{part}: {}", line.name),
            _ => line.name.clone(),
        };
        let is_queue = device.works_on(&name);
        let nesting = if is_queue && !device.is_tpu { Nesting::Flat } else { Nesting::ByTime };
        let track = registry.slices(builder, owner, &name, nesting);
        let mut scopes = None;
        if is_queue && !has_scopes {
            let track = registry.slices(builder, owner, format!("{name} scopes"), Nesting::InOrder);
            scopes = Some(Scopes::new(track));
        }
        self.spool.for_each(line, |message| {
            let Some(mut event) = decode(message, line, plane, builder) else { return Ok(()) };
            // The name of a TPU's work is a whole instruction.
            if let (true, Some(long_name), Some(short_name)) = (device.is_tpu, event.name, event.display_name)
            {
                let key = builder.intern("args.long_name");
                builder.args.interned(key, long_name);
                event.name = Some(short_name);
            }
            if text_of(event.name, builder) == TPU_LOSS {
                builder.issue_about(BUFFER_FULL, &format!("on {}", plane.name), 1);
            }
            let (kind, role) = device.meaning(&name, text_of(event.name, builder).as_bytes(), event.signs);
            event.signs.details.write_attributes(builder);
            write_slice(track, &event, (kind, role), builder);
            if kind.is_gpu_work() {
                *has_work = true;
                if let Some(id) = event.correlation {
                    builder.link_last(launches.plus(id as u64), FlowRole::Launched);
                }
                if let Some(scopes) = &mut scopes {
                    scopes.add(&event, builder);
                }
            }
            budget.check()
        })?;
        if let Some(scopes) = scopes {
            scopes.finish(builder);
        }
        Ok(())
    }

    fn host_line(&mut self, pid: i64, line: &Line, plane: &mut Plane) -> Result<()> {
        let Self { builder, budget, registry, launches, gpu_module, .. } = self;
        let process = registry.process(builder, pid);
        builder.process_mut(process).name.get_or_insert_with(|| plane.name.clone());
        let track = *self.threads.entry((pid, line.id)).or_insert_with(|| {
            // The id may be a hash. XLA's JSON shows its lower half too.
            let thread = builder.add_thread((line.id as u32).into(), Some(process));
            builder.thread_mut(thread).name = Some(thread_name(line).to_owned());
            builder.thread_track(thread, Nesting::ByTime)
        });
        let mut thread = HostThread::default();
        self.spool.for_each(line, |message| {
            let Some(mut event) = decode(message, line, plane, builder) else { return Ok(()) };
            let name = text_of(event.name, builder);
            event.signs.is_operator = event.origin.instruction.is_some()
                || is_tensorflow_operator(name.as_bytes(), text_of(event.display_name, builder).as_bytes());
            if gpu_module.is_none() && name.ends_with(GPU_MODULE) {
                *gpu_module = event.name;
            }
            let (kind, mut role) = thread.meaning(name.as_bytes(), event.span.clone(), event.signs);
            if role == Role::Operator {
                event.write_shapes(builder);
            }
            if memory::write(&event, process, registry, builder) {
                role = Role::Allocation;
            }
            write_slice(track, &event, (kind, role), builder);
            if let Some(id) = event.correlation {
                builder.link_last(launches.plus(id as u64), FlowRole::Launch);
            }
            budget.check()
        })
    }

    /// A plane of no host and of no known device, such as a TPU's link to its host.
    fn other_line(&mut self, line: &Line, plane: &mut Plane) -> Result<()> {
        let name = format!("{}: {}", plane.name, line.name);
        let track = self.registry.slices(self.builder, Owner::Global, name, Nesting::ByTime);
        self.spool.for_each(line, |message| {
            if let Some(event) = decode(message, line, plane, self.builder) {
                write_slice(track, &event, (SliceKind::Other, Role::None), self.builder);
            }
            self.budget.check()
        })
    }

    pub fn finish(self) -> ClockDomain {
        self.builder.position = Position::Nowhere;
        if let (false, Some(module)) = (self.has_work, self.gpu_module) {
            let sign = format!("it ran {}", self.builder.string(module).trim_end_matches(GPU_MODULE));
            self.builder.issue_about(NO_GPU_ACTIVITY, &sign, 1);
        }
        if let Some(host) = self.host {
            self.builder.set_host_from(self.first_process, self.first_gpu, host);
        }
        let is_unix_time =
            self.builder.earliest(self.builder.source()).is_some_and(|ts| ts > EARLIEST_UNIX_TIME_NS);
        ClockDomain { unix_offset: if is_unix_time { Some(0) } else { self.profile_start }, host: None }
    }
}

fn write_slice(
    track: TrackId,
    event: &Decoded,
    (kind, role): (SliceKind, Role),
    builder: &mut CaptureBuilder,
) {
    let label = Event { name: event.name, kind, role, args: builder.args.finish(), ..Event::default() };
    builder.slice(track, event.span.start, event.span.end, label);
}
