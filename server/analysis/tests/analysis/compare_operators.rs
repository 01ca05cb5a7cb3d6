//! Comparisons by operator and shape, and of peak memory.

use crate::compare_guards::{between, total};
use tracedock_shared::compare::{Metric, Outcome};
use tracedock_testkit::{Bottleneck, Recorder, program};

#[test]
fn kernels_that_replace_each_other_are_netted_under_their_operator() {
    let comparison = between(program(&[]).to_json(), program(&[Bottleneck::Fp32]).to_json());

    let on_gpu = comparison.changes.iter().filter(|change| change.subject.metric == Metric::GpuTime);
    let (findings, others): (Vec<_>, Vec<_>) = on_gpu.partition(|change| change.is_finding());
    let mut findings: Vec<_> =
        findings.iter().map(|change| (change.subject.name.as_str(), change.effect())).collect();
    findings.sort_by_key(|(name, _)| *name);
    assert_eq!(findings, [("GPU time", 30e6), ("aten::addmm", 30e6), ("head", 30e6)]);
    let netted: Vec<_> = others.iter().filter_map(|change| change.netted_under.as_deref()).collect();
    assert_eq!(netted, ["aten::addmm"; 2]);
}

/// One program on two vendors' GPUs, which share no kernel.
fn on_device(prefix: &str, times: [f64; 3]) -> Vec<u8> {
    let operators: [(&str, &[u64]); 3] =
        [("aten::mm", &[64, 64]), ("aten::mm", &[512, 64]), ("aten::mul", &[64])];
    let run = Recorder::default().steps(8, |run, _| {
        for ((name, shape), dur) in operators.into_iter().zip(times) {
            run.operator(name, &[shape, shape], "float", |run| run.launch(&format!("{prefix}_{name}"), dur));
        }
    });
    run.to_json()
}

#[test]
fn the_headline_says_where_each_side_loses_and_a_row_says_in_which_shape() {
    let comparison =
        between(on_device("sm90", [1000.0, 1000.0, 3000.0]), on_device("gfx942", [1000.0, 3000.0, 2000.0]));

    assert_eq!(
        comparison.headline,
        "GPU time went from 5 ms to 6 ms (+20.0%). The candidate loses most in aten::mm (+2 ms), and gains most in aten::mul (−1 ms)."
    );
    let shapes = comparison
        .changes
        .iter()
        .filter(|change| change.subject.is_operator() && !change.subject.path.is_empty());
    let shapes: Vec<_> = shapes.map(|change| (change.subject.name.as_str(), change.effect())).collect();
    assert_eq!(shapes, [("aten::mm [[512, 64], [512, 64]]", 2e6), ("aten::mm [[64, 64], [64, 64]]", 0.0)]);
}

#[test]
fn peak_memory_that_grew_fails_the_gate_and_one_that_shrank_decides_nothing() {
    let [sound, leaking] = [&[][..], &[Bottleneck::Leak]].map(|planted| program(planted).to_json());

    let grown = between(&sound, &leaking);
    assert_eq!(
        (grown.verdict, grown.headline.as_str()),
        (
            Outcome::Regressed,
            "Peak memory went from 1.25 GiB to 2.5 GiB (+100.0%). GPU time went from 5.82 ms to 5.82 ms (0.0%)."
        )
    );
    let shrunk = between(&leaking, &sound);
    assert_eq!(
        (shrunk.verdict, total(&shrunk, Metric::PeakMemory).verdict),
        (Outcome::Unchanged, Outcome::Improved)
    );
}
