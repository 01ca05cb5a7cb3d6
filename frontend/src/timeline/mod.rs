//! The timeline: a canvas drawn from tiles, beside the names of the rows in view.
//!
//! What is drawn depends only on the view, the window's size and the tiles, so a link gives the same pixels.

mod keys;
mod labels;
mod layout;
mod paint;
mod pointer;
mod theme;
mod tiles;

pub use theme::Theme;

use crate::browser;
use crate::capture::Viewer;
use crate::widgets::alert;
use layout::{AXIS_HEIGHT, Layout};
use leptos::{html, prelude::*};
use tiles::Tiles;
use tracedock_shared::view::ViewState;
use tracedock_shared::viewport::Viewport;
use tracedock_shared::{TimeRange, units};

#[derive(Clone, Copy)]
pub struct Stage {
    viewer: Viewer,
    layout: Memo<Layout>,
    /// The canvas, in CSS pixels.
    size: RwSignal<(f64, f64)>,
    scroll: Memo<f64>,
    tiles: Tiles,
}

impl Stage {
    fn new(viewer: Viewer) -> Self {
        let folding = viewer.part(|view| {
            (view.opened_groups.clone(), view.closed_groups.clone(), view.highlighted_track.clone())
        });
        let layout = Memo::new(move |_| {
            let (opened, closed, highlighted) = folding.get();
            let failed = viewer
                .marks
                .with(|marks| marks.iter().filter_map(|(_, evidence)| evidence.track_key.clone()).collect());
            Layout::new(viewer.outline(), &opened, &closed, highlighted.as_deref(), &failed)
        });
        let size = RwSignal::new((0.0, 0.0));
        let scroll = viewer
            .part(move |view| layout.with(|layout| layout.scroll_for(view, size.get().1 - AXIS_HEIGHT)));
        Self { viewer, layout, size, scroll, tiles: Tiles::new(viewer.tile_source()) }
    }

    fn viewport(self) -> Viewport {
        Viewport::new(self.viewer.view.with(|view| view.range), self.viewer.bounds, self.size.get().0)
    }

    /// Changes the view without letting it scroll to a new selection.
    fn update_in_place(self, change: impl FnOnce(&mut ViewState)) {
        let top = self.layout.with_untracked(|layout| layout.anchor_at(self.scroll.get_untracked()));
        self.viewer.view.update(|view| {
            view.top = top;
            change(view);
        });
    }

    fn scroll_to(self, y: f64) {
        let top = self.layout.with_untracked(|layout| layout.anchor_at(y));
        self.viewer.view.update(|view| view.top = top);
    }

    fn move_to(self, target: impl FnOnce(Viewport) -> TimeRange) {
        let range = Some(target(untrack(|| self.viewport()))).filter(|range| *range != self.viewer.bounds);
        self.viewer.view.maybe_update(|view| std::mem::replace(&mut view.range, range) != range);
    }

    /// Draws at most once a frame, after anything that the picture depends on has changed.
    fn keep_drawn(self, canvas: NodeRef<html::Canvas>) {
        let (is_unfinished, is_scheduled, theme) =
            (RwSignal::new(true), StoredValue::new(false), Theme::current());
        self.viewer.wait_for(is_unfinished);
        let draw = move || {
            if is_scheduled.try_update_value(|is_scheduled| *is_scheduled = false).is_some() {
                let is_whole =
                    untrack(|| canvas.get().and_then(|canvas| paint::draw(self, &canvas, &theme.get())));
                is_unfinished.set(is_whole != Some(true));
            }
        };
        Effect::new(move || {
            self.viewer.view.track();
            self.viewer.marks.track();
            self.viewer.selected.with(|_| ());
            self.size.track();
            self.tiles.arrived.track();
            theme.track();
            canvas.track();
            is_unfinished.set(true);
            if !is_scheduled.get_value() {
                is_scheduled.set_value(true);
                request_animation_frame(draw);
            }
        });
    }
}

#[component]
pub fn Timeline(viewer: Viewer) -> impl IntoView {
    let (stage, scroller, canvas) =
        (Stage::new(viewer), NodeRef::<html::Div>::new(), NodeRef::<html::Canvas>::new());
    let pointer = pointer::Pointer::new(stage);
    stage.keep_drawn(canvas);
    keys::listen(stage, pointer.x);
    browser::effect(move || {
        let (element, canvas) = (scroller.get()?, canvas.get()?);
        browser::observe_size(&element.clone(), move || {
            stage.size.set((canvas.client_width().into(), element.client_height().into()))
        });
        Some(())
    });
    let has_strayed = move |element: &web_sys::HtmlDivElement| {
        (f64::from(element.scroll_top()) - stage.scroll.get()).abs() >= 1.0
    };
    browser::effect(move || {
        scroller.get().filter(has_strayed).map(|element| element.set_scroll_top(stage.scroll.get() as i32))
    });
    let on_scroll = move |_| {
        scroller
            .get()
            .filter(has_strayed)
            .into_iter()
            .for_each(|element| stage.scroll_to(element.scroll_top().into()))
    };
    let zoom =
        move |factor: f64| move |_| stage.move_to(|viewport| viewport.zoomed(factor, viewport.width / 2.0));
    view! {
        <section class="timeline" aria-label="Timeline">
            <div class="scroller" node_ref=scroller tabindex="0" role="group" aria-label="Tracks" on:scroll=on_scroll>
                <div class="names" style:height=move || format!("{}px", AXIS_HEIGHT + stage.layout.with(|layout| layout.height))>
                    <div class="corner" style:height=format!("{AXIS_HEIGHT}px")>
                        <span title="The time in view">{move || units::duration(stage.viewport().span() as f64)}</span>
                        <button aria-label="Zoom out" title="Zoom out (S)" on:click=zoom(2.0)>"−"</button>
                        <button aria-label="Zoom in" title="Zoom in (W, or Ctrl and the wheel)" on:click=zoom(0.5)>"+"</button>
                        <button title="Show the whole capture (0)" on:click=move |_| stage.move_to(|_| viewer.bounds)>"All"</button>
                    </div>
                    <labels::Labels stage/>
                </div>
                <canvas
                    node_ref=canvas
                    role="img"
                    aria-label="Timeline. W and S zoom, A and D pan."
                    style:height=move || format!("{}px", stage.size.get().1)
                    on:pointerdown=move |event| pointer.down(&event)
                    on:pointermove=move |event| pointer.moved(&event)
                    on:pointerup=move |event| pointer.up(&event)
                    on:pointercancel=move |_| pointer.leave()
                    on:pointerleave=move |_| pointer.leave()
                    on:wheel=move |event| pointer.wheel(&event)
                />
            </div>
            {move || pointer.tooltip()}
            {move || stage.tiles.failure.get().map(|problem| alert(problem.detail, move || stage.tiles.retry()))}
        </section>
    }
}
