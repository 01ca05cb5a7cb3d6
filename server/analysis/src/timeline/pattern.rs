//! What a search asks for: text, `"a whole name"`, `/a regular expression/`, or `key=value`.

use super::labels;
use regex::{Regex, RegexBuilder};
use tracedock_capture::{ArgQuery, ArgTest, Capture, NameSet, Result, SliceKind, SliceQuery};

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

struct ArgPattern {
    /// Absent for any key.
    key: Option<String>,
    value: Pattern,
    int: Option<i64>,
    real: Option<f64>,
    /// Whether the JSON of a value that matches has the text as it was typed, unless it has an escape.
    is_literal: bool,
}

impl ArgPattern {
    fn new(pattern: &Pattern) -> Self {
        let pair = if within(&pattern.text, '/').is_some() { None } else { pattern.text.split_once('=') };
        let pair = pair
            .and_then(|(key, value)| Some((Some(key.trim().to_owned()), Pattern::new(value.trim()).ok()?)));
        let (key, value) = pair.unwrap_or_else(|| (None, pattern.clone()));
        let int = value.text.parse().ok();
        let real = value.text.parse().ok();
        // JSON may spell 1 as `true`, and 0.5 as `5e-1`.
        let has_other_spellings = real.is_some() && int.is_none_or(|int| (0..=1).contains(&int));
        let is_literal = !has_other_spellings && !value.text.starts_with(['/', '"']);
        Self { key, value, int, real, is_literal }
    }
}

impl ArgTest for ArgPattern {
    /// `size` stands for `args.size` and `args.size[0]` too.
    fn accepts_key(&self, key: &str) -> bool {
        let Some(wanted) = &self.key else { return true };
        let key = if wanted.contains('[') { key } else { key.split('[').next().unwrap_or(key) };
        key.eq_ignore_ascii_case(wanted)
            || key.match_indices('.').any(|(dot, _)| key[dot + 1..].eq_ignore_ascii_case(wanted))
    }

    fn accepts_text(&self, value: &str) -> bool {
        self.value.is_in(value)
    }

    fn accepts_int(&self, value: i64) -> bool {
        self.int == Some(value)
    }

    fn accepts_real(&self, value: f64) -> bool {
        self.real == Some(value)
    }

    fn may_be_in(&self, json: &str) -> bool {
        !self.is_literal || json.contains('\\') || self.value.is_in(json)
    }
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
        Ok(SliceQuery { names, args: Some(ArgQuery::new(capture, Box::new(ArgPattern::new(self)))?) })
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
