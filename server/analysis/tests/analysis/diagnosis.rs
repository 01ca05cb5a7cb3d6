//! The tables `operator`, `collective`, `critical_path` and `allocation`.

use crate::sql_over;
use crate::steps::rows;
use tracedock_analysis::Sql;
use tracedock_testkit::{Bottleneck, Recorder, job, parallel_program, program};

/// The FLOPs and bytes of one call. `inputs` has each one's shape, type and value as PyTorch writes them.
fn cost(name: &str, inputs: &[(&str, &str, &str)]) -> String {
    let shapes: Vec<_> = inputs.iter().map(|input| input.0).collect();
    let types: Vec<_> = inputs.iter().map(|input| input.1).collect();
    let values: Vec<_> = inputs.iter().map(|input| input.2).collect();
    let args = format!(
        r#""Input Dims": [{}], "Input type": {types:?}, "Concrete Inputs": {values:?}"#,
        shapes.join(", ")
    );
    let mut run = Recorder::default();
    run.operator_with(name, &args, |run| run.launch("kernel", 10.0));
    rows(&sql_over(run.to_json()), "SELECT CAST(flops AS INT), bytes FROM operator").join(" ")
}

fn half(shape: &str) -> (&str, &str, &str) {
    (shape, "c10::Half", "")
}

fn scalar(value: &str) -> (&str, &str, &str) {
    ("[]", "Scalar", value)
}

#[test]
fn a_matrix_product_counts_a_multiply_and_an_add() {
    assert_eq!(cost("aten::mm", &[half("[2, 3]"), half("[3, 5]")]), "60|62");
    assert_eq!(cost("aten::addmm", &[half("[5]"), half("[2, 3]"), half("[3, 5]"), scalar("1")]), "60|72");
    assert_eq!(cost("aten::bmm", &[half("[7, 2, 3]"), half("[7, 3, 5]")]), "420|434");
}

#[test]
fn a_convolution_counts_its_outputs_and_the_gradients_that_are_wanted() {
    let [image, weight, output] = ["[2, 4, 8, 8]", "[6, 4, 3, 3]", "[2, 6, 4, 4]"].map(half);
    let [one, two] = ["[1, 1]", "[2, 2]"].map(scalar);
    assert_eq!(cost("aten::cudnn_convolution", &[image, weight, one, two, one]), "13824|1840");
    assert_eq!(cost("aten::miopen_convolution", &[image, weight, scalar(""), one, two, one]), "13824|1840");
    let backward = |wanted| {
        let inputs = [
            output,
            image,
            weight,
            scalar("[0]"),
            two,
            one,
            one,
            scalar("False"),
            one,
            scalar("1"),
            scalar(wanted),
        ];
        cost("aten::convolution_backward", &inputs)
    };
    assert_eq!(
        [backward("[True, True, False]"), backward("[False, True, False]")],
        ["27648|3296", "13824|2272"]
    );
}

#[test]
fn causal_attention_counts_half_and_its_backward_pass_two_and_a_half_times_that() {
    let tensor = half("[2, 16, 4, 8]");
    let attention = |name, tensors: usize, scalars: usize, is_causal| {
        cost(name, &[vec![tensor; tensors], vec![scalar(""); scalars], vec![scalar(is_causal)]].concat())
    };
    assert_eq!(attention("aten::_flash_attention_forward", 3, 5, "False"), "65536|8192");
    assert_eq!(attention("aten::_flash_attention_forward", 3, 5, "True"), "32768|8192");
    assert_eq!(attention("aten::_flash_attention_backward", 5, 6, "True"), "81920|16384");
}

#[test]
fn what_is_not_known_of_an_operator_is_null() {
    assert_eq!(cost("aten::add", &[half("[4, 8]"), ("[8]", "float", ""), scalar("1")]), "|224");
    assert_eq!(cost("my::operator", &[half("[4, 8]")]), "|");
    assert_eq!(cost("aten::mm", &[]), "|");
    assert_eq!(cost("aten::mm", &[half("[1e300, 1e300]"), half("[]")]), format!("{0}|{0}", i64::MAX));
}

#[test]
fn work_counts_for_the_innermost_operator_around_its_launch() {
    let mut run = Recorder::default();
    run.operator("aten::linear", &[], "float", |run| {
        run.operator("aten::addmm", &[&[8]], "float", |run| {
            run.launch("gemm", 100.0);
            run.operator("aten::copy_", &[], "float", |run| run.launch("elementwise_kernel", 7.0));
            run.launch("splitKreduce_kernel", 20.0);
        });
    });
    run.launch("reduce_kernel", 3.0);
    let sql = sql_over(run.to_json());
    assert_eq!(
        rows(&sql, "SELECT name, shapes, dtype, gpu_dur FROM operator ORDER BY 1"),
        ["aten::addmm|[[8]]|float|120000", "aten::copy_|||7000"]
    );
    assert_eq!(
        rows(&sql, "SELECT category, count, gpu_dur FROM category_summary"),
        ["matrix_product|2|120000", "elementwise|1|7000", "reduction|1|3000"]
    );
}

/// Each rank has the name of its group, the time at which it comes, and how far its clock is ahead.
fn meeting(ranks: &[(&str, f64, f64)]) -> Sql {
    let rank = |(number, (group, arrival, skew)): (u32, &(&str, f64, f64))| {
        let last = ranks.iter().filter(|other| other.0 == *group).map(|other| other.1).fold(0.0, f64::max);
        let mut run = Recorder::of_rank(number, ranks.len() as u32);
        run.now += skew;
        run.steps(1, |run, _| {
            let start = run.now;
            run.range("prepare", |run| run.now += arrival);
            run.collective(("allreduce", group), 2, start + last + 1005.0);
            run.synchronise();
        })
    };
    sql_over(job((0..).zip(ranks).map(rank)))
}

#[test]
fn collectives_are_matched_within_their_group_without_a_common_clock() {
    let sql = meeting(&[("a", 1000.0, 0.0), ("b", 9000.0, 0.0), ("a", 4000.0, 7e6), ("b", 2000.0, 0.0)]);
    assert_eq!(
        rows(
            &sql,
            "SELECT rank, number, name, bytes, bus_bytes, group_size, wait_dur, last_rank FROM collective ORDER BY 1"
        ),
        [
            "0|0|allreduce|4000000|4000000|2|3000000|2",
            "1|1|allreduce|4000000|4000000|2|0|1",
            "2|0|allreduce|4000000|4000000|2|0|2",
            "3|1|allreduce|4000000|4000000|2|7000000|1"
        ]
    );
}

#[test]
fn collectives_that_cannot_be_matched_have_no_wait() {
    let rank = |number, operation, count| {
        Recorder::of_rank(number, 2).steps(1, |run, _| {
            for _ in 0..count {
                run.collective(
                    (operation, "0"),
                    2,
                    run.now.max(run.gpu_free_at) + 100.0 * f64::from(number + 1),
                );
            }
        })
    };
    let waits = |ranks: Vec<Recorder>| {
        rows(&sql_over(job(ranks)), "SELECT count(*), count(wait_dur) FROM collective")
    };
    assert_eq!(waits(vec![rank(0, "allreduce", 2), rank(1, "allreduce", 2)]), ["4|4"]);
    assert_eq!(waits(vec![rank(0, "allreduce", 2), rank(1, "allreduce", 3)]), ["5|0"]);
    assert_eq!(waits(vec![rank(0, "send", 1), rank(1, "send", 1)]), ["2|0"]);
    assert_eq!(waits(vec![rank(0, "allreduce", 1)]), ["1|0"]);
}

/// The longer parts of the path, in whole milliseconds.
fn path(sql: &Sql) -> Vec<String> {
    let query = "SELECT rank, cause, (SELECT name FROM slice WHERE id = range_id), CAST(round(sum(dur) / 1e6) AS INT) AS ms
        FROM critical_path GROUP BY 1, 2, 3 HAVING ms > 0 ORDER BY min(ts)";
    rows(sql, query)
}

#[test]
fn the_path_follows_a_collective_to_the_rank_that_came_last_whatever_its_clock_says() {
    for skew in [0.0, -900.0, 7e6] {
        let sql = meeting(&[("a", 1000.0, 1000.0 + skew), ("a", 9000.0, 1000.0)]);
        let longest =
            rows(&sql, "SELECT rank, cause, dur / 1000000 FROM critical_path ORDER BY dur DESC LIMIT 1");
        assert_eq!(longest, ["1|host|9"], "{skew}");
    }
}

#[test]
fn the_path_leaves_out_work_that_ran_beside_longer_work() {
    let run = Recorder::default().steps(1, |run, _| {
        run.range("prepare", |run| run.now += 2000.0);
        run.range("long", |run| run.launch("a", 9000.0));
        let long_end = std::mem::take(&mut run.gpu_free_at);
        run.stream = 8;
        run.range("short", |run| run.launch("b", 4000.0));
        run.range("hidden", |run| run.now += 3000.0);
        // The second stream waits for an event of the first.
        run.gpu_free_at = long_end;
        run.range("after", |run| run.upload(false, 5000.0));
        run.synchronise();
        run.range("log", |run| run.now += 1000.0);
    });
    assert_eq!(
        path(&sql_over(run.to_json())),
        ["|host|prepare|2", "|compute|long|9", "|copy|after|5", "|host|log|1"]
    );
}

#[test]
fn the_path_covers_the_steps_without_overlap_or_gap() {
    use Bottleneck::{PageableCopy, Recompile, SlowHost, Synchronises, TinyKernels};
    let captures = [
        program(&[]).to_json(),
        program(&[Synchronises, PageableCopy, Recompile, TinyKernels]).to_json(),
        parallel_program(&[&[], &[SlowHost], &[Recompile]], 300.0),
        tracedock_testkit::training(),
    ];
    for bytes in captures {
        let query = "SELECT sum(ts != previous_end), min(ts) = (SELECT min(ts) FROM step),
              max(ts + dur) = (SELECT max(ts + dur) FROM step), sum(dur) = (SELECT sum(dur) FROM critical_path_summary)
            FROM (SELECT ts, dur, lag(ts + dur) OVER (ORDER BY ts) AS previous_end FROM critical_path)";
        assert_eq!(rows(&sql_over(bytes), query), ["0|1|1|1"]);
    }
}

#[test]
fn a_block_belongs_to_the_operator_that_needed_it() {
    let blocks = |planted| {
        let query = "SELECT name, bytes, allocation.dur, count(*) FROM allocation JOIN slice ON id = slice_id GROUP BY 1, 2, 3";
        rows(&sql_over(program(planted).to_json()), query)
    };
    assert_eq!(blocks(&[]), ["aten::addmm|268435456|9000|6"]);
    assert_eq!(blocks(&[Bottleneck::Leak]), ["aten::addmm|268435456|-1|6"]);
}

#[test]
fn a_block_that_is_freed_in_the_tick_in_which_it_was_taken_is_not_kept() {
    let mut run = Recorder::default();
    run.allocate(64, 512);
    run.now -= 2.0;
    run.allocate(64, -512);
    // This one was taken before the recording.
    run.allocate(4096, -1024);
    assert_eq!(rows(&sql_over(run.to_json()), "SELECT bytes, dur FROM allocation"), ["512|0"]);
}

#[test]
fn shapes_read_the_same_however_the_file_is_spaced() {
    let trace: serde_json::Value = serde_json::from_slice(&program(&[]).to_json()).unwrap();
    for text in [format!("{trace}"), format!("{trace:#}")] {
        let shapes = rows(&sql_over(text), "SELECT DISTINCT shapes FROM operator WHERE name = 'aten::gelu'");
        assert_eq!(shapes, ["[[16384, 1024]]"]);
    }
}

#[test]
fn pytorchs_ranges_in_another_profilers_capture_are_operators() {
    let database = crate::captures::database(|database| {
        database.range("aten::mm", 10..100)?;
        database.call("hipLaunchKernel", 20..30, 1)?;
        database.kernel("Cijk_Ailk_Bljk_BBS", 50..450, 1)
    });
    let operators = rows(&sql_over(database), "SELECT name, shapes, gpu_dur, flops, category FROM operator");
    assert_eq!(operators, ["aten::mm||400||matrix_product"]);
}
