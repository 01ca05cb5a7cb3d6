//! Links, comments, layouts and evidence name tracks and groups by key, so a key must keep leading to the same events.

use std::collections::BTreeSet;
use tracedock_analysis::timeline::outline;
use tracedock_testkit::{indexed, samples};

/// What release 0.1.0 gave for each sample: a group's key, a track's key, its number of lanes and of events, and its
/// name. It is never written again. A sample that was added since has no line. The clocks of an `.rpd` file have
/// no group here, since that release put them under the wrong GPUs.
const RELEASED: &str = include_str!("track_keys_0.1.0.tsv");

#[test]
fn the_keys_of_the_first_release_lead_to_the_same_tracks() {
    let mut now = BTreeSet::new();
    for (name, bytes) in samples() {
        let outline = outline(&indexed(bytes).unwrap()).unwrap();
        let timed = outline
            .groups
            .iter()
            .flat_map(|group| group.tracks.iter().map(|track| (group.key.as_str(), track)));
        for (group, track) in timed.chain(outline.measured.iter().map(|track| ("-", track))) {
            let line = |group: &str| {
                format!(
                    "{name}\t{group}\t{}\t{}\t{}\t{}",
                    track.key,
                    track.lanes.len(),
                    track.count,
                    track.name
                )
            };
            now.extend([line(group), line("-")]);
        }
    }
    let lost: Vec<_> = RELEASED.lines().filter(|line| !now.contains(*line)).collect();
    assert_eq!(lost, [""; 0]);
}
