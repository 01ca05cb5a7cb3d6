//! The ways in which a comparison could hide a slowdown, or claim more than it knows.

use tracedock_analysis::compare::{self, Options, RunSummary, StepChoice};
use tracedock_shared::compare::{Change, Comparison, Metric, NoteCode, Outcome};
use tracedock_testkit::{Recorder, Run, data_parallel, indexed, job};

fn summarise(bytes: impl AsRef<[u8]>) -> RunSummary {
    compare::summarise(&indexed(bytes).unwrap(), &StepChoice::default()).unwrap()
}

pub fn between(baseline: impl AsRef<[u8]>, candidate: impl AsRef<[u8]>) -> Comparison {
    compare::compare(&[summarise(baseline)], &[summarise(candidate)], Options::default())
}

pub fn total(comparison: &Comparison, metric: Metric) -> &Change {
    comparison
        .changes
        .iter()
        .find(|change| change.subject.is_total() && change.subject.metric == metric)
        .unwrap()
}

/// Each step works on the host and then on the GPU, for these times.
fn run(recorder: Recorder, steps: usize, times: impl Fn(usize) -> (f64, f64)) -> Recorder {
    recorder.steps(steps, |run, step| {
        let (host, gpu) = times(step);
        run.range("load", |run| run.host("aten::stack", host));
        run.launch("gemm", gpu);
        run.synchronise();
    })
}

fn alone(steps: usize, times: impl Fn(usize) -> (f64, f64)) -> Vec<u8> {
    run(Recorder::default(), steps, times).to_json()
}

const USUAL: (f64, f64) = (1000.0, 10_000.0);

#[test]
fn annotations_on_one_side_only_do_not_halve_its_times() {
    let mut plain = Recorder::default();
    plain.repeats_markers = false;
    let comparison = between(run(plain, 6, |_| USUAL).to_json(), alone(6, |_| (1000.0, 15_400.0)));

    let gpu = total(&comparison, Metric::GpuTime);
    assert_eq!(
        (comparison.verdict, gpu.baseline, gpu.candidate),
        (Outcome::Regressed, Some(1e7), Some(1.54e7))
    );
}

#[test]
fn one_slow_rank_of_eight_is_a_regression() {
    let ranks = |slow: f64| {
        job((0..8).map(|rank| {
            run(Recorder::of_rank(rank, 8), 10, |_| (1000.0, if rank == 5 { slow } else { 10_000.0 }))
        }))
    };
    let comparison = between(ranks(10_000.0), ranks(30_000.0));

    assert_eq!(
        (comparison.verdict, total(&comparison, Metric::GpuTime).candidate),
        (Outcome::Regressed, Some(3e7))
    );
}

#[test]
fn a_rank_that_holds_the_others_up_is_blamed_rather_than_their_wait() {
    let comparison = between(data_parallel(&[500.0; 4]), data_parallel(&[500.0, 500.0, 15_500.0, 500.0]));
    assert_eq!(
        comparison.headline,
        "Step time went from 3.51 ms to 18.5 ms (+427.4%). Most of that is in load_batch (+15 ms)."
    );
}

#[test]
fn jobs_of_different_sizes_are_compared_with_a_note() {
    let comparison = between(data_parallel(&[500.0; 2]), data_parallel(&[500.0; 4]));
    assert_eq!(
        (comparison.verdict, comparison.note_codes),
        (Outcome::Unchanged, vec![NoteCode::RankCountsDiffer])
    );
}

#[test]
fn two_slow_layers_of_twelve_are_found() {
    let layers = |slow: f64| {
        let mut run = Recorder::default();
        for layer in 0..12 {
            run.range(&format!("layer_{layer}"), |run| {
                run.launch("gemm", if layer == 5 || layer == 6 { slow } else { 10_000.0 })
            });
        }
        run.to_json()
    };
    let comparison = between(layers(10_000.0), layers(100_000.0));

    assert_eq!(comparison.verdict, Outcome::Regressed);
    assert!(
        comparison.headline.starts_with("GPU time went from 120 ms to 300 ms"),
        "{}",
        comparison.headline
    );
}

#[test]
fn a_rare_stall_is_a_finding_wherever_it_lies() {
    for stall in [(50_000.0, 10_000.0), (1000.0, 60_000.0)] {
        for position in [0, 7, 19] {
            let comparison =
                between(alone(20, |_| USUAL), alone(20, |step| if step == position { stall } else { USUAL }));

            assert_eq!(comparison.verdict, Outcome::Inconclusive);
            assert!(comparison.note_codes.contains(&NoteCode::Stall), "{:?}", comparison.notes);
            assert!(total(&comparison, Metric::StepTime).is_finding());
        }
    }
}

#[test]
fn stalls_that_recur_are_a_regression_also_in_a_long_run() {
    let stalling = |step: usize| if step % 10 == 9 { (1000.0, 30_000.0) } else { USUAL };
    assert_eq!(between(alone(300, |_| USUAL), alone(300, stalling)).verdict, Outcome::Regressed);
}

#[test]
fn the_last_steps_of_a_long_run_count_though_they_fill_no_group() {
    let comparison =
        between(alone(1001, |_| USUAL), alone(1001, |step| if step == 1000 { (1000.0, 2e6) } else { USUAL }));
    assert_eq!(comparison.verdict, Outcome::Inconclusive);
}

#[test]
fn a_slow_first_step_on_both_sides_is_no_change() {
    let warming = |step: usize| if step == 0 { (30_000.0, 25_000.0) } else { USUAL };
    assert_eq!(between(alone(10, warming), alone(10, warming)).verdict, Outcome::Unchanged);
}

#[test]
fn a_slow_first_step_in_runs_of_different_lengths_is_no_stall() {
    let warming = |step: usize| if step == 0 { (15_000.0, 10_000.0) } else { USUAL };
    assert_eq!(between(alone(30, warming), alone(10, warming)).verdict, Outcome::Unchanged);
}

#[test]
fn a_host_that_is_slower_in_every_call_alike_is_not_certainly_the_program() {
    let calls = |all: f64, loading: f64| {
        let step = |run: &mut Recorder, _| {
            for call in 0..10 {
                run.host(&format!("aten::op{call}"), 500.0 * all);
            }
            run.host("aten::stack", loading);
            run.launch("gemm", 100.0);
        };
        Recorder::default().steps(10, step).to_json()
    };
    assert_eq!(between(calls(1.0, 500.0), calls(1.5, 750.0)).verdict, Outcome::Inconclusive);
    assert_eq!(between(calls(1.0, 500.0), calls(1.0, 3250.0)).verdict, Outcome::Regressed);
}

#[test]
fn faster_kernels_in_a_slower_step_are_no_improvement() {
    assert_eq!(
        between(alone(10, |_| (20_000.0, 10_000.0)), alone(10, |_| (23_000.0, 9000.0))).verdict,
        Outcome::Inconclusive
    );
}

#[test]
fn a_far_shorter_step_is_an_improvement_though_its_kernels_may_have_grown_a_little() {
    let gpu_time = |usual: f64, step: usize| usual + 10.0 * (step % 3) as f64;
    let faster = between(
        alone(6, |step| (9000.0, gpu_time(490.0, step))),
        alone(6, |step| (400.0, gpu_time(501.0, step))),
    );

    assert_eq!(total(&faster, Metric::GpuTime).verdict, Outcome::Inconclusive);
    assert_eq!(faster.verdict, Outcome::Improved, "{}", faster.headline);
}

#[test]
fn a_step_that_is_a_fifth_slower_is_not_unchanged() {
    assert_eq!(
        between(alone(10, |_| (10_000.0, 100.0)), alone(10, |_| (12_200.0, 100.0))).verdict,
        Outcome::Inconclusive
    );
}

#[test]
fn time_that_grows_between_or_after_the_steps_is_not_passed_over() {
    let marked = |pause: f64, afterwards: f64| {
        let mut run = Recorder::default();
        for _ in 0..8 {
            run.range("train", |run| {
                run.launch("gemm", 10_000.0);
                run.synchronise();
            });
            run.now += pause;
        }
        run.launch("save", afterwards);
        run.to_json()
    };
    let outcome = |candidate| {
        let comparison = between(marked(100.0, 100.0), candidate);
        (comparison.verdict, comparison.note_codes)
    };
    assert_eq!(outcome(marked(5000.0, 100.0)), (Outcome::Inconclusive, vec![NoteCode::PausesGrew]));
    assert_eq!(outcome(marked(100.0, 90_000.0)), (Outcome::Inconclusive, vec![NoteCode::WorkOutsideSteps]));
}

#[test]
fn what_one_side_did_not_record_is_null() {
    let comparison = between("Frame,GPUTime\n0,5\n1,5\n", "Frame,GPUTime,PSPixelsOut\n0,5,70\n1,5,70\n");
    let pixels = comparison.changes.iter().find(|change| change.subject.name == "PSPixelsOut").unwrap();
    assert_eq!((pixels.baseline, pixels.candidate, pixels.interval), (None, Some(70.0), None));
}

#[test]
fn no_interval_reaches_below_minus_the_baseline() {
    let comparison = between(Run::slow().to_json(), Run { loading_us: 20, ..Run::default() }.to_json());
    let lowest = |change: &Change| change.interval.unwrap()[0] / change.baseline.unwrap();
    let times = comparison
        .changes
        .iter()
        .filter(|change| change.subject.metric.is_time() && change.baseline > Some(0.0));
    assert_eq!(times.map(lowest).fold(0.0, f64::min), -1.0);
}

#[test]
fn a_total_has_the_verdict_that_its_kernels_gave_the_whole() {
    let kernels = |small: f64| {
        Recorder::default()
            .steps(10, |run, _| {
                run.launch("gemm", 9500.0);
                run.launch("norm", small);
            })
            .to_json()
    };
    let comparison = between(kernels(500.0), kernels(560.0));

    assert_eq!(
        (comparison.verdict, total(&comparison, Metric::GpuTime).verdict),
        (Outcome::Regressed, Outcome::Regressed)
    );
    assert!(
        comparison.headline.ends_with("(+0.6%). The largest part is norm (+60 µs)."),
        "{}",
        comparison.headline
    );
}

#[test]
fn the_same_file_twice_counts_once() {
    let baseline = summarise(alone(6, |_| USUAL));
    let candidate = [summarise(alone(6, |_| (1000.0, 10_100.0)))];
    let once = compare::compare(std::slice::from_ref(&baseline), &candidate, Options::default());
    let twice = compare::compare(&[baseline.clone(), baseline], &candidate, Options::default());

    assert_eq!(twice.changes, once.changes);
    assert!(twice.note_codes.contains(&NoteCode::DuplicateRun));
}

#[test]
fn work_that_runs_long_after_its_unlinked_launch_decides_nothing() {
    let unlinked = |host: f64| {
        let run = Recorder::default().steps(10, |run, _| {
            run.host("aten::add", host);
            run.launch("gemm", 1000.0);
        });
        String::from_utf8(run.to_json()).unwrap().replace("correlation", "other")
    };
    assert_eq!(between(unlinked(300.0), unlinked(500.0)).verdict, Outcome::Inconclusive);
}

#[test]
fn a_call_that_waits_for_the_gpu_is_not_named_as_the_cause() {
    let run = |host: f64, call: &str| {
        let step = |run: &mut Recorder, _| {
            run.host("aten::stack", host);
            run.launch("gemm", 9000.0);
            run.wait_in(call);
        };
        Recorder::default().steps(10, step).to_json()
    };
    let headline =
        between(run(1000.0, "cudaDeviceSynchronize"), run(3000.0, "cudaStreamSynchronize")).headline;
    assert!(headline.ends_with("The largest part is aten::stack (+2 ms)."), "{headline}");
}

#[test]
fn micro_batches_are_not_compared_with_whole_steps() {
    let training = |micro_batches: u32| {
        let mut run = Recorder::default();
        for _ in 0..5 {
            for _ in 0..micro_batches {
                run.range("forward", |run| {
                    run.launch("gemm", 8000.0 / f64::from(micro_batches));
                    run.synchronise();
                });
            }
            run.range("Optimizer.step#AdamW.step", |run| run.launch("adam", 100.0));
        }
        summarise(run.to_json())
    };
    let shared = compare::other_step(&[training(1), training(4)], None).unwrap();
    assert_eq!(shared.as_deref(), Some("Optimizer.step#AdamW.step"));
}

#[test]
fn a_run_without_gpu_work_is_no_improvement_on_one_with_it() {
    let host_only =
        Recorder::default().steps(6, |run, _| run.range("load", |run| run.host("aten::stack", 1000.0)));
    let comparison = between(alone(6, |_| USUAL), host_only.to_json());
    assert_eq!(
        (comparison.verdict, comparison.note_codes[0]),
        (Outcome::Inconclusive, NoteCode::SetupDiffers)
    );
}

#[test]
fn steps_that_no_range_marks_are_not_compared_if_they_are_of_different_loops() {
    let rounds = |count, inner| {
        let mut run = Recorder::default();
        for _ in 0..count {
            run.launch("embed", 5000.0);
            for _ in 0..inner {
                run.launch("gemm", 100.0);
            }
        }
        run.to_json()
    };
    let comparison = between(rounds(6, 40), rounds(60, 3));
    assert_eq!(
        (comparison.verdict, comparison.note_codes[0]),
        (Outcome::Inconclusive, NoteCode::StepsDiffer)
    );
    assert!(comparison.notes.iter().any(|note| note.contains("different loops")), "{:?}", comparison.notes);
    let fused = between(rounds(20, 12), rounds(20, 3)).notes;
    assert!(!fused.iter().any(|note| note.contains("different loops")), "{fused:?}");
}
