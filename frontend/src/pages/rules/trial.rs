//! Runs the text in the editor on a capture, before it is saved.

use crate::api;
use crate::features::findings::report_view;
use crate::router::Router;
use crate::widgets::{Remote, note, verdict_badge};
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::api::{Capture, CaptureList, Problem};
use tracedock_shared::report::Report;

#[component]
pub fn Trial(
    name: RwSignal<String>,
    text: RwSignal<String>,
    problem: RwSignal<Option<Problem>>,
) -> impl IntoView {
    let captures = Remote::new(|| async {
        let list = api::get::<CaptureList>("/captures?limit=200").await?;
        Ok(list.items.into_iter().filter(|capture| capture.status.has_index()).collect::<Vec<_>>())
    });
    let picked = RwSignal::new(untrack(|| Router::get().parameter("capture")));
    let chosen =
        Memo::new(move |_| picked.get().or_else(|| captures.with(|all| Some(all.first()?.id.clone()))?));
    let outcome = RwSignal::new(None::<(String, Report)>);
    let is_running = RwSignal::new(false);
    let run = move |_| {
        let Some(id) = chosen.get() else { return };
        let name = name.get();
        let text = text.get();
        is_running.set(true);
        spawn_local(async move {
            let response = api::post::<Report>(
                &format!(
                    "/captures/{id}/try?name={}",
                    api::encoded(if name.is_empty() { "rules" } else { &name })
                ),
                text,
            )
            .await;
            let broken =
                response.iter().flat_map(|report| &report.results).find(|result| result.line.is_some());
            let in_rule = broken.map(|result| Problem { line: result.line, ..api::problem(&result.message) });
            problem.try_set(in_rule.or_else(|| response.as_ref().err().cloned()));
            outcome.try_set(response.ok().map(|report| (id, report)));
            is_running.try_set(false);
        });
    };
    let option = move |Capture { id, name, .. }| {
        let is_chosen = chosen.get_untracked().as_ref() == Some(&id);
        view! { <option value=id prop:selected=is_chosen>{name}</option> }
    };
    let report = |(id, report): (String, Report)| {
        view! { <div class="toolbar">{verdict_badge(report.verdict)}<strong>{report.headline()}</strong></div>{report_view(&report, &id, None)} }
    };
    view! {
        <section class="trial" aria-label="Trial">
            {captures.show(move |all| match all.is_empty() {
                true => note("Upload a capture to try the pack on."),
                false => view! {
                    <div class="toolbar">
                        <label>
                            "Try it on "
                            <select on:change=move |change| picked.set(Some(event_target_value(&change)))>{all.into_iter().map(option).collect_view()}</select>
                        </label>
                        <button disabled=is_running on:click=run>"Try"</button>
                    </div>
                }.into_any(),
            })}
            {move || outcome.get().map(report)}
        </section>
    }
}
