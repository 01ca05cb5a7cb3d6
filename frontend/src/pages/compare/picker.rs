//! Chooses the captures of each side.

use super::labels::SIDES;
use crate::browser;
use crate::features::captures::{Choices, title_of};
use crate::router::Router;
use crate::widgets::{note, status_badge};
use leptos::prelude::*;
use tracedock_shared::api::Capture;
use tracedock_shared::text::shortened;
use tracedock_shared::units;

pub fn view(router: Router) -> AnyView {
    let chosen = ["baseline", "candidate"].map(|side| RwSignal::new(router.all(side)));
    let choices = Choices::new(move || chosen.iter().flat_map(|ids| ids.get()).collect());
    // A capture that has been deleted has no row in which to untick it.
    browser::effect(move || {
        let listed = choices.list.get()?.items;
        chosen.iter().for_each(|ids| ids.write().retain(|id| listed.iter().any(|capture| capture.id == *id)));
        Some(())
    });
    let row = move |capture: Capture| {
        let id = StoredValue::new(capture.id.clone());
        let tick = |side: usize| {
            let toggle = move |change| {
                for ids in chosen {
                    ids.update(|ids| ids.retain(|own| *own != id.get_value()));
                }
                if event_target_checked(&change) {
                    chosen[side].update(|ids| ids.push(id.get_value()));
                }
            };
            view! { <td><input type="checkbox" aria-label=format!("{} {}", SIDES[side], title_of(&capture)) prop:checked=move || chosen[side].read().contains(&id.read_value()) on:change=toggle/></td> }
        };
        let labels = capture
            .labels
            .iter()
            .filter(|(name, _)| !["job", "commit"].contains(&name.as_str()))
            .map(|(_, value)| view! { <span class="tag">{shortened(value, 16).into_owned()}</span> });
        view! {
            <tr>
                {[0, 1].map(tick)}
                <td class="name">{title_of(&capture)}{labels.collect_view()}</td>
                <td class="number">{capture.highlights.as_ref().and_then(|own| own.step_time).map(units::duration)}</td>
                <td class="optional">{status_badge(&capture)}</td>
                <td class="optional">{units::age((browser::now_ms() as i64 - capture.created_at) / 1000)}</td>
            </tr>
        }
    };
    let compare = move |_| {
        let ids = chosen.map(|ids| ids.get());
        let sides = ["baseline", "candidate"]
            .into_iter()
            .zip(&ids)
            .flat_map(|(side, ids)| ids.iter().map(move |id| (side, id.as_str())));
        router.navigate(
            &router
                .with(&sides.chain(["choose", "label", "at", "t"].map(|key| (key, ""))).collect::<Vec<_>>()),
        );
    };
    let counts = move || {
        format!(
            "{} against {}",
            units::counted(chosen[1].read().len() as u64, "candidate"),
            units::counted(chosen[0].read().len() as u64, "baseline")
        )
    };
    view! {
        <main class="page picker">
            <h1>"Compare captures"</h1>
            {note("Tick runs of the program as it was, and as it is. More runs on a side decide smaller changes.")}
            <div class="toolbar filters">
                {choices.search_field()}
                <span class="actions"><span class="note">{counts}</span><button class="primary" disabled=move || chosen.iter().any(|ids| ids.read().is_empty()) on:click=compare>"Compare"</button></span>
            </div>
            {choices.list.show(move |list| match list.items.is_empty() {
                true => note("No capture matches."),
                false => view! {
                    <table class="captures">
                        <thead><tr>{[SIDES[0], SIDES[1], "Name"].map(|title| view! { <th>{title}</th> })}<th class="number">"Step"</th><th class="optional">"Verdict"</th><th class="optional">"Added"</th></tr></thead>
                        <tbody>{list.items.into_iter().map(row).collect_view()}</tbody>
                    </table>
                }
                .into_any(),
            })}
            {choices.older_button()}
        </main>
    }
    .into_any()
}
