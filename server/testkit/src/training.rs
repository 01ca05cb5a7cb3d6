//! A PyTorch trace of four steps, each with a slow `mlp`, a backward pass on another thread, and an idle GPU.

use serde_json::{Value, json};

pub const MAIN: u64 = 1;
const AUTOGRAD: u64 = 2;
const PROFILER: u64 = 3;
const STEP_US: u64 = 4000;
const PAUSE_US: u64 = 1500;

#[derive(Default)]
pub struct Trace(pub Vec<Value>);

impl Trace {
    pub fn slice(&mut self, thread: u64, category: &str, name: &str, ts: u64, dur: u64) {
        let args = json!({"correlation": ts});
        self.0.push(json!({"ph": "X", "cat": category, "name": name, "pid": 10, "tid": thread, "ts": ts, "dur": dur, "args": args}));
    }

    pub fn launch(&mut self, thread: u64, kernel: &str, ts: u64, kernel_ts: u64, dur: u64) {
        self.slice(thread, "cuda_runtime", "cudaLaunchKernel", ts, 10);
        let args =
            json!({"correlation": ts, "device": 0, "stream": 7, "grid": [128, 2, 1], "block": [256, 1, 1]});
        self.0.push(json!({"ph": "X", "cat": "kernel", "name": kernel, "pid": 0, "tid": 7, "ts": kernel_ts, "dur": dur, "args": args}));
    }

    fn forward_to_backward(&mut self, forward_ts: u64, backward_ts: u64) {
        for (phase, thread, ts) in [("s", MAIN, forward_ts), ("f", AUTOGRAD, backward_ts)] {
            self.0.push(json!({"ph": phase, "cat": "fwdbwd", "name": "fwdbwd", "id": forward_ts, "bp": "e", "pid": 10, "tid": thread, "ts": ts}));
        }
    }
}

pub fn training() -> Vec<u8> {
    let parameters = ["blas::detail::Operand<float const*, unsigned long>"; 10].join(", ");
    let gemm =
        format!("void blas::(anonymous namespace)::gemm_fp32<float, blas::Tile<128, 64> >({parameters})");
    let mut trace = Trace::default();
    for step in 0..4 {
        let at = |us: u64| 1000 + step * STEP_US + us;
        trace.slice(MAIN, "user_annotation", &format!("ProfilerStep#{step}"), at(0), STEP_US - 10);
        trace.slice(MAIN, "user_annotation", "attention", at(10), 300);
        trace.launch(MAIN, "_Z9attentionPfi", at(20), at(50), 200);
        trace.slice(MAIN, "user_annotation", "mlp", at(320), 300);
        trace.slice(MAIN, "cpu_op", "aten::mm", at(330), 200);
        trace.launch(MAIN, &gemm, at(340), at(400), 450 + 100 * step);
        trace.slice(AUTOGRAD, "cpu_op", "MmBackward0", at(700), 200);
        trace.forward_to_backward(at(330), at(700));
        trace.launch(AUTOGRAD, "gemm_backward", at(720), at(1200), 600);
        trace.launch(AUTOGRAD, "accumulate", at(950), at(1805 + 100 * u64::from(step != 1)), 100);
        match step {
            1 => trace.slice(PROFILER, "overhead", "Activity Buffer Request", at(2200), PAUSE_US),
            _ => trace.slice(MAIN, "cpu_op", "load_batch", at(2200), PAUSE_US),
        }
        for (us, load) in [(0, 20), (400, 90), (2000, 0)] {
            trace.0.push(json!({"ph": "C", "name": "GPU", "pid": 10, "ts": at(us), "args": {"load": load, "power": 100 + 3 * load}}));
        }
    }
    for (thread, name) in [(MAIN, "main"), (AUTOGRAD, "autograd"), (PROFILER, "profiler")] {
        trace.0.push(
            json!({"ph": "M", "name": "thread_name", "pid": 10, "tid": thread, "args": {"name": name}}),
        );
    }
    let device = json!({"id": 0, "name": "Synthetic GPU"});
    json!({"deviceProperties": [device], "traceEvents": trace.0}).to_string().into()
}
