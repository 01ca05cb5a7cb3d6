//! Each draw's time, its frame, and the stage that limits it.

use crate::knowledge::Knowledge;
use crate::measurements::Measurements;
use crate::rows::{Row, coded_enum, stored_row};
use foldhash::HashMap;
use tracedock_capture::{Capture, Extension, Result, SampleKind, StringId, TrackId};
use tracedock_store::{TableRef, TableWriter};

coded_enum! {
    /// A part of the graphics pipeline.
    pub enum Stage {
        VertexShader = "vertex_shader",
        Tessellation = "tessellation",
        PrimitiveAssembly = "primitive_assembly",
        PixelShader = "pixel_shader",
        DepthTest = "depth_test",
        /// The late depth test and the colour buffer.
        Output = "output",
        ComputeShader = "compute_shader",
        Textures = "textures",
        Memory = "memory",
    }
}

#[derive(Debug, Clone, Default)]
pub struct DrawFacts {
    pub limit: Option<Stage>,
    /// The counters that say so, the most telling first.
    pub counters: Vec<&'static str>,
    pub vertices: Option<f64>,
    pub pixels: Option<f64>,
    /// Of a compute shader.
    pub threads: Option<f64>,
}

stored_row! {
    pub struct Draw {
        pub sample: u64,
        /// Counts from 0. A file that numbers no frames is one.
        pub frame: i64,
        /// The same for one draw in every frame of its file.
        pub position: i64,
        pub name: Option<StringId>,
        pub dur: Option<i64>,
        pub limit: Option<Stage>,
        /// The tracks of the counters that say so.
        pub first_counter: Option<usize>,
        pub second_counter: Option<usize>,
        pub third_counter: Option<usize>,
        pub vertices: Option<f64>,
        pub pixels: Option<f64>,
        pub threads: Option<f64>,
    }
}

/// Gives each key a number, in the order in which they first come.
fn number_of<K: std::hash::Hash + Eq>(numbers: &mut HashMap<K, i64>, key: K) -> i64 {
    let next = numbers.len() as i64;
    *numbers.entry(key).or_insert(next)
}

pub(crate) fn write(
    capture: &Capture,
    knowledge: &dyn Knowledge,
    measurements: &Measurements,
    extension: &mut Extension,
) -> Result<TableRef> {
    let mut table = TableWriter::default();
    let mut frames = HashMap::default();
    let mut positions = HashMap::default();
    // The last frame that had a draw of some name, and how many of them.
    let mut counts = HashMap::default();
    for (source, number) in measurements.samples(SampleKind::Draw) {
        let sample = capture.sample(number)?;
        let frame = number_of(&mut frames, (source, sample.frame));
        let (last_frame, count) = counts.entry(sample.name_in_frame).or_insert((frame, 0));
        *count = if *last_frame == frame { *count + 1 } else { 1 };
        *last_frame = frame;
        let position = number_of(&mut positions, (source, sample.name_in_frame, *count));
        let facts = measurements.read(number, |counters| knowledge.draw(counters))?;
        let counter = |index: usize| measurements.track(facts.counters.get(index)?).map(TrackId::index);
        let draw = Draw {
            sample: number,
            frame,
            position,
            name: sample.name_in_frame,
            dur: measurements.dur(number, None)?,
            limit: facts.limit,
            first_counter: counter(0),
            second_counter: counter(1),
            third_counter: counter(2),
            vertices: facts.vertices,
            pixels: facts.pixels,
            threads: facts.threads,
        };
        table.push(draw.to_cells(), extension.segment());
    }
    Ok(table.finish(extension.segment()))
}
