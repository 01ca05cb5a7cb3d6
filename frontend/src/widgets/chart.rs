//! A plot with its legend and its download.

use super::markdown::{copy_button, with_link};
use super::plot::{Axis, Extent, Layer, Plot, Scale, Shape, layer_color};
use super::theme::{Theme, css};
use crate::browser;
use leptos::{html, prelude::*};
use tracedock_shared::{markdown, units};
use web_sys::MouseEvent;

const MAX_MARKDOWN_ROWS: usize = 30;

fn value_text(axis: &Axis, value: f64) -> String {
    match &axis.scale {
        Scale::Time => units::duration(value),
        Scale::Count => units::grouped(value.round() as i64),
        Scale::Unit(unit) => units::quantity(value, unit.as_deref()),
        Scale::Logarithmic => units::quantity(10_f64.powf(value), None),
    }
}

/// Markdown holds no picture. A few bars or points are a row each, and a longer series is one, with the values that it spans.
fn to_markdown(plot: &Plot) -> String {
    let span = |axis: &Axis, values: Vec<f64>| {
        let ends = [f64::min, f64::max]
            .map(|pick| values.iter().copied().reduce(pick).map(|end| value_text(axis, end)));
        match ends {
            [Some(low), Some(high)] if low != high => format!("{low} to {high}"),
            [low, _] => low.unwrap_or_default(),
        }
    };
    let row = |layer: &Layer, extents: &[Extent]| {
        let heights = extents.iter().map(|&(_, _, low, high)| match layer.shape {
            Shape::Bubbles => [low; 2],
            // A bar has its other end at zero.
            Shape::Bars if low == 0.0 || high == 0.0 => [low + high; 2],
            _ => [low, high],
        });
        let across = extents.iter().flat_map(|own| [own.0, own.1]);
        vec![layer.name.clone(), span(&plot.x, across.collect()), span(&plot.y, heights.flatten().collect())]
    };
    let title =
        |axis: &Axis| (if axis.title.is_empty() { "Values".to_owned() } else { axis.title.clone() }, true);
    let columns = [("Series".to_owned(), false), title(&plot.x), title(&plot.y)];
    let are_few = plot.legend().map(|layer| layer.extents.len()).sum::<usize>() <= MAX_MARKDOWN_ROWS;
    let mut rows = Vec::new();
    for layer in plot.legend() {
        let per_row = if are_few { 1 } else { layer.extents.len().max(1) };
        rows.extend(layer.extents.chunks(per_row).map(|extents| row(layer, extents)));
    }
    markdown::table(&columns, &rows)
}

/// `summary` is given the values under the pointer, and so is `on_click`.
#[component]
pub fn Chart(
    plot: Memo<Option<Plot>>,
    summary: Callback<Option<(f64, f64)>, String>,
    on_click: Callback<(f64, f64)>,
    #[prop(into, optional)] is_highlighted: Signal<bool>,
    #[prop(into, optional)] description: Signal<Option<String>>,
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
    let copied =
        Callback::new(move |()| with_link(&plot.read().as_ref().map(to_markdown).unwrap_or_default(), None));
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
                {copy_button("the chart", copied)}
            </figcaption>
            <canvas
                node_ref=canvas
                role="img"
                aria-label=move || format!("Chart of {}", names.get().join(", "))
                on:mousemove=move |pointer| hovered.set(at(&pointer))
                on:mouseleave=move |_| hovered.set(None)
                on:click=click
            />
            {move || description.get().map(|text| view! { <p class="note description" title=text.clone()>{text.clone()}</p> })}
        </figure>
    }
}
