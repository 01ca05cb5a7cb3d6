//! Each bottleneck is planted in a synthetic program. Its finding must name it, and predict the run of the repaired twin.

use crate::builtin_packs::prove_with_several;
use crate::{bottlenecks, frames};
use crate::{check, sql_over};
use tracedock_analysis::rules;
use tracedock_shared::report::{RuleResult, Status, Verdict};
use tracedock_testkit::Bottleneck::{
    self, Fp32, Fragmented, Leak, OddVocabulary, PageableCopy, Recompile, SlowHost, SlowLoader, SlowStep,
    Synchronises, TinyKernels, Unfused,
};
use tracedock_testkit::counters::{DRAWS, GEMM, TRIAD, two_passes};
use tracedock_testkit::{Recorder, Trace, job, parallel_program, program};

fn results(bytes: impl AsRef<[u8]>) -> Vec<RuleResult> {
    let report = check(&sql_over(bytes), rules::builtin("advice").unwrap(), true);
    assert_eq!(report.verdict, Verdict::Pass, "advice fails no build: {report:#?}");
    assert_eq!(report.count(Status::Error), 0, "{report:#?}");
    report.results
}

fn findings(bytes: impl AsRef<[u8]>) -> Vec<RuleResult> {
    results(bytes).into_iter().filter(|result| result.status == Status::Fail).collect()
}

fn rules_that_speak(bytes: impl AsRef<[u8]>) -> Vec<String> {
    findings(bytes).into_iter().map(|result| result.rule).collect()
}

const TIMED: [(Bottleneck, &str, &str); 10] = [
    (
        Fp32,
        "tensor-cores-are-used",
        "in fp32, which leaves the speed of the tensor cores unused. The largest, aten::addmm [[50304], [16384, 1024], [1024, 50304]], reaches 51 TFLOP/s",
    ),
    (OddVocabulary, "dimensions-are-aligned", "Rows of 50,257 elements are not a multiple of 16 bytes"),
    (Unfused, "elementwise-work-is-fused", "above all in aten::mul"),
    (SlowLoader, "data-is-ready", "data loading, which takes 20 ms a batch"),
    (Recompile, "nothing-is-compiled", "The step ProfilerStep#9 compiles, in entire_frame_compile"),
    (SlowHost, "host-keeps-up", "up in tokenize: 6 pauses of 72 ms"),
    (TinyKernels, "no-kernel-storms", "The run is launch-bound"),
    (
        Synchronises,
        "no-sync-inside-steps",
        "120 times inside its steps, in calls such as cudaStreamSynchronize by aten::_local_scalar_dense",
    ),
    (PageableCopy, "copies-do-not-block", "6 times, and take 18 ms themselves"),
    (SlowStep, "steps-are-even", "The step ProfilerStep#8 took 17.9 ms"),
];

#[test]
fn each_rule_passes_a_sound_job_and_fails_on_its_bottleneck() {
    let alone = |planted| program(&[planted]).to_json();
    let mut cases: Vec<_> =
        TIMED.into_iter().map(|(planted, rule, text)| (rule, alone(planted), text)).collect();
    cases.extend([
        (
            "memory-is-steady",
            alone(Leak),
            "grows by 256 MiB in each step, which may be a leak. The most is in blocks of 256 MiB from aten::addmm that \
             are never freed. At that rate the GPU is full in 310 more steps.",
        ),
        ("reserved-memory-is-used", alone(Fragmented), "reserved 30 GiB on GPU 0, but at most 1.25 GiB"),
        ("communication-is-hidden", parallel_program(&[&[], &[]], 2000.0), "such as allreduce hold the run up for 12 ms"),
        ("no-straggler", parallel_program(&[&[], &[Fp32]], 50.0), "Rank 0 waits 30 ms a step for rank 1, whose own kernels take longer"),
    ]);
    cases.extend(bottlenecks::failing_cases().into_iter().chain(frames::failing_cases()));
    let healthy =
        [parallel_program(&[&[], &[]], 50.0), two_passes(&[TRIAD, GEMM]), DRAWS.into(), frames::healthy()];
    prove_with_several("advice", &healthy.each_ref().map(Vec::as_slice), cases);
}

#[test]
fn one_cause_gives_one_finding_whose_gain_is_that_of_the_repaired_twin() {
    let sound_end = program(&[]).now;
    for (planted, rule, _) in TIMED {
        let run = program(&[planted]);
        let findings = findings(run.to_json());
        let [finding] = &findings[..] else { panic!("{planted:?}: {findings:#?}") };
        let error = finding.at_stake_ns.unwrap() as f64 / (1000.0 * (run.now - sound_end));
        assert!(
            finding.rule == rule && (0.9..1.1).contains(&error),
            "{planted:?} is off by {error}: {finding:#?}"
        );
        assert!(finding.evidence[0].ts.is_some(), "{planted:?} leads nowhere");
    }
}

#[test]
fn findings_come_largest_first() {
    let run = program(&[SlowHost, Fp32, SlowLoader]).to_json();
    assert_eq!(rules_that_speak(run), ["tensor-cores-are-used", "data-is-ready", "host-keeps-up"]);
}

#[test]
fn a_sound_run_is_told_what_bounds_it() {
    let statement =
        results(program(&[]).to_json()).into_iter().find(|result| result.rule == "what-bounds-the-run");
    assert_eq!(
        statement.unwrap().message,
        "The run is bound by the GPU's kernels, which is 98% of its critical path. Matrix products take 86% of the GPU's time."
    );
}

/// The host never waits, so it loads each batch while the GPU works on the one before.
fn loads_ahead(loading: f64) -> Recorder {
    Recorder::default().steps(20, |run, _| {
        run.range("load_batch", |run| run.host("aten::stack", loading));
        run.launch("gemm", 10_000.0);
    })
}

#[test]
fn time_that_hides_behind_the_gpu_is_no_gain() {
    assert_eq!(rules_that_speak(loads_ahead(8000.0).to_json()), [""; 0]);

    // Of 300 ms of loading, 190 ms are hidden.
    let gain = findings(loads_ahead(15_000.0).to_json())[0].at_stake_ns.unwrap();
    assert_eq!(gain / 1_000_000, 110);
}

#[test]
fn a_faster_gpu_gains_only_until_the_host_is_the_bottleneck() {
    let mut run = Recorder::default();
    run.device = "NVIDIA H200";
    let run = run.steps(10, |run, _| {
        run.now += 25_000.0;
        run.operator("aten::mm", &[&[16_384, 1024], &[1024, 50_304]], "float", |run| {
            run.launch("sgemm", 33_000.0)
        });
    });
    // The kernels would shrink by 300 ms, but the host needs 250 of the 355.
    let gain = findings(run.to_json())[0].at_stake_ns.unwrap();
    assert_eq!(gain / 1_000_000, 101);
}

#[test]
fn a_stragglers_own_bottleneck_is_reported_once() {
    let findings = findings(parallel_program(&[&[], &[], &[SlowHost], &[]], 50.0));
    let messages: Vec<_> = findings.iter().map(|result| result.message.as_str()).collect();
    assert_eq!(
        messages,
        [
            "Ranks 0, 1 and 3 wait 12 ms a step for rank 2, which is in tokenize. Without that, a step would take about 5.97 ms, not 18 ms."
        ]
    );
}

#[test]
fn a_bottleneck_that_all_ranks_have_gains_as_much_as_on_one() {
    let gain_of = |bytes: Vec<u8>| findings(bytes)[0].at_stake_ns.unwrap() / 1_000_000;
    assert_eq!(gain_of(parallel_program(&[&[SlowLoader], &[SlowLoader], &[SlowLoader]], 50.0)), 120);
    assert_eq!(gain_of(job([program(&[SlowLoader])])), 120);
}

#[test]
fn a_prefill_among_decode_steps_is_no_stall() {
    let run = Recorder::default().steps(8, |run, step| {
        let (blocks, dur) = if step == 3 { (2048, 40_000.0) } else { (8, 2000.0) };
        run.launch_with("attention", dur, &format!(r#""grid": [{blocks}, 1, 1], "block": [128, 1, 1]"#));
        run.synchronise();
    });
    assert_eq!(rules_that_speak(run.to_json()), [""; 0]);
}

#[test]
fn a_cache_that_is_replaced_by_a_larger_one_is_no_leak() {
    let run = Recorder::default().steps(8, |run, step| {
        let size = |step: usize| (step as i64 + 1) << 24;
        run.allocate(step as u64 + 1, size(step));
        if step > 0 {
            run.allocate(step as u64, -size(step - 1));
        }
        run.launch("cat", 2000.0);
    });
    assert_eq!(rules_that_speak(run.to_json()), [""; 0]);
}

#[test]
fn a_rule_whose_input_is_missing_says_what_to_record() {
    let results = results(loads_ahead(10.0).to_json());
    for (rule, flag) in
        [("tensor-cores-are-used", "record_shapes=True"), ("memory-is-steady", "profile_memory=True")]
    {
        let result = results.iter().find(|result| result.rule == rule).unwrap();
        assert!(result.status == Status::Skip && result.message.contains(flag), "{result:#?}");
    }
}

#[test]
fn fetching_a_steps_result_with_a_blocking_copy_is_its_natural_end() {
    let run = Recorder::default().steps(10, |run, _| {
        run.host("aten::view", 400.0);
        run.launch("gemm", 3000.0);
        run.upload(true, 10.0);
        run.synchronise();
    });
    assert_eq!(rules_that_speak(run.to_json()), [""; 0]);
}

#[test]
fn a_long_wait_for_work_that_the_capture_lacks_is_not_blamed_on_the_host() {
    let run = Recorder::default().steps(5, |run, _| {
        run.launch("gemm", 1000.0);
        run.gpu_free_at += 9000.0;
        run.synchronise();
    });
    let results = results(run.to_json());
    assert!(results.iter().all(|result| result.status != Status::Fail), "{results:#?}");
    assert!(
        results.iter().any(|result| result
            .message
            .contains("waits for something that the capture lacks, which is 90%"))
    );
}

/// Rank 1 waits in one collective after the other, and rank 0 in both at once, which sums to twice the time.
#[test]
fn a_rank_whose_collectives_do_not_overlap_is_no_straggler_for_that() {
    let rank = |number: u32| {
        Recorder::of_rank(number, 3).steps(4, |run, _| {
            let start = run.now;
            run.launch("gemm", if number == 2 { 20_000.0 } else { 5000.0 });
            let computed = run.gpu_free_at;
            run.collective(("allreduce", "a"), 3, start + 21_000.0);
            if number != 1 {
                run.gpu_free_at = computed;
            }
            run.stream = 8;
            run.collective(("allreduce", "b"), 3, start + 22_000.0);
            run.stream = 7;
            run.synchronise();
        })
    };
    let sql = sql_over(job((0..3).map(rank)));
    assert_eq!(crate::steps::rows(&sql, "SELECT rank FROM rank_summary WHERE delay_dur > 0"), ["2"]);
}

#[test]
fn without_shapes_a_kernels_name_shows_that_it_computes_in_fp32() {
    let gain = |device, kernel| {
        let mut run = Recorder::default();
        run.device = device;
        let findings = findings(run.steps(4, |run, _| run.launch(kernel, 10_000.0)).to_json());
        assert!(
            findings
                .iter()
                .all(|finding| finding.message.contains(kernel) && finding.message.contains("fp32"))
        );
        findings.first().map(|finding| finding.at_stake_ns.unwrap() / 1_000_000)
    };
    assert_eq!(gain("NVIDIA H200", "ampere_sgemm_128x64_nn"), Some(36));
    assert_eq!(gain("AMD Instinct MI300X", "Cijk_Ailk_Bljk_SB_MT128x64x16"), Some(33));
    assert_eq!(gain("AMD Instinct MI300X", "Cijk_Ailk_Bljk_BBS_BH_MT128x64x16"), None);
    assert_eq!(gain("Synthetic GPU", "ampere_sgemm_128x64_nn"), None);
}

#[test]
fn tf32_is_told_from_fp32_by_a_rate_that_fp32_cannot_reach() {
    let mut run = Recorder::default();
    run.device = "NVIDIA H200";
    let run = run.steps(4, |run, _| {
        run.operator("aten::mm", &[&[16_384, 1024], &[1024, 50_304]], "float", |run| {
            run.launch("gemm", 8000.0)
        });
    });
    let finding = findings(run.to_json()).remove(0);
    assert!(finding.message.starts_with("Heavy operators compute in TF32"), "{finding:#?}");
    assert_eq!(finding.at_stake_ns, Some(16_000_000));
}

#[test]
fn a_thread_that_waits_for_the_backward_thread_is_not_the_cause_of_a_pause() {
    let mut trace = Trace::default();
    for step in 0..4 {
        let at = |us: u64| 10_000 * step + us;
        trace.slice(1, "user_annotation", &format!("ProfilerStep#{step}"), at(0), 10_000);
        trace.launch(1, "forward", at(10), at(20), 100);
        trace.slice(1, "user_annotation", "backward", at(100), 9800);
        trace.slice(1, "os_runtime", "pthread_cond_wait", at(110), 9700);
        trace.launch(2, "gradient", at(9700), at(9710), 100);
    }
    let finding = findings(serde_json::to_vec(&trace.0).unwrap()).remove(0);
    assert!(finding.message.starts_with("The host holds the GPU up in backward: 4 pauses"), "{finding:#?}");
}

#[test]
fn a_run_whose_steps_no_range_marks_gains_no_more_than_those_steps_hold() {
    let mut run = Recorder::default();
    for _ in 0..6 {
        run.launch("gemm", 1000.0);
        run.launch("gemm", 1000.0);
        run.upload(true, 50_000.0);
    }
    let sql = sql_over(run.to_json());
    let query = "SELECT count, gain_dur < (SELECT sum(dur) FROM critical_path) FROM repair WHERE name = 'blocking_copy'";
    assert_eq!(crate::steps::rows(&sql, query), ["5|1"]);
}

#[test]
fn a_launch_bound_inner_loop_is_found_although_each_round_has_few_launches() {
    let mut run = Recorder::default();
    for _ in 0..300 {
        for kernel in ["gemv", "tanh"] {
            run.host("aten::view", 20.0);
            run.launch(kernel, 2.0);
        }
    }
    assert_eq!(rules_that_speak(run.to_json()), ["no-kernel-storms"]);
}

#[test]
fn kernels_that_take_turns_on_two_streams_wait_for_nothing_unknown() {
    let mut run = Recorder::default();
    run.device = "NVIDIA H200";
    let run = run.steps(1, |run, _| {
        for turn in 0..20 {
            run.stream = 7 + turn % 2;
            run.gpu_free_at -= 700.0;
            run.launch("ampere_sgemm_128x64_nn", 3000.0);
        }
        run.synchronise();
    });
    let sql = sql_over(run.to_json());
    assert_eq!(
        crate::steps::rows(&sql, "SELECT count(*) FROM critical_path WHERE activity = 'queued'"),
        ["0"]
    );
    // The run takes 47 ms, and each kernel would shrink by 91%.
    assert_eq!(findings(run.to_json())[0].at_stake_ns.unwrap() / 1_000_000, 42);
}

#[test]
fn many_pauses_in_one_step_are_not_spread_over_all() {
    let run = Recorder::default().steps(6, |run, step| {
        run.launch("gemm", 5000.0);
        run.synchronise();
        if step == 2 {
            run.range("save", |run| {
                for _ in 0..8 {
                    run.now += 6000.0;
                    run.upload(false, 10.0);
                }
            });
        }
    });
    let message = findings(run.to_json()).remove(0).message;
    assert!(
        message.contains("mostly in the step ProfilerStep#8. Without that, the run would take about 30"),
        "{message}"
    );
}

#[test]
fn a_pause_that_ends_with_the_gpus_work_is_a_wait_although_no_call_shows_it() {
    let run = Recorder::default().steps(6, |run, step| {
        run.launch("fusion", 3000.0);
        if step == 5 {
            run.now = run.gpu_free_at + 100.0;
        }
    });
    let longest = "SELECT cause, sum(dur) / 1000000 FROM critical_path GROUP BY 1 ORDER BY 2 DESC";
    assert_eq!(crate::steps::rows(&sql_over(run.to_json()), longest), ["compute|18", "host|0"]);
}

#[test]
fn separate_runs_in_one_upload_do_not_wait_for_each_other() {
    let run = |start, dur| {
        let mut run = Recorder::default();
        run.now = start;
        run.steps(4, |run, _| {
            run.launch("gemm", dur);
            run.synchronise();
        })
    };
    assert_eq!(rules_that_speak(job([run(1000.0, 2000.0), run(1000.0, 9000.0)])), ["no-straggler"]);
    assert_eq!(rules_that_speak(job([run(1000.0, 2000.0), run(36e6, 9000.0)])), [""; 0]);
}

#[test]
fn memory_that_builds_up_in_a_loop_within_one_step_is_no_leak() {
    let mut run = Recorder::default();
    for layer in 0..8 {
        run.range("layer", |run| {
            run.allocate(layer + 1, 1 << 24);
            run.launch("forward", 100.0);
        });
    }
    let is_accused =
        |run: &Recorder| rules_that_speak(run.to_json()).contains(&"memory-is-steady".to_owned());
    assert!(is_accused(&run));
    run.now += 100.0;
    run.launch("backward", 9000.0);
    assert!(!is_accused(&run));
}
