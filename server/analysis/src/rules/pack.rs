//! The text of a pack, parsed and validated.

use super::error::PackError;
use super::rocpd::RuleFile;
use serde::Deserialize;
use toml::Spanned;
use tracedock_shared::report::{Severity, Stop};

const MAX_NAME: usize = 100;

pub type Query = Spanned<String>;

pub struct Pack {
    pub name: String,
    pub description: String,
    pub(super) body: Body,
}

pub(super) enum Body {
    Toml(Rules),
    Rocpd(RuleFile),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub name: Spanned<String>,
    #[serde(default)]
    description: String,
    pub applies: Option<Query>,
    /// For the rules that do not say.
    pub stops_comparison: Option<Stop>,
    #[serde(default, rename = "view")]
    pub views: Vec<View>,
    #[serde(default, rename = "rule")]
    pub rules: Vec<Rule>,
    #[serde(default, rename = "cause")]
    pub causes: Vec<Cause>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct View {
    pub name: String,
    pub sql: Query,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IfAbsent {
    #[default]
    Skip,
    Fail,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: Spanned<String>,
    /// The message for a pass.
    pub description: Option<String>,
    #[serde(default)]
    pub severity: Severity,
    pub unnamed_severity: Option<Severity>,
    pub stops_comparison: Option<Stop>,
    /// Gives the number of violations that do not yet stop a comparison.
    pub tolerated: Option<Query>,
    pub needs: Option<Query>,
    #[serde(default)]
    pub if_absent: IfAbsent,
    pub absent_message: Option<String>,
    pub for_each: Option<Query>,
    pub violations: Option<Query>,
    pub value: Option<Query>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub unit: Option<String>,
    pub message: Option<String>,
    pub remedy: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cause {
    pub rules: Vec<Spanned<String>>,
    pub when: Option<Query>,
    pub message: String,
    pub remedy: Option<String>,
}

impl Pack {
    /// `name` is only used for JSON, which has none of its own.
    pub fn parse(name: &str, text: &str) -> Result<Self, PackError> {
        if text.trim_start_matches('\u{feff}').trim_start().starts_with('{') {
            let file = RuleFile::parse(text.trim_start_matches('\u{feff}'))?;
            let description = "rocprofiler-systems' rules, run against the original database.".to_owned();
            return Ok(Self { name: name.to_owned(), description, body: Body::Rocpd(file) });
        }
        let rules: Rules = toml::from_str(text).map_err(|error| {
            PackError::at(text, error.span().map_or(0, |span| span.start), error.message())
        })?;
        if let Some((place, message)) = rules.first_error() {
            return Err(PackError::at(text, place.span().start, message));
        }
        Ok(Self {
            name: rules.name.get_ref().clone(),
            description: rules.description.clone(),
            body: Body::Toml(rules),
        })
    }

    pub fn needs_database(&self) -> bool {
        matches!(self.body, Body::Rocpd(_))
    }

    pub fn can_stop_a_comparison(&self) -> bool {
        let Body::Toml(rules) = &self.body else { return false };
        rules.stops_comparison.is_some() || rules.rules.iter().any(|rule| rule.stops_comparison.is_some())
    }

    pub fn rule_ids(&self) -> Vec<&str> {
        let Body::Toml(rules) = &self.body else { return Vec::new() };
        rules.rules.iter().map(|rule| rule.id.get_ref().as_str()).collect()
    }

    /// Whether the name can go into a link, a command and a file name without escaping.
    pub fn is_valid_name(name: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.len() <= MAX_NAME
            && name.chars().all(is_plain)
    }
}

impl Rules {
    fn first_error(&self) -> Option<(&Spanned<String>, String)> {
        if self.rules.is_empty() {
            return Some((&self.name, "the pack has no [[rule]]".to_owned()));
        }
        for (index, rule) in self.rules.iter().enumerate() {
            let error = match (&rule.violations, &rule.value) {
                _ if self.rules[..index].iter().any(|earlier| earlier.id == rule.id) => {
                    "has the id of an earlier rule"
                }
                (Some(_), Some(_)) => "has both `violations` and `value`; keep one",
                (None, None) => "needs `violations` or `value`",
                (Some(_), None) if rule.min.is_some() || rule.max.is_some() => {
                    "has `min` or `max`, which only go with `value`"
                }
                _ if rule.min.into_iter().chain(rule.max).any(f64::is_nan) => "has a bound that is no number",
                _ if rule.min.zip(rule.max).is_some_and(|(min, max)| min > max) => {
                    "has a `min` above its `max`"
                }
                _ => continue,
            };
            return Some((&rule.id, format!("the rule {} {error}", rule.id.get_ref())));
        }
        let unknown = self
            .causes
            .iter()
            .flat_map(|cause| &cause.rules)
            .find(|id| self.rules.iter().all(|rule| rule.id != **id))?;
        Some((
            unknown,
            format!("a cause names the rule {}, which this pack does not have", unknown.get_ref()),
        ))
    }

    pub fn queries(&self) -> impl Iterator<Item = &Query> {
        let of_rules = self
            .rules
            .iter()
            .flat_map(|rule| [&rule.needs, &rule.tolerated, &rule.for_each, &rule.violations, &rule.value]);
        [&self.applies]
            .into_iter()
            .chain(of_rules)
            .chain(self.causes.iter().map(|cause| &cause.when))
            .flatten()
    }
}
