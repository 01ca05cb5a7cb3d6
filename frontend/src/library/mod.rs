//! The list of captures, and the place to drop new ones.

mod upload;

use crate::router::Router;
use crate::widgets::{Remote, TopBar, error_text, status_badge};
use crate::{api, browser};
use gloo_timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::api::{Capture, CaptureList, DEFAULT_PROJECT};
use tracedock_shared::units;
pub use upload::Uploads;

const BUSY_POLL_MS: u32 = 400;
/// A pipeline may upload while the page is open.
const IDLE_POLL_MS: u32 = 5_000;

#[component]
pub fn LibraryPage() -> impl IntoView {
    browser::set_title("Library");
    let router = Router::get();
    let list = Remote::new(move || {
        expect_context::<Uploads>().arrived.track();
        let cursor = router
            .parameter("cursor")
            .map_or(String::new(), |cursor| format!("?cursor={}", api::encoded(&cursor)));
        async move { api::get::<CaptureList>(&format!("/captures{cursor}")).await }
    });
    Effect::new(move || {
        if !list.is_loading.get() {
            let is_busy = list.with(|list| list.items.iter().any(|capture| !capture.status.is_settled()));
            browser::spawn(async move {
                TimeoutFuture::new(if is_busy == Some(true) { BUSY_POLL_MS } else { IDLE_POLL_MS }).await;
                list.reload();
            });
        }
    });
    let (uploads, failure) = (expect_context::<Uploads>(), RwSignal::new(None));
    let command = format!(
        "curl -X POST -T trace.pftrace '{}{}/captures?name=trace.pftrace'",
        location().origin().unwrap_or_default(),
        api::BASE
    );
    view! {
        <TopBar/>
        <main class="page">
            <h1>"Library"</h1>
            <section class="drop-zone" class:active=uploads.is_dragging aria-label="Upload">
                <div>
                    <strong>"Drop captures here"</strong>
                    <p class="note">"Perfetto, rocpd, .rpd, Chrome JSON, GPA and rocprof CSV; bare, compressed or in an archive."</p>
                    <p class="note">"From a pipeline: "<code>{command}</code></p>
                </div>
                <label class="button primary">
                    "Choose files"
                    <input type="file" multiple class="unseen" on:change=move |change| uploads.send(browser::take_files(&change))/>
                </label>
            </section>
            {uploads.view()}
            {move || failure.get().map(error_text)}
            {list.show(move |page| if page.items.is_empty() { empty(router, failure) } else { table(page, list, failure) })}
        </main>
    }
}

fn empty(router: Router, failure: RwSignal<Option<String>>) -> AnyView {
    let open_demo = move |_| {
        spawn_local(async move {
            match api::post::<Capture>("/demo", String::new()).await {
                Ok(demo) => router.navigate(&format!("/c/{}", demo.id)),
                Err(problem) => _ = failure.try_set(Some(problem.detail)),
            }
        });
    };
    view! {
        <section class="empty">
            <h2>"No captures yet"</h2>
            <p>"Nothing at hand? The demo is a small synthetic trace of a GPU whose counters read zero."</p>
            <button on:click=open_demo>"Open the synthetic demo"</button>
        </section>
    }
    .into_any()
}

fn table(page: CaptureList, list: Remote<CaptureList>, failure: RwSignal<Option<String>>) -> AnyView {
    view! {
        <table class="captures">
            <thead>
                <tr>
                    <th>"Name"</th>
                    <th class="optional">"Format"</th>
                    <th class="number optional">"Size"</th>
                    <th>"Verdict"</th>
                    <th class="optional">"Added"</th>
                    <th><span class="unseen">"Actions"</span></th>
                </tr>
            </thead>
            <tbody>{page.items.into_iter().map(|capture| row(capture, list, failure)).collect_view()}</tbody>
        </table>
        {page.next.map(|cursor| view! { <p><a href=format!("/?cursor={cursor}")>"Older captures"</a></p> })}
    }
    .into_any()
}

fn row(capture: Capture, list: Remote<CaptureList>, failure: RwSignal<Option<String>>) -> AnyView {
    let status = status_badge(&capture);
    let Capture { id, name, format, size, created_at, error, project, .. } = capture;
    let (path, question) =
        (format!("/captures/{id}"), format!("Delete {name}, with its original file? This cannot be undone."));
    let delete = move |_| {
        if browser::confirm(&question) {
            let path = path.clone();
            spawn_local(async move {
                failure.try_set(api::delete(&path).await.err().map(|problem| problem.detail));
                list.reload();
            });
        }
    };
    let age = move || {
        list.is_loading.track();
        units::age((browser::now_ms() as i64 - created_at) / 1000)
    };
    let delete_label = format!("Delete {name}");
    view! {
        <tr>
            <td class="name">
                <a href=format!("/c/{id}")>{name}</a>
                {(project != DEFAULT_PROJECT).then(|| view! { <span class="tag">{project}</span> })}
                {error.map(|error| view! { <p class="note">{error.lines().next().map(str::to_owned)}</p> })}
            </td>
            <td class="optional">{format.unwrap_or_else(|| "–".to_owned())}</td>
            <td class="number optional" title=units::counted(size as u64, "byte")>{units::size(size as f64)}</td>
            <td>{status}</td>
            <td class="optional" title=browser::local_time(created_at)>{age}</td>
            <td class="number"><button class="quiet" aria-label=delete_label on:click=delete>"Delete"</button></td>
        </tr>
    }
    .into_any()
}
