//! Samples of call stacks: those of `linux.perf`, those of any other sampler, and those of rocprofiler-systems.

use super::Parser;
use super::interned_stacks::Unknown;
use super::track_event::TrackEvent;
use crate::issues::{RECORDS_DROPPED, UNREAD};
use crate::proto::{PerfSample, SLICE_BEGIN, SLICE_END, StackSample, Task};
use crate::sampled_frames::{CATEGORIES, SampledFrames};
use std::collections::BTreeMap;
use tracedock_capture::{
    CallSiteId, CaptureBuilder, Content, Event, Frame, IssueKind, Owner, StringId, Unwinding,
};

const UNKNOWN_STACK: IssueKind =
    IssueKind::warning("missing_name", "Stack samples point to a stack that the trace lacks");

/// The tracks on which rocprofiler-systems writes frames as slices.
pub struct SampledTracks {
    categories: [StringId; 2],
    file_key: StringId,
    /// By the index of their entry among the tracks.
    samplers: BTreeMap<usize, SampledFrames>,
}

impl SampledTracks {
    pub fn new(builder: &mut CaptureBuilder) -> Self {
        let categories = CATEGORIES.map(|name| builder.intern(name));
        Self { categories, file_key: builder.intern("debug.file"), samplers: BTreeMap::new() }
    }

    #[inline(always)]
    fn is_frame(&self, label: &Event) -> bool {
        label
            .category
            .is_some_and(|category| category == self.categories[0] || category == self.categories[1])
    }

    /// An end has no category, so any may be a frame's once there are frames.
    #[inline(always)]
    pub fn may_concern(&self, label: &Event) -> bool {
        self.is_frame(label) || !self.samplers.is_empty()
    }
}

/// From `Thread 0 (S) 4711` or `Thread 0 Overflow (S) 4711`.
fn tid_in(track_name: &str) -> Option<i64> {
    track_name.split_once("(S) ")?.1.parse().ok()
}

impl Parser<'_> {
    fn sampled_owner(&mut self, pid: Option<i64>, tid: Option<i64>) -> Owner {
        match (pid, tid) {
            (Some(pid), Some(tid)) => Owner::Thread(self.threads.in_process(self.builder, tid, pid)),
            (None, Some(tid)) => Owner::Thread(self.threads.thread(self.builder, tid)),
            (Some(pid), None) => Owner::Process(self.threads.process(self.builder, pid)),
            (None, None) => Owner::Global,
        }
    }

    fn interned_site(&mut self, callstack: Option<u64>) -> Option<CallSiteId> {
        let stacks = &mut self.sequences.current_mut().interned.stacks;
        stacks.site(callstack?, self.budget.limits.text_bytes(), self.builder).unwrap_or_else(|Unknown| {
            self.builder.issue(UNKNOWN_STACK);
            None
        })
    }

    fn add_stack_sample(&mut self, task: &Task, ts: i64, site: Option<CallSiteId>) {
        let owner = self.sampled_owner(task.pid.map(i64::from), task.tid.map(i64::from));
        let track = self.builder.stack_track(owner);
        self.builder.stack_sample(track, ts, site, Unwinding::Unwound);
    }

    pub(super) fn perf_sample(&mut self, sample: PerfSample, ts: i64) {
        if let Some(count @ 1..) = sample.records_lost {
            self.builder.issue_about(
                RECORDS_DROPPED,
                "the kernel's buffer of stack samples overflowed",
                count,
            );
        } else if sample.callstack_iid.is_some() || sample.skipped_reason.is_some() {
            let site = self.interned_site(sample.callstack_iid);
            self.add_stack_sample(&Task { iid: None, pid: sample.pid, tid: sample.tid }, ts, site);
        } else if sample.producer_event.is_none() {
            self.builder.issue_about(UNREAD, "perf samples that hold only counters", 1);
        }
    }

    pub(super) fn stack_sample(&mut self, sample: StackSample, ts: i64) {
        let tasks = &self.sequences.current().interned.stacks.tasks;
        let task = sample.task.or_else(|| tasks.get(&sample.task_iid?).cloned()).unwrap_or_default();
        let mut site = self.interned_site(sample.callstack_iid);
        for frame in sample.callstack.iter().flat_map(|stack| &stack.frames) {
            let function = Some(self.builder.intern(frame.function()));
            site = Some(self.builder.call_site(site, Frame { function, ..Frame::default() }));
        }
        self.add_stack_sample(&task, ts, site);
    }

    #[inline(never)]
    pub(super) fn sampled_frame(&mut self, entry: usize, event: &TrackEvent, label: &Event, ts: i64) {
        if event.event_type == SLICE_BEGIN && self.sampled.is_frame(label) {
            let file = self.annotation_text(event.bytes, self.sampled.file_key).map(<[u8]>::to_vec);
            let file = file.map(|file| self.builder.intern(file));
            let sampler = self.sampled.samplers.entry(entry).or_insert_with(|| {
                SampledFrames::new(self.builder.add_track(None, Owner::Global, Content::StackSamples))
            });
            sampler.begin(self.builder, ts, label.name, file);
        } else if event.event_type == SLICE_END
            && let Some(sampler) = self.sampled.samplers.get_mut(&entry)
        {
            sampler.end(ts);
        }
    }

    /// Only a track's descriptor, which may come last, says whose frames it holds.
    pub(super) fn place_sampled_frames(&mut self) {
        for (entry, mut sampler) in std::mem::take(&mut self.sampled.samplers) {
            sampler.flush(self.builder);
            let stated = self.tracks.owner_of(entry).unwrap_or(Owner::Global);
            let owner = match self.tracks.stated_name(entry).and_then(tid_in) {
                Some(tid) => {
                    let manifest = self.builder.manifest();
                    let pid = manifest.process_of(stated).map(|id| manifest.processes[id.index()].pid);
                    self.sampled_owner(pid, Some(tid))
                }
                None => stated,
            };
            let track = self.builder.stack_track(owner);
            self.builder.merge_track(sampler.track, track, 0);
        }
    }
}
