//! The small tables, copied from the manifest.

use crate::timeline::Titles;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};
use tracedock_capture::{
    Content, CounterSummary, Issue, Manifest, MetadataValue, Owner, Position, StoredTrack, TrackId,
};
use tracedock_derive::{Derived, Device};

pub struct Table {
    pub name: &'static str,
    pub columns: &'static str,
    pub description: &'static str,
    rows: fn(&Manifest, &Derived) -> Vec<Vec<Value>>,
}

macro_rules! row {
    ($($value:expr),*) => { vec![$(Value::from($value)),*] };
}

pub static TABLES: [Table; 14] = [
    Table {
        name: "track",
        columns: "id INTEGER PRIMARY KEY, name TEXT, parent_id INT, source_id INT, gpu_id INT, ugpu INT, title TEXT",
        description: "Every track. title is what the viewer calls it.",
        rows: |manifest, _| {
            tracks(manifest, |id, track| {
                let (parent, source) =
                    (track.parent.map(|id| id.index() as i64), track.source.index() as i64);
                let ugpu = if let Owner::Gpu(gpu) = track.owner { Some(gpu.index() as i64) } else { None };
                let is_public = matches!(
                    track.content,
                    Content::Slices(_) | Content::Counter(_) | Content::Measurement(_)
                );
                is_public.then(|| {
                    row![
                        track.name.clone(),
                        parent,
                        source,
                        manifest.gpu_number(track.owner),
                        ugpu,
                        manifest.track_title(id)
                    ]
                })
            })
        },
    },
    Table {
        name: "thread_track",
        columns: "id INTEGER PRIMARY KEY, name TEXT, utid INT",
        description: "The tracks of slices that belong to a thread.",
        rows: |manifest, _| {
            tracks(manifest, |_, track| match (&track.content, track.owner) {
                (Content::Slices(_), Owner::Thread(thread)) => {
                    Some(row![track.name.clone(), thread.index() as i64])
                }
                _ => None,
            })
        },
    },
    Table {
        name: "thread",
        columns: "utid INTEGER PRIMARY KEY, tid INT, name TEXT, upid INT",
        description: "Threads. tid is the system's number, which may be used twice.",
        rows: |manifest, _| {
            numbered(&manifest.threads, |thread| {
                row![thread.tid, thread.name.clone(), thread.process.map(|id| id.index() as i64)]
            })
        },
    },
    Table {
        name: "process",
        columns: "upid INTEGER PRIMARY KEY, pid INT, name TEXT",
        description: "Processes. pid is the system's number, which may be used twice.",
        rows: |manifest, _| numbered(&manifest.processes, |process| row![process.pid, process.name.clone()]),
    },
    Table {
        name: "gpu",
        columns: "ugpu INTEGER PRIMARY KEY, gpu_id INT, name TEXT, source_id INT, rank INT, host TEXT",
        description: "The GPUs of each rank. gpu_id is the capture's number, which each rank of a job may use again.",
        rows: |manifest, derived| {
            let row = |device: &Device| {
                let gpu = &manifest.gpus[device.gpu.index()];
                let host = gpu.host.map(|host| manifest.hosts[host.index()].name.clone());
                row![
                    device.gpu.index() as i64,
                    gpu.number,
                    gpu.name.clone(),
                    gpu.source.index() as i64,
                    device.rank,
                    host
                ]
            };
            derived.devices.iter().map(row).collect()
        },
    },
    Table {
        name: "process_group",
        columns: "id INT, name TEXT, description TEXT, rank INT",
        description: "One row for each rank of each group that takes part in collectives.",
        rows: |manifest, _| {
            let mut rows = Vec::new();
            for (id, group) in (0_i64..).zip(&manifest.groups) {
                rows.extend(
                    group
                        .ranks
                        .iter()
                        .map(|rank| row![id, group.name.clone(), group.description.clone(), *rank]),
                );
            }
            rows
        },
    },
    Table {
        name: "counter_track",
        columns: "id INTEGER PRIMARY KEY, name TEXT, unit TEXT, description TEXT, origin TEXT",
        description: "Counters over time. origin is gpu-driver, amd-smi or NULL.",
        rows: |manifest, _| tracks(manifest, |_, track| counter_track(track)),
    },
    Table {
        name: "gpu_counter_track",
        columns: "id INTEGER PRIMARY KEY, name TEXT, unit TEXT, description TEXT, origin TEXT, gpu_id INT",
        description: "The counters of GPUs.",
        rows: |manifest, _| {
            tracks(manifest, |_, track| {
                Some([counter_track(track)?, row![manifest.gpu_number(track.owner)?]].concat())
            })
        },
    },
    Table {
        name: "counter_summary",
        columns: "track_id INTEGER PRIMARY KEY, count INT, zero_count INT, min_value REAL, max_value REAL, mean_value REAL",
        description: "Totals of counter_sample, by track.",
        rows: |manifest, _| tracks(manifest, |_, track| counter_track(track).map(|_| summary(track))),
    },
    Table {
        name: "measurement_summary",
        columns: "track_id INTEGER PRIMARY KEY, counter TEXT, unit TEXT, description TEXT, count INT, zero_count INT, \
                  min_value REAL, max_value REAL, mean_value REAL",
        description: "Totals of measurement, by counter.",
        rows: |manifest, _| {
            tracks(manifest, |_, track| {
                let Content::Measurement(spec) = &track.content else { return None };
                Some(
                    [row![track.name.clone(), spec.unit.clone(), spec.description.clone()], summary(track)]
                        .concat(),
                )
            })
        },
    },
    Table {
        name: "trace_bounds",
        columns: "start_ts INT, end_ts INT",
        description: "One row: the first and last time of the capture.",
        rows: |manifest, _| {
            vec![row![manifest.bounds.unwrap_or_default().start.0, manifest.bounds.unwrap_or_default().end.0]]
        },
    },
    Table {
        name: "metadata",
        columns: "name TEXT, int_value INT, str_value TEXT",
        description: "Device, driver, tool and their versions.",
        rows: |manifest, _| {
            let row = |(name, value): &(String, MetadataValue)| match value {
                MetadataValue::Int(value) => row![name.clone(), *value, Value::Null],
                MetadataValue::Text(value) => row![name.clone(), Value::Null, value.clone()],
            };
            manifest.metadata.iter().map(row).collect()
        },
    },
    Table {
        name: "import_issue",
        columns: "code TEXT, severity TEXT, count INT, message TEXT, source_id INT, ts INT, line INT",
        description: "What the import skipped, repaired or doubts. severity is data_loss, warning or info.",
        rows: |manifest, _| {
            let row = |issue: &Issue| {
                let shift = manifest.sources.get(issue.source.index()).map_or(0, |source| source.shift_ns);
                let ts =
                    if let Position::Time(ts) = issue.first { Some(ts.saturating_add(shift)) } else { None };
                let (severity, count) =
                    (issue.severity.as_str().to_owned(), issue.count.min(i64::MAX as u64) as i64);
                row![
                    issue.code.clone(),
                    severity,
                    count,
                    manifest.issue_message(issue),
                    issue.source.index() as i64,
                    ts,
                    if let Position::Line(line) = issue.first { Some(line as i64) } else { None }
                ]
            };
            manifest.issues.iter().map(row).collect()
        },
    },
    Table {
        name: "source",
        columns: "id INTEGER PRIMARY KEY, path TEXT, format TEXT, size INT, shift_ns INT, first_sample INT, last_sample INT, pass_of INT",
        description: "The files of the upload. format is NULL for an attachment; shift_ns was added to a file's times; pass_of is the main file of a counter run.",
        rows: |manifest, _| {
            numbered(&manifest.sources, |file| {
                let first_sample = file.samples.clone().next().map(u64::cast_signed);
                let last_sample = file.samples.clone().next_back().map(u64::cast_signed);
                row![
                    file.path.clone(),
                    file.format.clone(),
                    file.size as i64,
                    file.shift_ns,
                    first_sample,
                    last_sample,
                    file.pass_of.map(|main| main.index() as i64)
                ]
            })
        },
    },
];

/// Puts each row's index in front of it.
fn numbered<T>(items: &[T], row: impl Fn(&T) -> Vec<Value>) -> Vec<Vec<Value>> {
    (0_i64..).zip(items).map(|(id, item)| [row![id], row(item)].concat()).collect()
}

fn tracks(manifest: &Manifest, row: impl Fn(TrackId, &StoredTrack) -> Option<Vec<Value>>) -> Vec<Vec<Value>> {
    manifest
        .track_ids()
        .filter_map(|id| Some([row![id.index() as i64], row(id, manifest.track(id))?].concat()))
        .collect()
}

fn counter_track(track: &StoredTrack) -> Option<Vec<Value>> {
    let Content::Counter(spec) = &track.content else { return None };
    Some(row![track.name.clone(), spec.unit.clone(), spec.description.clone(), spec.origin.clone()])
}

fn summary(track: &StoredTrack) -> Vec<Value> {
    let CounterSummary { count, zero_count, min, max, .. } = track.samples;
    let [min, max, mean] = [min, max, track.samples.mean()].map(|value| (count > 0).then_some(value));
    row![count as i64, zero_count as i64, min, max, mean]
}

pub fn create(connection: &Connection, manifest: &Manifest, derived: &Derived) -> rusqlite::Result<()> {
    let transaction = connection.unchecked_transaction()?;
    for table in &TABLES {
        connection.execute(&format!("CREATE TABLE {}({})", table.name, table.columns), [])?;
        let marks = vec!["?"; table.columns.split(',').count()].join(", ");
        let mut insert = connection.prepare(&format!("INSERT INTO {} VALUES ({marks})", table.name))?;
        (table.rows)(manifest, derived)
            .into_iter()
            .try_for_each(|row| insert.execute(params_from_iter(row)).map(drop))?;
    }
    transaction.commit()
}
