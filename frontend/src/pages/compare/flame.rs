//! A differential flame graph. A block is as wide as its time on both sides together, so that what is gone shows too.

use super::labels::key_of;
use crate::router::{Router, href};
use crate::widgets::flame::{Face, flame_graph};
use crate::widgets::flame_layout::blocks;
use crate::widgets::{choices, note};
use leptos::prelude::*;
use std::collections::BTreeMap;
use tracedock_shared::compare::{Change, Comparison, Metric};
use tracedock_shared::text::shortened;

fn describe(change: &Change) -> String {
    let [baseline, candidate] = change.value_texts();
    format!("{}: {baseline} to {candidate} ({})", shortened(&change.label, 160), change.relative())
}

/// Each one's parent and weight. A range is at least as wide as its parts, which may each be from another rank.
fn tree(changes: &[Change]) -> Vec<(Option<usize>, f64)> {
    let ranges: BTreeMap<_, usize> = (0..)
        .zip(changes)
        .filter(|(_, change)| change.subject.kind == "marker")
        .map(|(index, change)| (&change.subject.path[..], index))
        .collect();
    let mut nodes: Vec<_> = changes
        .iter()
        .map(|change| {
            (
                ranges.get(change.subject.ranges()).copied(),
                change.baseline.unwrap_or(0.0) + change.candidate.unwrap_or(0.0),
            )
        })
        .collect();
    let mut of_parts = vec![0.0; nodes.len()];
    for index in (0..nodes.len()).rev() {
        nodes[index].1 = nodes[index].1.max(of_parts[index]);
        if let Some(parent) = nodes[index].0 {
            of_parts[parent] += nodes[index].1;
        }
    }
    nodes
}

fn graph(router: Router, changes: &[Change], focus: Option<String>) -> AnyView {
    let focus = changes.iter().position(|change| Some(key_of(change)) == focus);
    let blocks = blocks(&tree(changes), focus);
    let face = |index: usize| {
        let change = &changes[index];
        // Above 45%, the text would lose its contrast in the dark scheme.
        let strength =
            if change.is_beyond_noise() { 12.0 + 33.0 * change.effect().abs() / change.scale() } else { 0.0 };
        let hue = if change.effect() > 0.0 { "--fail" } else { "--accent" };
        let relative = if change.is_finding() { change.relative() } else { String::new() };
        Face {
            text: format!("{relative} {}", change.label),
            description: describe(change),
            background: format!("color-mix(in srgb, var({hue}) {strength:.0}%, var(--grid))"),
        }
    };
    let keys: Vec<_> = changes.iter().map(key_of).collect();
    let choose =
        Callback::new(move |index: usize| router.navigate(&router.with(&[("at", &keys[index]), ("t", "")])));
    let chosen = match focus {
        None => note("Red is slower, blue faster, and grey within noise. Click a block to zoom to it."),
        Some(index) => view! {
            <a class="button" href=href(&router.with(&[("at", "")]))>"Zoom out"</a>
            <a href=href(&router.with(&[("view", "timelines")]))>"Show in both timelines"</a>
            <span>{describe(&changes[index])}</span>
        }
        .into_any(),
    };
    view! {
        <div class="toolbar flame-focus">{chosen}</div>
        {flame_graph("Differential flame graph", "flame differential", &blocks, face, choose)}
    }
    .into_any()
}

pub fn view(router: Router, comparison: &Comparison) -> AnyView {
    let [gpu, host] = [Metric::GpuTime, Metric::HostTime].map(|metric| {
        let mut changes: Vec<_> = comparison
            .changes
            .iter()
            .filter(|change| change.subject.metric == metric && !change.subject.path.is_empty())
            .filter(|change| !change.subject.is_operator())
            .cloned()
            .collect();
        changes.sort_by_key(|change| change.subject.path.len());
        changes
    });
    let has_gpu = !gpu.is_empty();
    let has_host = !host.is_empty();
    if !has_gpu && !has_host {
        return note("These captures have no times.");
    }
    let mode = Memo::new(move |_| {
        if has_gpu && (!has_host || router.parameter("show").as_deref() != Some("host")) {
            "gpu"
        } else {
            "host"
        }
        .to_owned()
    });
    let choose = Callback::new(move |mode| router.navigate(&router.with(&[("show", mode), ("at", "")])));
    view! {
        {(has_gpu && has_host).then(|| view! { <span class="flame-modes">{choices("Which time", vec![("gpu", "GPU time"), ("host", "Host time")], mode.into(), choose)}</span> })}
        {move || graph(router, if mode.get() == "gpu" { &gpu } else { &host }, router.parameter("at"))}
    }
    .into_any()
}
