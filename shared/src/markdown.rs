//! Markdown in which users' text stays text.

use crate::text::one_line;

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
pub fn with_commands(text: &str) -> String {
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

/// Each column is its title, and whether it holds numbers. Titles and cells are escaped here.
pub fn table(columns: &[(String, bool)], rows: &[Vec<String>]) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = |(_, has_numbers): &(String, bool)| if *has_numbers { "---:" } else { "---" }.to_owned();
    let mut text = line(columns.iter().map(|(title, _)| escaped(title)).collect());
    text += &line(columns.iter().map(rule).collect());
    for row in rows {
        text += &line(row.iter().map(|cell| escaped(cell)).collect());
    }
    text
}
