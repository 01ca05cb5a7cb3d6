//! A report as JUnit XML: a suite for each pack. Only what fails the build is a failure there.

use super::checked::Checked;
use super::comparison;
use tracedock_shared::compare::{self, Comparison};
use tracedock_shared::report::{RuleResult, Status, Verdict};
use tracedock_shared::text::xml_safe;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Passed,
    Failure,
    Error,
    Skipped,
}

struct Case {
    name: String,
    outcome: Outcome,
    message: String,
    details: Vec<String>,
}

fn case(checked: &Checked, result: &RuleResult) -> Case {
    let outcome = match (result.status, result.verdict()) {
        (Status::Skip, _) => Outcome::Skipped,
        (Status::Error, Verdict::Fail) => Outcome::Error,
        (_, Verdict::Fail) => Outcome::Failure,
        _ => Outcome::Passed,
    };
    let cause = checked.report.causes.iter().find(|cause| cause.explains(result));
    let remedy = cause.and_then(|cause| cause.remedy.as_ref()).or(result.remedy.as_ref());
    let places = result
        .evidence
        .iter()
        .map(|evidence| {
            format!("{} {}", checked.place(evidence), evidence.url.as_deref().unwrap_or("")).trim().to_owned()
        })
        .filter(|place| !place.is_empty());
    let details = [
        Some(format!("{}: {}", result.label(), result.message)),
        cause.map(|cause| format!("Cause: {}", cause.message)),
    ];
    let details = details.into_iter().chain([remedy.map(|remedy| format!("Try: {remedy}"))]).flatten();
    let details = details
        .chain(places.map(|place| format!("See: {place}")))
        .chain(checked.url.iter().map(|url| format!("Capture: {url}")))
        .collect();
    Case { name: result.rule.clone(), outcome, message: result.message.clone(), details }
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let [failures, errors, skipped] = [Outcome::Failure, Outcome::Error, Outcome::Skipped]
        .map(|wanted| cases.clone().filter(|case| case.outcome == wanted).count());
    format!(r#"tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}""#, cases.count())
}

fn suites_of(checked: &Checked) -> Vec<(&str, Vec<Case>)> {
    let report = &checked.report;
    let by_pack = report.results.chunk_by(|a, b| a.pack == b.pack);
    let mut suites: Vec<(&str, Vec<_>)> = by_pack
        .map(|results| {
            (results[0].pack.as_str(), results.iter().map(|result| case(checked, result)).collect())
        })
        .collect();
    let outcome = match report.verdict {
        _ if checked.is_unchecked => Outcome::Error,
        Verdict::Fail => Outcome::Failure,
        _ => Outcome::Skipped,
    };
    let note = |note: &String| Case {
        name: "something-was-checked".to_owned(),
        outcome,
        message: note.clone(),
        details: [note.clone()].into_iter().chain(checked.url.clone()).collect(),
    };
    if !report.notes.is_empty() {
        suites.push(("report", report.notes.iter().map(note).collect()));
    }
    suites
}

/// One case, since the rows of a comparison are the parts of one finding.
fn suite_of(comparison: &Comparison) -> (String, Vec<Case>) {
    let outcome = match comparison.verdict {
        compare::Outcome::Regressed => Outcome::Failure,
        compare::Outcome::Inconclusive => Outcome::Skipped,
        _ => Outcome::Passed,
    };
    let message =
        format!("{}: {} {}", comparison.verdict.word(), comparison.headline, comparison.notes.join(" "))
            .trim()
            .to_owned();
    let details = [message.clone()]
        .into_iter()
        .chain(comparison::lines(comparison))
        .chain(comparison.url.clone())
        .collect();
    (
        "compare".to_owned(),
        vec![Case { name: comparison::names(&comparison.candidate), outcome, message, details }],
    )
}

/// Of several captures, each suite has its capture's name too.
pub fn render(captures: &[Checked], comparisons: &[Comparison]) -> String {
    let named = captures.iter().flat_map(|checked| {
        let prefix = if captures.len() > 1 { format!("{}: ", checked.name) } else { String::new() };
        suites_of(checked).into_iter().map(move |(pack, cases)| (format!("{prefix}{pack}"), cases))
    });
    let suites: Vec<_> = named.chain(comparisons.iter().map(suite_of)).collect();
    let names: Vec<_> = captures.iter().map(|checked| checked.name.as_str()).collect();
    let names = if names.is_empty() { vec!["compare"] } else { names };
    let all = suites.iter().flat_map(|(_, cases)| cases);
    let mut out = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" {}>\n",
        xml_safe(&names.join(", ")),
        totals(all)
    );
    for (pack, cases) in &suites {
        out += &format!("  <testsuite name=\"{}\" {}>\n", xml_safe(pack), totals(cases.iter()));
        let mut seen = std::collections::HashMap::new();
        for case in cases {
            // CI systems merge cases of one name.
            let occurrence = seen.entry(&case.name).and_modify(|occurrence| *occurrence += 1).or_insert(1);
            let name =
                if *occurrence == 1 { case.name.clone() } else { format!("{} ({occurrence})", case.name) };
            let message = xml_safe(&case.message);
            let details = case.details.iter().map(|line| xml_safe(line)).collect::<Vec<_>>().join("\n");
            let body = match case.outcome {
                Outcome::Passed => format!("<system-out>{details}</system-out>"),
                Outcome::Failure => format!("<failure message=\"{message}\">{details}</failure>"),
                Outcome::Error => format!("<error message=\"{message}\">{details}</error>"),
                Outcome::Skipped => format!("<skipped message=\"{message}\"/>"),
            };
            out += &format!(
                "    <testcase classname=\"{}\" name=\"{}\">{body}</testcase>\n",
                xml_safe(pack),
                xml_safe(&name)
            );
        }
        out += "  </testsuite>\n";
    }
    out + "</testsuites>\n"
}
