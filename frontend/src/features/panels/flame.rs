//! A flame graph of slices as they nest, of GPU time by range, or of stack samples.

use crate::browser;
use crate::features::findings::evidence_link;
use crate::features::viewer::Viewer;
use crate::widgets::flame::{Face, flame_graph};
use crate::widgets::flame_layout::blocks;
use crate::widgets::theme::{Theme, css};
use crate::widgets::{choices, note};
use leptos::prelude::*;
use tracedock_shared::TimeRange;
use tracedock_shared::insight::{Node, Scope, Tree};
use tracedock_shared::request::{RangesRequest, StackSamplesRequest, StacksRequest};
use tracedock_shared::text::shortened;
use tracedock_shared::timeline::Outline;
use tracedock_shared::units;
use tracedock_shared::view::{Panel, ViewState};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Gpu,
    Host,
    TopDown,
    BottomUp,
}

impl Mode {
    /// As a link has it.
    fn key(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Host => "host",
            Self::TopDown => "samples",
            Self::BottomUp => "callers",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Gpu => "GPU time by range",
            Self::Host => "Slices as they nest",
            Self::TopDown => "Samples, top-down",
            Self::BottomUp => "Samples, bottom-up",
        }
    }

    fn counts_samples(self) -> bool {
        matches!(self, Self::TopDown | Self::BottomUp)
    }

    fn weight(self, node: &Node) -> i64 {
        match self {
            Self::Gpu => node.gpu + node.backward,
            Self::Host => node.host,
            Self::TopDown | Self::BottomUp => node.count as i64,
        }
    }

    fn amount(self, weight: i64) -> String {
        if self.counts_samples() {
            units::counted(weight as u64, "sample")
        } else {
            units::duration(weight as f64)
        }
    }
}

/// Opens the flame graph of the stack samples that were taken in `range`.
pub fn show_samples(viewer: Viewer, range: TimeRange) {
    viewer.view.update(|view| {
        view.open(Panel::Flame);
        view.panel_choice = Mode::TopDown.key().to_owned();
        view.area = Scope { range: Some(range), tracks: Vec::new() };
    });
}

/// What a link calls each node: a hash of the names from its root, which outlasts another area and a new import.
fn node_keys(tree: &Tree) -> Vec<String> {
    // FNV-1a.
    const BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let mut hashes = Vec::<u64>::new();
    for node in &tree.nodes {
        let bytes = tree.labels[node.label].whole().bytes().chain([u8::from(node.is_work)]);
        let start = node.parent.map_or(BASIS, |parent| hashes[parent]);
        hashes.push(bytes.fold(start, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME)));
    }
    hashes.iter().map(|hash| format!("{hash:x}")).collect()
}

fn graph(viewer: Viewer, tree: Tree, mode: Mode) -> AnyView {
    let roots = tree.nodes.iter().filter(|node| node.parent.is_none());
    let total = roots.map(|node| mode.weight(node)).fold(0, i64::saturating_add);
    if total == 0 {
        return note(match mode {
            Mode::Gpu => "No GPU work is here.",
            Mode::Host => "No slice with a duration is here.",
            Mode::TopDown | Mode::BottomUp => {
                "No stack was sampled here. The area may be shorter than the time between samples, or its threads slept."
            }
        });
    }
    let weighed: Vec<_> = tree.nodes.iter().map(|node| (node.parent, mode.weight(node) as f64)).collect();
    let keys = StoredValue::new(node_keys(&tree));
    let tree = StoredValue::new(tree);
    let zoom = viewer.memo(|view| view.flame_zoom.clone());
    let focus = Memo::new(move |_| keys.try_read_value()?.iter().position(|key| *key == *zoom.read()));
    let theme = Theme::current();
    let describe = move |index: usize| {
        let tree = tree.read_value();
        let node = &tree.nodes[index];
        let label = &tree.labels[node.label];
        let name = shortened(if mode.counts_samples() { label.whole() } else { &label.text }, 160);
        let weight = mode.weight(node);
        let mut text = format!("{name}: {} ({})", mode.amount(weight), units::share(weight, total));
        if node.count > 0 && !mode.counts_samples() {
            text += &format!(", {}", units::counted(node.count, "time"));
        }
        text
    };
    let face = move |index: usize| {
        let label = tree.with_value(|tree| tree.labels[tree.nodes[index].label].clone());
        Face {
            text: label.text,
            description: describe(index),
            background: css(theme.read().slice(label.color), 1.0),
        }
    };
    let choose = Callback::new(move |index: usize| {
        viewer.view.update(|view| view.flame_zoom = keys.read_value()[index].clone());
        browser::focus(".flame-focus a");
    });
    let chosen = move || match focus.get() {
        None if mode == Mode::BottomUp => {
            note(format!("{} in all. Below each function that ran are its callers.", mode.amount(total)))
        }
        None => note(format!("{} in all. Click a block to zoom to it.", mode.amount(total))),
        Some(index) => {
            let place = tree.read_value().nodes[index].place.clone();
            let link_text = if mode.counts_samples() { "Show the first" } else { "Show the longest" };
            view! {
                <button on:click=move |_| viewer.view.update(|view| view.flame_zoom.clear())>"Zoom out"</button>
                {place.map(|place| evidence_link(&place, &viewer.id(), Some(viewer), link_text.to_owned()))}
                <span>{describe(index)}</span>
            }
            .into_any()
        }
    };
    view! {
        <div class="toolbar flame-focus">{chosen}</div>
        {move || flame_graph("Flame graph", "flame", &blocks(&weighed, focus.get()), face, choose)}
    }
    .into_any()
}

fn offered_modes(outline: &Outline) -> Vec<Mode> {
    let mut modes = Vec::new();
    if outline.has_kind("marker")
        && ["kernel", "render_stage", "copy"].iter().any(|kind| outline.has_kind(kind))
    {
        modes.push(Mode::Gpu);
    }
    if !outline.kinds.is_empty() || !outline.has_stack_samples() {
        modes.push(Mode::Host);
    }
    if outline.has_stack_samples() {
        modes.extend([Mode::TopDown, Mode::BottomUp]);
    }
    modes
}

/// Until a mode is chosen, the area's tracks decide. A drag over a GPU's gaps asks what the CPU did meanwhile.
fn mode_of(view: &ViewState, outline: &Outline, offered: &[Mode]) -> Mode {
    let chosen = offered.iter().copied().find(|mode| mode.key() == view.panel_choice);
    let mut tracks = view.area.tracks.iter().filter_map(|key| outline.track(key));
    let fitting = if view.area.tracks.is_empty() {
        offered[0]
    } else if outline.has_stack_samples() && tracks.any(|track| track.shows_stacks || track.shows_gaps) {
        Mode::TopDown
    } else if offered.contains(&Mode::Host) {
        Mode::Host
    } else {
        offered[0]
    };
    chosen.unwrap_or(fitting)
}

pub fn panel(viewer: Viewer) -> AnyView {
    let offered = offered_modes(&viewer.outline());
    let titles: Vec<_> = offered.iter().map(|mode| (mode.key(), mode.title())).collect();
    let mode = viewer.memo(move |view| mode_of(view, &viewer.outline(), &offered));
    let content = move || {
        let mode = mode.get();
        untrack(|| {
            let tree = match mode {
                Mode::Gpu => viewer.query(|view| RangesRequest { scope: view.area.clone() }),
                Mode::Host => viewer.query(|view| StacksRequest { scope: view.area.clone() }),
                Mode::TopDown | Mode::BottomUp => viewer.query(move |view| StackSamplesRequest {
                    scope: view.area.clone(),
                    is_bottom_up: mode == Mode::BottomUp,
                }),
            };
            tree.show_fading(move |tree| graph(viewer, tree, mode))
        })
    };
    let choose =
        Callback::new(move |mode: &str| viewer.view.update(|view| view.panel_choice = mode.to_owned()));
    let current = Signal::derive(move || mode.get().key().to_owned());
    let modes = (titles.len() > 1).then(
        || view! { <span class="flame-modes">{choices("What is added up", titles, current, choose)}</span> },
    );
    view! { {modes}{content} }.into_any()
}
