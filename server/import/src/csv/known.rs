//! The units and meanings of AMD's counters, which their files do not state.

use foldhash::HashMap;
use std::sync::LazyLock;

#[derive(Debug)]
pub struct KnownCounter {
    /// As its maker spells it.
    pub name: String,
    pub description: String,
    unit: &'static str,
}

impl KnownCounter {
    /// The compute tools give memory traffic in kilobytes, the graphics APIs in bytes.
    pub fn unit(&self, is_compute: bool) -> Option<&'static str> {
        match self.unit {
            TRAFFIC => Some(if is_compute { "KB" } else { "bytes" }),
            COUNT => None,
            unit => Some(unit),
        }
    }
}

const COUNT: &str = "";
const TRAFFIC: &str = "traffic";

/// GPA names a counter by a subject and a quantity. Not every pair exists; the others do no harm here.
/// `{}` in a description stands for the subject.
type Family =
    (&'static [(&'static str, &'static str)], &'static [(&'static str, &'static str, &'static str)]);

const SHADERS: &[(&str, &str)] = &[
    ("VS", "the vertex shader"),
    ("VsGs", "the vertex and geometry shaders"),
    ("HS", "the hull shader"),
    ("DS", "the domain shader"),
    ("GS", "the geometry shader"),
    ("PS", "the pixel shader"),
    ("CS", "the compute shader"),
    ("LSHS", "the local and hull shaders"),
    ("ESGS", "the export and geometry shaders"),
    ("PreTess", "the shaders before tessellation"),
    ("PostTess", "the shaders after tessellation"),
    ("PreTessellation", "the shaders before tessellation"),
    ("PostTessellation", "the shaders after tessellation"),
];

const FAMILIES: [Family; 7] = [
    (
        SHADERS,
        &[
            ("Time", "ns", "Time for which {} had work"),
            ("Busy", "%", "Share of the time for which {} had work"),
            ("BusyCycles", "cycles", "Cycles in which {} had work"),
            ("VALUBusy", "%", "Share of the time spent on vector ALU instructions of {}"),
            ("VALUBusyCycles", "cycles", "Cycles spent on vector ALU instructions of {}"),
            ("VALUInstCount", COUNT, "Vector ALU instructions that {} ran, on average"),
            ("SALUBusy", "%", "Share of the time spent on scalar ALU instructions of {}"),
            ("SALUBusyCycles", "cycles", "Cycles spent on scalar ALU instructions of {}"),
            ("SALUInstCount", COUNT, "Scalar ALU instructions that {} ran, on average"),
            ("VerticesIn", COUNT, "Vertices that entered {}"),
            ("VerticesOut", COUNT, "Vertices that left {}"),
            ("PrimsIn", COUNT, "Primitives that entered {}"),
            ("PrimsOut", COUNT, "Primitives that left {}"),
            ("LimitedByVgpr", "%", "Share of the wave scheduling of {} that vector registers held back"),
            ("LimitedByLds", "%", "Share of the wave scheduling of {} that local memory held back"),
            ("LimitedByScratch", "%", "Share of the wave scheduling of {} that scratch space held back"),
            ("LimitedByBarriers", "%", "Share of the wave scheduling of {} that barriers held back"),
            ("LimitedByExport", "%", "Share of the wave scheduling of {} that export space held back"),
            (
                "LimitedByThreadGroupLimit",
                "%",
                "Share of the wave scheduling of {} that the group limit held back",
            ),
        ],
    ),
    (
        &[("", "the kernel"), ("CS", "the compute shader")],
        &[
            ("Wavefronts", COUNT, "Wavefronts of {}"),
            ("WavefrontsLaunched", COUNT, "Wavefronts of {}"),
            ("VALUInsts", COUNT, "Vector ALU instructions per work-item of {}"),
            ("SALUInsts", COUNT, "Scalar ALU instructions per work-item of {}"),
            ("VFetchInsts", COUNT, "Vector reads from video memory per work-item of {}"),
            ("SFetchInsts", COUNT, "Scalar reads from video memory per work-item of {}"),
            ("VWriteInsts", COUNT, "Vector writes to video memory per work-item of {}"),
            ("FlatVMemInsts", COUNT, "Flat instructions on video memory per work-item of {}"),
            ("FlatLDSInsts", COUNT, "Flat instructions on local memory per work-item of {}"),
            ("LDSInsts", COUNT, "Local memory instructions per work-item of {}"),
            ("GDSInsts", COUNT, "Global data share instructions per work-item of {}"),
            ("VALUUtilization", "%", "Share of the lanes that were active in the waves of {}"),
            ("VALUBusy", "%", "Share of the time spent on vector ALU instructions of {}"),
            ("SALUBusy", "%", "Share of the time spent on scalar ALU instructions of {}"),
            ("ALUStalledByLDSPerWave", "%", "Share of a wave's time in which {} waited for local memory"),
        ],
    ),
    (
        &[
            ("GPUBusy", "the GPU had work"),
            ("TexUnitBusy", "the texture unit was active"),
            ("TessellatorBusy", "the tessellator was active"),
            ("PrimitiveAssemblyBusy", "primitives were clipped and culled"),
            ("DepthStencilTestBusy", "depth and stencil were tested"),
            ("MemUnitBusy", "the memory unit was active, stalls included"),
            ("CSMemUnitBusy", "the memory unit was active, stalls included"),
            ("MemUnitStalled", "the memory unit was stalled"),
            ("CSMemUnitStalled", "the memory unit was stalled"),
            ("WriteUnitStalled", "the write unit was stalled"),
            ("CSWriteUnitStalled", "the write unit was stalled"),
            ("LDSBankConflict", "bank conflicts stalled local memory"),
            ("CSLDSBankConflict", "bank conflicts stalled local memory"),
            ("ALUStalledByLDS", "the ALUs waited for local memory"),
            ("CSALUStalledByLDS", "the ALUs waited for local memory"),
            ("ZUnitStalled", "the depth buffer waited for the pixel shader or colour buffer"),
            ("PSExportStalls", "the pixel shader's output was stalled"),
            ("PAStalledOnRasterizer", "primitive assembly waited for the rasteriser"),
        ],
        &[("", "%", "Share of the time in which {}"), ("Cycles", "cycles", "Cycles in which {}")],
    ),
    (
        &[
            ("Cache", "the data cache"),
            ("L0Cache", "the L0 cache"),
            ("L1Cache", "the L1 cache"),
            ("L2Cache", "the L2 cache"),
            ("InstCache", "the instruction cache"),
            ("ScalarCache", "the scalar cache"),
        ],
        &[
            ("Hit", "%", "Share of the requests that hit {}"),
            ("Miss", "%", "Share of the requests that missed {}"),
            ("HitCount", COUNT, "Requests that hit {}"),
            ("MissCount", COUNT, "Requests that missed {}"),
            ("RequestCount", COUNT, "Requests to {}"),
        ],
    ),
    (
        &[
            ("HiZTilesAccepted", "tiles that hierarchical Z let through"),
            ("HiZQuadsCulled", "quads that hierarchical Z culled"),
            ("PreZQuadsCulled", "quads culled before shading"),
            ("PreZTilesDetailCulled", "tiles that no primitive covered"),
        ],
        &[("", "%", "Share of {}"), ("Count", COUNT, "Number of {}")],
    ),
    (
        &[("PreZ", "before shading"), ("PostZ", "after shading")],
        &[
            ("SamplesPassing", COUNT, "Samples that passed the depth test {}"),
            ("SamplesFailingZ", COUNT, "Samples that failed the depth test {}"),
            ("SamplesFailingS", COUNT, "Samples that failed the stencil test {}"),
        ],
    ),
    (
        &[("", "")],
        &[
            ("GPUTime", "ns", "Time that the GPU took for the sample"),
            ("ExecutionDuration", "ns", "Time from the sample's entering the pipeline to its leaving"),
            ("ExecutionStart", "ns", "When the sample entered the pipeline"),
            ("ExecutionEnd", "ns", "When the sample left the pipeline"),
            ("DepthStencilTestBusyCount", "cycles", "Cycles in which depth and stencil were tested"),
            ("FetchSize", TRAFFIC, "Data read from video memory"),
            ("WriteSize", TRAFFIC, "Data written to video memory"),
            ("FETCH_SIZE", "KB", "Data read from video memory"),
            ("WRITE_SIZE", "KB", "Data written to video memory"),
            ("LocalVidMemBytes", "bytes", "Traffic to and from the GPU's own memory"),
            ("PcieBytes", "bytes", "Traffic over PCIe"),
            ("CBMemRead", "bytes", "Data read from the colour buffer"),
            ("CBMemWritten", "bytes", "Data written to the colour buffer"),
            ("CBColorAndMaskRead", "bytes", "Data read from the colour and mask buffers"),
            ("CBColorAndMaskWritten", "bytes", "Data written to the colour and mask buffers"),
            ("CBSlowPixelPct", "%", "Share of the pixels written in a half- or quarter-rate format"),
            ("CBSlowPixelCount", COUNT, "Pixels written in a half- or quarter-rate format"),
            ("DBMemRead", "bytes", "Data read from the depth buffer"),
            ("DBMemWritten", "bytes", "Data written to the depth buffer"),
            ("CSThreads", COUNT, "Threads of the compute shader"),
            ("CSThreadsLaunched", COUNT, "Threads of the compute shader"),
            ("CSThreadGroups", COUNT, "Thread groups of the compute shader"),
            ("CSThreadGroupsLaunched", COUNT, "Thread groups of the compute shader"),
            ("CSThreadGroupSize", COUNT, "Threads in a group"),
            ("HSPatches", COUNT, "Patches that entered the hull shader"),
            ("PSPixelsOut", COUNT, "Pixels that left the pixel shader"),
            ("PrimitivesIn", COUNT, "Primitives that entered primitive assembly"),
            ("CulledPrims", COUNT, "Primitives that were culled"),
            ("ClippedPrims", COUNT, "Primitives that were clipped"),
            ("HiZTilesRejectedCount", COUNT, "Tiles that hierarchical Z rejected"),
            ("HiZQuadsAcceptedCount", COUNT, "Quads that hierarchical Z let through"),
            ("PreZQuadsSurvivingCount", COUNT, "Quads that were not culled before shading"),
            ("PreZTilesDetailSurvivingCount", COUNT, "Tiles that a primitive covered"),
            ("PostZQuads", "%", "Share of the quads that were shaded before their depth test"),
            ("PostZQuadCount", COUNT, "Quads that were shaded before their depth test"),
            ("L0TagConflictReadStalledCycles", COUNT, "Cycles in which tag conflicts stalled L0 reads"),
            ("L0TagConflictWriteStalledCycles", COUNT, "Cycles in which tag conflicts stalled L0 writes"),
            ("L0TagConflictAtomicStalledCycles", COUNT, "Cycles in which tag conflicts stalled L0 atomics"),
            ("RayBoxTests", COUNT, "Tests of a ray against a box"),
            ("RayTriTests", COUNT, "Tests of a ray against a triangle"),
            ("TotalRayTests", COUNT, "Ray intersection tests"),
            ("RayTestsPerWave", COUNT, "Ray intersection tests per wave"),
            ("TexTriFilteringPct", "%", "Share of the pixels with trilinear filtering"),
            ("TexTriFilteringCount", COUNT, "Pixels with trilinear filtering"),
            ("NoTexTriFilteringCount", COUNT, "Pixels without trilinear filtering"),
            ("TexVolFilteringPct", "%", "Share of the pixels with volume filtering"),
            ("TexVolFilteringCount", COUNT, "Pixels with volume filtering"),
            ("NoTexVolFilteringCount", COUNT, "Pixels without volume filtering"),
            ("TexAveAnisotropy", COUNT, "Mean degree of anisotropic filtering"),
            ("WaveOccupancyPct", "%", "Share of the wave slots that were in use"),
            ("GRBM_COUNT", "cycles", "Cycles of the graphics clock"),
            ("GRBM_GUI_ACTIVE", "cycles", "Cycles in which the GPU was active"),
            ("SQ_WAVES", COUNT, "Wavefronts sent to the sequencers"),
        ],
    ),
];

static BY_LOWER_CASE: LazyLock<HashMap<String, KnownCounter>> = LazyLock::new(|| {
    let mut counters = HashMap::default();
    for (subjects, quantities) in FAMILIES {
        for ((prefix, subject), (suffix, unit, text)) in
            subjects.iter().flat_map(|s| quantities.iter().map(move |q| (s, q)))
        {
            let (name, description) = (format!("{prefix}{suffix}"), text.replace("{}", subject));
            counters.insert(name.to_lowercase(), KnownCounter { name, description, unit });
        }
    }
    counters
});

pub fn known_counter(name: &str) -> Option<&'static KnownCounter> {
    BY_LOWER_CASE.get(&name.to_lowercase())
}
