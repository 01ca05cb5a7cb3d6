//! Slices by the slices around them, for a flame graph.

use super::scoped::ScopedSlices;
use super::tree::{Name, TreeBuilder};
use tracedock_capture::{Capture, Owner, Result, TrackId};
use tracedock_shared::insight::{Scope, Tree};

/// Covers every track of the scope. Beside host tracks, the GPU's tracks get a root of their own.
pub fn stacks(capture: &Capture, scope: &Scope) -> Result<Tree> {
    let scoped = ScopedSlices::new(capture, scope);
    let is_on_gpu = |track: &TrackId| matches!(capture.manifest().track(*track).owner, Owner::Gpu(_));
    let has_host = !scoped.tracks.keys().all(is_on_gpu);
    let mut tree = TreeBuilder::new(capture)?;
    for track in scoped.tracks.keys() {
        let parent = if has_host && is_on_gpu(track) { Some(tree.branch(None, Name::OnGpu)) } else { None };
        tree.add_track(parent, *track, &scoped.times)?;
    }
    tree.finish()
}
