//! Nsight Compute's CSV: the raw page, with a column for each metric, and the details page, with a row for each.

use super::columns::{Role, is_nvtx_heading};
use super::ncu_log;
use super::ncu_units::BaseUnit;
use super::rows::{self, Row};
use super::shape::{Layout, Shape, is_nsight_compute_header, shape_of};
use crate::container::Member;
use crate::error::{Error, Result};
use crate::importer::{Context, FileRole, Head, Importer, Trace};
use crate::issues::UNREAD;
use crate::track_registry::TrackRegistry;
use crate::window::Window;
use foldhash::{HashMap, HashSet};
use tracedock_capture::{CaptureBuilder, CounterRole, CounterSpec, IssueKind, Note, NoteKind, TrackId};

/// Enough rows to tell the decimal mark.
const SAMPLED_BYTES: usize = 1 << 20;
/// Without a line of Nsight Compute's own before it, the header is near the start.
const MAX_TITLE_LINES: usize = 300;
/// The section of metrics that were asked for by name.
const NO_SECTION: &str = "Command line profiler metrics";
const GPU_NAME: &str = "device__attribute_display_name";

const NO_LAUNCH: IssueKind = IssueKind::loss("malformed_event", "Rows that name no launch were skipped");
const NO_UNITS: IssueKind = IssueKind::warning(
    "mixed_units",
    "The row of units under the header is missing, so values are as written and may be scaled",
);

pub struct NsightCompute;

impl Importer for NsightCompute {
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>> {
        if head.bytes[..head.bytes.len().min(4096)].contains(&0) {
            return Ok(None);
        }
        let mut lines =
            head.bytes.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_empty());
        let is_ours = lines.clone().take(MAX_TITLE_LINES).any(is_nsight_compute_header)
            || lines.any(ncu_log::is_message);
        Ok(if is_ours { Some(FileRole::Trace) } else { None })
    }

    fn read(&mut self, _: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>> {
        let Context { builder, measured, budget, .. } = context;
        let skipped_lines = ncu_log::skip_to_header(content, budget.limits, builder)?;
        let shape =
            shape_of(content.peek(SAMPLED_BYTES))?.filter(|shape| shape.layout == Layout::NsightCompute);
        let mut shape = shape.ok_or_else(|| Error::Damaged("its header cannot be read".to_owned()))?;
        shape.first_line += skipped_lines;
        if shape.column(Role::CounterValue).is_some() {
            let mut page = DetailsPage::new(&shape);
            rows::each(content, &shape, budget.limits, builder, |row, builder| {
                page.row(row, measured, builder)
            });
        } else {
            let mut page = RawPage::default();
            rows::each(content, &shape, budget.limits, builder, |row, builder| {
                page.row(row, measured, builder)
            });
        }
        Ok(Some(Trace::of("ncu-csv")))
    }
}

/// The files of an upload share their tracks, so a name that is taken in another unit is qualified.
fn track_for(
    name: &str,
    section: &str,
    unit: &BaseUnit,
    measured: &mut TrackRegistry,
    builder: &mut CaptureBuilder,
) -> TrackId {
    let role = match name {
        "Duration" => Some(CounterRole::Duration),
        "SM Frequency" | "sm__cycles_elapsed.avg.per_second" => Some(CounterRole::GpuClock),
        _ => None,
    };
    let block = Some(section.to_owned()).filter(|section| !section.is_empty() && section != NO_SECTION);
    let spec = CounterSpec { role, block, ..CounterSpec::in_unit(&unit.name) };
    let track = measured.measurement(builder, name, || spec.clone());
    if builder.track_mut(track).content.counter().is_some_and(|known| known.unit != spec.unit) {
        let name =
            if section.is_empty() { format!("{name} [{}]", unit.name) } else { format!("{section}: {name}") };
        return measured.measurement(builder, &name, || spec);
    }
    track
}

/// `--print-metric-instances` lists the parts after the total: `229584 (32784; 196800)`.
fn value_of(row: &Row, column: usize, unit: &BaseUnit) -> Option<f64> {
    let total = row.cells[column].split(" (").next()?;
    unit.convert(row.shape.mark.parse(total)?.0)
}

/// Each range is written as `"DOMAIN:NAME:…"`, with six fields after its name.
fn nvtx_ranges(cell: &str) -> String {
    let ranges = cell.split('"').skip(1).step_by(2);
    let names = ranges.filter_map(|range| range.rsplitn(7, ':').last());
    names.map(|name| name.trim_start_matches("<default domain>:")).collect::<Vec<_>>().join(" / ")
}

/// A file has one GPU for each model that it names.
fn name_gpu(name: &str, builder: &mut CaptureBuilder) {
    builder.add_metadata("gpu_name", name);
    let of_file = || builder.manifest().gpus.iter().filter(|gpu| gpu.source == builder.source());
    if of_file().all(|gpu| gpu.name.as_deref() != Some(name)) {
        let gpu = builder.add_gpu(of_file().count() as i64);
        builder.gpu_mut(gpu).name = Some(name.to_owned());
    }
}

fn add_launch(row: &Row, builder: &mut CaptureBuilder) -> u64 {
    let name = builder.intern(row.text(Role::Name));
    let sample = builder.add_sample(Some(name));
    let first_of_metric = row.shape.column_named("sectionname").or(row.shape.column(Role::CounterName));
    let columns = row.shape.roles.iter().zip(&row.shape.headings).zip(&row.cells);
    for ((role, heading), cell) in columns.take(first_of_metric.unwrap_or(usize::MAX)) {
        let (title, text) = match role {
            Role::Detail if is_nvtx_heading(heading) => ("NVTX ranges", nvtx_ranges(cell)),
            Role::Detail | Role::Dispatch | Role::Process => (heading.as_str(), cell.to_string()),
            _ => continue,
        };
        if !text.is_empty() {
            builder.add_note(sample, &Note { kind: NoteKind::Fact, title: title.to_owned(), text });
        }
    }
    sample
}

#[derive(Default)]
struct RawPage {
    /// By the row of units. Tables that were joined have one each.
    metrics: Vec<(usize, TrackId, BaseUnit)>,
}

impl RawPage {
    fn set_units(
        &mut self,
        units: &Row,
        has_units: bool,
        measured: &mut TrackRegistry,
        builder: &mut CaptureBuilder,
    ) {
        self.metrics.clear();
        let mut taken = HashSet::default();
        for column in units.shape.counter_columns() {
            let name = &units.shape.headings[column];
            let unit = BaseUnit::of(if has_units { &units.cells[column] } else { "" });
            // A metric that two sections ask for may have two columns.
            if taken.insert(name) {
                self.metrics.push((column, track_for(name, "", &unit, measured, builder), unit));
            }
        }
    }

    fn row(&mut self, row: &Row, measured: &mut TrackRegistry, builder: &mut CaptureBuilder) {
        if row.text(Role::Dispatch).is_empty() && row.text(Role::Name).is_empty() {
            return self.set_units(row, true, measured, builder);
        }
        if self.metrics.is_empty() {
            self.set_units(row, false, measured, builder);
            // Where no metric has a unit, that row is blank and is not seen.
            if row.shape.headings.iter().any(|name| name.contains("time") || name.contains("bytes")) {
                builder.issue(NO_UNITS);
            }
        }
        let sample = add_launch(row, builder);
        for (column, track, unit) in &self.metrics {
            builder.measurement(*track, sample, value_of(row, *column, unit));
            if row.shape.headings[*column] == GPU_NAME {
                name_gpu(&row.cells[*column], builder);
            }
        }
    }
}

struct Launch {
    sample: u64,
    first_track: Option<TrackId>,
    /// A bit for each metric that it has a value of, since a second value would be added to the first.
    measured: Vec<u64>,
}

impl Launch {
    fn new(row: &Row, builder: &mut CaptureBuilder) -> Self {
        Self { sample: add_launch(row, builder), first_track: None, measured: Vec::new() }
    }

    /// Says whether the metric is new to the launch.
    fn claim(&mut self, track: TrackId) -> bool {
        let word = track.index() / 64;
        let bit = 1 << (track.index() % 64);
        self.measured.resize(self.measured.len().max(word + 1), 0);
        self.first_track.get_or_insert(track);
        let is_new = self.measured[word] & bit == 0;
        self.measured[word] |= bit;
        is_new
    }
}

struct DetailsPage {
    section: Option<usize>,
    unit: Option<usize>,
    advice: AdviceColumns,
    /// By process and id.
    launches: HashMap<(Option<i64>, i64), Launch>,
    /// The first section that used each label. In others, the label follows the section's name.
    first_sections: HashMap<String, String>,
}

fn cell<'a>(row: &'a Row, column: Option<usize>) -> &'a str {
    column.and_then(|column| row.cells.get(column)).map_or("", |cell| cell)
}

impl DetailsPage {
    fn new(shape: &Shape) -> Self {
        Self {
            section: shape.column_named("sectionname"),
            unit: shape.column_named("metricunit"),
            advice: AdviceColumns::of(shape),
            launches: HashMap::default(),
            first_sections: HashMap::default(),
        }
    }

    fn row(&mut self, row: &Row, measured: &mut TrackRegistry, builder: &mut CaptureBuilder) {
        let Some(id) = row.int(Role::Dispatch) else { return builder.issue(NO_LAUNCH) };
        let launch =
            self.launches.entry((row.int(Role::Process), id)).or_insert_with(|| Launch::new(row, builder));
        let label = row.text(Role::CounterName);
        if label.is_empty() {
            if let Some(advice) = self.advice.read(row) {
                builder.add_note(launch.sample, &advice);
            }
            return;
        }
        let section = cell(row, self.section);
        let unit = BaseUnit::of(cell(row, self.unit));
        let first_section = self.first_sections.entry(label.to_owned()).or_insert_with(|| section.to_owned());
        let track = if first_section == section {
            track_for(label, section, &unit, measured, builder)
        } else {
            track_for(&format!("{section}: {label}"), section, &unit, measured, builder)
        };
        // In tables that were joined, the ids start again.
        if launch.first_track == Some(track) {
            *launch = Launch::new(row, builder);
        }
        if !launch.claim(track) {
            return builder.issue_about(UNREAD, &format!("a launch's second value of {label}"), 1);
        }
        let value_column = row.shape.required_cells() - 1;
        builder.measurement(track, launch.sample, value_of(row, value_column, &unit));
        if label == GPU_NAME {
            name_gpu(&row.cells[value_column], builder);
        }
    }
}

struct AdviceColumns {
    rule: Option<usize>,
    rule_type: Option<usize>,
    description: Option<usize>,
    speedup_type: Option<usize>,
    speedup: Option<usize>,
}

impl AdviceColumns {
    fn of(shape: &Shape) -> Self {
        Self {
            rule: shape.column_named("rulename"),
            rule_type: shape.column_named("ruletype"),
            description: shape.column_named("ruledescription"),
            speedup_type: shape.column_named("estimatedspeeduptype"),
            speedup: shape.column_named("estimatedspeedup"),
        }
    }

    fn read(&self, row: &Row) -> Option<Note> {
        let text = cell(row, self.description);
        if text.is_empty() {
            return None;
        }
        let speedup = row.shape.mark.parse(cell(row, self.speedup)).map(|(percent, _)| percent);
        let remark = match (speedup, cell(row, self.speedup_type), cell(row, self.rule_type)) {
            (Some(percent), "local", _) => format!(": estimated local speedup {percent}%"),
            (Some(percent), ..) => format!(": estimated speedup {percent}%"),
            (None, _, "INF") => ": information".to_owned(),
            (None, _, "WRN") => ": warning".to_owned(),
            (None, _, "ERR") => ": error".to_owned(),
            (None, ..) => String::new(),
        };
        Some(Note {
            kind: NoteKind::Advice,
            title: format!("{}{remark}", cell(row, self.rule)),
            text: text.to_owned(),
        })
    }
}
