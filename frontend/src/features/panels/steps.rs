//! A grid of ranks and steps, in which a straggler stands out.

use crate::features::viewer::Viewer;
use crate::widgets::{choices, note};
use leptos::prelude::*;
use tracedock_shared::compare::{Rank, StepTimes};
use tracedock_shared::request::StepsRequest;
use tracedock_shared::{TimeRange, units};

const COMPUTE: &str = "compute";
const STEP: &str = "step";
const COLLECTIVES: &str = "collectives";
/// A rank that takes this much longer than the usual one is named.
const STRAGGLER: f64 = 1.05;
/// The excess at which a cell is fully tinted.
const FULL_TINT: f64 = 0.3;

type Time = fn(&StepTimes) -> i64;

fn lower_median(mut values: Vec<i64>) -> f64 {
    values.sort_unstable();
    values.get(values.len().saturating_sub(1) / 2).map_or(0.0, |value| *value as f64)
}

fn grid(viewer: Viewer, ranks: &[Rank], read: Time) -> AnyView {
    let typical: Vec<_> =
        ranks.iter().map(|rank| lower_median(rank.steps.iter().map(read).collect())).collect();
    let usual = lower_median(typical.iter().map(|time| *time as i64).collect()).max(1.0);
    let slowest = ranks
        .iter()
        .zip(&typical)
        .max_by(|a, b| a.1.total_cmp(b.1))
        .filter(|(_, time)| **time >= STRAGGLER * usual);
    let finding = match slowest {
        Some((rank, time)) => format!(
            "{} is the straggler: {}, where {} is usual.",
            rank.title,
            units::duration(*time),
            units::duration(usual)
        ),
        None => format!(
            "{} is usual.{}",
            units::duration(usual),
            if ranks.len() > 1 { " No rank stands out." } else { "" }
        ),
    };
    let cell = |step: &StepTimes| {
        let time = read(step) as f64;
        let span = TimeRange::new(step.ts.0, step.ts.0 + step.dur);
        let tint = format!(
            "color-mix(in srgb, var(--gap) {:.0}%, transparent)",
            55.0 * ((time / usual - 1.0) / FULL_TINT).clamp(0.0, 1.0)
        );
        view! { <td><button style:background=tint on:click=move |_| viewer.go_to(span)>{units::duration(time)}</button></td> }
    };
    let row = |rank: &Rank| view! { <tr><th scope="row">{rank.title.clone()}</th>{rank.steps.iter().map(cell).collect_view()}</tr> };
    let numbers = 0..ranks.iter().map(|rank| rank.steps.len()).max().unwrap_or(0);
    view! {
        <p>{finding}</p>
        <table class="steps" aria-label="Steps of each rank">
            <thead><tr><th>"Step"</th>{numbers.map(|number| view! { <th class="number">{number}</th> }).collect_view()}</tr></thead>
            <tbody>{ranks.iter().map(row).collect_view()}</tbody>
        </table>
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
        let all: [(&str, &str, Time); 3] = [
            (COMPUTE, "GPU time without collectives", |step| step.compute),
            (STEP, "Step time", |step| step.dur),
            (COLLECTIVES, "Collectives", |step| step.collectives),
        ];
        let offered: Vec<_> = all
            .into_iter()
            .filter(|(mode, _, read)| {
                *mode == STEP || ranks.iter().flat_map(|rank| &rank.steps).any(|step| read(step) > 0)
            })
            .collect();
        let (titles, modes): (_, Vec<_>) = (
            offered.iter().map(|(mode, title, _)| (*mode, *title)).collect(),
            offered.iter().map(|own| own.0).collect(),
        );
        let chosen =
            viewer.memo(move |view| modes.iter().position(|mode| *mode == view.panel_choice).unwrap_or(0));
        let offered = StoredValue::new(offered);
        let current = Signal::derive(move || offered.read_value()[chosen.get()].0.to_owned());
        view! {
            <span class="flame-modes">{choices("What is shown", titles, current, choose)}</span>
            {move || grid(viewer, &ranks, offered.read_value()[chosen.get()].2)}
        }
        .into_any()
    })
}
