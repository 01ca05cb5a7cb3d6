//! Projects range markers onto the GPU: on each queue, a marker spans the work launched inside it.

use super::nester::Nester;
use crate::manifest::segment_path;
use crate::store::SegmentWriter;
use crate::*;
use foldhash::HashMap;
use std::cmp::Reverse;
use std::fs::File;
use std::path::Path;

struct Projected {
    start: i64,
    end: i64,
    marker: Slice,
}

pub fn add(capture: Capture, folder: &Path) -> Result<Manifest> {
    let manifest = capture.manifest();
    let has_markers = manifest.tracks.iter().any(|track| matches!(track.content, Content::Ranges(_)));
    if !has_markers || capture.flow_count() == 0 {
        return Ok(capture.into_manifest());
    }
    let number = manifest.segments.len() as u32;
    let mut segment = SegmentWriter::new(number, File::create(segment_path(folder, number))?);
    let bounds = manifest.bounds.unwrap_or_default();
    let mut tracks = Vec::new();
    for queue in manifest.track_ids() {
        let spans = project(&capture, queue)?;
        if spans.is_empty() {
            continue;
        }
        let mut no_links = |_, _| {};
        let mut nester = Nester::new(queue, false, bounds.start.0, &mut segment, &mut no_links);
        for Projected { start, end, marker } in spans {
            nester.push_repeated(start, end - start, StringId::to_cell(marker.name), marker.id);
        }
        let track = Track {
            content: Content::Projection(queue),
            parent: None,
            ..manifest.track(queue).track.clone()
        };
        tracks.push((track, nester.finish(bounds.end.0).lanes));
    }
    let mut manifest = capture.into_manifest();
    manifest.segments.push(segment.finish()?.1);
    for (track, lanes) in tracks {
        manifest.push_track(track, lanes);
    }
    Ok(manifest)
}

/// In the order that nests them.
fn project(capture: &Capture, queue: TrackId) -> Result<Vec<Projected>> {
    let (mut slices, mut flows) = (capture.slices(), capture.flows());
    let mut spans = HashMap::<u64, Projected>::default();
    let manifest = capture.manifest();
    for lane in manifest.track(queue).lanes.clone().filter(|lane| manifest.lanes[*lane].kinds.has_kernels()) {
        for row in 0..manifest.lanes[lane].rows() {
            let work = slices.at(lane, row)?;
            let Some(launch) = flows.launch_of(&work, &mut slices)? else { continue };
            for marker in slices.markers_around(&launch)? {
                let span =
                    spans.entry(marker.id).or_insert(Projected { start: work.ts, end: work.end(), marker });
                (span.start, span.end) = (span.start.min(work.ts), span.end.max(work.end()));
            }
        }
    }
    let mut spans: Vec<_> = spans.into_values().collect();
    spans.sort_by_key(|span| (span.start, Reverse(span.end), span.marker.ts, span.marker.id));
    Ok(spans)
}
