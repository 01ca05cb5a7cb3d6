//! Host and GPU time for each range marker. GPU work belongs to the markers around its launch.

use super::scoped::{ScopedSlices, overlap};
use super::tree::{Name, TreeBuilder};
use tracedock_capture::{Capture, Content, Owner, Result};
use tracedock_derive::{Work, lanes_by_gpu};
use tracedock_shared::insight::{Scope, Tree};

/// Which GPU work belongs to a scope.
enum WorkFilter {
    All,
    /// The scope names tracks of a GPU, so the work that ran on them counts.
    RanInScope,
    /// The scope names only tracks of the host, so the work that they launched counts.
    LaunchedInScope,
}

impl WorkFilter {
    fn new(scope: &Scope, scoped: &ScopedSlices) -> Self {
        let manifest = scoped.capture.manifest();
        if scope.tracks.is_empty() {
            Self::All
        } else if scoped.tracks.keys().any(|track| matches!(manifest.track(*track).owner, Owner::Gpu(_))) {
            Self::RanInScope
        } else {
            Self::LaunchedInScope
        }
    }
}

/// Every kernel, copy and render stage of the scope is in one leaf, so the roots add up to its GPU time.
pub fn ranges(capture: &Capture, scope: &Scope) -> Result<Tree> {
    let manifest = capture.manifest();
    let scoped = ScopedSlices::new(capture, scope);
    let times = scoped.times.clone();
    let filter = WorkFilter::new(scope, &scoped);
    let mut tree = TreeBuilder::new(capture)?;
    for track in manifest.track_ids() {
        if matches!(manifest.track(track).content, Content::Ranges(original) if scoped.tracks.contains_key(&original))
        {
            tree.add_track(None, track, &times)?;
        }
    }
    let mut slices = capture.slices();
    let mut flows = capture.flows();
    for lanes in lanes_by_gpu(capture) {
        let mut all_work = Work::new(capture, &lanes, times.clone())?;
        while let Some(work) = all_work.next_slice()? {
            let launch = flows.launch_of(&work, &mut slices)?;
            let origin = launch.map(|launch| flows.origin_of(&launch, &mut slices)).transpose()?;
            let markers = origin.as_ref().map_or(&[][..], |origin| &origin.markers);
            let is_in_scope = match filter {
                WorkFilter::All => true,
                WorkFilter::RanInScope => scoped.is_on_tracks(&work),
                WorkFilter::LaunchedInScope => {
                    launch.iter().chain(markers).any(|slice| scoped.is_on_tracks(slice))
                }
            };
            if !is_in_scope {
                continue;
            }
            let mut parent = None;
            for marker in markers {
                let index = tree.branch_for(parent, marker)?;
                tree.branches[index].keep_longest(marker, Some(work.dur));
                parent = Some(index);
            }
            let is_backward = parent.is_some() && origin.is_some_and(|origin| origin.forward.is_some());
            let parent = parent.unwrap_or_else(|| tree.branch(None, Name::Unattributed));
            let index = tree.branch_for(Some(parent), &work)?;
            let leaf = &mut tree.branches[index];
            let time = if is_backward { &mut leaf.node.backward } else { &mut leaf.node.gpu };
            *time = time.saturating_add(overlap(&work, &times));
            leaf.node.is_work = true;
            leaf.node.count += 1;
            leaf.keep_longest(&work, None);
        }
    }
    tree.finish()
}
