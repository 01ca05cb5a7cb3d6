//! A report for a job summary or a pull request.

use super::checked::Checked;
use crate::wording::markdown::{escaped, linked, verdict, with_commands};

const SHOWN_EVIDENCE: usize = 3;

fn remedy(remedy: Option<&String>) -> String {
    remedy.map_or(String::new(), |remedy| format!("\n**Try:** {}\n", with_commands(remedy)))
}

pub fn render(checked: &Checked) -> String {
    let report = &checked.report;
    let verdict = if checked.is_unchecked { "❔ Not checked" } else { verdict(report.verdict) };
    let mut out = format!(
        "## {verdict}: {}\n\n{} ({}).\n",
        linked(&checked.name, checked.url.as_ref()),
        report.headline(),
        report.format
    );
    out.extend(report.notes.iter().map(|note| format!("\n> Note: {}\n", escaped(note))));
    out + &results(checked)
}

/// Every cause and result, with no heading over them.
pub fn results(checked: &Checked) -> String {
    let report = &checked.report;
    let mut out = String::new();
    for cause in &report.causes {
        out += &format!("\n### {}\n{}\n", escaped(&cause.message), remedy(cause.remedy.as_ref()));
        let explained = report.results.iter().filter(|result| cause.explains(result));
        out.extend(explained.map(|result| {
            format!(
                "- **{}:** {}\n",
                result.label(),
                linked(&result.message, result.evidence.first().and_then(|evidence| evidence.url.as_ref()))
            )
        }));
    }
    for result in report.unexplained() {
        out += &format!(
            "\n### {}\n\n**{}:** {}\n",
            escaped(&result.full_id()),
            result.label(),
            escaped(&result.message)
        );
        let places = result
            .evidence
            .iter()
            .take(SHOWN_EVIDENCE)
            .map(|evidence| (checked.place(evidence), evidence.url.as_ref()));
        let places: String = places
            .filter(|(place, _)| !place.is_empty())
            .map(|(place, url)| format!("- See {}\n", linked(&place, url)))
            .collect();
        out += &format!(
            "{}{places}{}",
            if places.is_empty() { "" } else { "\n" },
            remedy(result.remedy.as_ref())
        );
    }
    let others = report.results.iter().filter(|result| !result.is_finding());
    let rows: String = others
        .map(|result| {
            format!(
                "| {} | {} | {} |\n",
                result.label(),
                escaped(&result.full_id()),
                escaped(&result.message)
            )
        })
        .collect();
    if !rows.is_empty() {
        out += &format!(
            "\n<details><summary>Passed and skipped</summary>\n\n| Result | Rule | Message |\n|---|---|---|\n{rows}\n</details>\n"
        );
    }
    out
}
