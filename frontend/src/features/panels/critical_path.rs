//! The critical path by cause and by range, and its longest segments.

use super::modes::modes;
use super::table::{Cell, Column, Sorting, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::note;
use crate::widgets::parts::{self, Part};
use crate::widgets::theme::path_color;
use leptos::prelude::*;
use tracedock_shared::diagnosis::{CriticalPath, PathKind, PathPart, PathRange, Segment, path_dur};
use tracedock_shared::report::Evidence;
use tracedock_shared::request::CriticalPathRequest;

const SEGMENTS: &str = "segments";
const MODES: [(&str, &str); 2] = [("ranges", "By range"), (SEGMENTS, "Longest segments")];

pub fn colored(all: &[PathPart]) -> Vec<Part> {
    all.iter()
        .map(|part| Part { title: part.kind.title().into(), color: path_color(part.kind), amount: part.dur })
        .collect()
}

fn cause_cell(kind: PathKind, place: Option<Evidence>) -> Cell {
    Cell::Keyed(path_color(kind), kind.title().to_owned(), place)
}

fn causes(viewer: Viewer, path: &CriticalPath, sorting: Sorting) -> AnyView {
    let whole = path_dur(&path.parts);
    let row = |part: &PathPart| {
        TableRow::new([
            cause_cell(part.kind, part.place.clone()),
            Cell::Duration(part.dur),
            Cell::Share(part.dur, whole),
        ])
    };
    let columns = vec![
        Column::new("Cause").explained("A cause leads to its longest segment"),
        Column::new("Time"),
        Column::new("Share"),
    ];
    Table::new(viewer, "causes", columns, path.parts.iter().map(row).collect(), sorting).view()
}

fn ranges(viewer: Viewer, path: &CriticalPath, sorting: Sorting) -> AnyView {
    let whole = path_dur(&path.parts);
    let row = |range: &PathRange| {
        let name = match range.label.clone() {
            Some(label) => Cell::Name(label, range.place.clone()),
            None => Cell::Remainder("(in no range but the step)", range.place.clone()),
        };
        let dur = path_dur(&range.parts);
        TableRow::new([
            name,
            Cell::Duration(dur),
            Cell::Share(dur, whole),
            Cell::Parts(colored(&range.parts)),
        ])
    };
    let columns = vec![
        Column::new("Range").explained("The innermost range around the launch, or around the host's time"),
        Column::new("Time"),
        Column::new("Share").with_bar(),
        Column::new("Causes"),
    ];
    Table::new(viewer, "ranges", columns, path.ranges.iter().map(row).collect(), sorting)
        .omitting(path.omitted_ranges, None)
        .view()
}

fn segments(viewer: Viewer, path: &CriticalPath, sorting: Sorting) -> AnyView {
    let row = |segment: &Segment| {
        TableRow::new([
            Cell::Duration(segment.dur),
            cause_cell(segment.kind, Some(segment.place.clone())),
            Cell::named(segment.slice.as_ref()),
            Cell::named(segment.range.as_ref()),
            segment.rank.map_or(Cell::Empty, |rank| Cell::Count(rank.unsigned_abs())),
            segment.place.ts.map_or(Cell::Empty, |ts| Cell::Time(ts.0)),
        ])
    };
    let columns = vec![
        Column::new("Time").with_bar(),
        Column::new("Cause"),
        Column::new("Slice").explained("The work, what the host was in, or the call that it was getting to"),
        Column::new("Range"),
        Column::new("Rank"),
        Column::new("At"),
    ];
    let count = path.parts.iter().map(|part| part.count as usize).sum::<usize>();
    Table::new(viewer, "segments", columns, path.longest.iter().map(row).collect(), sorting)
        .without_empty_columns()
        .omitting(count.saturating_sub(path.longest.len()), None)
        .view()
}

pub fn panel(viewer: Viewer) -> AnyView {
    let cause_sorting = RwSignal::new(Some((1, true)));
    let range_sorting = RwSignal::new(Some((1, true)));
    let segment_sorting = RwSignal::new(Some((0, true)));
    let reply = viewer.query(|view| CriticalPathRequest { range: view.area.range });
    let (mode, buttons) = modes(viewer, &MODES);
    let is_lit = viewer.memo(|view| view.shows_path);
    let remark = move || {
        note(match reply.with(|path| path.is_linked) {
            Some(false) => {
                "The GPU work has no links to its launches, so the path cannot follow the host. Record the runtime's calls too."
            }
            _ => "The chain of work that decided how long the run took. Only time on it is worth saving.",
        })
    };
    let content = reply.show_fading(move |path| {
        if path.parts.is_empty() {
            return note("The critical path does not pass here. It runs from the first step to the last, or over the GPU's work.");
        }
        let right = match mode.get() {
            SEGMENTS => segments(viewer, &path, segment_sorting),
            _ => ranges(viewer, &path, range_sorting),
        };
        view! {
            <div class="split narrower-left">
                <div>{parts::bar(&colored(&path.parts))}{causes(viewer, &path, cause_sorting)}</div>
                <div>{right}</div>
            </div>
        }
        .into_any()
    });
    view! {
        <div class="filling">
            <div class="toolbar">
                {buttons}
                <button title="Light the critical path (K)" aria-pressed=move || is_lit.get().to_string() on:click=move |_| viewer.toggle_path()>
                    "Light it on the timeline"
                </button>
                {remark}
            </div>
            {content}
        </div>
    }
    .into_any()
}
