//! One frame: why it was late, and what its threads and the GPU did in it.

use super::details::facts_table;
use crate::features::findings::evidence_link;
use crate::features::viewer::Viewer;
use crate::widgets::parts::{self, Part};
use crate::widgets::{Remote, note, note_with_code};
use leptos::prelude::*;
use tracedock_shared::bottlenecks::{CounterInFrame, FrameDetails, ThreadWork};
use tracedock_shared::insight::Total;
use tracedock_shared::request::FrameRequest;
use tracedock_shared::text::shortened;
use tracedock_shared::{EventRef, units};

const NO_THREADS: &str = "For what its threads ran, record the atrace categories `view` and `gfx`.";
const NO_STATES: &str =
    "For running, runnable and sleeping time, record the ftrace events `sched_switch` and `sched_waking`.";

/// The frame that is selected, or that the selection is a part of, or else `otherwise`.
pub fn request(viewer: Viewer, otherwise: Option<EventRef>) -> Remote<Option<FrameDetails>> {
    viewer.query(move |view| FrameRequest { event: view.selection.clone(), otherwise: otherwise.clone() })
}

fn slices(viewer: Viewer, totals: &[Total]) -> AnyView {
    let row = |total: &Total| {
        let name = shortened(&total.label.text, 60).into_owned();
        let name = match &total.place {
            Some(place) => evidence_link(place, &viewer.id(), Some(viewer), name),
            None => name.into_any(),
        };
        view! { <tr><th scope="row" class="number">{units::duration(total.dur as f64)}</th><td>{name}</td></tr> }
    };
    view! { <table class="facts">{totals.iter().map(row).collect_view()}</table> }.into_any()
}

fn states(thread: &ThreadWork) -> Option<AnyView> {
    let running = thread.running_dur?;
    let part = |title: &'static str, color, amount| Part { title: title.into(), color, amount };
    let all = match thread.runnable_dur.zip(thread.sleeping_dur) {
        Some((runnable, sleeping)) => vec![
            part("Running", "--series-3", running),
            part("Runnable", "--series-2", runnable),
            part("Sleeping", "--line", sleeping),
        ],
        None => {
            vec![part("Running", "--series-3", running), part("Not running", "--line", thread.dur - running)]
        }
    };
    let entry = |part: &Part| view! { <span>{parts::swatch(part.color)}{format!("{} {}", part.title, units::duration(part.amount as f64))}</span> };
    Some(view! { {parts::bar(&all)}<p class="legend">{all.iter().map(entry).collect_view()}</p> }.into_any())
}

fn thread(viewer: Viewer, thread: &ThreadWork) -> AnyView {
    let span = match &thread.place {
        Some(place) => evidence_link(place, &viewer.id(), Some(viewer), units::duration(thread.dur as f64)),
        None => "during the whole frame".into_any(),
    };
    view! { <section><h3>{thread.title.clone()}", "{span}</h3>{states(thread)}{slices(viewer, &thread.top)}</section> }.into_any()
}

fn counter(counter: &CounterInFrame) -> (String, String, Option<String>) {
    let [own, overall] =
        [counter.mean, counter.overall_mean].map(|value| units::quantity(value, counter.unit.as_deref()));
    (counter.name.clone(), format!("{own} (usually {overall})"), None)
}

pub fn show(viewer: Viewer, details: Remote<Option<FrameDetails>>) -> AnyView {
    details.show_fading(move |details| {
        let Some(FrameDetails { row, reason, threads, stages, counters }) = details else {
            return note("Click a frame in the timeline to see what ran in it.");
        };
        let time = row.dur.map_or("never ended".to_owned(), |dur| format!("took {}", units::duration(dur as f64)));
        let allowed = row.expected_dur.map(|dur| format!(", where {} were allowed", units::duration(dur as f64)));
        let lacks_slices = threads.iter().all(|thread| thread.top.is_empty() && thread.place.is_none());
        let lacks_states = threads.iter().all(|thread| thread.runnable_dur.is_none());
        view! {
            <div class="stack frame">
                <p><strong>{format!("Frame {} {time}", row.frame.label.text)}</strong>{allowed}". "{reason}</p>
                {threads.iter().filter(|own| own.running_dur.is_some() || !own.top.is_empty()).map(|own| thread(viewer, own)).collect_view()}
                {(!stages.is_empty()).then(|| view! { <section><h3>"GPU stages during the frame"</h3>{slices(viewer, &stages)}</section> })}
                {facts_table("GPU counters during the frame", counters.iter().map(counter).collect())}
                {lacks_slices.then(|| note_with_code(NO_THREADS))}
                {lacks_states.then(|| note_with_code(NO_STATES))}
            </div>
        }
        .into_any()
    })
}
