//! What is drawn over the tracks: the selection, the area, and the evidence of failed rules.

use super::painter::Painter;
use crate::features::timeline::state::AXIS_HEIGHT;
use tracedock_shared::TimeRange;
use tracedock_shared::color::Rgb;
use tracedock_shared::insight::Scope;
use tracedock_shared::layout::{Layout, Row};
use tracedock_shared::report::{Evidence, Severity};
use tracedock_shared::timeline::EventDetails;

impl Painter<'_> {
    pub fn area_on_tracks(&self, layout: &Layout, rows: &[&Row], area: &Scope) {
        let Some((left, width)) = area.range.map(|range| self.extent(range)) else { return };
        let is_in_area = |row: &&&Row| {
            area.tracks.is_empty()
                || area.tracks.contains(&row.key)
                || layout.group(row).is_some_and(|group| area.tracks.contains(&group.key))
                || layout.rank(row).is_some_and(|rank| area.tracks.contains(&rank.summary.key))
        };
        self.set_fill(self.theme.accent, 0.13);
        for row in rows.iter().filter(is_in_area) {
            self.rect(left, self.top_of(row), width, row.height);
        }
    }

    pub fn selection(&self, layout: &Layout, rows: &[&Row], event: &EventDetails) {
        let row = rows.iter().find(|row| row.key == event.at.track);
        let Some((row, track)) = row.and_then(|row| Some((row, layout.track(row)?))) else { return };
        if event.span.is_some() {
            let (top, height) = self.lane(row, track, event.at.lane);
            // Two colours, so that one stands out from whatever lies around it.
            for (color, line_width) in [(self.theme.background, 4.0), (self.theme.text, 2.0)] {
                self.set_fill(color, 1.0);
                self.frame(self.extent(event.range()), top, height, line_width);
            }
        } else {
            self.set_fill(self.theme.text, 1.0);
            self.rect(self.viewport.px_from_ts(event.at.ts) - 1.0, self.top_of(row), 2.0, row.height - 1.0);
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
    pub fn evidence_on_tracks(&self, layout: &Layout, rows: &[&Row], marks: &[(Severity, Evidence)]) {
        for (severity, evidence) in marks.iter().rev() {
            let row = rows.iter().find(|row| Some(&row.key) == evidence.track_key.as_ref());
            let Some((row, track)) = row.and_then(|row| Some((row, layout.track(row)?))) else { continue };
            let span =
                evidence.ts.map(|ts| TimeRange::new(ts.0, ts.0.saturating_add(evidence.dur.unwrap_or(0))));
            let (left, width) = span.map_or((0.0, self.viewport.width), |span| self.extent(span));
            self.set_fill(
                self.severity_color(*severity),
                if evidence.lane.is_some() || width < 8.0 { 1.0 } else { 0.1 },
            );
            match evidence.lane {
                Some(lane) => self.rect(left - 1.0, self.lane(row, track, lane).0 - 1.0, width + 2.0, 3.0),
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
            self.set_fill(self.severity_color(*severity), 1.0);
            self.polygon(&[
                (x - 5.0, AXIS_HEIGHT - 9.0),
                (x + 5.0, AXIS_HEIGHT - 9.0),
                (x, AXIS_HEIGHT - 1.0),
            ]);
        }
    }
}
