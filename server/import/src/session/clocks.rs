//! Puts the files of one upload on one clock.

use super::Session;
use crate::clintercept;
use tracedock_capture::IssueKind;
use tracedock_shared::Timestamp;

/// Traces from unrelated clocks that start closer than this are left as they are.
const PLAUSIBLE_SKEW_NS: u64 = 600_000_000_000;

const CLOCKS_ASSUMED: IssueKind = IssueKind::warning(
    "clocks_assumed",
    "Its clock is unrelated to that of the first trace, so their first events were lined up",
);

/// What a trace knows of its clock.
#[derive(Debug, Clone, Default)]
pub struct ClockDomain {
    /// Added to its times, this gives Unix time.
    pub unix_offset: Option<i64>,
    /// The machine whose time since boot it counts.
    pub host: Option<String>,
}

impl Session {
    /// A CLIntercept log is on the clock of its trace.
    pub(super) fn align_logs(&mut self) {
        for log in self.traces.iter().filter(|log| log.is_log && log.format == clintercept::FORMAT) {
            if let Some(trace) = self.trace_beside(log.source) {
                self.builder.source_mut(log.source).shift_ns =
                    self.builder.source_mut(self.call_times[trace].0).shift_ns;
            }
        }
    }

    /// Brings all traces onto the clock of the first, and records how.
    pub(super) fn align_clocks(&mut self) {
        let timed: Vec<_> = self
            .traces
            .iter()
            .filter_map(|trace| Some((trace, self.builder.earliest(trace.source)?)))
            .collect();
        let [(first, first_start), others @ ..] = &timed[..] else { return };
        for (trace, start) in others {
            let is_related = trace.clock.host.is_some() && trace.clock.host == first.clock.host;
            let by_wall_clock = trace.clock.unix_offset.zip(first.clock.unix_offset);
            let by_wall_clock = by_wall_clock.and_then(|(own, first)| own.checked_sub(first));
            self.builder.select_source(trace.source);
            let (shift, how) =
                match by_wall_clock.filter(|shift| Timestamp(start.saturating_add(*shift)).is_storable()) {
                    Some(shift) => (shift, "by the wall-clock time that both record"),
                    None if is_related || start.abs_diff(*first_start) < PLAUSIBLE_SKEW_NS => {
                        (0, "as recorded, assuming one clock")
                    }
                    None => {
                        // A log's times are not expected to fit.
                        if !trace.is_log {
                            self.builder.issue(CLOCKS_ASSUMED);
                        }
                        (first_start - start, "by their first events, since their clocks are unrelated")
                    }
                };
            self.builder.source_mut(trace.source).shift_ns = shift;
            let (path, reference) =
                (&self.sources[trace.source.index()], &self.sources[first.source.index()]);
            self.builder.add_metadata(
                "clock_alignment",
                format!("{path} is aligned with {reference} {how} (shifted by {shift} ns)"),
            );
        }
    }
}
