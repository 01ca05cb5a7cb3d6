//! How often a comparison is wrong. Synthetic runs are written as PyTorch writes them, imported, and cut into steps.
//!
//! The comparison's constants assume normal noise of the size seen in a transformer on an H100. The noise here is of
//! another shape, with heavy tails, drift within a run and a slow first step, and its sizes are those of three other
//! programs that were each run ten times on an H200.

use fastrand::Rng;
use std::sync::LazyLock;
use tracedock_analysis::compare::{self, Options, RunSummary, StepChoice};
use tracedock_shared::compare::Outcome;
use tracedock_testkit::{Recorder, indexed};

const RUNS: usize = 40;
const TRIALS: usize = 300;
const STEPS: usize = 10;
/// Each kernel's share of GPU time, in percent. The first is the one that is slowed down.
const SHARES: [f64; 12] = [10.0, 20.0, 14.0, 12.0, 9.0, 8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0];

/// Noise is a standard deviation in percent: between runs, and between the steps of one.
struct Program {
    name: &'static str,
    gpu_us: f64,
    host_us: f64,
    waits_each_step: bool,
    kernel_noise: (f64, f64),
    host_noise: (f64, f64),
}

const PROGRAMS: [Program; 3] = [
    Program {
        name: "GPU-bound",
        gpu_us: 19_600.0,
        host_us: 4000.0,
        waits_each_step: false,
        kernel_noise: (0.1, 0.2),
        host_noise: (14.5, 8.3),
    },
    Program {
        name: "balanced",
        gpu_us: 14_400.0,
        host_us: 11_000.0,
        waits_each_step: true,
        kernel_noise: (0.15, 0.3),
        host_noise: (14.5, 8.3),
    },
    Program {
        name: "host-bound",
        gpu_us: 354.0,
        host_us: 6700.0,
        waits_each_step: true,
        kernel_noise: (0.7, 0.3),
        host_noise: (14.5, 8.3),
    },
];

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// A factor whose logarithm follows Student's t with five degrees of freedom.
fn factor(rng: &mut Rng, percent: f64) -> f64 {
    let chi_squared: f64 = (0..5).map(|_| normal(rng).powi(2)).sum();
    (percent / 100.0 * normal(rng) * (3.0 / chi_squared).sqrt()).exp()
}

/// A factor for each step. Each keeps some of the deviation of the step before it.
fn factors(rng: &mut Rng, (between, within): (f64, f64)) -> [f64; STEPS] {
    let of_run = factor(rng, between);
    let mut deviation = 1.0_f64;
    std::array::from_fn(|_| {
        deviation = deviation.powf(0.6) * factor(rng, 0.8 * within);
        of_run * deviation
    })
}

fn record(program: &Program, rng: &mut Rng, slowdown: f64) -> RunSummary {
    let kernels = SHARES.map(|_| factors(rng, program.kernel_noise));
    let host = factors(rng, program.host_noise);
    let run = Recorder::default().steps(STEPS, |run, step| {
        if step == 0 {
            run.profiler_work(2000.0 * factor(rng, 10.0));
        }
        for (index, share) in SHARES.into_iter().enumerate() {
            let host_us = program.host_us / SHARES.len() as f64 * host[step] * factor(rng, 5.0);
            run.host(&format!("aten::op{index}"), host_us);
            let slowdown = if index == 0 { slowdown } else { 1.0 };
            run.launch(
                &format!("kernel{index}"),
                program.gpu_us * share / 100.0 * kernels[index][step] * slowdown,
            );
        }
        if program.waits_each_step {
            run.synchronise();
        }
    });
    compare::summarise(&indexed(run.to_json()).unwrap(), &StepChoice::default()).unwrap()
}

/// For each program, runs as they are and runs in which one kernel is 5% slower.
static RECORDED: LazyLock<[[Vec<RunSummary>; 2]; 3]> = LazyLock::new(|| {
    let mut rng = Rng::with_seed(7);
    PROGRAMS.each_ref().map(|program| {
        [1.0, 1.05].map(|slowdown| (0..RUNS).map(|_| record(program, &mut rng, slowdown)).collect())
    })
});

/// The shares of trials, in percent, that are regressed and inconclusive.
fn verdicts(program: usize, baselines: usize, is_slower: bool) -> [f64; 2] {
    let [usual, slower] = &RECORDED[program];
    let mut rng = Rng::with_seed(11);
    let mut order: Vec<_> = (0..RUNS).collect();
    let mut trial = || {
        rng.shuffle(&mut order);
        let baseline: Vec<_> = order[..baselines].iter().map(|run| usual[*run].clone()).collect();
        let candidate = &(if is_slower { slower } else { usual })[order[baselines]];
        compare::compare(&baseline, std::slice::from_ref(candidate), Options::default()).verdict
    };
    let all: Vec<_> = (0..TRIALS).map(|_| trial()).collect();
    let share = |wanted| 100.0 * all.iter().filter(|own| **own == wanted).count() as f64 / TRIALS as f64;
    let shares = [Outcome::Regressed, Outcome::Inconclusive].map(share);
    println!(
        "{}, {baselines} baselines, slower {is_slower}: {shares:.1?}% regressed and inconclusive",
        PROGRAMS[program].name
    );
    shares
}

#[test]
fn identical_runs_regress_at_most_twice_in_a_hundred() {
    let all: Vec<_> = (0..PROGRAMS.len())
        .flat_map(|program| [1, 3, 5].map(|baselines| verdicts(program, baselines, false)))
        .collect();
    assert!(
        all.iter().all(|[regressed, inconclusive]| *regressed <= 2.0 && *inconclusive <= 50.0),
        "{all:?}"
    );
}

#[test]
fn five_percent_in_a_kernel_with_a_tenth_of_the_time_is_found_where_kernels_are_steady() {
    let all: Vec<_> = (0..PROGRAMS.len())
        .map(|program| [1, 3, 5].map(|baselines| verdicts(program, baselines, true)[0]))
        .collect();
    assert!(all[..2].iter().flatten().all(|regressed| *regressed >= 95.0), "{all:?}");
}
