//! A summary for a terminal.

use super::Summary;
use super::blocks::{Block, blocks, contents, omitted_findings};
use crate::wording::terminal::{BOLD, DIM, RED, WIDTH, label, styled, verdict, wrapped};
use tracedock_shared::text::{one_line, shortened};
use tracedock_shared::units;

pub const MAX_LINES: usize = 60;
const INDENT: usize = 9;

/// With `title`, which is eight columns wide, in the indent of the first line.
fn titled(title: &str, lines: &str) -> String {
    format!("{title} {}", lines.get(INDENT..).unwrap_or("\n"))
}

fn findings(summary: &Summary, remedies: usize) -> String {
    let mut items = Vec::new();
    for cause in &summary.causes {
        let mut lines = titled(&styled(RED, "cause   "), &wrapped(&cause.message, INDENT));
        let explained = summary.findings.iter().filter(|finding| cause.explains(finding));
        lines.extend(explained.map(|finding| wrapped(&format!("- {}", finding.message), INDENT)));
        items.push((lines, &cause.remedy));
    }
    for finding in summary.unexplained() {
        let gain = finding.at_stake_ns.map(|ns| format!("Saves {} of the run. ", units::duration(ns as f64)));
        let message = gain.unwrap_or_default() + &finding.message;
        items.push((titled(&label(finding), &wrapped(&message, INDENT)), &finding.remedy));
    }
    let mut out = String::new();
    for (index, (lines, remedy)) in items.into_iter().enumerate() {
        out += &lines;
        if let Some(remedy) = remedy
            && index < remedies
        {
            out.extend(
                wrapped(&format!("Try: {remedy}"), INDENT).lines().map(|line| styled(DIM, line) + "\n"),
            );
        }
    }
    out.extend(omitted_findings(summary).map(|note| wrapped(&note, INDENT)));
    out
}

/// Names are cut to the width that the numbers leave.
fn table(headings: &[&str], rows: Vec<Vec<String>>) -> String {
    let mut lines = vec![headings.iter().map(|heading| (*heading).to_owned()).collect()];
    lines.extend(rows);
    let width_of = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (1..headings.len()).map(|column| width_of(column) + 2).collect();
    let name_width = width_of(0).min(WIDTH.saturating_sub(widths.iter().sum()));
    let line = |(index, cells): (usize, &Vec<String>)| {
        let mut text = format!("{:<name_width$}", shortened(&cells[0], name_width));
        text.extend(cells[1..].iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}")));
        if index == 0 { styled(BOLD, &text) + "\n" } else { format!("{}\n", one_line(text.trim_end())) }
    };
    lines.iter().enumerate().map(line).collect()
}

pub fn render(summary: &Summary, remedies: usize) -> String {
    let mut out =
        format!("{}   {} ({})\n", verdict(summary.verdict), styled(BOLD, &summary.name), contents(summary));
    out += &wrapped(&format!("{}.", summary.headline), INDENT);
    out.extend(summary.url.iter().chain(&summary.notes).map(|line| wrapped(line, INDENT)));
    for block in blocks(summary) {
        out.push('\n');
        out += &match block {
            Block::Lines(title, lines) => {
                let lines: String = lines.iter().map(|line| wrapped(line, INDENT)).collect();
                titled(&styled(BOLD, &format!("{title:<8}")), &lines)
            }
            Block::Findings => findings(summary, remedies),
            Block::Table(headings, rows) => table(&headings, rows),
        };
    }
    out
}
