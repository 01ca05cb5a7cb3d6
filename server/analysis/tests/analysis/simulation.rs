//! How often a comparison is wrong, on seeded runs with the noise of three real runs of one transformer on an H100.

use fastrand::Rng;
use tracedock_analysis::compare::{Options, Profile, Series, Spread, compare};
use tracedock_shared::compare::{Metric, Outcome, Run, Subject};

const TRIALS: usize = 1000;
const STEPS: usize = 10;
const GPU_NS: f64 = 27.6e6;
/// In percent: a kernel's share of GPU time, and its standard deviation between runs and between the steps of one.
/// The first is a tenth, and as noisy as the noisiest of the real ones above a twentieth. The last stands for 15 tiny ones.
#[rustfmt::skip]
const KERNELS: [(f64, f64, f64); 31] = [
    (10.0, 0.40, 0.48), (11.65, 0.23, 0.30), (8.21, 0.03, 0.20), (6.36, 0.40, 0.48), (5.30, 0.32, 0.40), (5.03, 0.03, 0.23),
    (4.66, 0.38, 0.67), (4.47, 0.20, 0.20), (4.20, 0.53, 0.88), (3.67, 0.15, 0.22), (3.50, 0.21, 0.31), (3.48, 0.36, 0.60),
    (3.42, 1.37, 0.71), (3.10, 0.11, 0.24), (2.96, 0.22, 0.32), (2.72, 0.05, 0.19), (2.64, 0.10, 0.17), (2.50, 0.40, 0.59),
    (2.33, 0.55, 1.08), (2.07, 0.31, 0.51), (1.71, 0.75, 0.93), (1.08, 0.34, 0.51), (1.06, 0.18, 0.26), (0.95, 0.08, 0.27),
    (0.87, 0.12, 0.62), (0.63, 0.13, 0.33), (0.36, 2.12, 3.69), (0.29, 0.10, 0.55), (0.23, 0.34, 0.39), (0.18, 0.39, 0.72),
    (0.37, 4.36, 5.47),
];
/// What all kernels of a run or a step share, on top of their own; and the same for the host.
const COMMON: (f64, f64) = (0.13, 0.26);
const HOST: (f64, f64) = (5.6, 7.0);

fn factor(rng: &mut Rng, percent: f64) -> f64 {
    1.0 + percent / 100.0 * (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

fn steps(rng: &mut Rng, (between, within): (f64, f64)) -> [f64; STEPS] {
    let run = factor(rng, between);
    std::array::from_fn(|_| run * factor(rng, within))
}

fn series(kind: &str, name: &str, path: &[&str], metric: Metric, values: [f64; STEPS]) -> Series {
    let subject = Subject {
        kind: kind.into(),
        name: name.into(),
        path: path.iter().map(ToString::to_string).collect(),
        metric,
    };
    Series {
        subject,
        label: name.into(),
        unit: "ns".into(),
        spread: Spread::of(values.into(), STEPS),
        place: None,
    }
}

fn run(rng: &mut Rng, slowdown: f64) -> Profile {
    let (common, mut total, mut all) = (steps(rng, COMMON), [0.0; STEPS], Vec::new());
    for (number, (share, between, within)) in KERNELS.into_iter().enumerate() {
        let (own, name) = (steps(rng, (between, within)), format!("kernel {number}"));
        let values = std::array::from_fn(|step| {
            GPU_NS * share / 100.0 * common[step] * own[step] * if number == 0 { slowdown } else { 1.0 }
        });
        total.iter_mut().zip(values).for_each(|(total, value)| *total += value);
        all.extend(
            [&[name.as_str()][..], &[]].map(|path| series("kernel", &name, path, Metric::GpuTime, values)),
        );
    }
    let host = steps(rng, HOST).map(|factor| 29.3e6 * factor);
    all.extend(
        [(Metric::GpuTime, total), (Metric::StepTime, host), (Metric::HostTime, host)]
            .map(|(metric, values)| series("total", metric.title(), &[], metric, values)),
    );
    Profile {
        run: Run { step: Some("step".into()), step_count: STEPS, ..Run::default() },
        series: all,
        ..Profile::default()
    }
}

/// How many trials come to each verdict, of regressed, inconclusive and unchanged.
fn verdicts(baselines: usize, slowdown: f64) -> [usize; 3] {
    let mut rng = Rng::with_seed(7);
    let trial = |_| {
        let baseline: Vec<_> = (0..baselines).map(|_| run(&mut rng, 1.0)).collect();
        compare(&baseline, &[run(&mut rng, slowdown)], Options::default()).verdict
    };
    let all: Vec<_> = (0..TRIALS).map(trial).collect();
    let counts = [Outcome::Regressed, Outcome::Inconclusive, Outcome::Unchanged]
        .map(|wanted| all.iter().filter(|own| **own == wanted).count());
    println!("{baselines} baselines, factor {slowdown}: {counts:?} of {TRIALS}");
    counts
}

#[test]
fn identical_runs_regress_at_most_once_in_a_hundred() {
    for [regressed, _, unchanged] in [1, 3, 5].map(|baselines| verdicts(baselines, 1.0)) {
        assert!(
            regressed <= TRIALS / 100 && unchanged >= TRIALS * 9 / 10,
            "{regressed} regressed, {unchanged} unchanged"
        );
    }
}

#[test]
fn five_percent_in_a_kernel_with_a_tenth_of_the_time_is_found_95_times_in_a_hundred() {
    for [regressed, ..] in [1, 3, 5].map(|baselines| verdicts(baselines, 1.05)) {
        assert!(regressed >= TRIALS * 95 / 100, "{regressed}");
    }
}
