//! Which ranks, groups and tracks are listed in the timeline, and which of them are open.

use crate::arrangement::{Arrangement, QUIET_SUFFIX};
use crate::layout::{ForcedTracks, Item};
use crate::timeline::{Group, Outline, Track};
use std::collections::BTreeMap;

pub struct Folder<'a> {
    outline: &'a Outline,
    arranged: &'a Arrangement,
    forced: &'a ForcedTracks<'a>,
    /// Of the filter, in lower case.
    words: Vec<String>,
}

impl<'a> Folder<'a> {
    pub fn new(outline: &'a Outline, arranged: &'a Arrangement, forced: &'a ForcedTracks<'a>) -> Self {
        Self {
            outline,
            arranged,
            forced,
            words: arranged.filter.split_whitespace().map(str::to_lowercase).collect(),
        }
    }

    /// The ranks in their order, each with its share of the groups, and then what belongs to no rank.
    pub fn items(&self) -> Vec<Item> {
        let Self { outline, arranged, .. } = self;
        let unranked = outline.ranks.len();
        let mut by_rank = vec![Vec::new(); unranked + 1];
        for index in arranged.order(outline.groups.iter().map(|group| group.key.as_str())) {
            let group = &outline.groups[index];
            let mut shares = BTreeMap::<_, Vec<_>>::new();
            for track in arranged.order(group.tracks.iter().map(|track| track.key.as_str())) {
                if self.is_listed(group, &group.tracks[track]) {
                    shares.entry(group.tracks[track].rank.unwrap_or(unranked)).or_default().push(track);
                }
            }
            let is_of_one_rank = group.rank().is_some();
            for (rank, tracks) in shares {
                if is_of_one_rank || rank == unranked {
                    self.add_group(&mut by_rank[rank], index, tracks);
                } else {
                    // A group has one heading, so one that several ranks share has none within them.
                    by_rank[rank].extend(tracks.into_iter().map(|track| Item::Track { group: index, track }));
                }
            }
        }
        let mut items = Vec::new();
        for (rank, within) in by_rank.into_iter().enumerate().filter(|(_, within)| !within.is_empty()) {
            let is_open = outline.ranks.get(rank).is_none_or(|own| self.is_open(&own.summary.key, false));
            if rank != unranked {
                items.push(Item::Rank { rank, is_open });
            }
            if is_open {
                items.extend(within);
            }
        }
        items
    }

    fn is_open(&self, key: &String, starts_open: bool) -> bool {
        (starts_open || !self.words.is_empty() || self.arranged.opened.contains(key))
            && !self.arranged.closed.contains(key)
    }

    fn is_highlighted(&self, track: &Track) -> bool {
        self.forced.highlighted == Some(&track.key)
    }

    fn is_forced(&self, track: &Track) -> bool {
        self.is_highlighted(track) || self.forced.failed.contains(track.key.as_str())
    }

    fn is_listed(&self, group: &Group, track: &Track) -> bool {
        let arranged = self.arranged;
        let rank = track.rank.map(|rank| &self.outline.ranks[rank].summary);
        let passes_filter = || {
            let names = format!("{} {} {}", rank.map_or("", |rank| &rank.name), group.name, track.name)
                .to_lowercase();
            self.words.iter().all(|word| names.contains(word))
        };
        // The last word of a repeated track's name is what sets it apart.
        let is_asked_for = || {
            arranged.opened.contains(&track.key)
                || self
                    .words
                    .iter()
                    .any(|word| track.name.rsplit(' ').next().is_some_and(|own| own.starts_with(word)))
        };
        let is_hidden = [&group.key, &track.key]
            .into_iter()
            .chain(rank.map(|rank| &rank.key))
            .any(|key| arranged.hidden.contains(key));
        let is_wanted =
            !is_hidden && (!track.is_repeat || is_asked_for()) && (self.words.is_empty() || passes_filter());
        !arranged.pinned.contains(&track.key) && (is_wanted || self.is_highlighted(track))
    }

    fn add_group(&self, items: &mut Vec<Item>, index: usize, tracks: Vec<usize>) {
        let group = &self.outline.groups[index];
        let has =
            |test: fn(&Self, &Track) -> bool| tracks.iter().any(|track| test(self, &group.tracks[*track]));
        let is_open =
            has(Self::is_highlighted) || self.is_open(&group.key, !group.folded || has(Self::is_forced));
        items.push(Item::Group { group: index, is_open });
        if !is_open {
            return;
        }
        let (quiet, busy): (Vec<_>, Vec<_>) = tracks.into_iter().partition(|track| {
            let track = &group.tracks[*track];
            track.quiet
                && self.words.is_empty()
                && !self.is_forced(track)
                && self.arranged.places.iter().all(|(key, _)| *key != track.key)
        });
        let item = |track| Item::Track { group: index, track };
        items.extend(busy.into_iter().map(item));
        if !quiet.is_empty() {
            let is_open = self.arranged.opened.contains(&format!("{}{QUIET_SUFFIX}", group.key));
            items.push(Item::Quiet { group: index, count: quiet.len(), is_open });
            if is_open {
                items.extend(quiet.into_iter().map(item));
            }
        }
    }
}
