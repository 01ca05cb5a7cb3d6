//! The ranked table of changes.

use super::labels::{SIDES, change_badge, key_of};
use crate::router::{Router, href};
use crate::widgets::{choices, note};
use leptos::prelude::*;
use std::sync::Arc;
use tracedock_shared::compare::{Change, Comparison, Metric, Outcome};
use tracedock_shared::text::shortened;
use tracedock_shared::view::{Panel, ViewState};

const PAGE: usize = 100;
const FILTERS: [(&str, &str); 8] = [
    ("", "Beyond noise"),
    ("operator", "Operators"),
    ("gpu", "GPU time"),
    ("host", "Host time"),
    ("idle", "GPU idle time"),
    ("count", "Counts"),
    ("value", "Counters"),
    ("presence", "New and gone"),
];

fn is_listed(change: &Change, filter: &str) -> bool {
    let metric = change.subject.metric;
    match filter {
        _ if change.subject.is_total() => false,
        "operator" => change.subject.is_operator(),
        "gpu" => metric == Metric::GpuTime,
        "host" => metric == Metric::HostTime,
        "idle" => metric == Metric::IdleTime,
        "count" => metric == Metric::Count,
        "value" => metric == Metric::Value,
        "presence" => change.presence != tracedock_shared::compare::Presence::Both && metric != Metric::Count,
        _ => change.is_finding(),
    }
}

/// A tick for each step: the baseline's above, the candidate's below.
fn distributions(change: &Change) -> AnyView {
    let all = || change.sides.iter().flat_map(|side| side.steps.iter().copied());
    let low = all().fold(f64::INFINITY, f64::min);
    let high = all().fold(f64::NEG_INFINITY, f64::max);
    let span = (high - low).max(0.02 * high.abs()).max(f64::MIN_POSITIVE);
    let ticks = |side: usize| {
        let path: String = change.sides[side]
            .steps
            .iter()
            .map(|value| format!("M{:.1} {}v7", 50.0 + 96.0 * (value - low.midpoint(high)) / span, 8 * side))
            .collect();
        view! { <path class=SIDES[side].to_lowercase() d=path/> }
    };
    let title = format!("Steps from {} to {}", change.quantity(low), change.quantity(high));
    view! { <span class="steps-seen" role="img" aria-label=title.clone() title=title><svg viewBox="0 0 100 15" aria-hidden="true">{[0, 1].map(ticks)}</svg></span> }.into_any()
}

/// `±1 ms`, or both bounds where the interval lies unevenly around the effect.
fn margin(change: &Change) -> Option<String> {
    let [low, high] = change.interval?;
    let half = (high - low) / 2.0;
    if (low.midpoint(high) - change.effect()).abs() <= 0.1 * half {
        Some(format!(" ±{}", change.quantity(half)))
    } else {
        Some(format!(" ({})", change.interval_text()))
    }
}

/// The effect from the middle outwards, with its interval.
fn bar(change: &Change, scale: f64) -> AnyView {
    let x = |value: f64| (50.0 + 48.0 * value / scale.max(f64::MIN_POSITIVE)).clamp(0.0, 100.0);
    let tone = match change.verdict {
        Outcome::Regressed => "worse",
        Outcome::Improved => "better",
        _ => "",
    };
    let effect = format!("M50 2H{:.1}v11H50z", x(change.effect()));
    let [low, high] = change.interval.unwrap_or_default();
    let whisker = format!("M{:.1} 7.5H{:.1}M50 0v15", x(low), x(high));
    view! { <svg class="effect" viewBox="0 0 100 15" aria-hidden="true"><path class=tone d=effect/><path class="interval" d=whisker/></svg> }.into_any()
}

fn row(router: Router, comparison: &Comparison, change: &Change, largest_time: f64) -> AnyView {
    let subject = &change.subject;
    let is_time = change.subject.metric.is_time();
    let mut places = change.sides.iter().zip([&comparison.baseline, &comparison.candidate]).rev();
    let link = places.find_map(|(side, runs)| {
        Some(format!(
            "/c/{}?{}",
            runs.first()?.id.as_ref()?,
            ViewState::link_to(side.place.as_ref()?, Panel::Selection)
        ))
    });
    let key = key_of(change);
    let is_timed =
        change.sides.iter().any(|side| side.place.as_ref().is_some_and(|place| place.ts.is_some()));
    let beside = match (subject.kind.as_str(), is_timed) {
        ("counter", _) => Some(router.with(&[("view", "counters"), ("counter", &subject.name)])),
        (_, true) if !subject.is_total() => {
            Some(router.with(&[("view", "timelines"), ("at", &key), ("t", "")]))
        }
        _ => None,
    };
    let number = |value: Option<f64>| match value {
        Some(value) => {
            let exact = format!("{} {}", tracedock_shared::units::number(value), change.unit);
            view! { <td class="number" title=exact>{change.quantity(value)}</td> }.into_any()
        }
        None => view! { <td class="number note">"not recorded"</td> }.into_any(),
    };
    view! {
        <tr class:total=subject.is_total()>
            <td class="name" title=shortened(&subject.name, 600).into_owned()>
                <span class="note">{Some(change.position()).filter(|_| !subject.ranges().is_empty()).map(|position| format!("{} › ", shortened(&position, 50)))}</span>
                <a href=link.filter(|_| !subject.is_total()).map(|link| href(&link))>{shortened(&change.label, 300).into_owned()}</a>
                <span class="note">{subject.path.is_empty().then(|| format!(" {}", change.position()))}</span>
            </td>
            <td class="note">{(!subject.is_total()).then(|| if subject.metric == Metric::Value { "Counter" } else { subject.metric.title() })}</td>
            {number(change.baseline)}
            {number(change.candidate)}
            <td class="number" title=change.interval_text()>{change.effect_text()}<span class="note">{margin(change)}</span></td>
            <td class="number">{change.interval.map(|_| change.relative())}</td>
            <td>{bar(change, if is_time { largest_time } else { change.scale() })}</td>
            <td class="optional">{distributions(change)}</td>
            <td>{change_badge(change)}</td>
            <td>{beside.map(|address| view! { <a href=href(&address) aria-label=format!("{} in both", shortened(&change.label, 80))>"Both"</a> })}</td>
        </tr>
    }
    .into_any()
}

pub fn view(router: Router, comparison: Arc<Comparison>) -> AnyView {
    let filter = Memo::new(move |_| router.parameter("show").unwrap_or_default());
    let search = Memo::new(move |_| router.parameter("q").unwrap_or_default());
    let limit = RwSignal::new(PAGE);
    let omitted = comparison.omitted;
    let table = move || {
        let filter = filter.get();
        let words = search.get().to_lowercase();
        let limit = limit.get();
        let matches = |change: &Change| {
            words.split_whitespace().all(|word| {
                [&change.label, &change.subject.name]
                    .into_iter()
                    .chain(&change.subject.path)
                    .any(|text| text.to_lowercase().contains(word))
            })
        };
        let mut totals: Vec<_> =
            comparison.changes.iter().filter(|change| change.subject.is_total()).collect();
        totals.sort_by_key(|change| change.subject.metric);
        let parts: Vec<_> = comparison
            .changes
            .iter()
            .filter(|change| is_listed(change, &filter) && matches(change))
            .collect();
        let largest = totals
            .iter()
            .chain(&parts)
            .filter(|change| change.subject.metric.is_time())
            .map(|change| change.effect().abs())
            .fold(0.0, f64::max);
        let rows = untrack(|| {
            totals
                .iter()
                .chain(parts.iter().take(limit))
                .map(|change| row(router, &comparison, change, largest))
                .collect_view()
        });
        let key = move |side: usize| view! { <span class=SIDES[side].to_lowercase()>{["before", "after"][side]}</span> };
        (parts.len(), limit, view! {
            <table class="figures changes" aria-label="Changes">
                <thead>
                    <tr>
                        <th>"Per step"</th><th>"Metric"</th>
                        {[SIDES[0], SIDES[1], "Change", "%"].map(|title| view! { <th class="number">{title}</th> })}
                        <th><span class="visually-hidden">"Bar"</span></th><th class="optional">{key(0)}" / "{key(1)}</th><th>"Verdict"</th><th>"Timelines"</th>
                    </tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
        }.into_any())
    };
    let content = move || {
        let (count, shown, table) = table();
        let more = (count > shown).then(|| view! { <p><button on:click=move |_| limit.update(|limit| *limit += PAGE)>{format!("Show more ({} left)", count - shown)}</button></p> });
        (
            table,
            more,
            (count == 0).then(|| {
                note(if filter.read().is_empty() {
                    "No range, kernel, call or counter changed beyond noise."
                } else {
                    "Nothing of this kind is here."
                })
            }),
        )
    };
    view! {
        <div class="toolbar">
            {choices("Which changes", FILTERS.into(), filter.into(), Callback::new(move |filter| router.navigate(&router.with(&[("show", filter)]))))}
            <input type="search" aria-label="Filter by name" placeholder="Filter by name" prop:value=search on:input=move |input| router.replace(&router.with(&[("q", &event_target_value(&input))]))/>
            {(omitted > 0).then(|| note(format!("The {omitted} smallest are left off.")))}
        </div>
        {content}
    }
    .into_any()
}
