//! Each built-in rule with a capture that passes it and one that fails it.

use crate::captures::*;
use crate::{check, integrity, selection, sql_over};
use tracedock_analysis::rules::{self, BUILTIN_PACKS, Pack, builtin};
use tracedock_shared::report::{Report, Severity, Status, Verdict};
use tracedock_testkit::counters::{Kernel, TRIAD, two_passes};
use tracedock_testkit::proto::{BufferStats, TracePacket};
use tracedock_testkit::{adreno, nsys};

const DOCS: &str = include_str!("../../../../docs/packs.md");

/// The rule, a capture that fails it, and what it then says.
pub type Case = (&'static str, Vec<u8>, &'static str);

/// `healthy` passes every rule of the pack.
pub fn prove(pack: &str, healthy: impl AsRef<[u8]>, cases: Vec<Case>) {
    prove_with_several(pack, &[healthy.as_ref()], cases);
}

/// For a pack whose rules are for different kinds of capture: each rule passes on one of `healthy`, and fails on none.
pub fn prove_with_several(pack: &str, healthy: &[&[u8]], cases: Vec<Case>) {
    let text = builtin(pack).unwrap();
    let results: Vec<_> =
        healthy.iter().flat_map(|bytes| check(&sql_over(bytes), text, true).results).collect();
    for result in &results {
        let passes = results.iter().any(|other| other.rule == result.rule && other.status == Status::Pass);
        assert!(passes && !result.is_finding(), "{result:#?}");
    }
    for rule in Pack::parse(pack, text).unwrap().rule_ids() {
        let only_informs = rule.starts_with("what-");
        assert!(
            only_informs || cases.iter().any(|case| case.0.split('/').next() == Some(rule)),
            "{pack}/{rule} has no failing case"
        );
        assert!(DOCS.contains(&format!("`{rule}`")), "{pack}/{rule} is not in the docs");
    }
    for (rule, bytes, expected) in cases {
        let report = check(&sql_over(bytes), text, true);
        let result = report
            .results
            .iter()
            .find(|result| Some(result.rule.as_str()) == rule.rsplit('/').next())
            .unwrap();
        assert!(
            result.status == Status::Fail && result.message.contains(expected) && result.remedy.is_some(),
            "{result:#?}"
        );
    }
}

pub fn by_default(bytes: impl AsRef<[u8]>) -> Report {
    rules::check(&sql_over(bytes), &BUILTIN_PACKS.map(|(_, text)| selection(text, false)), &|| Ok(Vec::new()))
        .unwrap()
}

fn tar(files: &[Vec<u8>]) -> Vec<u8> {
    let names: Vec<_> = (0..files.len()).map(|index| format!("rank{index}")).collect();
    tracedock_testkit::tar(
        &names.iter().zip(files).map(|(name, bytes)| (&name[..], &bytes[..])).collect::<Vec<_>>(),
    )
}

#[test]
fn integrity() {
    let on_unknown_clock =
        TracePacket { clock_id: Some(200), track_event: Some(Default::default()), ..Default::default() };
    let lone_launch = event("cuda_runtime", "cudaLaunchKernel", 50, 2, 50);
    let cases = vec![
        ("not-empty", pytorch([]), "holds no events"),
        ("not-truncated", adreno(true)[..5000].into(), "cut off"),
        ("not-damaged", [adreno(true), vec![0xff; 40], adreno(true)].concat(), "damaged"),
        (
            "no-lost-packets",
            with_buffer_stats(BufferStats { writer_packet_loss: Some(3), ..Default::default() }),
            "Count: 3",
        ),
        (
            "buffer-large-enough",
            with_buffer_stats(BufferStats { bytes_overwritten: Some(2048), ..Default::default() }),
            "overwritten: 2 KiB",
        ),
        (
            "no-dropped-records",
            nsys(|_, process| process.diagnostic(2, "CUPTI dropped 3 records.")),
            "CUPTI dropped 3 records",
        ),
        (
            "buffers-flushed",
            nsys(|_, process| process.diagnostic(2, "Not all CUDA events might have been collected.")),
            "never flushed: process 500 was killed",
        ),
        ("no-profiler-errors", nsys(|_, process| process.diagnostic(3, "No permission.")), "No permission"),
        ("slices-end", trace(|trace| trace.begin(1, 5, "load", "")), "load began at 0 ns and never ended"),
        (
            "ends-follow-starts",
            database(|database| database.kernel("gemm", std::ops::Range { start: 9, end: 5 }, 0)),
            "end before they start",
        ),
        ("clocks-convert", trace(|trace| trace.packet(5, on_unknown_clock)), "clock 200"),
        ("work-follows-launch", pytorch([launch(10, 4, 1)]), "gemm starts 6 µs before its launch"),
        ("gpu-work-recorded", pytorch([lone_launch.clone()]), "by 1 call, but the capture holds no kernel"),
        ("launches-have-kernels", pytorch([launch(10, 20, 1), lone_launch]), "at 40 µs has no kernel"),
        (
            "graphs-have-work",
            pytorch([graph(), event("cuda_runtime", "cudaGraphLaunch", 15, 2, 2)]),
            "at 5 µs has no kernel",
        ),
        ("read-as-written", "Frame,GPUTime\n0,oops\n".into(), "no number"),
        ("not-empty", tar(&[adreno(true), database(|_| Ok(0))]), "rank1 holds no events"),
        (
            "work-follows-dispatch",
            "Index,KernelName,DispatchNs,BeginNs,EndNs\n0,saxpy,9000000,1000,9000400\n".into(),
            "from its dispatch on: saxpy",
        ),
        (
            "no-stored-environment",
            database(|database| {
                database.execute("UPDATE rocpd_info_process# SET environment = '{\"A\": 1}'", [])
            }),
            "secrets",
        ),
    ];
    let cases = [cases, integrity::failing_cases()].concat();
    let without_environment = nsys(|export, process| {
        process.steps(2)?;
        export.execute("DELETE FROM META_DATA_CAPTURE", [])?;
        export.execute("DELETE FROM TARGET_INFO_SYSTEM_ENV", [])
    });
    let sound =
        tar(&[adreno(true), database(|database| database.steps(2)), without_environment, pytorch([graph()])]);
    prove("integrity", sound, cases);
}

/// A graph's launch, and its kernel.
fn graph() -> String {
    [event("cuda_runtime", "cudaGraphLaunch", 10, 2, 1), event("kernel", "gemm", 20, 50, 1)].join(", ")
}

fn stage_cases() -> Vec<Case> {
    vec![
        ("submissions", submission(0, 7), "submission id 0"),
        ("submissions", gpu_counter("x", 1, |_| 1.0), "no vkQueueSubmit"),
        ("render-stages", submission(0, 7), "submission id 0"),
        ("render-stages", gpu_counter("x", 1, |_| 1.0), "no render stages"),
        ("command-buffers", submission(4, 0), "submission 4 names a command buffer"),
    ]
}

#[test]
fn agi_adreno() {
    let utilization = |count, value| gpu_counter("GPU % Utilization", count, value);
    let counters = |value: fn(u64) -> f64| {
        vec![
            (
                "counters/gpu-utilization",
                adreno(false),
                "GPU % Utilization is 0 in all 100 samples checked; expected above 0.",
            ),
            ("counters/gpu-utilization", utilization(140, value), "is 0 in 1 of the 100 samples checked"),
            ("counters/gpu-utilization", utilization(109, value), "has 109 samples, and the check needs 110"),
            ("counters/clocks-per-second", utilization(140, value), "Clocks / Second is missing"),
        ]
    };
    let idle_once = |sample| if sample == 10 { 0.0 } else { 5.0 };
    prove("agi-adreno", adreno(true), [counters(idle_once), stage_cases()].concat());
    let legacy = vec![
        (
            "counters/textures-per-vertex",
            gpu_counter("Textures / Vertex", 140, |_| 2.0),
            "is 2 in 100 of the 100 samples checked; expected 0.",
        ),
        (
            "counters/textures-per-fragment",
            gpu_counter("Textures / Fragment", 140, |_| 1.2),
            "is 1.2 on average",
        ),
        ("counters/time-compute", gpu_counter("% Time Compute", 140, |_| -1.0), "expected 0 or more"),
    ];
    prove("agi-adreno-legacy", adreno(true), [counters(idle_once), legacy].concat());
}

#[test]
fn only_samples_10_to_109_are_judged() {
    let edges =
        gpu_counter("GPU % Utilization", 140, |sample| if (10..110).contains(&sample) { 5.0 } else { 0.0 });
    let report = check(&sql_over(edges), builtin("agi-adreno").unwrap(), true);
    assert_eq!(
        report.results.iter().find(|result| result.rule == "gpu-utilization").unwrap().status,
        Status::Pass
    );
}

#[test]
fn seven_dead_counters_have_one_cause() {
    let report = check(&sql_over(adreno(false)), builtin("agi-adreno-legacy").unwrap(), true);
    assert_eq!(
        (report.headline().as_str(), report.causes.len(), report.causes[0].rules.len()),
        ("2 of 9 checks passed", 1, 7)
    );
    assert!(report.causes[0].remedy.as_ref().unwrap().contains("kgsl-3d0/perfcounter"));
}

#[test]
fn agi_for_other_gpus() {
    let healthy = |name| [gpu_counter(name, 140, |sample| (sample % 2) as f64), submission(4, 7)].concat();
    let negative = (
        "counters/gpu-utilization",
        gpu_counter("GPU utilization", 140, |sample| 50.0 - sample as f64),
        "expected above 0 at times",
    );
    prove("agi-mali", healthy("GPU utilization"), [vec![negative], stage_cases()].concat());
    let dead_clock =
        ("counters/gpu-clock-speed", gpu_counter("GPU Clock Speed", 140, |_| 0.0), "is 0 in all 100");
    prove("agi-powervr", healthy("GPU Clock Speed"), vec![dead_clock]);
    let dead = ("a-counter-is-alive", gpu_counter("Other", 140, |_| 0.0), "Every GPU counter is 0");
    prove(
        "agi-generic",
        [healthy("Live one"), dead.1.clone()].concat(),
        [vec![dead], stage_cases()].concat(),
    );
}

#[test]
fn roctx() {
    let slivers = |name| {
        database(|database| {
            database.call("hipMalloc", 0..90_000, 0).and(database.region(
                "rocm_marker_api",
                name,
                95_000..95_900,
                0,
                "{}",
            ))
        })
    };
    let cases = vec![
        ("ranges-have-length", slivers("forward"), "forward is a sliver of 900 ns"),
        ("labels-kept", slivers("roctxRangePop"), "1 marker is roctxRangePop"),
        (
            "push-and-pop-balance",
            trace(|trace| trace.begin(1, 5, "step", "marker_api")),
            "step was pushed and never popped",
        ),
    ];
    let short_but_sound =
        database(|database| database.range("tiny", 0..900).and(database.call("hipMalloc", 100..200, 0)));
    prove("roctx", short_but_sound, cases);
}

#[test]
fn amd_smi_readings() {
    let cases = vec![
        ("sampled/power-sampled", amd_smi(None), "power was never sampled"),
        ("plausible/power-plausible", amd_smi(Some(65535.0)), "no such sensor"),
        ("plausible/power-plausible", amd_smi(Some(-5.0)), "Out of range: 1 sample."),
    ];
    prove("amd-smi", amd_smi(Some(300.0)), cases);
}

#[test]
fn gpa() {
    let table = |text: &str| text.replace(' ', "\n").into_bytes();
    let cases = vec![
        ("counters-alive", table("GPUTime,CSBusy 0,5 0,6 "), "GPUTime is 0 throughout its 2 samples"),
        ("counters-alive", b"EID,GPU Duration (ms),PS Invocations\n1,0,7\n".into(), "GPU Duration is 0"),
        ("counters-alive", table("SQ_WAVES,SQ_WAVE_CYCLES_sum 2,0 "), "SQ_WAVE_CYCLES_sum is 0"),
        ("counters-alive", tar(&[table("GPUTime 5 "), table("GPUTime 0 ")]), "its 1 sample in rank1"),
        (
            "counters-have-values",
            table("Frame,GPUTime,CSBusy 0,nan,5 "),
            "GPUTime has no value in any sample",
        ),
        (
            "counters-have-values",
            tar(&[table("GPUTime 5 "), table("Frame,CSBusy 0,nan ")]),
            "any sample in rank1",
        ),
        (
            "cycles-possible",
            table("Index,KernelName,BeginNs,EndNs,GRBM_GUI_ACTIVE 0,k,10,10010,1e13 "),
            "which took 10 µs. No GPU counts so many cycles",
        ),
        ("every-dispatch-has-waves", table("Frame,SQ_WAVES_sum,GPUTime 0,2,5 1,0,5 "), "is 0 in Frame 1"),
        (
            "caches-counted",
            table("EID,CSL1CacheHitCount,CSL1CacheMissCount,CSL2CacheHitCount 1,0,0,9 "),
            "although CSL2CacheHitCount shows",
        ),
        ("caches-counted", table("SQ_WAVES,TCC_HIT_sum,TCC_MISS_sum 4,0,0 "), "TCC_MISS_sum are both 0"),
        ("values-possible", table("EID,GPUTime 1,5 2,1e15 "), "in EID 2, which no draw"),
        ("values-possible", table("EID,GPUTime 1,-5 "), "in EID 1, which no draw"),
        ("values-possible", table("EID,Draws 1,18446744073709551610 "), "wrapped below 0"),
        ("bandwidth-possible", table("EID,GPUTime,FetchSize 1,200000,9e10 "), "450 TB/s"),
        (
            "bandwidth-possible",
            table("Index,KernelName,BeginNs,EndNs,FETCH_SIZE 0,k,10,2010,2e5 "),
            "100 TB/s",
        ),
        (
            "gpu-time-plausible",
            tar(&[
                table("GPUTime,GPUBusyCycles 1e5,2e5 1e5,2e5 1e5,2e5 "),
                table("GPUTime,GPUBusyCycles 100,2e5 "),
            ]),
            "a clock of 2,000 GHz",
        ),
        ("peaks-possible", two_passes(&[Kernel { dur: 100_000, ..TRIAD }]), "800% of its GPU's memory peak"),
        (
            "vertex-shader-counted",
            table("VSVerticesIn,VSVALUInstCount 9,0 "),
            "VSVALUInstCount is 0 throughout",
        ),
        (
            "percentages-in-range",
            table("Frame,MemUnitBusy 0,50 1,187.5 "),
            "MemUnitBusy is 187.5% in Frame 1",
        ),
        ("gpu-time-plausible", table("GPUTime,GPUBusyCycles 100,200000 "), "a clock of 2,000 GHz"),
        (
            "clock-stable",
            table("GPUTime,GPUBusyCycles 100000,200000 100000,200000 200000,200000 "),
            "from 1 GHz to 2 GHz",
        ),
        (
            "counters-agree",
            table("L2CacheRequestCount,L2CacheHitCount,L2CacheMissCount 100,50,40 "),
            "is 90 and L2CacheRequestCount is 100",
        ),
    ];
    let row = "100000,200000,90000,0,9,4,2,1e8,0,7,7,150 ";
    let header = "GPUTime,GPUBusyCycles,PSTime,CSBusy,VSVerticesIn,VSVALUInstCount,SQ_WAVES,FetchSize,\
                  L1CacheHitCount,L1CacheMissCount,L2CacheHitCount,VALUBusy";
    prove_with_several(
        "gpa",
        &[&table(&format!("{header} {}", row.repeat(3))), &two_passes(&[TRIAD])],
        cases,
    );
}

#[test]
fn a_sound_trace_beside_it_does_not_soften_an_error() {
    let slivers = database(|database| {
        database.call("hipLaunchKernel", 10..20, 1)?;
        database.range("forward", 30..31)
    });
    let dead = ["a", "bb", "ccc", "dddd"].map(|name| gpu_counter(name, 140, |_| 0.0)).concat();
    let pairs = [
        (adreno(false), adreno(true)),
        (dead, gpu_counter("a", 140, |_| 1.0)),
        (slivers, database(|database| database.steps(2))),
    ];
    let errors = |report: Report| -> Vec<_> {
        let failed = report.results.into_iter().filter(|result| result.status == Status::Fail);
        failed.filter(|result| result.severity == Severity::Error).map(|result| result.message).collect()
    };
    for (broken, sound) in pairs {
        let alone = errors(by_default(&broken));
        assert!(!alone.is_empty());
        assert_eq!(errors(by_default(tar(&[sound, broken]))), alone);
    }
}

#[test]
fn only_a_table_without_any_value_is_an_error_for_that() {
    let verdict = |row| by_default(format!("Frame,GPUTime,CSBusy\n{row}\n")).verdict;
    assert_eq!(
        ["0,5,nan", "0,nan,5", "0,nan,nan"].map(verdict),
        [Verdict::Pass, Verdict::Warn, Verdict::Fail]
    );
}

#[test]
fn cycles_may_be_summed_over_dies_and_counted_around_a_short_dispatch() {
    let table = "Index,KernelName,BeginNs,EndNs,GRBM_GUI_ACTIVE,SQ_WAVE_CYCLES\n\
                 0,short,10,1010,400000,900000\n1,long,2000,1000002000,17e9,2e13\n";
    assert_eq!(by_default(table).verdict, Verdict::Pass);
}

#[test]
fn a_percentage_in_an_unknown_table_may_be_anything() {
    assert_eq!(by_default("pass,Change (%)\nshadows,-40\nlighting,250\n").verdict, Verdict::Warn);
}

#[test]
fn a_long_collective_is_a_wait_and_any_other_long_kernel_is_work() {
    let straggler = |kernel| {
        let rank = |dur| pytorch([launch(0, 3, 10_000), event("kernel", kernel, 11_000, dur, 1)]);
        let sql = sql_over(tar(&[rank(100), rank(9000)]));
        crate::steps::rows(&sql, "SELECT rank FROM rank_summary WHERE delay_dur > 0").join(" ")
    };
    assert_eq!(["occlusion_cull", "ncclDevKernel", "rcclGenericKernel"].map(straggler), ["1", "0", "0"]);
}

#[test]
fn by_default_only_what_breaks_trust_is_an_error() {
    let both = |count, value: fn(u64) -> f64| {
        [gpu_counter("Clocks / Second", count, value), gpu_counter("GPU % Utilization", count, value)]
            .concat()
    };
    let verdicts = [
        (adreno(true), Verdict::Pass),
        (adreno(false), Verdict::Fail),
        (both(20, |_| 5.0), Verdict::Warn),
        (both(140, |sample| (sample % 50) as f64), Verdict::Warn),
        (amd_smi(Some(65535.0)), Verdict::Warn),
        (amd_smi(None), Verdict::Warn),
    ];
    for (bytes, verdict) in verdicts {
        let report = by_default(bytes);
        assert_eq!((report.verdict, report.count(Status::Error)), (verdict, 0), "{report:#?}");
    }
    let packs: Vec<_> = by_default(adreno(true)).packs.into_iter().map(|pack| pack.name).collect();
    assert_eq!(packs, ["integrity", "agi-adreno", "roctx"]);
}
