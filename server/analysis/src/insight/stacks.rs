//! Slices by the slices around them, for a flame graph.

use super::path_weights::{HeavyPaths, PathKey, PathWeights};
use super::scoped::{ScopedSlices, overlap};
use super::tree::{Name, TreeBuilder, walk};
use tracedock_capture::{Capture, Owner, Result, TrackId};
use tracedock_shared::insight::{Scope, Tree};

/// With more paths than this, they are first weighed, and only the heavy ones are added up.
const MAX_BRANCHES: usize = 100_000;

/// Each track, and whether it goes under a root of its own: the GPU's tracks do, beside those of the host.
fn tracks(scoped: &ScopedSlices) -> Vec<(TrackId, bool)> {
    let is_on_gpu = |track: &TrackId| matches!(scoped.capture.manifest().track(*track).owner, Owner::Gpu(_));
    let has_host = !scoped.tracks.keys().all(is_on_gpu);
    scoped.tracks.keys().map(|track| (*track, has_host && is_on_gpu(track))).collect()
}

/// `None` if there are too many paths.
fn of_all_paths(scoped: &ScopedSlices) -> Result<Option<Tree>> {
    let mut tree = TreeBuilder::new(scoped.capture)?;
    for (track, has_root) in tracks(scoped) {
        let root = has_root.then(|| tree.branch(None, Name::OnGpu));
        walk(scoped.capture, track, &scoped.times, root, |outer, slice| {
            let has_room = tree.branches.len() < MAX_BRANCHES;
            has_room.then(|| tree.add_slice(outer, slice, &scoped.times)).transpose()
        })?;
        if tree.branches.len() >= MAX_BRANCHES {
            return Ok(None);
        }
    }
    tree.finish().map(Some)
}

fn heavy_paths(scoped: &ScopedSlices, tree: &TreeBuilder) -> Result<HeavyPaths> {
    let mut weights = PathWeights::new();
    for (track, has_root) in tracks(scoped) {
        walk(scoped.capture, track, &scoped.times, PathKey::root(has_root), |outer, slice| {
            let key = outer.then(tree.name_of(slice)?);
            weights.add(key, overlap(slice, &scoped.times));
            Ok(key)
        })?;
    }
    Ok(weights.heaviest())
}

/// A path that is kept has its exact totals, as it is taken at its first slice or never.
fn of_heavy_paths(scoped: &ScopedSlices) -> Result<Tree> {
    let mut tree = TreeBuilder::new(scoped.capture)?;
    let mut heavy = heavy_paths(scoped, &tree)?;
    for (track, has_root) in tracks(scoped) {
        let root = has_root.then(|| tree.branch(None, Name::OnGpu));
        walk(scoped.capture, track, &scoped.times, Some((root, PathKey::root(has_root))), |outer, slice| {
            let Some((parent, outer_key)) = outer else { return Ok(None) };
            let name = tree.name_of(slice)?;
            let key = outer_key.then(name);
            if !heavy.takes(key, || tree.has_branch(parent, name)) {
                return Ok(None);
            }
            Ok(Some((Some(tree.add_slice(parent, slice, &scoped.times)?), key)))
        })?;
    }
    let tree = tree.finish()?;
    Ok(Tree { omitted: tree.omitted.max(heavy.path_count.saturating_sub(tree.nodes.len())), ..tree })
}

/// Covers every track of the scope.
pub fn stacks(capture: &Capture, scope: &Scope) -> Result<Tree> {
    let scoped = ScopedSlices::new(capture, scope);
    of_all_paths(&scoped)?.map_or_else(|| of_heavy_paths(&scoped), Ok)
}
