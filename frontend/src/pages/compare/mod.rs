//! The page of a comparison. All that it shows is in its address.

mod changes;
mod counters;
mod flame;
mod labels;
mod markdown;
mod picker;
mod side_by_side;

use crate::features::top_bar::TopBar;
use crate::router::{Router, href};
use crate::widgets::{Remote, error_text, note, outcome_badge};
use crate::{api, browser};
use labels::{SIDES, run_title};
use leptos::prelude::*;
use std::sync::Arc;
use tracedock_shared::compare::{Comparison, NoteCode, Run};
use tracedock_shared::units;

const RUN_PARAMETERS: [&str; 3] = ["baseline", "candidate", "label"];
const SETTINGS: [&str; 3] = ["step", "threshold", "ignore_differences"];
const VIEWS: [(&str, &str); 4] =
    [("", "Changes"), ("flame", "Flame graph"), ("timelines", "Timelines"), ("counters", "Counters")];

fn runs(side: &'static str, runs: &[Run], comparison: &Comparison) -> AnyView {
    let link = |run: &Run| {
        let title = format!(
            "{} of {}",
            units::counted(run.step_count as u64, "step"),
            run.step.as_deref().unwrap_or("the whole capture")
        );
        view! { <a href=href(&format!("/c/{}", run.id.as_deref().unwrap_or(""))) title=title>{run_title(run, comparison)}</a> }
    };
    view! { <span class="runs"><span class="note">{side}</span>{runs.iter().map(link).collect_view()}</span> }
        .into_any()
}

fn settings(router: Router, comparison: Option<&Comparison>) -> AnyView {
    let set = move |key: &'static str| {
        move |change| router.navigate(&router.with(&[(key, event_target_value(&change).trim())]))
    };
    let given = move |key| move || router.parameter(key).unwrap_or_default();
    let is_ignoring = move || router.parameter("ignore_differences").is_some();
    let found = comparison.and_then(|comparison| comparison.baseline.first()?.step.clone());
    let ignore = move |change| {
        router.navigate(
            &router.with(&[("ignore_differences", if event_target_checked(&change) { "true" } else { "" })]),
        )
    };
    let is_offered = untrack(is_ignoring)
        || comparison.is_some_and(|comparison| comparison.note_codes.contains(&NoteCode::Blocked));
    view! {
        <span class="actions">
            <label class:absent=!is_offered><input type="checkbox" prop:checked=is_ignoring on:change=ignore/>" Ignore differences"</label>
            <label>"Step "<input size="14" placeholder=found.unwrap_or_else(|| "none found".to_owned()) prop:value=given("step") on:change=set("step")/></label>
            <label title="The smallest change that matters">"Threshold "<input size="2" placeholder="2" prop:value=given("threshold") on:change=set("threshold")/>" %"</label>
        </span>
    }
    .into_any()
}

fn result(router: Router, comparison: Arc<Comparison>, refusal: Signal<Option<String>>) -> AnyView {
    let shown = Memo::new(move |_| router.parameter("view").unwrap_or_default());
    let tab = move |(view, title): (&'static str, &'static str)| {
        view! { <button role="tab" aria-selected=move || (shown.get() == view).to_string() on:click=move |_| router.navigate(&router.with(&[("view", view)]))>{title}</button> }
    };
    let own = comparison.clone();
    let has_runs = !comparison.baseline.is_empty();
    let content = move || match shown.get().as_str() {
        "flame" => untrack(|| flame::view(router, &own)),
        "timelines" => untrack(|| side_by_side::view(router, own.clone(), false)),
        "counters" => untrack(|| side_by_side::view(router, own.clone(), true)),
        _ => untrack(|| changes::view(router, own.clone())),
    };
    view! {
        <section class="verdict-line">
            <h1>{outcome_badge(comparison.verdict, comparison.verdict.word())}<span>{comparison.headline.clone()}</span></h1>
            {comparison.notes.iter().cloned().map(note).collect_view()}
            <div class="toolbar">
                {runs(SIDES[0], &comparison.baseline, &comparison)}
                {runs(SIDES[1], &comparison.candidate, &comparison)}
                <a class="button" href=move || href(&router.with(&[("choose", "true")]))>"Choose others"</a>
                {markdown::button(comparison.clone())}
                {settings(router, Some(&comparison))}
            </div>
            {move || refusal.get().map(|cause| error_text(format!("{cause}\nThis is still the comparison with the settings before.")))}
        </section>
        {has_runs.then(|| view! {
            <div class="tabs" role="tablist">{VIEWS.map(tab)}</div>
            <div class="comparison" role="tabpanel" tabindex="0" aria-label="Comparison">{content}</div>
        })}
    }
    .into_any()
}

/// `runs` is the part of the query string that names the captures.
fn comparison(router: Router, runs: String) -> AnyView {
    let requested = Memo::new(move |_| router.query_of(&SETTINGS));
    let response = Remote::new(move || {
        let path = format!("/compare?{runs}&{}", requested.get());
        async move { api::get::<Comparison>(&path).await.map(Arc::new) }
    });
    // A mistyped setting leaves the comparison in place, so that it can be corrected.
    let shown = Memo::new(move |before: Option<&Option<_>>| response.get().or(before.cloned().flatten()));
    let refusal = Signal::derive(move || response.error());
    let without_result = move || {
        let Some(failure) = response.failure() else { return note("Loading…") };
        let choose = move || href(&router.with(&[("choose", "true")]));
        view! {
            <section class="verdict-line">
                {failure}
                <div class="toolbar"><a class="button" href=choose>"Choose others"</a>{settings(router, None)}</div>
            </section>
        }
        .into_any()
    };
    let content = move || match shown.get() {
        Some(comparison) => untrack(|| result(router, comparison, refusal)),
        None => without_result(),
    };
    view! { <main class="viewer compared"><div class="fading" aria-busy=move || response.is_loading.get().to_string()>{content}</div></main> }.into_any()
}

#[component]
pub fn ComparePage() -> impl IntoView {
    browser::set_title("Compare");
    let router = Router::get();
    let has = move |key| router.parameter(key).is_some();
    let runs = Memo::new(move |_| {
        let is_chosen = has("candidate") && (has("baseline") || has("label")) && !has("choose");
        is_chosen.then(|| router.query_of(&RUN_PARAMETERS))
    });
    view! {
        <div class="workspace">
            <TopBar/>
            {move || match runs.get() {
                Some(runs) => untrack(|| comparison(router, runs)),
                None => untrack(|| picker::view(router)),
            }}
        </div>
    }
}
