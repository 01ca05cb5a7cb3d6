//! A summary's sections on what counters and frames say.

use super::blocks::{Block, duration, percent};
use super::gather::{name, rounded, share};
use schemars::JsonSchema;
use serde::Serialize;
use tracedock_shared::bottlenecks::{self as replies, DrawCosts, DrawRow, FRAME_PERCENTILES, KernelRow};
use tracedock_shared::units::{counted, grouped};

#[derive(Clone, Serialize, JsonSchema)]
pub struct KernelBound {
    pub name: String,
    pub count: u64,
    pub dur_ns: Option<i64>,
    /// The most that tuning could save.
    pub room_ns: Option<i64>,
    /// `compute`, `memory` or `neither`. Null where the counters cannot tell.
    pub bound: Option<String>,
    /// From 0 to 1.
    pub of_compute_peak: Option<f64>,
    pub of_memory_peak: Option<f64>,
    /// Some FLOPs or bytes were not counted, so those shares may be higher.
    pub has_lower_limits: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Draw {
    pub name: String,
    /// The mean over the frames.
    pub dur_ns: i64,
    /// Of the frame's time.
    pub share: f64,
    /// The stage that limits it, where the counters can tell.
    pub limit: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Frames {
    pub app: String,
    pub count: u64,
    pub late_count: u64,
    /// Null if no frame ended.
    pub p50_ns: Option<i64>,
    pub p95_ns: Option<i64>,
    pub causes: Vec<LateCause>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct LateCause {
    pub cause: String,
    pub count: u64,
}

pub fn kernel_bound(row: &KernelRow) -> KernelBound {
    let of_peak = |percent: Option<f64>| percent.map(|percent| rounded(percent / 100.0));
    KernelBound {
        name: name(&row.kernel.label.text),
        count: row.count,
        dur_ns: row.dur,
        room_ns: row.room_dur,
        bound: row.bound.as_ref().map(|bound| bound.to_lowercase()),
        of_compute_peak: of_peak(row.of_compute_peak),
        of_memory_peak: of_peak(row.of_memory_peak),
        has_lower_limits: row.has_lower_limits,
    }
}

pub fn draws(costs: &DrawCosts) -> Vec<Draw> {
    let draw = |row: &DrawRow| Draw {
        name: name(&row.draw.label.text),
        dur_ns: row.dur,
        share: share(row.dur, costs.dur),
        limit: costs.stages.get(row.stage).and_then(|stage| stage.number.map(|_| stage.title.clone())),
    };
    costs.rows.iter().map(draw).collect()
}

pub fn frames(reply: &replies::Frames) -> Frames {
    let app = &reply.apps[reply.app];
    let at = |wanted| {
        let mut percentiles = FRAME_PERCENTILES.iter().zip(&reply.percentiles);
        percentiles.find(|(percentile, _)| **percentile == wanted).map(|(_, dur)| *dur)
    };
    let causes = reply.causes.iter();
    Frames {
        app: name(&app.title),
        count: app.frame_count,
        late_count: app.late_count,
        p50_ns: at(50),
        p95_ns: at(95),
        causes: causes
            .map(|total| LateCause { cause: name(&total.label.text), count: total.count })
            .collect(),
    }
}

pub fn kernel_block(kernels: &[KernelBound]) -> Block {
    let row = |kernel: &KernelBound| {
        let of_peak = |share| format!("{}{}", if kernel.has_lower_limits { "≥" } else { "" }, percent(share));
        let cells = [
            Some(kernel.name.clone()),
            Some(grouped(kernel.count as i64)),
            kernel.dur_ns.map(duration),
            kernel.room_ns.map(duration),
            kernel.bound.clone(),
            kernel.of_compute_peak.map(of_peak),
            kernel.of_memory_peak.map(of_peak),
        ];
        cells.map(Option::unwrap_or_default).into()
    };
    let headings = vec!["Kernels to tune", "Calls", "Time", "Room", "Bound", "Compute", "Memory"];
    Block::Table(headings, kernels.iter().map(row).collect())
}

pub fn draw_block(draws: &[Draw]) -> Block {
    let row = |draw: &Draw| {
        let limit = draw.limit.clone().unwrap_or_default();
        vec![draw.name.clone(), duration(draw.dur_ns), percent(draw.share), limit]
    };
    Block::Table(vec!["Costliest draws", "Time", "Share", "Limited by"], draws.iter().map(row).collect())
}

pub fn frame_block(frames: Option<&Frames>) -> Block {
    let mut lines = Vec::new();
    if let Some(frames) = frames {
        let mut line =
            format!("{}: {} of {} late", frames.app, frames.late_count, counted(frames.count, "frame"));
        let percentiles = frames.p50_ns.zip(frames.p95_ns);
        line.extend(percentiles.map(|(p50, p95)| format!(", p50 {}, p95 {}", duration(p50), duration(p95))));
        lines.push(line);
        lines.extend(frames.causes.iter().map(|late| format!("{}: {}", late.cause, late.count)));
    }
    Block::Lines("Frames", lines)
}
