//! The table of captures.

use super::filters::path_with;
use crate::router::{Router, href};
use crate::widgets::{Mutation, note, status_badge};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureChange, CaptureList, DEFAULT_PROJECT};
use tracedock_shared::team::Role;
use tracedock_shared::text::shortened;
use tracedock_shared::units;

const COMMIT_DIGITS: usize = 8;

#[derive(Clone, Copy)]
pub struct Rows {
    pub router: Router,
    pub mutation: Mutation,
    pub now_ms: Signal<f64>,
    pub edited: RwSignal<Option<Capture>>,
    /// The last one deleted here, to be undone.
    pub deleted: RwSignal<Option<Capture>>,
}

impl Rows {
    pub fn restore(self, id: &str) {
        let path = format!("/captures/{id}/restore");
        self.mutation.run(async move { api::trigger(&path).await }, move |()| self.deleted.set(None));
    }

    /// A web address leads there, and any other label to the captures that have it.
    fn label(self, name: &str, value: &str) -> AnyView {
        if value.starts_with("https://") || value.starts_with("http://") {
            return view! { <a class="tag" href=value.to_owned() title=value.to_owned() rel="noreferrer">{format!("{name} ↗")}</a> }.into_any();
        }
        let label = format!("{name}={value}");
        let text = if name == "commit" {
            value.chars().take(COMMIT_DIGITS).collect()
        } else if ["branch", "device"].contains(&name) {
            shortened(value, 30).into_owned()
        } else {
            shortened(&format!("{name}={value}"), 30).into_owned()
        };
        view! { <a class="tag" href=href(&path_with(self.router, |_, _| false, ("label", &label))) title=label.clone()>{text}</a> }.into_any()
    }

    fn tools(self, capture: StoredValue<Capture>) -> Option<AnyView> {
        let Capture { id, name, role, purged_at, .. } = capture.get_value();
        let path = StoredValue::new(format!("/captures/{id}"));
        let own = name.clone();
        let button = |text: &'static str, act: Box<dyn Fn()>| {
            view! { <button class="quiet" aria-label=format!("{text} {name}") on:click=move |_| act()>{text}</button> }.into_any()
        };
        let delete = move || {
            let path = path.get_value();
            let capture = capture.get_value();
            self.mutation
                .run(async move { api::delete(&path).await }, move |()| self.deleted.set(Some(capture)));
        };
        let purge = move || {
            let path = format!("{}/purge", path.get_value());
            if browser::confirm(&format!(
                "Delete {own} for good, with its original file? This cannot be undone."
            )) {
                self.mutation.run(async move { api::trigger(&path).await }, move |()| self.deleted.set(None));
            }
        };
        (role >= Some(Role::Member)).then(|| match purged_at {
            None => (
                button("Edit", Box::new(move || self.edited.set(Some(capture.get_value())))),
                button("Delete", Box::new(delete)),
            )
                .into_any(),
            Some(_) => (
                button("Restore", Box::new(move || self.restore(&id))),
                (role == Some(Role::Admin)).then(|| button("Purge", Box::new(purge))),
            )
                .into_any(),
        })
    }

    fn row(self, capture: Capture) -> AnyView {
        let status = status_badge(&capture);
        let stored = StoredValue::new(capture.clone());
        let Capture {
            id,
            name,
            format,
            size,
            created_at,
            error,
            project,
            labels,
            is_starred,
            is_baseline,
            purged_at,
            role,
            ..
        } = capture;
        let star = move |_| {
            let path = format!("/captures/{}", stored.read_value().id);
            let body =
                api::json(&CaptureChange { is_starred: Some(!is_starred), ..CaptureChange::default() });
            self.mutation.run(async move { api::patch::<Capture>(&path, body).await }, drop);
        };
        let is_fixed = role < Some(Role::Member) || purged_at.is_some();
        view! {
            <tr>
                <td><button class="quiet star" aria-label=format!("Star {name}") aria-pressed=is_starred.to_string() disabled=is_fixed on:click=star>{if is_starred { "★" } else { "☆" }}</button></td>
                <td class="name">
                    <a href=purged_at.is_none().then(|| href(&format!("/c/{id}")))>{name.clone()}</a>
                    {(project != DEFAULT_PROJECT).then(|| view! { <span class="tag">{project}</span> })}
                    {is_baseline.then(|| view! { <span class="tag">"baseline"</span> })}
                    {labels.iter().map(|(name, value)| self.label(name, value)).collect_view()}
                    {error.and_then(|error| error.lines().next().map(note))}
                    {purged_at.map(|time| note(format!("It can be restored until {}.", browser::local_time(time))))}
                </td>
                <td class="optional">{format.unwrap_or_else(|| "–".to_owned())}</td>
                <td class="number optional" title=units::counted(size as u64, "byte")>{units::size(size as f64)}</td>
                <td>{status}</td>
                <td class="optional" title=browser::local_time(created_at)>{move || units::age((self.now_ms.get() as i64 - created_at) / 1000)}</td>
                <td class="number optional">{self.tools(stored)}</td>
            </tr>
        }
        .into_any()
    }

    pub fn table(self, page: CaptureList) -> AnyView {
        view! {
            <table class="captures">
                <thead>
                    <tr>
                        <th><span class="visually-hidden">"Star"</span></th>
                        <th>"Name"</th>
                        <th class="optional">"Format"</th>
                        <th class="number optional">"Size"</th>
                        <th>"Verdict"</th>
                        <th class="optional">"Added"</th>
                        <th class="optional"><span class="visually-hidden">"Actions"</span></th>
                    </tr>
                </thead>
                <tbody>{page.items.into_iter().map(|capture| self.row(capture)).collect_view()}</tbody>
            </table>
            {page.next.map(|cursor| view! { <p><a href=href(&path_with(self.router, |_, _| false, ("cursor", &cursor)))>"Older captures"</a></p> })}
        }
        .into_any()
    }
}
