//! The first capture of each side on one time axis, which starts at a chosen step or event: as timelines, or as counters.

use super::counters::{Offsets, counters};
use super::labels::{SIDES, key_of, run_title};
use crate::features::timeline::Timeline;
use crate::features::viewer::Viewer;
use crate::router::{Router, href};
use crate::widgets::{Remote, note, select};
use crate::{api, browser};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use std::sync::Arc;
use tracedock_shared::api::Capture;
use tracedock_shared::compare::{Change, Comparison, Metric};
use tracedock_shared::report::Evidence;
use tracedock_shared::text::shortened;
use tracedock_shared::timeline::Outline;
use tracedock_shared::view::ViewState;
use tracedock_shared::{TimeRange, Timestamp};

const DEBOUNCE_MS: u32 = 100;
const OFFERED_RANGES: usize = 40;
const STEP: &str = "step-";

fn step_places(comparison: &Comparison, number: usize) -> [Evidence; 2] {
    [&comparison.baseline[0], &comparison.candidate[0]].map(|run| {
        let starts = &run.step_starts[number.min(run.step_starts.len().saturating_sub(1))..];
        let pair = starts.get(..2).or(run.step_starts.get(..2));
        Evidence {
            ts: starts.first().copied(),
            dur: pair.map(|pair| pair[1].0 - pair[0].0),
            ..Evidence::default()
        }
    })
}

/// A side that lacks the thing is aligned at the nearest range around it that both have.
fn change_places(comparison: &Comparison, change: &Change) -> Option<[Evidence; 2]> {
    let timed = |change: &Change| {
        change.sides.each_ref().map(|side| side.place.clone().filter(|place| place.ts.is_some()))
    };
    let is_around = |range: &&Change| {
        range.subject.kind == "marker"
            && range.subject.metric == change.subject.metric
            && change.subject.path.starts_with(&range.subject.path)
    };
    let around = comparison
        .changes
        .iter()
        .filter(is_around)
        .filter(|range| timed(range).iter().all(Option::is_some))
        .max_by_key(|range| range.subject.path.len());
    let own = timed(change);
    let fallback = around.map(timed).unwrap_or_default();
    let [first, second] = [0, 1].map(|side| {
        own[side]
            .clone()
            .or(fallback[side].clone())
            .unwrap_or_else(|| step_places(comparison, 0)[side].clone())
    });
    own.iter().any(Option::is_some).then_some([first, second])
}

fn places(comparison: &Comparison, at: &str) -> [Evidence; 2] {
    let change = comparison
        .changes
        .iter()
        .find(|change| key_of(change) == at)
        .and_then(|change| change_places(comparison, change));
    change.unwrap_or_else(|| {
        step_places(comparison, at.strip_prefix(STEP).and_then(|number| number.parse().ok()).unwrap_or(0))
    })
}

fn anchors(comparison: &Comparison, chosen: &str) -> Vec<(String, String)> {
    let count = comparison.baseline[0].step_starts.len().min(comparison.candidate[0].step_starts.len());
    let is_timed = |change: &&Change| {
        matches!(change.subject.metric, Metric::GpuTime | Metric::HostTime) && !change.subject.is_total()
    };
    let ranges = comparison
        .changes
        .iter()
        .filter(is_timed)
        .filter(|change| change.subject.kind == "marker" && key_of(change) != chosen)
        .take(OFFERED_RANGES);
    let title = |change: &Change| {
        format!(
            "{} {}",
            shortened(&change.label, 50),
            if change.subject.metric == Metric::GpuTime { "on the GPU" } else { "on the host" }
        )
    };
    let events = comparison
        .changes
        .iter()
        .filter(is_timed)
        .find(|change| key_of(change) == chosen)
        .into_iter()
        .chain(ranges);
    let step_title = |position: usize| {
        let [baseline, candidate] = [&comparison.baseline[0], &comparison.candidate[0]]
            .map(|run| run.step_numbers.get(position).cloned().unwrap_or_else(|| position.to_string()));
        if baseline == candidate {
            format!("Step {baseline}")
        } else {
            format!("Steps {baseline} and {candidate}")
        }
    };
    (0..count)
        .map(|position| (format!("{STEP}{position}"), step_title(position)))
        .chain(events.map(|change| (key_of(change), title(change))))
        .collect()
}

/// Moves both views when either moves, and returns the time in view. The address follows once they rest.
fn keep_aligned(
    router: Router,
    viewers: [Viewer; 2],
    places: Memo<[Evidence; 2]>,
    least_span: i64,
) -> RwSignal<Offsets> {
    let anchor = move |side: usize| places.read_untracked()[side].ts.unwrap_or(viewers[side].bounds.start).0;
    let range_of = move |side: usize, (from, to): Offsets| {
        Some(TimeRange::new(anchor(side).saturating_add(from), anchor(side).saturating_add(to)))
    };
    let in_address = Memo::new(move |_| {
        let typed = router.parameter("t").and_then(|text| {
            text.split_once('_').and_then(|(from, to)| from.parse().ok().zip(to.parse().ok()))
        });
        let longest = [0, 1]
            .map(|side| places.read()[side].dur.unwrap_or(viewers[side].bounds.duration_ns()))
            .into_iter()
            .fold(least_span, i64::max);
        let is_event = places.read().iter().any(|place| place.lane.is_some());
        let is_valid = |&(from, to): &Offsets| {
            from < to && [from, to].iter().all(|offset| Timestamp(*offset).is_storable())
        };
        (
            places.get(),
            typed.filter(is_valid).unwrap_or(if is_event {
                (-longest, longest.saturating_mul(3))
            } else {
                (0, longest)
            }),
        )
    });
    let offsets = RwSignal::new(in_address.get_untracked().1);
    let is_behind = RwSignal::new(false);
    viewers[0].track_loading(is_behind);
    Effect::new(move || {
        for (viewer, place) in viewers.iter().zip(places.get()) {
            let ViewState { selection, highlighted_track, .. } = ViewState::from_evidence(&place);
            viewer.view.update(|view| {
                view.selection = selection;
                view.highlighted_track = highlighted_track;
                view.top = None;
            });
        }
    });
    Effect::new(move || offsets.set(in_address.get().1));
    for (side, viewer) in viewers.into_iter().enumerate() {
        Effect::new(move || {
            let range = range_of(side, offsets.get());
            viewer.view.maybe_update(|view| std::mem::replace(&mut view.range, range) != range);
        });
        let range = viewer.memo(|view| view.range);
        let follow = move |range: &Option<TimeRange>, _: Option<&_>, _| {
            if *range != range_of(side, offsets.get_untracked()) {
                let range = range.unwrap_or(viewer.bounds);
                offsets.set((range.start.0 - anchor(side), range.end.0 - anchor(side)));
            }
        };
        Effect::watch(move || range.get(), follow, false);
    }
    Effect::new(move || {
        let (from, to) = offsets.get();
        is_behind.set((from, to) != in_address.get_untracked().1);
        if is_behind.get_untracked() {
            browser::spawn(async move {
                TimeoutFuture::new(DEBOUNCE_MS).await;
                router.replace(&untrack(|| router.with(&[("t", &format!("{from}_{to}"))])));
                is_behind.set(false);
            });
        }
    });
    offsets
}

fn opened(
    router: Router,
    comparison: Arc<Comparison>,
    viewers: [Viewer; 2],
    shows_counters: bool,
) -> AnyView {
    let own = comparison.clone();
    let middle = format!(
        "{STEP}{}",
        comparison.baseline[0].step_starts.len().min(comparison.candidate[0].step_starts.len()) / 2
    );
    let at = Memo::new(move |_| router.parameter("at").unwrap_or_else(|| middle.clone()));
    let places = Memo::new(move |_| places(&own, &at.get()));
    // Counters are often sampled less than once a step.
    let least_span = if shows_counters { viewers[0].bounds.duration_ns() / 4 } else { 0 }.max(1000);
    let offsets = keep_aligned(router, viewers, places, least_span);
    let active = RwSignal::new(1);
    let own = comparison.clone();
    let choice = move || {
        select("Align at", anchors(&own, &at.get()), at.into(), move |at| {
            router.navigate(&router.with(&[("at", &at), ("t", "")]))
        })
    };
    let timeline = |side: usize| {
        let name = run_title(&[&comparison.baseline, &comparison.candidate][side][0], &comparison);
        let own =
            move || href(&format!("/c/{}?{}", viewers[side].id(), viewers[side].view.read().to_query()));
        view! {
            <section class="side" aria-label=SIDES[side] on:pointerenter=move |_| active.set(side)>
                <h2><span class=SIDES[side].to_lowercase()>{SIDES[side]}</span><a href=own title="Open it by itself, at this view">{name}</a></h2>
                <Timeline viewer=viewers[side] is_active=Signal::derive(move || active.get() == side)/>
            </section>
        }
    };
    let (tools, content) = if shows_counters {
        let filter = view! { <input type="search" aria-label="Filter counters" placeholder="Filter counters" value=router.parameter("counter") on:input=move |input| router.replace(&router.with(&[("counter", &event_target_value(&input))]))/> };
        let zoom = move |factor: f64| {
            move |_| {
                offsets.update(|(from, to)| {
                    *to = *from + ((*to - *from) as f64 * factor).clamp(1e3, 1e15) as i64
                })
            }
        };
        (view! { {filter}<button on:click=zoom(2.0)>"Longer"</button><button on:click=zoom(0.5)>"Shorter"</button> }.into_any(), counters(router, comparison.clone(), viewers, places, offsets))
    } else {
        (note("Drag, or use W A S D. Both move together."), [0, 1].map(timeline).into_any())
    };
    view! { <div class="toolbar">"Aligned at "{choice}{tools}</div>{content} }.into_any()
}

pub fn view(router: Router, comparison: Arc<Comparison>, shows_counters: bool) -> AnyView {
    let ids = [&comparison.baseline, &comparison.candidate]
        .map(|runs| StoredValue::new(runs[0].id.clone().unwrap_or_default()));
    let captures = ids.map(|id| {
        Remote::new(
            move || async move { api::get::<Capture>(&format!("/captures/{}", id.get_value())).await },
        )
    });
    let outline = |id: StoredValue<String>| async move {
        api::get::<Outline>(&format!("/captures/{}/outline", id.get_value())).await.map(Arc::new)
    };
    Remote::new(move || futures_util::future::try_join(outline(ids[0]), outline(ids[1]))).show(
        move |(first, second)| {
            untrack(|| {
                let baseline = Viewer::of_view(ids[0], captures[0], first, RwSignal::default(), None);
                let viewers = [
                    baseline,
                    Viewer::of_view(ids[1], captures[1], second, RwSignal::default(), Some(baseline)),
                ];
                if viewers.iter().all(|viewer| viewer.has_timeline()) {
                    opened(router, comparison.clone(), viewers, shows_counters)
                } else {
                    note("These captures have no timeline. Their draws and counters are under Changes.")
                }
            })
        },
    )
}
