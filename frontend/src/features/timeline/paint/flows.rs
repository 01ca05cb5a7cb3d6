//! Arrows for the selection's flows.

use super::painter::Painter;
use crate::features::timeline::state::AXIS_HEIGHT;
use crate::widgets::theme::css;
use tracedock_shared::EventRef;
use tracedock_shared::layout::Layout;
use tracedock_shared::timeline::{EventDetails, Relation};
use tracedock_shared::units;

const HEAD: f64 = 4.0;
/// An end that is further outside the canvas is drawn as if it were here.
const OUTSIDE_PX: f64 = 2000.0;

impl Painter<'_> {
    /// An end that is scrolled away stays at the edge that it left by.
    fn flow_end(&self, layout: &Layout, at: &EventRef) -> Option<(f64, f64)> {
        let lane = layout.lane_extent(&at.track, at.lane)?;
        let highest = AXIS_HEIGHT + if lane.start < self.fixed { 0.0 } else { self.fixed };
        let y = (self.y_of(lane.start) + (lane.end - lane.start) / 2.0).max(highest).min(self.height);
        Some((self.viewport.px_from_ts(at.ts).clamp(-OUTSIDE_PX, self.viewport.width + OUTSIDE_PX), y))
    }

    pub fn flows(&self, layout: &Layout, event: &EventDetails) {
        let flows = event.related.iter().filter_map(|other| match other.relation {
            Relation::Launch | Relation::FlowFrom => Some((&other.at, &event.at)),
            Relation::FlowTo => Some((&event.at, &other.at)),
            _ => None,
        });
        for (index, (from, to)) in flows.enumerate() {
            let Some(((x1, y1), (x2, y2))) = self.flow_end(layout, from).zip(self.flow_end(layout, to))
            else {
                continue;
            };
            let bend = ((x2 - x1).abs() / 2.0).clamp(24.0, 160.0);
            self.context.begin_path();
            self.context.move_to(x1, y1);
            self.context.bezier_curve_to(x1 + bend, y1, x2 - bend, y2, x2 - HEAD, y2);
            // The halo keeps it legible over slices of any colour.
            for (color, opacity, width) in [(self.theme.background, 0.7, 3.5), (self.theme.text, 1.0, 1.5)] {
                self.context.set_stroke_style_str(&css(color, opacity));
                self.context.set_line_width(width);
                self.context.stroke();
            }
            self.set_fill(self.theme.text, 1.0);
            self.polygon(&[(x2 - 2.0 * HEAD, y2 - HEAD), (x2, y2), (x2 - 2.0 * HEAD, y2 + HEAD)]);
            if index == 0 && x1.max(x2) >= 0.0 && x1.min(x2) <= self.viewport.width {
                let delay = units::duration((to.ts.0 - from.ts.0) as f64);
                self.tag(
                    &delay,
                    x1.midpoint(x2) + 6.0,
                    y1.midpoint(y2),
                    self.theme.text,
                    self.theme.background,
                );
            }
        }
    }
}
