//! A project's metrics over its captures. All that it shows is in its address.

use crate::features::captures::title;
use crate::features::top_bar::TopBar;
use crate::router::{Router, href};
use crate::widgets::chart::Chart;
use crate::widgets::plot::{Axis, Layer, Plot, Scale, Shape};
use crate::widgets::{Remote, note, options, select};
use crate::{api, browser};
use leptos::prelude::*;
use std::sync::Arc;
use tracedock_shared::api::{List, Project};
use tracedock_shared::compare::{Trend, TrendPoint, Trends};
use tracedock_shared::text::shortened;
use tracedock_shared::units;

const POLL_MS: u32 = 1000;
const LIMITS: [(&str, &str); 3] = [("", "100 captures"), ("250", "250 captures"), ("500", "500 captures")];

fn name_of(point: &TrendPoint) -> String {
    title(&point.name, point.commit.as_deref(), point.created_at)
}

/// The point's value, and where it leads.
fn point_line(all: &Trends, trend: &Trend, index: usize) -> AnyView {
    let point = &all.points[index];
    let text = |value| units::quantity(value, Some(&trend.unit));
    let before = (0..index).rev().find_map(|earlier| Some((&all.points[earlier], trend.values[earlier]?)));
    view! {
        <a href=href(&format!("/c/{}", point.id)) title=format!("{}, {}", point.name, browser::local_time(point.created_at))>{name_of(point)}</a>
        <span>{before.map(|(_, value)| format!("{} → ", text(value)))}{trend.values[index].map(text)}</span>
        {before.map(|(earlier, _)| view! { <a href=href(&format!("/compare?baseline={}&candidate={}", earlier.id, point.id))>"Compare with the one before"</a> })}
    }
    .into_any()
}

fn plot(trend: &Trend, chosen: Option<usize>) -> Plot {
    let dots: Vec<_> = (1..)
        .zip(&trend.values)
        .filter_map(|(x, value)| Some((f64::from(x), f64::from(x), (*value)?, (*value)?)))
        .collect();
    let (low, high) = dots
        .iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), dot| (low.min(dot.2), high.max(dot.2)));
    let room = (0.15 * (high - low)).max(0.03 * high.abs()).max(1e-9);
    Plot {
        x: Axis {
            title: "Captures, the oldest first".to_owned(),
            range: 0.5..trend.values.len() as f64 + 0.5,
            scale: Scale::Count,
        },
        y: Axis {
            range: (low - room).max(if low >= 0.0 { 0.0 } else { f64::MIN })..high + room,
            ..Axis::of_values("", Some(&trend.unit), std::iter::empty())
        },
        layers: vec![Layer { name: trend.title.clone(), shape: Shape::Dots, extents: dots }],
        marked: chosen.map(|index| (index as f64 + 1.0, None)),
        dividers: trend.change_points.iter().map(|index| *index as f64 + 0.5).collect(),
    }
}

fn chart(router: Router, all: StoredValue<Arc<Trends>>, number: usize) -> AnyView {
    let trend = StoredValue::new(all.read_value().trends[number].clone());
    let chosen = Memo::new(move |_| {
        router.parameter("at").and_then(|id| all.read_value().points.iter().position(|point| point.id == id))
    });
    let index_at = move |x: f64| (x.round().max(1.0) as usize).min(all.read_value().points.len()) - 1;
    let summary = Callback::new(move |hovered: Option<(f64, f64)>| {
        let all = all.read_value();
        let trend = trend.read_value();
        let index = hovered.map_or(all.points.len() - 1, |(x, _)| index_at(x));
        format!(
            "{}: {}",
            name_of(&all.points[index]),
            trend.values[index].map_or("none".to_owned(), |value| units::quantity(value, Some(&trend.unit)))
        )
    });
    let on_click = Callback::new(move |(x, _): (f64, f64)| {
        router.replace(&router.with(&[("at", &all.read_value().points[index_at(x)].id)]))
    });
    let line = move |title: &'static str, index: usize| view! { <li><strong>{title}</strong>{point_line(&all.read_value(), &trend.read_value(), index)}</li> };
    let key = trend.read_value().key.clone();
    let requested = router.all("figure");
    let remove = requested.contains(&key).then(|| {
        let kept: Vec<_> = requested
            .iter()
            .filter(|own| **own != key)
            .map(|own| ("figure", own.as_str()))
            .chain([("figure", "")])
            .collect();
        view! { <li><a href=href(&router.with(&kept))>"Remove this chart"</a></li> }
    });
    view! {
        <div>
            <Chart plot=Memo::new(move |_| Some(plot(&trend.read_value(), chosen.get()))) summary on_click/>
            <ul class="entries" aria-label=trend.read_value().title.clone()>
                {trend.get_value().change_points.into_iter().map(|index| line("New level", index)).collect_view()}
                {move || chosen.get().map_or_else(|| line("Latest", all.read_value().points.len() - 1), |index| line("Chosen", index))}
                {remove}
            </ul>
        </div>
    }
    .into_any()
}

fn charts(router: Router, all: Arc<Trends>) -> AnyView {
    let mut left_out = Vec::new();
    if all.pending > 0 {
        left_out.push(format!("{} still being measured.", units::counted(all.pending as u64, "capture")));
    }
    if all.untrusted > 0 {
        left_out.push(format!(
            "{} left out for failing the integrity check.",
            units::counted(all.untrusted as u64, "capture")
        ));
    }
    let pending = if left_out.is_empty() { None } else { Some(note(left_out.join(" "))) };
    if all.points.is_empty() {
        return pending.unwrap_or_else(|| note("No capture of this project matches. Upload one from each commit, and its metrics appear here."));
    }
    let others = all.others.iter().map(|(key, title)| (key.clone(), shortened(title, 90).into_owned()));
    let offered = [(String::new(), "Add a range, kernel, counter or rule…".to_owned())]
        .into_iter()
        .chain(others)
        .collect();
    let add = move |key: String| {
        let requested = router.all("figure");
        router.navigate(&router.with(
            &[&key].into_iter().chain(&requested).map(|key| ("figure", key.as_str())).collect::<Vec<_>>(),
        ));
    };
    let count = all.trends.len();
    let all = StoredValue::new(all);
    view! {
        <div class="toolbar">{select("Add a chart", offered, Signal::stored(String::new()), add)}{note("Times are per step. A line marks a new level. Click a point to choose it.")}{pending}</div>
        <div class="charts trends">{(0..count).map(|number| chart(router, all, number)).collect_view()}</div>
    }
    .into_any()
}

/// Says that the charts do not have all captures, and leads to the others.
fn paging(router: Router, next: Option<String>) -> Option<AnyView> {
    let is_latest = router.parameter("cursor").is_none();
    if is_latest && next.is_none() && router.parameter("limit").is_none() {
        return None;
    }
    let link = |text: &'static str, cursor: &str| {
        view! { <a class="button" href=href(&router.with(&[("cursor", cursor), ("at", "")]))>{text}</a> }
    };
    let limit = Signal::derive(move || router.parameter("limit").unwrap_or_default());
    let view = view! {
        <span class="actions">
            {select("How many captures", options(&LIMITS), limit, move |limit| router.navigate(&router.with(&[("limit", &limit)])))}
            {next.map(|cursor| link("Older captures", &cursor))}
            {(!is_latest).then(|| link("Newest captures", ""))}
        </span>
    };
    Some(view.into_any())
}

#[component]
pub fn TrendsPage() -> impl IntoView {
    browser::set_title("Trends");
    let router = Router::get();
    let projects = Remote::new(|| api::get::<List<Project>>("/projects"));
    // By default, the project that was last uploaded to.
    let latest = Remote::new(|| api::get::<tracedock_shared::api::CaptureList>("/captures?limit=1"));
    let project = Memo::new(move |_| {
        let first = || projects.with(|list| list.items.first().map(|project| project.name.clone()))?;
        router.parameter("project").or_else(|| {
            latest.with(|list| list.items.first().map(|capture| capture.project.clone()))?.or_else(first)
        })
    });
    let requested = Memo::new(move |_| router.query_of(&["label", "q", "figure", "limit", "cursor"]));
    let trends = Remote::new(move || {
        let path = project
            .get()
            .map(|project| format!("/projects/{}/trends?{}", api::encoded(&project), requested.get()));
        async move {
            if let Some(path) = path {
                api::get::<Trends>(&path).await.map(Arc::new).map(Some)
            } else {
                Ok(None)
            }
        }
    });
    trends.poll(move || trends.with(|all| all.as_ref().filter(|all| all.pending > 0).map(|_| POLL_MS))?);
    let choice = move || {
        let names =
            projects.get()?.items.into_iter().map(|project| (project.name.clone(), project.name)).collect();
        Some(select(
            "Project",
            names,
            Signal::derive(move || project.get().unwrap_or_default()),
            move |name| router.navigate(&format!("/trends?project={name}")),
        ))
    };
    let without_project = move || {
        let has_none = projects.with(|list| list.items.is_empty()) == Some(true);
        projects
            .failure()
            .unwrap_or_else(|| note(if has_none { "No project to show yet." } else { "Loading…" }))
    };
    let set_labels = move |change| {
        let typed = event_target_value(&change);
        router.navigate(
            &router.with(
                &typed
                    .split(',')
                    .map(|label| ("label", label.trim()))
                    .chain([("cursor", "")])
                    .collect::<Vec<_>>(),
            ),
        );
    };
    view! {
        <TopBar/>
        <main class="page wide">
            <h1>"Trends"</h1>
            <div class="toolbar filters">
                {choice}
                <input aria-label="Labels" size="34" placeholder="Labels: branch=main, device=A100" prop:value=move || router.all("label").join(", ") on:change=set_labels/>
                <input aria-label="Name" placeholder="Words in the name" prop:value=move || router.parameter("q").unwrap_or_default() on:change=move |change| router.navigate(&router.with(&[("q", &event_target_value(&change)), ("cursor", "")]))/>
                {move || paging(router, trends.with(|all| all.as_ref()?.next.clone())?)}
            </div>
            {trends.show_fading(move |all| all.map_or_else(without_project, |all| untrack(|| charts(router, all))))}
        </main>
    }
}
