//! The counters of both sides, charted over each other.

use super::labels::SIDES;
use crate::features::panels::envelope;
use crate::features::viewer::Viewer;
use crate::router::Router;
use crate::widgets::chart::Chart;
use crate::widgets::plot::{Axis, Layer, Plot, Scale, Shape};
use crate::widgets::{Remote, note};

use leptos::prelude::*;
use std::sync::Arc;
use tracedock_shared::compare::{Change, Comparison};
use tracedock_shared::report::Evidence;
use tracedock_shared::timeline::Track;

const CHARTS: usize = 12;

/// Nanoseconds from the anchor.
pub type Offsets = (i64, i64);

fn counter_chart(
    viewers: [Viewer; 2],
    tracks: [Track; 2],
    name: String,
    places: Memo<[Evidence; 2]>,
    offsets: RwSignal<Offsets>,
) -> AnyView {
    let unit = tracks[0].counter.as_ref().and_then(|counter| counter.unit.clone());
    let layers = Remote::new(move || {
        let (from, to) = offsets.get();
        let places = places.get();
        let tracks = tracks.clone();
        async move {
            let mut layers = Vec::new();
            for (side, viewer) in viewers.into_iter().enumerate() {
                let shift = places[side].ts.map_or(0, |ts| ts.0 - viewer.bounds.start.0);
                let extents = envelope(
                    &viewer.tile_source(None),
                    &tracks[side],
                    shift + from..shift + to,
                    viewer.bounds.duration_ns(),
                )
                .await?;
                let extents = extents
                    .into_iter()
                    .map(|(start, end, low, high)| (start - shift as f64, end - shift as f64, low, high))
                    .collect();
                layers.push(Layer { name: SIDES[side].to_owned(), shape: Shape::Line, extents });
            }
            Ok((from as f64..to as f64, layers))
        }
    });
    viewers[0].track_loading(layers.is_loading);
    let plot = Memo::new(move |_| {
        let (range, layers) = layers.get()?;
        let y = Axis::of_values(
            "",
            unit.as_deref(),
            layers.iter().flat_map(|layer| &layer.extents).flat_map(|own| [own.2, own.3]),
        );
        Some(Plot {
            x: Axis {
                title: "Time from the alignment".to_owned(),
                range,
                scale: Scale::Unit(Some("ns".to_owned())),
            },
            y,
            layers,
            marked: None,
            dividers: Vec::new(),
        })
    });
    view! { <div><h2>{name}</h2>{move || layers.failure()}<Chart plot summary=Callback::new(|_| String::new()) on_click=Callback::new(drop)/></div> }.into_any()
}

/// The counters that changed most come first.
pub fn counters(
    router: Router,
    comparison: Arc<Comparison>,
    viewers: [Viewer; 2],
    places: Memo<[Evidence; 2]>,
    offsets: RwSignal<Offsets>,
) -> AnyView {
    let wanted = Memo::new(move |_| router.parameter("counter").unwrap_or_default());
    let charts = move || {
        let track = |change: &Change, side: usize| {
            let key = change.sides[side].place.as_ref()?.track_key.as_ref()?;
            viewers[side].outline().timed_tracks().find(|track| track.key == *key).cloned()
        };
        let named = comparison.changes.iter().filter(|change| {
            change.subject.kind == "counter"
                && change.label.to_lowercase().contains(&wanted.get().to_lowercase())
        });
        let found: Vec<_> = named
            .filter_map(|change| {
                Some((
                    [track(change, 0)?, track(change, 1)?],
                    format!("{} {}", change.label, change.relative()),
                ))
            })
            .collect();
        let remark = match found.len() {
            0 => Some(note(
                "No counter of that name is sampled over time in both. Counters by draw are under Changes.",
            )),
            count => (count > CHARTS)
                .then(|| note(format!("The {CHARTS} of {count} that changed most. Filter to see others."))),
        };
        let charts = untrack(|| {
            found
                .into_iter()
                .take(CHARTS)
                .map(|(tracks, name)| counter_chart(viewers, tracks, name, places, offsets))
                .collect_view()
        });
        view! { {remark}<div class="charts">{charts}</div> }
    };
    charts.into_any()
}
