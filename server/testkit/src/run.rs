//! Runs of one PyTorch program that differ as a test wants them to.

use super::training::{MAIN, Trace};
use serde_json::json;

/// Times are microseconds per step.
#[derive(Clone, Copy)]
pub struct Run {
    pub steps: u64,
    pub mlp_kernel: &'static str,
    pub mlp_us: u64,
    pub loading_us: u64,
    pub has_markers: bool,
    pub device: &'static str,
    /// Also makes the bytes of runs differ that are otherwise the same.
    pub process: u64,
}

impl Default for Run {
    fn default() -> Self {
        Self {
            steps: 8,
            mlp_kernel: "gemm_bf16",
            mlp_us: 400,
            loading_us: 1000,
            has_markers: true,
            device: "Synthetic GPU",
            process: 10,
        }
    }
}

impl Run {
    /// Its `mlp` takes twice as long, in another kernel.
    pub fn slow() -> Self {
        Self { mlp_kernel: "gemm_fp32", mlp_us: 800, ..Self::default() }
    }

    /// The first step is a slow one, as it is in real runs.
    pub fn to_json(self) -> Vec<u8> {
        let (mut trace, step_us) = (Trace::default(), self.loading_us + 3000);
        for step in 0..self.steps {
            let at = |us: u64| 1000 + step * step_us + self.loading_us + us;
            let markers = [
                (format!("ProfilerStep#{step}"), at(0) - self.loading_us, step_us - 10),
                ("load".to_owned(), at(5) - self.loading_us, self.loading_us - 10),
                ("forward".to_owned(), at(0), 400),
                ("attention".to_owned(), at(10), 100),
                ("mlp".to_owned(), at(200), 100),
            ];
            markers
                .iter()
                .filter(|_| self.has_markers)
                .for_each(|(name, ts, dur)| trace.slice(MAIN, "user_annotation", name, *ts, *dur));
            trace.launch(MAIN, "softmax", at(20), at(50), if step == 0 { 900 } else { 600 });
            trace.launch(MAIN, "add", at(50), at(960), 20);
            trace.launch(MAIN, self.mlp_kernel, at(210), at(1000), self.mlp_us);
            trace.launch(MAIN, "add", at(250), at(1000 + self.mlp_us), 30);
            for (us, watts) in [(0, 100), (1000, self.mlp_us / 2)] {
                trace.0.push(
                    json!({"ph": "C", "name": "Power", "pid": 10, "ts": at(us), "args": {"watts": watts}}),
                );
            }
        }
        trace
            .0
            .iter_mut()
            .filter(|event| event["pid"] == 10)
            .for_each(|event| event["pid"] = self.process.into());
        json!({"deviceProperties": [{"id": 0, "name": self.device}], "traceEvents": trace.0})
            .to_string()
            .into()
    }
}
