//! The panels' table: sortable, walked with the arrow keys, downloaded and copied. Rows may nest.

mod export;
mod sorting;

pub use super::cell::Cell;
pub use sorting::{Sorting, linked_sorting};

use crate::browser;
use crate::features::findings::evidence_link_around;
use crate::features::viewer::Viewer;
use crate::widgets::markdown::{copy_button, with_link};
use crate::widgets::name::{owned_parts, parted};
use crate::widgets::parts;
use crate::widgets::theme::{Theme, css};
use leptos::prelude::*;
use std::collections::HashSet;
use tracedock_shared::arrangement::toggle;
use tracedock_shared::report::Evidence;
use tracedock_shared::text::shortened;
use tracedock_shared::units;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};

const PAGE: usize = 100;
/// A tree with more rows than this starts with its deeper levels folded.
const ROOMY_TREE: usize = 60;
const OPEN_LEVELS: usize = 2;
const MAX_TOOLTIP: usize = 2000;

/// `marked` is a bin that stands out.
pub fn histogram(counts: &[u64], min: i64, max: i64, marked: Option<usize>) -> AnyView {
    let most = counts.iter().copied().max().unwrap_or(1).max(1) as f64;
    let path = |is_wanted: &dyn Fn(usize) -> bool| {
        let bars = counts.iter().enumerate().filter(|(bin, count)| **count > 0 && is_wanted(*bin));
        bars.map(|(bin, count)| {
            format!("M{} 14v-{:.1}h3V14z", 4 * bin, (14.0 * *count as f64 / most).max(1.5))
        })
        .collect::<String>()
    };
    let text = format!(
        "Durations from {} to {}, on a logarithmic scale",
        units::duration(min as f64),
        units::duration(max as f64)
    );
    view! {
        <span class="histogram" role="img" aria-label=text.clone() title=text>
            <svg viewBox=format!("0 0 {} 14", 4 * counts.len()) preserveAspectRatio="none">
                <path d=path(&|bin| Some(bin) != marked)/>
                <path class="marked" d=path(&|bin| Some(bin) == marked)/>
            </svg>
        </span>
    }
    .into_any()
}

pub struct Column {
    title: String,
    explanation: Option<&'static str>,
    has_bar: bool,
    is_hidden: bool,
    color: Option<&'static str>,
}

impl Column {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), explanation: None, has_bar: false, is_hidden: false, color: None }
    }

    pub fn with_bar(self) -> Self {
        Self { has_bar: true, ..self }
    }

    /// Puts a swatch before the title. `color` is a variable of the style sheet.
    pub fn keyed(self, color: &'static str) -> Self {
        Self { color: Some(color), ..self }
    }

    pub fn explained(self, explanation: &'static str) -> Self {
        Self { explanation: Some(explanation), ..self }
    }
}

pub struct TableRow {
    cells: Vec<Cell>,
    /// An earlier row.
    pub parent: Option<usize>,
    /// If absent, the size of the tree decides.
    starts_open: Option<bool>,
}

impl TableRow {
    pub fn new(cells: impl IntoIterator<Item = Cell>) -> Self {
        Self { cells: cells.into_iter().collect(), parent: None, starts_open: None }
    }

    pub fn under(self, parent: usize) -> Self {
        Self { parent: Some(parent), ..self }
    }

    pub fn starting_open(self, is_open: bool) -> Self {
        Self { starts_open: Some(is_open), ..self }
    }
}

pub struct Table {
    viewer: Viewer,
    name: &'static str,
    columns: Vec<Column>,
    rows: Vec<TableRow>,
    sorting: Sorting,
    children: Vec<Vec<usize>>,
    omitted: (usize, Option<Callback<()>>),
    choice: Option<(Memo<Option<usize>>, Callback<usize>)>,
}

impl Table {
    pub fn new(
        viewer: Viewer,
        name: &'static str,
        columns: Vec<Column>,
        rows: Vec<TableRow>,
        sorting: Sorting,
    ) -> Self {
        // The last list is that of the rows at the top.
        let mut children = vec![Vec::new(); rows.len() + 1];
        for (index, row) in rows.iter().enumerate() {
            children[row.parent.unwrap_or(rows.len())].push(index);
        }
        Self { viewer, name, columns, rows, sorting, children, omitted: (0, None), choice: None }
    }

    /// Hides the columns in which no row has anything.
    pub fn without_empty_columns(mut self) -> Self {
        for (index, column) in self.columns.iter_mut().enumerate() {
            column.is_hidden = self.rows.iter().all(|row| matches!(row.cells[index], Cell::Empty));
        }
        self
    }

    /// How many rows the server left off, and how to get them.
    pub fn omitting(self, count: usize, fetch: Option<Callback<()>>) -> Self {
        Self { omitted: (count, fetch), ..self }
    }

    pub fn choosing(self, chosen: Memo<Option<usize>>, choose: Callback<usize>) -> Self {
        Self { choice: Some((chosen, choose)), ..self }
    }

    fn is_tree(&self) -> bool {
        self.children[self.rows.len()].len() < self.rows.len()
    }

    /// Each row with its depth. Siblings are sorted, and follow their parent.
    fn order(&self, is_open: impl Fn(usize, usize) -> bool) -> Vec<(usize, usize)> {
        let mut order = Vec::new();
        let mut waiting = vec![(self.rows.len(), 0)];
        let sorting = self.sorting.get();
        while let Some((index, level)) = waiting.pop() {
            if level > 0 {
                order.push((index, level - 1));
            }
            let mut children = if level == 0 || is_open(index, level - 1) {
                self.children[index].clone()
            } else {
                Vec::new()
            };
            if let Some((column, descends)) = sorting.filter(|(column, _)| *column < self.columns.len()) {
                children.sort_by(|a, b| {
                    let a = &self.rows[*a].cells[column];
                    let b = &self.rows[*b].cells[column];
                    matches!(a, Cell::Empty).cmp(&matches!(b, Cell::Empty)).then(if descends {
                        b.compare(a)
                    } else {
                        a.compare(b)
                    })
                });
            }
            waiting.extend(children.into_iter().rev().map(|child| (child, level + 1)));
        }
        order
    }

    fn is_text(&self, column: usize) -> bool {
        self.rows
            .iter()
            .any(|row| row.cells[column].text().is_some() || matches!(row.cells[column], Cell::Parts(_)))
    }

    /// The parts of each row's text in a column, cut where it differs from the other rows'.
    fn name_parts(&self, column: usize) -> Vec<Vec<String>> {
        if !self.is_text(column) {
            return Vec::new();
        }
        owned_parts(&self.rows.iter().map(|row| row.cells[column].text().unwrap_or("")).collect::<Vec<_>>())
    }

    fn heading(&self, index: usize, sort: Callback<(usize, bool)>) -> AnyView {
        let column = &self.columns[index];
        let sorting = self.sorting;
        let is_text = self.is_text(index);
        let direction =
            move || sorting.get().filter(|(column, _)| *column == index).map(|(_, descends)| descends);
        view! {
            <th scope="col" class:number=!is_text title=column.explanation aria-sort=move || direction().map(|descends| if descends { "descending" } else { "ascending" })>
                <button class="quiet" on:click=move |_| sort.run((index, direction().map_or(!is_text, |descends| !descends)))>{column.color.map(parts::swatch)}{column.title.clone()}</button>
            </th>
        }
        .into_any()
    }

    fn cell(&self, cell: &Cell, name: &[String], bar: Option<f64>, prefix: Option<AnyView>) -> AnyView {
        let viewer = self.viewer;
        let link = |place: &Option<Evidence>| {
            let text = if cell.text() == Some("") { "(no name)".into_any() } else { parted(name) };
            match place {
                Some(place) => evidence_link_around(place, &viewer.id(), Some(viewer), text),
                None => text,
            }
        };
        let plain = || cell.display(viewer.bounds.start.0).into_any();
        let (content, title) = match cell {
            Cell::Empty => (().into_any(), None),
            Cell::Name(label, place) => {
                let theme = Theme::current();
                let color = label.color;
                let swatch = view! { <span class="swatch" style:background=move || css(theme.read().slice(color), 1.0)/> };
                ((swatch, link(place)).into_any(), Some(shortened(label.whole(), MAX_TOOLTIP).into_owned()))
            }
            Cell::Text(_, place) => (link(place), None),
            Cell::Long(text) => (parted(name), Some(shortened(text, MAX_TOOLTIP).into_owned())),
            Cell::Keyed(color, _, place) => ((parts::swatch(color), link(place)).into_any(), None),
            Cell::Remainder(_, place) => ((parts::swatch("--line"), link(place)).into_any(), None),
            Cell::Parts(all) => (parts::bar(all), None),
            Cell::Counter(key, whole, description) => {
                let own = key.clone();
                let key = key.clone();
                let is_chosen = viewer.memo(move |view| view.chosen_counters.contains(&own));
                let flip = move |_| viewer.view.update(|view| toggle(&mut view.chosen_counters, &key));
                (view! { <label><input type="checkbox" prop:checked=is_chosen on:change=flip/>{parted(name)}</label> }.into_any(), Some(description.as_ref().map_or(whole.clone(), |text| format!("{whole}: {text}"))))
            }
            Cell::Count(_) | Cell::Share(..) | Cell::Change(_) => (plain(), None),
            Cell::Duration(ns) => (plain(), Some(format!("{} ns", units::grouped(*ns)))),
            Cell::Time(ts) => (plain(), Some(viewer.time_text(*ts))),
            Cell::Quantity(value, unit) => {
                (plain(), Some(format!("{value} {}", unit.as_deref().unwrap_or(""))))
            }
            Cell::Histogram(counts, min, max) => (histogram(counts, *min, *max, None), None),
        };
        let is_name =
            matches!(cell, Cell::Name(..) | Cell::Remainder(..) | Cell::Long(_) | Cell::Counter(..));
        let bar = bar.map(|share| format!("{:.1}%", 100.0 * share));
        let content = if is_name {
            view! { <div>{prefix}{content}</div> }.into_any()
        } else {
            (prefix, content).into_any()
        };
        view! { <td class:name=is_name class:long=matches!(cell, Cell::Long(_)) class:number=cell.number().is_some() class:bar=bar.is_some() style=("--share", bar) title=title>{content}</td> }.into_any()
    }

    pub fn view(self) -> AnyView {
        let largest = |(index, column): (usize, &Column)| {
            let numbers = self.rows.iter().filter_map(|row| row.cells[index].number());
            Some(numbers.fold(0.0, |most: f64, own| most.max(own.abs())))
                .filter(|most| column.has_bar && *most > 0.0)
        };
        let largest: Vec<_> = self.columns.iter().enumerate().map(largest).collect();
        let shown = (0..self.columns.len()).filter(|index| !self.columns[*index].is_hidden);
        let titles = self.columns.iter().map(|column| column.title.clone()).collect();
        let sort = linked_sorting(self.viewer, self.name, titles, self.sorting);
        let headings: Vec<_> = shown.map(|index| self.heading(index, sort)).collect();
        let names = StoredValue::new(
            (0..self.columns.len()).map(|column| self.name_parts(column)).collect::<Vec<_>>(),
        );
        let name = self.name;
        let (omitted, fetch) = self.omitted;
        let choice = self.choice;
        let count = self.rows.len();
        let is_tree = self.is_tree();
        let table = StoredValue::new(self);
        let limit = RwSignal::new(PAGE);
        let flipped = RwSignal::new(HashSet::new());
        let is_open = move |index: usize, depth: usize| {
            let starts_open = table.read_value().rows[index].starts_open;
            starts_open.unwrap_or(count <= ROOMY_TREE || depth < OPEN_LEVELS)
                != flipped.read().contains(&index)
        };
        let order = Memo::new(move |_| table.read_value().order(is_open));
        let row = move |(index, depth): (usize, usize)| {
            let table = table.read_value();
            let flip = move |_| flipped.update(|flipped| _ = flipped.remove(&index) || flipped.insert(index));
            let mut prefix = is_tree.then(|| {
                let fold = (!table.children[index].is_empty())
                    .then(|| view! { <button aria-label="Rows inside" aria-expanded=move || is_open(index, depth).to_string() on:click=flip/> });
                view! { <span class="fold" style:margin-left=format!("{}px", 14 * depth)>{fold}</span> }.into_any()
            });
            let cells = table.rows[index].cells.iter().zip(&largest).zip(&table.columns);
            let names = names.read_value();
            let cells: Vec<_> = cells
                .zip(names.iter())
                .filter(|((_, column), _)| !column.is_hidden)
                .map(|(((cell, most), _), names)| {
                    table.cell(
                        cell,
                        names.get(index).map_or(&[], Vec::as_slice),
                        cell.number().zip(*most).map(|(own, most)| own.abs() / most),
                        prefix.take(),
                    )
                })
                .collect();
            let choose = move |click: web_sys::MouseEvent| {
                if let Some((_, choose)) = choice
                    && !browser::is_within(&click, ".fold")
                {
                    choose.run(index);
                }
            };
            view! { <tr class:chosen=move || choice.is_some_and(|(chosen, _)| chosen.get() == Some(index)) on:click=choose>{cells}</tr> }
        };
        let unshown = move || order.with(Vec::len).saturating_sub(limit.get());
        let shown = move || order.with(|order| order.iter().copied().take(limit.get()).collect::<Vec<_>>());
        let copied = Callback::new(move |()| {
            let shown = shown();
            with_link(&table.read_value().to_markdown(&shown, count - shown.len() + omitted), None)
        });
        view! {
            <table class="rows figures" aria-label=name on:keydown=|key| _ = walk(&key)>
                <thead><tr>{headings}</tr></thead>
                <tbody><For each=shown key=|row| *row children=row/></tbody>
            </table>
            <p class="toolbar table-tools">
                <button aria-label=format!("Download {name} as CSV") on:click=move |_| _ = browser::download(&format!("{name}.csv"), &table.read_value().to_csv())>"CSV"</button>
                {copy_button(name, copied)}
                {move || (unshown() > 0).then(|| view! { <button on:click=move |_| limit.update(|limit| *limit += 4 * PAGE)>{format!("Show more ({} left)", unshown())}</button> })}
                {(omitted > 0).then(|| view! { <span class="note">{format!("{} left off.", units::counted(omitted as u64, "more row"))}</span> })}
                {fetch.filter(|_| omitted > 0).map(|fetch| view! { <button on:click=move |_| fetch.run(())>"Get them"</button> })}
            </p>
        }
        .into_any()
    }
}

/// Up and down go from row to row.
fn walk(key: &KeyboardEvent) -> Option<()> {
    let row = key.target()?.dyn_into::<Element>().ok()?.closest("tr").ok()??;
    let next = match key.key().as_str() {
        "ArrowDown" => {
            row.next_element_sibling().or_else(|| row.closest("thead").ok()??.next_element_sibling())
        }
        "ArrowUp" => row.previous_element_sibling(),
        _ => None,
    };
    if key.key().starts_with("Arrow") {
        key.prevent_default();
    }
    next?.query_selector("a, input").ok()??.dyn_into::<HtmlElement>().ok()?.focus().ok()
}
