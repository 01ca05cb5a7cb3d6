//! What limits kernels, draws and frames, as the viewer's panels get it. All durations are nanoseconds.

use crate::diagnosis::Roof;
use crate::insight::{Named, Total};
use crate::report::Evidence;
use serde::{Deserialize, Serialize};

/// The dispatches of one kernel that have one bound.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KernelRow {
    /// It leads to the longest dispatch.
    pub kernel: Named,
    pub count: u64,
    pub dur: Option<i64>,
    /// The most that tuning could save.
    pub room_dur: Option<i64>,
    /// In a word, where the counters can tell.
    pub bound: Option<String>,
    /// The same in a sentence, with the numbers that it rests on.
    pub reason: String,
    pub remedy: Option<String>,
    /// Per second.
    pub flops: Option<f64>,
    pub bytes: Option<f64>,
    /// In percent.
    pub of_compute_peak: Option<f64>,
    pub of_memory_peak: Option<f64>,
    /// Some FLOPs or bytes were not counted, so the shares and rates may be higher.
    pub has_lower_limits: bool,
    pub l1_hits: Option<f64>,
    pub l2_hits: Option<f64>,
    pub occupancy: Option<f64>,
}

/// A dispatch on a roofline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DispatchPoint {
    /// An index into the rows.
    pub row: usize,
    pub place: Evidence,
    pub dur: i64,
    pub flops: f64,
    pub bytes: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Kernels {
    /// Those with the most to gain first.
    pub rows: Vec<KernelRow>,
    pub omitted: usize,
    /// Of all dispatches.
    pub dur: i64,
    pub count: u64,
    /// Of dispatches that would be drawn in one place, only the longest.
    pub points: Vec<DispatchPoint>,
    pub roofs: Vec<Roof>,
    pub devices: Vec<String>,
}

/// One draw, over all frames. Times are per frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawRow {
    /// It leads to the frame in which the draw took longest.
    pub draw: Named,
    pub dur: i64,
    /// An index into the stages.
    pub stage: usize,
    /// The counters that say which stage limits it, with their values.
    pub reason: String,
    pub vertices: Option<f64>,
    pub pixels: Option<f64>,
    /// Of a compute shader.
    pub threads: Option<f64>,
}

/// The draws that one stage limits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StageTotal {
    pub title: String,
    /// Its place in the pipeline. `None` for the draws whose counters cannot tell.
    pub number: Option<usize>,
    pub remedy: Option<String>,
    pub dur: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawCosts {
    pub frame_count: u64,
    /// Per frame.
    pub dur: i64,
    pub draw_count: u64,
    /// The costliest first.
    pub rows: Vec<DrawRow>,
    pub omitted: usize,
    /// The largest first.
    pub stages: Vec<StageTotal>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct App {
    pub title: String,
    pub frame_count: u64,
    pub late_count: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FrameRow {
    /// Its token, in the colour of its outcome.
    pub frame: Named,
    pub dur: Option<i64>,
    pub expected_dur: Option<i64>,
    pub cause: String,
    /// The work of each thread on it.
    pub main_dur: Option<i64>,
    pub render_dur: Option<i64>,
}

pub const FRAME_PERCENTILES: [u8; 5] = [50, 90, 95, 99, 100];

/// All but `apps` is of one app.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Frames {
    /// Those with the most late frames first.
    pub apps: Vec<App>,
    pub app: usize,
    /// The durations at `FRAME_PERCENTILES`. Empty if no frame ended.
    pub percentiles: Vec<i64>,
    /// The time that most frames were allowed.
    pub expected_dur: Option<i64>,
    /// Frames by duration, in bins of `bin_dur` from zero on: those on time, and those that were late.
    pub histogram: Vec<[u64; 2]>,
    pub bin_dur: i64,
    /// The late frames by cause, the most common first.
    pub causes: Vec<Total>,
    /// The app's own fault first, and then the longest.
    pub late: Vec<FrameRow>,
    pub omitted: usize,
}

/// A thread's part in a frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThreadWork {
    pub title: String,
    pub place: Option<Evidence>,
    pub dur: i64,
    pub running_dur: Option<i64>,
    pub runnable_dur: Option<i64>,
    pub sleeping_dur: Option<i64>,
    /// The part of `dur` that any slice covers.
    pub traced_dur: i64,
    /// Its slices by their self time, the largest first.
    pub top: Vec<Total>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CounterInFrame {
    pub name: String,
    pub unit: Option<String>,
    pub mean: f64,
    pub overall_mean: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FrameDetails {
    pub row: FrameRow,
    /// What its cause means, and where its time went.
    pub reason: String,
    pub threads: Vec<ThreadWork>,
    /// What the GPU ran during the frame, for any app.
    pub stages: Vec<Total>,
    pub counters: Vec<CounterInFrame>,
}
