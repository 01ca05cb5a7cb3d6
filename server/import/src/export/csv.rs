//! A capture as one long table: a row for each slice, counter sample and measurement.

use std::io::{self, Write};
use tracedock_capture::{Capture, Content, Owner, Result};
use tracedock_shared::text::spreadsheet_safe;
use tracedock_shared::timeline::TitleList;

pub const HEADER: [&str; 13] = [
    "type", "track", "pid", "tid", "gpu_id", "name", "kind", "ts", "dur", "depth", "sample", "value", "unit",
];

fn cell(value: Option<impl ToString>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

pub fn write_csv(capture: &Capture, titles: &TitleList, out: &mut dyn Write) -> Result<()> {
    let (manifest, mut slices) = (capture.manifest(), capture.slices());
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(HEADER).map_err(io::Error::from)?;
    for id in manifest.track_ids() {
        let track = manifest.track(id);
        let title = &titles.tracks[id.index()];
        let pid =
            cell(manifest.process_of(track.owner).map(|process| manifest.processes[process.index()].pid));
        let tid = if let Owner::Thread(thread) = track.owner {
            manifest.threads[thread.index()].tid.to_string()
        } else {
            String::new()
        };
        let gpu = cell(manifest.gpu_number(track.owner));
        let mut write = |row_type: &str, name: &str, rest: [&str; 7]| {
            let start = [row_type, &spreadsheet_safe(title), &pid, &tid, &gpu, &spreadsheet_safe(name)];
            writer.write_record(start.into_iter().chain(rest)).map_err(io::Error::from)
        };
        if let Content::Slices(_) = track.content {
            for (lane, row) in track
                .lanes
                .clone()
                .flat_map(|lane| (0..manifest.lanes[lane].rows()).map(move |row| (lane, row)))
            {
                let slice = slices.at(lane, row)?;
                let dur = if slice.unended { -1 } else { slice.dur };
                let [ts, dur, depth] =
                    [slice.ts, dur, manifest.lanes[lane].depth.into()].map(|number| number.to_string());
                write(
                    "slice",
                    capture.name(slice.name)?,
                    [slice.kind.as_str(), &ts, &dur, &depth, "", "", ""],
                )?;
            }
        }
        let Some(spec) = track.content.counter() else { continue };
        let (mut samples, unit) = (capture.counter(id), spreadsheet_safe(spec.unit.as_deref().unwrap_or("")));
        for row in 0..samples.rows() {
            let (at, value) = samples.at(row)?;
            let value = cell(Some(spec.as_recorded(value)).filter(|value| !value.is_nan()));
            if let Content::Measurement(_) = track.content {
                let name = capture.name(capture.sample(at as u64)?.name)?;
                write("measurement", name, ["", "", "", "", &at.to_string(), &value, &unit])?;
            } else {
                write(
                    "counter",
                    track.name.as_deref().unwrap_or(""),
                    ["", &at.to_string(), "", "", "", &value, &unit],
                )?;
            }
        }
    }
    Ok(writer.flush()?)
}
