//! The list of packs, and which of them a project runs.

use crate::api;
use crate::router::href;
use crate::widgets::Remote;
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::api::{DEFAULT_PROJECT, List, PackInfo, PackSwitch};

#[derive(Clone, Copy)]
pub struct Packs {
    pub list: Remote<List<PackInfo>>,
    pub project: Memo<String>,
    pub failure: RwSignal<Option<String>>,
}

impl Packs {
    pub fn address(self, path: &str) -> String {
        let project = self.project.get();
        let separator = if path.contains('?') { '&' } else { '?' };
        if project == DEFAULT_PROJECT {
            path.to_owned()
        } else {
            format!("{path}{separator}project={}", api::encoded(&project))
        }
    }

    pub async fn enable(self, project: &str, name: &str, enabled: bool) {
        let response = api::put::<PackSwitch>(
            &format!("/projects/{project}/packs/{name}"),
            api::json(&PackSwitch { enabled }),
        )
        .await;
        self.failure.try_set(response.err().map(|problem| problem.detail));
        self.list.reload();
    }

    pub fn entry(self, pack: PackInfo, is_current: bool) -> AnyView {
        let name = pack.name.clone();
        let toggle = move |change| {
            let project = self.project.get();
            let name = name.clone();
            let enabled = event_target_checked(&change);
            spawn_local(async move { self.enable(&project, &name, enabled).await });
        };
        view! {
            <li>
                <input type="checkbox" aria-label=format!("Run {} by default", pack.name) prop:checked=pack.enabled on:change=toggle/>
                <a href=href(&self.address(&format!("/rules/{}", pack.name))) aria-current=is_current.then_some("page")>{pack.name.clone()}</a>
                <span class="note">{if pack.builtin { "built in".to_owned() } else { format!("v{}", pack.version) }}</span>
            </li>
        }
        .into_any()
    }
}
