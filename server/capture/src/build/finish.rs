//! From sorted events to the finished index. Tracks are written in parallel, one segment to a thread.

use super::builder::{CaptureBuilder, Disposition, TrackState};
use super::draft::Draft;
use super::flows::Links;
use super::lanes::CounterLaneWriter;
use super::nester::{Nested, Nester, NestingIssues};
use super::rows::COLUMNS;
use crate::issue::{IssueKind, Issues, Position};
use crate::manifest::{CounterSummary, Lane, Manifest, segment_path};
use crate::model::{Content, Nesting, Source, SourceId, Track, TrackId};
use crate::progress::Progress;
use crate::read::Capture;
use crate::strings::StringId;
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use tracedock_shared::{TimeRange, Timestamp};
use tracedock_store::{Result, SegmentInfo, SegmentWriter, Sorted, TableWriter};

/// Fewer rows are not worth a thread and a segment.
const MIN_ROWS_PER_THREAD: u64 = 10_000;
const LINKS_AT_ONCE: usize = 8192;

const UNMATCHED_END: IssueKind = IssueKind::warning("unmatched_end", "Ends with no open slice were ignored");
const CUT_BY_PARENT: IssueKind =
    IssueKind::warning("cut_by_parent", "Slices still open when their parent ended were ended with it");
const OVERLAP: IssueKind =
    IssueKind::info("overlap", "Slices that overlap others without nesting are shown in extra lanes");
const TOO_MANY_LANES: IssueKind =
    IssueKind::loss("too_many_lanes", "Slices were dropped from a track that already had 16,384 lanes");
const UNBOUND_FLOW: IssueKind =
    IssueKind::info("unbound_flow", "Flow events that belong to no slice were ignored");

/// A track of the index, and the builder's tracks whose events it gets.
struct Plan {
    track: Track,
    streams: Vec<usize>,
    scopes: Vec<i64>,
    rows: u64,
}

struct Context<'a> {
    events: &'a Sorted<COLUMNS>,
    sources: &'a [Source],
    bounds: TimeRange,
    links: Mutex<Links>,
    progress: &'a Progress,
}

#[derive(Default)]
struct Written {
    nested: Nested,
    samples: CounterSummary,
}

impl CaptureBuilder {
    /// Writes an index that has the events alone, with nothing derived from them.
    pub fn finish(self, version: &str) -> Result<Capture> {
        self.into_draft()?.publish(Vec::new(), Vec::new(), version)
    }

    pub fn into_draft(self) -> Result<Draft> {
        let Self { mut manifest, folder, mut issues, .. } = self;
        let mut common = self.args.segment;
        let events = self.events.finish()?;
        let plans = plan(self.tracks, &self.dispositions, &events);
        let spans = plans.iter().filter_map(|plan| Some((plan.track.source, span(plan, &self.states)?)));
        manifest.bounds = bounds(&spans.chain(self.other_times).collect::<Vec<_>>(), &mut manifest.sources);

        let links = Mutex::new(Links::new(folder.path())?);
        let bounds = manifest.bounds.unwrap_or_default();
        self.progress.expect(plans.iter().map(|plan| plan.rows).sum());
        let context =
            Context { events: &events, sources: &manifest.sources, bounds, links, progress: &self.progress };
        let (written, segments) = write_tracks(&plans, &context, folder.path())?;
        let links = context.links.into_inner().unwrap_or_else(PoisonError::into_inner);
        drop(events);

        for (plan, written) in plans.iter().zip(&written) {
            record_nesting_issues(written.nested.issues, plan.track.source, &mut issues);
        }
        let layer_starts = add_tracks(&mut manifest, plans, written);
        let mut samples: Vec<_> = self
            .samples
            .iter()
            .map(|sample| {
                let (frame, name_in_frame) = sample.frame.unzip();
                let [name, frame, name_in_frame] =
                    [sample.name, frame, name_in_frame.flatten()].map(StringId::to_cell);
                [name, -1, sample.last_note.0, frame, name_in_frame]
            })
            .collect();
        let first_id = |track: usize, layer: usize, depth: usize| {
            manifest.lanes[manifest.tracks[track].lanes.start + layer_starts[track][layer] + depth].first_id
        };
        let flows = links.resolve(
            first_id,
            |sample, slice| samples[sample][1] = slice,
            folder.path(),
            &mut common,
        )?;
        manifest.flows = flows;
        manifest.samples = TableWriter::write_all(&samples, &mut common);
        manifest.stacks = self.stacks.finish(&mut common);
        manifest.log = self.log.finish(&mut common);
        manifest.strings = self.strings.write(&mut common);
        manifest.issues = issues.into_list();
        manifest.segments = [common.finish()?.1].into_iter().chain(segments).collect();

        let capture = Capture::from_manifest(folder.path(), manifest)?;
        Ok(Draft { capture, folder, destination: self.destination })
    }
}

fn plan(tracks: Vec<Track>, dispositions: &[Disposition], events: &Sorted<COLUMNS>) -> Vec<Plan> {
    let mut plans: Vec<_> = tracks
        .into_iter()
        .map(|track| Plan { track, streams: Vec::new(), scopes: Vec::new(), rows: 0 })
        .collect();
    let target = |stream: usize| match dispositions[stream] {
        Disposition::Kept => Some((stream, 0)),
        Disposition::Merged { into, scope } => Some((into.index(), scope)),
        Disposition::Discarded => None,
    };
    for (stream, (index, scope)) in
        (0..dispositions.len()).filter_map(|stream| Some((stream, target(stream)?)))
    {
        plans[index].streams.push(stream);
        plans[index].scopes.push(scope);
        plans[index].rows += events.rows(stream);
    }
    let parent_of = |plans: &[Plan], index: usize| Some(target(plans[index].track.parent?.index())?.0);
    let mut is_kept = vec![false; plans.len()];
    for (index, plan) in plans.iter().enumerate() {
        let is_wanted = dispositions[index] == Disposition::Kept
            && (plan.rows > 0 || plan.track.content.counter().is_some());
        let mut next = Some(index).filter(|_| is_wanted);
        while let Some(index) = next.filter(|index| !is_kept[*index]) {
            is_kept[index] = true;
            next = parent_of(&plans, index);
        }
    }
    let new_ids: Vec<_> = is_kept
        .iter()
        .scan(0, |next, kept| Some(std::mem::replace(next, *next + u32::from(*kept))))
        .collect();
    for index in 0..plans.len() {
        plans[index].track.parent = parent_of(&plans, index).map(|parent| TrackId(new_ids[parent]));
    }
    plans.into_iter().zip(is_kept).filter_map(|(plan, kept)| kept.then_some(plan)).collect()
}

/// A source whose shift would take it beyond the times that can be stored stays where it is.
fn bounds(spans: &[(SourceId, (i64, i64))], sources: &mut [Source]) -> Option<TimeRange> {
    for (id, (first, last)) in spans {
        let overflows =
            |shift| [first, last].iter().any(|ts| !Timestamp(ts.saturating_add(shift)).is_storable());
        sources
            .get_mut(id.index())
            .filter(|source| overflows(source.shift_ns))
            .into_iter()
            .for_each(|source| source.shift_ns = 0);
    }
    let shift = |id: &SourceId| sources.get(id.index()).map_or(0, |source| source.shift_ns);
    let shifted = spans.iter().map(|(id, (first, last))| (first + shift(id), last + shift(id)));
    let (first, last) = shifted.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    Some(TimeRange::new(first, last.max(first + 1)))
}

fn span(plan: &Plan, states: &[TrackState]) -> Option<(i64, i64)> {
    let first =
        plan.streams.iter().map(|stream| states[*stream].earliest).min().filter(|ts| *ts != i64::MAX)?;
    Some((first, plan.streams.iter().map(|stream| states[*stream].latest).max()?))
}

fn write_tracks(
    plans: &[Plan],
    context: &Context,
    folder: &Path,
) -> Result<(Vec<Written>, Vec<SegmentInfo>)> {
    let mut largest_first: Vec<_> = (0..plans.len()).collect();
    largest_first.sort_by_key(|index| std::cmp::Reverse(plans[*index].rows));
    let next = AtomicUsize::new(0);
    let work = |number: u32| -> Result<_> {
        let mut segment = SegmentWriter::new(number, File::create(segment_path(folder, number))?);
        let mut written = Vec::new();
        while let Some(&index) = largest_first.get(next.fetch_add(1, Relaxed)) {
            written.push((index, write_track(TrackId(index as u32), &plans[index], context, &mut segment)?));
            context.progress.advance(plans[index].rows);
        }
        Ok((written, segment.finish()?.1))
    };
    let useful = (plans.iter().map(|plan| plan.rows).sum::<u64>() / MIN_ROWS_PER_THREAD) as usize;
    let threads = rayon::current_num_threads().min(plans.len()).min(useful).max(1) as u32;
    let results = (1..threads + 1).into_par_iter().map(work).collect::<Result<Vec<_>>>()?;
    let (written, segments): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let mut written: Vec<_> = written.into_iter().flatten().collect();
    written.sort_by_key(|(index, _)| *index);
    Ok((written.into_iter().map(|(_, track)| track).collect(), segments))
}

fn write_track(id: TrackId, plan: &Plan, context: &Context, segment: &mut SegmentWriter) -> Result<Written> {
    let shift = context.sources.get(plan.track.source.index()).map_or(0, |source| source.shift_ns);
    let (origin, events) = (context.bounds.start.0, context.events);
    match &plan.track.content {
        Content::Counter(spec) if spec.looks_backwards => {
            write_counter::<true>(id, plan, events, shift, origin, segment)
        }
        Content::Counter(_) => write_counter::<false>(id, plan, events, shift, origin, segment),
        Content::Measurement(_) => write_measurements(id, plan, events, segment),
        content => {
            let is_flat = matches!(
                content,
                Content::Slices(Nesting::Flat) | Content::Sched { .. } | Content::StackSamples
            );
            let mut links = Vec::new();
            let hand_over = |links: &mut Vec<_>| {
                let mut all = context.links.lock().unwrap_or_else(PoisonError::into_inner);
                links.drain(..).for_each(|(link, place)| all.push(link, place));
            };
            let mut on_link = |link, place| {
                links.push((link, place));
                if links.len() == LINKS_AT_ONCE {
                    hand_over(&mut links);
                }
            };
            let mut nester = Nester::new(id, is_flat, origin, segment, &mut on_link);
            events.merge(&plan.streams, |place, mut row| {
                row[0] = row[0].saturating_add(shift);
                row[COLUMNS - 1] = row[COLUMNS - 1].wrapping_add(plan.scopes[place]);
                nester.push(row);
            })?;
            let nested = nester.finish(context.bounds.end.0);
            hand_over(&mut links);
            Ok(Written { nested, ..Written::default() })
        }
    }
}

fn write_counter<const BACKWARDS: bool>(
    id: TrackId,
    plan: &Plan,
    events: &Sorted<COLUMNS>,
    shift: i64,
    origin: i64,
    segment: &mut SegmentWriter,
) -> Result<Written> {
    let mut lane = CounterLaneWriter::<BACKWARDS>::default();
    events.merge(&plan.streams, |_, row| {
        lane.push(row[0] + shift, f64::from_bits(row[2] as u64), origin, segment)
    })?;
    Ok(lane.finish(id, segment).into())
}

fn write_measurements(
    id: TrackId,
    plan: &Plan,
    events: &Sorted<COLUMNS>,
    segment: &mut SegmentWriter,
) -> Result<Written> {
    let mut lane = CounterLaneWriter::<false>::default();
    let mut open: Option<(i64, f64)> = None;
    events.merge(&plan.streams, |_, [sample, _, bits, ..]| {
        let value = f64::from_bits(bits as u64);
        match &mut open {
            Some((known, sum)) if *known == sample => *sum = if sum.is_nan() { value } else { *sum + value },
            _ => {
                open.replace((sample, value)).into_iter().for_each(|(at, sum)| lane.push(at, sum, 0, segment))
            }
        }
    })?;
    open.into_iter().for_each(|(at, sum)| lane.push(at, sum, 0, segment));
    Ok(lane.finish(id, segment).into())
}

impl From<(Lane, CounterSummary)> for Written {
    fn from((lane, samples): (Lane, CounterSummary)) -> Self {
        Self { nested: Nested { lanes: vec![lane], ..Nested::default() }, samples }
    }
}

fn record_nesting_issues(found: NestingIssues, source: SourceId, issues: &mut Issues) {
    let tallies = [
        (UNMATCHED_END, found.unmatched_ends),
        (CUT_BY_PARENT, found.cut_by_parent),
        (OVERLAP, found.overlaps),
        (TOO_MANY_LANES, found.dropped),
        (UNBOUND_FLOW, found.unbound_links),
    ];
    for (kind, tally) in tallies.into_iter().filter(|(_, tally)| tally.0 > 0) {
        issues.record(kind, "", tally.0, source, Position::Time(tally.1));
    }
}

/// Numbers the rows, and returns where each track's layers start among its lanes.
fn add_tracks(manifest: &mut Manifest, plans: Vec<Plan>, written: Vec<Written>) -> Vec<Vec<usize>> {
    let (mut layer_starts, mut ranges) = (Vec::new(), Vec::new());
    let mut next_ids = foldhash::HashMap::default();
    for (Plan { track, .. }, Written { mut nested, samples }) in plans.into_iter().zip(written) {
        let next_id: &mut u64 = next_ids.entry(std::mem::discriminant(&track.content)).or_default();
        for lane in &mut nested.lanes {
            lane.first_id = std::mem::replace(next_id, *next_id + lane.rows());
        }
        let id = manifest.push_track(track.clone(), nested.lanes);
        let stored = &mut manifest.tracks[id.index()];
        (stored.names, stored.samples) = (nested.names, samples);
        layer_starts.push(nested.layer_starts);
        if !nested.marker_lanes.is_empty() {
            ranges.push((Track { content: Content::Ranges(id), parent: None, ..track }, nested.marker_lanes));
        }
    }
    for (track, lanes) in ranges {
        manifest.push_track(track, lanes);
    }
    layer_starts
}
