//! The sections of a summary in words, before they are laid out as text or Markdown.

use super::bottlenecks::{draw_block, frame_block, kernel_block};
use super::{Device, NameTotal, Operator, Summary};
use tracedock_shared::units::{self, counted, grouped};

/// A smaller part of the critical path is not worth its words.
const SMALLEST_SHARE: f64 = 0.005;

pub enum Block {
    /// A title of at most eight letters, and its sentences.
    Lines(&'static str, Vec<String>),
    Findings,
    /// The first column is a name, and the others are numbers.
    Table(Vec<&'static str>, Vec<Vec<String>>),
}

/// In the order in which they are shown. A block with no lines or rows is left out.
pub fn blocks(summary: &Summary) -> Vec<Block> {
    let mut all = vec![
        devices(summary),
        time(summary),
        frame_block(summary.frames.as_ref()),
        Block::Findings,
        kernel_block(&summary.kernel_bounds),
        draw_block(&summary.draws),
        operators(&summary.operators),
        totals(
            [if summary.is_graphics { "Top render stages" } else { "Top kernels" }, "GPU time"],
            &summary.kernels,
        ),
        totals(["Top slices", "Self time"], &summary.slices),
    ];
    all.iter_mut().for_each(drop_empty_columns);
    all.retain(|block| match block {
        Block::Lines(_, lines) => !lines.is_empty(),
        Block::Findings => !summary.findings.is_empty(),
        Block::Table(_, rows) => !rows.is_empty(),
    });
    all
}

fn drop_empty_columns(block: &mut Block) {
    let Block::Table(headings, rows) = block else { return };
    for column in (1..headings.len()).rev() {
        if rows.iter().all(|row| row[column].is_empty()) {
            headings.remove(column);
            rows.iter_mut().for_each(|row| drop(row.remove(column)));
        }
    }
}

pub fn duration(ns: i64) -> String {
    units::duration(ns as f64)
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// For example `chrome-json, 1.2 s, 3,400 slices`.
pub fn contents(summary: &Summary) -> String {
    let counts = [
        (summary.slice_count, "slice"),
        (summary.sample_count, "sample"),
        (summary.counter_count as u64, "counter"),
    ];
    let mut parts = vec![summary.format.clone()];
    parts.extend(summary.duration_ns.map(duration));
    parts
        .extend(counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)));
    parts.join(", ")
}

pub fn omitted_findings(summary: &Summary) -> Option<String> {
    let count = summary.omitted_findings as u64;
    let place = if summary.url.is_some() { "The report has all" } else { "`tracedock check` lists all" };
    (count > 0).then(|| format!("And {}. {place}.", counted(count, "more finding")))
}

fn device(device: &Device) -> String {
    let share = |part| units::share(part, device.span_ns);
    let name = &device.name;
    if device.communication_ns > 0 {
        let working = share(device.busy_ns - device.communication_ns);
        format!("{name}: {working} working, {} in collectives alone", share(device.communication_ns))
    } else if device.active_ns < device.span_ns / 10 * 9 {
        let when_active = units::share(device.busy_ns, device.active_ns);
        format!("{name}: {} busy; {when_active} from its first work to its last", share(device.busy_ns))
    } else {
        format!("{name}: {} busy", share(device.busy_ns))
    }
}

fn devices(summary: &Summary) -> Block {
    let mut lines: Vec<_> = summary.hardware.iter().cloned().collect();
    lines.extend(summary.devices.iter().map(device));
    if summary.omitted_devices > 0 {
        lines.push(format!("And {}.", counted(summary.omitted_devices as u64, "more GPU")));
    }
    Block::Lines("Devices", lines)
}

fn time(summary: &Summary) -> Block {
    let mut lines = Vec::new();
    if let Some(step) = &summary.step {
        let mut line = format!("A step takes {}", duration(step.mean_ns));
        if step.rank_count > 1 {
            line += &format!(" on the slowest of {} ranks", step.rank_count);
        }
        line += &match step.count {
            1 => ". Only one was recorded.".to_owned(),
            count => format!(", as the mean of {}.", grouped(count as i64)),
        };
        let covered = step.mean_ns.saturating_mul(step.count as i64);
        if let Some(whole) = summary.duration_ns
            && covered < whole / 2
        {
            line += &format!(" Steps cover only {} of the capture.", units::share(covered, whole));
        }
        line.extend(step.straggler.iter().map(|rank| format!(" {rank} is a straggler.")));
        lines.push(line);
    }
    lines.extend(summary.bound.clone());
    let notable = summary.critical_path.iter().filter(|part| part.share >= SMALLEST_SHARE);
    let parts: Vec<_> = notable.map(|part| format!("{} {}", part.cause, percent(part.share))).collect();
    if !parts.is_empty() {
        lines.push(format!("Critical path: {}", parts.join(" · ")));
    }
    Block::Lines("Time", lines)
}

fn operators(operators: &[Operator]) -> Block {
    let row = |operator: &Operator| {
        let mut name = operator.name.clone();
        name.extend(operator.dtype.iter().map(|dtype| format!(" ({})", dtype.trim_start_matches("c10::"))));
        name.extend(operator.shapes.iter().map(|shapes| format!(" {shapes}")));
        let peak = operator.of_peak.zip(operator.bound.as_ref());
        let peak = peak.map_or(String::new(), |(share, bound)| format!("{bound} {:.0}%", 100.0 * share));
        vec![name, grouped(operator.count as i64), duration(operator.gpu_ns), percent(operator.share), peak]
    };
    let headings = vec!["Top operators", "Calls", "GPU time", "Share", "Of peak"];
    Block::Table(headings, operators.iter().map(row).collect())
}

fn totals([title, time]: [&'static str; 2], totals: &[NameTotal]) -> Block {
    let row = |total: &NameTotal| {
        vec![total.name.clone(), grouped(total.count as i64), duration(total.dur_ns), percent(total.share)]
    };
    Block::Table(vec![title, "Count", time, "Share"], totals.iter().map(row).collect())
}
