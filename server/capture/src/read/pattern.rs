//! What a search asks for: text, `"a whole name"`, or `/a regular expression/`.

use crate::{Capture, Content, Result, SliceKind, StringId, TrackId, names};
use regex::{Regex, RegexBuilder};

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

    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// As the capture has it, or as the viewer shows it.
    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name) || {
            let may_differ = name.starts_with("_Z") || name.contains(['(', ':']) || name.ends_with(".kd");
            may_differ && {
                let label = names::label(name, SliceKind::Kernel);
                self.0.is_match(&label.text) || self.0.is_match(label.whole())
            }
        }
    }
}

/// The names of one capture that match a pattern.
pub struct NameSet(Vec<bool>);

impl NameSet {
    #[inline]
    pub fn contains(&self, name: Option<StringId>) -> bool {
        name.is_some_and(|name| self.0.get(name.index()) == Some(&true))
    }
}

impl Capture {
    pub fn names_matching(&self, pattern: &Pattern) -> Result<NameSet> {
        self.string_ids().map(|id| Ok(pattern.matches(self.string(id)?))).collect::<Result<_>>().map(NameSet)
    }

    /// False only where the track's totals rule it out.
    pub fn may_hold(&self, track: TrackId, names: &NameSet) -> Result<bool> {
        Ok(match self.manifest.track(track).content {
            Content::Counter(_) | Content::Measurement(_) | Content::Idle | Content::Sched { idle: true } => {
                false
            }
            Content::Ranges(_) | Content::Projection(_) => true,
            Content::Slices(_) | Content::Sched { idle: false } => {
                self.manifest.lanes_of(track).iter().any(|lane| lane.unended > 0)
                    || self.name_summaries(track)?.iter().any(|summary| names.contains(summary.name))
            }
        })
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
