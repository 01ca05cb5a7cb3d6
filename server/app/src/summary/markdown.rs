//! A summary for a job's summary, a pull request or a notebook.

use super::Summary;
use super::blocks::{Block, blocks, contents, omitted_findings};
use crate::wording::markdown::{escaped, linked, verdict, with_commands};
use tracedock_shared::report::RuleResult;
use tracedock_shared::units;

/// `rest` is Markdown already.
fn item(label: &str, message: &str, rest: &str, remedy: Option<&String>) -> String {
    let remedy = remedy.map_or(String::new(), |remedy| format!(" *Try:* {}", with_commands(remedy)));
    format!("1. **{label}:** {}{rest}{remedy}\n", escaped(message))
}

fn link(finding: &RuleResult) -> String {
    let url = finding.evidence.first().and_then(|evidence| evidence.url.as_ref());
    url.map_or(String::new(), |url| format!(" {}.", linked("Show it", Some(url))))
}

fn findings(summary: &Summary) -> String {
    let mut out = String::new();
    for cause in &summary.causes {
        out += &item("Cause", &cause.message, "", cause.remedy.as_ref());
        let explained = summary.findings.iter().filter(|finding| cause.explains(finding));
        out.extend(
            explained.map(|finding| format!("    - {}{}\n", escaped(&finding.message), link(finding))),
        );
    }
    for finding in summary.unexplained() {
        let label = match finding.at_stake_ns {
            Some(ns) => format!("Saves {} of the run", units::duration(ns as f64)),
            None => finding.label()[..1].to_uppercase() + &finding.label()[1..],
        };
        out += &item(&label, &finding.message, &link(finding), finding.remedy.as_ref());
    }
    out.extend(omitted_findings(summary).map(|note| format!("\n{}\n", with_commands(&note))));
    out
}

fn table(headings: &[&str], rows: &[Vec<String>]) -> String {
    let row = |cells: &Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| escaped(cell)).collect::<Vec<_>>().join(" | "))
    };
    let rows: String = rows.iter().map(row).collect();
    format!("| {} |\n|---|{}\n{rows}", headings.join(" | "), "--:|".repeat(headings.len() - 1))
}

pub fn render(summary: &Summary) -> String {
    let mut out = format!(
        "## {}: {}\n\n{} ({}).\n",
        verdict(summary.verdict),
        linked(&summary.name, summary.url.as_ref()),
        summary.headline,
        contents(summary)
    );
    out.extend(summary.notes.iter().map(|note| format!("\n> {}\n", escaped(note))));
    for block in blocks(summary) {
        out.push('\n');
        out += &match block {
            Block::Lines(title, lines) => {
                let items: String = lines.iter().map(|line| format!("- {}\n", escaped(line))).collect();
                format!("**{title}**\n{items}")
            }
            Block::Findings => format!("**Findings**\n{}", findings(summary)),
            Block::Table(headings, rows) => table(&headings, &rows),
        };
    }
    out
}
