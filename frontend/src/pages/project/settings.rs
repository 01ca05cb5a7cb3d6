//! A project's retention, quota and name. Each `path` is the project's, in the API.

use crate::features::session::CurrentUser;
use crate::router::Router;
use crate::widgets::{Mutation, Remote, note, on_submit};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::Project;
use tracedock_shared::team::{NewProject, Quota, QuotaChange, Retention, Role};
use tracedock_shared::units;

pub fn retention(path: StoredValue<String>, project: &Project) -> AnyView {
    let mutation = Mutation::new();
    let saved = RwSignal::new(project.retention_days);
    let days = RwSignal::new(project.retention_days.map(|days| days.to_string()).unwrap_or_default());
    let submit = on_submit(move || {
        let body = api::json(&Retention { days: days.get().parse().ok() });
        mutation.run(
            async move { api::put::<Project>(&format!("{}/retention", path.get_value()), body).await },
            move |project| saved.set(project.retention_days),
        );
    });
    let state = move || match saved.get() {
        None => "Captures are kept for ever.".to_owned(),
        Some(days) => format!(
            "Captures are deleted after {}, unless they are starred, a baseline, or have comments.",
            units::counted(days.into(), "day")
        ),
    };
    view! {
        <section>
            <h2>"Retention"</h2>
            <p role="status">{state}</p>
            <form class="toolbar" class:absent={project.role != Some(Role::Admin)} on:submit=submit>
                <label>"Days, or empty for ever "<input type="number" min="1" max="65535" bind:value=days/></label>
                <button>"Save"</button>
            </form>
            {mutation.failure()}
        </section>
    }
    .into_any()
}

pub fn quota(path: StoredValue<String>) -> AnyView {
    let mutation = Mutation::new();
    let quota = Remote::new(move || {
        mutation.track();
        async move { api::get::<Quota>(&format!("{}/quota", path.get_value())).await }
    });
    let content = quota.show(move |quota| {
        let mb = RwSignal::new(quota.mb.map(|mb| mb.to_string()).unwrap_or_default());
        let submit = on_submit(move || {
            let body = api::json(&QuotaChange { mb: mb.get().parse().ok() });
            mutation.run(async move { api::put::<Quota>(&format!("{}/quota", path.get_value()), body).await }, drop);
        });
        let used = units::size(quota.used_bytes as f64);
        let state = match quota.mb {
            Some(mb) => format!("Its files take {used} of {}, deleted ones too until they are purged.", units::size(f64::from(mb) * f64::from(1 << 20))),
            None => format!("Its files take {used}, and have no limit."),
        };
        view! {
            <p role="status">{state}</p>
            <form class="toolbar" class:absent=move || !CurrentUser::get().is_admin() on:submit=submit>
                <label>"MiB, or empty for no limit "<input type="number" min="0" max="4294967295" bind:value=mb/></label>
                <button>"Set quota"</button>
            </form>
        }
        .into_any()
    });
    view! { <section><h2>"Quota"</h2>{content}{mutation.failure()}</section> }.into_any()
}

pub fn name(path: StoredValue<String>, name: String) -> AnyView {
    let router = Router::get();
    let mutation = Mutation::new();
    let prompt =
        format!("Delete {name} for good, with its roles, tokens, packs, layouts and deleted captures?");
    let new_name = RwSignal::new(name);
    let rename = on_submit(move || {
        let body = api::json(&NewProject { name: new_name.get() });
        mutation.run(async move { api::patch::<Project>(&path.get_value(), body).await }, move |project| {
            router.navigate(&format!("/projects/{}", project.name));
        });
    });
    let delete = move |_| {
        if browser::confirm(&prompt) {
            mutation.run(async move { api::delete(&path.get_value()).await }, move |()| {
                router.navigate("/projects")
            });
        }
    };
    view! {
        <section>
            <h2>"Rename or delete"</h2>
            {note("Its tokens and the links to its captures survive a new name, but a script that names the project must change. Only a project without captures can be deleted.")}
            <form class="toolbar" on:submit=rename>
                <input required aria-label="New name" bind:value=new_name/>
                <button>"Rename project"</button>
                <span class="actions"><button type="button" on:click=delete>"Delete project"</button></span>
            </form>
            {mutation.failure()}
        </section>
    }
    .into_any()
}
