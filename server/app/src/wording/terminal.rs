//! Text for a terminal. The stream drops the colours where they are not wanted.

use tracedock_shared::report::{RuleResult, Severity, Status, Verdict};
use tracedock_shared::text::one_line;

pub const WIDTH: usize = 100;

pub const BOLD: &str = "1";
pub const DIM: &str = "2";
pub const RED: &str = "1;31";
pub const GREEN: &str = "1;32";
pub const YELLOW: &str = "1;33";
pub const BLUE: &str = "1;34";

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

pub fn verdict(verdict: Verdict) -> String {
    match verdict {
        Verdict::Pass => styled(GREEN, "✓ PASS"),
        Verdict::Warn => styled(YELLOW, "! WARN"),
        Verdict::Fail => styled(RED, "✗ FAIL"),
    }
}

pub fn label(result: &RuleResult) -> String {
    let style = match (result.status, result.severity) {
        (Status::Pass, _) => GREEN,
        (Status::Skip, _) => DIM,
        (_, Severity::Error) => RED,
        (_, Severity::Warning) => YELLOW,
        (_, Severity::Advice) => BLUE,
    };
    styled(style, &format!("{:<8}", result.label()))
}
