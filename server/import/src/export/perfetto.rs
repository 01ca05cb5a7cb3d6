//! A capture as Perfetto track events. Each stack of lanes becomes a track, so nothing overlaps and Perfetto
//! drops nothing. What a GPU's driver wrote goes back into the driver's packets.

use super::driver_packets::{DriverPackets, is_stage};
use super::trace_writer::{TraceWriter, bytes_field, message_field, number_field};
use crate::proto::{GpuCorrelation, SLICE_BEGIN};
use prost::encoding::{double, fixed64, message};
use std::io::Write;
use std::ops::Range;
use tracedock_capture::{
    ArgReader, ArgRef, ArgValueRef, Capture, Content, CounterSpec, Flow, FlowKind, FlowReader, Owner,
    ProcessId, Result, Slice, SliceKind, SliceReader, TrackId,
};
use tracedock_shared::timeline::TitleList;

struct Exporter<'a> {
    capture: &'a Capture,
    titles: &'a TitleList,
    trace: TraceWriter,
    out: &'a mut dyn Write,
    slices: SliceReader<'a>,
    flows: FlowReader,
    arg_reader: ArgReader,
    args: Vec<ArgRef<'a>>,
    driver: DriverPackets,
    has_stages: bool,
    /// Perfetto has no negative times.
    shift: i64,
}

/// A track's uuid is a kind of thing and its index.
fn uuid(kind: u64, index: usize) -> u64 {
    (index as u64) << 3 | kind
}

const PROCESS: u64 = 1;
const THREAD: u64 = 2;
const GPU: u64 = 3;
const LANE: u64 = 4;

pub fn write_perfetto(capture: &Capture, titles: &TitleList, out: &mut dyn Write) -> Result<()> {
    let manifest = capture.manifest();
    let shift = manifest.bounds.map_or(0, |bounds| (-bounds.start.0).max(0));
    let mut exporter = Exporter {
        capture,
        titles,
        trace: TraceWriter::default(),
        out,
        slices: capture.slices(),
        flows: capture.flows(),
        arg_reader: ArgReader::default(),
        args: Vec::new(),
        driver: DriverPackets::new(manifest),
        has_stages: manifest.lanes.iter().any(|lane| lane.kinds.contains(SliceKind::RenderStage)),
        shift,
    };
    exporter.describe_owners();
    for id in manifest.track_ids() {
        let track = manifest.track(id);
        match &track.content {
            Content::Slices(_) | Content::Sched { idle: false } => {
                let starts: Vec<_> = track
                    .lanes
                    .clone()
                    .filter(|lane| manifest.lanes[*lane].depth == 0)
                    .chain([track.lanes.end])
                    .collect();
                starts.windows(2).try_for_each(|stack| exporter.stack(id, stack[0]..stack[1]))?;
            }
            Content::Counter(spec) => exporter.counter(id, spec)?,
            _ => {}
        }
    }
    Ok(exporter.out.write_all(&exporter.trace.into_bytes())?)
}

impl Exporter<'_> {
    fn describe_owners(&mut self) {
        let manifest = self.capture.manifest();
        // Each process with its threads, since a pid that comes again starts a new process.
        let mut threads: Vec<_> = manifest.threads.iter().enumerate().collect();
        threads.sort_by_key(|(_, thread)| thread.process);
        let mut threads = threads.into_iter().peekable();
        while let Some((index, thread)) = threads.next_if(|(_, thread)| thread.process.is_none()) {
            self.trace.thread(uuid(THREAD, index), 0, thread.tid, thread.name.as_deref().unwrap_or(""));
        }
        for (number, process) in manifest.processes.iter().enumerate() {
            self.trace.process(
                uuid(PROCESS, number),
                process.pid as i32,
                process.name.as_deref().unwrap_or(""),
            );
            while let Some((index, thread)) =
                threads.next_if(|(_, thread)| thread.process.map(ProcessId::index) == Some(number))
            {
                self.trace.thread(
                    uuid(THREAD, index),
                    process.pid as i32,
                    thread.tid,
                    thread.name.as_deref().unwrap_or(""),
                );
            }
        }
        for gpu in manifest.gpu_ids() {
            self.trace.track(uuid(GPU, gpu.index()), None, &self.titles.gpus[gpu.index()]);
        }
    }

    fn parent_of(&self, id: TrackId) -> Option<u64> {
        match self.capture.manifest().track(id).owner {
            Owner::Process(process) | Owner::ProcessOnGpu(process, _) => Some(uuid(PROCESS, process.index())),
            Owner::Thread(thread) => Some(uuid(THREAD, thread.index())),
            Owner::Gpu(gpu) => Some(uuid(GPU, gpu.index())),
            Owner::Global | Owner::Cpu(_) => None,
        }
    }

    fn time(&self, ts: i64) -> u64 {
        (ts + self.shift) as u64
    }

    fn counter(&mut self, id: TrackId, spec: &CounterSpec) -> Result<()> {
        let (manifest, mut samples) = (self.capture.manifest(), self.capture.counter(id));
        let (track, stored) = (uuid(LANE, manifest.track(id).lanes.start), manifest.track(id));
        let name = stored
            .name
            .clone()
            .filter(|_| self.parent_of(id).is_some())
            .unwrap_or_else(|| self.titles.tracks[id.index()].clone());
        let is_of_driver =
            spec.looks_backwards && self.driver.declare_counter(manifest, id, spec, &mut self.trace);
        if !is_of_driver {
            self.trace.counter_track(track, self.parent_of(id), &name, spec.unit.as_deref());
        }
        for row in 0..samples.rows() {
            let (ts, value) = samples.at(row)?;
            let ts = self.time(ts);
            if is_of_driver {
                self.driver.counter_sample(manifest, id, ts, value, &mut self.trace);
            } else {
                self.trace.counter(track, ts, spec.as_recorded(value));
            }
            self.trace.drain_into(self.out)?;
        }
        Ok(())
    }

    /// Writes the slices of `lanes`, each of which holds the children of the one before, depth first.
    fn stack(&mut self, id: TrackId, lanes: Range<usize>) -> Result<()> {
        let (manifest, stored) = (self.capture.manifest(), self.capture.manifest().track(id));
        let is_threads_own = matches!(stored.owner, Owner::Thread(_))
            && stored.name.is_none()
            && lanes.start == stored.lanes.start;
        let track = self.parent_of(id).filter(|_| is_threads_own).unwrap_or(uuid(LANE, lanes.start));
        if !is_threads_own {
            self.trace.track(track, self.parent_of(id), &self.titles.tracks[id.index()]);
        }
        let is_sched = matches!(stored.content, Content::Sched { .. });
        let mut open = Vec::<Slice>::new();
        let mut next_of_lanes = lanes.map(|lane| self.slice_at(lane, 0)).collect::<Result<Vec<_>>>()?;
        loop {
            let parent_id = open.last().map(|parent| parent.id);
            if let Some(next) = next_of_lanes.get_mut(open.len())
                && let Some(child) = next.take_if(|next| next.parent_id == parent_id)
            {
                *next = self.slice_at(child.lane, child.id + 1 - manifest.lanes[child.lane].first_id)?;
                let ts = self.time(child.ts);
                if is_stage(self.capture, &child) {
                    let awaited = self.links(&child)?.awaited_ids;
                    self.driver.stage(self.capture, &child, ts, awaited, &mut self.trace)?;
                } else {
                    self.begin(track, &child, is_sched)?;
                    open.push(child);
                }
            } else if let Some(slice) = open.pop() {
                (!slice.unended || is_sched).then(|| self.trace.end(track, self.time(slice.end())));
            } else {
                return Ok(());
            }
            self.trace.drain_into(self.out)?;
        }
    }

    /// `None` past the lane's end.
    #[inline]
    fn slice_at(&mut self, lane: usize, row: u64) -> Result<Option<Slice>> {
        if row < self.capture.manifest().lanes[lane].rows() {
            self.slices.at(lane, row).map(Some)
        } else {
            Ok(None)
        }
    }

    fn begin(&mut self, track: u64, slice: &Slice, is_sched: bool) -> Result<()> {
        let (capture, ts) = (self.capture, self.time(slice.ts));
        let name = slice.name.map(|name| capture.string(name)).transpose()?;
        let write_name = |event: &mut Vec<u8>| {
            if let Some(name) = name {
                bytes_field(23, name.as_bytes(), event);
            }
        };
        if is_sched {
            self.trace.event_with(track, ts, SLICE_BEGIN, write_name);
            return Ok(());
        }
        self.args.clear();
        if slice.has_args() {
            self.arg_reader.read(capture, slice.id, None, &mut self.args)?;
        }
        // rocprofv3's categories say the kind, to Perfetto's users and to a later import.
        let category = match slice.kind {
            SliceKind::Api => Some("hip_api"),
            SliceKind::Kernel => Some("kernel_dispatch"),
            SliceKind::Copy => Some("memory_copy"),
            SliceKind::Marker => Some("marker_api"),
            SliceKind::RenderStage | SliceKind::Other => None,
        };
        let own_category = slice.category.map(|category| capture.string(category)).transpose()?;
        if let Some(own) = own_category.filter(|own| category.is_some_and(|kind| kind != *own)) {
            self.args.push(ArgRef { key: "category".into(), value: ArgValueRef::Text(own.into()) });
        }
        let Links { flow_ids, submitted_ids, awaited_ids } = self.links(slice)?;
        self.trace.event_with(track, ts, SLICE_BEGIN, |event| {
            for arg in &self.args {
                message_field(4, event, |annotation| write_annotation(arg, annotation));
            }
            if let Some(category) = category.or(own_category) {
                bytes_field(22, category.as_bytes(), event);
            }
            write_name(event);
            fixed64::encode_repeated(47, &flow_ids, event);
            if !submitted_ids.is_empty() || !awaited_ids.is_empty() {
                message::encode(3000, &GpuCorrelation { submitted_ids, awaited_ids }, event);
            }
        });
        Ok(())
    }

    fn is_stage(&mut self, id: u64) -> Result<bool> {
        Ok(self.has_stages && self.slices.by_id(id)?.is_some_and(|slice| is_stage(self.capture, &slice)))
    }

    fn links(&mut self, slice: &Slice) -> Result<Links> {
        let mut links = Links::default();
        if self.capture.flow_count() == 0 {
            return Ok(links);
        }
        for id in self.flows.leaving(slice.id)? {
            let Flow { slice_in: target, kind, .. } = self.flows.by_id(id)?;
            if kind == FlowKind::Submission {
                continue;
            } else if self.is_stage(target)? {
                links.submitted_ids.push(target + 1);
            } else {
                links.flow_ids.push(id + 1);
            }
        }
        for flow in self.flows.entering(slice.id)? {
            if self.is_stage(flow.slice_out)? {
                links.awaited_ids.push(flow.slice_out + 1);
            } else {
                links.flow_ids.push(flow.id + 1);
            }
        }
        Ok(links)
    }
}

/// A slice's flows. A render stage has no flow ids, so a flow to or from one names its event id.
#[derive(Default)]
struct Links {
    flow_ids: Vec<u64>,
    submitted_ids: Vec<u64>,
    awaited_ids: Vec<u64>,
}

/// The fields of a `DebugAnnotation`.
fn write_annotation(arg: &ArgRef, out: &mut Vec<u8>) {
    match &arg.value {
        ArgValueRef::Int(value) => number_field(4, value.cast_unsigned(), out),
        ArgValueRef::Real(value) => double::encode(5, value, out),
        ArgValueRef::Text(value) => bytes_field(6, value.as_bytes(), out),
        ArgValueRef::Null => bytes_field(6, b"null", out),
    }
    let name = arg.key.strip_prefix("debug.").or(arg.key.strip_prefix("args.")).unwrap_or(&arg.key);
    bytes_field(10, name.as_bytes(), out);
}
