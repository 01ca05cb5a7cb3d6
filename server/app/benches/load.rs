//! Fifty viewers pan and query, first alone and then beside imports: `cargo bench -p tracedock --bench load`.
//! It fails on any error, and if tiles take more than five times as long beside the imports.

mod support;

use serde_json::{Value, json};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use support::{Result, Server, agent};
use tracedock_shared::tile::{BUCKET_BITS, TileBatch};
use tracedock_shared::timeline::Outline;
use tracedock_testkit::LargeTrace;

const VIEWERS: u64 = 50;
const PHASE: Duration = Duration::from_secs(30);
/// A viewer that pans needs new tiles about this often, and at every twentieth time sends a panel's request too.
const PAUSE: Duration = Duration::from_millis(250);
const MOVES_PER_QUERY: u64 = 20;
const LANES_IN_VIEW: usize = 40;
const TILES_ACROSS: i64 = 4;
const MAX_SLOWDOWN: f64 = 5.0;

/// Waits for the verdict, and gives the capture's address.
fn upload(server: &Server, file: &Path) -> Result<String> {
    let captures = format!("{}/api/v1/captures", server.base);
    // Equal uploads would share one index, and not be imported. Zeros between packets are skipped.
    static UPLOADS: AtomicU64 = AtomicU64::new(0);
    let padding = std::io::repeat(0).take(UPLOADS.fetch_add(1, Relaxed));
    let body = ureq::SendBody::from_owned_reader(File::open(file)?.chain(padding));
    let capture: Value = agent().post(format!("{captures}?wait=true")).send(body)?.body_mut().read_json()?;
    let id =
        capture["id"].as_str().filter(|_| capture["verdict"] == "pass").ok_or_else(|| capture.to_string())?;
    Ok(format!("{captures}/{id}"))
}

/// Gives the seconds that each request for tiles took.
fn view(capture: &str, outline: &Outline, viewer: u64, end: Instant) -> Result<Vec<f64>> {
    let agent = agent();
    let bounds = outline.bounds.unwrap_or_default();
    let mut times = Vec::new();
    let lanes: Vec<_> = outline
        .groups
        .iter()
        .flat_map(|group| &group.tracks)
        .flat_map(|track| &track.lanes)
        .map(|lane| lane.0.to_string())
        .collect();
    let widest = bounds.duration_ns().ilog2() - u32::from(BUCKET_BITS) - 2;
    std::thread::sleep(PAUSE * viewer as u32 / VIEWERS as u32);
    for step in (viewer..).take_while(|_| Instant::now() < end) {
        let random = xxhash_rust::xxh3::xxh3_64_with_seed(&step.to_le_bytes(), viewer) >> 1;
        let level = widest.saturating_sub((random >> 50) as u32 % 16);
        let offset = random as i64 % bounds.duration_ns();
        let in_view =
            lanes[(random >> 40) as usize % (lanes.len() - LANES_IN_VIEW)..][..LANES_IN_VIEW].join(",");
        let first = offset >> (level + u32::from(BUCKET_BITS));
        let start = Instant::now();
        let address = format!(
            "{capture}/tiles/{}?level={level}&first={first}&count={TILES_ACROSS}&lanes={in_view}",
            outline.build
        );
        let bytes = agent.get(address).call()?.body_mut().read_to_vec()?;
        times.push(start.elapsed().as_secs_f64());
        if TileBatch::decode(&bytes)?.tiles.len() != LANES_IN_VIEW * TILES_ACROSS as usize {
            return Err("tiles are missing".into());
        }
        if step % MOVES_PER_QUERY == 0 {
            let from = bounds.start.0 + offset;
            let sql = format!(
                "SELECT name, sum(dur) FROM slice WHERE ts BETWEEN {from} AND {} GROUP BY 1",
                from + bounds.duration_ns() / 1000
            );
            agent
                .post(format!("{capture}/query"))
                .send_json(json!({ "sql": sql }))?
                .body_mut()
                .read_to_vec()?;
        }
        std::thread::sleep(PAUSE);
    }
    Ok(times)
}

/// Prints its row, and gives the 95th percentile.
fn phase(server: &Server, capture: &str, file: &Path, uploaders: usize) -> Result<f64> {
    let outline: &Outline = &agent().get(format!("{capture}/outline")).call()?.body_mut().read_json()?;
    let end = Instant::now() + PHASE;
    let keep_uploading = || {
        (0..).take_while(|_| Instant::now() < end).map(|_| upload(server, file)).collect::<Result<Vec<_>>>()
    };
    let (mut times, imports) = std::thread::scope(|scope| -> Result<_> {
        let viewers: Vec<_> =
            (0..VIEWERS).map(|viewer| scope.spawn(move || view(capture, outline, viewer, end))).collect();
        let uploaders: Vec<_> = (0..uploaders).map(|_| scope.spawn(keep_uploading)).collect();
        Ok((gather(viewers)?, gather(uploaders)?.len()))
    })?;
    times.sort_by(f64::total_cmp);
    let [median, p95] = [50, 95].map(|percent| 1e3 * times[times.len() * percent / 100]);
    println!("| {imports} | {} | {median:.1} ms | {p95:.1} ms |", times.len());
    Ok(p95)
}

fn gather<T>(threads: Vec<std::thread::ScopedJoinHandle<Result<Vec<T>>>>) -> Result<Vec<T>> {
    let lists = threads.into_iter().map(|thread| thread.join().map_err(|_| "a thread panicked")?);
    Ok(lists.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn main() -> Result<()> {
    let server = Server::start(&[])?;
    let file = server.data.path().join("trace");
    LargeTrace::of(10_000_000).write(&mut File::create(&file)?)?;
    let capture = upload(&server, &file)?;
    println!("| Imports meanwhile | Requests for tiles | Median | 95th percentile |\n|---|---|---|---|");
    let alone = phase(&server, &capture, &file, 0)?;
    let beside_imports = phase(&server, &capture, &file, 2)?;
    println!(
        "\nNo errors. The 95th percentile is {:.1} times as long beside imports.",
        beside_imports / alone
    );
    if beside_imports > MAX_SLOWDOWN * alone { Err("that is more than five times".into()) } else { Ok(()) }
}
