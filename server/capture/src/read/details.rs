//! One event in full, found by where a user clicked.

use crate::*;
use tracedock_shared::timeline::{EventDetails, SpanDetails};
use tracedock_shared::{EventRef, Timestamp};

/// A kernel's grid and block, under whichever names its profiler gives them.
fn launch_shape(args: &[(String, String)]) -> Vec<(String, String)> {
    let shape = |(title, stems): (&str, &[&str])| {
        let is_wanted = |key: &str| {
            let last = key.rsplit('.').next().unwrap_or(key).to_lowercase();
            let bare = last.replace("size", "").replace(['_', ' ', '[', ']'], "");
            stems.contains(&bare.strip_suffix(['x', 'y', 'z', '0', '1', '2']).unwrap_or(&bare))
        };
        let mut parts: Vec<_> = args.iter().filter(|(key, _)| is_wanted(key)).collect();
        parts.sort();
        // ROCm's profilers count a grid in threads, where CUDA counts blocks.
        let unit = if parts.first()?.0.to_lowercase().contains("grid_size") { " work-items" } else { "" };
        let sizes: Vec<_> = parts.into_iter().map(|(_, size)| size.as_str()).collect();
        Some((title.to_owned(), sizes.join(" × ") + unit))
    };
    [("Grid", &["grid"][..]), ("Block", &["block", "workgroup"])].into_iter().filter_map(shape).collect()
}

impl Capture {
    /// The event of the lane that is at `at.ts`, or else the nearest within `slack_ns`.
    pub fn event_near(&self, at: &EventRef, slack_ns: i64) -> Result<Option<EventDetails>> {
        let Some(id) = self.manifest.track_by_key(&at.track) else { return Ok(None) };
        let track = self.manifest.track(id);
        let Some(lane) = track.lanes.clone().nth(at.lane as usize) else { return Ok(None) };
        match track.content.counter() {
            Some(spec) => self.sample_details(id, spec, at.ts.0),
            None => {
                self.slice_near(lane, at.ts.0, slack_ns)?.map(|slice| self.slice_details(slice)).transpose()
            }
        }
    }

    /// The slice that a link names. On a track that repeats another, the original.
    pub fn slice_at(&self, at: &EventRef) -> Result<Option<Slice>> {
        let track = self.manifest.track_by_key(&at.track).map(|id| self.manifest.track(id));
        let lane = track
            .filter(|track| track.content.counter().is_none())
            .and_then(|track| track.lanes.clone().nth(at.lane as usize));
        let shown = lane.map_or(Ok(None), |lane| self.slice_near(lane, at.ts.0, 0))?;
        shown.map(|shown| self.slices().original(shown)).transpose()
    }

    pub fn slice_near(&self, lane: usize, ts: i64, slack_ns: i64) -> Result<Option<Slice>> {
        let mut slices = self.slices();
        let next = slices.first_row_from(lane, ts.saturating_add(1))?;
        let rows = next.saturating_sub(1)..self.manifest.lanes[lane].rows().min(next + 1);
        let distance = |slice: &Slice| slice.ts.saturating_sub(ts).max(ts.saturating_sub(slice.end())).max(0);
        let candidates = rows.map(|row| slices.at(lane, row)).collect::<Result<Vec<_>>>()?;
        Ok(candidates.into_iter().filter(|slice| distance(slice) <= slack_ns).min_by_key(distance))
    }

    fn sample_details(&self, id: TrackId, spec: &CounterSpec, ts: i64) -> Result<Option<EventDetails>> {
        let mut samples = self.counter(id);
        let Some(last) = samples.rows().checked_sub(1) else { return Ok(None) };
        let row = if spec.looks_backwards {
            samples.first_row_from(ts)?.min(last)
        } else {
            samples.first_row_from(ts.saturating_add(1))?.saturating_sub(1)
        };
        let (ts, value) = samples.at(row)?;
        let (track, title) = (self.manifest.track(id), self.manifest.full_track_title(id));
        let is_measured = matches!(track.content, Content::Measurement(_));
        let sample_name = if is_measured { self.sample(ts as u64)?.name } else { None };
        Ok(Some(EventDetails {
            at: EventRef { track: track.key.clone(), lane: 0, ts: Timestamp(ts) },
            label: match sample_name {
                Some(_) => self.label(sample_name, SliceKind::Kernel)?,
                None => names::label(&title, SliceKind::Other),
            },
            track: title,
            span: None,
            value: Some(value).filter(|value| value.is_finite()),
            unit: spec.unit.clone(),
            args: spec.description.iter().map(|text| ("description".to_owned(), text.clone())).collect(),
            related: Vec::new(),
        }))
    }

    pub fn slice_details(&self, shown: Slice) -> Result<EventDetails> {
        let slice = self.slices().original(shown)?;
        let category = slice.category.map(|id| self.string(id).map(str::to_owned)).transpose()?;
        let (kind, args, category) = match self.manifest.track(self.track_of(&slice)).content {
            Content::Sched { .. } => ("sched", self.sched_args(&slice, category), None),
            Content::Idle => ("gap", Vec::new(), None),
            _ => {
                let args = self.args(&slice)?.into_iter().map(|arg| (arg.key, arg.value.to_string()));
                (slice.kind.as_str(), args.collect(), category)
            }
        };
        let span = SpanDetails {
            end: Timestamp(shown.end()),
            unended: shown.unended,
            kind: kind.to_owned(),
            category,
            self_dur: if shown.ts == slice.ts && shown.dur == slice.dur { slice.self_dur } else { shown.dur },
            facts: if slice.kind == SliceKind::Kernel { launch_shape(&args) } else { Vec::new() },
        };
        Ok(EventDetails {
            at: self.event_ref(&shown),
            label: self.label(slice.name, slice.kind)?,
            track: self.manifest.full_track_title(self.track_of(&shown)),
            span: Some(span),
            value: None,
            unit: None,
            args,
            related: self.related(&shown, &slice)?,
        })
    }

    fn sched_args(&self, slice: &Slice, end_state: Option<String>) -> Vec<(String, String)> {
        let thread = self.manifest.threads.get(slice.scheduled_thread().index());
        let process = thread.and_then(|thread| thread.process).map(|id| &self.manifest.processes[id.index()]);
        let args = [
            ("tid", thread.map(|thread| thread.tid.to_string())),
            ("pid", process.map(|process| process.pid.to_string())),
            ("process", process.and_then(|process| process.name.clone())),
            ("end state", end_state),
        ];
        args.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }
}
