//! An app's frames: how long they took, and which were late.

use super::frame;
use super::table::{Cell, Column, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::chart::Chart;
use crate::widgets::plot::{Axis, Layer, Plot, Scale, Shape};
use crate::widgets::{Remote, note, select};
use leptos::prelude::*;
use tracedock_shared::bottlenecks::{App, FRAME_PERCENTILES, FrameRow, Frames};
use tracedock_shared::insight::Total;
use tracedock_shared::request::FramesRequest;
use tracedock_shared::units;
use tracedock_shared::view::{Panel, ViewState};

const TOP: usize = 8;
const ALL: usize = 5000;

/// One line: how many frames were late, and the percentiles of their time.
pub fn figures(frames: &Frames) -> AnyView {
    let App { frame_count, late_count, .. } = frames.apps[frames.app];
    let percentile = |(percent, dur): (u8, &i64)| {
        let title = if percent == 100 { "longest".to_owned() } else { format!("p{percent}") };
        view! { <span><span class="note">{title}" "</span>{units::duration(*dur as f64)}</span> }
    };
    let late =
        format!("{} of {} late", units::grouped(late_count as i64), units::counted(frame_count, "frame"));
    view! {
        <span class="frame-figures" role="group" aria-label="Frame times">
            <span><strong>{late}</strong>{format!(" ({})", units::share(late_count as i64, frame_count as i64))}</span>
            {FRAME_PERCENTILES.into_iter().zip(&frames.percentiles).map(percentile).collect_view()}
            {frames.expected_dur.map(|dur| view! { <span><span class="note">"allowed "</span>{units::duration(dur as f64)}</span> })}
        </span>
    }
    .into_any()
}

/// A click on a row opens the frame in the Frames panel.
fn late_frames(viewer: Viewer, name: &'static str, frames: &Frames, chosen: Memo<Option<usize>>) -> Table {
    let duration = |dur: Option<i64>| dur.map_or(Cell::Empty, Cell::Duration);
    let row = |row: &FrameRow| {
        TableRow::new([
            Cell::named(Some(&row.frame)),
            duration(row.dur),
            Cell::Long(row.cause.clone()),
            duration(row.main_dur),
            duration(row.render_dur),
        ])
    };
    let columns = vec![
        Column::new("Late frames"),
        Column::new("Time").with_bar(),
        Column::new("Cause"),
        Column::new("Main").explained("The main thread's work on the frame"),
        Column::new("Render").explained("The render thread's work on the frame"),
    ];
    let places: Vec<_> = frames.late.iter().map(|row| row.frame.place.clone()).collect();
    let choose = Callback::new(move |index: usize| {
        viewer.show(&places[index]);
        viewer.view.update(|view| view.open(Panel::Frames));
    });
    Table::new(viewer, name, columns, frames.late.iter().map(row).collect(), RwSignal::new(None))
        .without_empty_columns()
        .choosing(chosen, choose)
}

/// For the first screen.
pub fn leading(viewer: Viewer) -> Remote<Option<Frames>> {
    viewer.query(|view| FramesRequest { range: view.area.range, app: String::new(), limit: TOP })
}

pub fn ranking(viewer: Viewer, frames: &Frames) -> Option<AnyView> {
    let table = || late_frames(viewer, "worst frames", frames, Memo::new(|_| None)).view();
    (!frames.late.is_empty()).then(|| view! { <div class="top">{table()}</div> }.into_any())
}

/// Its counts are on a logarithmic scale, or one late frame would not show beside a thousand others.
fn histogram(frames: &Frames) -> AnyView {
    /// Where the bars begin, so that a bin of one frame has a height.
    const FLOOR: f64 = -0.5;
    let width = frames.bin_dur as f64;
    let layer = |name: &str, side: usize| {
        let filled = (0..).zip(&frames.histogram).filter(|(_, counts)| counts[side] > 0);
        let bar = |(bin, counts): (u32, &[u64; 2])| {
            let is_shared = counts[1 - side] > 0;
            let from = (f64::from(bin) + if is_shared { 0.5 * side as f64 } else { 0.0 }) * width;
            (from, from + if is_shared { 0.5 } else { 1.0 } * width, FLOOR, (counts[side] as f64).log10())
        };
        Layer { name: name.to_owned(), shape: Shape::Bars, extents: filled.map(bar).collect() }
    };
    let most = frames.histogram.iter().flatten().max().copied().unwrap_or(1) as f64;
    let end = (frames.histogram.len() as f64 * width).max(1.1 * frames.expected_dur.unwrap_or(0) as f64);
    let plot = Plot {
        x: Axis {
            title: "Frame time".to_owned(),
            range: 0.0..end,
            scale: Scale::Unit(Some("ns".to_owned())),
        },
        y: Axis {
            title: "Frames".to_owned(),
            range: FLOOR..most.log10().max(1.0) + 0.1,
            scale: Scale::Logarithmic,
        },
        layers: vec![layer("On time", 0), layer("Late", 1)],
        marked: None,
        dividers: frames.expected_dur.map(|dur| dur as f64).into_iter().collect(),
    };
    let bins = frames.histogram.clone();
    let summary = Callback::new(move |at: Option<(f64, f64)>| {
        let Some(bin) = at.map(|(x, _)| (x / width) as usize) else { return String::new() };
        let [on_time, late] = bins.get(bin).copied().unwrap_or_default();
        format!("From {}: {on_time} and {late}", units::duration(bin as f64 * width))
    });
    view! { <Chart plot=Memo::new(move |_| Some(plot.clone())) summary on_click=Callback::new(|_| ())/> }
        .into_any()
}

fn causes(viewer: Viewer, frames: &Frames) -> AnyView {
    let row = |cause: &Total| {
        TableRow::new([Cell::Name(cause.label.clone(), cause.place.clone()), Cell::Count(cause.count)])
    };
    let columns = vec![Column::new("Cause"), Column::new("Late frames").with_bar()];
    Table::new(
        viewer,
        "causes of late frames",
        columns,
        frames.causes.iter().map(row).collect(),
        RwSignal::new(None),
    )
    .view()
}

fn app_menu(viewer: Viewer, frames: &Frames) -> AnyView {
    let option = |app: &App| (app.title.clone(), format!("{} ({} late)", app.title, app.late_count));
    let choose = move |title| {
        viewer.view.update(|view| {
            view.panel_choice = title;
            view.selection = None;
        })
    };
    select(
        "App",
        frames.apps.iter().map(option).collect(),
        Signal::stored(frames.apps[frames.app].title.clone()),
        choose,
    )
}

pub fn panel(viewer: Viewer) -> AnyView {
    let reply = viewer.query(|view| FramesRequest {
        range: view.area.range,
        app: view.panel_choice.clone(),
        limit: ALL,
    });
    reply.show_fading(move |frames| {
        let Some(frames) = frames else { return note("No frame begins here.") };
        let worst = frames.late.first().and_then(|row| ViewState::from_evidence(&row.frame.place).selection);
        let details = frame::request(viewer, worst);
        let places: Vec<_> = frames.late.iter().map(|row| row.frame.place.clone()).collect();
        let chosen = Memo::new(move |_| {
            details.with(|details| places.iter().position(|place| details.as_ref().is_some_and(|own| own.row.frame.place == *place)))?
        });
        let has_late = !frames.late.is_empty();
        view! {
            <div class="filling">
                <div class="toolbar">{app_menu(viewer, &frames)}{figures(&frames)}</div>
                <div class="split frames">
                    <div tabindex="0" role="group" aria-label="All frames">{histogram(&frames)}{has_late.then(|| causes(viewer, &frames))}</div>
                    {has_late.then(|| view! { <div>{late_frames(viewer, "late frames", &frames, chosen).omitting(frames.omitted, None).view()}</div> })}
                    <div tabindex="0" role="group" aria-label="The frame">{frame::show(viewer, details)}</div>
                </div>
            </div>
        }
        .into_any()
    })
}
