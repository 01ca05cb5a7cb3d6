//! A report for a terminal. The stream drops the colours where they are not wanted.

use super::checked::Checked;
use tracedock_shared::report::{RuleResult, Severity, Status, Verdict};
use tracedock_shared::text::one_line;

const WIDTH: usize = 100;
const SHOWN_EVIDENCE: usize = 3;

pub const BOLD: &str = "1";
pub const DIM: &str = "2";
pub const RED: &str = "1;31";
pub const GREEN: &str = "1;32";
pub const YELLOW: &str = "1;33";
const BLUE: &str = "1;34";

pub fn styled(style: &str, text: &str) -> String {
    format!("\x1b[{style}m{}\x1b[0m", one_line(text))
}

/// Each line starts with `indent` spaces. A command in backticks is not broken, so that it can be copied.
pub fn wrapped(text: &str, indent: usize) -> String {
    let text = one_line(text);
    let mut in_command = false;
    let words = text.split(|c| {
        in_command ^= c == '`';
        c == ' ' && !in_command
    });
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| indent + line.chars().count() + word.chars().count() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

fn label(result: &RuleResult) -> String {
    let style = match (result.status, result.severity) {
        (Status::Pass, _) => GREEN,
        (Status::Skip, _) => DIM,
        (_, Severity::Error) => RED,
        (_, Severity::Warning) => YELLOW,
        (_, Severity::Advice) => BLUE,
    };
    styled(style, &format!("{:<8}", result.label()))
}

fn remedy(remedy: Option<&String>) -> String {
    remedy.map_or(String::new(), |remedy| wrapped(&format!("Try: {remedy}"), 9))
}

pub fn render(checked: &Checked, is_verbose: bool) -> String {
    let report = &checked.report;
    let verdict = match report.verdict {
        Verdict::Pass => styled(GREEN, "✓ PASS"),
        Verdict::Warn => styled(YELLOW, "! WARN"),
        Verdict::Fail => styled(RED, "✗ FAIL"),
    };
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
