//! A comparison as Markdown, for a pull request.

use super::labels::{SIDES, run_title};
use crate::widgets::markdown::{copy_button, with_link};
use leptos::prelude::*;
use std::sync::Arc;
use tracedock_shared::compare::{Change, Comparison, Metric, Run};
use tracedock_shared::markdown::{escaped, table};
use tracedock_shared::text::shortened;

const MAX_FINDINGS: usize = 15;

fn row(change: &Change) -> Vec<String> {
    let subject = &change.subject;
    let label = shortened(&change.label, 70);
    let name = if subject.ranges().is_empty() {
        label.into_owned()
    } else {
        format!("{} › {label}", shortened(&change.position(), 50))
    };
    let metric = match subject.metric {
        _ if subject.is_total() => "",
        Metric::Value => "Counter",
        metric => metric.title(),
    };
    let [baseline, candidate] = change.value_texts();
    vec![
        name,
        metric.to_owned(),
        baseline,
        candidate,
        change.effect_text(),
        change.relative(),
        change.word().to_owned(),
    ]
}

fn text(comparison: &Comparison) -> String {
    let names = |runs: &[Run]| {
        escaped(&runs.iter().map(|run| run_title(run, comparison)).collect::<Vec<_>>().join(", "))
    };
    let mut text = format!(
        "**{}:** {}\n\n{} against {}\n\n",
        comparison.verdict.word(),
        escaped(&comparison.headline),
        names(&comparison.candidate),
        names(&comparison.baseline)
    );
    text.extend(comparison.notes.iter().map(|note| format!("> {}\n\n", escaped(note))));
    let (mut totals, parts): (Vec<_>, Vec<_>) =
        comparison.changes.iter().partition(|change| change.subject.is_total());
    totals.sort_by_key(|change| change.subject.metric);
    let findings = parts.into_iter().filter(|change| change.is_finding()).take(MAX_FINDINGS);
    let rows: Vec<_> = totals.into_iter().chain(findings).map(row).collect();
    let columns = [
        ("Per step", false),
        ("Metric", false),
        (SIDES[0], true),
        (SIDES[1], true),
        ("Change", true),
        ("%", true),
        ("Verdict", false),
    ];
    text + &table(&columns.map(|(title, has_numbers)| (title.to_owned(), has_numbers)), &rows)
}

pub fn button(comparison: Arc<Comparison>) -> AnyView {
    copy_button("the comparison", Callback::new(move |()| with_link(&text(&comparison), None)))
}
