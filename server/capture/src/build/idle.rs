//! Gives each GPU a lane of the times in which it did nothing, named by their cause.

use super::finish::Derived;
use super::nester::Nester;
use crate::gpu::{Activity, Cause, Explainer, Gaps, SHORT_GAP, SHORT_GAP_NS, Work};
use crate::manifest::segment_path;
use crate::strings::Interner;
use crate::*;
use std::fs::File;
use std::path::Path;
use tracedock_store::SegmentWriter;

pub struct GapNames {
    by_cause: [StringId; Cause::ALL.len()],
    short: StringId,
}

impl GapNames {
    pub fn intern(strings: &mut Interner) -> Self {
        let by_cause = Cause::ALL.map(|cause| strings.intern(cause.title().as_bytes()));
        Self { by_cause, short: strings.intern(SHORT_GAP.as_bytes()) }
    }
}

/// With the activity of each GPU.
pub fn write(
    capture: &Capture,
    names: &GapNames,
    number: u32,
    folder: &Path,
) -> Result<(Derived, Vec<Option<Activity>>)> {
    let manifest = capture.manifest();
    let mut segment = SegmentWriter::new(number, File::create(segment_path(folder, number))?);
    let (bounds, mut tracks, mut activities) = (manifest.bounds.unwrap_or_default(), Vec::new(), Vec::new());
    let Some(mut explainer) = (!manifest.gpus.is_empty()).then(|| Explainer::new(capture)).transpose()?
    else {
        return Ok((Derived { segment: segment.finish()?.1, tracks }, activities));
    };
    for gpu in manifest.gpu_ids() {
        let (mut gaps, mut no_links) = (Gaps::new(Work::new(capture, gpu, ALL_TIME)?), |_, _| {});
        let mut nester = Nester::new(TrackId(0), true, bounds.start.0, &mut segment, &mut no_links);
        while let Some(gap) = gaps.next_gap()? {
            let name = match gap.dur() < SHORT_GAP_NS {
                true => names.short,
                false => names.by_cause[explainer.explain(&gap)?.cause as usize],
            };
            nester.push_repeated(gap.ts, gap.dur(), StringId::to_cell(Some(name)), gap.next.id);
        }
        let (name, source) = (Some("GPU idle".to_owned()), manifest.gpus[gpu.index()].source);
        let track =
            Track { name, owner: Owner::Gpu(gpu), content: Content::Idle, parent: None, rank: 0, source };
        tracks.push((track, nester.finish(bounds.end.0)));
        activities.push(gaps.activity());
    }
    tracks.retain(|(_, nested)| !nested.lanes.is_empty());
    Ok((Derived { segment: segment.finish()?.1, tracks }, activities))
}
