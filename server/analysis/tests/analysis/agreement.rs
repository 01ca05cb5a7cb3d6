//! SQL, the panels, comparisons and trends all give the same steps and totals.

use crate::sql_over;
use tracedock_analysis::compare::{self, Options, StepChoice};
use tracedock_analysis::{Sql, insight};
use tracedock_shared::compare::Metric;
use tracedock_testkit::samples;

fn number(sql: &Sql, statement: &str) -> Option<f64> {
    sql.rows(statement).unwrap()[0][0].as_f64()
}

fn on_slowest_rank(sql: &Sql, value: &str) -> Option<f64> {
    number(sql, &format!("SELECT max(value) FROM (SELECT {value} AS value FROM step GROUP BY track_id)"))
}

#[track_caller]
fn assert_same(sample: &str, what: &str, values: &[Option<f64>]) {
    let rounded: Vec<_> = values.iter().map(|value| value.map(|value| format!("{value:.3}"))).collect();
    assert!(rounded.iter().all(|value| *value == rounded[0]), "{what} of {sample}: {values:?}");
}

#[test]
fn every_reader_gives_the_same_steps_and_totals_on_every_sample() {
    let mut with_steps = 0;
    for (name, bytes) in samples() {
        let sql = sql_over(bytes);
        let capture = sql.capture();
        let summaries = [compare::summarise(capture, &StepChoice::default()).unwrap()];
        let comparison = compare::compare(&summaries, &summaries, Options::default());
        let for_trends = compare::summarise(capture, &StepChoice { step: None, skips_calls: true }).unwrap();
        let metrics = compare::trend_metrics(capture, &for_trends).unwrap();
        let in_trend = |key: &str| metrics.iter().find(|metric| metric.key == key).map(|metric| metric.value);
        let compared = |metric| {
            let mut totals = comparison.changes.iter().filter(|change| change.subject.is_total());
            totals.find(|change| change.subject.metric == metric)?.baseline
        };
        let ranks = insight::ranks(capture).unwrap();
        let in_panel = |value: &dyn Fn(&tracedock_shared::compare::Rank) -> f64| {
            ranks.iter().map(value).reduce(f64::max)
        };

        let gpus = insight::overview(capture, None).unwrap().gpus;
        let busy_shares: Vec<_> = gpus
            .iter()
            .filter(|gpu| gpu.has_worked)
            .map(|gpu| 100.0 * gpu.busy as f64 / gpu.active.max(1) as f64)
            .collect();
        let busy_in_panel =
            busy_shares.iter().map(|share| share / busy_shares.len() as f64).reduce(|a, b| a + b);
        let busy_in_sql =
            number(&sql, "SELECT avg(100.0 * busy_dur / max(end_ts - start_ts, 1)) FROM gpu_summary");
        assert_same(&name, "the busy share", &[busy_in_sql, busy_in_panel, in_trend("total:busy_share:")]);
        let all_work =
            "SELECT sum(dur) FROM slice WHERE kind IN ('kernel', 'copy', 'render_stage') AND dur >= 0";
        assert_same(
            &name,
            "all GPU time",
            &[number(&sql, all_work), number(&sql, "SELECT sum(gpu_dur) FROM rank_summary")],
        );

        let run = &comparison.baseline[0];
        let steps = on_slowest_rank(&sql, "count(*)");
        // The frames of a counter table have no times, and so are no steps on a timeline.
        let is_stepped = run.step.is_some() && capture.manifest().bounds.is_some();
        let steps_compared = if is_stepped { Some(run.step_count as f64) } else { None };
        assert_same(&name, "the steps", &[steps, in_panel(&|rank| rank.step_count as f64), steps_compared]);
        if steps.is_none() {
            continue;
        }
        with_steps += 1;
        let step_time = on_slowest_rank(&sql, "avg(wall_dur)");
        assert_same(
            &name,
            "step time",
            &[
                step_time,
                in_panel(&|rank| rank.step_time),
                compared(Metric::StepTime),
                in_trend("total:step_time:"),
            ],
        );
        let gpu_time = on_slowest_rank(&sql, "avg(gpu_dur)");
        let gpu_time_in_panel = in_panel(&|rank| {
            rank.steps.iter().map(|step| (step.compute + step.collectives) as f64).sum::<f64>()
                / rank.step_count as f64
        });
        assert_same(
            &name,
            "GPU time",
            &[
                gpu_time,
                gpu_time_in_panel.filter(|time| *time > 0.0),
                compared(Metric::GpuTime),
                in_trend("total:gpu_time:"),
            ],
        );
    }
    assert!(with_steps >= 10, "only {with_steps} samples have steps");
}
