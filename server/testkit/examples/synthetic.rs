//! Writes the synthetic captures that the browser tests upload: `cargo run --example synthetic FOLDER`.
//! With a number after the folder, it writes just a trace of that many slices.

use std::fs::{self, File};
use std::path::PathBuf;
use tracedock_testkit::{
    Bottleneck, LargeTrace, Recorder, Run, adreno, android, counters, data_parallel, hostile, job, nsys_run,
    opencl, program, radeon, rocpd, samples, scheduling, tar, training,
};

const GPA_CSV: &str =
    "Device Name: Synthetic GPU\nFrame,Sample,GPUTime,GPUBusy\n0,0,1000,99\n0,1,4000,98\n0,2,2000,97\n";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder")?);
    fs::create_dir_all(&folder)?;
    if let Some(slices) = std::env::args().nth(2) {
        LargeTrace::of(slices.parse()?)
            .write(&mut File::create(folder.join(format!("{slices}.pftrace")))?)?;
        return Ok(());
    }
    fs::create_dir_all(folder.join("samples"))?;
    for (name, bytes) in samples() {
        fs::write(folder.join("samples").join(name), bytes)?;
    }
    fs::write(folder.join("zero-counters.pftrace"), adreno(false))?;
    fs::write(folder.join("healthy.pftrace"), adreno(true))?;
    fs::write(folder.join("training.json"), training())?;
    let planted = [Bottleneck::Fp32, Bottleneck::SlowLoader, Bottleneck::Leak];
    fs::write(folder.join("slow.json"), program(&planted).to_json())?;
    let mut loading = [100.0; 24];
    loading[17] = 5100.0;
    fs::write(folder.join("straggler.tar"), data_parallel(&loading))?;
    fs::write(folder.join("job.tar"), data_parallel(&[500.0, 500.0, 15_500.0, 500.0]))?;
    let shuffled =
        [10, 0, 2].map(|rank| Recorder::of_rank(rank, 11).steps(2, |run, _| run.launch("gemm", 100.0)));
    fs::write(folder.join("shuffled.tar"), job(shuffled))?;
    fs::write(folder.join("scheduling.pftrace"), scheduling())?;
    fs::write(folder.join("before.json"), Run::default().to_json())?;
    fs::write(folder.join("after.json"), Run { steps: 6, ..Run::slow() }.to_json())?;
    let [even, slow] = [400, 1000].map(|mlp_us| Run { mlp_us, ..Run::default() }.to_json());
    fs::write(
        folder.join("ranks.tar"),
        tar(&[("rank0.json", &even), ("rank1.json", &even), ("rank2.json", &slow)]),
    )?;
    let log = opencl::log(
        "CallLogging",
        &[&"A line of the program's own\n".repeat(600), opencl::CALLS, opencl::SHUTDOWN],
    );
    fs::write(
        folder.join("opencl.tar"),
        tar(&[("log.txt", log.as_bytes()), ("trace.json", opencl::TRACE.as_bytes())]),
    )?;
    fs::write(folder.join("opencl.txt"), opencl::log("NullEnqueue", &[opencl::SHUTDOWN]))?;
    fs::write(folder.join("panel.txt"), radeon::PANEL_2_FAILED)?;
    fs::write(folder.join("hostile.tar"), hostile(300))?;
    fs::write(folder.join("hostile-slower.tar"), hostile(600))?;
    fs::write(folder.join("report.sqlite"), nsys_run())?;
    fs::write(folder.join("gpa.csv"), GPA_CSV)?;
    fs::write(folder.join("draws.csv"), counters::DRAWS)?;
    fs::write(
        folder.join("passes.tar"),
        counters::two_passes(&[counters::TRIAD, counters::GEMM, counters::CHASE]),
    )?;
    fs::write(folder.join("jank.pftrace"), android::janky_app())?;
    LargeTrace::of(3_000_000).write(&mut File::create(folder.join("large.pftrace"))?)?;
    Ok(fs::write(folder.join("ranges.db"), rocpd(|database| database.steps(4).map(drop))?)?)
}
