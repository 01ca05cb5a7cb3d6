//! Where the time of each rank's GPU goes, and the collectives between the ranks.

use super::collectives::CollectiveSums;
use super::scoped::times_of;
use crate::timeline::device_titles;
use tracedock_capture::{Capture, Result};
use tracedock_derive::{Derived, activity_in, lanes_by_gpu};
use tracedock_shared::TimeRange;
use tracedock_shared::diagnosis::{RankReport, RankTime};
use tracedock_shared::report::Evidence;

/// Without an area, each GPU counts from its first work to its last, since ranks need not share a clock.
fn rank_times(capture: &Capture, derived: &Derived, range: Option<TimeRange>) -> Result<Vec<RankTime>> {
    let manifest = capture.manifest();
    let lanes_by_gpu = lanes_by_gpu(capture);
    let mut times = Vec::new();
    for (device, title) in device_titles(manifest, &derived.devices) {
        let Some(whole) = device.activity else { continue };
        let lanes = &lanes_by_gpu[device.gpu.index()];
        let activity = match range {
            None => Some(whole),
            Some(_) => activity_in(capture, lanes, times_of(range))?,
        };
        let span = range.unwrap_or(TimeRange::new(whole.start, whole.end()));
        let busy = activity.map_or(0, |own| own.busy());
        let compute = activity.and_then(|own| own.compute()).unwrap_or(0);
        let communication = activity.and_then(|own| own.exposed_communication()).unwrap_or(0);
        let busiest = lanes.iter().map(|lane| &manifest.lanes[*lane]).max_by_key(|lane| lane.rows());
        times.push(RankTime {
            title,
            compute,
            communication,
            copies: busy - compute - communication,
            idle: span.duration_ns().saturating_sub(busy).max(0),
            place: Evidence {
                track_key: busiest.map(|lane| manifest.track(lane.track).key.clone()),
                ts: Some(span.start),
                dur: Some(span.duration_ns()),
                ..Evidence::default()
            },
        });
    }
    Ok(times)
}

pub fn rank_report(capture: &Capture, range: Option<TimeRange>) -> Result<RankReport> {
    let derived = Derived::of(capture)?;
    let times = times_of(range);
    let sums = CollectiveSums::read(capture, &derived, &times)?;
    let (collectives, omitted_collectives) = sums.rows(capture)?;
    Ok(RankReport {
        times: rank_times(capture, &derived, range)?,
        collectives,
        omitted_collectives,
        last_ranks: sums.last_ranks(capture, &derived, &times)?,
        has_collectives: derived.collectives(capture).count() > 0,
    })
}
