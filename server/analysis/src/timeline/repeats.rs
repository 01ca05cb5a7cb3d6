//! Finds the tracks on which a profiler repeats the program's markers over a GPU's work, as our projections do.

use foldhash::HashSet;
use tracedock_capture::{Capture, Content, Owner, Result, Role, SliceKind, TrackId};
use tracedock_derive::Derived;

pub fn repeated_tracks(capture: &Capture) -> Result<HashSet<TrackId>> {
    let manifest = capture.manifest();
    let projections = manifest.tracks.iter().filter(|track| matches!(track.content, Content::Projection(_)));
    let gpus: HashSet<Owner> = projections.map(|track| track.owner).collect();
    let is_candidate = |id: &TrackId| {
        let track = manifest.track(*id);
        matches!(track.content, Content::Slices(_))
            && gpus.contains(&track.owner)
            && manifest.lanes_of(*id).iter().all(|lane| lane.roles.contains(Role::Annotation))
    };
    let candidates: Vec<_> = manifest.track_ids().filter(is_candidate).collect();
    let mut repeats = HashSet::default();
    // Under counters the gaps are the profiler's, and say no more than the kernels' own row.
    if Derived::of(capture)?.is_serialised(capture)? {
        repeats.extend(manifest.track_ids().filter(|id| manifest.track(*id).content == Content::Idle));
    }
    if candidates.is_empty() {
        return Ok(repeats);
    }
    let mut marker_names = HashSet::default();
    for track in &manifest.tracks {
        if let Content::Ranges(thread) = track.content {
            let markers = capture
                .name_summaries(thread)?
                .into_iter()
                .filter(|summary| summary.kind == SliceKind::Marker);
            marker_names.extend(markers.map(|summary| summary.name));
        }
    }
    for id in candidates {
        if capture
            .name_summaries(id)?
            .iter()
            .all(|summary| summary.role == Role::Annotation && marker_names.contains(&summary.name))
        {
            repeats.insert(id);
        }
    }
    Ok(repeats)
}
