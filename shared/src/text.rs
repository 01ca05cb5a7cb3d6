//! Keeps users' text as text in places that would act on it.

use std::borrow::Cow;

/// A spreadsheet runs a cell that starts like a formula. An apostrophe in front stops that.
pub fn spreadsheet_safe(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}").into() } else { text.into() }
}

/// One line with no control characters, which a terminal would obey and XML does not allow.
pub fn one_line(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let harmless = |c: char| if c.is_whitespace() { ' ' } else { char::REPLACEMENT_CHARACTER };
    text.chars().map(|c| if is_unsafe(c) { harmless(c) } else { c }).collect()
}

/// One line, for the text or a quoted attribute of XML or HTML.
pub fn xml_safe(text: &str) -> String {
    one_line(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// At most `limit` characters, the last of which is then an ellipsis.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.into(),
    }
}

/// A key to sort by, so that "Queue 2" comes before "Queue 10".
pub fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    parts
        .map(|part| {
            (if part[0].is_ascii_digit() { part.len() } else { usize::MAX }, part.to_ascii_lowercase())
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_and_escape_codes_are_disarmed() {
        assert_eq!([spreadsheet_safe("=1+1"), spreadsheet_safe("a=b")], ["'=1+1", "a=b"]);
        assert_eq!(one_line("a\n\u{1b}[2Jb"), "a \u{fffd}[2Jb");
        assert_eq!([shortened("µµµµ", 3), shortened("µµµ", 3)], ["µµ…", "µµµ"]);
    }
}
