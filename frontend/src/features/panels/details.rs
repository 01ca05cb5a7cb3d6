//! The selected event.

use super::{flame, frame, slice_stats};
use crate::browser;
use crate::features::findings::evidence_link;
use crate::features::viewer::Viewer;
use crate::widgets::note;
use leptos::prelude::*;
use tracedock_shared::insight::{Label, Scope};
use tracedock_shared::team::Role;
use tracedock_shared::text::shortened;
use tracedock_shared::timeline::{EventDetails, FRAME, RelatedEvent, Relation, STACK_SAMPLE};
use tracedock_shared::units;
use tracedock_shared::view::Panel;

/// A name, a value, and the exact value for a tooltip.
type Fact = (String, String, Option<String>);

pub fn facts_table(title: &'static str, facts: Vec<Fact>) -> Option<AnyView> {
    let row = |(name, value, exact): Fact| view! { <tr><th scope="row">{name}</th><td title=exact>{value}</td></tr> };
    (!facts.is_empty()).then(|| view! { <section><h3>{title}</h3><table class="facts">{facts.into_iter().map(row).collect_view()}</table></section> }.into_any())
}

fn facts(event: &EventDetails, viewer: Viewer) -> Vec<Fact> {
    let ts = event.at.ts.0;
    let is_measured = viewer.outline().measured.iter().any(|track| track.key == event.at.track);
    let exact_ns = |ns: i64| Some(format!("{} ns", units::grouped(ns)));
    let mut facts = vec![(if is_measured { "Counter" } else { "Track" }, event.track.clone(), None)];
    facts.push(match &event.span {
        _ if is_measured => ("Sample", ts.to_string(), None),
        span => (
            if span.is_some() { "Start" } else { "Time" },
            viewer.time_text(ts),
            Some(format!("{ts} ns on the capture's clock")),
        ),
    });
    if let Some(span) = &event.span {
        facts.push(match span.end.0 - ts {
            _ if span.unended => ("Duration", "never ended".to_owned(), None),
            0 => ("Duration", "an instant".to_owned(), None),
            dur => ("Duration", units::duration(dur as f64), exact_ns(dur)),
        });
        if !span.unended && span.self_dur != span.end.0 - ts {
            facts.push(("Self time", units::duration(span.self_dur as f64), exact_ns(span.self_dur)));
        }
        if let Some(delay) = event.relative(&[Relation::Launch]).map(|launch| ts - launch.at.ts.0) {
            facts.push((
                "Launch latency",
                units::duration(delay as f64),
                Some(format!("{} ns from the start of the call", units::grouped(delay))),
            ));
        }
        facts.extend(span.facts.iter().map(|(name, value)| (name.as_str(), value.clone(), None)));
        let category = span.category.as_ref().filter(|category| **category != span.kind);
        facts.push((
            "Kind",
            category.map_or(span.kind.clone(), |category| format!("{} ({category})", span.kind)),
            None,
        ));
    } else {
        let with_unit = |value| format!("{} {}", units::number(value), event.unit.as_deref().unwrap_or(""));
        facts.push((
            "Value",
            event.value.map_or("none".to_owned(), with_unit),
            event.value.map(|value| value.to_string()),
        ));
    }
    facts.into_iter().map(|(name, value, exact)| (name.to_owned(), value, exact)).collect()
}

fn related_row(other: &RelatedEvent, own_ts: i64, viewer: Viewer) -> Option<AnyView> {
    let earlier = Some((own_ts - other.at.ts.0, "earlier"));
    let later = Some((other.at.ts.0 - own_ts, "later"));
    let (relation, delay) = match other.relation {
        Relation::Launch => ("Launched by", earlier),
        Relation::FlowFrom => ("From", earlier),
        Relation::FlowTo => ("To", later),
        Relation::Forward => ("Backward of", earlier),
        Relation::Operator => ("Operator", None),
        Relation::LastRank => ("Waited for", None),
        Relation::Range => ("In range", None),
        Relation::FirstLaunch => ("First launch", later),
        Relation::Meanwhile => ("Host was in", None),
        Relation::EndedBy => ("Ended by", None),
        Relation::Parent => ("Inside", None),
        Relation::FirstChild | Relation::Previous | Relation::Next => return None,
    };
    let row = view! {
        <tr>
            <th scope="row">{relation}</th>
            <td>
                {evidence_link(&other.place(), &viewer.id(), Some(viewer), shortened(&other.label.text, 90).into_owned())}
                {delay.map(|(ns, word)| view! { <span class="note">{format!(" {} {word}", units::duration(ns as f64))}</span> })}
            </td>
        </tr>
    };
    Some(row.into_any())
}

fn stack_table(event: &EventDetails) -> Option<AnyView> {
    let stack = &event.span.as_ref()?.stack;
    let row = |(function, module): &(Label, String)| {
        let file = module.rsplit('/').next().unwrap_or_default().to_owned();
        view! {
            <tr>
                <td title=function.whole().to_owned()>{shortened(&function.text, 90).into_owned()}</td>
                <td class="note" title=module.clone()>{file}</td>
            </tr>
        }
    };
    let rows: Vec<_> = stack.iter().map(row).collect();
    (!rows.is_empty()).then(|| {
        view! { <section><h3>"Stack, innermost first"</h3><table class="facts">{rows}</table></section> }
            .into_any()
    })
}

fn heading(event: &EventDetails, viewer: Viewer) -> AnyView {
    let label = StoredValue::new(event.label.clone());
    let range = event.range();
    let is_whole = RwSignal::new(false);
    let name = move || match label.get_value() {
        label if label.text.is_empty() => "(no name)".to_owned(),
        label if is_whole.get() => label.whole().to_owned(),
        label => label.text,
    };
    let analyse = move |_| viewer.set_area(Scope { range: Some(range), tracks: Vec::new() });
    let find_all =
        move |_| viewer.view.update(|view| view.search = format!("\"{}\"", label.read_value().text));
    let comment = move |_| {
        viewer.view.update(|view| view.open(Panel::Comments));
        browser::focus("#comment");
    };
    let is_slice = event.span.as_ref().is_some_and(|span| span.kind != "gap");
    let offers_samples = range.duration_ns() > 0 && viewer.outline().has_stack_samples();
    view! {
        <div class="event-heading">
            <h2 class="event-name" tabindex="0">{name}</h2>
            <span class="actions">
                {event.label.whole.is_some().then(|| view! {
                    <button aria-pressed=move || is_whole.get().to_string() on:click=move |_| is_whole.update(|is_whole| *is_whole = !*is_whole)>"Whole name"</button>
                })}
                {(range.duration_ns() > 0).then(|| view! { <button title="Make it the area that the panels describe (R)" on:click=analyse>"Analyse this span"</button> })}
                {offers_samples.then(|| view! { <button title="A flame graph of the stack samples in this span" on:click=move |_| flame::show_samples(viewer, range)>"What the CPU ran"</button> })}
                {is_slice.then(|| view! { <button title="Light all of this name" on:click=find_all>"Find all"</button> })}
                {(viewer.has_timeline() && viewer.has_role(Role::Member)).then(|| view! { <button title="Comment (C)" on:click=comment>"Comment"</button> })}
            </span>
        </div>
    }
    .into_any()
}

fn advice(event: &EventDetails) -> Option<AnyView> {
    if event.advice.is_empty() {
        return None;
    }
    let item = |(title, text): (String, String)| view! { <dt>{title}</dt><dd>{text}</dd> };
    let items = event.advice.iter().cloned().map(item).collect_view();
    Some(
        view! { <section class="profiler-advice"><h3>"The profiler's advice"</h3><dl>{items}</dl></section> }
            .into_any(),
    )
}

#[component]
pub fn Details(viewer: Viewer) -> impl IntoView {
    viewer.selected.show(move |event| {
        let Some(event) = event else { return note("Click a slice or a counter to see it here.") };
        let around = [Relation::Range, Relation::Operator].map(|relation| event.relative(&[relation]));
        let is_repeat = |other: &&RelatedEvent| {
            other.relation == Relation::Parent && around.iter().flatten().any(|outer| (&outer.label, outer.range()) == (&other.label, other.range()))
        };
        let related: Vec<_> =
            event.related.iter().filter(|other| !is_repeat(other)).filter_map(|other| related_row(other, event.at.ts.0, viewer)).collect();
        let related = (!related.is_empty()).then(|| view! { <section><h3>"Related"</h3><table class="facts">{related}</table></section> });
        let is_frame = event.span.as_ref().is_some_and(|span| span.kind == FRAME);
        let has_peers = !is_frame && event.span.as_ref().is_some_and(|span| span.kind != "gap" && span.kind != STACK_SAMPLE);
        view! {
            {heading(&event, viewer)}
            <div class="columns">
                {advice(&event)}
                {is_frame.then(|| frame::show(viewer, frame::request(viewer, None)))}
                {facts_table("Event", facts(&event, viewer))}
                {stack_table(&event)}
                <div class="stack">{related}{has_peers.then(|| slice_stats::sections(viewer, &event))}</div>
                {facts_table(if event.span.is_some() { "Arguments" } else { "Details" }, event.args.iter().map(|(key, value)| (key.clone(), value.clone(), None)).collect())}
            </div>
        }
        .into_any()
    })
}
