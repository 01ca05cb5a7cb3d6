use super::painter::Painter;
use crate::features::timeline::tiles::ClippedTile;
use tracedock_shared::envelope::Envelope;
use tracedock_shared::layout::Row;
use tracedock_shared::tile::Tile;
use tracedock_shared::timeline::CounterInfo;
use tracedock_shared::units;

const MARGIN: f64 = 4.0;
const LINE_WIDTH: f64 = 1.5;

impl Painter<'_> {
    pub fn counter(
        &self,
        row: &Row,
        counter: &CounterInfo,
        clipped_tiles: &[ClippedTile],
        capture_length: i64,
    ) {
        let Some(stats) = counter.stats else { return };
        let columns = (self.viewport.width * self.scale).ceil() as usize;
        let ns_per_px = self.viewport.ns_per_px() / self.scale;
        let mut envelope =
            Envelope::new(columns, self.viewport.start, ns_per_px, counter.looks_backwards, capture_length);
        for (clip, loaded) in clipped_tiles {
            if let Tile::Counter(items) = &loaded.tile {
                envelope.add(items, loaded.level, clip);
            }
        }
        let (low, high) = stats.scale();
        let top = self.top_of(row);
        let y = |value: f64| {
            top + row.height - MARGIN - 1.0 - stats.share_of_scale(value) * (row.height - 2.0 * MARGIN - 1.0)
        };
        let band = |columns: std::ops::Range<usize>, top: f64, bottom: f64| {
            self.rect(
                columns.start as f64 / self.scale,
                top,
                columns.len() as f64 / self.scale,
                bottom - top,
            );
        };
        self.set_fill(self.theme.counter, 0.22);
        for (columns, low, high) in envelope.runs() {
            band(columns, y(high.max(0.0)), y(low.min(0.0)));
        }
        self.set_fill(self.theme.counter, 1.0);
        for (columns, low, high) in envelope.runs() {
            band(columns, y(high) - LINE_WIDTH / 2.0, y(low) + LINE_WIDTH / 2.0);
        }

        let quantity = |value| units::quantity(value, counter.unit.as_deref());
        let scale = if low < 0.0 {
            format!("{} to {}", quantity(low), quantity(high))
        } else {
            format!("max {}", quantity(high))
        };
        self.tag(&scale, 2.0, top + 9.0, self.theme.background, self.theme.faint_text);
    }
}
