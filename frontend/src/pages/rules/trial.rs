//! Runs the text in the editor on a capture, before it is saved.

use crate::api;
use crate::features::captures::{Choices, title_of};
use crate::features::findings::report_view;
use crate::router::Router;
use crate::widgets::{Draft, Mutation, note, select, verdict_badge};
use leptos::prelude::*;
use tracedock_shared::api::Problem;
use tracedock_shared::report::Report;

/// `problem` is the editor's, which marks its line.
#[component]
pub fn Trial(
    name: RwSignal<String>,
    text: RwSignal<String>,
    problem: RwSignal<Option<Problem>>,
) -> impl IntoView {
    let linked = untrack(|| Router::get().parameter("capture")).unwrap_or_default();
    let picked = Draft::new(format!("trial after {linked}"), linked).text;
    let choices = Choices::new(move || Some(picked.get()).filter(|id| !id.is_empty()).into_iter().collect());
    // Always one of the list, so that the capture which is named is the one which is run.
    let chosen = Memo::new(move |_| {
        let picked = picked.get();
        let id = choices.list.with(|list| {
            Some(list.items.iter().find(|capture| capture.id == picked).or(list.items.first())?.id.clone())
        });
        id.flatten().unwrap_or_default()
    });
    let outcome = RwSignal::new(None::<(String, Report)>);
    let mutation = Mutation::new();
    let run = move |_| {
        let id = chosen.get();
        let name = name.get();
        let text = text.get();
        let path = format!(
            "/captures/{id}/try?name={}",
            api::encoded(if name.is_empty() { "rules" } else { &name })
        );
        mutation.run(async move { Ok(api::post::<Report>(&path, text).await) }, move |response| {
            let broken =
                response.iter().flat_map(|report| &report.results).find(|result| result.line.is_some());
            let in_rule = broken.map(|result| Problem { line: result.line, ..api::problem(&result.message) });
            problem.set(in_rule.or_else(|| response.as_ref().err().cloned()));
            outcome.set(response.ok().map(|report| (id, report)));
        });
    };
    let picker = choices.list.show(move |list| {
        if list.items.is_empty() {
            return note("There is no capture to try the pack on.");
        }
        let options = list.items.iter().map(|capture| (capture.id.clone(), title_of(capture))).collect();
        view! {
            <label>"Try it on "{select("Try it on", options, chosen.into(), move |id| picked.set(id))}</label>
            <button disabled=mutation.is_running on:click=run>"Try"</button>
        }
        .into_any()
    });
    let report = move || {
        let (id, report) = outcome.get().filter(|(id, _)| *id == chosen.get())?;
        Some(
            view! { <div class="toolbar">{verdict_badge(report.verdict)}<strong>{report.headline()}</strong></div>{report_view(&report, &id, None)} },
        )
    };
    view! {
        <section class="trial" aria-label="Trial">
            <div class="toolbar">{picker}<span class="actions">{choices.search_field()}{choices.older_button()}</span></div>
            {report}
        </section>
    }
}
