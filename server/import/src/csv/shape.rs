//! Finds a table's header, delimiter, layout and decimal mark from the start of the file.

use super::cells::{cells_of, reader};
use super::columns::{Role, name_and_unit, nsight_compute_roles, role_of, squeezed};
use super::known::known_counter;
use super::numbers::{self, DecimalMark, Hint};
use crate::error::{Error, Result};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// RCP writes a line of preamble for each property of each device.
const MAX_PREAMBLE_LINES: usize = 300;
const MAX_SAMPLED_CELLS: usize = 200_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// A row for each draw, a column for each counter.
    Graphics,
    /// The same for each kernel dispatch, perhaps with its times.
    Compute,
    /// A row for each dispatch and counter.
    Long,
    /// A row for each call, kernel, copy or marker.
    Trace,
    /// Nsight Compute's: a row for each launch, or for each launch and metric.
    NsightCompute,
    /// Totals by name.
    Totals,
    /// What `tracedock export` writes.
    Export,
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Shape {
    pub layout: Layout,
    pub preamble: Vec<(String, String)>,
    /// Where the header starts.
    pub offset: usize,
    pub first_line: u64,
    pub delimiter: u8,
    pub mark: DecimalMark,
    pub headings: Vec<String>,
    pub roles: Vec<Role>,
}

impl Shape {
    pub fn is_unknown(&self) -> bool {
        self.layout == Layout::Unknown
    }

    /// rocprof-compute leaves such lists of dispatches beside its counters.
    pub fn lists_only_names(&self) -> bool {
        self.layout == Layout::Compute
            && self.column(Role::Start).is_none()
            && self.column(Role::Counter).is_none()
    }

    pub fn column(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|own| *own == role)
    }

    /// `heading` is in lower case, without separators.
    pub fn column_named(&self, heading: &str) -> Option<usize> {
        self.headings.iter().position(|own| squeezed(own) == heading)
    }

    /// Nsight Compute's rows of metrics end before the columns of its advice.
    pub fn required_cells(&self) -> usize {
        match (self.layout, self.column(Role::CounterValue)) {
            (Layout::NsightCompute, Some(value)) => value + 1,
            _ => self.headings.len(),
        }
    }

    pub fn counter_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(|index| self.roles[*index] == Role::Counter)
    }
}

fn is_of_nsight_compute(headings: &[String]) -> bool {
    let has_all = |names: &[&str]| names.iter().all(|name| headings.iter().any(|own| squeezed(own) == *name));
    has_all(&["id", "kernelname", "processname", "hostname"])
        || has_all(&["id", "kernelname", "context", "stream", "blocksize", "gridsize"])
        || has_all(&["id", "kernelname", "metricname", "metricunit", "metricvalue"])
}

pub fn is_nsight_compute_header(line: &[u8]) -> bool {
    let is_header =
        |delimiter| records(line, delimiter).next().is_some_and(|cells| is_of_nsight_compute(&cells));
    memchr::memmem::find(&line.to_ascii_lowercase(), b"kernel").is_some()
        && DELIMITERS.into_iter().any(is_header)
}

fn layout_of(headings: &[String]) -> Option<Layout> {
    let has = |name: &str| headings.iter().any(|heading| squeezed(heading) == name);
    let has_role = |role| headings.iter().any(|heading| role_of(heading) == role);
    let has_known_counter =
        || headings.iter().any(|heading| known_counter(name_and_unit(heading).0).is_some());
    Some(match headings.iter().filter(|heading| !heading.is_empty()).count() {
        0 => return None,
        1 => known_counter(&headings[0]).map(|_| Layout::Graphics)?,
        _ if headings.iter().eq(crate::export::CSV_HEADER) => Layout::Export,
        _ if is_of_nsight_compute(headings) => Layout::NsightCompute,
        _ if has("calls") && has("totaldurationns") => Layout::Totals,
        _ if has_role(Role::CounterName) && has_role(Role::CounterValue) => Layout::Long,
        _ if has_role(Role::Domain) && has_role(Role::Start) && has_role(Role::End) => Layout::Trace,
        _ if has("kernelname") && (has_role(Role::Dispatch) || has_role(Role::Start)) => Layout::Compute,
        _ if has("method") && has("executionorder") => Layout::Compute,
        _ if has("eid") || has_known_counter() => Layout::Graphics,
        _ => return None,
    })
}

fn records(text: &[u8], delimiter: u8) -> impl Iterator<Item = Vec<String>> {
    let rows = reader(text, delimiter).into_byte_records().map_while(Result::ok);
    rows.map(|record| cells_of(&record).map(String::from).collect::<Vec<_>>())
        .filter(|cells| cells.iter().any(|cell| !cell.is_empty()))
}

/// A header of words over a row with both a name and a number. A row of units may lie between.
fn is_plain_table(text: &[u8], delimiter: u8) -> bool {
    let mut rows = records(text, delimiter);
    let Some(header) = rows.next() else { return false };
    let has_number = |row: &[String]| row.iter().any(|cell| numbers::is_number(cell));
    let has_name =
        |row: &[String]| row.iter().any(|cell| !numbers::is_number(cell) && !numbers::is_absent(cell));
    let is_units = |row: &[String]| !has_number(row) && row.first().is_some_and(String::is_empty);
    let row = rows.take(2).find(|row| !is_units(row)).unwrap_or_default();
    header.iter().filter(|cell| !cell.is_empty()).count() >= 2
        && !has_number(&header)
        && header.iter().all(|cell| !cell.contains(['{', '}', '<', '=']))
        && row.len() == header.len()
        && has_number(&row)
        && has_name(&row)
}

/// A profiler's log lists the counters that it collects, with other lines below.
fn heads_nothing(text: &[u8], delimiter: u8) -> bool {
    let rows: Vec<_> = records(text, delimiter).take(4).collect();
    let has_number = |row: &[String]| row.iter().any(|cell| numbers::is_number(cell));
    rows.len() == 4 && rows[1..].iter().all(|row| row.len() != rows[0].len() && !has_number(row))
}

pub fn shape_of(head: &[u8]) -> Result<Option<Shape>> {
    let start = &head[..head.len().min(4096)];
    if start.contains(&0) {
        return Ok(None);
    }
    // A marker's name may hold anything, so known headings outweigh such bytes.
    let is_plain_text = start.iter().all(|byte| *byte >= b' ' || byte.is_ascii_whitespace());
    let is_line_end = |at: &usize| head[*at] == b'\n' || head.get(at + 1) != Some(&b'\n');
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', head).filter(is_line_end).map(|at| at + 1);
    let starts: Vec<_> = [0].into_iter().chain(line_ends).take(MAX_PREAMBLE_LINES).collect();
    let line = |index: usize| &head[starts[index]..starts.get(index + 1).copied().unwrap_or(head.len())];
    let header = |index: usize| {
        let split = DELIMITERS
            .into_iter()
            .rev()
            .filter_map(|delimiter| Some((delimiter, records(line(index), delimiter).next()?)));
        split.max_by_key(|(_, cells)| cells.len()).map(|(delimiter, cells)| (index, delimiter, cells))
    };
    let headers: Vec<_> =
        (0..starts.len()).filter(|index| !line(*index).starts_with(b"#")).filter_map(header).collect();
    let known = headers.iter().find_map(|header @ (index, delimiter, cells)| {
        let layout = layout_of(cells)?;
        let is_logged =
            *index > 0 && layout == Layout::Graphics && heads_nothing(&head[starts[*index]..], *delimiter);
        (!is_logged).then_some((header, layout))
    });
    let plain = || {
        headers
            .iter()
            .take(if is_plain_text { 10 } else { 0 })
            .find(|(index, delimiter, _)| is_plain_table(&head[starts[*index]..], *delimiter))
    };
    // A known counter's name in the rows of a table above does not make a header of that row.
    let found = match (known, plain()) {
        (Some((header, _)), Some(plain))
            if plain.0 < header.0 && header.2.iter().any(|cell| numbers::is_number(cell)) =>
        {
            (plain, Layout::Unknown)
        }
        (Some(known), _) => known,
        (None, Some(plain)) => (plain, Layout::Unknown),
        (None, None) => return Ok(None),
    };
    let ((index, delimiter, mut headings), layout) = (found.0.clone(), found.1);
    if layout == Layout::Export {
        return Err(Error::UnsupportedFormat {
            what: "a table that tracedock exported",
            advice: "Send the capture that it was made from.",
        });
    } else if layout == Layout::Totals {
        return Err(Error::UnsupportedFormat {
            what: "a table of totals by name from rocprof",
            advice: "Send the *_trace.csv or results.json of the same run, or its whole folder.",
        });
    }
    headings.truncate(headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1));
    let sampled: Vec<_> = records(&head[starts[index]..], delimiter)
        .skip(1)
        .take(MAX_SAMPLED_CELLS / headings.len().max(1) + 1)
        .collect();
    let roles = roles_of(layout, &headings, &sampled);
    let preamble = (0..index).filter_map(|index| preamble_entry(line(index), delimiter)).collect();
    let (offset, first_line, mark) = (starts[index], index as u64 + 1, DecimalMark::Point);
    let shape = Shape { layout, preamble, offset, first_line, delimiter, mark, headings, roles };
    Ok(Some(Shape { mark: decimal_mark(&shape, &sampled)?, ..shape }))
}

fn roles_of(layout: Layout, headings: &[String], rows: &[Vec<String>]) -> Vec<Role> {
    if layout == Layout::NsightCompute {
        return nsight_compute_roles(headings);
    }
    let mut roles = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        let mut cells =
            rows.iter().filter_map(|row| row.get(index)).filter(|cell| !numbers::is_absent(cell)).peekable();
        let is_text = cells.peek().is_some() && !cells.any(|cell| numbers::is_number(cell));
        let stated =
            if layout == Layout::Unknown && !heading.is_empty() { Role::Counter } else { role_of(heading) };
        let role = match stated {
            Role::Counter if matches!(layout, Layout::Long | Layout::Trace) => Role::Detail,
            Role::Counter if is_text && known_counter(name_and_unit(heading).0).is_none() => {
                let has_own_name = layout != Layout::Unknown
                    && headings.iter().any(|heading| role_of(heading) == Role::Name);
                if has_own_name { Role::Detail } else { Role::Name }
            }
            role => role,
        };
        let is_repeat = !matches!(role, Role::Counter | Role::Detail | Role::Position | Role::Ignored)
            && roles.contains(&role);
        roles.push(if is_repeat { Role::Detail } else { role });
    }
    roles
}

fn decimal_mark(shape: &Shape, rows: &[Vec<String>]) -> Result<DecimalMark> {
    let is_numeric =
        |role: &Role| matches!(role, Role::Counter | Role::CounterValue | Role::Start | Role::End);
    let (mut points, mut commas, mut doubtful) = (0, 0, None);
    for (index, row) in rows.iter().enumerate() {
        for ((cell, heading), _) in
            row.iter().zip(&shape.headings).zip(&shape.roles).filter(|(_, role)| is_numeric(role))
        {
            match numbers::hint(cell) {
                Some(Hint::Certain(DecimalMark::Point)) => points += 1,
                Some(Hint::Certain(DecimalMark::Comma)) => commas += 1,
                // Where commas part the cells, they do not also mark decimals.
                Some(Hint::Either(mark))
                    if shape.delimiter == b';' || (mark == DecimalMark::Comma && shape.delimiter != b',') =>
                {
                    doubtful.get_or_insert((index + 1, heading, cell));
                }
                _ => {}
            }
        }
    }
    match doubtful {
        Some((row, heading, cell)) if points + commas == 0 => Err(Error::Ambiguous(format!(
            "in row {row} under the header, {heading} is {cell}, and no other cell tells whether that mark stands \
             before decimals or between thousands. Save the table with commas between cells and without thousands separators."
        ))),
        _ => Ok(if commas > points { DecimalMark::Comma } else { DecimalMark::Point }),
    }
}

/// GPA's `Device Name: …`, or RCP's `#API=OpenCL`.
fn preamble_entry(line: &[u8], delimiter: u8) -> Option<(String, String)> {
    let line = String::from_utf8_lossy(line);
    let line = line.trim().trim_end_matches([char::from(delimiter), ' ']).trim_matches('"');
    let (name, value) =
        line.strip_prefix('#').map_or_else(|| line.split_once(':'), |rest| rest.split_once('='))?;
    let name = name.trim().to_lowercase().replace(' ', "_");
    let name = if name == "device_name" { "gpu_name".to_owned() } else { name };
    Some((name, value.trim().to_owned())).filter(|(_, value)| !value.is_empty())
}
