//! A plot with its legend and its download.

use super::plot::{Plot, layer_color};
use super::theme::{Theme, css};
use crate::browser;
use leptos::{html, prelude::*};
use web_sys::MouseEvent;

/// `summary` is given the values under the pointer, and so is `on_click`.
#[component]
pub fn Chart(
    plot: Memo<Option<Plot>>,
    summary: Callback<Option<(f64, f64)>, String>,
    on_click: Callback<(f64, f64)>,
    #[prop(into, optional)] is_highlighted: Signal<bool>,
) -> impl IntoView {
    let canvas = NodeRef::<html::Canvas>::new();
    let resized = Trigger::new();
    let hovered = RwSignal::new(None);
    let theme = Theme::current();
    let names = Memo::new(move |_| {
        plot.with(|plot| {
            plot.iter().flat_map(Plot::legend).map(|layer| layer.name.clone()).collect::<Vec<_>>()
        })
    });
    browser::effect(move || {
        canvas.get().map(|canvas| browser::observe_size(&canvas, move || resized.notify()))
    });
    browser::effect(move || {
        resized.track();
        plot.with(|plot| plot.as_ref()?.draw_on(canvas.get()?, &theme.get()))
    });
    let at = move |pointer: &MouseEvent| {
        plot.with(|plot| {
            plot.as_ref()?.at(&canvas.get()?, pointer.offset_x().into(), pointer.offset_y().into())
        })
    };
    let click = move |click: MouseEvent| {
        if let Some(values) = at(&click) {
            on_click.run(values);
        }
    };
    let download = move |_| {
        plot.with(|plot| plot.as_ref()?.to_svg(&theme.get())).map(|svg| browser::download("chart.svg", &svg));
    };
    let legend = move || {
        let has_several = names.with(Vec::len) > 1;
        let entry = |(index, name): (usize, String)| {
            let swatch = has_several.then(|| view! { <span class="swatch" style:background=css(layer_color(&theme.get(), index), 1.0)/> });
            view! { <strong title=name.clone()>{swatch}{name.clone()}</strong> }
        };
        names.get().into_iter().enumerate().map(entry).collect_view()
    };
    view! {
        <figure class="chart" class:highlighted=is_highlighted>
            <figcaption>
                {legend}
                <span class="note">{move || summary.run(hovered.get())}</span>
                <button class="quiet" aria-label=move || format!("Download {} as SVG", names.get().join(", ")) on:click=download>"SVG"</button>
            </figcaption>
            <canvas
                node_ref=canvas
                role="img"
                aria-label=move || format!("Chart of {}", names.get().join(", "))
                on:mousemove=move |pointer| hovered.set(at(&pointer))
                on:mouseleave=move |_| hovered.set(None)
                on:click=click
            />
        </figure>
    }
}
