//! The page of one capture: its timeline above, and a panel below.

mod advice;
mod perfetto;
mod share;

use crate::features::captures::stamp;
use crate::features::panels;
use crate::features::recheck::{Recheck, not_the_verdict};
use crate::features::session::CurrentUser;
use crate::features::timeline::Timeline;
use crate::features::top_bar::TopBar;
use crate::features::uploads::Uploads;
use crate::features::viewer::{Viewer, address, set_ready_attribute, watch_capture};
use crate::router::href;
use crate::widgets::{Remote, status_badge, with_code};
use crate::{api, browser};
use advice::AdviceRemark;
use gloo_timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use std::sync::Arc;
use tracedock_shared::api::{Capture, CaptureStatus};
use tracedock_shared::team::Role;
use tracedock_shared::timeline::Outline;
use tracedock_shared::units;

#[component]
pub fn CapturePage(id: String) -> impl IntoView {
    let id = StoredValue::new(id);
    let capture = watch_capture(id);
    // Once open, the viewer stays through a new check or a lost connection.
    let has_index = Memo::new(move |before| {
        capture.with(|capture| capture.status.has_index()).or(before.copied()).unwrap_or(false)
    });
    let is_client_error = Memo::new(move |_| capture.is_client_error());
    // A file that is dropped here goes to this capture's project.
    let uploads = expect_context::<Uploads>();
    browser::effect(move || capture.with(|capture| uploads.project.set(capture.project.clone())));
    set_ready_attribute(false);
    provide_context(AdviceRemark::default());
    view! {
        <div class="workspace">
            <TopBar>{move || capture.get().map(heading)}</TopBar>
            {move || match capture.is_client_error() {
                true => capture.error().map(|cause| view! { <main class="empty"><h1>"This capture cannot be opened"</h1><p role="alert">{cause}</p></main> }.into_any()),
                false => capture.failure(),
            }}
            {move || (!is_client_error.get()).then(|| if has_index.get() { opened(id, capture) } else { waiting(capture) })}
        </div>
    }
}

fn heading(capture: Capture) -> AnyView {
    let is_copied = RwSignal::new(false);
    let id = StoredValue::new(capture.id.clone());
    let copy_link = move |_| {
        let id = id.get_value();
        spawn_local(async move {
            is_copied.try_set(browser::copy(&address::link_to_copy(&id).await).await);
            TimeoutFuture::new(1500).await;
            is_copied.try_set(false);
        });
    };
    let facts: Vec<_> = [stamp(capture.commit(), capture.created_at)]
        .into_iter()
        .chain(["branch", "device"].iter().filter_map(|label| capture.labels.get(*label).cloned()))
        .chain(capture.format.clone())
        .chain([units::size(capture.size as f64)])
        .collect();
    view! {
        <h1 title=capture.name.clone()>{capture.name.clone()}</h1>
        {status_badge(&capture)}
        {expect_context::<AdviceRemark>().view()}
        <span class="note optional">{facts.join(" · ")}</span>
        <span class="actions">
            <button on:click=copy_link>{move || if is_copied.get() { "Copied" } else { "Copy link" }}</button>
            {capture.role.map(|_| view! { <a class="button optional" href=href(&format!("/compare?candidate={}", capture.id))>"Compare"</a> })}
            {(capture.role >= Some(Role::Member) && CurrentUser::get().has_accounts()).then(|| share::button(&capture))}
            {(capture.offers_original && capture.status.has_index()).then(|| perfetto::button(&capture))}
            {capture.offers_original.then(|| view! { <a class="button optional" download href=api::url(&format!("/captures/{}/original", capture.id))>"Download"</a> })}
        </span>
    }
    .into_any()
}

fn waiting(capture: Remote<Capture>) -> AnyView {
    let recheck = Recheck::new(capture);
    let content = move |known: Capture| {
        let original = api::url(&format!("/captures/{}/original", known.id));
        match (known.status, known.error) {
            (CaptureStatus::Failed, error) => view! {
                <h2>"This capture cannot be read"</h2>
                <div role="alert">{error.unwrap_or_default().lines().map(|line| view! { <p>{with_code(line)}</p> }).collect_view()}</div>
                <p class="toolbar">
                    <a class="button" class:absent=!known.offers_original download href=original>"Download the file"</a>
                    <button class:absent={known.role < Some(Role::Member)} on:click=move |_| recheck.run(None, || ())>"Import again"</button>
                </p>
            }
            .into_any(),
            (status, _) => view! {
                <h2>{if status == CaptureStatus::Queued { "Queued for import…" } else { "Importing…" }}</h2>
                <progress aria-label="Import" max="100" value=known.progress/>
                <p class="note">"The timeline opens as soon as it is indexed. This link can be shared already."</p>
            }
            .into_any(),
        }
    };
    view! { <main class="empty">{move || capture.get().map(content)}{recheck.failure()}</main> }.into_any()
}

fn opened(id: StoredValue<String>, capture: Remote<Capture>) -> AnyView {
    let outline = Remote::new(move || async move {
        address::open(&untrack(|| capture.get()).ok_or_else(api::unreachable)?).await.map(Arc::new)
    });
    outline.show(move |outline| view! { <Opened id capture outline/> }.into_any())
}

#[component]
fn Opened(id: StoredValue<String>, capture: Remote<Capture>, outline: Arc<Outline>) -> impl IntoView {
    let viewer = Viewer::new(id, capture, outline);
    expect_context::<AdviceRemark>().follow(viewer);
    let pack = viewer.memo(|view| view.pack.clone());
    let show_verdict = move || viewer.view.update(|view| view.pack = None);
    view! {
        {move || pack.get().map(|pack| not_the_verdict(capture, format!("These findings are those of the pack {pack}, in this view only."), show_verdict))}
        {move || viewer.notice.get().map(|text| view! {
            <div class="alert"><span role="alert">{text}</span><button on:click=move |_| viewer.notice.set(None)>"Dismiss"</button></div>
        })}
        {move || viewer.pinned_results.get().unwrap_or_default().into_iter().filter_map(|(sql, result)| Some(failed_result(viewer, sql, result.err()?.detail))).collect_view()}
        <main class="viewer">
            {match viewer.has_timeline() {
                true => view! { <Timeline viewer/> }.into_any(),
                false => view! { <div class="main-charts">{panels::without_timeline(viewer)}</div> }.into_any(),
            }}
            <panels::BottomPanel viewer/>
        </main>
    }
}

fn failed_result(viewer: Viewer, sql: String, cause: String) -> AnyView {
    let title = sql.clone();
    view! {
        <div class="alert" role="alert" title=title>
            <span>{format!("A pinned statement gives no track: {cause}")}</span>
            <button on:click=move |_| viewer.pinned_results.reload()>"Retry"</button>
            <button on:click=move |_| viewer.view.update(|view| view.tracks.sql.retain(|known| *known != sql))>"Unpin"</button>
        </div>
    }
    .into_any()
}
