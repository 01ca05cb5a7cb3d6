//! What limits kernels and draws, and the counters that users derive.

use crate::builtin_packs::{Case, by_default};
use crate::captures::trace;
use crate::compare_guards::{between, total};
use crate::sql_over;
use serde_json::{Value, json};
use tracedock_analysis::insight;
use tracedock_analysis::timeline::outline;
use tracedock_shared::api::DerivedCounter;
use tracedock_shared::compare::Metric;
use tracedock_shared::insight::Scope;
use tracedock_shared::report::Status;
use tracedock_testkit::android::steady_counters;
use tracedock_testkit::counters::{
    AGENTS, CHASE, DRAWS, GEMM, Kernel, TRIAD, byte_counters, flop_counters, pass, two_passes,
};
use tracedock_testkit::{indexed, rocpd, tar};

fn rows(bytes: impl AsRef<[u8]>, sql: &str) -> Value {
    json!(sql_over(bytes).rows(sql).unwrap())
}

fn with_agents(table: &str) -> Vec<u8> {
    tar(&[("1_agent_info.csv", AGENTS.as_bytes()), ("1_counter_collection.csv", table.as_bytes())])
}

pub fn failing_cases() -> Vec<Case> {
    vec![
        (
            "kernels-reach-a-peak",
            two_passes(&[TRIAD, CHASE]),
            "chase is bound by neither memory nor compute: it reaches under 0.1% of the compute peak (64 GFLOP/s) and 1.0% of the \
             memory peak (49.4 GiB/s). Its grid fills 12% of the GPU. Tuning could save at most 1.98 ms of its 2 ms.",
        ),
        (
            "bounds-can-be-told",
            with_agents(&pass(1, &[CHASE], byte_counters)),
            "What bounds chase cannot be told, since its FLOPs were not counted",
        ),
    ]
}

#[test]
fn the_passes_of_a_run_are_joined_and_held_against_the_devices_peaks() {
    let sql = "SELECT sample, name, dur, flops, bytes, bound, round(compute_percent), round(memory_percent), l2_hit_percent FROM roofline";

    assert_eq!(
        rows(two_passes(&[TRIAD, GEMM, CHASE]), sql),
        json!([
            [0, "triad", 1_000_000, 1.28e9, 4.24e9, "memory", 1.0, 80.0, 25.0],
            [1, "gemm", 1_000_000, 784.44e9, 0.53e9, "compute", 60.0, 10.0, 25.0],
            [2, "chase", 2_000_000, 128e6, 106e6, "latency", 0.0, 1.0, 25.0],
        ])
    );
}

#[test]
fn a_runs_kernels_are_slices_once_however_many_passes_it_has() {
    let sql = "SELECT count(*), sum(dur), (SELECT count(*) FROM gpu), (SELECT count(pass_of) FROM source) FROM slice WHERE kind = 'kernel'";
    assert_eq!(rows(two_passes(&[TRIAD, CHASE]), sql), json!([[2, 3_000_000, 1, 1]]));

    let database = |counter| {
        rocpd(|database| database.measure(database.kernel("copy", 1000..3000, 0)?, counter, 64.0).map(drop))
            .unwrap()
    };
    let folder = tar(&[("pmc_1/a.db", &database("FETCH_SIZE")), ("pmc_2/a.db", &database("WRITE_SIZE"))]);
    assert_eq!(rows(&folder, sql), json!([[1, 2000, 1, 1]]));
    assert_eq!(rows(&folder, "SELECT bytes FROM roofline"), json!([[131_072.0]]));
}

#[test]
fn a_run_with_no_times_takes_those_of_a_table_beside_it() {
    let counted = "Index,KernelName,gpu-id,FETCH_SIZE\n0,fill,2,1\n1,copy,2,-8\n2,copy,2,9\n";
    let timed =
        "Index,KernelName,gpu-id,BeginNs,EndNs\n0,fill,2,1001,1101\n1,copy,2,2001,2201\n2,copy,2,3001,3301\n";
    let folder = tar(&[("bytes.csv", counted.as_bytes()), ("results.csv", timed.as_bytes())]);

    assert_eq!(
        rows(folder, "SELECT name, dur, bytes FROM roofline"),
        json!([["fill", 100, 1024.0], ["copy", 300, 9216.0]])
    );
}

#[test]
fn rocprof_computes_log_lists_and_idle_passes_are_no_faults() {
    let table = |counter: &str, value, start| {
        format!("Index,KernelName,gpu-id,{counter},BeginNs,EndNs\n0,copy,2,{value},{start}001,{start}901\n")
    };
    let log = "Omniperf version: 2.0.1\n|-> SQ_WAVES, GRBM_COUNT, SQ_INSTS\n|-> collected\n|-> generating\n|-> done\n";
    let report = by_default(tar(&[
        ("run/SQ_INST_LEVEL_LDS.csv", table("SQ_INSTS_LDS", 0, 1).as_bytes()),
        ("run/SQ_LEVEL_WAVES.csv", table("SQ_WAVES", 512, 5).as_bytes()),
        ("run/log.txt", log.as_bytes()),
        ("run/saved_analysis/101.csv", b"Info\ncopy\n"),
        ("run/saved_analysis/2001.csv", b"Index,KernelName,gpu-id\n0,copy,2\n"),
    ]));

    let faults = report.results.iter().filter(|result| result.is_finding() && !result.is_advice());
    assert_eq!(faults.map(|result| &result.message).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn ranks_other_programs_and_other_sizes_are_no_passes() {
    let counted = |second: String| {
        let first = pass(1, &[TRIAD, GEMM], flop_counters);
        let files = [
            ("a/1_counter_collection.csv", first.as_bytes()),
            ("b/2_counter_collection.csv", second.as_bytes()),
        ];
        rows(tar(&files), "SELECT count(*), sum(is_complete) FROM roofline")
    };

    assert_eq!(counted(pass(2, &[GEMM, TRIAD], byte_counters)), json!([[2, 2]]));
    assert_eq!(counted(pass(2, &[TRIAD], byte_counters)), json!([[2, 1]]));
    let by_axis = pass(2, &[TRIAD, GEMM], byte_counters)
        .replace("Process_Id,Grid_Size", "Process_Id,Grid_Size_X")
        .replace("Queue_Id", "Grid_Size_Y");
    assert_eq!(counted(by_axis), json!([[2, 2]]));
    assert_eq!(counted(pass(2, &[TRIAD, GEMM], flop_counters)), json!([[4, 0]]));
    assert_eq!(counted(pass(2, &[TRIAD, CHASE], byte_counters)), json!([[4, 0]]));
    assert_eq!(counted(pass(2, &[Kernel { waves: 5e5, ..TRIAD }, GEMM], byte_counters)), json!([[4, 0]]));
}

#[test]
fn no_bound_is_claimed_where_the_counters_cannot_tell() {
    let sql = "SELECT bound, room_dur IS NULL FROM roofline";
    let bytes_alone = pass(1, &[TRIAD, CHASE], byte_counters);

    assert_eq!(rows(with_agents(&bytes_alone), sql), json!([["memory", 0], [null, 1]]));
    assert_eq!(rows(&bytes_alone, sql), json!([[null, 1], [null, 1]]));
}

#[test]
fn rocprof_computes_system_file_names_the_device_by_its_chip() {
    let table = "Index,KernelName,gpu-id,TCC_EA_RDREQ_sum,TCC_EA_RDREQ_32B_sum,BeginNs,EndNs\n0,copy,2,20480,0,1001,2001\n";
    let system = "workload_name,gpu_soc,numCU,name\ncopy,gfx90a,110,mi200\n";
    let folder = tar(&[("run/pmc_perf.csv", table.as_bytes()), ("run/sysinfo.csv", system.as_bytes())]);

    assert_eq!(
        rows(folder, "SELECT bytes, round(memory_percent), bound FROM roofline"),
        json!([[1_310_720.0, 80.0, "memory"]])
    );
}

#[test]
fn nsight_computes_percentages_are_read_as_it_reads_them() {
    let mut table = "ID,Process ID,Process Name,Host Name,Kernel Name,gpu__time_duration.sum,\
        sm__throughput.avg.pct_of_peak_sustained_elapsed,gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed,\
        launch__waves_per_multiprocessor\n,,,,,us,%,%,\n".to_owned();
    for (id, kernel) in ["a,100,35,71,9", "b,100,98,1,9", "c,100,65,70,9", "d,100,1,1,0.1"].iter().enumerate()
    {
        table += &format!("{id},7,app,host,{kernel}\n");
    }

    assert_eq!(
        rows(table, "SELECT name, bound, symptom FROM kernel_summary ORDER BY 1"),
        json!([
            ["a", "memory", null],
            ["b", "compute", null],
            ["c", null, null],
            ["d", "latency", "small_grid"]
        ])
    );
}

#[test]
fn kernels_are_ranked_by_what_tuning_could_gain_and_their_points_lead_to_dispatches() {
    let capture = indexed(two_passes(&[TRIAD, TRIAD, TRIAD, GEMM, CHASE])).unwrap();

    let kernels = insight::kernels(&capture, 10, true).unwrap();

    let ranked: Vec<_> = kernels
        .rows
        .iter()
        .map(|row| (row.kernel.label.text.as_str(), row.count, row.room_dur.unwrap() / 10_000))
        .collect();
    assert_eq!(ranked, [("chase", 1, 197), ("gemm", 1, 29), ("triad", 3, 17)]);
    assert_eq!(
        kernels.points.iter().map(|point| point.place.dur).collect::<Vec<_>>(),
        [2_000_000, 1_000_000, 1_000_000].map(Some)
    );
    assert_eq!(
        kernels.roofs.iter().map(|roof| roof.title.as_str()).collect::<Vec<_>>(),
        ["fp32 vector", "bf16 matrix"]
    );
}

#[test]
fn a_counter_run_is_not_asked_why_its_gpu_is_idle() {
    let report = by_default(two_passes(&[TRIAD; 8]));

    let evaluated =
        report.results.iter().filter(|result| result.pack == "advice" && result.status != Status::Skip);
    let rules: Vec<_> = evaluated.map(|result| result.rule.as_str()).collect();
    assert_eq!(rules, ["kernels-reach-a-peak", "what-bounds-the-kernels", "bounds-can-be-told"]);
}

#[test]
fn draws_are_ranked_per_frame_with_the_counters_that_name_their_stage() {
    let costs = insight::draw_costs(&indexed(DRAWS).unwrap(), 10).unwrap();

    assert_eq!((costs.frame_count, costs.draw_count, costs.dur), (2, 4, 2_000_000));
    let rows = costs.rows.iter().map(|row| {
        format!("{} {} {}: {}", row.draw.label.text, row.dur, costs.stages[row.stage].title, row.reason)
    });
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            "Sample 1 1200000 Pixel shader: PSBusy 84%, VsGsBusy 15%, TexUnitBusy 41%",
            "Sample 2 500000 Texture unit: TexUnitBusy 88%, PSBusy 95%",
            "Sample 0 200000 Vertex shader: VsGsBusy 91%, PSBusy 30%, TexUnitBusy 10%",
            "Sample 3 100000 Not known: ",
        ]
    );
}

#[test]
fn a_stage_that_only_waits_is_not_the_limit() {
    let stage = |counters: &str, values: &str| {
        rows(format!("EID,GPUTime (µs),{counters}\n17,2.5,{values}\n"), "SELECT name, dur, stage FROM draw")
    };
    let limited_by = |stage: Option<&str>| json!([["EID 17", 2500, stage]]);

    assert_eq!(stage("VsGsBusy,PSBusy", "99,97"), limited_by(Some("pixel_shader")));
    assert_eq!(
        stage("VsGsBusy,PSBusy,PrimitiveAssemblyBusy,PAStalledOnRasterizer", "99,80,95,70"),
        limited_by(Some("pixel_shader"))
    );
    assert_eq!(
        stage("VsGsBusy,PSBusy,PrimitiveAssemblyBusy,PAStalledOnRasterizer", "99,20,95,1"),
        limited_by(Some("primitive_assembly"))
    );
    assert_eq!(stage("VsGsBusy,PSBusy,PSExportStalls", "20,97,60"), limited_by(Some("output")));
    assert_eq!(stage("VsGsBusy,CSBusy", "99,0"), limited_by(None));
}

#[test]
fn counters_know_their_block_and_their_instances_and_the_key_ones_come_first() {
    let outline = outline(&indexed(two_passes(&[TRIAD, GEMM])).unwrap()).unwrap();

    assert_eq!(outline.measured[0].name, "SQ_WAVES");
    let instance =
        outline.measured.iter().find(|track| track.name == "TCC_HIT[1]").unwrap().counter.clone().unwrap();
    assert_eq!(
        (instance.block.as_deref(), instance.instance_of.as_deref(), instance.is_key),
        (Some("L2 cache"), Some("TCC_HIT"), false)
    );
}

fn derived(name: &str, formula: &str) -> DerivedCounter {
    DerivedCounter { name: name.to_owned(), formula: formula.to_owned(), unit: String::new() }
}

#[test]
fn a_formula_reads_across_passes_and_says_what_a_capture_lacks() {
    let capture = indexed(two_passes(&[CHASE, TRIAD])).unwrap();
    let counters = [
        derived("per wave", "128 * TCC_BUBBLE_sum / SQ_WAVES * dur / 1e6"),
        derived("other", "SQ_WAVES / GPUTime"),
    ];

    let tracks = insight::derived_tracks(&capture, &counters).unwrap();

    assert_eq!(tracks.absent, [("other".to_owned(), "GPUTime".to_owned())]);
    let draws = insight::draws(&capture, &[tracks.measured[0].counter_source()], Some(0), false, 2).unwrap();
    assert_eq!(
        draws.iter().map(|draw| draw.values[0].unwrap().round()).collect::<Vec<_>>(),
        [2120.0, 2_789_474.0]
    );
}

#[test]
fn a_formula_over_time_has_a_mean_and_a_chart() {
    let capture =
        indexed(trace(|trace| steady_counters(trace, &[("% Busy", 40.0), ("Clock", 500.0)]))).unwrap();

    let tracks = insight::derived_tracks(&capture, &[derived("work", r#""% Busy" / 100 * Clock"#)]).unwrap();

    let source = tracks.timed[0].counter_source();
    let metrics = insight::counters(&capture, &Scope::default(), std::slice::from_ref(&source)).unwrap();
    assert_eq!(metrics.iter().map(|own| own.mean).collect::<Vec<_>>(), [40.0, 500.0, 200.0]);
    assert_eq!(
        insight::extents(&capture, &source, &(0..100_000_000), 1).unwrap(),
        [(0.0, 1e8, 200.0, 200.0)]
    );
}

#[test]
fn a_counter_run_is_compared_by_its_kernels_own_time_and_joined_counters() {
    let comparison = between(two_passes(&[TRIAD]), two_passes(&[Kernel { dur: 2_000_000, ..TRIAD }]));

    assert_eq!(total(&comparison, Metric::GpuTime).baseline, Some(1e6));
    let mut metrics = comparison.changes.iter().map(|change| change.subject.metric);
    assert!(metrics.all(|metric| !matches!(metric, Metric::StepTime | Metric::IdleTime)));
    assert!(comparison.changes.iter().any(|change| change.subject.path == ["triad", "TCC_HIT_sum"]));
}
