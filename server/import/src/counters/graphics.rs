//! Finds the stage that limits a draw, from the counters of AMD's GPUPerfAPI. RenderDoc exports the same ones.

use super::first_of;
use tracedock_derive::{Counters, DrawFacts, Stage};

/// A shader stage that has work for less of a draw's time than this does not limit it.
const BUSY_SHADER: f64 = 50.0;
/// A stage that waits for the next one still has work, so the later of two that are this close is the limit.
const CLOSE: f64 = 5.0;
const BUSY_UNIT: f64 = 75.0;
const STALLED: f64 = 25.0;

/// In the pipeline's order.
const SHADERS: [(&str, Stage); 9] = [
    ("VSBusy", Stage::VertexShader),
    ("VsGsBusy", Stage::VertexShader),
    ("PreTessellationBusy", Stage::Tessellation),
    ("HSBusy", Stage::Tessellation),
    ("DSBusy", Stage::Tessellation),
    ("PostTessellationBusy", Stage::Tessellation),
    ("GSBusy", Stage::VertexShader),
    ("PSBusy", Stage::PixelShader),
    ("CSBusy", Stage::ComputeShader),
];

/// What holds a shader up, each with the value from which it does, the furthest downstream first.
const UNITS: [(&str, f64, Stage); 12] = [
    ("ZUnitStalled", STALLED, Stage::Output),
    ("PSExportStalls", STALLED, Stage::Output),
    ("WriteUnitStalled", STALLED, Stage::Memory),
    ("CSWriteUnitStalled", STALLED, Stage::Memory),
    ("MemUnitStalled", STALLED, Stage::Memory),
    ("CSMemUnitStalled", STALLED, Stage::Memory),
    ("TexUnitBusy", BUSY_UNIT, Stage::Textures),
    ("MemUnitBusy", BUSY_UNIT, Stage::Memory),
    ("CSMemUnitBusy", BUSY_UNIT, Stage::Memory),
    ("DepthStencilTestBusy", BUSY_UNIT, Stage::DepthTest),
    ("TessellatorBusy", BUSY_UNIT, Stage::Tessellation),
    ("PrimitiveAssemblyBusy", BUSY_UNIT, Stage::PrimitiveAssembly),
];
const RASTERISER_STALL: &str = "PAStalledOnRasterizer";

type Reading = (&'static str, f64, Stage);

/// The stage, and the counters that say so.
fn limit(counters: Counters) -> Option<(Stage, Vec<&'static str>)> {
    let read = |name, stage| Some((name, counters(name)?, stage));
    let mut shaders: Vec<Reading> =
        SHADERS.into_iter().filter_map(|(name, stage)| read(name, stage)).collect();
    let highest = shaders.iter().map(|(_, busy, _)| *busy).fold(0.0, f64::max);
    let busiest =
        shaders.iter().rposition(|(_, busy, _)| *busy >= highest - CLOSE).map(|index| shaders.remove(index));
    let rival = shaders.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, ..)| *name);

    // Primitive assembly is also busy while it waits for the pixels of earlier primitives.
    let waits_for_pixels = counters(RASTERISER_STALL).filter(|stalled| *stalled >= BUSY_SHADER).is_some();
    let is_limiting = |(name, least, stage): &Reading| {
        counters(name).is_some_and(|value| value >= *least)
            && !(waits_for_pixels && *stage == Stage::PrimitiveAssembly)
    };
    if let Some((name, _, stage)) = UNITS.into_iter().find(is_limiting) {
        return Some((stage, [Some(name), busiest.map(|(name, ..)| name)].into_iter().flatten().collect()));
    }

    let (name, busy, stage) = busiest?;
    if waits_for_pixels && stage != Stage::PixelShader {
        let has_busy_pixels = counters("PSBusy")? >= BUSY_SHADER;
        return if has_busy_pixels {
            Some((Stage::PixelShader, vec![RASTERISER_STALL, "PSBusy", name]))
        } else {
            None
        };
    }
    // One stage of a draw, measured alone, may only be waiting for another.
    let is_compared = stage == Stage::ComputeShader
        || (counters("PSBusy").is_some() && shaders.iter().any(|(.., other)| *other != Stage::ComputeShader));
    if busy < BUSY_SHADER || !is_compared {
        return None;
    }
    let units = UNITS
        .into_iter()
        .filter(|(_, least, _)| *least == BUSY_UNIT)
        .filter_map(|(name, _, stage)| read(name, stage));
    let busiest_unit = units.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, ..)| name);
    Some((stage, [Some(name), rival, busiest_unit].into_iter().flatten().collect()))
}

pub fn draw_facts(counters: Counters) -> DrawFacts {
    let (limit, names) = limit(counters).unzip();
    DrawFacts {
        limit,
        counters: names.unwrap_or_default(),
        vertices: first_of(counters, &["VsGsVerticesIn", "VSVerticesIn", "VS Invocations"]),
        pixels: first_of(counters, &["PSPixelsOut", "PS Invocations"]),
        threads: first_of(counters, &["CSThreadsLaunched", "CSThreads", "CS Invocations"]),
    }
}
