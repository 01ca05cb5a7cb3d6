//! The metrics of Nsight Compute, by their names and by the labels of its details page.

use super::{first_of, percent};
use tracedock_derive::{Bound, Counters, DispatchFacts, Flops, Precision, StatedShares, Symptom};

pub const DURATION: [&str; 2] = ["Duration", "gpu__time_duration.sum"];
pub const COMPUTE: [&str; 2] =
    ["Compute (SM) Throughput", "sm__throughput.avg.pct_of_peak_sustained_elapsed"];
pub const MEMORY: [&str; 2] =
    ["Memory Throughput", "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"];
pub const DRAM: [&str; 2] = ["DRAM Throughput", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"];
pub const OCCUPANCY: [&str; 2] = ["Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"];
pub const WAVES: [&str; 2] = ["Waves Per SM", "launch__waves_per_multiprocessor"];
const L1_HITS: [&str; 2] = ["L1/TEX Hit Rate", "l1tex__t_sector_hit_rate.pct"];
const L2_HITS: [&str; 2] = ["L2 Hit Rate", "lts__t_sector_hit_rate.pct"];
const ACTIVE_LANES: [&str; 2] =
    ["Avg. Active Threads Per Warp", "smsp__thread_inst_executed_per_inst_executed.ratio"];
const DRAM_RATE: [&str; 2] = ["Memory Workload Analysis: Memory Throughput", "dram__bytes.sum.per_second"];

/// The names of an instruction's count in all, twice, and of its count in each cycle.
macro_rules! instruction {
    ($name:literal, $operations:literal) => {
        (
            [
                concat!("smsp__sass_thread_inst_executed_op_", $name, "_pred_on.sum"),
                concat!("sm__sass_thread_inst_executed_op_", $name, "_pred_on.sum"),
            ],
            concat!("smsp__sass_thread_inst_executed_op_", $name, "_pred_on.sum.per_cycle_elapsed"),
            $operations,
        )
    };
}

type Instruction = ([&'static str; 2], &'static str, f64);

/// An instruction of 16 bits works on two numbers.
const VECTOR: [(Precision, [Instruction; 3]); 3] = [
    (Precision::Fp16, [instruction!("hadd", 2.0), instruction!("hmul", 2.0), instruction!("hfma", 4.0)]),
    (Precision::Fp32, [instruction!("fadd", 1.0), instruction!("fmul", 1.0), instruction!("ffma", 2.0)]),
    (Precision::Fp64, [instruction!("dadd", 1.0), instruction!("dmul", 1.0), instruction!("dfma", 2.0)]),
];
const TENSOR: [(Precision, &str); 6] = [
    (Precision::Fp64, "sm__ops_path_tensor_src_fp64.sum"),
    (Precision::Tf32, "sm__ops_path_tensor_src_tf32_dst_fp32.sum"),
    (Precision::Fp16, "sm__ops_path_tensor_src_fp16.sum"),
    (Precision::Bf16, "sm__ops_path_tensor_src_bf16_dst_fp32.sum"),
    (Precision::Fp8, "sm__ops_path_tensor_src_fp8_sparsity_off.sum"),
    (Precision::Fp8, "sm__ops_path_tensor_src_fp8_sparsity_on.sum"),
];

/// Returns those that were counted, and whether that is all of them.
fn flops(counters: Counters) -> (Vec<Flops>, bool) {
    let cycles = first_of(counters, &["smsp__cycles_elapsed.avg", "sm__cycles_elapsed.avg"]);
    let operations = |(totals, per_cycle, operations): Instruction| {
        Some(operations * first_of(counters, &totals).or_else(|| Some(counters(per_cycle)? * cycles?))?)
    };
    let mut counted = Vec::new();
    let mut has_all = true;
    for (precision, instructions) in VECTOR {
        let counts = instructions.map(operations);
        has_all &= counts.iter().all(Option::is_some);
        let count = counts.into_iter().flatten().reduce(|a, b| a + b);
        counted.extend(count.map(|count| Flops { precision, is_matrix: false, count }));
    }
    for (precision, name) in TENSOR {
        let count = counters(name);
        has_all &= count.is_some();
        counted.extend(count.map(|count| Flops { precision, is_matrix: true, count }));
    }
    (counted, has_all)
}

/// Nsight Compute's own reading of its two percentages.
fn stated_shares(compute: f64, memory: f64) -> StatedShares {
    let highest = compute.max(memory);
    let bound = if highest < 60.0 {
        Some(Bound::Latency)
    } else if highest < 80.0 && (compute - memory).abs() < 10.0 {
        None
    } else if compute > memory {
        Some(Bound::Compute)
    } else {
        Some(Bound::Memory)
    };
    StatedShares { compute: compute / 100.0, memory: memory / 100.0, bound }
}

/// `None` if the dispatch has none of these metrics.
pub fn facts(counters: Counters) -> Option<DispatchFacts> {
    let dur = first_of(counters, &DURATION);
    let mut bytes_read = counters("dram__bytes_read.sum");
    let mut bytes_written = counters("dram__bytes_write.sum");
    let both = counters("dram__bytes.sum").or_else(|| Some(first_of(counters, &DRAM_RATE)? * dur? / 1e9));
    if both.is_some() && (bytes_read.is_none() || bytes_written.is_none()) {
        bytes_read = both;
        bytes_written = Some(0.0);
    }
    let compute = first_of(counters, &COMPUTE);
    let (flops, has_all_flops) = flops(counters);
    if dur.or(bytes_read).or(bytes_written).or(compute).is_none() && flops.is_empty() {
        return None;
    }
    // Without the section that has the percentage, that label is the one of bytes per second.
    let memory = first_of(counters, &MEMORY).filter(|percent| *percent < 1000.0);
    let mut facts = DispatchFacts {
        flops,
        has_all_flops,
        bytes_read,
        bytes_written,
        stated: compute.zip(memory).map(|(compute, memory)| stated_shares(compute, memory)),
        l1_hits: first_of(counters, &L1_HITS),
        l2_hits: first_of(counters, &L2_HITS),
        ..DispatchFacts::default()
    };
    let excess = counters("derived__memory_l2_theoretical_sectors_global_excessive");
    facts.set(Symptom::SmallGrid, percent(first_of(counters, &WAVES), Some(1.0)));
    facts.set(Symptom::Uncoalesced, percent(excess, counters("memory_l2_theoretical_sectors_global")));
    facts.set(Symptom::IdleLanes, percent(first_of(counters, &ACTIVE_LANES), Some(32.0)));
    facts.set(Symptom::LowOccupancy, first_of(counters, &OCCUPANCY));
    Some(facts)
}
