//! What the viewer asks of a large capture, beside the time of its import.

use crate::{Result, measure};
use std::hint::black_box;
use std::path::Path;
use tracedock_analysis::insight::reply;
use tracedock_analysis::timeline::event_near;
use tracedock_capture::Capture;
use tracedock_shared::TimeRange;
use tracedock_shared::insight::Scope;
use tracedock_shared::request::{AnyRequest, NamesRequest, SearchRequest, SliceStatsRequest, StacksRequest};

fn open(cache: &Path) -> Result<Capture> {
    let index = std::fs::read_dir(cache)?.next().ok_or("the cache is empty")??.path();
    Ok(Capture::open(&index, tracedock_import::index_version())?)
}

/// A worker opens the index again for each request, and so checks what it reads.
fn row(
    title: &str,
    cache: &Path,
    import_seconds: f64,
    ask: impl Fn(&Capture) -> Result<()>,
) -> Result<String> {
    let seconds = measure::median(|| measure::work(|| ask(&open(cache)?)))?.seconds;
    Ok(format!("| {title} | {seconds:.2} s | {:.3} × the import |", seconds / import_seconds))
}

pub fn flame_graph(cache: &Path, import_seconds: f64) -> Result<String> {
    let request = AnyRequest::Stacks(StacksRequest { scope: Scope { range: None, tracks: Vec::new() } });
    row("The flame graph of 3 million slices with 20,000 names", cache, import_seconds, |capture| {
        black_box(reply(capture, &request)?);
        Ok(())
    })
}

pub fn rows(cache: &Path, import_seconds: f64) -> Result<Vec<String>> {
    let capture = open(cache)?;
    let event = capture.event_ref(&capture.slice(capture.slice_count() / 2)?.ok_or("there is no slice")?);
    let bounds = capture.manifest().bounds.unwrap_or_default();
    let names = |part: i64| {
        let range = Some(TimeRange::new(bounds.start.0 + 1, bounds.start.0 + bounds.duration_ns() / part));
        AnyRequest::Names(NamesRequest {
            scope: Scope { range, tracks: Vec::new() },
            kind: None,
            pattern: String::new(),
            limit: 1000,
        })
    };
    let search = |pattern: &str| AnyRequest::Search(SearchRequest { pattern: pattern.to_owned() });
    let stats = AnyRequest::SliceStats(SliceStatsRequest { slice: event.clone() });
    let requests = [
        ("An event's details, with its place among those of its name", stats),
        ("A search that finds one name in 400", search("work_400")),
        ("A search that finds all", search("work")),
        ("The table by name, for a tenth of the capture", names(10)),
        ("The same for half", names(2)),
    ];
    let timed = |(title, request): (&str, AnyRequest)| {
        row(title, cache, import_seconds, |capture| {
            black_box((event_near(capture, &event, 0)?, reply(capture, &request)?));
            Ok(())
        })
    };
    requests.into_iter().map(timed).collect()
}
