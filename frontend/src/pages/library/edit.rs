//! Renames and labels a capture.

use crate::api;
use crate::widgets::{Dialog, Mutation, on_submit};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureChange, parse_label};

pub fn dialog(capture: Capture, on_close: Callback<()>) -> AnyView {
    let mutation = Mutation::new();
    let name = RwSignal::new(capture.name.clone());
    let is_baseline = RwSignal::new(capture.is_baseline);
    let labels = RwSignal::new(
        capture.labels.iter().map(|(name, value)| format!("{name}={value}\n")).collect::<String>(),
    );
    let submit = on_submit(move || {
        let typed: Result<Vec<_>, _> =
            labels.get().lines().filter(|line| !line.trim().is_empty()).map(parse_label).collect();
        let path = format!("/captures/{}", capture.id);
        let removed: Vec<_> = capture.labels.keys().map(|name| (name.clone(), None)).collect();
        let name = Some(name.get());
        let is_baseline = Some(is_baseline.get());
        let save = async move {
            let labels = removed
                .into_iter()
                .chain(typed.map_err(api::problem)?.into_iter().map(|(name, value)| (name, Some(value))))
                .collect();
            api::patch::<Capture>(
                &path,
                api::json(&CaptureChange { name, is_baseline, is_starred: None, labels }),
            )
            .await
        };
        mutation.run(save, move |_| on_close.run(()));
    });
    view! {
        <Dialog title="Edit the capture" on_close>
            <h2>"Edit the capture"</h2>
            <form class="form" on:submit=submit>
                <label>"Name"<input required maxlength="255" bind:value=name/></label>
                <label>"Labels, one KEY=VALUE a line"<textarea rows="5" spellcheck="false" placeholder="device=MI300X" bind:value=labels/></label>
                <label><input type="checkbox" bind:checked=is_baseline/>" A baseline, which retention spares"</label>
                {mutation.failure()}
                <p><button class="primary">"Save"</button></p>
            </form>
        </Dialog>
    }
    .into_any()
}
