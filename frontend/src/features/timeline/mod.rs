//! The timeline: a canvas drawn from tiles, beside the names of the rows in view.
//!
//! What is drawn depends only on the view, the window's size and the tiles, so a link gives the same pixels.

mod commands;
mod hover;
mod keys;
mod labels;
mod layouts;
mod minimap;
mod navigation;
mod paint;
mod palette;
mod path;
mod pointer;
mod queue;
mod state;
mod tiles;
mod toolbar;

use crate::browser;
use crate::features::viewer::Viewer;
use crate::widgets::alert;
use crate::widgets::theme::Theme;
use leptos::{ev, html, prelude::*};
use state::{AXIS_HEIGHT, Modal, TimelineState};
use tracedock_shared::units;

/// Draws at most once a frame, after anything that the picture depends on has changed.
fn redraw_on_change(timeline: TimelineState, canvas: NodeRef<html::Canvas>) {
    let is_unfinished = RwSignal::new(true);
    let is_scheduled = StoredValue::new(false);
    let theme = Theme::current();
    timeline.viewer.track_loading(is_unfinished);
    let draw = move || {
        if is_scheduled.try_update_value(|is_scheduled| *is_scheduled = false).is_some() {
            let is_whole =
                untrack(|| canvas.get().and_then(|canvas| paint::draw(timeline, &canvas, &theme.get())));
            is_unfinished.set(is_whole != Some(true));
        }
    };
    Effect::new(move || {
        timeline.viewer.view.track();
        timeline.viewer.marks.track();
        timeline.viewer.selected.with(|_| ());
        timeline.viewer.comments.with(|_| ());
        timeline.matches.with(|_| ());
        timeline.path.with(|_| ());
        timeline.layout.track();
        timeline.dragged.track();
        timeline.size.track();
        timeline.tiles.arrived.track();
        theme.track();
        canvas.track();
        is_unfinished.set(true);
        if !is_scheduled.get_value() {
            is_scheduled.set_value(true);
            request_animation_frame(draw);
        }
    });
}

/// Pass `is_active` where a page has several timelines. Each then has no toolbar, and takes keys only while active.
#[component]
pub fn Timeline(viewer: Viewer, #[prop(optional)] is_active: Option<Signal<bool>>) -> impl IntoView {
    let timeline = TimelineState::new(viewer);
    let scroller = NodeRef::<html::Div>::new();
    let canvas = NodeRef::<html::Canvas>::new();
    let pointer = pointer::Pointer::new(timeline);
    redraw_on_change(timeline, canvas);
    keys::listen(timeline, is_active);
    timeline.drag_pans.set(is_active.is_some());
    browser::effect(move || {
        let element = scroller.get()?;
        let canvas = canvas.get()?;
        browser::observe_size(&element.clone(), move || {
            timeline.size.set((canvas.client_width().into(), element.client_height().into()))
        });
        Some(())
    });
    // A move to a screen of another density changes no size in CSS pixels.
    browser::listen(ev::resize, move |_| timeline.size.notify());
    let is_out_of_sync = move |element: &web_sys::HtmlDivElement| {
        (f64::from(element.scroll_top()) - timeline.scroll.get()).abs() >= 1.0
    };
    browser::effect(move || {
        scroller
            .get()
            .filter(is_out_of_sync)
            .map(|element| element.set_scroll_top(timeline.scroll.get() as i32))
    });
    let on_scroll = move |_| {
        if let Some(element) = scroller.get().filter(is_out_of_sync) {
            timeline.scroll_to(element.scroll_top().into());
        }
    };
    let zoom = move |factor: f64| {
        move |_| timeline.move_to(|viewport| viewport.zoomed(factor, viewport.width / 2.0))
    };
    let rows_height = move || format!("{}px", AXIS_HEIGHT + timeline.layout.with(|layout| layout.height));
    let is_empty = Memo::new(move |_| timeline.layout.with(|layout| layout.rows().is_empty()));
    view! {
        {is_active.is_none().then(|| view! { <toolbar::Toolbar timeline/><minimap::Minimap timeline/> })}
        <section class="timeline" style=("--rows", rows_height) aria-label="Timeline">
            <div class="scroller" node_ref=scroller tabindex="0" role="group" aria-label="Tracks" on:scroll=on_scroll>
                <div class="names" style:height=rows_height>
                    <div class="corner" style:height=format!("{AXIS_HEIGHT}px")>
                        <span title="The time in view">{move || units::duration(timeline.viewport().span() as f64)}</span>
                        <button aria-label="Zoom out" title="Zoom out (S)" on:click=zoom(2.0)>"−"</button>
                        <button aria-label="Zoom in" title="Zoom in (W, or Ctrl and the wheel)" on:click=zoom(0.5)>"+"</button>
                        <button title="Show the whole capture (0)" on:click=move |_| timeline.move_to(|_| viewer.bounds)>"All"</button>
                    </div>
                    <labels::Labels timeline/>
                </div>
                <canvas
                    node_ref=canvas
                    role="img"
                    aria-label="Timeline. W and S zoom, A and D pan, and the question mark lists all keys."
                    class:pans=timeline.drag_pans
                    style:height=move || format!("{}px", timeline.size.get().1)
                    on:pointerdown=move |event| pointer.down(&event)
                    on:pointermove=move |event| pointer.moved(&event)
                    on:pointerup=move |event| pointer.up(&event)
                    on:pointercancel=move |_| pointer.cancel()
                    on:pointerleave=move |_| pointer.leave()
                    on:dblclick=move |_| timeline.with_selection(navigation::frame)
                    on:wheel=move |event| pointer.wheel(&event)
                />
            </div>
            {move || is_empty.get().then(|| view! { <p class="note no-tracks">"Every track is filtered out or hidden."</p> })}
            {move || pointer.hovered.get().map(|hovered| hover::hover(timeline, hovered))}
            {move || timeline.path.failure()}
            {move || timeline.tiles.failure.get().map(|problem| alert(problem.detail, move || timeline.tiles.retry()))}
        </section>
        {move || timeline.modal.get().map(|modal| match modal {
            Modal::Commands => palette::commands(timeline),
            Modal::Keys => palette::keys(timeline),
            Modal::Layouts => layouts::layouts(timeline),
        })}
    }
}
