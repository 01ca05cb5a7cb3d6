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
    fn map<T>(&self, translate: impl Fn(&K) -> Option<T>) -> Arrangement<T> {
        let list = |keys: &[K]| keys.iter().filter_map(&translate).collect();
        let pairs = |pairs: &[(K, u32)]| {
            pairs.iter().filter_map(|(key, number)| Some((translate(key)?, *number))).collect()
        };
        Arrangement {
            opened: list(&self.opened),
            closed: list(&self.closed),
            pinned: list(&self.pinned),
            hidden: list(&self.hidden),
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
        self.map(|key| names.iter().find(|(known, _)| known == key).map(|(_, name)| name.clone()))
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
    /// How many earlier rows have the same names, numbers aside.
    #[serde(default, rename = "twin")]
    pub duplicate: usize,
}

/// Process and thread ids change from run to run.
fn without_numbers(name: &str) -> String {
    name.split(' ').filter(|word| word.parse::<i64>().is_err()).collect::<Vec<_>>().join(" ")
}

impl RowName {
    fn family(&self) -> (String, Option<String>) {
        // After the dot come the device and the file.
        let group = self.group.split(" · ").next().unwrap_or("");
        (without_numbers(group), self.track.as_deref().map(without_numbers))
    }
}

fn row_names(outline: &Outline) -> Vec<(String, RowName)> {
    let mut names = Vec::new();
    let mut duplicates = HashMap::<_, usize>::new();
    for group in &outline.groups {
        let own = [(group.key.clone(), None), (format!("{}{QUIET_SUFFIX}", group.key), Some(String::new()))];
        let tracks = group.tracks.iter().map(|track| (track.key.clone(), Some(track.name.clone())));
        for (key, track) in own.into_iter().chain(tracks) {
            let name = RowName { group: group.name.clone(), track, duplicate: 0 };
            let duplicates = duplicates.entry(name.family()).or_default();
            names.push((key, RowName { duplicate: *duplicates, ..name }));
            *duplicates += 1;
        }
    }
    names
}

impl Arrangement<RowName> {
    /// What this capture lacks is left out.
    pub fn by_key(&self, outline: &Outline) -> Arrangement {
        let names: Vec<_> =
            row_names(outline).into_iter().map(|(key, name)| (key, name.family(), name)).collect();
        self.map(|wanted| {
            let wanted_family = wanted.family();
            let similarity = |family: &(String, Option<String>), name: &RowName| {
                let has_own_name =
                    name.track == wanted.track && name.track.as_ref().is_some_and(|own| !own.is_empty());
                let is_same = name.track == wanted.track && name.group == wanted.group;
                (*family == wanted_family || has_own_name).then_some((
                    is_same,
                    *family == wanted_family,
                    has_own_name,
                    name.duplicate == wanted.duplicate,
                ))
            };
            let similar =
                names.iter().rev().filter_map(|(key, family, name)| Some((similarity(family, name)?, key)));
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
