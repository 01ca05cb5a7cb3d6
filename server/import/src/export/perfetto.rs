//! A capture as Perfetto track events. Each stack of lanes becomes a track, so nothing overlaps and Perfetto
//! drops nothing. What a GPU's driver wrote goes back into the driver's packets.

use super::driver_packets::{DriverPackets, is_stage};
use super::trace_writer::TraceWriter;
use crate::proto::{DebugAnnotation, GpuCorrelation, SLICE_BEGIN, TrackEvent};
use std::io::Write;
use std::ops::Range;
use tracedock_capture::{
    Arg, ArgValue, Capture, Content, CounterSpec, Flow, FlowKind, FlowReader, Owner, ProcessId, Result,
    Slice, SliceKind, SliceReader, TrackId,
};
use tracedock_shared::timeline::TitleList;

struct Exporter<'a> {
    capture: &'a Capture,
    titles: &'a TitleList,
    trace: TraceWriter,
    out: &'a mut dyn Write,
    slices: SliceReader<'a>,
    flows: FlowReader,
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
        let (mut next_rows, mut open) = (vec![0; lanes.len()], Vec::<Slice>::new());
        loop {
            let (depth, lane) = (open.len(), lanes.start + open.len());
            let has_more = depth < lanes.len() && next_rows[depth] < manifest.lanes[lane].rows();
            let next = has_more.then(|| self.slices.at(lane, next_rows[depth])).transpose()?;
            if let Some(child) = next.filter(|next| next.parent_id == open.last().map(|parent| parent.id)) {
                next_rows[depth] += 1;
                let ts = self.time(child.ts);
                if is_stage(self.capture, &child) {
                    let awaited = self.links(&child)?.awaited_ids;
                    self.driver.stage(self.capture, &child, ts, awaited, &mut self.trace)?;
                } else {
                    let event = self.event(&child, is_sched)?;
                    self.trace.event(track, ts, SLICE_BEGIN, event);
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

    fn event(&mut self, slice: &Slice, is_sched: bool) -> Result<TrackEvent> {
        let name = slice.name.map(|name| self.capture.string(name).map(Into::into)).transpose()?;
        if is_sched {
            return Ok(TrackEvent { name, ..Default::default() });
        }
        let mut args = self.capture.args(slice)?;
        // rocprofv3's categories say the kind, to Perfetto's users and to a later import.
        let category = match slice.kind {
            SliceKind::Api => Some("hip_api"),
            SliceKind::Kernel => Some("kernel_dispatch"),
            SliceKind::Copy => Some("memory_copy"),
            SliceKind::Marker => Some("marker_api"),
            SliceKind::RenderStage | SliceKind::Other => None,
        };
        let own_category = slice.category.map(|category| self.capture.string(category)).transpose()?;
        if let Some(own) = own_category.filter(|own| category.is_some_and(|kind| kind != *own)) {
            args.push(Arg { key: "category".to_owned(), value: ArgValue::Text(own.to_owned()) });
        }
        let links = self.links(slice)?;
        let correlation =
            GpuCorrelation { submitted_ids: links.submitted_ids, awaited_ids: links.awaited_ids };
        Ok(TrackEvent {
            name,
            categories: category.or(own_category).into_iter().map(Into::into).collect(),
            annotations: args.into_iter().map(annotation).collect(),
            flow_ids: links.flow_ids,
            gpu_correlation: if correlation == GpuCorrelation::default() { None } else { Some(correlation) },
            ..Default::default()
        })
    }

    fn is_stage(&mut self, id: u64) -> Result<bool> {
        Ok(self.has_stages && self.slices.by_id(id)?.is_some_and(|slice| is_stage(self.capture, &slice)))
    }

    fn links(&mut self, slice: &Slice) -> Result<Links> {
        let mut links = Links::default();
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

fn annotation(arg: Arg) -> DebugAnnotation {
    let name = arg.key.strip_prefix("debug.").or(arg.key.strip_prefix("args.")).unwrap_or(&arg.key);
    let named = DebugAnnotation { name: Some(name.into()), ..Default::default() };
    match arg.value {
        ArgValue::Int(value) => DebugAnnotation { int_value: Some(value), ..named },
        ArgValue::Real(value) => DebugAnnotation { double_value: Some(value), ..named },
        value => DebugAnnotation { string_value: Some(value.to_string().into()), ..named },
    }
}
