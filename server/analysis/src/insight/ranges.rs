//! Host and GPU time for each range marker. GPU work belongs to the markers around its launch.

use super::scoped::{overlap, times_of};
use super::tree::{Name, TreeBuilder};
use tracedock_capture::gpu::Work;
use tracedock_capture::{Capture, Content, Result};
use tracedock_shared::TimeRange;
use tracedock_shared::insight::Tree;

/// Every kernel, copy and render stage in `range` is in one leaf, so the roots add up to all GPU time.
pub fn ranges(capture: &Capture, range: Option<TimeRange>) -> Result<Tree> {
    let manifest = capture.manifest();
    let times = times_of(range);
    let mut tree = TreeBuilder::new(capture)?;
    for track in manifest.track_ids().filter(|id| matches!(manifest.track(*id).content, Content::Ranges(_))) {
        tree.add_track(track, &times)?;
    }
    let mut slices = capture.slices();
    let mut flows = capture.flows();
    for gpu in manifest.gpu_ids() {
        let mut all_work = Work::new(capture, gpu, times.clone())?;
        while let Some(work) = all_work.next_slice()? {
            let launch = flows.launch_of(&work, &mut slices)?;
            let origin = launch.map(|launch| flows.origin_of(&launch, &mut slices)).transpose()?;
            let mut parent = None;
            for marker in origin.iter().flat_map(|origin| &origin.markers) {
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
