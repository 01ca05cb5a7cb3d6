//! Each lane is worked out as one row of pixels, which is then stretched to the lane's height. So a frame
//! costs the browser one call for a lane, however many slices it has.

use super::Painter;
use crate::browser;
use crate::timeline::layout::LANE_HEIGHT;
use crate::timeline::theme::Rgb;
use crate::timeline::tiles::Piece;
use leptos::prelude::document;
use std::rc::Rc;
use tracedock_shared::tile::{SliceItem, Tile};
use wasm_bindgen::{Clamped, JsCast};
use web_sys::{HtmlCanvasElement, ImageData};

const MIN_LABEL_WIDTH: f64 = 22.0;
const LABEL_INSET: f64 = 3.0;
/// Wider slices end with a darker edge, which tells neighbours apart.
const MIN_EDGED_WIDTH: usize = 4;
const INSTANT_RADIUS: f64 = 3.5;
const SLICE_HEIGHT: f64 = LANE_HEIGHT - 1.0;

thread_local! {
    static STRIPS: Option<HtmlCanvasElement> = document().create_element("canvas").ok().map(JsCast::unchecked_into);
}

struct Label {
    name: Rc<str>,
    left: f64,
    right: f64,
    top: f64,
    unended: bool,
}

#[derive(Default)]
struct Overlay {
    labels: Vec<Label>,
    /// The middle, the top, and the colour.
    instants: Vec<(f64, f64, Rgb)>,
}

impl Painter<'_> {
    /// Each lane is its top and its tiles.
    pub fn slices(&self, lanes: &[(f64, Vec<Piece>)]) -> Option<()> {
        let width = (self.viewport.width * self.scale).round() as usize;
        let (mut pixels, mut overlay) = (vec![[0; 4]; width * lanes.len()], Overlay::default());
        for ((top, pieces), strip) in lanes.iter().zip(pixels.chunks_mut(width)) {
            self.fill_strip(strip, *top, pieces, &mut overlay);
        }
        let image =
            ImageData::new_with_u8_clamped_array(Clamped(pixels.as_flattened()), width as u32).ok()?;
        let strips = STRIPS.with(Clone::clone)?;
        if strips.width() < image.width() || strips.height() < image.height() {
            strips.set_width(image.width());
            strips.set_height(image.height().next_power_of_two());
        }
        browser::context_of(&strips)?.put_image_data(&image, 0.0, 0.0).ok()?;
        self.context.set_image_smoothing_enabled(false);
        for (index, (top, _)) in lanes.iter().enumerate() {
            let (width, y, height) = (width as f64, self.snap(*top), self.snap(SLICE_HEIGHT));
            let stretch = web_sys::CanvasRenderingContext2d::draw_image_with_html_canvas_element_and_sw_and_sh_and_dx_and_dy_and_dw_and_dh;
            stretch(
                &self.context,
                &strips,
                0.0,
                index as f64,
                width,
                1.0,
                0.0,
                y,
                width / self.scale,
                height,
            )
            .ok()?;
        }
        for (x, top, color) in overlay.instants {
            self.ink(color.map(|channel| channel - channel / 5), 1.0);
            self.rect(x - 0.5, top, 1.0, SLICE_HEIGHT);
            self.polygon(&[
                (x - INSTANT_RADIUS, top),
                (x + INSTANT_RADIUS, top),
                (x, top + 1.5 * INSTANT_RADIUS),
            ]);
        }
        self.ink(self.theme.slice_text, 1.0);
        overlay.labels.iter().for_each(|label| self.label(label));
        Some(())
    }

    fn fill_strip(&self, strip: &mut [[u8; 4]], top: f64, pieces: &[Piece], overlay: &mut Overlay) {
        let (mut last_start, mut last_instant) = (None, f64::NEG_INFINITY);
        for (clip, loaded) in pieces {
            let Tile::Slices(items) = &loaded.tile else { continue };
            for item in
                items.iter().filter(|item| item.start() < clip.end && item.end(loaded.level) >= clip.start)
            {
                let (left, right) = (
                    self.viewport.px_from_offset(item.start()),
                    self.viewport.px_from_offset(item.end(loaded.level)),
                );
                // A long slice is in each tile that it touches.
                let is_repeat = last_start.replace((item.start(), right)) == Some((item.start(), right));
                if right < 0.0 || left > self.viewport.width || is_repeat {
                    continue;
                }
                let palette = |color: u8| self.theme.slices[usize::from(color) % self.theme.slices.len()];
                match *item {
                    SliceItem::Many { busy, color, .. } => self.fill_run(
                        strip,
                        left,
                        right,
                        palette(color),
                        150 + (f64::from(busy) * 0.41) as u8,
                        false,
                    ),
                    SliceItem::One { dur, name, unended, .. } => {
                        let (name, color) = &loaded.names[name as usize];
                        if dur == 0 && !unended && left - last_instant > INSTANT_RADIUS {
                            last_instant = left;
                            overlay.instants.push((left, top, palette(*color)));
                            continue;
                        }
                        self.fill_run(
                            strip,
                            left,
                            right,
                            palette(*color),
                            if unended { 170 } else { 255 },
                            !unended,
                        );
                        let (left, right) = (left.max(0.0), right.min(self.viewport.width));
                        overlay.labels.extend((right - left >= MIN_LABEL_WIDTH).then(|| Label {
                            name: name.clone(),
                            left,
                            right,
                            top,
                            unended,
                        }));
                    }
                }
            }
        }
    }

    /// At least one pixel, so that no lone event vanishes.
    fn fill_run(
        &self,
        strip: &mut [[u8; 4]],
        left: f64,
        right: f64,
        [r, g, b]: Rgb,
        opacity: u8,
        has_edge: bool,
    ) {
        let first = ((left * self.scale) as usize).min(strip.len() - 1);
        let end = ((right * self.scale).round() as usize).max(first + 1);
        let visible = first..end.min(strip.len());
        strip[visible]
            .iter_mut()
            .filter(|pixel| pixel[3] <= opacity)
            .for_each(|pixel| *pixel = [r, g, b, opacity]);
        if let Some(last) = strip.get_mut(end - 1).filter(|_| has_edge && end - first >= MIN_EDGED_WIDTH) {
            *last = [r - r / 3, g - g / 3, b - b / 3, opacity];
        }
    }

    fn label(&self, label: &Label) {
        let name = label.name.strip_prefix("void ").unwrap_or(&label.name);
        let mut text = tracedock_shared::text::one_line(name).into_owned();
        if label.unended {
            text += " (never ended)";
        }
        let (room, width) = (label.right - label.left - 2.0 * LABEL_INSET, self.text_width(&text));
        if width > room {
            let fitting = (text.chars().count() as f64 * room / width) as usize;
            if fitting < 3 {
                return;
            }
            text = tracedock_shared::text::shortened(&text, fitting - 1).into_owned();
        }
        let _ = self.context.fill_text_with_max_width(
            &text,
            self.snap(label.left + LABEL_INSET),
            self.snap(label.top + 12.5),
            room,
        );
    }
}
