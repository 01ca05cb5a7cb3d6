//! The list of captures, and the place to drop new ones.

mod cells;
mod edit;
mod filters;
mod rows;
mod selection;

use crate::features::session::CurrentUser;
use crate::features::top_bar::TopBar;
use crate::features::uploads::Uploads;
use crate::router::{Router, href};
use crate::widgets::{Mutation, Remote, note, notice, select};
use crate::{api, browser};
use leptos::prelude::*;
use rows::Rows;
use tracedock_shared::api::{Capture, CaptureList, DEFAULT_PROJECT, List, Project};
use tracedock_shared::team::Role;

const BUSY_POLL_MS: u32 = 400;
/// A pipeline may upload while the page is open.
const IDLE_POLL_MS: u32 = 5_000;

fn drop_zone(uploads: Uploads, projects: Vec<String>) -> AnyView {
    let command = move || {
        let token = if CurrentUser::get().has_accounts() {
            " -H \"Authorization: Bearer $TRACEDOCK_TOKEN\""
        } else {
            ""
        };
        let address = location().origin().unwrap_or_default() + &api::url("/captures");
        format!(
            "curl -X POST -T trace.pftrace{token} '{address}?name=trace.pftrace&project={}'",
            uploads.project.get()
        )
    };
    let destination = match &projects[..] {
        [only] if only != DEFAULT_PROJECT => format!(", into {only}"),
        _ => String::new(),
    };
    let choice = (projects.len() > 1).then(|| {
        let options = projects.into_iter().map(|name| (name.clone(), format!("Into {name}"))).collect();
        select("Project to upload to", options, uploads.project.into(), move |name| uploads.project.set(name))
    });
    view! {
        <section class="drop-zone" class:active=uploads.is_dragging aria-label="Upload">
            <div>
                <strong>"Drop captures or a folder here"{destination}</strong>
                <p class="note">"Traces, counter tables, .rgp files and logs. A folder or an archive becomes one capture."</p>
                <p class="note optional">"From a pipeline: "<code>{command}</code></p>
            </div>
            <span class="actions">
                {choice}
                <label class="button primary">
                    "Choose files"
                    <input type="file" multiple class="visually-hidden" on:change=move |change| uploads.send(browser::take_files(&change))/>
                </label>
                <label class="button">
                    "Choose a folder"
                    <input type="file" prop:webkitdirectory=true class="visually-hidden" on:change=move |change| uploads.send_folder(browser::take_files(&change))/>
                </label>
            </span>
        </section>
    }
    .into_any()
}

fn empty(rows: Rows, uploads: Uploads) -> AnyView {
    let open_demo = move |_| {
        let path = format!("/demo?project={}", uploads.project.get());
        rows.mutation.run(async move { api::post::<Capture>(&path, String::new()).await }, move |demo| {
            rows.router.navigate(&format!("/c/{}", demo.id))
        });
    };
    let offer = move || {
        if uploads.project.with(String::is_empty) {
            note("You see the captures of the projects that an admin has added you to.")
        } else {
            view! {
            <p>"No capture to upload yet? The demo is a small synthetic trace of a GPU whose counters read zero."</p>
            <button on:click=open_demo>"Open the synthetic demo"</button>
        }
        .into_any()
        }
    };
    view! { <section class="empty"><h2>"No captures yet"</h2>{offer}</section> }.into_any()
}

#[component]
pub fn LibraryPage() -> impl IntoView {
    browser::set_title("Library");
    let router = Router::get();
    let uploads = expect_context::<Uploads>();
    let mutation = Mutation::new();
    let list = Remote::new(move || {
        uploads.arrived.track();
        mutation.track();
        let path = format!("/captures?measure=true&{}", router.query().trim_start_matches('?'));
        async move { api::get::<CaptureList>(&path).await }
    });
    list.poll(move || {
        let is_busy = |capture: &Capture| !capture.status.is_settled() && capture.purged_at.is_none();
        Some(if list.with(|list| list.items.iter().any(is_busy)) == Some(true) {
            BUSY_POLL_MS
        } else {
            IDLE_POLL_MS
        })
    });
    let rows = Rows {
        router,
        list,
        mutation,
        now_ms: Signal::derive(move || list.is_loading.with(|_| browser::now_ms())),
        edited: RwSignal::default(),
        deleted: RwSignal::default(),
        ticked: RwSignal::default(),
    };
    let projects = Remote::new(|| api::get::<List<Project>>("/projects"));
    let open_to_uploads = Memo::new(move |_| {
        let all = projects.get().into_iter().flat_map(|list| list.items);
        all.filter(|project| project.role >= Some(Role::Member))
            .map(|project| project.name)
            .collect::<Vec<_>>()
    });
    // The page of one project uploads to that project, or not at all.
    let destinations = Memo::new(move |_| {
        let mut open = open_to_uploads.get();
        if let Some(shown) = router.parameter("project") {
            open.retain(|name| *name == shown);
        }
        open
    });
    Effect::new(move || {
        let open = destinations.get();
        if projects.with(|_| ()).is_some() && !open.contains(&uploads.project.get_untracked()) {
            uploads.project.set(open.first().cloned().unwrap_or_default());
        }
    });
    let has_rows = Memo::new(move |_| list.with(|list| !list.items.is_empty()) == Some(true));
    let without_rows = move |_| {
        if router.pairs().iter().all(|(key, _)| key == "project") {
            empty(rows, uploads)
        } else {
            note("No capture matches.")
        }
    };
    let notices = (
        uploads.view(),
        mutation.dismissable_failure(),
        move || rows.undo(),
        selection::bar(rows, open_to_uploads),
    );
    let close_editor = Callback::new(move |()| {
        rows.edited.set(None);
        list.reload();
    });
    view! {
        <TopBar/>
        <main class="page wide">
            <div class="toolbar"><h1>"Library"</h1><span class="actions"><a class="button" href=href("/compare")>"Compare captures"</a></span></div>
            {move || Some(destinations.get()).filter(|open| !open.is_empty()).map(|open| drop_zone(uploads, open))}
            {filters::bar(router, projects)}
            {move || if has_rows.get() { rows.table() } else { list.show(without_rows) }}
            {notice(notices.into_any())}
            {move || rows.edited.get().map(|capture| untrack(|| edit::dialog(capture, open_to_uploads.get(), close_editor)))}
        </main>
    }
}
