//! The rows of a query, sortable by any column.

use crate::features::findings::evidence_link;
use crate::features::viewer::Viewer;
use leptos::prelude::*;
use std::cmp::Ordering;
use tracedock_shared::query::{QueryResult, Value, cell_text};
use tracedock_shared::text::shortened;
use tracedock_shared::units;

const MAX_TOOLTIP: usize = 2000;

/// As SQLite orders: NULL, then numbers, then text.
fn compare(a: &Value, b: &Value) -> Ordering {
    let class = |value: &Value| (!value.is_null(), value.is_string());
    class(a).cmp(&class(b)).then_with(|| {
        let as_real = |value: &Value| value.as_f64().unwrap_or(0.0);
        as_real(a).total_cmp(&as_real(b)).then(a.as_i64().cmp(&b.as_i64())).then(a.as_str().cmp(&b.as_str()))
    })
}

fn cell(value: &Value, column: &str, viewer: Viewer) -> AnyView {
    let is_duration = column.rsplit('_').next() == Some("dur");
    let (text, exact) = match value.as_f64() {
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
    };
    view! { <td class:number=value.is_number() class:note=value.is_null() title=exact>{text}</td> }.into_any()
}

#[component]
pub fn ResultTable(viewer: Viewer, result: QueryResult) -> impl IntoView {
    // The column, and whether it descends.
    let sorting = RwSignal::new(None::<(usize, bool)>);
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
        let is_numeric = result.rows.first().is_some_and(|row| row[index].is_number());
        view! {
            <th class:number=is_numeric aria-sort=move || direction().map(|descends| if descends { "descending" } else { "ascending" })>
                <button class="quiet" on:click=move |_| sorting.set(Some((index, direction() == Some(false))))>{name.clone()}</button>
            </th>
        }
    };
    let headings = result.columns.iter().enumerate().map(heading).collect_view();
    let rows = move || {
        let mut order: Vec<_> = (0..result.rows.len()).collect();
        if let Some((column, descends)) = sorting.get() {
            order.sort_by(|a, b| compare(&result.rows[*a][column], &result.rows[*b][column]));
            if descends {
                order.reverse();
            }
        }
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
        order.into_iter().map(row).collect_view()
    };
    view! {
        <table class="rows">
            <caption>{summary}</caption>
            <thead><tr>{has_places.then(|| view! { <th><span class="visually-hidden">"Place"</span></th> })}{headings}</tr></thead>
            <tbody>{rows}</tbody>
        </table>
    }
}
