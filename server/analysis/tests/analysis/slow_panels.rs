//! The replies of the panels that say why a run is slow.

use tracedock_analysis::insight::{critical_path, memory, operators, path_marks, path_parts, rank_report};
use tracedock_analysis::timeline::event_near;
use tracedock_capture::Capture;
use tracedock_shared::TimeRange;
use tracedock_shared::diagnosis::{Bound, OperatorRow, PathKind, PathMarks, PathPart, path_dur};
use tracedock_shared::report::Evidence;
use tracedock_shared::timeline::{EventDetails, Relation};
use tracedock_shared::view::ViewState;
use tracedock_testkit::{Bottleneck, Recorder, data_parallel, indexed, job, program, training};

const US: i64 = 1000;
const MIB: i64 = 1 << 20;

fn run(planted: &[Bottleneck]) -> Capture {
    indexed(program(planted).to_json()).unwrap()
}

fn bounds(capture: &Capture) -> TimeRange {
    capture.manifest().bounds.unwrap()
}

fn details(capture: &Capture, place: Option<&Evidence>) -> EventDetails {
    let at = ViewState::from_evidence(place.unwrap()).selection.unwrap();
    event_near(capture, &at, 0).unwrap().unwrap()
}

fn follow(capture: &Capture, event: &EventDetails, relation: Relation) -> EventDetails {
    details(capture, Some(&event.relative(&[relation]).unwrap().place()))
}

fn fact<'a>(event: &'a EventDetails, title: &str) -> &'a str {
    let facts = &event.span.as_ref().unwrap().facts;
    facts.iter().find(|(own, _)| own == title).map_or("", |(_, value)| value)
}

fn time_of(parts: &[PathPart], kind: PathKind) -> i64 {
    parts.iter().find(|part| part.kind == kind).map_or(0, |part| part.dur)
}

#[track_caller]
fn assert_near(value: Option<f64>, expected: f64) {
    assert!((value.unwrap() / expected - 1.0).abs() < 0.001, "{value:?} is not {expected}");
}

/// The kernel of the longest call of the largest operator.
fn largest_kernel(capture: &Capture) -> EventDetails {
    let call = details(capture, operators(capture, None, false).unwrap().rows[0].place.as_ref());
    follow(capture, &follow(capture, &call, Relation::FirstLaunch), Relation::FlowTo)
}

#[test]
fn an_operator_is_held_against_the_roof_that_binds_it() {
    let reply = operators(&run(&[]), None, false).unwrap();

    let summary = |row: &OperatorRow| (row.label.text.clone(), row.count, row.gpu_dur / US);
    let rows: Vec<_> = reply.rows.iter().map(summary).collect();
    let expected = [("aten::addmm", 6, 18_000), ("aten::bmm", 120, 12_000), ("aten::gelu", 6, 4800)];
    assert_eq!(rows, expected.map(|(name, count, us)| (name.to_owned(), count, us)));
    let product = reply.rows[1].rates;
    let flops = 2.0 * 16_384.0 * 1024.0 * 1024.0 / 100e-6;
    assert_near(product.flops, flops);
    assert_near(product.of_peak.map(|(share, _)| share), flops / 989.4e12);
    assert_eq!(product.of_peak.unwrap().1, Bound::Compute);
    let activation = reply.rows[2].rates;
    let bytes = 2.0 * 2.0 * 16_384.0 * 1024.0 / 800e-6;
    assert_near(activation.bytes, bytes);
    assert_near(activation.of_peak.map(|(share, _)| share), bytes / 3350e9);
    assert_eq!(activation.of_peak.unwrap().1, Bound::Memory);
    let categories: Vec<_> =
        reply.categories.iter().map(|total| (&*total.label.text, total.dur / US)).collect();
    assert_eq!(categories, [("Matrix products", 30_000), ("Elementwise", 4800), ("Copies", 120)]);
    assert_eq!(reply.unattributed, 120 * US);
}

#[test]
fn a_run_in_fp32_has_its_own_roof_and_that_of_16_bits() {
    let titles = |planted| -> Vec<_> {
        operators(&run(planted), None, false).unwrap().roofs.into_iter().map(|roof| roof.title).collect()
    };
    assert_eq!(titles(&[]), ["16-bit"]);
    assert_eq!(titles(&[Bottleneck::Fp32]), ["16-bit", "fp32"]);
}

#[test]
fn shapes_fold_into_their_name() {
    let mut recorder = Recorder::default();
    for (rows, dur) in [(64, 10.0), (128, 30.0)] {
        recorder.operator("aten::mm", &[&[rows, 8], &[8, 8], &[]], "float", |own| own.launch("gemm", dur));
    }
    let capture = indexed(recorder.to_json()).unwrap();

    let by_shapes = operators(&capture, None, false).unwrap();
    let by_name = operators(&capture, None, true).unwrap();

    let shapes: Vec<_> = by_shapes.rows.iter().map(|row| &row.shapes).collect();
    assert_eq!(shapes, ["128×8, 8×8", "64×8, 8×8"]);
    assert_eq!(by_name.rows.len(), 1);
    assert_eq!((by_name.rows[0].count, &by_name.rows[0].place), (2, &by_shapes.rows[0].place));
    assert_near(by_name.rows[0].rates.flops, 2.0 * 192.0 * 64.0 / 40e-6);
    assert_eq!(
        (by_name.rows[0].rates.of_peak, &*by_name.unknown_devices),
        (None, &["Synthetic GPU".to_owned()][..])
    );
}

#[test]
fn an_area_has_the_part_of_a_kernel_that_runs_in_it_at_the_same_rate() {
    let capture = run(&[]);
    let start = largest_kernel(&capture).at.ts.0;

    let area = operators(&capture, Some(TimeRange::new(start, start + 750 * US)), false).unwrap();

    assert_eq!((area.rows.len(), area.rows[0].count, area.rows[0].gpu_dur), (1, 1, 750 * US));
    assert_near(
        area.rows[0].rates.flops,
        operators(&capture, None, false).unwrap().rows[0].rates.flops.unwrap(),
    );
}

#[test]
fn an_area_of_everything_agrees_with_the_stored_totals() {
    let capture =
        run(&[Bottleneck::Unfused, Bottleneck::SlowLoader, Bottleneck::Leak, Bottleneck::TinyKernels]);
    let all = Some(bounds(&capture));

    let [stored, read] = [None, all].map(|range| operators(&capture, range, false).unwrap());
    let counted = |row: &OperatorRow| (row.label.clone(), row.count, row.gpu_dur);
    assert!(stored.rows.iter().map(counted).eq(read.rows.iter().map(counted)));
    assert_eq!(stored.categories, read.categories);
    assert_eq!(path_parts(&capture, None).unwrap(), path_parts(&capture, all).unwrap());
    assert_eq!(memory(&capture, None, "").unwrap(), memory(&capture, all, "").unwrap());
}

#[test]
fn a_capture_says_which_inputs_it_lacks() {
    let bare = indexed(data_parallel(&[100.0])).unwrap();
    let unshaped = indexed(training()).unwrap();

    let without_operators = operators(&bare, None, false).unwrap();
    let without_shapes = operators(&unshaped, None, false).unwrap();
    let alone = rank_report(&bare, None).unwrap();

    assert_eq!(
        (without_operators.has_operators, &*without_operators.categories[0].label.text),
        (false, "Matrix products")
    );
    assert_eq!((without_shapes.has_operators, without_shapes.has_shapes), (true, false));
    assert_eq!((alone.collectives[0].wait_dur, alone.collectives[0].bus_bandwidth), (None, None));
    assert_eq!(alone.last_ranks, []);
    assert_eq!(memory(&bare, None, "").unwrap().devices, []);
}

#[test]
fn a_kernel_leads_to_its_operator_which_has_its_rates() {
    let capture = run(&[]);

    let kernel = largest_kernel(&capture);
    let operator = follow(&capture, &kernel, Relation::Operator);

    assert_eq!((&*operator.label.text, fact(&kernel, "Category")), ("aten::addmm", "Matrix products"));
    assert!(fact(&kernel, "Shapes").contains("50304"));
    assert_eq!(fact(&kernel, "Type"), fact(&operator, "Type"));
    assert_eq!(follow(&capture, &follow(&capture, &kernel, Relation::Launch), Relation::Operator), operator);
    assert_eq!(fact(&operator, "FLOPs"), "1.69T, at 563 TFLOP/s");
    assert_eq!(fact(&operator, "Share of peak"), "56.9%, bound by compute");
}

#[test]
fn the_ranks_wait_for_the_one_that_loads_slowly() {
    let capture = indexed(data_parallel(&[100.0, 100.0, 5100.0, 100.0])).unwrap();

    let report = rank_report(&capture, None).unwrap();

    let times: Vec<_> =
        report.times.iter().map(|time| (&*time.title, time.compute / US, time.communication / US)).collect();
    assert_eq!((times[0], times[2]), (("Rank 0", 10_000, 30_000), ("Rank 2", 10_000, 5000)));
    assert!(report.times[2].idle >= 4 * 5100 * US);
    let all_reduce = &report.collectives[0];
    assert_eq!((all_reduce.count, all_reduce.bytes, all_reduce.group_size), (20, Some(4_000_000), Some(4)));
    assert_eq!((all_reduce.wait_dur, all_reduce.transfer_dur), (Some(75_000 * US), Some(20_000 * US)));
    assert_near(all_reduce.bus_bandwidth, 4e6 * 2.0 * 3.0 / 4.0 / 1e-3);
    let [last] = &report.last_ranks[..] else { panic!("{:?}", report.last_ranks) };
    assert_eq!((last.rank, last.count, last.wait_dur), (2, 5, 25_000 * US));
    assert_eq!(last.pause.as_ref().unwrap().range.as_ref().unwrap().label.text, "load_batch");

    let waiting = details(&capture, all_reduce.place.as_ref());
    let facts = ["Waiting", "Transfer", "Bus bandwidth", "Last rank"].map(|title| fact(&waiting, title));
    assert_eq!(facts, ["5 ms", "1 ms", "5.59 GiB/s", "2"]);
    let awaited = follow(&capture, &waiting, Relation::LastRank);
    assert_eq!((fact(&awaited, "Last rank"), awaited.range().end), ("2, this one", waiting.range().end));

    let start = waiting.at.ts.0 + 4000 * US;
    let area = rank_report(&capture, Some(TimeRange::new(start, start + 1500 * US))).unwrap();
    assert_eq!(
        (area.collectives[0].wait_dur, area.collectives[0].transfer_dur),
        (Some(3000 * US), Some(2000 * US))
    );
    assert_near(area.collectives[0].bus_bandwidth, all_reduce.bus_bandwidth.unwrap());
    assert_eq!(
        (area.times[2].compute, area.times[2].communication, area.times[2].idle),
        (1000 * US, 500 * US, 0)
    );
}

#[test]
fn the_path_is_summed_by_cause_and_by_range() {
    let capture = run(&[Bottleneck::SlowHost]);

    let path = critical_path(&capture, None).unwrap();

    assert_eq!(path.ranges[0].label.as_ref().unwrap().text, "tokenize");
    assert_eq!(path_dur(&path.ranges[0].parts) / (1000 * US), 6 * 12);
    assert_eq!(path.ranges.iter().map(|range| path_dur(&range.parts)).sum::<i64>(), path_dur(&path.parts));
    assert!(time_of(&path.parts, PathKind::Compute) >= 6 * 5800 * US);
    let longest = &path.longest[0];
    assert_eq!(
        (longest.kind, &*longest.range.as_ref().unwrap().label.text),
        (PathKind::HostCode, "tokenize")
    );

    let start = longest.place.ts.unwrap().0 + US;
    let inside = path_parts(&capture, Some(TimeRange::new(start, start + 7 * US))).unwrap();
    assert_eq!(inside, [PathPart { kind: PathKind::HostCode, count: 1, dur: 7 * US, place: None }]);
}

fn lengths(marks: &PathMarks) -> Vec<i64> {
    marks.values().flatten().map(|mark| mark.1 - mark.0).collect()
}

#[test]
fn marks_are_bounded_by_the_resolution_and_keep_every_long_segment() {
    let mut recorder = Recorder::default();
    for number in 0..2000 {
        recorder.launch("kernel", if number == 1000 { 1000.0 } else { 3.0 });
        recorder.synchronise();
    }
    let capture = indexed(recorder.to_json()).unwrap();
    let resolution = 500 * US;

    let fine = lengths(&path_marks(&capture, bounds(&capture), 1).unwrap());
    let coarse = path_marks(&capture, bounds(&capture), resolution).unwrap();

    assert!(fine.len() > 2000);
    assert!(lengths(&coarse).len() as i64 <= 2 * bounds(&capture).duration_ns() / resolution);
    assert_eq!(lengths(&coarse).iter().sum::<i64>(), path_dur(&path_parts(&capture, None).unwrap()));
    let long = critical_path(&capture, None).unwrap().longest.remove(0).place;
    let start = long.ts.unwrap().0 - bounds(&capture).start.0;
    assert!(
        coarse[&long.track_key.unwrap()].iter().any(|mark| mark.0 <= start && mark.1 >= start + 1000 * US)
    );
}

#[test]
fn a_rank_with_another_clock_has_its_marks_where_its_slices_are() {
    // The two ranks take turns at being slow, so the path goes back and forth between their clocks.
    let rank = |rank: u32| {
        let mut recorder = Recorder::of_rank(rank, 2);
        recorder.now += f64::from(rank) * 1e7;
        recorder.steps(4, |own, step| {
            let start = own.now;
            own.launch("gemm", if step % 2 == rank as usize { 5000.0 } else { 1000.0 });
            own.all_reduce(start + 6000.0);
            own.synchronise();
        })
    };
    let capture = indexed(job([0, 1].map(rank))).unwrap();

    let path = critical_path(&capture, None).unwrap();

    let mut ranks = Vec::new();
    for segment in &path.longest[..4] {
        let kernel = details(&capture, Some(&segment.place));
        let middle = kernel.at.ts.0 + 2000 * US;
        let marks = path_marks(&capture, TimeRange::new(middle, middle + US), 1).unwrap();
        let [mark] = marks[&kernel.at.track][..] else { panic!("{marks:?}") };
        assert_eq!(
            (bounds(&capture).start.0 + mark.0, mark.1 - mark.0, mark.2),
            (middle, US, PathKind::Compute)
        );
        ranks.extend(segment.rank);
    }
    ranks.sort_unstable();
    assert_eq!(ranks, [0, 0, 1, 1]);
}

#[test]
fn a_peak_is_made_of_its_blocks_and_of_what_came_before_the_recording() {
    let steady = memory(&run(&[Bottleneck::Fragmented]), None, "").unwrap();

    let device = &steady.devices[0];
    assert_eq!((device.peak_bytes, device.reserved_bytes), (1280 * MIB, Some(30 * 1024 * MIB)));
    assert_eq!((device.growth_bytes, &*steady.kept), (Some(0), &[][..]));
    let [blocks] = &steady.at_peak[..] else { panic!("{:?}", steady.at_peak) };
    assert_eq!((&*blocks.label.as_ref().unwrap().text, blocks.bytes), ("aten::addmm", 256 * MIB));
    assert_eq!(steady.earlier_bytes, 1024 * MIB);
}

#[test]
fn a_leak_has_its_operator_and_the_steps_left_and_an_area_has_its_own_peak() {
    let capture = run(&[Bottleneck::Leak]);

    let leak = memory(&capture, None, "").unwrap();

    let device = &leak.devices[0];
    assert_eq!((device.growth_bytes, device.steps_left), (Some(256 * MIB), Some(310)));
    assert_eq!((leak.kept[0].count, leak.kept[0].bytes, leak.kept_steps), (5, 5 * 256 * MIB, 5));
    let first = details(&capture, Some(&leak.kept[0].place));
    assert_eq!(first.label.text, "aten::addmm");

    let after = first.range().end.0;
    let area = memory(&capture, Some(TimeRange::new(after, after + US)), "").unwrap();
    assert_eq!(
        (area.devices[0].peak_bytes, area.at_peak[0].count, area.earlier_bytes),
        (1280 * MIB, 1, 1024 * MIB)
    );
}
