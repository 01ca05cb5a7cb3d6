//! What a search asks for: text, `"a whole name"`, or `/a regular expression/`.

use super::labels;
use regex::{Regex, RegexBuilder};
use tracedock_capture::{Capture, NameSet, Result, SliceKind};

const MAX_COMPILED_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("This is no regular expression: {0}. Without the slashes, it is searched for as text.")]
pub struct PatternError(String);

#[derive(Clone)]
pub struct Pattern(Regex);

impl Pattern {
    pub fn new(text: &str) -> Result<Self, PatternError> {
        let within = |mark: char| text.strip_prefix(mark)?.strip_suffix(mark);
        let expression = match (within('/'), within('"')) {
            (Some(expression), _) => expression.to_owned(),
            (_, Some(name)) => format!("^(?-i:{})$", regex::escape(name)),
            _ => regex::escape(text),
        };
        let built =
            RegexBuilder::new(&expression).case_insensitive(true).size_limit(MAX_COMPILED_BYTES).build();
        built.map(Self).map_err(|error| {
            let message = error.to_string();
            let cause =
                message.lines().last().unwrap_or("").trim_start_matches("error: ").trim_end_matches('.');
            PatternError(cause.to_owned())
        })
    }

    pub fn names_in(&self, capture: &Capture) -> Result<NameSet> {
        capture.names_where(|name| self.matches(name))
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// As the capture has it, or as the viewer shows it.
    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name) || {
            let may_differ = name.starts_with("_Z") || name.contains(['(', ':']) || name.ends_with(".kd");
            may_differ && {
                let label = labels::label(name, SliceKind::Kernel);
                self.0.is_match(&label.text) || self.0.is_match(label.whole())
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
