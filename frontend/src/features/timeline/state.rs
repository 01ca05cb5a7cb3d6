//! What the parts of the timeline share.

use super::path::path_marks;
use super::queue::NavigationQueue;
use super::tiles::{ClippedTile, Source, Tiles};
use crate::features::viewer::Viewer;
use crate::widgets::Remote;
use leptos::prelude::*;
use tracedock_shared::TimeRange;
use tracedock_shared::diagnosis::PathMarks;
use tracedock_shared::insight::{Matches, Scope};
use tracedock_shared::layout::{ForcedTracks, Item, Layout, Row, TRACK_PADDING};
use tracedock_shared::request::SearchRequest;
use tracedock_shared::timeline::{LaneId, Track};
use tracedock_shared::view::ViewState;
use tracedock_shared::viewport::Viewport;

pub const AXIS_HEIGHT: f64 = 28.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Modal {
    Commands,
    Keys,
    Layouts,
}

#[derive(Clone, Copy)]
pub struct TimelineState {
    pub viewer: Viewer,
    pub layout: Memo<Layout>,
    /// The canvas, in CSS pixels.
    pub size: RwSignal<(f64, f64)>,
    pub scroll: Memo<f64>,
    pub tiles: Tiles,
    /// The pattern of the latest search that has a reply, and that reply.
    pub matches: Remote<Option<(String, Matches)>>,
    /// `None` while the critical path is not lit.
    pub path: Remote<Option<PathMarks>>,
    /// The area that is being dragged out.
    pub dragged: RwSignal<Option<Scope>>,
    pub drag_pans: RwSignal<bool>,
    pub modal: RwSignal<Option<Modal>>,
    /// Where the keyboard zooms towards.
    pub pointer_x: StoredValue<Option<f64>>,
    pub queue: NavigationQueue,
}

/// One lane of the canvas.
pub struct LaneHit {
    pub row: Row,
    pub track: Track,
    pub lane: usize,
}

impl TimelineState {
    pub fn new(viewer: Viewer) -> Self {
        let arranged =
            viewer.memo(move |view| (view.arrangement(&viewer.outline()), view.highlighted_track.clone()));
        let arrange = move |_: Option<&Layout>| {
            let (arranged, highlighted) = arranged.get();
            let marks = viewer.marks.read();
            let failed = marks.iter().filter_map(|(_, evidence)| evidence.track_key.as_deref()).collect();
            let results = viewer.results().into_iter().map(|(_, result)| result.track).collect();
            Layout::new(
                viewer.outline(),
                results,
                &arranged,
                &ForcedTracks { highlighted: highlighted.as_deref(), failed },
            )
        };
        let layout = Memo::new_with_compare(arrange, |_, _| true);
        let size = RwSignal::new((0.0, 0.0));
        let scroll = viewer
            .memo(move |view| layout.with(|layout| layout.scroll_for(view, size.get().1 - AXIS_HEIGHT)));
        let search = viewer.memo(|view| view.search.clone());
        let matches = Remote::new(move || {
            let request = Some(search.get()).filter(|text| !text.is_empty());
            let request = request.map(|text| (viewer.send(SearchRequest { pattern: text.clone() }), text));
            async move {
                if let Some((response, text)) = request {
                    Ok(Some((text, response.await?)))
                } else {
                    Ok(None)
                }
            }
        });
        viewer.track_loading(matches.is_loading);

        Self {
            viewer,
            layout,
            size,
            scroll,
            tiles: Tiles::new(),
            matches,
            path: path_marks(viewer, size),
            dragged: RwSignal::default(),
            drag_pans: RwSignal::default(),
            modal: RwSignal::default(),
            pointer_x: StoredValue::default(),
            queue: NavigationQueue::new(viewer),
        }
    }

    pub fn viewport(self) -> Viewport {
        Viewport::new(self.viewer.view.with(|view| view.range), self.viewer.bounds, self.size.get().0)
    }

    /// The height that the rows have.
    pub fn visible(self) -> f64 {
        self.size.get().1 - AXIS_HEIGHT
    }

    /// Changes the view without letting it scroll to a new selection. A rank that a link has opened stays open.
    pub fn update_in_place(self, change: impl FnOnce(&mut ViewState)) {
        let top = untrack(|| self.layout.read().anchor_at(self.scroll.get(), self.visible()));
        self.viewer.view.update(|view| {
            view.tracks = view.arrangement(&self.viewer.outline());
            view.top = top;
            change(view);
        });
    }

    pub fn scroll_to(self, y: f64) {
        let top = untrack(|| self.layout.read().anchor_at(y, self.visible()));
        self.update_in_place(|view| view.top = top);
    }

    pub fn move_to(self, target: impl FnOnce(Viewport) -> TimeRange) {
        let range = Some(target(untrack(|| self.viewport()))).filter(|range| *range != self.viewer.bounds);
        self.viewer.view.maybe_update(|view| std::mem::replace(&mut view.range, range) != range);
    }

    pub fn source_of(self, row: &Row) -> Source {
        let result = if let Item::Result(index) = row.item {
            self.viewer.results().into_iter().nth(index)
        } else {
            None
        };
        self.tiles.source(self.viewer.tile_source(result.as_ref().map(|(_, result)| result)))
    }

    /// Where in the layout a height on the canvas is.
    pub fn position_at(self, y: f64) -> f64 {
        self.layout.read().position_at(y - AXIS_HEIGHT, self.scroll.get(), self.visible())
    }

    pub fn lane_at(self, y: f64) -> Option<LaneHit> {
        let layout = self.layout.read();
        let at = self.position_at(y);
        if y < AXIS_HEIGHT {
            return None;
        }
        let row = layout.rows_in(at..at).first()?;
        let track = layout.track(row)?;
        let lane = (((at - row.top - TRACK_PADDING) / row.lane_height(track)) as usize)
            .min(track.lanes.len().checked_sub(1)?);
        Some(LaneHit { row: row.clone(), track: track.clone(), lane })
    }

    /// The tile that is drawn at an offset, if one has arrived.
    pub fn tile_at(self, row: &Row, lane: LaneId, at: i64) -> Option<ClippedTile> {
        self.tiles
            .clipped_tiles(
                self.source_of(row),
                lane,
                self.viewport().level(),
                at..at.saturating_add(1),
                &mut Vec::new(),
            )
            .pop()
    }
}
