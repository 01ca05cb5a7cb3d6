use super::Painter;
use crate::timeline::layout::AXIS_HEIGHT;
use tracedock_shared::units;
use tracedock_shared::viewport::tick_step;

const TICK_SPACING: f64 = 110.0;

impl Painter<'_> {
    fn ticks(&self) -> impl Iterator<Item = i64> {
        let step = tick_step(TICK_SPACING * self.viewport.ns_per_px());
        (self.viewport.start.div_euclid(step)..=self.viewport.end.div_euclid(step))
            .map(move |index| index.saturating_mul(step))
    }

    pub fn grid(&self) {
        self.ink(self.theme.grid, 1.0);
        self.ticks().for_each(|tick| self.rect(self.viewport.px_from_offset(tick), 0.0, 1.0, self.height));
    }

    /// Times count from the start of the capture.
    pub fn axis(&self) {
        self.ink(self.theme.ground, 1.0);
        self.rect(0.0, 0.0, self.viewport.width, AXIS_HEIGHT);
        self.ink(self.theme.line, 1.0);
        self.rect(0.0, AXIS_HEIGHT - 1.0, self.viewport.width, 1.0);
        self.ticks()
            .for_each(|tick| self.rect(self.viewport.px_from_offset(tick), 6.0, 1.0, AXIS_HEIGHT - 6.0));
        self.ink(self.theme.faint_text, 1.0);
        for (tick, x) in
            self.ticks().map(|tick| (tick, self.viewport.px_from_offset(tick))).filter(|(_, x)| *x >= 0.0)
        {
            self.text(&units::exact_time(tick, self.viewport.end), x + 5.0, 12.0);
        }
    }
}
