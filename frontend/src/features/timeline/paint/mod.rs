//! Draws one frame.

mod axis;
mod counters;
mod flows;
mod marks;
mod painter;
mod path;
mod slices;

pub use painter::Painter;

use super::state::{AXIS_HEIGHT, TimelineState};
use super::tiles::Source;
use crate::api;
use crate::widgets::theme::Theme;
use leptos::prelude::*;
use slices::{Fill, Strip};
use tracedock_shared::layout::{Item, Layout, Row};
use tracedock_shared::tile::TileKey;
use tracedock_shared::view::ViewState;
use web_sys::HtmlCanvasElement;

/// The opacity of the background colour that dims the slices which do not match the search.
const DIM_OPACITY: f64 = 0.68;

struct Frame<'a> {
    timeline: TimelineState,
    painter: Painter<'a>,
    layout: &'a Layout,
    view: &'a ViewState,
    found: Option<Source>,
    missing: Vec<(Source, TileKey)>,
}

impl Frame<'_> {
    fn backdrop(&self, rows: &[&Row]) {
        let painter = &self.painter;
        let theme = self.painter.theme;
        for row in rows {
            if matches!(row.item, Item::Group { .. } | Item::Rank { is_open: true, .. }) {
                painter.set_fill(theme.band, 1.0);
                painter.across(row);
            } else if Some(&row.key) == self.view.highlighted_track.as_ref() {
                painter.set_fill(theme.accent, 0.1);
                painter.across(row);
            }
            painter.set_fill(theme.grid, 1.0);
            painter.rect(0.0, painter.top_of(row) + row.height - 1.0, painter.viewport.width, 1.0);
        }
    }

    fn rows(&mut self, rows: &[&Row]) {
        self.backdrop(rows);
        let painter = &self.painter;
        let timeline = self.timeline;
        let viewport = self.painter.viewport;
        let mut clipped_tiles = |source, lane| {
            timeline.tiles.clipped_tiles(
                source,
                lane,
                viewport.level(),
                viewport.covered(),
                &mut self.missing,
            )
        };
        let mut strips = Vec::new();
        let mut found_strips = Vec::new();
        for row in rows {
            let source = timeline.source_of(row);
            let activity = match row.item {
                Item::Group { is_open: false, .. } => self.layout.group(row).map(|group| group.activity),
                Item::Rank { is_open: false, .. } => self.layout.rank(row).map(|rank| rank.activity),
                _ => None,
            };
            if let Some(lane) = activity {
                // In a rank's row, it lies behind the first lane.
                let (top, height) = match self.layout.track(row) {
                    Some(summary) => painter.lane(row, summary, 0),
                    None => (painter.top_of(row) + 2.0, row.height - 4.0),
                };
                painter.set_fill(painter.theme.counter, 0.7);
                for (clip, loaded) in clipped_tiles(source, lane) {
                    painter.activity(&loaded.tile, loaded.level, &clip, top, height);
                }
            }
            let Some(track) = self.layout.track(row).filter(|track| track.count > 0) else { continue };
            if let Some(counter) = &track.counter {
                painter.counter(
                    row,
                    counter,
                    &clipped_tiles(source, track.lanes[0]),
                    timeline.viewer.bounds.duration_ns(),
                );
                continue;
            }
            for (index, lane) in track.lanes.iter().enumerate() {
                let (top, height) = painter.lane(row, track, index as u32);
                if top + height >= AXIS_HEIGHT && top <= painter.height {
                    let fill = if track.shows_gaps { Fill::Gaps } else { Fill::ByName };
                    strips.push(Strip { top, height, fill, clipped_tiles: clipped_tiles(source, *lane) });
                    if let Some(found) = self.found
                        && matches!(row.item, Item::Track { .. } | Item::Rank { .. })
                    {
                        let clipped_tiles = clipped_tiles(found, *lane);
                        found_strips.push(Strip { top, height, fill: Fill::Found, clipped_tiles });
                    }
                }
            }
        }
        painter.slices(&strips);
        if self.found.is_some() {
            painter.set_fill(painter.theme.background, DIM_OPACITY);
            for strip in &strips {
                painter.rect(0.0, strip.top, viewport.width, strip.height);
            }
            painter.slices(&found_strips);
        }
        timeline
            .path
            .with(|marks| marks.as_ref().map(|marks| painter.path_on_tracks(self.layout, rows, marks)));
        timeline.viewer.marks.with(|marks| painter.evidence_on_tracks(self.layout, rows, marks));
        painter.area_on_tracks(
            self.layout,
            rows,
            &timeline.dragged.get().unwrap_or_else(|| self.view.area.clone()),
        );
        timeline
            .viewer
            .selected
            .with(|event| event.as_ref().map(|event| painter.selection(self.layout, rows, event)));
    }
}

/// Returns whether everything in view was drawn at full detail.
pub fn draw(timeline: TimelineState, canvas: &HtmlCanvasElement, theme: &Theme) -> Option<bool> {
    let viewer = timeline.viewer;
    let viewport = timeline.viewport();
    let layout = timeline.layout.read();
    let view = timeline.viewer.view.read();
    let scroll = timeline.scroll.get();
    let fixed = layout.fixed_height(timeline.visible());
    let painter = Painter { scroll, fixed, ..Painter::new(canvas, theme, viewport, timeline.size.get().1)? };
    let found = timeline.matches.with(|found| {
        let (search, _) = found.as_ref().filter(|(_, matches)| matches.count > 0)?;
        Some(timeline.tiles.source(format!("{}find={}&", viewer.tile_source(None), api::encoded(search))))
    });
    let mut frame = Frame {
        timeline,
        painter,
        layout: &layout,
        view: &view,
        found: found.flatten(),
        missing: Vec::new(),
    };
    let (pinned, scrolling): (Vec<_>, Vec<_>) =
        layout.rows_shown(scroll, timeline.visible()).map(|(row, _)| row).partition(|row| row.top < fixed);
    frame.painter.clear(frame.painter.height + 1.0);
    frame.rows(&scrolling);
    if !pinned.is_empty() {
        frame.painter.clear(AXIS_HEIGHT + fixed);
        frame.rows(&pinned);
        frame.painter.set_fill(theme.faint_text, 1.0);
        frame.painter.rect(0.0, AXIS_HEIGHT + fixed - 1.0, viewport.width, 1.0);
    }
    let painter = &frame.painter;
    viewer.selected.with(|event| event.as_ref().map(|event| painter.flows(&layout, event)));
    painter.axis();
    timeline.path.with(|marks| marks.as_ref().map(|marks| painter.path_on_axis(marks)));
    viewer.comments.with(|comments| painter.comments(comments));
    viewer.marks.with(|marks| painter.evidence_on_axis(marks));
    if let Some(span) = &view.marked {
        painter.ruler(*span, theme.faint_text);
    }
    if let Some(span) = &timeline.dragged.get().map_or(view.area.range, |area| area.range) {
        painter.ruler(*span, theme.accent);
    }
    timeline.tiles.fetch(viewport.level(), viewport.covered(), &frame.missing);
    Some(frame.missing.is_empty())
}
