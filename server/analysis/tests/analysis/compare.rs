use tracedock_analysis::compare::{self, Options, RunSummary, StepChoice, change_points};
use tracedock_shared::compare::{Change, Comparison, Metric, Outcome};
use tracedock_testkit::{Run, indexed, training};

fn summarise(bytes: impl AsRef<[u8]>) -> RunSummary {
    compare::summarise(&indexed(bytes).unwrap(), &StepChoice::default()).unwrap()
}

fn between(baseline: impl AsRef<[u8]>, candidate: impl AsRef<[u8]>) -> Comparison {
    compare::compare(&[summarise(baseline)], &[summarise(candidate)], Options::default())
}

fn against_default(candidate: Run) -> Comparison {
    between(Run::default().to_json(), candidate.to_json())
}

fn findings(comparison: &Comparison, metric: Metric) -> Vec<String> {
    let describe = |change: &Change| {
        format!("/{} {} {}", change.subject.path.join("/"), change.signed(change.effect()), change.relative())
    };
    comparison
        .changes
        .iter()
        .filter(|change| change.subject.metric == metric && change.is_finding())
        .map(describe)
        .collect()
}

#[test]
fn a_slower_kernel_is_traced_to_its_range_in_a_run_of_another_length() {
    let comparison = against_default(Run { steps: 6, ..Run::slow() });

    assert_eq!(comparison.verdict, Outcome::Regressed);
    assert_eq!(
        comparison.headline,
        "GPU time went from 1.09 ms to 1.5 ms (+37.9%). Most of that is in mlp (+400 µs)."
    );
    assert_eq!(
        findings(&comparison, Metric::GpuTime),
        [
            "/forward/mlp/gemm_fp32 +800 µs new",
            "/ +412 µs +37.9%",
            "/forward +412 µs +37.9%",
            "/forward/mlp +400 µs +93.0%",
            "/forward/mlp/gemm_bf16 −400 µs gone"
        ]
    );
    assert_eq!(
        (findings(&comparison, Metric::HostTime).len(), findings(&comparison, Metric::Value)),
        (0, vec!["/Power watts +100 +66.7%".to_owned()])
    );
    assert!(comparison.changes.is_sorted_by_key(|change| !change.subject.metric.is_time()));
    assert_eq!(between(Run::slow().to_json(), Run::default().to_json()).verdict, Outcome::Improved);
}

#[test]
fn a_kernel_that_only_changes_its_name_is_no_regression() {
    assert_eq!(
        against_default(Run { mlp_kernel: "gemm_v2", steps: 9, ..Run::default() }).verdict,
        Outcome::Unchanged
    );
}

#[test]
fn a_slowdown_on_the_host_alone_counts() {
    let comparison = against_default(Run { loading_us: 5000, ..Run::default() });
    assert_eq!((comparison.verdict, findings(&comparison, Metric::GpuTime).len()), (Outcome::Regressed, 0));
    assert!(comparison.headline.ends_with("Most of that is in load (+4 ms)."), "{}", comparison.headline);
}

#[test]
fn without_markers_a_kernel_that_comes_once_a_round_is_the_step() {
    let bare = |run: Run| Run { has_markers: false, ..run }.to_json();
    let comparison = between(bare(Run::default()), bare(Run { mlp_us: 440, ..Run::default() }));
    assert_eq!(
        (comparison.candidate[0].step.as_deref(), comparison.candidate[0].step_count),
        (Some("softmax"), 7)
    );
    assert_eq!(findings(&comparison, Metric::GpuTime), ["/ +40 µs +3.7%", "/gemm_bf16 +40 µs +10.0%"]);
}

#[test]
fn captures_that_find_different_steps_are_measured_by_one_that_they_share() {
    let summaries =
        [Run::default(), Run { has_markers: false, ..Run::default() }].map(|run| summarise(run.to_json()));
    assert_eq!(compare::other_step(&summaries, None), Ok(Some("softmax".to_owned())));
    assert!(
        compare::other_step(&summaries, Some(&"epoch".to_owned()))
            .unwrap_err()
            .contains("It does repeat \"ProfilerStep\"")
    );
}

#[test]
fn backward_kernels_count_for_their_forward_range() {
    let paths: Vec<_> = summarise(training()).series.into_iter().map(|series| series.subject.path).collect();
    assert!(paths.contains(&vec!["mlp".to_owned(), "gemm_backward".to_owned()]));
}

#[test]
fn what_cannot_be_decided_says_what_would_decide_it() {
    let one_step = |mlp_us| Run { steps: 1, mlp_us, ..Run::default() }.to_json();
    let cases = [
        (between(one_step(400), one_step(460)), "runs on each side would decide it"),
        (
            against_default(Run { device: "Another GPU", ..Run::slow() }),
            "The gpu_name differs: Synthetic GPU in",
        ),
        (between(Run::default().to_json(), "Frame,GPUTime\n0,5\n"), "repeat different things"),
    ];
    for (comparison, words) in cases {
        assert!(
            comparison.verdict == Outcome::Inconclusive && comparison.notes.concat().contains(words),
            "{:?}",
            comparison.notes
        );
    }
    let [baseline, candidate] =
        [Run::default(), Run { device: "Another GPU", ..Run::slow() }].map(|run| [summarise(run.to_json())]);
    assert_eq!(
        compare::compare(&baseline, &candidate, Options { ignores_differences: true, ..Options::default() })
            .verdict,
        Outcome::Regressed
    );
}

#[test]
fn draws_are_matched_by_their_place_in_a_frame() {
    let table = |frames: u32, second_ns: u32| {
        (0..frames).fold("Frame,Sample,GPUTime,PSPixelsOut\n".to_owned(), |table, frame| {
            table + &format!("{frame},0,1000,7\n{frame},1,{second_ns},{second_ns}\n")
        })
    };
    let comparison = between(table(4, 2000), table(6, 3000));
    assert_eq!(findings(&comparison, Metric::GpuTime), ["/ +1 µs +33.3%", "/Sample 1 +1 µs +50.0%"]);
    assert_eq!(findings(&comparison, Metric::Value), ["/Sample 1/PSPixelsOut +1k +50.0%"]);
}

#[test]
fn a_change_point_is_a_lasting_level_and_not_an_outlier() {
    let noisy = |levels: &[(f64, usize)]| {
        let values = levels.iter().flat_map(|(level, count)| std::iter::repeat_n(*level, *count));
        change_points(
            &values
                .zip([0.3, -0.2, 0.0, 0.1, -0.3].into_iter().cycle())
                .map(|(level, noise)| Some(level + noise).filter(|value| *value > 1.0))
                .collect::<Vec<_>>(),
        )
    };
    assert_eq!(noisy(&[(100.0, 10), (0.0, 2), (110.0, 10), (90.0, 4)]), [12, 22]);
    assert_eq!(noisy(&[(100.0, 10), (150.0, 1), (100.0, 10), (101.0, 10), (150.0, 1)]), [0; 0]);
}

#[test]
fn one_slow_run_among_the_baselines_does_not_hide_a_regression() {
    let slow = summarise(Run::slow().to_json());
    let [first, second] = [11, 12].map(|process| summarise(Run { process, ..Run::default() }.to_json()));
    let comparison = compare::compare(&[slow.clone(), first, second], &[slow], Options::default());
    assert_eq!((comparison.verdict, comparison.baseline.len()), (Outcome::Regressed, 2));
    assert!(
        comparison.notes[0].contains("GPU time is 1.49 ms there, and 1.09 ms in the others"),
        "{:?}",
        comparison.notes
    );
}
