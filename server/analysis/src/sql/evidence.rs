//! Turns a row's ids, which hold for one query, into a place that survives a re-import.

use super::guard::Row;
use crate::timeline::Titles;
use tracedock_capture::{Capture, Content, Result};
use tracedock_shared::Timestamp;
use tracedock_shared::report::{Evidence, LineRef};

/// From the columns `slice_id`, `track_id`, `ts`, `dur`, `sample`, `counter`, `source_id` and `line`.
pub fn place_of(capture: &Capture, row: &Row) -> Result<Option<Evidence>> {
    let manifest = capture.manifest();
    let sample = row.int("sample").filter(|sample| (*sample as u64) < capture.sample_count());
    let slice = row.int("slice_id").map_or(Ok(None), |id| capture.slice(id as u64))?;
    let measured = || {
        let name = row.text("counter")?;
        let is_it = |id: &_| {
            matches!(manifest.track(*id).content, Content::Measurement(_))
                && manifest.track(*id).name.as_deref() == Some(name)
        };
        manifest.track_ids().find(is_it)
    };
    let track = slice
        .map(|slice| capture.track_of(&slice))
        .or_else(|| manifest.track_id(row.int("track_id")?))
        .or_else(measured);
    let ts = slice.map(|slice| slice.ts).or(row.int("ts")).map(Timestamp).filter(|ts| ts.is_storable());
    let log = row.int("source_id").zip(row.int("line")).and_then(|(source_id, line)| {
        let file = manifest.sources.get(source_id as usize).filter(|file| file.is_log)?;
        Some((LineRef { source_id, line }, file.path.clone()))
    });
    let (log, file) = log.unzip();
    let evidence = Evidence {
        track: track.map(|id| manifest.track_title(id)),
        track_key: track.map(|id| manifest.track(id).key.clone()),
        ts,
        dur: slice.map(|slice| slice.dur).or(row.int("dur")).filter(|_| ts.is_some()),
        lane: slice.map(|slice| capture.event_ref(&slice).lane),
        sample,
        log,
        file,
        ..Evidence::default()
    };
    Ok(Some(evidence).filter(|evidence| *evidence != Evidence::default()))
}
