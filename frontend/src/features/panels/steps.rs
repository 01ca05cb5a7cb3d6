//! A grid of ranks and steps, in which a straggler stands out.

use crate::features::viewer::Viewer;
use crate::widgets::markdown::{copy_button, with_link};
use crate::widgets::{choices, note};
use leptos::prelude::*;
use tracedock_shared::compare::{Rank, StepTimes};
use tracedock_shared::request::StepsRequest;
use tracedock_shared::{TimeRange, markdown, units};

/// Stragglers beyond so many are counted, and not named.
const NAMED_STRAGGLERS: usize = 3;
/// A cell is fully tinted where it exceeds the usual one by this share of a step.
const FULL_TINT: f64 = 0.3;

type Time = fn(&StepTimes) -> i64;

fn lower_median(mut values: Vec<i64>) -> f64 {
    values.sort_unstable();
    values.get(values.len().saturating_sub(1) / 2).map_or(0.0, |value| *value as f64)
}

/// Its name in a link, its title, and the time that it shows.
type Mode = (&'static str, &'static str, Time);

/// The modes that the ranks have something for. The first shows a straggler best.
fn modes(ranks: &[Rank]) -> Vec<Mode> {
    let has = |time: Time| ranks.iter().flat_map(|rank| &rank.steps).any(|step| time(step) > 0);
    let has_collectives = has(|step| step.collectives);
    let mut modes: Vec<Mode> = Vec::new();
    if has_collectives && ranks.len() > 1 {
        modes.push(("own", "Step time less collectives", |step| (step.wall_dur - step.collectives).max(0)));
    }
    modes.push(("step", "Step time", |step| step.wall_dur));
    if has(|step| step.compute) {
        let title = if has_collectives { "GPU time without collectives" } else { "GPU time" };
        modes.push(("compute", title, |step| step.compute));
    }
    if has_collectives {
        modes.push(("collectives", "Collectives", |step| step.collectives));
    }
    modes
}

fn finding(ranks: &[Rank]) -> String {
    let step_time = units::duration(ranks.iter().map(|rank| rank.step_time).fold(0.0, f64::max));
    let steps = units::counted(ranks.iter().map(|rank| rank.step_count as u64).max().unwrap_or(0), "step");
    if ranks.len() == 1 {
        return format!("The mean of {steps} is {step_time}.");
    }
    let mut text = format!("{} ranks ran {steps}. A step takes {step_time} on the slowest.", ranks.len());
    let mut stragglers: Vec<_> = ranks.iter().filter_map(|rank| Some((rank.delay?, &rank.title))).collect();
    stragglers.sort_by_key(|(delay, _)| std::cmp::Reverse(*delay));
    for (delay, title) in stragglers.iter().take(NAMED_STRAGGLERS) {
        text += &format!(
            " {title} is a straggler, {} behind the usual rank in each step.",
            units::duration(*delay as f64)
        );
    }
    match stragglers.len() {
        0 => text + " No rank stands out.",
        count if count > NAMED_STRAGGLERS => text + &format!(" There are {count} stragglers in all."),
        _ => text,
    }
}

fn to_markdown(ranks: &[Rank], steps: &[StepTimes], read: Time) -> String {
    let numbers = steps.iter().map(|step| (step.number.clone(), true));
    let columns: Vec<_> = [("Step".to_owned(), false)].into_iter().chain(numbers).collect();
    let row = |rank: &Rank| {
        let times = rank.steps.iter().map(|step| units::duration(read(step) as f64));
        [rank.title.clone()].into_iter().chain(times).collect()
    };
    markdown::table(&columns, &ranks.iter().map(row).collect::<Vec<_>>())
}

fn grid(viewer: Viewer, ranks: &[Rank], read: Time) -> AnyView {
    let typical = ranks.iter().map(|rank| lower_median(rank.steps.iter().map(read).collect()) as i64);
    let usual = lower_median(typical.collect()).max(1.0);
    let step_time =
        lower_median(ranks.iter().flat_map(|rank| &rank.steps).map(|step| step.wall_dur).collect()).max(1.0);
    let cell = |step: &StepTimes| {
        let time = read(step) as f64;
        let span = TimeRange::new(step.ts.0, step.end.0);
        let tint = format!(
            "color-mix(in srgb, var(--gap) {:.0}%, transparent)",
            55.0 * ((time - usual) / step_time / FULL_TINT).clamp(0.0, 1.0)
        );
        view! { <td><button style:background=tint on:click=move |_| viewer.go_to(span)>{units::duration(time)}</button></td> }
    };
    let row = |rank: &Rank| view! { <tr><th scope="row">{rank.title.clone()}</th>{rank.steps.iter().map(cell).collect_view()}</tr> };
    let Some(longest) = ranks.iter().max_by_key(|rank| rank.steps.len()) else { return ().into_any() };
    let heading = |step: &StepTimes| view! { <th class="number">{step.number.clone()}</th> };
    let table = to_markdown(ranks, &longest.steps, read);
    let is_cut = longest.step_count > longest.steps.len();
    view! {
        <table class="steps" aria-label="Steps of each rank">
            <thead><tr><th>"Step"</th>{longest.steps.iter().map(heading).collect_view()}</tr></thead>
            <tbody>{ranks.iter().map(row).collect_view()}</tbody>
        </table>
        <p class="toolbar table-tools">{copy_button("steps", Callback::new(move |()| with_link(&table, None)))}</p>
        {is_cut.then(|| note(format!("These are the first {} steps. The table step has all of them.", longest.steps.len())))}
    }
    .into_any()
}

pub fn panel(viewer: Viewer) -> AnyView {
    let choose =
        Callback::new(move |mode: &str| viewer.view.update(|view| view.panel_choice = mode.to_owned()));
    viewer.query(|_| StepsRequest).show(move |ranks| {
        if ranks.is_empty() {
            return note("This capture repeats no step or frame.");
        }
        let offered = modes(&ranks);
        let titles = offered.iter().map(|(name, title, _)| (*name, *title)).collect();
        let names: Vec<_> = offered.iter().map(|(name, ..)| *name).collect();
        let chosen =
            viewer.memo(move |view| names.iter().position(|name| *name == view.panel_choice).unwrap_or(0));
        let offered = StoredValue::new(offered);
        let current = Signal::derive(move || offered.read_value()[chosen.get()].0.to_owned());
        view! {
            <span class="flame-modes">{choices("What is shown", titles, current, choose)}</span>
            <p>{finding(&ranks)}</p>
            {move || grid(viewer, &ranks, offered.read_value()[chosen.get()].2)}
        }
        .into_any()
    })
}
