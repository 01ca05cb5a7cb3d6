//! What is drawn over the tracks: the selection, and the evidence of failed rules.

use super::Painter;
use crate::timeline::layout::{AXIS_HEIGHT, LANE_HEIGHT, Layout, Row};
use crate::timeline::theme::Rgb;
use tracedock_shared::report::{Evidence, Severity};
use tracedock_shared::timeline::EventDetails;
use tracedock_shared::{TimeRange, Timestamp};

impl Painter<'_> {
    /// Left and width, cut to just outside the canvas.
    fn extent(&self, start: Timestamp, end: Timestamp) -> (f64, f64) {
        let [left, right] =
            [start, end].map(|ts| self.viewport.px_from_ts(ts).clamp(-8.0, self.viewport.width + 8.0));
        (left, (right - left).max(1.0))
    }

    fn frame(&self, (left, width): (f64, f64), top: f64, height: f64, thickness: f64) {
        let (left, width) = (left - thickness, width + 2.0 * thickness);
        [top - thickness / 2.0, top + height - thickness / 2.0]
            .into_iter()
            .for_each(|y| self.rect(left, y, width, thickness));
        [left, left + width - thickness].into_iter().for_each(|x| self.rect(x, top, thickness, height));
    }

    pub fn marked_span(&self, span: TimeRange) {
        let (left, width) = self.extent(span.start, span.end);
        self.ink(self.theme.accent, 0.05);
        self.rect(left, 0.0, width, self.height);
        self.ink(self.theme.accent, 0.8);
        [left, left + width - 1.0].into_iter().for_each(|x| self.rect(x, 0.0, 1.0, self.height));
    }

    pub fn selection(&self, layout: &Layout, event: &EventDetails) {
        let Some(row) = layout.row_of(&event.at.track) else { return };
        self.ink(self.theme.text, 1.0);
        match &event.span {
            Some(span) => self.frame(
                self.extent(event.at.ts, span.end),
                self.lane_top(row, event.at.lane as usize),
                LANE_HEIGHT - 1.0,
                2.0,
            ),
            None => self.rect(
                self.viewport.px_from_ts(event.at.ts) - 1.0,
                self.top_of(row),
                2.0,
                row.height - 1.0,
            ),
        }
    }

    fn severity_color(&self, severity: Severity) -> Rgb {
        match severity {
            Severity::Error => self.theme.fail,
            Severity::Warning => self.theme.warn,
            Severity::Advice => self.theme.accent,
        }
    }

    /// A line along the top of a slice. A span or track is tinted, since a line there would pass for a counter.
    pub fn evidence_on_tracks(&self, layout: &Layout, rows: &[Row], marks: &[(Severity, Evidence)]) {
        for (severity, evidence) in marks.iter().rev() {
            let Some(row) = rows.iter().find(|row| Some(layout.key(row)) == evidence.track_key.as_deref())
            else {
                continue;
            };
            let span =
                |ts: Timestamp| self.extent(ts, Timestamp(ts.0.saturating_add(evidence.dur.unwrap_or(0))));
            let (left, width) = evidence.ts.map_or((0.0, self.viewport.width), span);
            self.ink(
                self.severity_color(*severity),
                if evidence.lane.is_some() || width < 8.0 { 1.0 } else { 0.1 },
            );
            match evidence.lane {
                Some(lane) => {
                    self.rect(left - 1.0, self.lane_top(row, lane as usize) - 1.0, width + 2.0, 3.0)
                }
                None => self.rect(left, self.top_of(row), width, row.height - 1.0),
            }
        }
    }

    /// So that evidence is found even where its track is out of view.
    pub fn evidence_on_axis(&self, marks: &[(Severity, Evidence)]) {
        for (severity, x) in marks
            .iter()
            .rev()
            .filter_map(|(severity, evidence)| Some((severity, self.viewport.px_from_ts(evidence.ts?))))
        {
            self.ink(self.severity_color(*severity), 1.0);
            self.polygon(&[
                (x - 5.0, AXIS_HEIGHT - 9.0),
                (x + 5.0, AXIS_HEIGHT - 9.0),
                (x, AXIS_HEIGHT - 1.0),
            ]);
        }
    }
}
