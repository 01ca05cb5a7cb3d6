//! A capture as Parquet tables, each row with the capture's id, so that many captures are queried as one.

mod writer;

use anyhow::Result;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use std::fs::File;
use std::ops::Range;
use tracedock_analysis::timeline::Titles;
use tracedock_capture::{ArgReader, ArgValueRef, Capture, Content, MetadataValue, Owner, Slice};
use tracedock_shared::api;
use writer::Cell::{Int, Real, Text};
use writer::{GROUP_ROWS, Rows, Schema};

enum Fill {
    Whole(fn(&Capture, &mut Rows) -> Result<()>),
    /// The rows for the slices of these ids. Several such parts are encoded side by side.
    BySlices(fn(&Capture, Range<u64>, &mut Rows) -> Result<()>),
}

pub struct Table {
    pub name: &'static str,
    columns: &'static str,
    fill: Fill,
}

impl Table {
    pub fn write(&self, capture: &Capture, id: &str, file: File) -> Result<()> {
        let schema = Schema::new(id, self.columns)?;
        let mut file = schema.begin(file)?;
        match self.fill {
            Fill::Whole(fill) => {
                schema.encode(|rows| fill(capture, rows), &mut |group| group.add_to(&mut file))?
            }
            Fill::BySlices(fill) => {
                let encode = |first: &u64| {
                    let ids = *first..capture.slice_count().min(first + GROUP_ROWS as u64);
                    let mut groups = Vec::new();
                    let mut keep = |group| {
                        groups.push(group);
                        Ok(())
                    };
                    schema.encode(|rows| fill(capture, ids, rows), &mut keep).map(|()| groups)
                };
                let starts: Vec<_> = (0..capture.slice_count()).step_by(GROUP_ROWS).collect();
                for round in starts.chunks(2 * rayon::current_num_threads()) {
                    let parts = round.par_iter().map(encode).collect::<Result<Vec<_>>>()?;
                    parts.into_iter().flatten().try_for_each(|group| group.add_to(&mut file))?;
                }
            }
        }
        Ok(file.close().map(drop)?)
    }
}

pub const TABLES: [Table; 9] = [
    Table {
        name: "slice",
        columns: "id int, ts int, dur int, self_dur int, name text, category text, kind text, track_id int, depth int, parent_id int",
        fill: Fill::BySlices(slices),
    },
    Table {
        name: "args",
        columns: "slice_id int, key text, int_value int, real_value real, string_value text",
        fill: Fill::BySlices(args),
    },
    Table { name: "flow", columns: "slice_out int, slice_in int", fill: Fill::Whole(flows) },
    Table {
        name: "track",
        columns: "id int, name text, pid int, tid int, gpu_id int, unit text",
        fill: Fill::Whole(tracks),
    },
    Table {
        name: "counter_sample",
        columns: "track_id int, name text, ts int, value real",
        fill: Fill::Whole(counter_samples),
    },
    Table {
        name: "measurement",
        columns: "sample int, sample_name text, counter text, value real, unit text, slice_id int",
        fill: Fill::Whole(measurements),
    },
    Table {
        name: "stack_sample",
        columns: "ts int, pid int, tid int, stack_id int",
        fill: Fill::Whole(stack_samples),
    },
    Table {
        name: "stack_frame",
        columns: "stack_id int, depth int, function text, module text",
        fill: Fill::Whole(stack_frames),
    },
    Table {
        name: "metadata",
        columns: "name text, int_value int, str_value text",
        fill: Fill::Whole(metadata),
    },
];

/// The table `capture`, of one row.
pub fn write_description(capture: &api::Capture, file: File) -> Result<()> {
    let columns = "name text, project text, format text, verdict text, created_at time, branch text, commit text, device text, labels text, url text";
    let schema = Schema::new(&capture.id, columns)?;
    let labels = serde_json::to_string(&capture.labels)?;
    let (label, filled) = (
        |name: &str| Text(capture.labels.get(name).map(String::as_str)),
        |text| Text(Some(text).filter(|text: &&str| !text.is_empty())),
    );
    let cells = [
        filled(&capture.name),
        filled(&capture.project),
        Text(capture.format.as_deref()),
        Text(capture.verdict.map(|verdict| verdict.as_str())),
        Int(Some(capture.created_at)),
        label("branch"),
        label("commit"),
        label("device"),
        filled(&labels),
        filled(&capture.url),
    ];
    let mut file = schema.begin(file)?;
    schema.encode(|rows| rows.row(cells), &mut |group| group.add_to(&mut file))?;
    Ok(file.close().map(drop)?)
}

/// Reads a block at a time.
fn slices_with(capture: &Capture, ids: Range<u64>) -> Result<Vec<Slice>> {
    let (mut reader, mut slices) = (capture.slices(), Vec::with_capacity(ids.clone().count()));
    for (lane, rows) in reader.locate_all(ids) {
        reader.for_each(lane, rows, |slice| {
            slices.push(slice);
            Ok(())
        })?;
    }
    Ok(slices)
}

fn slices(capture: &Capture, ids: Range<u64>, out: &mut Rows) -> Result<()> {
    for slice in slices_with(capture, ids)? {
        let lane = &capture.manifest().lanes[slice.lane];
        out.row([
            Int(Some(slice.id as i64)),
            Int(Some(slice.ts)),
            Int(Some(if slice.unended { -1 } else { slice.dur })),
            Int((!slice.unended).then_some(slice.self_dur)),
            Text(slice.name.map(|id| capture.string(id)).transpose()?),
            Text(slice.category.map(|id| capture.string(id)).transpose()?),
            Text(Some(slice.kind.as_str())),
            Int(Some(lane.track.index() as i64)),
            Int(Some(lane.depth.into())),
            Int(slice.parent_id.map(|id| id as i64)),
        ])?;
    }
    Ok(())
}

fn args(capture: &Capture, ids: Range<u64>, out: &mut Rows) -> Result<()> {
    let (mut reader, mut args) = (ArgReader::default(), Vec::new());
    for id in ids {
        reader.read(capture, id, None, &mut args)?;
        for arg in &args {
            let (int, real, text) = match &arg.value {
                ArgValueRef::Int(value) => (Some(*value), None, None),
                ArgValueRef::Real(value) => (None, Some(*value), None),
                ArgValueRef::Text(value) => (None, None, Some(&**value)),
                ArgValueRef::Null => (None, None, None),
            };
            out.row([Int(Some(id as i64)), Text(Some(&arg.key)), Int(int), Real(real), Text(text)])?;
        }
    }
    Ok(())
}

fn flows(capture: &Capture, out: &mut Rows) -> Result<()> {
    let mut flows = capture.flows();
    (0..capture.flow_count()).try_for_each(|id| {
        flows.by_id(id).map(|flow| out.row([flow.slice_out, flow.slice_in].map(|id| Int(Some(id as i64)))))?
    })
}

fn pid_and_tid(capture: &Capture, owner: Owner) -> (Option<i64>, Option<i64>) {
    let manifest = capture.manifest();
    let pid = manifest.process_of(owner).map(|process| manifest.processes[process.index()].pid);
    let tid =
        if let Owner::Thread(thread) = owner { Some(manifest.threads[thread.index()].tid) } else { None };
    (pid, tid)
}

fn stack_samples(capture: &Capture, out: &mut Rows) -> Result<()> {
    let manifest = capture.manifest();
    let mut slices = capture.slices();
    for track in capture.stack_tracks().map(|id| manifest.track(id)) {
        let (pid, tid) = pid_and_tid(capture, track.owner);
        for lane in track.lanes.clone() {
            for row in 0..manifest.lanes[lane].rows() {
                let sample = slices.at(lane, row)?;
                let stack = sample.sampled_stack().map(|id| id.index() as i64);
                out.row([Some(sample.ts), pid, tid, stack].map(Int))?;
            }
        }
    }
    Ok(())
}

fn stack_frames(capture: &Capture, out: &mut Rows) -> Result<()> {
    let mut stacks = capture.stacks();
    for id in (0..).map_while(|index| capture.stack_id(index)) {
        for (depth, own) in (0..).zip(stacks.read(id)?.frames) {
            let [function, module] =
                [own.frame.function, own.frame.module].map(|id| id.map(|id| capture.string(id)).transpose());
            out.row([Int(Some(id.index() as i64)), Int(Some(depth)), Text(function?), Text(module?)])?;
        }
    }
    Ok(())
}

fn tracks(capture: &Capture, out: &mut Rows) -> Result<()> {
    let manifest = capture.manifest();
    for id in manifest
        .track_ids()
        .filter(|id| matches!(manifest.track(*id).content, Content::Slices(_) | Content::Counter(_)))
    {
        let (track, title) = (manifest.track(id), manifest.track_title(id));
        let (pid, tid) = pid_and_tid(capture, track.owner);
        let unit = track.content.counter().and_then(|spec| spec.unit.as_deref());
        out.row([
            Int(Some(id.index() as i64)),
            Text(Some(&title)),
            Int(pid),
            Int(tid),
            Int(manifest.gpu_number(track.owner)),
            Text(unit),
        ])?;
    }
    Ok(())
}

fn counter_samples(capture: &Capture, out: &mut Rows) -> Result<()> {
    let manifest = capture.manifest();
    for id in manifest.track_ids().filter(|id| matches!(manifest.track(*id).content, Content::Counter(_))) {
        let mut samples = capture.counter(id);
        for row in 0..samples.rows() {
            let (ts, value) = samples.at(row)?;
            let value = manifest.track(id).content.counter().map_or(value, |spec| spec.as_recorded(value));
            out.row([
                Int(Some(id.index() as i64)),
                Text(manifest.track(id).name.as_deref()),
                Int(Some(ts)),
                Real(Some(value)),
            ])?;
        }
    }
    Ok(())
}

fn measurements(capture: &Capture, out: &mut Rows) -> Result<()> {
    for id in capture.manifest().track_ids() {
        let (track, mut values) = (capture.manifest().track(id), capture.counter(id));
        let Content::Measurement(spec) = &track.content else { continue };
        for row in 0..values.rows() {
            let (number, value) = values.at(row)?;
            let sample = capture.sample(number as u64)?;
            let (name, slice_id) = (
                sample.name.map(|name| capture.string(name)).transpose()?,
                sample.slice_id.map(|id| id as i64),
            );
            out.row([
                Int(Some(number)),
                Text(name),
                Text(track.name.as_deref()),
                Real(Some(value)),
                Text(spec.unit.as_deref()),
                Int(slice_id),
            ])?;
        }
    }
    Ok(())
}

fn metadata(capture: &Capture, out: &mut Rows) -> Result<()> {
    capture.manifest().metadata.iter().try_for_each(|(name, value)| match value {
        MetadataValue::Int(value) => out.row([Text(Some(name)), Int(Some(*value)), Text(None)]),
        MetadataValue::Text(value) => out.row([Text(Some(name)), Int(None), Text(Some(value))]),
    })
}
