//! Slices by the slices around them, for a flame graph.

use super::scoped::ScopedSlices;
use super::tree::TreeBuilder;
use tracedock_capture::{Capture, Owner, Result, TrackId};
use tracedock_shared::insight::{Scope, Tree};

/// Unless tracks are named, this leaves the GPU out: its time is in the tree of ranges.
pub fn stacks(capture: &Capture, scope: &Scope) -> Result<Tree> {
    let scoped = ScopedSlices::new(capture, scope);
    let mut tree = TreeBuilder::new(capture)?;
    let is_on_host = |track: &&TrackId| !matches!(capture.manifest().track(**track).owner, Owner::Gpu(_));
    let takes_all = !scope.tracks.is_empty() || !scoped.tracks.keys().any(|track| is_on_host(&track));
    for track in scoped.tracks.keys().filter(|track| takes_all || is_on_host(track)) {
        tree.add_track(*track, &scoped.times)?;
    }
    tree.finish()
}
