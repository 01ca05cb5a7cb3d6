//! `clintercept_report.txt`: totals by call and kernel.

use crate::lines::{self, Lines, number_after};
use crate::track_registry::TrackRegistry;
use tracedock_capture::{CaptureBuilder, CounterSpec, SampleKind};

const ENQUEUES: &str = "Total Enqueues:";
/// The last cells of a row, with their units. A kernel's name may hold commas.
const COLUMNS: [(&str, &str); 6] = [
    ("Calls", ""),
    ("Total time", "ns"),
    ("Share of time", "%"),
    ("Mean time", "ns"),
    ("Min time", "ns"),
    ("Max time", "ns"),
];

pub fn is_report(head: &[u8]) -> bool {
    let mut lines = lines::of_head(head).filter(|line| !line.is_empty() && !line.starts_with("*** WARNING"));
    lines.next().is_some_and(|line| line.starts_with(ENQUEUES))
}

fn row(line: &str) -> Option<(&str, Vec<f64>)> {
    let mut cells = line.rsplitn(COLUMNS.len() + 1, ',').map(str::trim);
    let values = cells.by_ref().take(COLUMNS.len()).map(|cell| cell.trim_end_matches('%').parse().ok());
    let values = values.collect::<Option<_>>()?;
    Some((cells.next()?, values))
}

/// Its tables become measurements in `measured`, which is absent where a trace has every event.
pub fn import(lines: Lines, mut measured: Option<&mut TrackRegistry>, builder: &mut CaptureBuilder) {
    let mut side = "host";
    builder.set_sample_kind(SampleKind::Other);
    lines.for_each(builder, |number, text, builder| {
        builder.add_log_line(number, None, if row(text).is_some() { text } else { text.trim_start() });
        number_after(text, ENQUEUES).inspect(|count| builder.add_metadata("total_enqueues", *count));
        if let Some((heading, _)) = text.split_once(" Performance Timing Results") {
            side = if heading == "Host" { "host" } else { "device" };
        }
        let Some((measured, (name, values))) = measured.as_mut().zip(row(text)) else { return };
        let name = builder.intern(format!("{name} on the {side}"));
        let sample = builder.add_sample(Some(name));
        for ((column, unit), value) in COLUMNS.into_iter().zip(values.into_iter().rev()) {
            let track = measured.measurement(builder, column, || CounterSpec::in_unit(unit));
            builder.measurement(track, sample, Some(value));
        }
    });
}
