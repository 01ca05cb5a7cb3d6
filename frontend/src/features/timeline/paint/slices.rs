//! Each lane is worked out as one row of pixels, which is then stretched to the lane's height. So a frame
//! costs the browser one call for a lane, however many slices it has.

use super::painter::Painter;
use crate::browser;
use crate::features::timeline::tiles::ClippedTile;
use leptos::prelude::document;
use std::rc::Rc;
use tracedock_shared::color::{Rgb, is_of_late_frame};
use tracedock_shared::names;
use tracedock_shared::text::one_line;
use tracedock_shared::tile::{SliceItem, Tile};
use wasm_bindgen::{Clamped, JsCast};
use web_sys::{HtmlCanvasElement, ImageData};

const MIN_LABEL_WIDTH: f64 = 22.0;
const LABEL_INSET: f64 = 3.0;
/// Wider slices end with a darker edge, which tells neighbours apart.
const MIN_EDGED_WIDTH: usize = 4;
const INSTANT_RADIUS: f64 = 3.5;
const LATE_MARK_RADIUS: f64 = 4.0;
const MIN_LABEL_HEIGHT: f64 = 12.0;
/// A slice that never ended is striped.
const STRIPE_PX: f64 = 6.0;

thread_local! {
    static STRIPS: Option<HtmlCanvasElement> = document().create_element("canvas").ok().map(JsCast::unchecked_into);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    ByName,
    /// As strong as the GPU was idle, since it pauses a little after every kernel.
    Gaps,
    Found,
}

pub struct Strip {
    pub top: f64,
    pub height: f64,
    pub fill: Fill,
    pub clipped_tiles: Vec<ClippedTile>,
}

struct Label {
    name: Rc<str>,
    left: f64,
    right: f64,
    middle: f64,
    unended: bool,
}

impl Label {
    fn text(&self) -> String {
        format!("{}{}", one_line(&self.name), if self.unended { " (never ended)" } else { "" })
    }
}

#[derive(Default)]
struct Overlay {
    labels: Vec<Label>,
    /// The middle, the top, the height and the colour.
    instants: Vec<(f64, f64, f64, Rgb)>,
    /// The start and the top of each late frame.
    late_frames: Vec<(f64, f64)>,
}

/// Stronger than the share of the pixel, or a GPU that idles for a tenth of it would hardly show.
fn gap_opacity(share: f64) -> u8 {
    (255.0 * share.sqrt()) as u8
}

impl Painter<'_> {
    pub fn slices(&self, lanes: &[Strip]) -> Option<()> {
        let width = (self.viewport.width * self.scale).round() as usize;
        let mut pixels = vec![[0; 4]; width * lanes.len()];
        let mut overlay = Overlay::default();
        for (lane, strip) in lanes.iter().zip(pixels.chunks_mut(width)) {
            self.fill_strip(strip, lane, &mut overlay);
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
        for (index, lane) in lanes.iter().enumerate() {
            let width = width as f64;
            let y = self.snap(lane.top);
            let height = self.snap(lane.height);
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
        for (x, top, height, color) in overlay.instants {
            self.set_fill(color.map(|channel| channel - channel / 5), 1.0);
            self.rect(x - 0.5, top, 1.0, height);
            self.polygon(&[
                (x - INSTANT_RADIUS, top),
                (x + INSTANT_RADIUS, top),
                (x, top + 1.5 * INSTANT_RADIUS),
            ]);
        }
        self.set_fill(self.theme.text, 1.0);
        for (x, top) in overlay.late_frames {
            self.polygon(&[
                (x - LATE_MARK_RADIUS, top),
                (x + LATE_MARK_RADIUS, top),
                (x, top + 1.5 * LATE_MARK_RADIUS),
            ]);
        }
        self.set_fill(self.theme.slice_text, 1.0);
        let texts: Vec<_> = overlay.labels.iter().map(Label::text).collect();
        let parts = names::parts(&texts.iter().map(String::as_str).collect::<Vec<_>>());
        for (label, parts) in overlay.labels.iter().zip(parts) {
            self.label(label, &parts);
        }
        Some(())
    }

    fn fill_strip(&self, strip: &mut [[u8; 4]], lane: &Strip, overlay: &mut Overlay) {
        let mut last_start = None;
        let mut late_starts = Vec::new();
        let mut last_instant = f64::NEG_INFINITY;
        for (clip, loaded) in &lane.clipped_tiles {
            let Tile::Slices(items) = &loaded.tile else { continue };
            for item in
                items.iter().filter(|item| item.start() < clip.end && item.end(loaded.level) >= clip.start)
            {
                let left = self.viewport.px_from_offset(item.start());
                let right = self.viewport.px_from_offset(item.end(loaded.level));
                // A long slice is in each tile that it touches.
                let is_repeat = last_start.replace((item.start(), right)) == Some((item.start(), right));
                if right < 0.0 || left > self.viewport.width || is_repeat {
                    continue;
                }
                let fill = |color: u8| match lane.fill {
                    Fill::ByName => self.theme.slice(color),
                    Fill::Gaps => self.theme.gap,
                    Fill::Found => self.theme.found,
                };
                let color = match *item {
                    SliceItem::Many { color, .. } => color,
                    SliceItem::One { name, .. } => loaded.names[name as usize].1,
                };
                if lane.fill == Fill::ByName && is_of_late_frame(color) {
                    overlay.late_frames.push((left, lane.top));
                    late_starts.push((left.max(0.0), fill(color)));
                }
                match *item {
                    SliceItem::Many { busy, color, .. } => {
                        let opacity = if lane.fill == Fill::Gaps {
                            gap_opacity(f64::from(busy) / 255.0)
                        } else {
                            150 + (f64::from(busy) * 0.41) as u8
                        };
                        self.fill_run(strip, left, right, fill(color), opacity, false);
                    }
                    SliceItem::One { dur, name, unended, .. } => {
                        let (name, color) = &loaded.names[name as usize];
                        if dur == 0 && !unended && left - last_instant > INSTANT_RADIUS {
                            last_instant = left;
                            overlay.instants.push((left, lane.top, lane.height, fill(*color)));
                            continue;
                        }
                        match lane.fill {
                            _ if unended => self.fill_stripes(strip, left, right, fill(*color)),
                            Fill::Gaps => self.fill_run(
                                strip,
                                left,
                                right,
                                fill(*color),
                                gap_opacity(right - left),
                                false,
                            ),
                            Fill::Found => {
                                self.fill_run(strip, left, right.max(left + 2.0), fill(*color), 255, true)
                            }
                            Fill::ByName => self.fill_run(strip, left, right, fill(*color), 255, true),
                        }
                        let left = left.max(0.0);
                        let right = right.min(self.viewport.width);
                        if right - left >= MIN_LABEL_WIDTH && lane.height >= MIN_LABEL_HEIGHT {
                            let middle = lane.top + lane.height / 2.0;
                            overlay.labels.push(Label { name: name.clone(), left, right, middle, unended });
                        }
                    }
                }
            }
        }
        // A neighbour in the same pixel must not hide a late frame.
        for (left, color) in late_starts {
            self.fill_run(strip, left, left + 2.0, color, 255, false);
        }
    }

    fn fill_stripes(&self, strip: &mut [[u8; 4]], left: f64, right: f64, color: Rgb) {
        let left = left.max(0.0);
        let right = right.min(self.viewport.width);
        self.fill_run(strip, left, right, color, 170, false);
        let starts =
            (0..).map(|stripe| left + 2.0 * STRIPE_PX * f64::from(stripe)).take_while(|start| *start < right);
        for start in starts {
            self.fill_run(strip, start, right.min(start + STRIPE_PX), color, 230, false);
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
        for pixel in strip[visible].iter_mut().filter(|pixel| pixel[3] <= opacity) {
            *pixel = [r, g, b, opacity];
        }
        if has_edge
            && end - first >= MIN_EDGED_WIDTH
            && let Some(last) = strip.get_mut(end - 1)
        {
            *last = [r - r / 3, g - g / 3, b - b / 3, opacity];
        }
    }

    /// `parts` are those of its text, among the labels in view.
    fn label(&self, label: &Label, parts: &[&str]) {
        let mut text = parts.concat();
        let room = label.right - label.left - 2.0 * LABEL_INSET;
        let width = self.text_width(&text);
        if width > room {
            let fitting = (text.chars().count() as f64 * room / width) as usize;
            if fitting < 3 {
                return;
            }
            text = names::fit(parts, fitting - 1);
        }
        let _ = self.context.fill_text_with_max_width(
            &text,
            self.snap(label.left + LABEL_INSET),
            self.snap(label.middle + 4.0),
            room,
        );
    }
}
