//! A capture as Parquet tables, each row with the capture's id, so that many captures are queried as one.

use anyhow::Result;
use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use std::fs::File;
use std::sync::Arc;
use tracedock_analysis::timeline::Titles;
use tracedock_capture::{ArgValue, Capture, Content, MetadataValue, Owner};
use tracedock_shared::api;

const GROUP_ROWS: usize = 250_000;

enum Cell<'a> {
    Int(Option<i64>),
    Real(Option<f64>),
    Text(Option<&'a str>),
}

use Cell::{Int, Real, Text};

#[derive(Default)]
struct Column {
    ints: Vec<i64>,
    reals: Vec<f64>,
    texts: Vec<ByteArray>,
    is_present: Vec<i16>,
}

pub struct Writer<'a> {
    file: SerializedFileWriter<File>,
    id: &'a str,
    types: Vec<&'static str>,
    columns: Vec<Column>,
}

impl<'a> Writer<'a> {
    fn new(file: File, id: &'a str, columns: &'static str) -> Result<Self> {
        let columns: Vec<_> = ["capture_id text"]
            .into_iter()
            .chain(columns.split(", "))
            .filter_map(|column| column.split_once(' '))
            .collect();
        let field = |(name, kind): &(&str, &str)| match *kind {
            "text" => format!("optional binary {name} (STRING);"),
            "time" => format!("optional int64 {name} (TIMESTAMP(MILLIS, true));"),
            "real" => format!("optional double {name};"),
            _ => format!("optional int64 {name};"),
        };
        let schema = parse_message_type(&format!(
            "message rows {{ {} }}",
            columns.iter().map(field).collect::<String>()
        ))?;
        let file = SerializedFileWriter::new(
            file,
            Arc::new(schema),
            Arc::new(WriterProperties::builder().set_compression(Compression::SNAPPY).build()),
        )?;
        Ok(Self {
            file,
            id,
            types: columns.iter().map(|(_, kind)| *kind).collect(),
            columns: columns.iter().map(|_| Column::default()).collect(),
        })
    }

    fn row<'c, const N: usize>(&mut self, cells: [Cell<'c>; N]) -> Result<()>
    where
        'a: 'c,
    {
        for (column, cell) in self.columns.iter_mut().zip([Text(Some(self.id))].into_iter().chain(cells)) {
            let pushed = match cell {
                Int(value) => value.map(|value| column.ints.push(value)),
                Real(value) => value.filter(|value| !value.is_nan()).map(|value| column.reals.push(value)),
                Text(value) => value.map(|value| {
                    let same = column.texts.last().filter(|last| last.data() == value.as_bytes()).cloned();
                    column.texts.push(same.unwrap_or_else(|| value.into()));
                }),
            };
            column.is_present.push(pushed.is_some().into());
        }
        if self.columns[0].is_present.len() >= GROUP_ROWS { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (column, kind) in self.columns.iter_mut().map(std::mem::take).zip(&self.types) {
            let Some(mut out) = group.next_column()? else { break };
            let levels = Some(&column.is_present[..]);
            match *kind {
                "text" => out.typed::<ByteArrayType>().write_batch(&column.texts, levels, None),
                "real" => out.typed::<DoubleType>().write_batch(&column.reals, levels, None),
                _ => out.typed::<Int64Type>().write_batch(&column.ints, levels, None),
            }?;
            out.close()?;
        }
        Ok(group.close().map(drop)?)
    }

    fn finish(mut self) -> Result<()> {
        if !self.columns[0].is_present.is_empty() {
            self.flush()?;
        }
        Ok(self.file.close().map(drop)?)
    }
}

pub struct Table {
    pub name: &'static str,
    columns: &'static str,
    fill: fn(&Capture, &mut Writer) -> Result<()>,
}

impl Table {
    pub fn write(&self, capture: &Capture, id: &str, file: File) -> Result<()> {
        let mut writer = Writer::new(file, id, self.columns)?;
        (self.fill)(capture, &mut writer)?;
        writer.finish()
    }
}

pub const TABLES: [Table; 9] = [
    Table {
        name: "slice",
        columns: "id int, ts int, dur int, self_dur int, name text, category text, kind text, track_id int, depth int, parent_id int",
        fill: slices,
    },
    Table {
        name: "args",
        columns: "slice_id int, key text, int_value int, real_value real, string_value text",
        fill: args,
    },
    Table { name: "flow", columns: "slice_out int, slice_in int", fill: flows },
    Table {
        name: "track",
        columns: "id int, name text, pid int, tid int, gpu_id int, unit text",
        fill: tracks,
    },
    Table {
        name: "counter_sample",
        columns: "track_id int, name text, ts int, value real",
        fill: counter_samples,
    },
    Table {
        name: "measurement",
        columns: "sample int, sample_name text, counter text, value real, unit text, slice_id int",
        fill: measurements,
    },
    Table { name: "stack_sample", columns: "ts int, pid int, tid int, stack_id int", fill: stack_samples },
    Table {
        name: "stack_frame",
        columns: "stack_id int, depth int, function text, module text",
        fill: stack_frames,
    },
    Table { name: "metadata", columns: "name text, int_value int, str_value text", fill: metadata },
];

/// The table `capture`, of one row.
pub fn write_description(capture: &api::Capture, file: File) -> Result<()> {
    let columns = "name text, project text, format text, verdict text, created_at time, branch text, commit text, device text, labels text, url text";
    let (mut writer, labels) =
        (Writer::new(file, &capture.id, columns)?, serde_json::to_string(&capture.labels)?);
    let (label, filled) = (
        |name: &str| Text(capture.labels.get(name).map(String::as_str)),
        |text| Text(Some(text).filter(|text: &&str| !text.is_empty())),
    );
    writer.row([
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
    ])?;
    writer.finish()
}

fn each_slice(
    capture: &Capture,
) -> impl Iterator<Item = tracedock_capture::Result<tracedock_capture::Slice>> {
    let (mut slices, lanes) = (capture.slices(), capture.slice_lanes().iter());
    lanes
        .flat_map(|lane| (0..capture.manifest().lanes[*lane].rows()).map(move |row| (*lane, row)))
        .map(move |(lane, row)| slices.at(lane, row))
}

fn slices(capture: &Capture, out: &mut Writer) -> Result<()> {
    for slice in each_slice(capture) {
        let slice = slice?;
        let (lane, [name, category]) = (
            &capture.manifest().lanes[slice.lane],
            [slice.name, slice.category].map(|id| id.map(|id| capture.string(id)).transpose()),
        );
        out.row([
            Int(Some(slice.id as i64)),
            Int(Some(slice.ts)),
            Int(Some(if slice.unended { -1 } else { slice.dur })),
            Int((!slice.unended).then_some(slice.self_dur)),
            Text(name?),
            Text(category?),
            Text(Some(slice.kind.as_str())),
            Int(Some(lane.track.index() as i64)),
            Int(Some(lane.depth.into())),
            Int(slice.parent_id.map(|id| id as i64)),
        ])?;
    }
    Ok(())
}

fn args(capture: &Capture, out: &mut Writer) -> Result<()> {
    for slice in each_slice(capture) {
        let slice = slice?;
        for arg in capture.args(&slice)? {
            let (int, real, text) = match &arg.value {
                ArgValue::Int(value) => (Some(*value), None, None),
                ArgValue::Real(value) => (None, Some(*value), None),
                ArgValue::Text(value) => (None, None, Some(value.as_str())),
                ArgValue::Null => (None, None, None),
            };
            out.row([Int(Some(slice.id as i64)), Text(Some(&arg.key)), Int(int), Real(real), Text(text)])?;
        }
    }
    Ok(())
}

fn flows(capture: &Capture, out: &mut Writer) -> Result<()> {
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

fn stack_samples(capture: &Capture, out: &mut Writer) -> Result<()> {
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

fn stack_frames(capture: &Capture, out: &mut Writer) -> Result<()> {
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

fn tracks(capture: &Capture, out: &mut Writer) -> Result<()> {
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

fn counter_samples(capture: &Capture, out: &mut Writer) -> Result<()> {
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

fn measurements(capture: &Capture, out: &mut Writer) -> Result<()> {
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

fn metadata(capture: &Capture, out: &mut Writer) -> Result<()> {
    capture.manifest().metadata.iter().try_for_each(|(name, value)| match value {
        MetadataValue::Int(value) => out.row([Text(Some(name)), Int(Some(*value)), Text(None)]),
        MetadataValue::Text(value) => out.row([Text(Some(name)), Int(None), Text(Some(value))]),
    })
}
