//! A report for a terminal.

use super::checked::Checked;
use crate::wording::terminal::{BOLD, DIM, RED, label, styled, verdict, wrapped};
use tracedock_shared::report::{RuleResult, Severity, Status};
use tracedock_shared::text::one_line;

const SHOWN_EVIDENCE: usize = 3;

fn remedy(remedy: Option<&String>) -> String {
    remedy.map_or(String::new(), |remedy| wrapped(&format!("Try: {remedy}"), 9))
}

pub fn render(checked: &Checked, is_verbose: bool) -> String {
    let report = &checked.report;
    let verdict = verdict(report.verdict);
    let mut out =
        format!("{verdict}   {} ({}): {}\n", styled(BOLD, &checked.name), report.format, report.headline());
    out.extend(checked.url.iter().map(|url| format!("         {}\n", one_line(url))));
    out.extend(report.notes.iter().map(|note| format!("\n{}", wrapped(note, 9))));
    for cause in &report.causes {
        out += &format!(
            "\n{} {}\n{}\n",
            styled(RED, "cause   "),
            styled(BOLD, &cause.message),
            remedy(cause.remedy.as_ref())
        );
        for result in report.results.iter().filter(|result| cause.explains(result)) {
            out += &format!("         - {}\n", one_line(&result.message));
        }
    }
    for result in report.unexplained() {
        out += &format!(
            "\n{} {}\n{}",
            label(result),
            styled(DIM, &result.full_id()),
            wrapped(&result.message, 9)
        );
        for (index, evidence) in result.evidence.iter().take(SHOWN_EVIDENCE).enumerate() {
            let place = checked.place(evidence);
            let message = evidence.message.as_deref().unwrap_or("");
            if index > 0 {
                out += &wrapped(&format!("Also: {message}"), 9);
            } else if !message.contains(&place) {
                out += &format!("         {}\n", styled(DIM, &format!("See: {place}")));
            }
        }
        out.extend(
            result
                .evidence
                .iter()
                .find_map(|evidence| evidence.url.as_ref())
                .map(|url| format!("         {}\n", one_line(url))),
        );
        out += &remedy(result.remedy.as_ref());
    }
    if !is_verbose {
        // Advice that measures, such as what bounds the run, is worth reading when it passes too.
        let informs =
            |result: &&RuleResult| result.severity == Severity::Advice && result.status == Status::Pass;
        for result in report.results.iter().filter(informs).filter(|result| result.value.is_some()) {
            out += &format!("\n{}", wrapped(&result.message, 9));
        }
    } else {
        out.push('\n');
        for result in report.results.iter().filter(|result| !result.is_finding()) {
            out += &format!(
                "{} {} {}\n",
                label(result),
                one_line(&result.message),
                styled(DIM, &result.full_id())
            );
        }
    }
    let packs: Vec<_> = report.packs.iter().map(|pack| pack.name.as_str()).collect();
    if packs.is_empty() {
        return out;
    }
    let hint = if is_verbose || checked.url.is_some() { "" } else { " Add --verbose to list every check." };
    out + &format!("\n{}\n", styled(DIM, &format!("Packs run: {}.{hint}", packs.join(", "))))
}
