//! A small training program on an H100, which is sound unless a test plants a bottleneck in it.

use crate::recorder::{Recorder, job};

const H100: &str = "NVIDIA H100 80GB HBM3";
const STEPS: usize = 6;
const ROWS: u64 = 16_384;
const WIDTH: u64 = 1024;
const MIB: i64 = 1 << 20;
const BF16: &str = "c10::BFloat16";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bottleneck {
    Fp32,
    /// 50,257 where the sound program has 50,304.
    OddVocabulary,
    Unfused,
    SlowLoader,
    /// In `ProfilerStep#9`.
    Recompile,
    /// In the range `tokenize`.
    SlowHost,
    /// Many tiny kernels, each of which takes longer to launch than to run.
    TinyKernels,
    /// The host waits after each of many layers.
    Synchronises,
    PageableCopy,
    /// 256 MiB in each step, from `aten::addmm`.
    Leak,
    /// The allocator holds 30 GiB.
    Fragmented,
    /// The product of `ProfilerStep#8` takes five times as long.
    SlowStep,
}

fn load(run: &mut Recorder, planted: &[Bottleneck]) {
    let loading = if planted.contains(&Bottleneck::SlowLoader) { 20_000.0 } else { 40.0 };
    run.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", |run| {
        run.host("aten::stack", loading)
    });
    if planted.contains(&Bottleneck::SlowHost) {
        run.range("tokenize", |run| run.now += 12_000.0);
    }
    let is_pageable = planted.contains(&Bottleneck::PageableCopy);
    run.upload(is_pageable, if is_pageable { 3000.0 } else { 20.0 });
}

fn layers(run: &mut Recorder, planted: &[Bottleneck]) {
    let activations: &[u64] = &[ROWS, WIDTH];
    for _ in 0..20 {
        if planted.contains(&Bottleneck::TinyKernels) {
            for _ in 0..20 {
                run.host("aten::view", 30.0);
                run.launch("scatter_kernel", 1.0);
            }
        }
        run.host("aten::view", 60.0);
        run.operator("aten::bmm", &[&[1, ROWS, WIDTH], &[1, WIDTH, WIDTH]], BF16, |run| {
            run.launch("nvjet_tst_128x128", 100.0)
        });
        if planted.contains(&Bottleneck::Synchronises) {
            run.operator("aten::_local_scalar_dense", &[&[]], "float", |run| {
                run.wait_in("cudaStreamSynchronize")
            });
        }
    }
    if planted.contains(&Bottleneck::Unfused) {
        for name in ["aten::pow", "aten::mul", "aten::add", "aten::tanh", "aten::mul"] {
            run.operator(name, &[activations], BF16, |run| {
                run.launch("vectorized_elementwise_kernel", 800.0)
            });
        }
    } else {
        run.operator("aten::gelu", &[activations], BF16, |run| {
            run.launch("vectorized_elementwise_kernel", 800.0)
        });
    }
}

fn head(run: &mut Recorder, planted: &[Bottleneck], step: usize) {
    let vocabulary = if planted.contains(&Bottleneck::OddVocabulary) { 50_257 } else { 50_304 };
    let (data_type, kernel, dur) = if planted.contains(&Bottleneck::Fp32) {
        ("float", "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n", 33_000.0)
    } else if planted.contains(&Bottleneck::OddVocabulary) {
        (BF16, "cutlass_75_tensorop_bf16_s1688gemm_align1", 15_000.0)
    } else if planted.contains(&Bottleneck::SlowStep) && step == 2 {
        (BF16, "nvjet_tst_192x192", 15_000.0)
    } else {
        (BF16, "nvjet_tst_192x192", 3000.0)
    };
    let address = 0x7f00_0000_0000 + ((step as u64) << 28);
    run.operator("aten::addmm", &[&[vocabulary], &[ROWS, WIDTH], &[WIDTH, vocabulary]], data_type, |run| {
        run.operator("aten::empty", &[], data_type, |run| run.allocate(address, 256 * MIB));
        run.launch(kernel, dur);
    });
    if !planted.contains(&Bottleneck::Leak) {
        run.allocate(address, -256 * MIB);
    }
}

fn step(run: &mut Recorder, planted: &[Bottleneck], step: usize) {
    load(run, planted);
    if planted.contains(&Bottleneck::Recompile) && step == 3 {
        run.host("entire_frame_compile", 2_000_000.0);
    }
    run.range("layers", |run| layers(run, planted));
    run.range("head", |run| head(run, planted, step));
}

fn start(mut run: Recorder, planted: &[Bottleneck]) -> Recorder {
    run.device = H100;
    run.allocated = 1024 * MIB;
    run.reserved = if planted.contains(&Bottleneck::Fragmented) { 30 * 1024 * MIB } else { 0 };
    run
}

/// Six steps, each of which ends with a wait for the GPU.
pub fn program(planted: &[Bottleneck]) -> Recorder {
    start(Recorder::default(), planted).steps(STEPS, |run, number| {
        step(run, planted, number);
        run.synchronise();
    })
}

/// The program with these bottlenecks on each rank, and an all-reduce in each step whose transfer takes so many microseconds.
pub fn parallel_program(planted_on_ranks: &[&[Bottleneck]], transfer: f64) -> Vec<u8> {
    let size = planted_on_ranks.len() as u32;
    let mut ranks: Vec<_> = (0..)
        .zip(planted_on_ranks)
        .map(|(rank, planted)| start(Recorder::of_rank(rank, size), planted))
        .collect();
    for number in 0..STEPS {
        let starts: Vec<_> = ranks.iter().map(|run| run.now).collect();
        for (run, planted) in ranks.iter_mut().zip(planted_on_ranks) {
            step(run, planted, number);
        }
        let end = ranks.iter().map(|run| run.gpu_free_at.max(run.now)).fold(0.0, f64::max) + transfer;
        for (run, start) in ranks.iter_mut().zip(starts) {
            run.all_reduce(end);
            run.synchronise();
            run.marker_since(&format!("ProfilerStep#{}", number + 6), start);
        }
    }
    job(ranks)
}
