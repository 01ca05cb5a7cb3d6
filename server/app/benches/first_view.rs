//! Opens a large capture on a server that did not import it: `cargo bench -p tracedock --bench first_view`.
//! `TRACEDOCK_STORE` and the `AWS_` variables must name an empty place in S3 with 8 GB of room.

mod support;

use serde_json::{Value, json};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::time::Instant;
use support::{Result, Server, agent};
use tracedock_shared::request::{AnyRequest, OverviewRequest};
use tracedock_shared::tile::BUCKET_BITS;
use tracedock_shared::timeline::{LaneId, Outline};
use tracedock_testkit::LargeTrace;

const LANES_IN_VIEW: usize = 40;

/// Gives the capture's path.
fn upload(importer: &Server, slices: u64) -> Result<String> {
    let file = importer.data.path().join("upload");
    let mut out = BufWriter::new(File::create(&file)?);
    LargeTrace::of(slices).write(&mut out)?;
    out.flush()?;
    let captures = format!("{}/api/v1/captures", importer.base);
    let mut capture: Value = agent().post(&captures).send(File::open(&file)?)?.body_mut().read_json()?;
    let id = capture["id"].as_str().ok_or("the upload failed")?.to_owned();
    while capture["status"] != "ready" {
        if capture["status"] == "failed" {
            return Err(capture.to_string().into());
        }
        capture = agent().get(format!("{captures}/{id}?wait=true")).call()?.body_mut().read_json()?;
    }
    Ok(format!("/api/v1/captures/{id}"))
}

/// What the viewer asks for first: the outline, and then at once the overview, the minimap and the whole timeline.
fn first_view(capture: &str) -> Result<()> {
    let outline: Outline = agent().get(format!("{capture}/outline")).call()?.body_mut().read_json()?;
    let level = outline.bounds.unwrap_or_default().duration_ns().ilog2() - u32::from(BUCKET_BITS) - 2;
    let tiles = |lanes: Vec<LaneId>| -> Result<()> {
        let lanes: Vec<_> = lanes.iter().map(|lane| lane.0.to_string()).collect();
        let query = format!("level={level}&first=0&count=8&lanes={}", lanes.join(","));
        agent().get(format!("{capture}/tiles/{}?{query}", outline.build)).call()?.body_mut().read_to_vec()?;
        Ok(())
    };
    let in_view = outline.timed_tracks().flat_map(|track| track.lanes.clone()).take(LANES_IN_VIEW).collect();
    std::thread::scope(|scope| {
        let others = [in_view, outline.activity.to_vec()].map(|lanes| scope.spawn(|| tiles(lanes)));
        agent()
            .post(format!("{capture}/ask"))
            .send_json(AnyRequest::Overview(OverviewRequest { range: None }))?;
        others.into_iter().try_for_each(|request| request.join().map_err(|_| "a request panicked")?)
    })
}

fn first_query(capture: &str) -> Result<()> {
    Ok(agent().post(format!("{capture}/query")).send_json(json!({"sql": "SELECT 1"})).map(drop)?)
}

/// The median of three new servers, and what the last one fetched.
fn cost(options: &[&str], path: &str, ask: fn(&str) -> Result<()>) -> Result<(f64, String)> {
    let (mut times, mut bytes) = (Vec::new(), 0);
    for _ in 0..3 {
        let reader = Server::start(options)?;
        let start = Instant::now();
        ask(&format!("{}{path}", reader.base))?;
        times.push(start.elapsed().as_secs_f64());
        let files = walkdir::WalkDir::new(reader.data.path().join("indexes")).into_iter().flatten();
        bytes = files.filter_map(|file| Some(file.metadata().ok()?.blocks() * 512)).sum::<u64>();
    }
    times.sort_by(f64::total_cmp);
    Ok((times[1], format!("{:.2} s, {} MB", times[1], bytes / 1_000_000)))
}

fn main() -> Result<()> {
    if !std::env::var("TRACEDOCK_STORE").is_ok_and(|store| store.starts_with("s3://")) {
        println!("TRACEDOCK_STORE names no place in S3, so the first view is not measured.");
        return Ok(());
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let database = format!("sqlite:{}", folder.path().join("library.sqlite").display());
    let options = ["--database", &database];
    let importer = Server::start(&options)?;
    println!("| Synthetic slices | The first view | The whole index | Ratio |\n|---|---|---|---|");
    for millions in [10, 100] {
        let path = upload(&importer, millions * 1_000_000)?;
        let [view, whole] = [cost(&options, &path, first_view)?, cost(&options, &path, first_query)?];
        println!("| {millions} million | {} | {} | {:.2} × |", view.1, whole.1, view.0 / whole.0);
    }
    Ok(())
}
