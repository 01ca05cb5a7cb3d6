//! The page of a comparison. All that it shows is in its address.

mod changes;
mod counters;
mod flame;
mod labels;
mod picker;
mod side_by_side;

use crate::features::top_bar::TopBar;
use crate::router::{Router, href};
use crate::widgets::{Remote, note};
use crate::{api, browser};
use labels::{SIDES, outcome_badge};
use leptos::prelude::*;
use std::sync::Arc;
use tracedock_shared::compare::{Comparison, NoteCode, Run};
use tracedock_shared::text::shortened;
use tracedock_shared::units;

const REQUEST_PARAMETERS: [&str; 6] =
    ["baseline", "candidate", "label", "step", "threshold", "ignore_differences"];
const VIEWS: [(&str, &str); 4] =
    [("", "Changes"), ("flame", "Flame graph"), ("timelines", "Timelines"), ("counters", "Counters")];

fn runs(side: &'static str, runs: &[Run]) -> AnyView {
    let link = |run: &Run| {
        let title = format!(
            "{} of {}",
            units::counted(run.step_count as u64, "step"),
            run.step.as_deref().unwrap_or("the whole capture")
        );
        view! { <a href=href(&format!("/c/{}", run.id.as_deref().unwrap_or(""))) title=title>{shortened(&run.name, 40).into_owned()}</a> }
    };
    view! { <span class="note">{side}</span>{runs.iter().map(link).collect_view()} }.into_any()
}

fn settings(router: Router, comparison: &Comparison) -> AnyView {
    let set = move |key: &'static str| {
        move |change| router.navigate(&router.with(&[(key, event_target_value(&change).trim())]))
    };
    let given = move |key| untrack(|| router.parameter(key));
    let found = comparison.baseline.first().and_then(|run| run.step.clone());
    let ignore = move |change| {
        router.navigate(
            &router.with(&[("ignore_differences", if event_target_checked(&change) { "true" } else { "" })]),
        )
    };
    let is_offered =
        given("ignore_differences").is_some() || comparison.note_codes.contains(&NoteCode::Blocked);
    view! {
        <span class="actions">
            <label class:absent=!is_offered><input type="checkbox" checked=given("ignore_differences").is_some() on:change=ignore/>" Ignore differences"</label>
            <label>"Step "<input size="14" placeholder=found.unwrap_or_else(|| "none found".to_owned()) value=given("step") on:change=set("step")/></label>
            <label title="The smallest change that matters">"Threshold "<input size="2" placeholder="2" value=given("threshold") on:change=set("threshold")/>" %"</label>
        </span>
    }
    .into_any()
}

fn result(router: Router, comparison: Arc<Comparison>) -> AnyView {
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
                {runs(SIDES[0], &comparison.baseline)}
                {runs(SIDES[1], &comparison.candidate)}
                <a class="button" href=move || href(&router.with(&[("choose", "true")]))>"Choose others"</a>
                {settings(router, &comparison)}
            </div>
        </section>
        {has_runs.then(|| view! {
            <div class="tabs" role="tablist">{VIEWS.map(tab)}</div>
            <div class="comparison" role="tabpanel" tabindex="0" aria-label="Comparison">{content}</div>
        })}
    }
    .into_any()
}

fn comparison(router: Router) -> AnyView {
    let requested = Memo::new(move |_| router.query_of(&REQUEST_PARAMETERS));
    let response = Remote::new(move || {
        let path = format!("/compare?{}", requested.get());
        async move { api::get::<Comparison>(&path).await.map(Arc::new) }
    });
    let choose_again = move || {
        response.error().map(|_| view! { <p class="note"><a href=href(&router.with(&[("choose", "true"), ("step", ""), ("threshold", "")]))>"Choose again"</a></p> })
    };
    view! { <main class="viewer compared">{response.show_fading(move |comparison| untrack(|| result(router, comparison)))}{choose_again}</main> }.into_any()
}

#[component]
pub fn ComparePage() -> impl IntoView {
    browser::set_title("Compare");
    let router = Router::get();
    let has = move |key| router.parameter(key).is_some();
    let is_chosen =
        Memo::new(move |_| has("candidate") && (has("baseline") || has("label")) && !has("choose"));
    view! {
        <div class="workspace">
            <TopBar/>
            {move || if is_chosen.get() { untrack(|| comparison(router)) } else { untrack(|| picker::view(router)) }}
        </div>
    }
}
