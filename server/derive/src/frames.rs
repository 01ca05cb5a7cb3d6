//! The frames of Android's apps, each with the time that it was allowed and the threads that worked on it.

use crate::knowledge::Knowledge;
use crate::rows::{Row, coded_enum, stored_row};
use crate::thread_states::{Schedule, ThreadStates};
use foldhash::{HashMap, HashSet};
use tracedock_capture::{Capture, Extension, Jank, Owner, Result, Role, Slice, StoredTrack, StringId};
use tracedock_store::TableRef;

stored_row! {
    pub struct Frame {
        pub slice_id: u64,
        pub process: usize,
        pub ts: i64,
        /// `None` if it never ended.
        pub dur: Option<i64>,
        pub expected_dur: Option<i64>,
        pub jank: Jank,
        pub jank_type: Option<StringId>,
        pub layer: Option<StringId>,
    }
}

coded_enum! {
    pub enum ThreadRole {
        Main = "main",
        Render = "render",
    }
}

stored_row! {
    /// One thread's part in a frame.
    pub struct FrameThread {
        pub frame_id: u64,
        pub role: ThreadRole,
        pub thread: usize,
        /// Its work for the frame. With none, the span is that of the whole frame.
        pub slice_id: Option<u64>,
        pub ts: i64,
        pub dur: i64,
        pub running_dur: Option<i64>,
        pub runnable_dur: Option<i64>,
        pub sleeping_dur: Option<i64>,
    }
}

/// Visits the slices of a role that belong to a process, with its index.
fn each_with_role(
    capture: &Capture,
    role: Role,
    mut visit: impl FnMut(usize, Slice) -> Result<()>,
) -> Result<()> {
    let manifest = capture.manifest();
    let mut slices = capture.slices();
    for &index in capture.slice_lanes() {
        let lane = &manifest.lanes[index];
        if lane.roles.contains(role)
            && let Some(process) = manifest.process_of(manifest.track(lane.track).owner)
        {
            slices.for_each(index, 0..lane.rows(), |slice| {
                if slice.role == role { visit(process.index(), slice) } else { Ok(()) }
            })?;
        }
    }
    Ok(())
}

/// The threads of the apps, and their work on each frame.
#[derive(Default)]
struct AppThreads {
    by_role: HashMap<(usize, ThreadRole), usize>,
    /// By process, role and token.
    work: HashMap<(usize, ThreadRole, i64), (usize, Slice)>,
    /// That of each process's main thread, in time order.
    main_work: HashMap<usize, Vec<(usize, Slice)>>,
}

impl AppThreads {
    fn of(capture: &Capture, knowledge: &dyn Knowledge) -> Result<Self> {
        let manifest = capture.manifest();
        let role_of = |index: usize| {
            let thread = &manifest.threads[index];
            if thread.name.as_deref().is_some_and(|name| knowledge.is_render_thread(name)) {
                Some(ThreadRole::Render)
            } else if manifest.processes[thread.process?.index()].pid == thread.tid {
                Some(ThreadRole::Main)
            } else {
                None
            }
        };
        let mut threads = Self::default();
        for (index, thread) in manifest.threads.iter().enumerate() {
            if let Some((process, role)) = thread.process.zip(role_of(index)) {
                threads.by_role.entry((process.index(), role)).or_insert(index);
            }
        }
        each_with_role(capture, Role::Frame, |process, slice| {
            let Owner::Thread(thread) = manifest.track(capture.track_of(&slice)).owner else { return Ok(()) };
            if slice.unended {
                return Ok(());
            }
            if role_of(thread.index()) == Some(ThreadRole::Main) {
                threads.main_work.entry(process).or_default().push((thread.index(), slice));
            }
            let name = capture.name(slice.name)?;
            if let Some(token) = name.rsplit(' ').next().and_then(|last| last.parse().ok()) {
                // Any thread may run a window's UI, and a trace may lack the threads' names.
                let role = if knowledge.is_render_work(name) { ThreadRole::Render } else { ThreadRole::Main };
                threads.work.entry((process, role, token)).or_insert((thread.index(), slice));
            }
            Ok(())
        })?;
        for work in threads.main_work.values_mut() {
            work.sort_unstable_by_key(|(_, slice)| slice.ts);
        }
        Ok(threads)
    }

    /// A main thread that is late takes a newer token in the middle of its work, which is then found by its time.
    fn work_on(&self, frame: &Frame, token: Option<i64>, role: ThreadRole) -> Option<(usize, Slice)> {
        let by_token = self.work.get(&(frame.process, role, token?)).copied();
        if by_token.is_some() || role != ThreadRole::Main {
            return by_token;
        }
        let work = self.main_work.get(&frame.process)?;
        let next = work.get(work.partition_point(|(_, slice)| slice.end() <= frame.ts))?;
        if next.1.ts <= frame.ts { Some(*next) } else { None }
    }
}

/// Returns the tables of frames and of their threads, both in the order of the frames' slices.
pub(crate) fn write(
    capture: &Capture,
    knowledge: &dyn Knowledge,
    extension: &mut Extension,
) -> Result<[TableRef; 2]> {
    let mut expected = HashMap::default();
    each_with_role(capture, Role::ExpectedFrame, |process, slice| {
        if !slice.unended {
            expected.insert((process, capture.attributes(&slice)?.frame_token), slice.dur);
        }
        Ok(())
    })?;
    let mut frames = Vec::new();
    each_with_role(capture, Role::AppFrame, |process, slice| {
        let attributes = capture.attributes(&slice)?;
        let frame = Frame {
            slice_id: slice.id,
            process,
            ts: slice.ts,
            dur: if slice.unended { None } else { Some(slice.dur) },
            expected_dur: expected.get(&(process, attributes.frame_token)).copied(),
            jank: attributes.jank.unwrap_or(Jank::Unspecified),
            jank_type: attributes.jank_type,
            layer: attributes.layer,
        };
        frames.push((frame, attributes.frame_token));
        Ok(())
    })?;
    let parts = if frames.is_empty() { Vec::new() } else { threads_of(capture, knowledge, &frames)? };
    Ok([
        extension.add_table(frames.iter().map(|(frame, _)| frame.to_cells())),
        extension.add_table(parts.iter().map(Row::to_cells)),
    ])
}

fn threads_of(
    capture: &Capture,
    knowledge: &dyn Knowledge,
    frames: &[(Frame, Option<i64>)],
) -> Result<Vec<FrameThread>> {
    let threads = AppThreads::of(capture, knowledge)?;
    let mut parts = Vec::new();
    for (frame, token) in frames {
        for &role in ThreadRole::ALL {
            let of_work = threads
                .work_on(frame, *token, role)
                .map(|(thread, slice)| (thread, Some(slice.id), slice.ts, slice.dur));
            let of_frame =
                || Some((*threads.by_role.get(&(frame.process, role))?, None, frame.ts, frame.dur?));
            if let Some((thread, slice_id, ts, dur)) = of_work.or_else(of_frame) {
                let (running_dur, runnable_dur, sleeping_dur) = (None, None, None);
                parts.push(FrameThread {
                    frame_id: frame.slice_id,
                    role,
                    thread,
                    slice_id,
                    ts,
                    dur,
                    running_dur,
                    runnable_dur,
                    sleeping_dur,
                });
            }
        }
    }
    let schedule = Schedule::of(capture, parts.iter().map(|part| part.thread))?;
    for part in &mut parts {
        let ThreadStates { running_dur, runnable_dur, sleeping_dur } =
            schedule.states(part.thread, part.ts..part.ts + part.dur);
        *part = FrameThread { running_dur, runnable_dur, sleeping_dur, ..*part };
    }
    let thread_of = |track: &StoredTrack| {
        if let Owner::Thread(thread) = track.owner { Some(thread.index()) } else { None }
    };
    let traced: HashSet<_> = capture.manifest().tracks.iter().filter_map(thread_of).collect();
    parts.retain(|part| traced.contains(&part.thread) || part.running_dur.is_some());
    Ok(parts)
}

/// The smallest of these sorted values that so many percent of them do not exceed.
pub fn percentile(sorted: &[i64], percent: u8) -> Option<i64> {
    sorted.get((sorted.len() * usize::from(percent)).div_ceil(100).saturating_sub(1)).copied()
}
