//! Counters per dispatch as rocprofv3 writes them on an MI300X, and per draw as GPUPerfAPI's samples do.

use crate::archive::tar;
use std::fmt::Write;

pub const AGENTS: &str = r#""Node_Id","Logical_Node_Id","Agent_Type","Cu_Count","Name","Product_Name"
0,0,"CPU",32,"Synthetic CPU","Synthetic CPU"
1,1,"GPU",304,"gfx942","AMD Instinct MI300X"
"#;

#[derive(Clone, Copy)]
pub struct Kernel {
    pub name: &'static str,
    pub dur: u64,
    pub fp32_flops: f64,
    pub bf16_matrix_flops: f64,
    /// Half are read, and half are written.
    pub bytes: f64,
    pub waves: f64,
}

/// At 80% of the memory's peak.
pub const TRIAD: Kernel = Kernel {
    name: "triad",
    dur: 1_000_000,
    fp32_flops: 1.28e9,
    bf16_matrix_flops: 0.0,
    bytes: 4.24e9,
    waves: 1e6,
};
/// At 60% of the peak in bf16.
pub const GEMM: Kernel =
    Kernel { name: "gemm", fp32_flops: 0.0, bf16_matrix_flops: 784.44e9, bytes: 0.53e9, ..TRIAD };
/// Far from both, with a wave on every eighth compute unit.
pub const CHASE: Kernel =
    Kernel { name: "chase", dur: 2_000_000, fp32_flops: 128e6, bytes: 106e6, waves: 38.0, ..TRIAD };

type Counters = Vec<(String, f64)>;

pub fn flop_counters(kernel: &Kernel) -> Counters {
    let mut counters = vec![("SQ_WAVES".to_owned(), kernel.waves)];
    for data_type in ["F16", "F32", "F64"] {
        for operation in ["ADD", "MUL", "TRANS", "FMA"] {
            let count =
                if (data_type, operation) == ("F32", "FMA") { kernel.fp32_flops / 128.0 } else { 0.0 };
            counters.push((format!("SQ_INSTS_VALU_{operation}_{data_type}"), count));
        }
    }
    for data_type in ["F16", "BF16", "F32", "F64"] {
        let count = if data_type == "BF16" { kernel.bf16_matrix_flops / 512.0 } else { 0.0 };
        counters.push((format!("SQ_INSTS_VALU_MFMA_MOPS_{data_type}"), count));
    }
    counters
}

/// Reads are of 128 bytes, and writes of 64.
pub fn byte_counters(kernel: &Kernel) -> Counters {
    let reads = kernel.bytes / 2.0 / 128.0;
    let writes = kernel.bytes / 2.0 / 64.0;
    let counters = [
        ("TCC_EA0_RDREQ_sum", reads),
        ("TCC_EA0_RDREQ_32B_sum", 0.0),
        ("TCC_BUBBLE_sum", reads),
        ("TCC_EA0_WRREQ_sum", writes),
        ("TCC_EA0_WRREQ_64B_sum", writes),
        ("TCC_HIT_sum", reads),
        ("TCC_MISS_sum", 3.0 * reads),
        ("TCC_HIT[0]", reads / 4.0),
        ("TCC_HIT[1]", 3.0 * reads / 4.0),
    ];
    counters.map(|(name, value)| (name.to_owned(), value)).into()
}

/// A `counter_collection.csv`, whose kernels run 10 ms apart.
pub fn pass(pid: u64, kernels: &[Kernel], counters: fn(&Kernel) -> Counters) -> String {
    let mut table = "Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Grid_Size,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n".to_owned();
    for (dispatch, kernel) in (1..).zip(kernels) {
        let start = pid * 1_000_000_000 + dispatch * 10_000_000 + 1;
        let end = start + kernel.dur;
        let grid = 64.0 * kernel.waves;
        for (counter, value) in counters(kernel) {
            let _ = writeln!(
                table,
                "{dispatch},Agent 1,1,{pid},{grid},{},{counter},{value},{start},{end}",
                kernel.name
            );
        }
    }
    table
}

/// The folder of a run in two passes.
pub fn two_passes(kernels: &[Kernel]) -> Vec<u8> {
    tar(&[
        ("pmc_1/1_agent_info.csv", AGENTS.as_bytes()),
        ("pmc_1/1_counter_collection.csv", pass(1, kernels, flop_counters).as_bytes()),
        ("pmc_2/2_agent_info.csv", AGENTS.as_bytes()),
        ("pmc_2/2_counter_collection.csv", pass(2, kernels, byte_counters).as_bytes()),
    ])
}

/// Two frames of four draws, which are limited by vertices, by pixels, by textures, and by nothing that was counted.
pub const DRAWS: &str = "Device Name: Synthetic GPU
Frame,Sample,GPUTime,VsGsBusy,PSBusy,CSBusy,TexUnitBusy,PSPixelsOut
0,0,200000,91,30,0,10,1000
0,1,1100000,16,82,0,40,6000000
0,2,500000,10,95,0,88,900000
0,3,100000,20,30,0,5,10
1,0,200000,90,31,0,10,1000
1,1,1300000,15,84,0,41,6000000
1,2,500000,11,94,0,87,900000
1,3,100000,21,29,0,5,10
";
