//! Chooses the captures of each side.

use super::labels::SIDES;
use crate::router::Router;
use crate::widgets::{Remote, note, status_badge};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureList};
use tracedock_shared::text::shortened;
use tracedock_shared::units;

pub fn view(router: Router) -> AnyView {
    let chosen = ["baseline", "candidate"].map(|side| RwSignal::new(router.all(side)));
    let search = RwSignal::new(String::new());
    let list = Remote::new(move || {
        let path = format!("/captures?status=ready&q={}", api::encoded(&search.get()));
        async move { api::get::<CaptureList>(&path).await }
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
            view! { <td><input type="checkbox" aria-label=format!("{} {}", SIDES[side], capture.name) prop:checked=move || chosen[side].read().contains(&id.read_value()) on:change=toggle/></td> }
        };
        let labels = capture
            .labels
            .iter()
            .filter(|(name, _)| *name != "job")
            .map(|(_, value)| view! { <span class="tag">{shortened(value, 16).into_owned()}</span> });
        view! {
            <tr>
                {[0, 1].map(tick)}
                <td class="name">{capture.name.clone()}{labels.collect_view()}</td>
                <td>{status_badge(&capture)}</td>
                <td>{units::age((browser::now_ms() as i64 - capture.created_at) / 1000)}</td>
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
                <input type="search" aria-label="Search captures" placeholder="Search names and labels" bind:value=search/>
                <span class="actions"><span class="note">{counts}</span><button class="primary" disabled=move || chosen.iter().any(|ids| ids.read().is_empty()) on:click=compare>"Compare"</button></span>
            </div>
            {list.show(move |list| match list.items.is_empty() {
                true => note("No capture matches."),
                false => view! {
                    <table class="captures">
                        <thead><tr>{[SIDES[0], SIDES[1], "Name", "Verdict", "Added"].map(|title| view! { <th>{title}</th> })}</tr></thead>
                        <tbody>{list.items.into_iter().map(row).collect_view()}</tbody>
                    </table>
                }
                .into_any(),
            })}
        </main>
    }
    .into_any()
}
