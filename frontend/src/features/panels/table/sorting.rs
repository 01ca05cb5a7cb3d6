//! Keeps a table's order in the link.

use crate::features::viewer::Viewer;
use leptos::prelude::*;
use tracedock_shared::view::Sort;

/// The column, and whether it descends. The panel sets the order that a table starts with, and can read the one chosen.
pub type Sorting = RwSignal<Option<(usize, bool)>>;

/// Makes `sorting` follow the link, and returns what puts another order there.
pub fn linked_sorting(
    viewer: Viewer,
    table: &'static str,
    titles: Vec<String>,
    sorting: Sorting,
) -> Callback<(usize, bool)> {
    let known = titles.clone();
    let linked = viewer.memo(move |view| {
        let sort = view.sorts.iter().find(|sort| sort.table == table)?;
        Some((known.iter().position(|title| *title == sort.column)?, sort.descends))
    });
    let initial = sorting.get_untracked().filter(|own| Some(*own) != linked.get_untracked());
    Effect::new(move || {
        let wanted = linked.get().or(initial);
        sorting.try_maybe_update(|own| (std::mem::replace(own, wanted) != wanted, ()));
    });
    Callback::new(move |(column, descends): (usize, bool)| {
        viewer.view.update(|view| {
            view.sort(Sort { table: table.to_owned(), column: titles[column].clone(), descends })
        })
    })
}
