//! A comparison for a terminal, or for a job summary.

use crate::wording::markdown::{escaped, linked};
use crate::wording::terminal::{BOLD, DIM, GREEN, RED, YELLOW, styled, wrapped};
use tracedock_shared::compare::{Change, Comparison, Metric, Outcome, Run};
use tracedock_shared::text::{one_line, shortened};
use tracedock_shared::units::counted;

/// The groups of rows, in the order in which they are shown.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    /// These are the user's own words for their program.
    OperatorsAndRanges,
    KernelsAndCalls,
    CountsAndCounters,
}

const SHOWN: [(Group, usize); 3] =
    [(Group::OperatorsAndRanges, 10), (Group::KernelsAndCalls, 6), (Group::CountsAndCounters, 5)];
const HEADINGS: [&str; 6] = ["Per step", "Baseline", "Candidate", "Change", "", "Verdict"];

pub fn names(runs: &[Run]) -> String {
    match runs {
        [first, _, _, ..] => format!("{} and {} more", first.name, runs.len() - 1),
        _ => runs.iter().map(|run| run.name.as_str()).collect::<Vec<_>>().join(" and "),
    }
}

fn group_of(change: &Change) -> Group {
    let subject = &change.subject;
    if !subject.metric.is_time() {
        Group::CountsAndCounters
    } else if subject.is_operator() || subject.kind == "marker" {
        Group::OperatorsAndRanges
    } else {
        Group::KernelsAndCalls
    }
}

/// The totals and then the largest findings, and how many findings are left out.
fn shown(comparison: &Comparison, is_verbose: bool) -> (Vec<&Change>, usize) {
    let (mut totals, mut parts): (Vec<_>, Vec<_>) =
        comparison.changes.iter().partition(|change| change.subject.is_total());
    totals.sort_by_key(|change| change.subject.metric);
    parts.retain(|change| is_verbose || change.is_finding());
    let of = |(group, limit): (Group, usize)| {
        let rows = parts.iter().filter(move |change| group_of(change) == group);
        rows.take(if is_verbose { usize::MAX } else { limit })
    };
    let kept: Vec<_> = SHOWN.into_iter().flat_map(of).copied().collect();
    let left = parts.len() - kept.len();
    (totals.into_iter().chain(kept).collect(), left)
}

fn title(change: &Change) -> String {
    if change.subject.is_total() {
        return "Total".to_owned();
    }
    let (label, position) = (shortened(&change.label, 70), change.position());
    if change.subject.ranges().is_empty() {
        format!("{label} {position}")
    } else {
        format!("{} › {label}", shortened(&position, 60))
    }
    .trim()
    .to_owned()
}

fn cells(change: &Change) -> [String; 6] {
    let metric =
        if change.subject.metric == Metric::Value { "Counter" } else { change.subject.metric.title() };
    let [baseline, candidate] = change.value_texts();
    [
        metric.to_owned(),
        baseline,
        candidate,
        change.effect_text(),
        change.relative(),
        change.word().to_lowercase(),
    ]
}

fn basis(comparison: &Comparison) -> Option<String> {
    let steps = |runs: &[Run]| counted(runs.iter().map(|run| run.step_count as u64).sum(), "step");
    let step = comparison
        .baseline
        .first()?
        .step
        .as_ref()
        .map_or("the whole capture".into(), |step| shortened(step, 70));
    Some(format!(
        "{} against {} of {}; a step is {step}.",
        steps(&comparison.candidate),
        steps(&comparison.baseline),
        names(&comparison.baseline)
    ))
}

/// One for each row.
pub fn lines(comparison: &Comparison) -> impl Iterator<Item = String> {
    shown(comparison, false).0.into_iter().map(|change| {
        let [metric, baseline, candidate, _, relative, verdict] = cells(change);
        format!(
            "{}: {metric} {baseline} to {candidate} ({relative}; {}), {verdict}",
            title(change),
            change.interval_text()
        )
    })
}

pub fn text(comparison: &Comparison, is_verbose: bool) -> String {
    let style = |outcome| match outcome {
        Outcome::Regressed => RED,
        Outcome::Improved => GREEN,
        Outcome::Inconclusive => YELLOW,
        Outcome::Unchanged => BOLD,
    };
    let verdict = styled(style(comparison.verdict), &comparison.verdict.word().to_uppercase());
    let mut out = format!(
        "{verdict}  {}\n{}",
        styled(BOLD, &names(&comparison.candidate)),
        wrapped(&comparison.headline, 2)
    );
    out.extend(basis(comparison).iter().chain(&comparison.notes).map(|note| wrapped(note, 2)));
    out.extend(comparison.url.iter().map(|url| format!("  {}\n", one_line(url))));
    let (changes, left) = shown(comparison, is_verbose);
    let line = |[metric, baseline, candidate, effect, relative, verdict]: [String; 6],
                verdict_style: &str,
                name: &str| {
        let numbers = format!("  {metric:<13} {baseline:>9} {candidate:>9} {effect:>9} {relative:>8}");
        format!(
            "{}  {} {}",
            one_line(&numbers),
            styled(verdict_style, &format!("{verdict:<12}")),
            one_line(name)
        )
        .trim_end()
        .to_owned()
            + "\n"
    };
    out.extend(changes.first().map(|_| format!("\n{}", line(HEADINGS.map(str::to_owned), "0", ""))));
    for change in changes {
        let name =
            if change.subject.is_total() { format!("({})", change.interval_text()) } else { title(change) };
        out += &line(cells(change), if change.is_finding() { style(change.verdict) } else { DIM }, &name);
    }
    out.extend((left > 0).then(|| {
        format!("\n  {}\n", styled(DIM, &format!("{} left out.", counted(left as u64, "smaller change"))))
    }));
    out
}

pub fn markdown(comparison: &Comparison) -> String {
    let icon = match comparison.verdict {
        Outcome::Regressed => "❌",
        Outcome::Inconclusive => "⚠️",
        Outcome::Improved | Outcome::Unchanged => "✅",
    };
    let name = linked(&names(&comparison.candidate), comparison.url.as_ref());
    let mut out =
        format!("## {icon} {}: {name}\n\n{}\n", comparison.verdict.word(), escaped(&comparison.headline));
    out.extend(
        basis(comparison).iter().chain(&comparison.notes).map(|note| format!("\n> {}\n", escaped(note))),
    );
    let (changes, left) = shown(comparison, false);
    out.extend(changes.first().map(|_| {
        format!("\n| Name | {} | Interval |\n|---|---|--:|--:|--:|--:|---|---|\n", HEADINGS.join(" | "))
    }));
    for change in changes {
        let url = change.sides.iter().rev().find_map(|side| side.place.as_ref()?.url.as_ref());
        let cells = cells(change).map(|cell| escaped(&cell)).join(" | ");
        out += &format!(
            "| {} | {cells} | {} |\n",
            linked(&title(change), url),
            escaped(&change.interval_text())
        );
    }
    out.extend((left > 0).then(|| format!("\n{} left out.\n", counted(left as u64, "smaller change"))));
    out
}
