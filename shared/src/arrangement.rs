//! How a user has arranged the tracks. A link names them by key; a saved layout by name, so that it fits
//! the next capture too.

use crate::timeline::Outline;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// Follows a group's key to stand for the row that hides its quiet tracks.
pub const QUIET_SUFFIX: char = '-';

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default = "Arrangement::<K>::default")]
#[cfg_attr(feature = "schema", schemars(bound = "K: schemars::JsonSchema + Serialize"))]
pub struct Arrangement<K = String> {
    pub opened: Vec<K>,
    pub closed: Vec<K>,
    /// From the top.
    pub pinned: Vec<K>,
    pub hidden: Vec<K>,
    /// A track's place within its group, or a group's among the groups.
    pub places: Vec<(K, u32)>,
    /// In pixels.
    pub heights: Vec<(K, u32)>,
    pub filter: String,
    /// Statements whose results are pinned as tracks.
    pub sql: Vec<String>,
}

impl<K> Default for Arrangement<K> {
    fn default() -> Self {
        Self {
            opened: Vec::new(),
            closed: Vec::new(),
            pinned: Vec::new(),
            hidden: Vec::new(),
            places: Vec::new(),
            heights: Vec::new(),
            filter: String::new(),
            sql: Vec::new(),
        }
    }
}

impl<K> Arrangement<K> {
    /// `translate` is also told whether the row is one that is put out of sight.
    fn map<T>(&self, translate: impl Fn(&K, bool) -> Option<T>) -> Arrangement<T> {
        let list = |keys: &[K], hides| keys.iter().filter_map(|key| translate(key, hides)).collect();
        let pairs = |pairs: &[(K, u32)]| {
            pairs.iter().filter_map(|(key, number)| Some((translate(key, false)?, *number))).collect()
        };
        Arrangement {
            opened: list(&self.opened, false),
            closed: list(&self.closed, true),
            pinned: list(&self.pinned, false),
            hidden: list(&self.hidden, true),
            places: pairs(&self.places),
            heights: pairs(&self.heights),
            filter: self.filter.clone(),
            sql: self.sql.clone(),
        }
    }
}

/// Adds the key to the list, or takes it out.
pub fn toggle(keys: &mut Vec<String>, key: &str) {
    match keys.iter().position(|known| known == key) {
        Some(index) => drop(keys.remove(index)),
        None => keys.push(key.to_owned()),
    }
}

impl Arrangement {
    pub fn set_open(&mut self, key: &str, is_open: bool) {
        for keys in [&mut self.opened, &mut self.closed] {
            keys.retain(|known| known != key);
        }
        let keys = if is_open { &mut self.opened } else { &mut self.closed };
        keys.push(key.to_owned());
    }

    /// `None` goes back to the track's own height.
    pub fn set_height(&mut self, key: &str, height: Option<u32>) {
        self.heights.retain(|(known, _)| known != key);
        self.heights.extend(height.map(|height| (key.to_owned(), height)));
    }

    /// The indexes of siblings, in the order in which they are shown.
    pub fn order<'a>(&self, keys: impl Iterator<Item = &'a str>) -> Vec<usize> {
        let mut order = Vec::new();
        let mut moved = Vec::new();
        for (index, key) in keys.enumerate() {
            match self.places.iter().find(|(known, _)| known == key) {
                Some((_, place)) => moved.push((*place as usize, index)),
                None => order.push(index),
            }
        }
        moved.sort_unstable();
        for (place, index) in moved {
            order.insert(place.min(order.len()), index);
        }
        order
    }

    /// Puts `key` where `target` is, if the two are both pinned, both groups, or in one group.
    pub fn move_to(&mut self, outline: &Outline, key: &str, target: &str) {
        if shift(&mut self.pinned, key, target) {
            return;
        }
        let groups = outline.groups.iter().map(|group| group.key.as_str()).collect::<Vec<_>>();
        let of_groups =
            outline.groups.iter().map(|group| group.tracks.iter().map(|track| track.key.as_str()).collect());
        let Some(siblings) = [groups].into_iter().chain(of_groups).find(|keys| keys.contains(&key)) else {
            return;
        };
        let mut shown: Vec<_> =
            self.order(siblings.iter().copied()).into_iter().map(|index| siblings[index]).collect();
        if shift(&mut shown, key, target) {
            for (place, sibling) in (0..).zip(shown) {
                match self.places.iter_mut().find(|(known, _)| known == sibling) {
                    Some(known) => known.1 = place,
                    None if sibling == key => self.places.push((key.to_owned(), place)),
                    None => {}
                }
            }
        }
    }

    pub fn by_name(&self, outline: &Outline) -> Arrangement<RowName> {
        let names = row_names(outline);
        self.map(|key, _| names.iter().find(|row| row.key == *key).map(|row| row.name.clone()))
    }
}

fn shift<T: AsRef<str>>(keys: &mut Vec<T>, key: &str, target: &str) -> bool {
    let [from, to] = [key, target].map(|wanted| keys.iter().position(|known| known.as_ref() == wanted));
    let Some((from, to)) = from.zip(to) else { return false };
    let moved = keys.remove(from);
    keys.insert(to, moved);
    true
}

/// A group or a track, by what people call it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RowName {
    pub group: String,
    /// Absent for the group itself, and empty for the row that hides its quiet tracks.
    pub track: Option<String>,
    /// How many earlier rows have the same names, ids aside.
    #[serde(default, rename = "twin")]
    pub duplicate: usize,
}

fn number_in(word: &str) -> Option<i64> {
    word.trim_matches(['(', ')', '[', ']']).parse().ok()
}

fn without_numbers(name: &str) -> String {
    name.split(' ').filter(|word| number_in(word).is_none()).collect::<Vec<_>>().join(" ")
}

/// The last number is the id, which `THREAD 1 (11801) 11801` has twice.
fn without_id(name: &str) -> Vec<&str> {
    let id = name.split(' ').rev().find_map(number_in);
    name.split(' ').filter(|word| id.is_none() || number_in(word) != id).collect()
}

impl RowName {
    /// What stays from run to run. The number of a GPU, a queue or a rank does, and an id does not.
    fn family(&self, has_ids: bool) -> (String, Option<String>) {
        let lasting = |name: &str| if has_ids { without_numbers(name) } else { name.to_owned() };
        // After the dot come the device and the file.
        (lasting(self.group.split(" · ").next().unwrap_or("")), self.track.as_deref().map(lasting))
    }
}

struct NamedRow {
    key: String,
    name: RowName,
    has_ids: bool,
}

impl NamedRow {
    /// How well the row fits a saved name, if it does. To hide the wrong row is worse than to hide none.
    fn similarity(&self, wanted: &RowName, hides: bool) -> Option<[bool; 5]> {
        let name = &self.name;
        let is_same = name.track == wanted.track && name.group == wanted.group;
        let is_of_family = name.family(self.has_ids) == wanted.family(self.has_ids);
        let has_own_name =
            name.track == wanted.track && name.track.as_ref().is_some_and(|own| !own.is_empty());
        let has_own_number = name.track.as_deref().map(without_id) == wanted.track.as_deref().map(without_id);
        let is_in_place = name.duplicate == wanted.duplicate;
        let fits = if hides {
            let is_numbered = wanted
                .track
                .as_deref()
                .is_some_and(|own| without_id(own).into_iter().any(|word| number_in(word).is_some()));
            is_same || (is_of_family && has_own_number && (is_in_place || is_numbered))
        } else {
            is_of_family || has_own_name
        };
        fits.then_some([is_same, is_of_family, has_own_name, has_own_number, is_in_place])
    }
}

fn row_names(outline: &Outline) -> Vec<NamedRow> {
    let mut rows = Vec::new();
    let mut duplicates = HashMap::<_, usize>::new();
    let mut add = |key: String, group: &str, track: Option<String>, has_ids: bool| {
        let name = RowName { group: group.to_owned(), track, duplicate: 0 };
        let duplicates = duplicates.entry(name.family(has_ids)).or_default();
        rows.push(NamedRow { key, name: RowName { duplicate: *duplicates, ..name }, has_ids });
        *duplicates += 1;
    };
    for rank in &outline.ranks {
        add(rank.summary.key.clone(), &rank.summary.name, None, false);
    }
    for group in &outline.groups {
        add(group.key.clone(), &group.name, None, group.has_ids);
        add(format!("{}{QUIET_SUFFIX}", group.key), &group.name, Some(String::new()), group.has_ids);
        for track in &group.tracks {
            add(track.key.clone(), &group.name, Some(track.name.clone()), group.has_ids);
        }
    }
    rows
}

impl Arrangement<RowName> {
    /// What this capture lacks is left out.
    pub fn by_key(&self, outline: &Outline) -> Arrangement {
        let rows = row_names(outline);
        self.map(|wanted, hides| {
            let similar =
                rows.iter().rev().filter_map(|row| Some((row.similarity(wanted, hides)?, &row.key)));
            similar.max_by_key(|(similarity, _)| *similarity).map(|(_, key)| key.clone())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::fixtures::outline;

    #[test]
    fn each_move_puts_a_track_where_its_target_was() {
        let outline = outline(&[("g", &["a", "b", "c", "d"])]);
        let mut arranged = Arrangement::default();
        let mut after = |key, target| {
            arranged.move_to(&outline, key, target);
            arranged.order(["a", "b", "c", "d"].into_iter())
        };
        assert_eq!(after("d", "a"), [3, 0, 1, 2]);
        assert_eq!(after("c", "d"), [2, 3, 0, 1]);
        assert_eq!(after("d", "b"), [2, 0, 1, 3]);
        assert_eq!(after("a", "g"), [2, 0, 1, 3]);
    }

    #[test]
    fn a_saved_layout_finds_its_tracks_under_other_ids() {
        let before =
            outline(&[("GPU 0 · H100", &["Stream 7", "Stream 9"]), ("py 10", &["py 11", "py 12", "io 13"])]);
        let next = outline(&[("GPU 0 · A100", &["Stream 9", "Stream 3"]), ("py 70", &["py 75", "py 71"])]);
        let pinned = ["Stream 9", "py 12", "io 13"].map(str::to_owned).to_vec();
        let saved =
            Arrangement { pinned, closed: vec!["py 10".into()], ..Arrangement::default() }.by_name(&before);

        let applied = saved.by_key(&next);

        assert_eq!(applied.pinned, ["Stream 9", "py 71"]);
        assert_eq!(applied.closed, ["py 70"]);
    }
}
