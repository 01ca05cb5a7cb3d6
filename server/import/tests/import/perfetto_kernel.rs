use crate::perfetto::trace;
use crate::{Imported, SLICES, import};
use prost::Message;
use tracedock_testkit::proto::*;

fn bundle(bundle: FtraceBundle) -> TracePacket {
    TracePacket { ftrace_events: Some(FtraceBundle { cpu: Some(0), ..bundle }), ..Default::default() }
}

fn events(events: impl IntoIterator<Item = (u64, u32, FtraceEvent)>) -> Imported {
    let encode =
        |(ts, tid, event)| FtraceEvent { timestamp: Some(ts), tid: Some(tid), ..event }.encode_to_vec();
    import(trace(|trace| {
        trace.untimed(bundle(FtraceBundle {
            events: events.into_iter().map(encode).collect(),
            ..Default::default()
        }))
    }))
}

fn print(text: &str) -> FtraceEvent {
    FtraceEvent { print: Some(Print { text: Some(text.into()) }), ..Default::default() }
}

const SCHED: &str = "SELECT ts, dur, tid, name, end_state FROM sched JOIN thread USING (utid) ORDER BY ts";

#[test]
fn a_switch_ends_a_turn_only_if_it_names_the_thread_that_ran() {
    let switch = |from, state, to: i32| {
        let [prev_comm, next_comm] = [from, to].map(|tid| Some(format!("t{tid}").into()));
        let switch = SchedSwitch {
            prev_pid: Some(from),
            prev_state: Some(state),
            next_pid: Some(to),
            prev_comm,
            next_comm,
        };
        FtraceEvent { sched_switch: Some(switch), ..Default::default() }
    };
    let capture = events([
        (10, 0, switch(0, 0, 5)),
        (20, 5, switch(5, 1, 6)),
        (30, 9, switch(9, 0, 7)),
        (45, 7, switch(7, 1, 0)),
    ]);
    assert_eq!(capture.rows(SCHED), ["10|10|5|t5|S", "20|-1|6|t6|", "30|15|7|t7|S", "45|-1|0|swapper|"]);
    assert_eq!(capture.rows("SELECT ts FROM sched WHERE dur < 0 ORDER BY ts"), ["20", "45"]);
}

#[test]
fn the_first_compact_switch_opens_no_turn() {
    let compact = CompactSched {
        switch_timestamps: vec![100, 10, 5],
        prev_states: vec![0, 1, 2],
        next_pids: vec![4, 5, 4],
        next_comm_indexes: vec![0, 1, 0],
        comms: vec!["four".into(), "five".into()],
        ..Default::default()
    };
    let capture = import(trace(|trace| {
        trace.untimed(bundle(FtraceBundle { compact_sched: Some(compact), ..Default::default() }))
    }));
    assert_eq!(capture.rows(SCHED), ["110|5|5|five|D", "115|-1|4|four|"]);
}

#[test]
fn atrace_lines_become_slices_and_counters() {
    let lines = ["B|7|draw|a\n", "C|7|queue|3", "S|7|load|1", "S|7|load|1", "E|7", "F|7|load|1"];
    let capture = events((1..).zip(lines).map(|(ts, line)| (ts, 8, print(line))));
    assert_eq!(capture.rows(SLICES), ["draw|a|1|4|0", "load|3|3|0"]);
    assert_eq!(
        capture.rows("SELECT name, ts, value FROM counter JOIN counter_track t ON t.id = track_id"),
        ["queue|2|3.0"]
    );
    assert_eq!(capture.rows("SELECT pid FROM thread JOIN process USING (upid) WHERE tid = 8"), ["7"]);
}

#[test]
fn a_tid_that_is_used_again_is_another_thread() {
    let born = |name: &str| FtraceEvent {
        task_newtask: Some(NewTask { pid: Some(8), comm: Some(name.into()), clone_flags: None }),
        ..Default::default()
    };
    let freed = FtraceEvent {
        sched_process_free: Some(CommAndPid { comm: None, pid: Some(8) }),
        ..Default::default()
    };
    let capture = events([
        (1, 1, born("old")),
        (2, 8, print("I|8|a")),
        (3, 1, freed),
        (4, 1, born("new")),
        (5, 8, print("I|8|b")),
    ]);
    let sql = "SELECT s.name, t.name FROM slice s JOIN thread_track k ON k.id = track_id JOIN thread t USING (utid) ORDER BY ts";
    assert_eq!(capture.rows(sql), ["a|old", "b|new"]);
}

#[test]
fn a_surface_frame_flows_to_its_display_frame() {
    let surface = SurfaceFrame {
        cookie: Some(1),
        token: Some(70),
        display_token: Some(80),
        pid: Some(5),
        jank_type: Some(64),
        ..Default::default()
    };
    let display = DisplayFrame { cookie: Some(2), token: Some(80), pid: Some(6), ..Default::default() };
    let end =
        |cookie| FrameTimelineEvent { end: Some(FrameEnd { cookie: Some(cookie) }), ..Default::default() };
    let frames = [
        FrameTimelineEvent { actual_surface: Some(surface), ..Default::default() },
        FrameTimelineEvent { actual_display: Some(display), ..Default::default() },
        end(1),
        end(2),
    ];
    let packet = |frame| TracePacket { frame_timeline_event: Some(frame), ..Default::default() };
    let capture =
        import(trace(|trace| (1..).zip(frames).for_each(|(ts, frame)| trace.packet(ts, packet(frame)))));
    assert_eq!(capture.rows(SLICES), ["70|1|2|0", "80|2|2|0"]);
    assert_eq!(capture.rows(crate::FLOWS), ["70|80"]);
    assert_eq!(
        capture.rows("SELECT string_value FROM args WHERE key = 'Jank type'"),
        ["App Deadline Missed"]
    );
}

fn marks(times: &[u64]) -> Vec<Vec<u8>> {
    let mark =
        |ts: &u64| FtraceEvent { timestamp: Some(*ts), tid: Some(7), ..print("I|7|mark") }.encode_to_vec();
    times.iter().map(mark).collect()
}

#[test]
fn tracing_starts_by_the_boot_clock_whatever_the_traces_clock() {
    let clocks = [(6, 1000), (3, 400)].map(|(id, ns)| Clock {
        id: Some(id),
        timestamp: Some(ns),
        ..Default::default()
    });
    let capture = import(trace(|trace| {
        let service_event = Some(ServiceEvent { tracing_started: Some(true) });
        trace.packet(1010, TracePacket { service_event, ..Default::default() });
        let clock_snapshot = Some(ClockSnapshot { clocks: clocks.into(), primary_trace_clock: Some(3) });
        trace.untimed(TracePacket { clock_snapshot, ..Default::default() });
        trace.untimed(bundle(FtraceBundle { events: marks(&[1005, 1020]), ..Default::default() }));
    }));
    assert_eq!(capture.rows("SELECT ts FROM slice"), ["420"]);
}

#[test]
fn events_on_the_kernels_own_clock_go_by_the_last_snapshot_before_them() {
    let capture = import(trace(|trace| {
        for (times, own, boot) in [([90], 100, 1100), ([190], 200, 1215), ([290], 300, 1330)] {
            trace.untimed(bundle(FtraceBundle {
                events: marks(&times),
                clock: Some(3),
                ftrace_timestamp: Some(own),
                boot_timestamp: Some(boot),
                ..Default::default()
            }));
        }
    }));
    assert_eq!(capture.rows("SELECT ts FROM slice ORDER BY ts"), ["1090", "1190", "1305"]);
}

#[test]
fn leaving_idle_is_no_idle_level() {
    let idle = |state| FtraceEvent {
        cpu_idle: Some(StateAndId { state: Some(state), id: Some(0) }),
        ..Default::default()
    };
    let capture = events([(10, 0, idle(2)), (20, 0, idle(u32::MAX))]);
    assert_eq!(capture.rows("SELECT max_value FROM counter_summary"), ["2.0"]);
    assert_eq!(capture.rows("SELECT value FROM counter ORDER BY ts"), ["2.0", "4294967295.0"]);
}
