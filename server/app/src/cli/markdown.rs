//! A report for a job summary or a pull request.

use super::checked::Checked;
use tracedock_shared::report::Verdict;
use tracedock_shared::text::one_line;

const SHOWN_EVIDENCE: usize = 3;

pub fn escaped(text: &str) -> String {
    let mut out = String::new();
    for c in one_line(text).chars() {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '$' => out.extend(['\\', c]),
            '<' | '>' | '&' | '@' => out += &format!("&#{};", u32::from(c)),
            _ => out.push(c),
        }
    }
    // Hosts turn bare addresses into links.
    out.replace("://", "&#58;//").replace("www.", "www&#46;")
}

/// Keeps a remedy's commands as code. Nothing inside a code span is markup.
fn with_commands(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return escaped(text);
    }
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { format!("`{}`", one_line(part)) } else { escaped(part) }
    };
    text.split('`').enumerate().map(part).collect()
}

/// `text` is escaped here.
pub fn linked(text: &str, url: Option<&String>) -> String {
    let address = |url: &String| {
        one_line(url)
            .replace('<', "%3C")
            .replace('>', "%3E")
            .replace(' ', "%20")
            .replace(')', "%29")
            .replace('(', "%28")
    };
    url.map_or_else(|| escaped(text), |url| format!("[{}]({})", escaped(text), address(url)))
}

fn remedy(remedy: Option<&String>) -> String {
    remedy.map_or(String::new(), |remedy| format!("\n**Try:** {}\n", with_commands(remedy)))
}

pub fn render(checked: &Checked) -> String {
    let report = &checked.report;
    let verdict = match report.verdict {
        _ if checked.is_unchecked => "❔ Not checked",
        Verdict::Pass => "✅ Pass",
        Verdict::Warn => "⚠️ Warning",
        Verdict::Fail => "❌ Fail",
    };
    let mut out = format!(
        "## {verdict}: {}\n\n{} ({}).\n",
        linked(&checked.name, checked.url.as_ref()),
        report.headline(),
        report.format
    );
    out.extend(report.notes.iter().map(|note| format!("\n> Note: {}\n", escaped(note))));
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
