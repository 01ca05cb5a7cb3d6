//! Counter values per draw or dispatch.

use super::columns::{Role, name_and_unit};
use super::known::known_counter;
use super::numbers::is_absent;
use super::rows::Row;
use super::shape::{Layout, Shape};
use super::timed::Timeline;
use crate::track_registry::TrackRegistry;
use foldhash::{HashMap, HashSet};
use tracedock_capture::{CaptureBuilder, Content, CounterSpec, IssueKind, StringId, TrackId};

const NOT_A_NUMBER: IssueKind =
    IssueKind::warning("not_a_number", "Cells that hold no number were left empty, in the column");
const MIXED_UNITS: IssueKind =
    IssueKind::warning("mixed_units", "Values are as written, though their units differ, in the column");

const NO_DISPATCH: IssueKind = IssueKind::loss("malformed_event", "Rows that name no dispatch were skipped");

fn track_for(
    heading: &str,
    is_compute: bool,
    measured: &mut TrackRegistry,
    builder: &mut CaptureBuilder,
) -> TrackId {
    let (name, stated_unit) = name_and_unit(heading);
    let known = known_counter(name);
    let implied_unit = || match known {
        Some(known) => known.unit(is_compute),
        None if is_compute && name.eq_ignore_ascii_case("Time") => Some("ms"),
        None => None,
    };
    measured.measurement(builder, known.map_or(name, |known| &known.name), || CounterSpec {
        description: known.map(|known| known.description.clone()),
        ..CounterSpec::in_unit(stated_unit.or_else(implied_unit).unwrap_or(""))
    })
}

/// Returns the unit, if the cell has one.
fn measure(
    row: &Row,
    column: usize,
    name: &str,
    track: TrackId,
    sample: u64,
    builder: &mut CaptureBuilder,
) -> Option<&'static str> {
    let cell = &row.cells[column];
    let (value, unit) = row.shape.mark.parse(cell).unzip();
    if value.is_none() && !is_absent(cell) {
        builder.issue_about(NOT_A_NUMBER, name, 1);
    }
    builder.measurement(track, sample, value);
    unit.flatten()
}

/// A draw with no name is named by its position. `skipped` is a column to leave out.
fn sample_name(row: &Row, skipped: Option<usize>, builder: &mut CaptureBuilder) -> Option<StringId> {
    let columns = (0..row.shape.roles.len())
        .filter(|index| row.shape.roles[*index] == Role::Position && Some(*index) != skipped);
    let positions = columns.map(|index| format!("{} {}", row.shape.headings[index], row.cells[index]));
    let name = match row.text(Role::Name) {
        "" => positions.reduce(|name, part| format!("{name}, {part}"))?,
        name => name.to_owned(),
    };
    Some(builder.intern(name))
}

fn set_unit(track: TrackId, unit: &str, builder: &mut CaptureBuilder) {
    if let Content::Measurement(spec) = &mut builder.track_mut(track).content {
        spec.unit = Some(unit.to_owned());
    }
}

struct WideColumn {
    index: usize,
    track: TrackId,
    /// Older RenderDoc puts the unit in each cell.
    cell_unit: Option<&'static str>,
}

pub struct Wide {
    counters: Vec<WideColumn>,
    frame: Option<usize>,
}

impl Wide {
    pub fn new(shape: &Shape, measured: &mut TrackRegistry, builder: &mut CaptureBuilder) -> Self {
        let mut taken = HashSet::default();
        let column = |index: usize| {
            let (heading, is_compute) = (&shape.headings[index], shape.layout == Layout::Compute);
            let mut track = track_for(heading, is_compute, measured, builder);
            // On one track, the values of two columns of one name would be added up.
            if !taken.insert(track) {
                track =
                    track_for(&format!("{heading} [column {}]", index + 1), is_compute, measured, builder);
            }
            WideColumn { index, track, cell_unit: None }
        };
        let frame = shape.column_named("frame").filter(|index| shape.roles[*index] == Role::Position);
        Self { counters: shape.counter_columns().map(column).collect(), frame }
    }

    pub fn row(&mut self, row: &Row, timeline: &mut Timeline, builder: &mut CaptureBuilder) {
        if self.counters.is_empty() {
            return timeline.dispatch(row, None, builder);
        }
        if row.is_units() {
            let stated = self.counters.iter().filter(|column| !row.cells[column.index].is_empty());
            return stated.for_each(|column| set_unit(column.track, &row.cells[column.index], builder));
        }
        let name = sample_name(row, None, builder);
        let sample = builder.add_sample(name);
        if let Some(column) = self.frame {
            let frame = builder.intern(&*row.cells[column]);
            let name_in_frame = sample_name(row, self.frame, builder);
            builder.set_frame(sample, frame, name_in_frame);
        }
        timeline.dispatch(row, Some(sample), builder);
        for column in &mut self.counters {
            let heading = &row.shape.headings[column.index];
            match (measure(row, column.index, heading, column.track, sample, builder), column.cell_unit) {
                (Some(unit), Some(known)) if unit != known => builder.issue_about(MIXED_UNITS, heading, 1),
                (Some(unit), None) => {
                    column.cell_unit = Some(unit);
                    set_unit(column.track, unit, builder);
                }
                _ => {}
            }
        }
    }
}

#[derive(Default)]
pub struct Long {
    /// By process and dispatch.
    samples: HashMap<(Option<i64>, i64), u64>,
    tracks: HashMap<String, TrackId>,
}

impl Long {
    pub fn row(
        &mut self,
        row: &Row,
        timeline: &mut Timeline,
        measured: &mut TrackRegistry,
        builder: &mut CaptureBuilder,
    ) {
        let Some(dispatch) = row.int(Role::Dispatch).or_else(|| row.int(Role::Correlation)) else {
            return builder.issue(NO_DISPATCH);
        };
        let sample = *self.samples.entry((row.int(Role::Process), dispatch)).or_insert_with(|| {
            let name = sample_name(row, None, builder);
            let sample = builder.add_sample(name);
            timeline.dispatch(row, Some(sample), builder);
            sample
        });
        let name = row.text(Role::CounterName);
        let track = self.tracks.get(name).copied().unwrap_or_else(|| {
            *self.tracks.entry(name.to_owned()).or_insert(track_for(name, true, measured, builder))
        });
        if let Some(column) = row.shape.column(Role::CounterValue) {
            measure(row, column, name, track, sample, builder);
        }
    }
}
