//! Runs the passes. Each GPU's work is read once for all of them.

use crate::activity::Activity;
use crate::attribution::{Attributor, Ledger};
use crate::candidates::candidates;
use crate::diagnosis::Diagnosis;
use crate::gaps::{Explainer, Gap, GapNames, SHORT_GAP_NS};
use crate::knowledge::Knowledge;
use crate::steps::{Rank, Step, Steps, Totals};
use crate::stored::{Derived, Device};
use crate::work::{Work, lanes_by_gpu};
use crate::{impossible_times, memory, projection, ranks};
use foldhash::HashSet;
use std::path::Path;
use tracedock_capture::{
    ALL_TIME, Capture, CaptureBuilder, Content, Draft, Extension, Manifest, Owner, Result, Track,
};

/// Writes the index of what the builder was given, with all that is derived from it. `version` is stored in it.
pub fn finish(builder: CaptureBuilder, knowledge: &dyn Knowledge, version: &str) -> Result<Capture> {
    Underived::of(builder)?.finish(knowledge, version)
}

/// An index that can be read, and has no derived tables yet.
pub struct Underived {
    draft: Draft,
    gap_names: GapNames,
}

impl Underived {
    pub fn of(mut builder: CaptureBuilder) -> Result<Self> {
        let gap_names = GapNames::intern(&mut builder);
        Ok(Self { draft: builder.into_draft()?, gap_names })
    }

    pub fn capture(&self) -> &Capture {
        self.draft.capture()
    }

    pub fn finish(self, knowledge: &dyn Knowledge, version: &str) -> Result<Capture> {
        let Self { draft, gap_names } = self;
        let (capture, scratch) = (draft.capture(), draft.scratch());
        let mut projections = draft.extension(0)?;
        let mut tables = draft.extension(1)?;
        let mut blocks = draft.extension(2)?;
        let ((derived, allocations), (projected, impossible_times)) = rayon::join(
            || {
                rayon::join(
                    || derive(capture, knowledge, gap_names, &mut tables, scratch),
                    || memory::allocations(capture, knowledge, &mut blocks, scratch),
                )
            },
            || {
                rayon::join(
                    || projection::write(capture, &mut projections, scratch),
                    || impossible_times::find(capture),
                )
            },
        );
        projected?;
        let derived = derived?.encode(&impossible_times?, allocations?, &mut tables)?;
        draft.publish(vec![projections, tables, blocks], derived, version)
    }
}

fn derive(
    capture: &Capture,
    knowledge: &dyn Knowledge,
    gap_names: GapNames,
    extension: &mut Extension,
    scratch: &Path,
) -> Result<Derived> {
    let manifest = capture.manifest();
    let lanes_by_gpu = lanes_by_gpu(capture);
    let candidates = candidates(capture)?;
    let mut steps = ranks::find(capture, &lanes_by_gpu, candidates.first().map(String::as_str))?;
    let mut ledger = Ledger::new(&steps);
    let mut explainer = Explainer::new(capture);
    let peaks: Vec<_> = manifest.gpus.iter().map(|gpu| knowledge.peaks(gpu)).collect();
    let mut diagnosis = Diagnosis::new(capture, knowledge, &steps, &peaks, scratch)?;
    let mut devices = Vec::new();
    for (gpu, lanes) in manifest.gpu_ids().zip(&lanes_by_gpu) {
        let mut activity = None;
        let mut leftover = None;

        let track = Track::new(
            Some("GPU idle".to_owned()),
            Owner::Gpu(gpu),
            Content::Idle,
            manifest.gpus[gpu.index()].source,
        );
        let gpu_in_file =
            lanes.first().and_then(|lane| manifest.track(manifest.lanes[*lane].track).gpu_in_file);
        extension.add_track(Track { gpu_in_file, ..track }, |gaps| {
            let mut work = Work::new(capture, lanes, ALL_TIME)?;
            let mut attributor = Attributor::new(capture, &steps, lanes)?;
            while let Some(next) = work.next_slice()? {
                let attribution = attributor.attribute(&next)?;
                ledger.add(&next, &attribution);
                diagnosis.add(gpu.index(), &next, &attribution, &steps)?;
                if let Some(ts) = activity.map(|so_far: Activity| so_far.end()).filter(|end| *end < next.ts) {
                    let gap = Gap { ts, next };
                    let mut cause = None;
                    if gap.dur() >= SHORT_GAP_NS {
                        cause = Some(explainer.explain_with_launch(&gap, attribution.launch)?.cause);
                    }
                    gaps.push(ts, gap.dur(), gap_names.name(cause), next.id);
                }

                Activity::add(
                    if attribution.is_leftover { &mut leftover } else { &mut activity },
                    &next,
                    &ALL_TIME,
                );
            }
            Ok(())
        })?;
        let rank = manifest.gpus[gpu.index()].rank.or_else(|| sole_rank(manifest, &steps, lanes));
        devices.push(Device { gpu, rank, activity, leftover, peaks: peaks[gpu.index()] });
    }
    ledger.apply(&mut steps);
    drop_unused(manifest, &mut devices);
    let tables = diagnosis.finish(&mut steps, extension)?;
    Ok(Derived::new(devices, candidates, gap_names, steps, tables))
}

fn sole_rank(manifest: &Manifest, steps: &Steps, lanes: &[usize]) -> Option<i64> {
    let mut users = lanes.iter().map(|lane| steps.rank_of(manifest.lanes[*lane].track));
    let first = users.next()??;
    if users.all(|other| other == Some(first)) { steps.ranks[first].number } else { None }
}

/// A process lists all the devices of its machine. They are kept only where the file has nothing of any of them.
fn drop_unused(manifest: &Manifest, devices: &mut Vec<Device>) {
    let gpu_of = |owner| match owner {
        Owner::Gpu(gpu) | Owner::ProcessOnGpu(_, gpu) => Some(gpu),
        _ => None,
    };
    let used: HashSet<_> = manifest.tracks.iter().filter_map(|track| gpu_of(track.owner)).collect();
    let sources: HashSet<_> = used.iter().map(|gpu| manifest.gpus[gpu.index()].source).collect();
    devices.retain(|device| {
        used.contains(&device.gpu) || !sources.contains(&manifest.gpus[device.gpu.index()].source)
    });
}

fn add_work(capture: &Capture, lanes_by_gpu: &[Vec<usize>], steps: &mut Steps) -> Result<()> {
    let mut ledger = Ledger::new(steps);
    for lanes in lanes_by_gpu {
        let mut work = Work::new(capture, lanes, ALL_TIME)?;
        let mut attributor = Attributor::new(capture, steps, lanes)?;
        while let Some(next) = work.next_slice()? {
            ledger.add(&next, &attributor.attribute(&next)?);
        }
    }
    ledger.apply(steps);
    Ok(())
}

/// The steps that a range, call or kernel of the user's choice marks. They have no name if the capture has no such steps.
pub fn steps_by(capture: &Capture, name: &str) -> Result<Steps> {
    let lanes_by_gpu = lanes_by_gpu(capture);
    let mut steps = ranks::find(capture, &lanes_by_gpu, Some(name))?;
    add_work(capture, &lanes_by_gpu, &mut steps)?;
    Ok(steps)
}

/// One step for each rank, for a capture that repeats nothing.
pub fn whole_capture_as_step(capture: &Capture) -> Result<Steps> {
    let manifest = capture.manifest();
    let lanes_by_gpu = lanes_by_gpu(capture);
    let mut steps = ranks::find(capture, &lanes_by_gpu, None)?;
    if let Some(track) = manifest.tracks.first()
        && steps.ranks.is_empty()
    {
        let (source, work) = (track.source, Totals::default());
        steps.ranks.push(Rank {
            number: None,
            source,
            process: None,
            track: None,
            queue: None,
            limit: 0,
            work,
            is_linked: false,
            delay: None,
            steps: Vec::new(),
        });
        steps.rank_of_track.fill(Some(0));
    }
    let bounds = manifest.bounds.unwrap_or_default();
    for rank in &mut steps.ranks {
        rank.steps = vec![Step {
            ts: bounds.start.0,
            dur: bounds.duration_ns(),
            end: bounds.end.0,
            ..Step::default()
        }];
        rank.limit = i64::MAX;
    }
    add_work(capture, &lanes_by_gpu, &mut steps)?;
    Ok(steps)
}
