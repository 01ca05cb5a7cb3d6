//! Host and GPU time side by side for each range marker, and the kernels of the one that is chosen.

use super::table::{Cell, Column, Sorting, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::note;
use leptos::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;
use tracedock_shared::insight::{Node, Scope, Tree};
use tracedock_shared::request::RangesRequest;

const BACKWARD: &str = "Backward kernels count for the forward range that they belong to, not for a range around the backward pass.";

fn times(node: &Node, has_backward: bool) -> Vec<Cell> {
    let mut cells = vec![Cell::unless_zero(node.gpu + node.backward)];
    if has_backward {
        cells.extend([node.gpu, node.backward].map(Cell::unless_zero));
    }
    cells
}

fn time_columns(has_backward: bool) -> Vec<Column> {
    let total = Column::new("GPU")
        .with_bar()
        .explained("The summed time of the kernels and copies, wherever they ran");
    let mut columns = vec![total];
    if has_backward {
        columns.push(Column::new("Direct").explained("GPU time of the work launched inside the range"));
        columns.push(
            Column::new("Backward")
                .explained("GPU time of the backward pass of the operators inside the range"),
        );
    }
    columns
}

/// The GPU work below a range, or below all of them.
fn work_table(
    viewer: Viewer,
    tree: &Tree,
    range: Option<usize>,
    has_backward: bool,
    sorting: Sorting,
) -> AnyView {
    let mut by_name = BTreeMap::<usize, Node>::new();
    for leaf in (0..tree.nodes.len())
        .filter(|index| tree.nodes[*index].is_work && tree.is_within(*index, range))
        .map(|index| &tree.nodes[index])
    {
        let sum = by_name.entry(leaf.label).or_default();
        sum.count += leaf.count;
        sum.gpu += leaf.gpu;
        sum.backward += leaf.backward;
        sum.place =
            [sum.place.take(), leaf.place.clone()].into_iter().flatten().max_by_key(|place| place.dur);
    }
    let name = range.map_or("all ranges", |range| &tree.labels[tree.nodes[range].label].text);
    if by_name.is_empty() {
        return note(format!("No GPU work was launched inside {name}."));
    }
    let tops = tree
        .nodes
        .iter()
        .enumerate()
        .filter(|(index, node)| range.map_or(node.parent.is_none(), |range| range == *index));
    let total = tops.map(|(_, node)| node.gpu + node.backward).sum();
    let row = |(label, sum): (&usize, &Node)| {
        let leading = [Cell::Name(tree.labels[*label].clone(), sum.place.clone()), Cell::Count(sum.count)];
        let times = [Cell::Duration(sum.gpu + sum.backward)]
            .into_iter()
            .chain(has_backward.then(|| Cell::unless_zero(sum.backward)));
        TableRow::new(leading.into_iter().chain(times).chain([Cell::Share(sum.gpu + sum.backward, total)]))
    };
    let columns = [
        Column::new(&format!("GPU work of {}", tracedock_shared::text::shortened(name, 30))),
        Column::new("Count"),
    ];
    let columns = columns
        .into_iter()
        .chain(time_columns(has_backward).into_iter().step_by(2))
        .chain([Column::new("Share")])
        .collect();
    Table::new(viewer, "kernels", columns, by_name.iter().map(row).collect(), sorting).view()
}

pub fn panel(viewer: Viewer) -> AnyView {
    let range_sorting = RwSignal::new(None);
    let work_sorting = RwSignal::new(Some((2, true)));
    let path = viewer.memo(|view| view.panel_choice.clone());
    let tree =
        viewer.query(|view| RangesRequest { scope: Scope { range: view.area.range, tracks: Vec::new() } });
    tree.show_fading(move |tree| {
        let ranges: Vec<_> = (0..tree.nodes.len()).filter(|index| !tree.nodes[*index].is_work).collect();
        if ranges.is_empty() {
            return note("No range marker with a duration is here.");
        }
        let has_work = ranges.len() < tree.nodes.len();
let has_backward = tree.nodes.iter().any(|node| node.backward > 0);
        let row_of = {
            let ranges = ranges.clone();
            move |node: usize| ranges.binary_search(&node).ok()
        };
        let row = |index: &usize| {
            let node = &tree.nodes[*index];
            let count = if node.count == 0 { Cell::Empty } else { Cell::Count(node.count) };
            // What is unattributed has no slice of its own, so it leads to its longest work.
            let inside = tree
                .nodes
                .iter()
                .filter(|other| other.parent == Some(*index))
                .filter_map(|other| other.place.as_ref());
            let place = node.place.as_ref().or_else(|| inside.max_by_key(|place| place.dur)).cloned();
            let mut cells = vec![Cell::Name(tree.labels[node.label].clone(), place), count, Cell::unless_zero(node.host)];
if has_work {
cells.extend(times(node, has_backward));
}
            let mut row =
                TableRow::new(cells);
            row.parent = node.parent.and_then(&row_of);
            row
        };
        let mut columns = vec![Column::new("Range"),
            Column::new("Count"),
            Column::new("Host").with_bar().explained("The range's own time on the host"),
        ];
        if has_work {
columns.extend(time_columns(has_backward));
}
        let table = Table::new(viewer, "ranges", columns, ranges.iter().map(row).collect(), range_sorting)
            .omitting(tree.omitted, None);
        let tree = StoredValue::new(Arc::new(tree));
        let chosen = Memo::new(move |_| tree.try_get_value()?.find(&path.get()));
        let choose = Callback::new(move |row: usize| {
            viewer.view.update(|view| view.panel_choice = tree.get_value().path_of(ranges[row]))
        });
        let table = table.choosing(Memo::new(move |_| chosen.get().and_then(&row_of)), choose).view();
        let work = move || work_table(viewer, &tree.get_value(), chosen.get(), has_backward, work_sorting);
        view! { <div class="split"><div>{table}{has_backward.then(|| note(BACKWARD))}</div>{has_work.then(|| view! { <div>{work}</div> })}</div> }
            .into_any()
    })
}
