//! The counters of AMD's compute profilers, read as rocprofiler-compute and rocprofiler-sdk define their own metrics.

use super::{first_of, percent};
use tracedock_capture::Gpu;
use tracedock_derive::{Counters, DispatchFacts, Flops, Precision, Symptom};

/// An instruction counts for all the lanes of its wave, active or not.
const LANES: f64 = 64.0;
/// The matrix counters count in units of so many operations.
const MATRIX_UNIT: f64 = 512.0;
/// The chips that count FLOPs, which all hold 32 waves in a compute unit.
const ARCHITECTURES: [&str; 3] = ["gfx90a", "gfx942", "gfx950"];
const WAVES_PER_UNIT: f64 = 32.0;

macro_rules! vector_counters {
    ($type:literal) => {
        [
            (concat!("SQ_INSTS_VALU_ADD_", $type), 1.0),
            (concat!("SQ_INSTS_VALU_MUL_", $type), 1.0),
            (concat!("SQ_INSTS_VALU_TRANS_", $type), 1.0),
            (concat!("SQ_INSTS_VALU_FMA_", $type), 2.0),
        ]
    };
}

const VECTOR: [(Precision, [(&str, f64); 4]); 3] = [
    (Precision::Fp16, vector_counters!("F16")),
    (Precision::Fp32, vector_counters!("F32")),
    (Precision::Fp64, vector_counters!("F64")),
];
const MATRIX: [(Precision, &str); 4] = [
    (Precision::Fp16, "SQ_INSTS_VALU_MFMA_MOPS_F16"),
    (Precision::Bf16, "SQ_INSTS_VALU_MFMA_MOPS_BF16"),
    (Precision::Fp32, "SQ_INSTS_VALU_MFMA_MOPS_F32"),
    (Precision::Fp64, "SQ_INSTS_VALU_MFMA_MOPS_F64"),
];
/// Only newer chips have these. Both are held against the peak of fp8.
const NARROW_MATRIX: [&str; 2] = ["SQ_INSTS_VALU_MFMA_MOPS_F8", "SQ_INSTS_VALU_MFMA_MOPS_F6F4"];

/// A counter of the requests that leave L2, under both of its prefixes.
macro_rules! requests {
    ($counters:expr, $name:literal) => {
        first_of($counters, &[concat!("TCC_EA0_", $name, "_sum"), concat!("TCC_EA_", $name, "_sum")])
    };
}

/// Returns those that were counted, and whether that is all of them.
fn flops(counters: Counters) -> (Vec<Flops>, bool) {
    let mut counted = Vec::new();
    let mut has_all = true;
    for (precision, kinds) in VECTOR {
        let counts = kinds.map(|(name, operations)| Some(LANES * operations * counters(name)?));
        has_all &= counts.iter().all(Option::is_some);
        let count = counts.into_iter().flatten().reduce(|a, b| a + b);
        counted.extend(count.map(|count| Flops { precision, is_matrix: false, count }));
    }
    let matrix =
        |precision, name| Some(Flops { precision, is_matrix: true, count: MATRIX_UNIT * counters(name)? });
    for (precision, name) in MATRIX {
        let flops = matrix(precision, name);
        has_all &= flops.is_some();
        counted.extend(flops);
    }
    counted.extend(NARROW_MATRIX.into_iter().filter_map(|name| matrix(Precision::Fp8, name)));
    // Integer products are no FLOPs, but they may be what bounds the kernel.
    has_all &= counters("SQ_INSTS_VALU_MFMA_MOPS_I8").is_none_or(|count| count == 0.0);
    (counted, has_all)
}

fn bytes_read(counters: Counters) -> Option<f64> {
    let by_size = || {
        let small = requests!(counters, "RDREQ_32B")?;
        Some(
            32.0 * small
                + 64.0 * requests!(counters, "RDREQ_64B")?
                + 128.0 * requests!(counters, "RDREQ_128B")?,
        )
    };
    let by_difference = || {
        let small = requests!(counters, "RDREQ_32B")?;
        let large = counters("TCC_BUBBLE_sum").unwrap_or(0.0);
        Some(32.0 * small + 64.0 * (requests!(counters, "RDREQ")? - small) + 64.0 * large)
    };
    by_size()
        .or_else(by_difference)
        .or_else(|| Some(1024.0 * first_of(counters, &["FETCH_SIZE", "FetchSize"])?))
}

fn bytes_written(counters: Counters) -> Option<f64> {
    let by_size = || {
        let large = requests!(counters, "WRREQ_64B")?;
        Some(64.0 * large + 32.0 * (requests!(counters, "WRREQ")? - large))
    };
    by_size().or_else(|| Some(1024.0 * first_of(counters, &["WRITE_SIZE", "WriteSize"])?))
}

/// What misses the vector L1 cache becomes a request to L2.
fn l1_hits(counters: Counters) -> Option<f64> {
    let atomics = ["TCP_TCC_ATOMIC_WITH_RET_REQ_sum", "TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum"];
    let misses = counters("TCP_TCC_READ_REQ_sum")?
        + counters("TCP_TCC_WRITE_REQ_sum")?
        + atomics.into_iter().filter_map(counters).sum::<f64>();
    Some(100.0 - percent(Some(misses), counters("TCP_TOTAL_CACHE_ACCESSES_sum"))?)
}

fn l2_hits(counters: Counters) -> Option<f64> {
    let hits = counters("TCC_HIT_sum")?;
    percent(Some(hits), Some(hits + counters("TCC_MISS_sum")?))
}

pub fn facts(counters: Counters, device: Option<&Gpu>) -> DispatchFacts {
    let (flops, has_all_flops) = flops(counters);
    let architecture = device.and_then(|device| device.architecture.as_deref());
    let is_known_chip = !flops.is_empty() || architecture.is_some_and(|own| ARCHITECTURES.contains(&own));
    let arithmetic = ["VALUBusy", "MfmaUtil", "SALUBusy"].into_iter().filter_map(counters).reduce(f64::max);
    let mut facts = DispatchFacts {
        flops,
        has_all_flops,
        bytes_read: bytes_read(counters),
        bytes_written: bytes_written(counters),
        arithmetic_busy: arithmetic.map(|percent| percent / 100.0),
        l1_hits: l1_hits(counters),
        l2_hits: l2_hits(counters).or_else(|| first_of(counters, &["L2CacheHit", "CacheHit"])),
        ..DispatchFacts::default()
    };

    // Summed over the compute units. The counters of waves and instructions count every fourth cycle.
    let busy_cycles = if is_known_chip { counters("SQ_BUSY_CU_CYCLES") } else { None };
    let of_busy_units = |name| percent(counters(name), busy_cycles);
    let occupancy =
        percent(counters("SQ_WAVE_CYCLES").map(|cycles| 4.0 * cycles / WAVES_PER_UNIT), busy_cycles);
    let waves = first_of(counters, &["SQ_WAVES", "Wavefronts"]).filter(|waves| *waves > 0.0);
    let compute_units = device.and_then(|device| device.compute_units).map(|count| count as f64);
    let lane_cycles = counters("SQ_ACTIVE_INST_VALU").map(|cycles| LANES * cycles);
    let active_lanes =
        if is_known_chip { percent(counters("SQ_THREAD_CYCLES_VALU"), lane_cycles) } else { None };
    facts.set(Symptom::SmallGrid, percent(waves, compute_units));
    facts.set(Symptom::BankConflicts, counters("LDSBankConflict").or(of_busy_units("SQ_LDS_BANK_CONFLICT")));
    facts.set(Symptom::WriteStalls, counters("WriteUnitStalled"));
    facts.set(Symptom::LoadStoreUnit, counters("MemUnitBusy").or(of_busy_units("TA_TA_BUSY_sum")));
    facts.set(Symptom::VectorUnit, of_busy_units("SQ_ACTIVE_INST_VALU"));
    facts.set(Symptom::IdleLanes, counters("VALUUtilization").or(active_lanes));
    facts.set(Symptom::LowOccupancy, counters("OccupancyPercent").or(occupancy));
    facts
}
