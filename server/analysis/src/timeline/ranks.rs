//! The rows that the ranks of a job fold into.

use super::titles::Titles;
use tracedock_capture::keys::Keys;
use tracedock_capture::{Capture, Content, Lane, Owner, Role, TrackId};
use tracedock_derive::Derived;
use tracedock_shared::timeline::{LaneId, RankRow, Track};

pub struct RankRows {
    derived: Derived,
    /// For each of `derive`'s ranks, the number of its row. Only a rank with GPU work has one, and only if others do.
    rows: Vec<Option<usize>>,
}

impl RankRows {
    /// Damaged tables cost only the folding here. The panels report them.
    pub fn of(capture: &Capture) -> Self {
        let derived = Derived::of(capture).unwrap_or_default();
        let is_job = derived.ranks().iter().filter(|rank| rank.queue.is_some()).count() > 1;
        let mut numbers = 0..;
        let rows = derived
            .ranks()
            .iter()
            .map(|rank| if is_job && rank.queue.is_some() { numbers.next() } else { None })
            .collect();
        Self { derived, rows }
    }

    pub fn row_of(&self, capture: &Capture, id: TrackId) -> Option<usize> {
        let original = match capture.manifest().track(id).content {
            Content::Ranges(original) | Content::Projection(original) => original,
            _ => id,
        };
        *self.rows.get(self.derived.rank_of(original)?)?
    }

    /// The row of each of a group's tracks. A GPU's gaps and counters go with its queues, if those are of one rank.
    pub fn rows_of_group(&self, capture: &Capture, tracks: &[TrackId]) -> Vec<Option<usize>> {
        let manifest = capture.manifest();
        let is_queue = |id: &&TrackId| {
            matches!(manifest.track(**id).owner, Owner::Gpu(_))
                && manifest.lanes_of(**id).iter().any(|lane| lane.kinds.has_gpu_work())
        };
        let mut of_queues = tracks.iter().filter(is_queue).map(|id| self.row_of(capture, *id));
        match of_queues.next() {
            Some(row) if of_queues.all(|other| other == row) => vec![row; tracks.len()],
            _ => tracks.iter().map(|id| self.row_of(capture, *id)).collect(),
        }
    }

    /// The lanes of `activity` are numbered on from `first_lane`.
    pub fn rows(&self, capture: &Capture, keys: &mut Keys, first_lane: LaneId) -> Vec<RankRow> {
        let manifest = capture.manifest();
        let mut work = vec![Vec::new(); self.rows.iter().flatten().count()];
        for (id, lane) in (0..).zip(&manifest.lanes).filter(|(_, lane)| lane.kinds.has_gpu_work()) {
            if let Some(row) = self.row_of(capture, lane.track) {
                work[row].push((LaneId(id), lane));
            }
        }
        let ranks =
            self.derived.ranks().iter().zip(&self.rows).filter_map(|(rank, row)| Some((rank, (*row)?)));
        ranks
            .map(|(rank, row)| {
                let busiest = |communicates: bool| {
                    let is_wanted = |(_, lane): &&(LaneId, &Lane)| {
                        lane.kinds.has_kernels() && lane.roles.contains(Role::Collective) == communicates
                    };
                    work[row].iter().filter(is_wanted).max_by_key(|(_, lane)| lane.busy).copied()
                };
                let shown: Vec<_> = [false, true].into_iter().filter_map(busiest).collect();
                let summary = Track {
                    key: keys.claim(&format!("rank {}", rank.number.unwrap_or(-1))),
                    name: manifest.rank_title(rank),
                    lanes: shown.iter().map(|(id, _)| *id).collect(),
                    count: shown.iter().map(|(_, lane)| lane.rows()).sum(),
                    ..Track::default()
                };
                RankRow { summary, activity: LaneId(first_lane.0 + row as u32) }
            })
            .collect()
    }
}
