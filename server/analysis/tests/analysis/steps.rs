//! The derived tables: ranks, steps, and what each GPU did.

use crate::{check, sql_over};
use tracedock_analysis::{Sql, insight, rules};
use tracedock_shared::query::cell_text;
use tracedock_shared::report::Status;
use tracedock_testkit::{Recorder, data_parallel, job, rpd, training};

/// Each row with bars between its cells. NULL is empty.
pub fn rows(sql: &Sql, statement: &str) -> Vec<String> {
    let row_text = |row: &Vec<_>| row.iter().map(cell_text).collect::<Vec<_>>().join("|");
    sql.rows(statement).unwrap().iter().map(row_text).collect()
}

fn advice(sql: &Sql) -> Vec<String> {
    let results = check(sql, rules::builtin("advice").unwrap(), true).results.into_iter();
    results
        .filter(|result| matches!(result.status, Status::Fail | Status::Error))
        .map(|result| result.message)
        .collect()
}

#[test]
fn a_step_that_is_repeated_on_the_gpu_is_no_second_rank() {
    let sql = sql_over(
        Recorder::default()
            .steps(4, |run, _| {
                run.launch("gemm", 400.0);
                run.synchronise();
            })
            .to_json(),
    );

    assert_eq!(
        rows(&sql, "SELECT count(*), rank, avg(wall_dur), avg(gpu_dur) FROM step"),
        ["4||410000.0|400000.0"]
    );
    let ranks = insight::ranks(sql.capture()).unwrap();
    assert_eq!((ranks.len(), ranks[0].delay, ranks[0].steps[0].number.as_str()), (1, None, "6"));
}

#[test]
fn a_step_lasts_until_its_gpu_work_ends_however_far_the_host_runs_ahead() {
    let run = Recorder::default().steps(5, |run, step| {
        run.launch("gemm", 10_000.0);
        run.host("aten::add", 95.0);
        if step == 4 {
            run.synchronise();
        }
    });
    let sql = sql_over(run.to_json());

    assert_eq!(
        rows(&sql, "SELECT dur / 1000, wall_dur / 1000, gpu_dur / 1000 FROM step"),
        ["100|10005|10000", "100|10000|10000", "100|10000|10000", "100|10000|10000", "49610|10005|10000"]
    );
    assert_eq!(advice(&sql), [""; 0], "the last step is no stall");
}

#[test]
fn a_run_with_no_gpu_work_has_no_gpu_time_rather_than_none_spent() {
    let sql = sql_over(Recorder::default().steps(3, |run, _| run.host("aten::add", 50.0)).to_json());
    assert_eq!(
        rows(&sql, "SELECT count(*), sum(wall_dur), sum(gpu_dur), sum(comm_dur) FROM step"),
        ["3|150000||"]
    );
}

fn with_markers(name: fn(usize) -> String) -> Sql {
    let mut run = Recorder::default();
    for index in 0..12 {
        run.range(&name(index), |run| {
            run.launch("gemm", 100.0);
            run.synchronise();
        });
    }
    sql_over(run.to_json())
}

#[test]
fn numbered_iterations_are_steps_and_numbered_layers_are_not() {
    let steps = |name| {
        rows(
            &with_markers(name),
            "SELECT count(*), count(DISTINCT name) FROM step JOIN slice ON id = slice_id",
        )
    };
    assert_eq!(steps(|index| format!("iteration {index}")), ["12|12"]);
    assert_eq!(steps(|index| format!("layer_{index}")), ["0|0"]);
    assert_eq!(
        steps(|index| format!("layer_{}", index % 4)),
        ["2|1"],
        "each pass through the layers is a step"
    );
}

#[test]
fn with_no_marker_a_kernel_that_runs_once_a_round_begins_each_step() {
    let mut run = Recorder::default();
    for _ in 0..12 {
        for (kernel, dur) in [("embed", 100.0), ("gemm", 50.0), ("gemm", 50.0)] {
            run.launch(kernel, dur);
        }
        run.synchronise();
    }
    assert_eq!(
        rows(&sql_over(run.to_json()), "SELECT count(*), max(wall_dur), min(gpu_dur) FROM step"),
        ["11|210000|200000"]
    );
}

#[test]
fn a_kernel_that_repeats_in_one_short_stretch_begins_no_step() {
    let mut run = Recorder::default();
    for (kernel, count) in [("cast", 12), ("fill", 24), ("scale", 36)] {
        (0..count).for_each(|_| run.launch(kernel, 50.0));
    }
    assert_eq!(rows(&sql_over(run.to_json()), "SELECT count(*) FROM step"), ["0"]);
}

#[test]
fn the_straggler_is_the_rank_that_the_others_wait_for() {
    let sql = sql_over(data_parallel(&[500.0, 500.0, 15_500.0, 500.0]));

    assert_eq!(
        rows(&sql, "SELECT rank, step_count, delay_dur FROM rank_summary"),
        ["0|5|", "1|5|", "2|5|15000000", "3|5|"]
    );
    let delays: Vec<_> = insight::ranks(sql.capture()).unwrap().into_iter().map(|rank| rank.delay).collect();
    assert_eq!(delays, [None, None, Some(15_000_000), None]);
    let sentence = "Ranks 0, 1 and 3 wait 15 ms a step for rank 2, which is in load_batch. Without that, a step would take about 3.51 ms, not 18.5 ms.";
    assert!(advice(&sql).contains(&sentence.to_owned()), "{:?}", advice(&sql));
    assert_eq!(
        rows(&sql_over(data_parallel(&[500.0, 520.0, 480.0])), "SELECT count(delay_dur) FROM rank_summary"),
        ["0"]
    );
}

#[test]
fn waiting_in_a_collective_is_kept_apart_from_computing() {
    let sql = sql_over(data_parallel(&[500.0, 15_500.0]));

    assert_eq!(
        rows(
            &sql,
            "SELECT rank, busy_dur / 1000, compute_dur / 1000, comm_dur / 1000, exposed_comm_dur / 1000 FROM gpu JOIN gpu_summary USING (ugpu)"
        ),
        ["0|90000|10000|80000|80000", "1|15000|10000|5000|5000"]
    );
    let gpus = insight::overview(sql.capture(), None).unwrap().gpus;
    assert_eq!(gpus.iter().map(|gpu| gpu.busy - gpu.communicating).collect::<Vec<_>>(), [10_000_000; 2]);
}

#[test]
fn communication_beside_another_kernel_is_not_exposed() {
    let kernel = |name: &str, stream: u32, ts: u32, dur: u32| {
        format!(
            r#"{{"ph": "X", "cat": "kernel", "name": "{name}", "pid": 0, "tid": {stream}, "ts": {ts}, "dur": {dur}}}"#
        )
    };
    let sql = sql_over(crate::captures::pytorch([
        kernel("gemm", 7, 0, 30),
        kernel("rcclKernel", 8, 20, 50),
        kernel("add", 7, 60, 5),
    ]));
    assert_eq!(
        rows(&sql, "SELECT busy_dur, compute_dur, comm_dur, exposed_comm_dur FROM gpu_summary"),
        ["70000|35000|50000|35000"]
    );
}

#[test]
fn ranks_and_groups_are_as_the_files_state_them_and_unused_devices_are_left_out() {
    let sql = sql_over(job(
        [5, 2].map(|rank| Recorder::of_rank(rank, 8).steps(3, |run, _| run.launch("gemm", 9.0)))
    ));

    assert_eq!(rows(&sql, "SELECT gpu_id, rank FROM gpu"), ["0|5", "0|2"]);
    assert_eq!(rows(&sql, "SELECT rank, count(*) FROM step GROUP BY 1"), ["2|3", "5|3"]);
    assert_eq!(
        rows(&sql, "SELECT count(DISTINCT id), count(*), description FROM process_group"),
        ["1|8|default_pg"]
    );
}

#[test]
fn a_gap_is_not_blamed_on_the_profiler_of_another_rank() {
    let rank = |rank: u32| {
        let mut run = Recorder::of_rank(rank, 2);
        run.launch("gemm", 10.0);
        if rank == 0 {
            run.profiler_work(1000.0)
        } else {
            run.host("aten::stack", 1000.0)
        }
        run.launch("gemm", 10.0);
        run
    };
    let sql = sql_over(job([0, 1].map(rank)));
    assert_eq!(
        rows(&sql, "SELECT rank, cause FROM gpu_gap JOIN gpu USING (ugpu) ORDER BY 1"),
        ["0|profiler", "1|late_launch"]
    );
}

#[test]
fn every_call_that_waits_for_the_gpu_is_a_synchronisation() {
    for call in ["hipDeviceSynchronize", "hsa_signal_wait_scacquire", "clFinish", "vkWaitForFences"] {
        let mut run = Recorder::default();
        run.launch("gemm", 1000.0);
        run.wait_in(call);
        run.launch("gemm", 1000.0);
        let sql = sql_over(run.to_json());
        assert_eq!(
            rows(&sql, "SELECT cause, name, role FROM gpu_gap JOIN slice ON id = host_slice_id"),
            [format!("synchronisation|{call}|wait")]
        );
    }
}

#[test]
fn flows_have_kinds() {
    let sql = sql_over(training());
    assert_eq!(
        rows(&sql, "SELECT kind, count(*) FROM flow GROUP BY 1"),
        ["forward_to_backward|4", "launch|16"]
    );
}

#[test]
fn the_working_gpu_of_an_rpd_file_has_its_own_clock_or_none() {
    let clock = "SELECT gpu_id, (SELECT max_value FROM track JOIN counter_summary ON track_id = id WHERE track.ugpu = gpu.ugpu)
                 FROM gpu JOIN gpu_summary USING (ugpu)";
    assert_eq!(rows(&sql_over(rpd(&[1615, 133, 134])), clock), ["0|1615.0"]);
    assert_eq!(rows(&sql_over(rpd(&[1615, 1500, 134])), clock), ["2|"]);
}

#[test]
fn work_that_was_launched_before_the_recording_is_kept_apart() {
    use crate::captures::{event, launch, pytorch};
    let leftover = event("kernel", "earlier", 0, 500, 9999);
    let step = event("user_annotation", "ProfilerStep#1", 5, 100, 0);
    let sql = sql_over(pytorch([leftover, step, launch(10, 500, 200), launch(20, 700, 200)]));

    assert_eq!(
        rows(&sql, "SELECT start_ts, busy_dur, count, leftover_dur FROM gpu_summary"),
        ["500000|400000|2|500000"]
    );
    assert_eq!(rows(&sql, "SELECT gpu_dur, wall_dur FROM step"), ["400000|400000"]);
    let gpu = &insight::overview(sql.capture(), None).unwrap().gpus[0];
    assert_eq!((gpu.busy, gpu.span), (400_000, 400_000), "the GPU never idled");
}

/// Six training steps of 5 ms with no marker around them. Each splits its batch into so many parts.
fn training_without_steps(micro_batches: u32) -> Sql {
    let mut run = Recorder::default();
    for step in 0..6 {
        run.now = 5000.0 * f64::from(step);
        for _ in 0..micro_batches {
            run.range("forward", |run| {
                run.host("aten::mm", 100.0);
                run.launch("gemm", 400.0 / f64::from(micro_batches));
            });
            run.launch("gemm_backward", 800.0 / f64::from(micro_batches));
        }
        run.range("Optimizer.step#AdamW.step", |run| run.launch("adam", 100.0));
    }
    sql_over(run.to_json())
}

#[test]
fn a_marker_around_one_phase_gives_steps_that_last_until_the_next_and_a_micro_batch_is_no_step() {
    let steps = "SELECT name, count(*), avg(wall_dur), avg(gpu_dur) FROM step JOIN slice ON id = slice_id WHERE number > 0";
    assert_eq!(rows(&training_without_steps(1), steps), ["forward|4|5000000.0|1300000.0"]);
    assert_eq!(rows(&training_without_steps(4), steps), ["Optimizer.step#AdamW.step|4|5000000.0|1300000.0"]);
}

#[test]
fn with_no_steps_the_straggler_is_the_rank_that_waits_least() {
    let rank = |rank: u32| {
        let mut run = Recorder::of_rank(rank, 3);
        run.now += if rank == 1 { 9000.0 } else { 0.0 };
        run.all_reduce(12_000.0);
        run
    };
    assert_eq!(
        rows(&sql_over(job([0, 1, 2].map(rank))), "SELECT rank, delay_dur FROM rank_summary WHERE delay_dur"),
        ["1|9000000"]
    );
}

#[test]
fn the_only_listed_device_of_a_rocm_trace_is_the_one_that_works() {
    let trace = r#"{"deviceProperties":[{"id":0,"name":"AMD Instinct MI300X"}],"traceEvents":[
        {"ph":"X","cat":"kernel","name":"gemm","pid":2,"tid":0,"ts":10,"dur":5},
        {"ph":"i","cat":"cpu_instant_event","name":"[memory]","pid":70,"tid":70,"ts":8,
         "args":{"Device Type":1,"Device Id":0,"Total Allocated":512}}]}"#;
    let tracks = "SELECT gpu.name, count(*) FROM gpu JOIN track USING (ugpu) GROUP BY ugpu";
    assert_eq!(rows(&sql_over(trace), tracks), ["AMD Instinct MI300X|2"]);
}

#[test]
fn early_work_on_a_queue_without_launches_is_no_leftover() {
    use crate::captures::{launch, pytorch};
    let copy =
        r#"{"ph":"X","cat":"gpu_memcpy","name":"Memcpy HtoD","pid":0,"tid":99,"ts":0,"dur":30}"#.to_owned();
    let sql = sql_over(pytorch([copy, launch(10, 500, 200), launch(20, 700, 200)]));

    assert_eq!(rows(&sql, "SELECT busy_dur, leftover_dur FROM gpu_summary"), ["430000|0"]);
}

#[test]
fn a_librarys_own_ranges_are_no_steps() {
    let mut run = Recorder::default();
    for _ in 0..4 {
        run.range("sample", |run| run.launch("gemm", 100.0));
        for _ in 0..3 {
            run.range("ncclGroupEnd", |run| run.now += 500.0);
        }
    }
    let names = rows(&sql_over(run.to_json()), "SELECT DISTINCT name FROM step JOIN slice ON id = slice_id");
    assert_eq!(names, ["sample"]);
}
