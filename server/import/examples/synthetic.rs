//! Writes the synthetic captures that the browser tests upload: `cargo run --example synthetic FOLDER`.

use std::fs::{self, File};
use std::path::PathBuf;
use tracedock_import::synthetic::{LargeTrace, Run, adreno, rocpd, scheduling, training};

const GPA_CSV: &str =
    "Device Name: Synthetic GPU\nFrame,Sample,GPUTime,GPUBusy\n0,0,1000,99\n0,1,4000,98\n0,2,2000,97\n";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder")?);
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("zero-counters.pftrace"), adreno(false))?;
    fs::write(folder.join("healthy.pftrace"), adreno(true))?;
    fs::write(folder.join("training.json"), training())?;
    fs::write(folder.join("scheduling.pftrace"), scheduling())?;
    fs::write(folder.join("before.json"), Run::default().to_json())?;
    fs::write(folder.join("after.json"), Run { steps: 6, ..Run::slow() }.to_json())?;
    let mut ranks = tar::Builder::new(File::create(folder.join("ranks.tar"))?);
    for (rank, mlp_us) in [400, 400, 700].into_iter().enumerate() {
        let (trace, mut header) = (Run { mlp_us, ..Run::default() }.to_json(), tar::Header::new_gnu());
        header.set_size(trace.len() as u64);
        ranks.append_data(&mut header, format!("rank{rank}.json"), &trace[..])?;
    }
    ranks.finish()?;
    fs::write(folder.join("gpa.csv"), GPA_CSV)?;
    LargeTrace::of(3_000_000).write(&mut File::create(folder.join("large.pftrace"))?)?;
    Ok(fs::write(folder.join("ranges.db"), rocpd(|database| database.steps(4).map(drop))?)?)
}
