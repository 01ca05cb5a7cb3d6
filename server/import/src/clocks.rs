//! Puts the files of one upload on one clock.

use crate::importer::Trace;
use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, IssueKind, SourceId};
use tracedock_shared::Timestamp;

/// Traces that start closer than this are taken to share a clock, unless they name different machines.
const PLAUSIBLE_SKEW_NS: u64 = 600_000_000_000;
/// The year 2001 in Unix time, which machines share. None has been up for as long.
pub const EARLIEST_UNIX_TIME_NS: i64 = 1_000_000_000_000_000_000;

const CLOCKS_ASSUMED: IssueKind = IssueKind::warning(
    "clocks_assumed",
    "Its clock is unrelated to that of the first trace, so their first events were lined up",
);

/// Brings all traces onto the clock of the first, and records how.
pub fn align(builder: &mut CaptureBuilder, traces: &[(SourceId, Trace)]) {
    let with_start =
        |(source, trace): &(SourceId, Trace)| Some((*source, trace.clock, builder.earliest(*source)?));
    let timed: Vec<_> = traces.iter().filter_map(with_start).collect();
    let [(first, first_clock, first_start), others @ ..] = &timed[..] else { return };
    let reference = builder.source_mut(*first).path.clone();
    let mut shift_of_host = HashMap::default();
    for (source, clock, start) in others {
        let is_same_host = clock.host.zip(first_clock.host).map(|(own, first)| own == first);
        let may_share_clock = is_same_host.is_none() || *start >= EARLIEST_UNIX_TIME_NS;
        let is_near = start.abs_diff(*first_start) < PLAUSIBLE_SKEW_NS;
        let by_wall_clock =
            clock.unix_offset.zip(first_clock.unix_offset).and_then(|(own, first)| own.checked_sub(first));
        builder.select_source(*source);
        let (shift, how) = match by_wall_clock {
            Some(shift) if Timestamp(start.saturating_add(shift)).is_storable() => {
                (shift, "by the wall-clock time that both record")
            }
            _ if is_same_host == Some(true) || (may_share_clock && is_near) => {
                (0, "as recorded, assuming one clock")
            }
            _ => {
                // A log's times are not expected to fit.
                if !builder.source_mut(*source).is_log {
                    builder.issue(CLOCKS_ASSUMED);
                }
                // The traces of one machine keep their distances.
                let own_shift = first_start - start;
                let shift =
                    clock.host.map_or(own_shift, |host| *shift_of_host.entry(host).or_insert(own_shift));
                (shift, "by their first events, since their clocks are unrelated")
            }
        };
        let file = builder.source_mut(*source);
        file.shift_ns = shift;
        let alignment = format!("{} is aligned with {reference} {how} (shifted by {shift} ns)", file.path);
        builder.add_metadata("clock_alignment", alignment);
    }
}
