//! A table as CSV, which is exact and whole, and as Markdown, which is what the screen shows.

use super::{Cell, Column, Table};
use std::collections::HashSet;
use tracedock_shared::markdown;
use tracedock_shared::query::QueryResult;
use tracedock_shared::text::shortened;
use tracedock_shared::units;

const MAX_MARKDOWN_CELL: usize = 300;

impl Table {
    pub(super) fn to_csv(&self) -> String {
        let cells_of = |column: usize| self.rows.iter().map(move |row| &row.cells[column]);
        let has_units = |column| cells_of(column).filter_map(Cell::unit).collect::<HashSet<_>>();
        let units: Vec<_> = (0..self.columns.len()).map(has_units).collect();
        let has_mixed_units = units.iter().any(|own| own.len() > 1);
        let title = |(column, units): (&Column, &HashSet<&str>)| match units.iter().next() {
            Some(unit) if units.len() == 1 && !column.title.ends_with(')') => {
                format!("{} ({unit})", column.title)
            }
            _ => column.title.clone(),
        };
        let row = |(index, depth): (usize, usize)| {
            let cells = &self.rows[index].cells;
            let unit = has_mixed_units.then(|| cells.iter().find_map(Cell::unit).into());
            cells.iter().map(Cell::to_value).chain(unit).chain(self.is_tree().then(|| depth.into())).collect()
        };
        let more = [(has_mixed_units, "Unit"), (self.is_tree(), "Depth")]
            .into_iter()
            .filter(|(is_needed, _)| *is_needed);
        let columns = self
            .columns
            .iter()
            .zip(&units)
            .map(title)
            .chain(more.map(|(_, title)| title.to_owned()))
            .collect();
        QueryResult {
            columns,
            rows: self.order(|_, _| true).into_iter().map(row).collect(),
            ..QueryResult::default()
        }
        .to_csv()
    }

    /// `shown` has each row with its depth, and `unshown` counts the others.
    pub(super) fn to_markdown(&self, shown: &[(usize, usize)], unshown: usize) -> String {
        let is_picture =
            |column: usize| self.rows.iter().any(|row| matches!(row.cells[column], Cell::Histogram(..)));
        let columns: Vec<_> = (0..self.columns.len())
            .filter(|index| !self.columns[*index].is_hidden && !is_picture(*index))
            .collect();
        let titles: Vec<_> =
            columns.iter().map(|index| (self.columns[*index].title.clone(), !self.is_text(*index))).collect();
        let row = |&(row, depth): &(usize, usize)| {
            let cell = |column: &usize| {
                let indent = "› ".repeat(if *column == 0 { depth } else { 0 });
                indent
                    + &shortened(
                        &self.rows[row].cells[*column].display(self.viewer.bounds.start.0),
                        MAX_MARKDOWN_CELL,
                    )
            };
            columns.iter().map(cell).collect()
        };
        let mut text = markdown::table(&titles, &shown.iter().map(row).collect::<Vec<_>>());
        if unshown > 0 {
            text += &format!("\nAnd {}.\n", units::counted(unshown as u64, "more row"));
        }
        text
    }
}
