//! What a search asks for: text, `"a whole name"`, `/a regular expression/`, or `key=value`.

use super::labels;
use regex::{Regex, RegexBuilder};
use tracedock_capture::{ArgQuery, Capture, NameSet, Result, SliceKind, SliceQuery};

const MAX_COMPILED_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("This is no regular expression: {0}. Without the slashes, it is searched for as text.")]
pub struct PatternError(String);

#[derive(Clone)]
pub struct Pattern {
    regex: Regex,
    /// As it was typed.
    text: String,
}

fn within(text: &str, mark: char) -> Option<&str> {
    text.strip_prefix(mark)?.strip_suffix(mark)
}

/// `size` names `args.size` too. A list is stored whole, so `size[0]` names `size`.
fn is_key(key: &str, wanted: &str) -> bool {
    let wanted = wanted.split('[').next().unwrap_or(wanted);
    key.eq_ignore_ascii_case(wanted)
        || key.match_indices('.').any(|(dot, _)| key[dot + 1..].eq_ignore_ascii_case(wanted))
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, PatternError> {
        let expression = match (within(text, '/'), within(text, '"')) {
            (Some(expression), _) => expression.to_owned(),
            (_, Some(name)) => format!("^(?-i:{})$", regex::escape(name)),
            _ => regex::escape(text),
        };
        let built =
            RegexBuilder::new(&expression).case_insensitive(true).size_limit(MAX_COMPILED_BYTES).build();
        built.map(|regex| Self { regex, text: text.to_owned() }).map_err(|error| {
            let message = error.to_string();
            let cause =
                message.lines().last().unwrap_or("").trim_start_matches("error: ").trim_end_matches('.');
            PatternError(cause.to_owned())
        })
    }

    pub fn names_in(&self, capture: &Capture) -> Result<NameSet> {
        capture.names_where(|name| self.matches(name))
    }

    /// A whole name is looked for among names alone, and anything else among the values of arguments too.
    pub fn query_in(&self, capture: &Capture) -> Result<SliceQuery> {
        let names = self.names_in(capture)?;
        if within(&self.text, '"').is_some() {
            return Ok(SliceQuery { names, args: None });
        }
        let pair = if within(&self.text, '/').is_some() { None } else { self.text.split_once('=') };
        let pair = pair.and_then(|(key, value)| Some((key.trim(), Self::new(value.trim()).ok()?)));
        let (keys, value) = match pair {
            Some((wanted, value)) => (Some(capture.names_where(|key| is_key(key, wanted))?), value),
            None => (None, self.clone()),
        };
        let args = ArgQuery {
            keys,
            strings: capture.names_where(|text| value.is_in(text))?,
            int: value.text.parse().ok(),
            real: value.text.parse().ok(),
            is_in_text: Box::new(move |text| value.is_in(text)),
        };
        Ok(SliceQuery { names, args: Some(args) })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// As the capture has it, or as the viewer shows it.
    pub fn matches(&self, name: &str) -> bool {
        self.regex.is_match(name) || {
            let may_differ = name.starts_with("_Z") || name.contains(['(', ':']) || name.ends_with(".kd");
            may_differ && {
                let label = labels::label(name, SliceKind::Kernel);
                self.regex.is_match(&label.text) || self.regex.is_match(label.whole())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_whole_names_and_expressions_each_match_their_own_way() {
        let names = ["aten::MM", "mm", "a.c", "abc", "_Z2mmi"];
        let found = |text| {
            names.into_iter().filter(|name| Pattern::new(text).unwrap().matches(name)).collect::<Vec<_>>()
        };
        assert_eq!(found("mm"), ["aten::MM", "mm", "_Z2mmi"]);
        assert_eq!(found("\"mm\""), ["mm", "_Z2mmi"]);
        assert_eq!(found("a.c"), ["a.c"]);
        assert_eq!(found("/^a.c$/"), ["a.c", "abc"]);
        assert!(Pattern::new("/(/").err().unwrap().to_string().contains("unclosed group"));
    }
}
