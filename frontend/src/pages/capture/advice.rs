//! What the top bar says of the advice, so that a Pass does not stand alone over a slow run.

use crate::features::viewer::Viewer;
use leptos::prelude::*;
use tracedock_shared::report::Report;
use tracedock_shared::units;

/// A few words, and the first finding in full.
#[derive(Clone, Copy, Default)]
pub struct AdviceRemark(RwSignal<Option<(String, String)>>);

fn remark(report: &Report) -> Option<(String, String)> {
    let first = report
        .results
        .iter()
        .filter(|result| result.is_advice_on_run())
        .rev()
        .max_by_key(|result| result.at_stake_ns)?;
    let words = first
        .at_stake_ns
        .map_or("Has advice".to_owned(), |gain| format!("Could be {} faster", units::duration(gain as f64)));
    Some((words, first.message.clone()))
}

impl AdviceRemark {
    /// Follows the capture's own report, and not that of a pack which is only tried.
    pub fn follow(self, viewer: Viewer) {
        let is_trial = viewer.memo(|view| view.pack.is_some());
        Effect::new(move || {
            if !viewer.report.is_loading.get() && !is_trial.get_untracked() {
                self.0.set(viewer.report.with(|report| remark(report.as_ref()?)).flatten());
            }
        });
    }

    pub fn view(self) -> AnyView {
        (move || {
            self.0
                .get()
                .map(|(words, message)| view! { <span class="advice-remark" title=message>{words}</span> })
        })
        .into_any()
    }
}
