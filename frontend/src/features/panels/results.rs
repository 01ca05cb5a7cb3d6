//! The rows of a query, sortable by any column.

use super::table::linked_sorting;
use crate::features::findings::evidence_link;
use crate::features::viewer::Viewer;
use crate::widgets::markdown::{copy_button, with_link};
use leptos::prelude::*;
use std::cmp::Ordering;
use tracedock_shared::query::{QueryResult, Value, cell_text};
use tracedock_shared::text::shortened;
use tracedock_shared::{markdown, units};

const MAX_TOOLTIP: usize = 2000;
const MARKDOWN_ROWS: usize = 100;

/// As SQLite orders: NULL, then numbers, then text.
fn compare(a: &Value, b: &Value) -> Ordering {
    let class = |value: &Value| (!value.is_null(), value.is_string());
    class(a).cmp(&class(b)).then_with(|| {
        let as_real = |value: &Value| value.as_f64().unwrap_or(0.0);
        as_real(a).total_cmp(&as_real(b)).then(a.as_i64().cmp(&b.as_i64())).then(a.as_str().cmp(&b.as_str()))
    })
}

/// What a cell shows, and its tooltip.
fn texts(value: &Value, column: &str, viewer: Viewer) -> (String, Option<String>) {
    let is_duration = column.rsplit('_').next() == Some("dur");
    match value.as_f64() {
        _ if value.is_null() => ("NULL".to_owned(), None),
        Some(ns) if is_duration && ns >= 0.0 => (units::duration(ns), Some(format!("{value} ns"))),
        Some(_) if column.rsplit('_').next() == Some("ts") && value.is_i64() => (
            viewer.time_text(value.as_i64().unwrap_or(0)),
            Some(format!("{value} ns on the capture's clock")),
        ),
        Some(_) => (cell_text(value), None),
        None => (
            shortened(&cell_text(value), 200).into_owned(),
            Some(shortened(&cell_text(value), MAX_TOOLTIP).into_owned()),
        ),
    }
}

fn order(result: &QueryResult, sorting: Option<(usize, bool)>) -> Vec<usize> {
    let mut order: Vec<_> = (0..result.rows.len()).collect();
    if let Some((column, descends)) = sorting {
        order.sort_by(|a, b| compare(&result.rows[*a][column], &result.rows[*b][column]));
        if descends {
            order.reverse();
        }
    }
    order
}

fn is_numeric(result: &QueryResult, column: usize) -> bool {
    result.rows.first().is_some_and(|row| row[column].is_number())
}

fn to_markdown(result: &QueryResult, order: &[usize], viewer: Viewer) -> String {
    let columns: Vec<_> = result
        .columns
        .iter()
        .enumerate()
        .map(|(index, name)| (name.clone(), is_numeric(result, index)))
        .collect();
    let row = |index: &usize| {
        result.rows[*index]
            .iter()
            .zip(&result.columns)
            .map(|(value, column)| texts(value, column, viewer).0)
            .collect()
    };
    let text = markdown::table(&columns, &order.iter().take(MARKDOWN_ROWS).map(row).collect::<Vec<_>>());
    if order.len() > MARKDOWN_ROWS {
        format!("{text}\nThese are the first {MARKDOWN_ROWS} rows.\n")
    } else {
        text
    }
}

fn cell(value: &Value, column: &str, viewer: Viewer) -> AnyView {
    let (text, exact) = texts(value, column, viewer);
    view! { <td class:number=value.is_number() class:note=value.is_null() title=exact>{text}</td> }.into_any()
}

#[component]
pub fn ResultTable(viewer: Viewer, result: QueryResult) -> impl IntoView {
    // The column, and whether it descends.
    let sorting = RwSignal::new(None::<(usize, bool)>);
    let sort = linked_sorting(viewer, "query", result.columns.clone(), sorting);
    let has_places = result.places.iter().any(Option::is_some);
    let count = units::counted(result.rows.len() as u64, "row");
    let summary = if result.truncated {
        format!("The first {count}, so sorting here orders only these. Download CSV has them all.")
    } else {
        count
    };
    let heading = |(index, name): (usize, &String)| {
        let direction =
            move || sorting.get().filter(|(column, _)| *column == index).map(|(_, descends)| descends);
        view! {
            <th class:number=is_numeric(&result, index) aria-sort=move || direction().map(|descends| if descends { "descending" } else { "ascending" })>
                <button class="quiet" on:click=move |_| sort.run((index, direction() == Some(false)))>{name.clone()}</button>
            </th>
        }
    };
    let headings = result.columns.iter().enumerate().map(heading).collect_view();
    let result = StoredValue::new(result);
    let copied = Callback::new(move |()| {
        let result = result.read_value();
        with_link(&to_markdown(&result, &order(&result, sorting.get()), viewer), None)
    });
    let rows = move || {
        let result = result.read_value();
        let row = |index: usize| {
            let link = result
                .places
                .get(index)
                .cloned()
                .flatten()
                .map(|place| evidence_link(&place, &viewer.id(), Some(viewer), "Show".to_owned()));
            let cells = result.rows[index]
                .iter()
                .zip(&result.columns)
                .map(|(value, column)| cell(value, column, viewer));
            view! { <tr>{has_places.then(|| view! { <td>{link}</td> })}{cells.collect_view()}</tr> }
        };
        order(&result, sorting.get()).into_iter().map(row).collect_view()
    };
    view! {
        <table class="rows">
            <caption>{summary}</caption>
            <thead><tr>{has_places.then(|| view! { <th><span class="visually-hidden">"Place"</span></th> })}{headings}</tr></thead>
            <tbody>{rows}</tbody>
        </table>
        <p class="toolbar table-tools">{copy_button("the rows", copied)}</p>
    }
}
