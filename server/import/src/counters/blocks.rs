//! Sorts counters by the hardware that they watch, and picks the few to read first.

use super::nvidia;
use tracedock_capture::CounterSpec;

/// The starts of names, the block, and what it does. The first match counts.
#[rustfmt::skip]
const BLOCKS: [(&[&str], &str, &str); 32] = [
    (&["GRBM_"], "Whole GPU (GRBM)", "how busy the GPU's blocks are"),
    (&["CPC_", "CPF_"], "Command processor (CPC, CPF)", "the unit that reads the queues and starts kernels"),
    (&["SPI_"], "Workgroup manager (SPI)", "the unit that places workgroups on compute units"),
    (&["SQC_"], "Scalar and instruction caches (SQC)", "the caches for constants and code"),
    (&["SQ_"], "Waves and instructions (SQ)", "the sequencers, which issue each wave's instructions"),
    (&["TA_", "TD_"], "Load and store unit (TA, TD)", "the units that take the addresses of vector loads and stores, and return their data"),
    (&["TCP_", "GL1C_"], "L1 cache", "the vector L1 cache"),
    (&["TCC_", "TCA_", "GL2C_"], "L2 cache", "the L2 cache, and of its requests to memory (EA)"),
    (&["gpu__", "gpc__", "sys__", "gr__", "fe__"], "Whole GPU", "the GPU as a whole"),
    (&["launch__"], "Launch", "the launch's configuration"),
    (&["device__"], "Device attributes", "the device's properties"),
    (&["sm__", "tpc__"], "Multiprocessors (SM)", "the streaming multiprocessors"),
    (&["smsp__", "sass__"], "Warps and instructions (SMSP)", "the multiprocessors' partitions, which issue each warp's instructions"),
    (&["l1tex__"], "L1 cache", "the L1 and texture cache, which holds shared memory too"),
    (&["lts__", "ltc__", "lrc__"], "L2 cache", "the L2 cache"),
    (&["dram__", "dramc__", "fbpa__"], "Device memory", "the device's memory"),
    (&["pcie__", "nvlrx__", "nvltx__", "nvlink__", "c2clink__"], "Links", "PCIe and NVLink"),
    (&["GPU", "Execution"], "Timing", ""),
    (&["VS", "VsGs", "GS", "ESGS"], "Vertex and geometry shaders", ""),
    (&["HS", "DS", "LSHS", "PreTess", "PostTess", "Tessellator"], "Tessellation", ""),
    (&["Primitive", "CulledPrims", "ClippedPrims", "PAStalled", "Rasterized"], "Primitives", ""),
    (&["PS"], "Pixel shader", ""),
    (&["CS"], "Compute shader", ""),
    (&["Tex", "NoTex"], "Textures", ""),
    (&["HiZ", "PreZ", "PostZ", "Depth", "ZUnit", "DB", "Samples Passed"], "Depth and stencil", ""),
    (&["CB"], "Colour buffer", ""),
    (&["Ray", "TotalRay"], "Ray tracing", ""),
    (&["L0", "L1", "L2", "Cache", "InstCache", "ScalarCache"], "Caches", ""),
    (&["Fetch", "FETCH", "Write", "WRITE", "MemUnit", "LocalVidMem", "Pcie"], "Device memory", ""),
    (&["LDS", "ALUStalledByLDS"], "Local memory", ""),
    (&["VALU", "SALU", "Mfma", "VFetch", "SFetch", "VWrite", "Flat", "GDS"], "Instructions", ""),
    (&["Wave", "Occupancy"], "Waves", ""),
];

/// AMD's hardware counters that matter most, whose files do not describe them.
#[rustfmt::skip]
const RAW: [(&str, &str); 14] = [
    ("SQ_BUSY_CU_CYCLES", "Cycles in which a compute unit had work, summed over all of them"),
    ("SQ_WAVE_CYCLES", "How long waves were resident, summed, in units of 4 cycles"),
    ("SQ_WAIT_ANY", "How long waves waited, mostly for memory, summed, in units of 4 cycles"),
    ("SQ_INSTS_VALU", "Vector ALU instructions that were issued"),
    ("SQ_INSTS_MFMA", "Matrix instructions that were issued"),
    ("SQ_INSTS_VMEM", "Vector loads and stores that were issued"),
    ("SQ_LDS_BANK_CONFLICT", "Cycles lost to bank conflicts in local memory"),
    ("TCP_TOTAL_CACHE_ACCESSES_sum", "Accesses to the vector L1 cache"),
    ("TCC_HIT_sum", "Requests that hit the L2 cache"),
    ("TCC_MISS_sum", "Requests that missed the L2 cache"),
    ("TCC_EA_RDREQ_sum", "Reads that left the L2 cache"),
    ("TCC_EA0_RDREQ_sum", "Reads that left the L2 cache"),
    ("TCC_EA_WRREQ_sum", "Writes that left the L2 cache"),
    ("TCC_EA0_WRREQ_sum", "Writes that left the L2 cache"),
];

#[rustfmt::skip]
const KEY: [&str; 40] = [
    "GPUTime", "GPU Duration", "Time", "VsGsBusy", "VSBusy", "PSBusy", "CSBusy", "TexUnitBusy", "VS Invocations",
    "PS Invocations", "CS Invocations", "VALUBusy", "MfmaUtil", "MemUnitBusy", "OccupancyPercent", "L2CacheHit",
    "FetchSize", "WriteSize", "FETCH_SIZE", "WRITE_SIZE", "dram__bytes_read.sum", "dram__bytes_write.sum",
    "GPU % Utilization", "% Shaders Busy", "% Vertex Fetch Stall", "% Texture Fetch Stall", "% Texture L1 Miss",
    "% Stalled on System Memory", "GPU utilization", "Fragment queue utilization", "Non-fragment queue utilization",
    "Arithmetic unit utilization", "Load/store unit utilization", "Texture unit utilization",
    "Varying unit utilization", "device_busy_gfx", "device_power", "device_memory_usage",
    "GRBM_GUI_ACTIVE", "SQ_WAVES",
];
const NVIDIA_KEY: [[&str; 2]; 6] =
    [nvidia::DURATION, nvidia::COMPUTE, nvidia::MEMORY, nvidia::DRAM, nvidia::OCCUPANCY, nvidia::WAVES];

/// `TCC_HIT` for `TCC_HIT[31]`.
fn without_instance(name: &str) -> Option<&str> {
    let (shared, number) = name.strip_suffix(']')?.rsplit_once('[')?;
    number.parse::<u32>().ok().map(|_| shared)
}

/// Adds what the file has not said. A key counter's place among the others is returned.
pub fn classify(name: &str, is_measured: bool, spec: &mut CounterSpec) -> Option<usize> {
    let raw = RAW.iter().position(|(known, _)| *known == name);
    let mut key_names = NVIDIA_KEY.iter().flatten().chain(&KEY);
    let place = key_names
        .position(|known| *known == name)
        .or(raw.map(|index| 2 * NVIDIA_KEY.len() + KEY.len() + index));
    spec.is_key = place.is_some();
    if !is_measured {
        return place;
    }
    spec.instance_of = without_instance(name).map(str::to_owned);
    let block = BLOCKS.iter().find(|(starts, ..)| starts.iter().any(|start| name.starts_with(start)));
    if spec.block.is_none() {
        spec.block = block.map(|(_, title, _)| (*title).to_owned());
    }
    if spec.description.is_none() {
        let label = NVIDIA_KEY.iter().find(|[_, metric]| *metric == name).map(|[label, _]| *label);
        spec.description = raw.map(|index| RAW[index].1).or(label).map(str::to_owned);
    }
    spec.block_description =
        block.map(|(.., job)| *job).filter(|job| !job.is_empty()).map(|job| format!("A counter of {job}"));
    place
}
