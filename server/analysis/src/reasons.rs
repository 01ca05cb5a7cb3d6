//! Says in words what limits a kernel, a draw or a frame. Panels and rules share these sentences.

use tracedock_capture::{Capture, Jank, Result};
use tracedock_derive::{Bound, Draw, Frame, Kernel, Measurements, Stage, Symptom};
use tracedock_shared::color::FrameColor;
use tracedock_shared::units;

/// With this percentage of hits, a busy load and store unit is not waiting for memory.
const MOSTLY_CACHED: f64 = 80.0;

fn percent(value: f64) -> String {
    match value {
        0.0 => "0%".to_owned(),
        ..0.1 => "under 0.1%".to_owned(),
        ..10.0 => format!("{value:.1}%"),
        _ => format!("{value:.0}%"),
    }
}

/// `781 GFLOP/s`
pub fn flop_rate(per_second: f64) -> String {
    match per_second {
        1e15.. => format!("{} TFLOP/s", units::grouped((per_second / 1e12).round() as i64)),
        1e12.. => format!("{} TFLOP/s", units::quantity(per_second / 1e12, None)),
        1e9.. => format!("{} GFLOP/s", units::quantity(per_second / 1e9, None)),
        _ => format!("{} MFLOP/s", units::quantity(per_second / 1e6, None)),
    }
}

pub fn per_second(amount: Option<f64>, dur: Option<i64>) -> Option<f64> {
    Some(amount? * 1e9 / dur? as f64)
}

pub fn bound_title(bound: Bound) -> &'static str {
    match bound {
        Bound::Memory => "Memory",
        Bound::Compute => "Compute",
        Bound::Latency => "Neither",
    }
}

/// The numbers that a kernel's bound rests on.
fn rates(kernel: &Kernel) -> Vec<String> {
    let flops = per_second(kernel.flops, kernel.dur).filter(|rate| *rate > 0.0).map(flop_rate);
    let bytes = per_second(kernel.bytes, kernel.dur).map(|rate| units::quantity(rate, Some("B/s")));
    let at_least = if kernel.is_complete || kernel.is_stated { "" } else { "at least " };
    let side = |share: Option<f64>, rate: Option<String>, name: &str| match (
        share.map(|share| percent(100.0 * share)),
        rate,
    ) {
        (Some(share), _) if kernel.is_stated => Some(format!("{share} of the {name} throughput")),
        (Some(share), rate) if share.starts_with("under") && !at_least.is_empty() => {
            rate.map(|rate| format!("{at_least}{rate}"))
        }
        (Some(share), Some(rate)) => Some(format!("{at_least}{share} of the {name} peak ({rate})")),
        (Some(share), None) => Some(format!("{at_least}{share} of the {name} peak")),
        (None, rate) => rate.map(|rate| format!("{at_least}{rate}")),
    };
    let mut sides =
        [side(kernel.compute_share, flops, "compute"), side(kernel.memory_share, bytes, "memory")];
    if kernel.bound == Some(Bound::Memory) {
        sides.reverse();
    }
    sides.into_iter().flatten().collect()
}

fn symptom_text(symptom: Symptom, value: f64) -> String {
    let is_tiny = value < 1.0;
    let value = percent(value);
    match symptom {
        Symptom::SmallGrid if is_tiny => "Its grid fills under 1% of the GPU".to_owned(),
        Symptom::SmallGrid => format!("Its grid fills {value} of the GPU"),
        Symptom::Uncoalesced => format!("Uncoalesced accesses make {value} of its traffic to L2"),
        Symptom::BankConflicts => format!("Bank conflicts stall it for {value} of the time"),
        Symptom::WriteStalls => format!("Its writes are stalled for {value} of the time"),
        Symptom::LoadStoreUnit => {
            format!("Its load and store unit is busy or stalled for {value} of the time")
        }
        Symptom::VectorUnit => {
            format!("Its vector units are busy for {value} of the time, mostly with no FLOPs")
        }
        Symptom::IdleLanes => format!("Only {value} of its lanes are active"),
        Symptom::LowOccupancy => format!("Its occupancy is {value}"),
    }
}

/// Follows the kernel's name: `is bound by memory: it reaches…`.
pub fn kernel_reason(kernel: &Kernel) -> String {
    let has_both_shares = kernel.compute_share.is_some() && kernel.memory_share.is_some();
    let verdict = match kernel.bound {
        Some(Bound::Memory) => "is bound by memory",
        Some(Bound::Compute) => "is bound by compute",
        Some(Bound::Latency) => "is bound by neither memory nor compute",
        None if has_both_shares && (kernel.is_complete || kernel.is_stated) => "has no clear bound",
        None if kernel.dur.is_none() => "has no usable times, so its bound is not known",
        None if kernel.is_complete => "ran on a GPU whose peaks are not known",
        None => "lacks counters that would tell its bound",
    };
    let mut reason = match rates(kernel).join(" and ") {
        rates if rates.is_empty() => format!("{verdict}."),
        rates => format!("{verdict}: it reaches {rates}."),
    };
    if kernel.memory_share.is_some_and(|share| share > 1.0) {
        reason += " Only a cache behind L2 can pass that peak.";
    }
    if let Some((symptom, value)) = kernel.symptom.zip(kernel.symptom_percent) {
        let hits = kernel.l2_hits.filter(|_| symptom == Symptom::LoadStoreUnit);
        let hits = hits.map(|hits| format!(", and L2 hits {}", units::quantity(hits, Some("%"))));
        reason += &format!(" {}{}.", symptom_text(symptom, value), hits.unwrap_or_default());
    }
    reason
}

pub fn kernel_remedy(kernel: &Kernel) -> Option<&'static str> {
    Some(match (kernel.symptom, kernel.bound) {
        (Some(Symptom::SmallGrid), _) => "Launch more blocks, or batch several launches into one.",
        (Some(Symptom::Uncoalesced), _) => "Let neighbouring threads access neighbouring addresses.",
        (Some(Symptom::BankConflicts), _) => "Pad or swizzle its arrays in shared memory.",
        (Some(Symptom::WriteStalls), _) => "Write whole cache lines, and use fewer atomics.",
        (Some(Symptom::LoadStoreUnit), _) if kernel.l2_hits.is_none_or(|hits| hits < MOSTLY_CACHED) => {
            "It waits for loads or stores. Look for scattered accesses, and for memory that lies on the host or moves from there."
        }
        (Some(Symptom::LoadStoreUnit), _) => {
            "Issue fewer and wider loads: keep reused data in registers or shared memory, and coalesce the rest."
        }
        (Some(Symptom::VectorUnit), _) => "Cut its integer and address arithmetic, and its conversions.",
        (Some(Symptom::IdleLanes), _) => {
            "Avoid branches that diverge, and make its blocks a multiple of the wave's size."
        }
        (Some(Symptom::LowOccupancy), _) => {
            "Use fewer registers or less shared memory, so that more waves hide the waits."
        }
        (None, Some(Bound::Memory)) => {
            "Move fewer bytes: fuse it with its neighbours, reuse data, or use a smaller type."
        }
        (None, Some(Bound::Compute)) => "Compute less, or in a smaller type, or on the matrix units.",
        (None, Some(Bound::Latency)) => {
            "Look for what it waits for: dependent loads, barriers, atomics, or pages that move from the host."
        }
        (None, None) => return None,
    })
}

pub fn stage_title(stage: Option<Stage>) -> &'static str {
    match stage {
        Some(Stage::VertexShader) => "Vertex shader",
        Some(Stage::Tessellation) => "Tessellation",
        Some(Stage::PrimitiveAssembly) => "Primitive assembly",
        Some(Stage::PixelShader) => "Pixel shader",
        Some(Stage::DepthTest) => "Depth test",
        Some(Stage::Output) => "Colour and depth output",
        Some(Stage::ComputeShader) => "Compute shader",
        Some(Stage::Textures) => "Texture unit",
        Some(Stage::Memory) => "Memory",
        None => "Not known",
    }
}

pub fn stage_remedy(stage: Stage) -> &'static str {
    match stage {
        Stage::VertexShader => {
            "Draw fewer vertices: use levels of detail, cull earlier, and order indices for reuse."
        }
        Stage::Tessellation => "Lower the tessellation factors, above all in the distance.",
        Stage::PrimitiveAssembly => "Draw fewer tiny triangles: use levels of detail.",
        Stage::PixelShader => {
            "Shade fewer pixels, by drawing front to back or at a lower resolution, or shorten the shader."
        }
        Stage::DepthTest => "Draw front to back, and keep the early depth test on.",
        Stage::Output => {
            "Blend less, use fewer or smaller render targets, and avoid `discard` and depth writes in the shader."
        }
        Stage::ComputeShader => "Shorten the shader, or dispatch fewer threads.",
        Stage::Textures => "Sample less: use mipmaps, compressed formats and cheaper filtering.",
        Stage::Memory => "Read and write less: use smaller formats, and access buffers in order.",
    }
}

/// The counters that say which stage limits a draw: `PSBusy 72%, VsGsBusy 16%`.
pub fn draw_reason(capture: &Capture, measurements: &Measurements, draw: &Draw) -> Result<String> {
    let mut readings = Vec::new();
    for track in [draw.first_counter, draw.second_counter, draw.third_counter].into_iter().flatten() {
        let name = capture.manifest().tracks.get(track).and_then(|track| track.name.as_deref()).unwrap_or("");
        if let Some(value) = measurements.value(name, draw.sample)? {
            readings.push(format!("{name} {value:.0}%"));
        }
    }
    Ok(readings.join(", "))
}

/// A trace may lack the names of processes. The layer then tells which app it is.
pub fn app_title(capture: &Capture, frame: &Frame) -> Result<String> {
    let process = &capture.manifest().processes[frame.process];
    Ok(match (&process.name, capture.name(frame.layer)?) {
        (Some(name), _) => name.clone(),
        (None, "") => format!("process {}", process.pid),
        (None, layer) => layer.to_owned(),
    })
}

pub fn frame_color(jank: Jank) -> u8 {
    let color = match jank {
        Jank::OnTime => FrameColor::OnTime,
        Jank::Idle => FrameColor::Idle,
        Jank::Unspecified => FrameColor::Unspecified,
        Jank::Queued => FrameColor::Queued,
        Jank::Dropped => FrameColor::Dropped,
        Jank::System => FrameColor::System,
        Jank::App => FrameColor::App,
    };
    color as u8
}

/// `stated` is the system's own word for it.
pub fn frame_cause(jank: Jank, stated: &str) -> &str {
    match (jank, stated) {
        (Jank::Dropped, "") => "Dropped",
        (_, "") => "On time",
        _ => stated,
    }
}

pub fn jank_meaning(jank: Jank) -> &'static str {
    match jank {
        Jank::OnTime => "It was shown on time.",
        Jank::Idle => "Nothing moved, or the display was off.",
        Jank::Unspecified => "The system did not say whether it was on time.",
        Jank::Queued => {
            "It was shown late because earlier frames were still queued, so motion was smooth but lagged."
        }
        Jank::Dropped => "It was never shown, since a newer frame took its place.",
        Jank::System => "The compositor or the display made it late.",
        Jank::App => "Android counts it as the app's fault.",
    }
}
