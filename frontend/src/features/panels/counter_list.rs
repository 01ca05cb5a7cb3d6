//! The order of a capture's counters: the few that matter, then each hardware block, and last those that never change.

use super::charts::name_with_unit;
use super::table::{Cell, TableRow};
use std::collections::BTreeMap;
use tracedock_shared::timeline::Track;

/// So few need no groups.
const UNGROUPED: usize = 12;

/// In the order shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section<'a> {
    Derived,
    Key,
    Block(&'a str),
    Other,
    Constant,
}

impl<'a> Section<'a> {
    fn of(track: &'a Track) -> Self {
        match &track.counter {
            Some(counter) if counter.formula.is_some() => Self::Derived,
            // A key counter that is steady still says much. One that is always 0 does not.
            Some(counter) if counter.is_key && counter.stats.is_some_and(|stats| stats.max != 0.0) => {
                Self::Key
            }
            Some(counter) if counter.is_constant(track.count) => Self::Constant,
            Some(counter) => counter.block.as_deref().map_or(Self::Other, Self::Block),
            None => Self::Other,
        }
    }

    fn title(self) -> &'a str {
        match self {
            Self::Derived => "Derived",
            Self::Key => "Key counters",
            Self::Block(block) => block,
            Self::Other => "Other",
            Self::Constant => "Constant",
        }
    }
}

fn instance_of(track: &Track) -> Option<&str> {
    track.counter.as_ref()?.instance_of.as_deref()
}

/// Within a section they keep their order, with the instances last.
pub fn sort(tracks: &mut [Track]) {
    tracks.sort_by(|a, b| (Section::of(a), instance_of(a)).cmp(&(Section::of(b), instance_of(b))));
}

/// How many of these sorted counters are charted at first.
pub fn leading_count(tracks: &[Track]) -> usize {
    match tracks.iter().rposition(|track| Section::of(track) <= Section::Key) {
        Some(last) if tracks.len() > UNGROUPED && Section::of(&tracks[last]) == Section::Key => last + 1,
        _ => tracks.len(),
    }
}

/// A row for each counter, under its section and the name that it shares with other instances. `figures` gives the cells
/// after its name. While the list is filtered, all is open.
pub fn rows(tracks: &[Track], is_filtered: bool, figures: impl Fn(&Track) -> Vec<Cell>) -> Vec<TableRow> {
    let row = |track: &Track| {
        let description = track.counter.as_ref().and_then(|counter| counter.description.clone());
        let name = Cell::Counter(track.key.clone(), name_with_unit(track), description);
        TableRow::new([name].into_iter().chain(figures(track)))
    };
    if tracks.len() <= UNGROUPED {
        return tracks.iter().map(row).collect();
    }
    let width = figures(&tracks[0]).len();
    let heading = |title: &str, count: usize, is_open: bool| {
        let cells = [Cell::Long(format!("{title} ({count})"))].into_iter().chain(vec![Cell::Empty; width]);
        TableRow::new(cells).starting_open(is_open)
    };
    let mut sections = BTreeMap::<_, Vec<_>>::new();
    for track in tracks {
        sections.entry(Section::of(track)).or_default().push(track);
    }
    let mut rows = Vec::new();
    for (section, tracks) in sections {
        let section_row = rows.len();
        let is_open = is_filtered || section <= Section::Key || section_row == 0;
        rows.push(heading(section.title(), tracks.len(), is_open));
        for family in tracks.chunk_by(|a, b| instance_of(a) == instance_of(b)) {
            let mut parent = section_row;
            if let Some(name) = instance_of(family[0]) {
                parent = rows.len();
                rows.push(heading(&format!("{name}[…]"), family.len(), false).under(section_row));
            }
            rows.extend(family.iter().map(|track| row(track).under(parent)));
        }
    }
    rows
}
