use crate::{FLOWS, ISSUES, SLICES, gzip, import};
use proptest::prelude::*;
use tracedock_testkit::proto::*;
use tracedock_testkit::{LargeTrace, TraceWriter, adreno};

pub fn trace(write: impl FnOnce(&mut TraceWriter)) -> Vec<u8> {
    let mut trace = TraceWriter::default();
    write(&mut trace);
    trace.into_bytes()
}

fn named(name: &str) -> TrackEvent {
    TrackEvent { name: Some(name.into()), ..Default::default() }
}

fn interned_instant(flags: u32) -> TracePacket {
    let event = TrackEvent { event_type: Some(INSTANT), name_iid: Some(1), ..Default::default() };
    TracePacket { sequence_flags: Some(flags), track_event: Some(event), ..Default::default() }
}

fn interning(name: &str) -> Option<InternedData> {
    Some(InternedData {
        event_names: vec![InternedName { iid: Some(1), name: Some(name.into()) }],
        ..Default::default()
    })
}

fn snapshot(clocks: &[(u32, u64, bool)]) -> TracePacket {
    let clock = |&(id, ts, is_incremental)| Clock {
        id: Some(id),
        timestamp: Some(ts),
        is_incremental: Some(is_incremental),
        unit_ns: None,
    };
    TracePacket {
        clock_snapshot: Some(ClockSnapshot {
            clocks: clocks.iter().map(clock).collect(),
            primary_trace_clock: None,
        }),
        ..Default::default()
    }
}

#[test]
fn a_descriptor_may_follow_its_events() {
    let capture = import(trace(|trace| {
        trace.slice(7, 10, 30, "work", "");
        trace.thread(7, 100, 101, "worker");
        trace.process(8, 100, "app");
    }));
    let sql = "SELECT s.name, t.name, tid, p.name FROM slice s JOIN thread_track k ON k.id = track_id JOIN thread t USING (utid) JOIN process p USING (upid)";
    assert_eq!(capture.rows(sql), ["work|worker|101|app"]);
}

#[test]
fn after_a_loss_packets_that_need_state_are_skipped_until_it_is_cleared() {
    let capture = import(trace(|trace| {
        trace.packet(
            1,
            TracePacket {
                previous_packet_dropped: Some(1),
                interned_data: interning("first"),
                ..interned_instant(3)
            },
        );
        trace.packet(2, TracePacket { previous_packet_dropped: Some(1), ..interned_instant(2) });
        trace.packet(3, TracePacket { interned_data: interning("second"), ..interned_instant(3) });
    }));
    assert_eq!(capture.rows(SLICES), ["first|1|0|0", "second|3|0|0"]);
    assert_eq!(capture.rows(ISSUES), ["packets_lost|2"], "the flag on the first packet is no loss");
}

#[test]
fn clocks_convert_along_a_chain_and_late_snapshots_still_count() {
    let capture = import(trace(|trace| {
        let on_clock = |id, packet| TracePacket { clock_id: Some(id), ..packet };
        trace
            .packet(5, on_clock(3, TracePacket { interned_data: interning("early"), ..interned_instant(3) }));
        trace.untimed(snapshot(&[(3, 0, false), (6, 1000, false)]));
        trace.untimed(snapshot(&[(64, 100, true), (3, 50, false)]));
        trace.packet(
            10,
            on_clock(64, TracePacket { interned_data: interning("delta"), ..interned_instant(3) }),
        );
        trace.packet(10, on_clock(64, interned_instant(2)));
        trace.packet(10, on_clock(200, interned_instant(2)));
    }));
    assert_eq!(capture.rows(SLICES), ["early|1005|0|0", "delta|1060|0|0", "delta|1070|0|0"]);
    assert_eq!(capture.rows(ISSUES), ["clock_unconvertible|1"]);
}

#[test]
fn annotations_are_flattened_and_those_of_the_end_are_added() {
    let member = |name: &str| DebugAnnotation { name: Some(name.into()), ..Default::default() };
    let list = DebugAnnotation {
        array_values: vec![DebugAnnotation { double_value: Some(1.5), ..Default::default() }],
        ..member("list")
    };
    let at_begin = vec![
        DebugAnnotation { dict_entries: vec![list], ..member("a.b") },
        DebugAnnotation { int_value: Some(1), ..member("n") },
    ];
    let at_end = vec![
        DebugAnnotation { int_value: Some(2), ..member("n") },
        DebugAnnotation { json_value: Some(br#"{"k":"v"}"#.into()), ..member("j") },
    ];
    let capture = import(trace(|trace| {
        trace.event(1, 1, SLICE_BEGIN, TrackEvent { annotations: at_begin, ..named("s") });
        trace.event(1, 2, SLICE_END, TrackEvent { annotations: at_end, ..Default::default() });
    }));
    let rows = capture.rows("SELECT key, coalesce(int_value, real_value, string_value) FROM args");
    assert_eq!(rows, ["debug.a_b.list[0]|1.5", "debug.n|2", "debug.j.k|v"]);
}

#[test]
fn flows_chain_in_time_order_until_they_terminate() {
    let capture = import(trace(|trace| {
        trace.event(2, 20, INSTANT, TrackEvent { flow_ids: vec![9], ..named("b") });
        trace.event(1, 10, INSTANT, TrackEvent { flow_ids: vec![9], ..named("a") });
        trace.event(1, 30, INSTANT, TrackEvent { terminating_flow_ids: vec![9], ..named("c") });
        trace.event(1, 40, INSTANT, TrackEvent { terminating_flow_ids: vec![9], ..named("d") });
    }));
    assert_eq!(capture.rows(FLOWS), ["a|b", "b|c"]);
}

#[test]
fn legacy_async_events_pair_by_id_and_do_not_nest_across_ids() {
    let legacy = |phase: u8, id| TrackEvent {
        legacy_event: Some(LegacyEvent {
            phase: Some(phase.into()),
            global_id: Some(id),
            ..Default::default()
        }),
        ..named("load")
    };
    let steps = [(1, b'b', 1), (2, b'b', 2), (3, b'e', 1), (9, b'e', 2)];
    let capture = import(trace(|trace| {
        steps.into_iter().for_each(|(ts, phase, id)| trace.event(1, ts, 0, legacy(phase, id)))
    }));
    assert_eq!(capture.rows(SLICES), ["load|1|2|0", "load|2|7|0"]);
}

#[test]
fn gpu_counters_stand_one_row_early_in_counter_but_not_in_counter_sample() {
    let spec = GpuCounterSpec {
        counter_id: Some(0),
        name: Some("busy".into()),
        numerator_units: vec![7],
        denominator_units: vec![22],
        ..Default::default()
    };
    let capture = import(trace(|trace| {
        for (ts, value) in [(10, 1), (20, 2), (30, 3)] {
            let counters =
                vec![GpuCounterValue { counter_id: Some(0), int_value: Some(value), double_value: None }];
            let event = GpuCounterEvent {
                descriptor: Some(GpuCounterDescriptor { specs: vec![spec.clone()] }),
                counters,
                ..Default::default()
            };
            trace.packet(ts, TracePacket { gpu_counter_event: Some(event), ..Default::default() });
        }
    }));
    assert_eq!(capture.rows("SELECT ts, value FROM counter"), ["10|2.0", "20|3.0", "30|0.0"]);
    assert_eq!(capture.rows("SELECT ts, value FROM counter_sample"), ["10|1.0", "20|2.0", "30|3.0"]);
    assert_eq!(capture.rows("SELECT name, gpu_id, unit FROM gpu_counter_track"), ["busy|0|B/s"]);
}

#[test]
fn render_stages_are_on_their_queue_with_their_submission() {
    let sql = "SELECT t.name, gpu_id, count(*), max(extract_arg(arg_set_id, 'submission_id')) FROM slice JOIN track t ON t.id = track_id WHERE kind = 'render_stage'";
    assert_eq!(import(adreno(true)).rows(sql), ["Graphics queue|0|249|83"]);
}

#[test]
fn rocm_categories_give_kinds_and_a_gpu_despite_a_stray_byte() {
    let mut bytes = trace(|trace| {
        trace.track(2, None, "GPU Kernel Dispatch [3] Queue 1");
        trace.slice(2, 20, 30, "gemm", "rocm_kernel_dispatch");
    });
    bytes.push(0);
    bytes.extend(trace(|trace| trace.slice(1, 10, 15, "hipLaunchKernel", "rocm_hip_api")));
    let capture = import(bytes);
    assert_eq!(
        capture.rows("SELECT kind, gpu_id FROM slice JOIN track t ON t.id = track_id ORDER BY ts"),
        ["api|", "kernel|3"]
    );
    assert_eq!(capture.rows(ISSUES), ["stray_byte|1"]);
}

#[test]
fn compressed_packets_are_read_and_unknown_kinds_are_counted_by_name() {
    let inner = gzip(&trace(|trace| trace.slice(1, 1, 2, "packed", "")));
    let mut bytes =
        trace(|trace| trace.untimed(TracePacket { compressed_packets: Some(inner), ..Default::default() }));
    // A packet that holds only an empty field 7.
    bytes.extend([0x0a, 2, 7 << 3 | 2, 0]);
    let capture = import(&bytes);
    assert_eq!(capture.rows(SLICES), ["packed|1|1|0"]);
    assert_eq!(
        capture.rows("SELECT message FROM import_issue"),
        [format!("Not read: sys_stats packets (at byte {}).", bytes.len() - 4)]
    );
}

#[test]
fn a_trace_that_spills_to_disk_gives_its_totals_in_any_order() {
    for is_shuffled in [false, true] {
        let mut bytes = Vec::new();
        let totals =
            LargeTrace { threads: 3, is_shuffled, ..LargeTrace::of(90_000) }.write(&mut bytes).unwrap();
        let (capture, expected) = (import(bytes), [format!("{}|{}", totals.slices, totals.total_dur)]);
        assert_eq!(capture.rows("SELECT count(*), sum(dur) FROM slice"), expected);
        assert_eq!(capture.rows("SELECT sum(count), sum(total_dur) FROM slice_summary"), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(40))]

    #[test]
    fn packets_of_distinct_times_give_the_same_slices_in_any_order(
        (steps, order) in prop::collection::vec((1..4_u64, any::<bool>()), 1..60)
            .prop_flat_map(|steps| (Just(steps.clone()), Just((0..steps.len()).collect::<Vec<_>>()).prop_shuffle())),
    ) {
        let (mut open, mut expected) = (vec![Vec::new(); 4], Vec::new());
        for (ts, &(track, is_begin)) in steps.iter().enumerate() {
            let stack = &mut open[track as usize];
            if is_begin {
                stack.push(expected.len());
                expected.push((ts, -1, stack.len() - 1));
            } else if let Some(index) = stack.pop() {
                expected[index].1 = (ts - expected[index].0) as i64;
            }
        }
        let shuffled = trace(|trace| for ts in order {
            match steps[ts] {
                (track, true) => trace.begin(track, ts as u64, &format!("s{ts}"), ""),
                (track, false) => trace.end(track, ts as u64),
            }
        });
        let expected: Vec<_> = expected.into_iter().map(|(ts, dur, depth)| format!("s{ts}|{ts}|{dur}|{depth}")).collect();
        prop_assert_eq!(import(shuffled).rows(SLICES), expected);
    }
}

#[test]
fn the_events_of_a_state_track_are_unread_and_no_damage() {
    let capture = import(trace(|trace| {
        trace.slice(1, 10, 20, "work", "");
        trace.event(2, 10, 5, named("Buffering"));
    }));
    assert_eq!(capture.rows(ISSUES), ["unread|1"]);
}

#[test]
fn packets_that_are_not_read_are_counted_by_name() {
    let mut bytes = trace(|trace| trace.slice(1, 10, 20, "work", ""));
    for field in [39_u32, 39, 104, 777] {
        // A packet whose one field is an empty message.
        let tag = field << 3 | 2;
        bytes.extend([0x0a, 3, tag as u8 | 0x80, (tag >> 7) as u8, 0]);
    }
    let unread = "SELECT substr(message, 11, instr(message, ' (') - 11), count FROM import_issue ORDER BY 1";
    assert_eq!(
        import(bytes).rows(unread),
        ["android_log packets|2", "packets with field 777|1", "protolog_message packets|1"]
    );
}

#[test]
fn a_deep_stack_stays_one_stack() {
    let capture = import(trace(|trace| {
        (0..1000).for_each(|ts| trace.begin(1, ts, "recurse", "marker_api"));
        (1000..2000).for_each(|ts| trace.end(1, ts));
    }));
    assert_eq!(capture.rows("SELECT max(depth), max(dur), sum(depth = 0) FROM slice"), ["999|1999|1"]);
}
