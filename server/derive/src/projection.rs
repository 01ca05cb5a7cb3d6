//! Projects range markers onto the GPU: on each queue, a marker spans the work launched inside it.

use foldhash::HashMap;
use std::path::Path;
use tracedock_capture::{Capture, Content, Extension, Manifest, Result, Sorted, Sorter, StringId, Track};

/// Work that follows on a queue mostly shares its markers, so a small cache saves most of the sorting.
const CACHED_MARKERS: usize = 4096;

/// The marker's id and name, then the start and end of some of its work.
type Part = [i64; 4];
/// The start and the negated end, which is the order that nests them; then the marker's id and name.
type Span = [i64; 4];

pub fn write(capture: &Capture, extension: &mut Extension, scratch: &Path) -> Result<()> {
    let manifest = capture.manifest();
    let has_markers = manifest.tracks.iter().any(|track| matches!(track.content, Content::Ranges(_)));
    if !has_markers || capture.flow_count() == 0 {
        return Ok(());
    }
    let spans = join_parts(&find_parts(capture, scratch)?, manifest, scratch)?;
    for queue in manifest.track_ids().filter(|queue| spans.rows(queue.index()) > 0) {
        let track = Track {
            content: Content::Projection(queue),
            parent: None,
            ..manifest.track(queue).track.clone()
        };
        extension.add_track(track, |projected| {
            spans.merge(&[queue.index()], |_, [start, negated_end, marker, name]| {
                projected.push(start, -negated_end - start, StringId::from_cell(name), marker as u64);
            })
        })?;
    }
    Ok(())
}

/// A stream for each queue.
fn find_parts(capture: &Capture, scratch: &Path) -> Result<Sorted<4>> {
    let mut slices = capture.slices();
    let mut flows = capture.flows();
    let mut parts = Sorter::new(scratch)?;
    let mut cache = HashMap::<u64, Part>::default();
    for (index, lane) in
        capture.manifest().lanes.iter().enumerate().filter(|(_, lane)| lane.kinds.has_kernels())
    {
        for row in 0..lane.rows() {
            let work = slices.at(index, row)?;
            let launch = flows.launch_of(&work, &mut slices)?;
            for marker in launch.map_or(Ok(Vec::new()), |launch| slices.markers_around(&launch))? {
                let first = [marker.id as i64, StringId::to_cell(marker.name), work.ts, work.end()];
                cache.entry(marker.id).or_insert(first)[3] = work.end();
            }
            if cache.len() >= CACHED_MARKERS || row + 1 == lane.rows() {
                cache.drain().for_each(|(_, part)| parts.push(lane.track.index(), part));
            }
        }
    }
    parts.finish()
}

/// Of two markers with the same work, the outer has the lower id, and so stays in front.
fn join_parts(parts: &Sorted<4>, manifest: &Manifest, scratch: &Path) -> Result<Sorted<4>> {
    let mut spans = Sorter::new(scratch)?;
    for queue in 0..manifest.tracks.len() {
        let mut open: Option<Span> = None;
        parts.merge(&[queue], |_, [marker, name, start, end]| match &mut open {
            Some(span) if span[2] == marker => (span[0], span[1]) = (span[0].min(start), span[1].min(-end)),
            _ => {
                if let Some(span) = open.replace([start, -end, marker, name]) {
                    spans.push(queue, span);
                }
            }
        })?;
        if let Some(span) = open {
            spans.push(queue, span);
        }
    }
    spans.finish()
}
