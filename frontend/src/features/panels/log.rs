//! The lines of the capture's logs. A line marks its time, and a selection leads to its line.

use crate::features::viewer::Viewer;
use crate::widgets::note;
use leptos::prelude::*;
use tracedock_shared::insight::{LogLine, LogTarget};
use tracedock_shared::report::Severity;
use tracedock_shared::request::LogRequest;
use tracedock_shared::{TimeRange, units};

/// Keeps the zoom, and pans only if it must.
fn mark(viewer: Viewer, line: &LogLine) {
    viewer.view.update(|view| {
        view.log_line = Some(line.at);
        view.selection = None;
        view.marked = line.ts.map(|ts| TimeRange::new(ts.0, ts.0));
        if let Some((shown, time)) = view.range.zip(view.marked).filter(|(shown, time)| !shown.touches(*time))
        {
            let start = time.start.0 - shown.duration_ns() / 2;
            view.range = Some(TimeRange::new(start, start + shown.duration_ns()));
        }
    });
}

fn row(viewer: Viewer, line: &LogLine, is_target: impl Fn() -> bool + Send + 'static) -> AnyView {
    let at = line.at;
    let own = line.clone();
    let finding = move || {
        viewer.marks.with(|marks| marks.iter().find(|(_, evidence)| evidence.log == Some(at)).cloned())
    };
    let message = move || {
        finding().map(|(severity, evidence)| {
            view! { <span class="finding" class:warn=severity != Severity::Error>{evidence.message}</span> }
        })
    };
    view! {
        <li aria-current=move || is_target().then_some("true") on:click=move |_| mark(viewer, &own)>
            <button class="quiet" aria-label=format!("Line {}", at.line)>{at.line}</button>
            <span class="time">{line.ts.map(|ts| viewer.time_text(ts.0))}</span>
            <span class="text">{line.text.clone()}{message}</span>
        </li>
    }
    .into_any()
}

fn scroll_to_target(list: &web_sys::Element) {
    let Ok(Some(target)) = list.query_selector("[aria-current]") else { return list.set_scroll_top(0) };
    let frame = list.get_bounding_client_rect();
    let line = target.get_bounding_client_rect();
    if line.top() < frame.top() || line.bottom() > frame.bottom() {
        list.set_scroll_top(list.scroll_top() + (line.top() - frame.top() - frame.height() / 3.0) as i32);
    }
}

pub fn panel(viewer: Viewer) -> AnyView {
    let filter = viewer.memo(|view| view.log_filter.clone());
    let wanted = viewer
        .memo(|view| view.log_line.map(LogTarget::Line).or(view.selection.clone().map(LogTarget::Event)));
    // A page that the user chose stays until the filter or the target changes.
    let chosen_page = RwSignal::new(None::<(u64, String, Option<LogTarget>)>);
    let response = viewer.query(move |_| {
        let pattern = filter.get();
        let target = wanted.get();
        let page = chosen_page
            .get()
            .filter(|(_, page_pattern, page_target)| *page_pattern == pattern && *page_target == target)
            .map(|(page, ..)| page);
        LogRequest { pattern, target, page }
    });
    let lines = Memo::new(move |_| response.with(|page| page.lines.clone()).unwrap_or_default());
    let target = Memo::new(move |_| response.with(|page| page.target).flatten());
    let list = NodeRef::<leptos::html::Div>::new();
    Effect::new(move || {
        lines.track();
        target.track();
        request_animation_frame(move || {
            if let Some(list) = list.try_get_untracked().flatten() {
                scroll_to_target(&list);
            }
        });
    });
    let files = move || {
        let lines = lines.get();
        let outline = viewer.outline();
        let file = |lines: &[LogLine]| {
            let path = outline.sources.get(lines[0].at.source_id as usize).map(|file| file.path.clone());
            let one = |line: &LogLine| {
                let at = line.at;
                row(viewer, line, move || target.get() == Some(at))
            };
            view! { <h2>{path}</h2><ol>{lines.iter().map(one).collect_view()}</ol> }
        };
        lines.chunk_by(|a, b| a.at.source_id == b.at.source_id).map(file).collect_view()
    };
    let status = move || {
        let (page, pages, matches) = response.with(|page| (page.page, page.page_count, page.match_count))?;
        let go_to_page = move |to: u64| chosen_page.set(Some((to, filter.get(), wanted.get())));
        let stepper = (pages > 1).then(|| {
            view! {
                <span class="stepper">
                    <button disabled={page == 0} on:click=move |_| go_to_page(page - 1)>"Earlier"</button>
                    {format!("Page {} of {pages}", page + 1)}
                    <button disabled={page + 1 == pages} on:click=move |_| go_to_page(page + 1)>"Later"</button>
                    <button disabled={page + 1 == pages} on:click=move |_| go_to_page(pages - 1)>"Last"</button>
                </span>
            }
        });
        let all = units::counted(viewer.outline().log_line_count, "line");
        let count = if filter.with(String::is_empty) {
            all
        } else {
            format!("{} of {all}", units::grouped(matches as i64))
        };
        Some(view! { {note(count)}{stepper} })
    };
    view! {
        <div class="filling">
            <div class="toolbar">
                <input
                    type="search"
                    aria-label="Search the log"
                    placeholder="Text or /regex/"
                    prop:value=filter
                    on:input=move |input| viewer.view.update(|view| view.log_filter = event_target_value(&input))
                />
                {status}
            </div>
            {move || response.failure()}
            <div class="log" node_ref=list>{files}</div>
        </div>
    }
    .into_any()
}
