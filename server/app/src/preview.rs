//! Draws a view as a picture, for a chat program to show beside its link.

use embedded_graphics::mono_font::iso_8859_1::{FONT_8X13, FONT_10X20};
use embedded_graphics::mono_font::{MonoFont, MonoTextStyle};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};
use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;
use tracedock_analysis::timeline::Timeline;
use tracedock_capture::Result;
use tracedock_shared::color::{Rgb, SLICE_TEXT, palette};
use tracedock_shared::envelope::Envelope;
use tracedock_shared::layout::{ForcedTracks, Layout, TRACK_PADDING};
use tracedock_shared::report::{Report, Verdict};
use tracedock_shared::text::{one_line, shortened};
use tracedock_shared::tile::{SliceItem, Tile, TileBatch, TileKey};
use tracedock_shared::timeline::{LaneId, Track};
use tracedock_shared::view::ViewState;
use tracedock_shared::viewport::Viewport;
use tracedock_shared::{TimeRange, units};

/// The size that Open Graph recommends.
const WIDTH: f64 = 1200.0;
const HEIGHT: f64 = 630.0;
const HEADING: f64 = 72.0;
const NAMES: f64 = 240.0;
const MEASURED_HEIGHT: f64 = 62.0;

const GROUND: Rgb = [0xff; 3];
const BAND: Rgb = [0xf0, 0xf2, 0xf5];
const TEXT: Rgb = [0x1a, 0x1e, 0x24];
const COUNTER: Rgb = [0x2d, 0x7f, 0xb8];
const COUNTER_FILL: Rgb = [0xd1, 0xe3, 0xef];

struct Picture(Vec<Rgb>);

impl OriginDimensions for Picture {
    fn size(&self) -> Size {
        Size::new(WIDTH as u32, HEIGHT as u32)
    }
}

impl DrawTarget for Picture {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(at, color) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            self.0[at.y as usize * WIDTH as usize + at.x as usize] = [color.r(), color.g(), color.b()];
        }
        Ok(())
    }
}

impl Picture {
    /// At least one pixel each way.
    fn fill(&mut self, xs: Range<f64>, ys: Range<f64>, color: Rgb) {
        let pixels = |own: Range<f64>, limit: f64| {
            own.start.clamp(0.0, limit) as usize..own.end.max(own.start + 1.0).clamp(0.0, limit) as usize
        };
        for y in pixels(ys, HEIGHT) {
            self.0[y * WIDTH as usize..][pixels(xs.clone(), WIDTH)].fill(color);
        }
    }

    fn text(&mut self, text: &str, xs: Range<f64>, top: f64, font: &MonoFont, [r, g, b]: Rgb) {
        let room = ((xs.end - xs.start) / f64::from(font.character_size.width)) as usize;
        // The font has Latin-1 alone.
        let text = one_line(&shortened(text, room)).replace('…', "~").replace('›', ">");
        if room >= 3 {
            let at = Point::new(xs.start as i32, top as i32);
            let style = MonoTextStyle::new(font, Rgb888::new(r, g, b));
            let Ok(_) = Text::with_baseline(&text, at, style, Baseline::Top).draw(self);
        }
    }

    fn track(&mut self, index: &Timeline, track: &Track, viewport: Viewport, ys: Range<f64>) -> Result<()> {
        self.text(&track.name, 20.0..NAMES - 4.0, ys.start + 5.0, &FONT_8X13, TEXT);
        let level = viewport.level();
        let covered = viewport.covered();
        let tiles = |lane: LaneId| {
            index.tiles(TileKey::indexes(level, covered.start, covered.end - 1).map(|index| TileKey {
                lane,
                level,
                index,
            }))
        };
        let lane_height = (ys.end - ys.start - 2.0 * TRACK_PADDING) / track.lanes.len() as f64;
        for (place, lane) in track.lanes.iter().enumerate() {
            let top = ys.start + TRACK_PADDING + place as f64 * lane_height;
            if track.counter.is_some() {
                self.counter(track, &tiles(*lane)?, viewport, top..top + lane_height);
            } else if top < HEIGHT && top + lane_height > HEADING {
                self.slices(&tiles(*lane)?, viewport, top..top + lane_height - 1.0, track.shows_gaps);
            }
        }
        Ok(())
    }

    fn slices(&mut self, batch: &TileBatch, viewport: Viewport, ys: Range<f64>, are_gaps: bool) {
        let colors = palette(false);
        for (key, tile) in &batch.tiles {
            let Tile::Slices(items) = tile else { continue };
            for item in items {
                let [left, right] = [item.start(), item.end(key.level)].map(|at| viewport.px_from_offset(at));
                let (name, color) = match item {
                    _ if right < 0.0 || (are_gaps && right - left <= 1.0) => continue,
                    SliceItem::One { name, .. } => {
                        (&*batch.names[*name as usize].0, batch.names[*name as usize].1)
                    }
                    SliceItem::Many { color, .. } => ("", *color),
                };
                let xs = NAMES + left.max(0.0)..NAMES + right.min(viewport.width);
                self.fill(xs.start..xs.end - 1.0, ys.clone(), colors[usize::from(color) % colors.len()]);
                if ys.end - ys.start >= 13.0 {
                    self.text(name, xs.start + 3.0..xs.end, ys.start + 2.0, &FONT_8X13, SLICE_TEXT);
                }
            }
        }
    }

    fn counter(&mut self, track: &Track, batch: &TileBatch, viewport: Viewport, ys: Range<f64>) {
        let Some((counter, stats)) = track.counter.as_ref().and_then(|own| Some((own, own.stats?))) else {
            return;
        };
        let columns = viewport.width as usize;
        let length = viewport.covered().end;
        let mut envelope =
            Envelope::new(columns, viewport.start, viewport.ns_per_px(), counter.looks_backwards, length);
        for (key, tile) in &batch.tiles {
            if let Tile::Counter(items) = tile {
                envelope.add(items, key.level, &key.span());
            }
        }
        let y = |value: f64| ys.end - 2.0 - stats.share_of_scale(value) * (ys.end - ys.start - 2.0);
        for (columns, low, high) in envelope.runs() {
            let xs = NAMES + columns.start as f64..NAMES + columns.end as f64;
            self.fill(xs.clone(), y(high)..ys.end, COUNTER_FILL);
            self.fill(xs, y(high)..y(low) + 2.0, COUNTER);
        }
    }

    fn timeline(&mut self, index: &Timeline, view: &ViewState, viewport: Viewport) -> Result<()> {
        let wanted =
            ForcedTracks { highlighted: view.highlighted_track.as_deref(), ..ForcedTracks::default() };
        let layout = Layout::new(
            Arc::new(index.outline()?.clone()),
            Vec::new(),
            &view.arrangement(index.outline()?),
            &wanted,
        );
        let visible = HEIGHT - HEADING;
        for (row, top) in layout.rows_shown(layout.scroll_for(view, visible), visible) {
            let ys = HEADING + top..HEADING + top + row.height;
            self.fill(0.0..WIDTH, ys.clone(), BAND);
            match (layout.track(row), layout.group(row).filter(|group| group.key == row.key)) {
                (Some(track), _) => {
                    self.fill(0.0..WIDTH, ys.start..ys.end - 1.0, GROUND);
                    self.track(index, track, viewport, ys)?;
                }
                (_, Some(group)) => self.text(&group.name, 8.0..WIDTH, ys.start + 4.0, &FONT_8X13, TEXT),
                _ => {
                    if let Some(rank) = layout.rank(row).filter(|rank| rank.summary.key == row.key) {
                        self.text(&rank.summary.name, 8.0..WIDTH, ys.start + 4.0, &FONT_8X13, TEXT);
                    }
                }
            }
        }
        Ok(())
    }

    fn heading(&mut self, title: &str, report: Option<&Report>, extent: &str) {
        self.fill(0.0..WIDTH, 0.0..HEADING, GROUND);
        self.text(title, 16.0..WIDTH - 220.0, 12.0, &FONT_10X20, TEXT);
        self.text(
            extent,
            WIDTH - 16.0 - 10.0 * extent.chars().count() as f64..WIDTH,
            12.0,
            &FONT_10X20,
            TEXT,
        );
        if let Some(report) = report {
            let color = match report.verdict {
                Verdict::Pass => [0x14, 0x71, 0x3a],
                Verdict::Warn => [0x8f, 0x5a, 0x00],
                Verdict::Fail => [0xc4, 0x26, 0x2e],
            };
            self.fill(16.0..110.0, 38.0..64.0, color);
            self.text(report.verdict.word(), 28.0..110.0, 41.0, &FONT_10X20, GROUND);
            self.text(&report.headline(), 122.0..WIDTH, 41.0, &FONT_10X20, color);
        }
    }
}

pub fn png(index: &Timeline, view: &ViewState, title: &str, report: Option<&Report>) -> Result<Vec<u8>> {
    let mut picture = Picture(vec![GROUND; (WIDTH * HEIGHT) as usize]);
    let outline = index.outline()?;
    let extent = match outline.bounds {
        Some(bounds) => {
            let viewport = Viewport::new(view.range, bounds, WIDTH - NAMES);
            picture.timeline(index, view, viewport)?;
            units::duration(viewport.span() as f64)
        }
        None => {
            let viewport =
                Viewport::new(None, TimeRange::new(0, outline.sample_count.max(1) as i64), WIDTH - NAMES);
            let tops =
                (0..).map(|row| HEADING + f64::from(row) * MEASURED_HEIGHT).take_while(|top| *top < HEIGHT);
            for (track, top) in outline.measured.iter().zip(tops) {
                picture.track(index, track, viewport, top..top + MEASURED_HEIGHT)?;
            }
            units::counted(outline.sample_count, "sample")
        }
    };
    picture.heading(title, report, &extent);
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let written =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(picture.0.as_flattened()));
    written.map_err(std::io::Error::other)?;
    Ok(bytes)
}
