//! A capture's report on a page of its own, with links to the earlier reports.

use crate::features::captures::stamp;
use crate::features::findings::report_view;
use crate::features::recheck::not_the_verdict;
use crate::features::top_bar::TopBar;
use crate::features::viewer::watch_capture;
use crate::router::{Router, href};
use crate::widgets::{Remote, verdict_badge};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, List, ReportInfo};
use tracedock_shared::report::{PackRun, Report};

fn pack_link(pack: &PackRun, capture: &Capture) -> AnyView {
    let version = pack.version.unwrap_or(1);
    let address = capture
        .role
        .map(|_| href(&format!("/rules/{}?version={version}&project={}", pack.name, capture.project)));
    view! { <a class="tag" href=address>{format!("{} v{version}", pack.name)}</a> }.into_any()
}

#[component]
pub fn ReportPage(id: String) -> impl IntoView {
    let id = StoredValue::new(id);
    let router = Router::get();
    let capture = watch_capture(id);
    let number = Memo::new(move |_| router.parameter("number").and_then(|number| number.parse::<i64>().ok()));
    let current = Memo::new(move |_| capture.with(|capture| capture.report_number).flatten());
    let other_report = move || {
        let what = match router.all("rules").join(", ") {
            packs if !packs.is_empty() => format!("These findings are those of {packs}, in this view only."),
            _ if number.get()? < current.get()? => "This is an earlier report.".to_owned(),
            _ => return None,
        };
        Some(not_the_verdict(capture, what, move || {
            router.navigate(&format!("/c/{}/report", id.get_value()))
        }))
    };
    let report = Remote::new(move || {
        let path = format!("/captures/{}/report{}", id.get_value(), router.query());
        async move { api::get::<Report>(&path).await }
    });
    let history = Remote::new(move || {
        current.track();
        let path = format!("/captures/{}/reports", id.get_value());
        async move { api::get::<List<ReportInfo>>(&path).await }
    });
    Effect::watch(
        move || current.get(),
        move |_, before, _| {
            if before.is_some_and(Option::is_some) {
                report.reload();
            }
        },
        false,
    );
    let entry = move |(age, info): (usize, ReportInfo)| {
        let is_shown = number.get().map_or(age == 0, |number| number == info.number);
        let packs: Vec<_> =
            info.packs.iter().map(|pack| format!("{} v{}", pack.name, pack.version.unwrap_or(1))).collect();
        view! {
            <li>
                {verdict_badge(info.verdict)}
                <a href=href(&format!("/c/{}/report?number={}", id.get_value(), info.number)) aria-current=is_shown.then_some("page")>
                    {browser::local_time(info.created_at)}
                </a>
                <span class="note">{packs.join(", ")}</span>
            </li>
        }
    };
    let history = move || {
        let reports = history.get().map(|list| list.items).filter(|reports| reports.len() > 1)?;
        Some(
            view! { <h2>"All reports of this capture"</h2><ul class="history">{reports.into_iter().enumerate().map(entry).collect_view()}</ul> },
        )
    };
    view! {
        <TopBar/>
        <main class="page">
            <h1>{move || capture.with(|capture| capture.name.clone()).unwrap_or_else(|| "Report".to_owned())}</h1>
            <p class="note subtitle">{move || capture.with(|capture| stamp(capture.commit(), capture.created_at))}</p>
            {other_report}
            {report.show(move |report| { let packs = report.packs.clone(); view! {
                <div class="toolbar">
                    {verdict_badge(report.verdict)}
                    <strong>{report.headline()}</strong>
                    {move || capture.with(|capture| packs.iter().map(|pack| pack_link(pack, capture)).collect_view())}
                    <span class="actions"><a class="button" href=href(&format!("/c/{}", id.get_value()))>"Open the capture"</a></span>
                </div>
                {report_view(&report, &id.get_value(), None)}
            }.into_any()})}
            {history}
        </main>
    }
}
