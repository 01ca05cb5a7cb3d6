//! One event in full, found by where a user clicked.

use crate::*;
use tracedock_shared::Timestamp;
use tracedock_shared::timeline::{EventDetails, RelatedEvent, Relation, SpanDetails};
use tracedock_shared::view::EventRef;

/// A graph launch can own thousands of kernels.
const MAX_RELATED: usize = 200;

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
            name: sample_name.map_or(Ok(title.as_str()), |name| self.string(name))?.to_owned(),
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
        let is_sched = matches!(self.manifest.track(self.track_of(&slice)).content, Content::Sched { .. });
        let category = slice.category.map(|id| self.string(id).map(str::to_owned)).transpose()?;
        let (args, related, category) = if is_sched {
            (self.sched_args(&slice, category), Vec::new(), None)
        } else {
            let args = self.args(&slice)?.into_iter().map(|arg| (arg.key, arg.value.to_string()));
            (args.collect(), self.related(&slice)?, category)
        };
        let kind = if is_sched { "sched" } else { slice.kind.as_str() }.to_owned();
        Ok(EventDetails {
            at: self.event_ref(&shown),
            name: self.name(slice.name)?.to_owned(),
            track: self.manifest.full_track_title(self.track_of(&shown)),
            span: Some(SpanDetails { end: Timestamp(shown.end()), unended: shown.unended, kind, category }),
            value: None,
            unit: None,
            args,
            related,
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

    fn related(&self, slice: &Slice) -> Result<Vec<RelatedEvent>> {
        let mut flows = self.flows();
        let mut ids: Vec<_> = slice.parent_id.map(|id| (Relation::Parent, id)).into_iter().collect();
        ids.extend(
            flows
                .entering(slice.id)?
                .iter()
                .take(MAX_RELATED)
                .map(|flow| (Relation::FlowFrom, flow.slice_out)),
        );
        for flow in flows.leaving(slice.id)?.take(MAX_RELATED) {
            ids.push((Relation::FlowTo, flows.by_id(flow)?.slice_in));
        }
        let (mut slices, mut related) = (self.slices(), Vec::new());
        for (relation, id) in ids {
            let Some(other) = slices.by_id(id)? else { continue };
            let (name, at) = (self.name(other.name)?.to_owned(), self.event_ref(&other));
            related.push(RelatedEvent { relation, name, at, end: Timestamp(other.end()) });
        }
        Ok(related)
    }
}
