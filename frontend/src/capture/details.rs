//! The selected event.

use super::Viewer;
use super::findings::evidence_link;
use crate::widgets::note;
use leptos::prelude::*;
use tracedock_shared::report::Evidence;
use tracedock_shared::timeline::{EventDetails, RelatedEvent, Relation};
use tracedock_shared::units;

/// A name, a value, and the exact value for a tooltip.
type Fact = (String, String, Option<String>);

pub fn facts_table(title: &'static str, facts: Vec<Fact>) -> Option<AnyView> {
    let row = |(name, value, exact): Fact| view! { <tr><th scope="row">{name}</th><td title=exact>{value}</td></tr> };
    (!facts.is_empty()).then(|| view! { <section><h3>{title}</h3><table class="facts">{facts.into_iter().map(row).collect_view()}</table></section> }.into_any())
}

fn facts(event: &EventDetails, viewer: Viewer) -> Vec<Fact> {
    let (ts, is_measured) =
        (event.at.ts.0, viewer.outline().measured.iter().any(|track| track.key == event.at.track));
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
        facts.push(("Kind", span.kind.clone(), None));
        facts.extend(span.category.clone().map(|category| ("Category", category, None)));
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

fn related_row(other: &RelatedEvent, own_ts: i64, viewer: Viewer) -> AnyView {
    let (relation, delay) = match other.relation {
        Relation::Parent => ("Inside", None),
        Relation::FlowFrom => ("From", Some((own_ts - other.at.ts.0, "earlier"))),
        Relation::FlowTo => ("To", Some((other.at.ts.0 - own_ts, "later"))),
    };
    let (track_key, lane, dur) =
        (Some(other.at.track.clone()), Some(other.at.lane), Some(other.end.0 - other.at.ts.0));
    let place = Evidence { track_key, lane, ts: Some(other.at.ts), dur, ..Evidence::default() };
    let name = tracedock_shared::text::shortened(&other.name, 90).into_owned();
    view! {
        <tr>
            <th scope="row">{relation}</th>
            <td>
                {evidence_link(&place, &viewer.id(), Some(viewer), name)}
                {delay.map(|(ns, word)| view! { <span class="note">{format!(" {} {word}", units::duration(ns as f64))}</span> })}
            </td>
        </tr>
    }
    .into_any()
}

#[component]
pub fn Details(viewer: Viewer) -> impl IntoView {
    viewer.selected.show(move |event| {
        let Some(event) = event else { return note("Click a slice or a counter to see it here.") };
        let related = (!event.related.is_empty()).then(|| {
            let rows = event.related.iter().map(|other| related_row(other, event.at.ts.0, viewer));
            view! { <section><h3>"Related"</h3><table class="facts">{rows.collect_view()}</table></section> }
        });
        view! {
            <h2 class="event-name" tabindex="0">{if event.name.is_empty() { "(no name)".to_owned() } else { event.name.clone() }}</h2>
            <div class="columns">
                {facts_table("Event", facts(&event, viewer))}
                {related}
                {facts_table("Arguments", event.args.iter().map(|(key, value)| (key.clone(), value.clone(), None)).collect())}
            </div>
        }
        .into_any()
    })
}
