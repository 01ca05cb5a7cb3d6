//! A flame graph of slices as they nest, or of GPU time by range.

use crate::browser;
use crate::features::findings::evidence_link;
use crate::features::viewer::Viewer;
use crate::widgets::flame_layout::{Block, ROW_PX, blocks};
use crate::widgets::theme::{Theme, css};
use crate::widgets::{choices, note};
use leptos::prelude::*;
use tracedock_shared::insight::{Node, Tree};
use tracedock_shared::request::{RangesRequest, StacksRequest};
use tracedock_shared::text::shortened;
use tracedock_shared::units;
use tracedock_shared::view::ViewState;

const HOST: &str = "host";
const GPU: &str = "gpu";

fn graph(viewer: Viewer, tree: Tree, is_gpu: bool) -> AnyView {
    let weight: fn(&Node) -> i64 = if is_gpu { |node| node.gpu + node.backward } else { |node| node.host };
    let total: i64 =
        tree.nodes.iter().filter(|node| node.parent.is_none()).map(weight).fold(0, i64::saturating_add);
    if total == 0 {
        return note(if is_gpu { "No GPU work is here." } else { "No slice with a duration is here." });
    }
    let weighed: Vec<_> = tree.nodes.iter().map(|node| (node.parent, weight(node) as f64)).collect();
    let tree = StoredValue::new(tree);
    let focus = RwSignal::new(None);
    let theme = Theme::current();
    let describe = move |index: usize| {
        let node = tree.read_value().nodes[index].clone();
        let tree = tree.read_value();
        let count = (node.count > 0).then(|| format!(", {}", units::counted(node.count, "time")));
        let name = shortened(&tree.labels[node.label].text, 160);
        format!(
            "{name}: {} ({}){}",
            units::duration(weight(&node) as f64),
            units::share(weight(&node), total),
            count.unwrap_or_default()
        )
    };
    let shown = Memo::new(move |_| blocks(&weighed, focus.get()));
    let block = move |(index, row, left, width): Block| {
        let label = tree.with_value(|tree| tree.labels[tree.nodes[index].label].clone());
        view! {
            <button
                title=describe(index)
                aria-label=describe(index)
                style:top=format!("{}px", row * ROW_PX)
                style:left=format!("{}%", 100.0 * left)
                style:width=format!("{}%", 100.0 * width)
                style:background=move || css(theme.read().slice(label.color), 1.0)
                on:click=move |_| {
                    focus.set(Some(index));
                    browser::focus(".flame-focus a");
                }
            >
                {(width > 0.015).then(|| shortened(&label.text, 200).into_owned())}
            </button>
        }
    };
    let chosen = move || match focus.get() {
        None => note(format!("{} in all. Click a block to zoom to it.", units::duration(total as f64))),
        Some(index) => {
            let place = tree.with_value(|tree| tree.nodes[index].place.clone());
            view! {
                <button on:click=move |_| focus.set(None)>"Zoom out"</button>
                {place.map(|place| evidence_link(&place, &viewer.id(), Some(viewer), "Show the longest".to_owned()))}
                <span>{describe(index)}</span>
            }
            .into_any()
        }
    };
    let height =
        move || format!("{}px", ROW_PX * shown.read().iter().map(|block| block.1 + 1).max().unwrap_or(0));
    view! {
        <div class="toolbar flame-focus">{chosen}</div>
        <div class="flame" role="group" aria-label="Flame graph" style:height=height>{move || shown.get().into_iter().map(block).collect_view()}</div>
    }
    .into_any()
}

pub fn panel(viewer: Viewer) -> AnyView {
    let outline = viewer.outline();
    let has_gpu = outline.has_kind("marker")
        && ["kernel", "render_stage", "copy"].iter().any(|kind| outline.has_kind(kind));
    let mode = move |view: &ViewState| match view.panel_choice.as_str() {
        _ if !has_gpu => HOST,
        HOST => HOST,
        GPU => GPU,
        _ if view.area.tracks.is_empty() => GPU,
        _ => HOST,
    };
    let mode = viewer.memo(mode);
    let content = move || {
        let is_gpu = mode.get() == GPU;
        untrack(|| {
            let tree = if is_gpu {
                viewer.query(|view| RangesRequest { scope: view.area.clone() })
            } else {
                viewer.query(|view| StacksRequest { scope: view.area.clone() })
            };
            tree.show_fading(move |tree| graph(viewer, tree, is_gpu))
        })
    };
    let choose =
        Callback::new(move |mode: &str| viewer.view.update(|view| view.panel_choice = mode.to_owned()));
    let modes = vec![(GPU, "GPU time by range"), (HOST, "Slices as they nest")];
    let modes = has_gpu.then(|| view! { <span class="flame-modes">{choices("What is added up", modes, Signal::derive(move || mode.get().to_owned()), choose)}</span> });
    view! { {modes}{content} }.into_any()
}
