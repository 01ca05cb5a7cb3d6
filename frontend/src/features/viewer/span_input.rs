use super::state::Viewer;
use crate::browser;
use leptos::prelude::*;
use tracedock_shared::{TimeRange, units};
use web_sys::{HtmlInputElement, KeyboardEvent};

const SPAN_HELP: &str =
    "Type times since the start of the capture, such as “12 ms to 14.5 ms” or “12 ms + 500 us”.";

/// Shows a span of time, and takes one that is typed.
#[component]
pub fn SpanInput(
    viewer: Viewer,
    id: &'static str,
    label: &'static str,
    span: Signal<TimeRange>,
    on_enter: Callback<TimeRange>,
) -> impl IntoView {
    let text = move || {
        // Four digits of the length are enough to read.
        let step = 10_i64.pow(span.get().duration_ns().max(1).ilog10().saturating_sub(3));
        let [start, end] = [span.get().start, span.get().end]
            .map(|ts| (ts.0.saturating_sub(viewer.bounds.start.0) + step / 2) / step * step);
        format!("{} to {}", units::exact_time(start, end), units::exact_time(end, end))
    };
    let on_key = move |key: KeyboardEvent| match key.key().as_str() {
        "Enter" => match units::parse_span(&event_target_value(&key)) {
            Some((start, end)) => {
                if let Some(span) = viewer.span_of(start, end) {
                    on_enter.run(span);
                    browser::leave_field(&key);
                }
            }
            None => viewer.notice.set(Some(SPAN_HELP.to_owned())),
        },
        "Escape" => browser::leave_field(&key),
        _ => {}
    };
    let restore =
        move |blur: web_sys::FocusEvent| event_target::<HtmlInputElement>(&blur).set_value(&untrack(text));
    view! { <input id=id class="span" aria-label=label title=SPAN_HELP spellcheck="false" prop:value=text on:keydown=on_key on:blur=restore/> }
}
