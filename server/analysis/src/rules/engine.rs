//! Evaluates a TOML pack.

use super::error::PackError;
use super::message::Formatter;
use super::pack::{IfAbsent, Query, Rule, Rules};
use super::samples::SampleTitles;
use crate::sql::{Row, Sql, SqlError, place_of};
use rusqlite::types::Value;
use std::ops::ControlFlow;
use tracedock_capture::IndexError;
use tracedock_shared::report::{Cause, Evidence, RuleResult, Severity, Status, Stop};
use tracedock_shared::units;

const MAX_EVIDENCE: usize = 50;
/// Counting stops here.
const MAX_VIOLATIONS: u64 = 100_000;
const MAX_FOR_EACH: usize = 10_000;

type Outcome = (Vec<RuleResult>, Vec<Cause>);

/// A query of the pack that failed.
struct QueryError {
    /// Where the query's string starts in the pack, in bytes.
    offset: usize,
    /// The line of the error within the query, from 0.
    line_in_query: usize,
    source: SqlError,
}

impl QueryError {
    fn locate(&self, text: &str) -> PackError {
        // TOML drops a line break that follows the opening quotes.
        let opens_with_break = text.get(self.offset + 3..).is_some_and(|rest| rest.starts_with(['\n', '\r']));
        let PackError { line, message } = PackError::at(text, self.offset, &self.source);
        PackError { line: line + self.line_in_query + usize::from(opens_with_break), message }
    }
}

fn run_query<T>(query: &Query, run: impl FnOnce(&str) -> Result<T, SqlError>) -> Result<T, QueryError> {
    run(query.get_ref()).map_err(|source| {
        let offset = if let SqlError::Syntax { offset, .. } = source { offset } else { 0 };
        let line_in_query = query.get_ref().bytes().take(offset).filter(|byte| *byte == b'\n').count();
        QueryError { offset: query.span().start, line_in_query, source }
    })
}

/// Runs `body` while the pack's views exist.
fn with_views<T>(
    sql: &Sql,
    rules: &Rules,
    body: impl FnOnce() -> Result<T, QueryError>,
) -> Result<T, QueryError> {
    let added = rules
        .views
        .iter()
        .try_for_each(|view| run_query(&view.sql, |select| sql.database.add_view(&view.name, select)));
    let outcome = added.and_then(|()| body());
    rules
        .views
        .iter()
        .rev()
        .try_for_each(|view| run_query(&view.sql, |_| sql.database.remove_view(&view.name)))?;
    outcome
}

pub fn compile(sql: &Sql, rules: &Rules, text: &str) -> Result<(), PackError> {
    let compile_all = || {
        rules
            .queries()
            .try_for_each(|query| run_query(query, |query| sql.database.parameters(query).map(drop)))
    };
    with_views(sql, rules, compile_all).map_err(|broken| broken.locate(text))
}

/// `None` if the pack was not named and does not apply.
pub fn run(sql: &Sql, rules: &Rules, text: &str, is_named: bool) -> Result<Option<Outcome>, IndexError> {
    let sample_titles = SampleTitles::new(sql.capture());
    let run = Run { sql, rules, text, is_named, sample_titles, parameters: Row::of("named", is_named) };
    let broken_pack =
        |broken| Ok(Some((vec![run.broken(run.result("pack", Severity::Error), broken)?], Vec::new())));
    match with_views(sql, rules, || run.pack()).or_else(broken_pack) {
        Ok(outcome) => Ok(outcome),
        Err(QueryError { source: SqlError::Index(error), .. }) => Err(error),
        Err(QueryError { source, .. }) => unreachable!("`broken` makes a result of {source}"),
    }
}

/// The message of a rule that has none.
fn all_columns(row: &Row, has_sample: bool) -> String {
    let shown = row.columns().iter().filter(|name| !name.ends_with("_id") && !name.contains(['{', '}', ':']));
    let field = |name: &String| {
        if has_sample && name == "sample" {
            "{sample_title}".to_owned()
        } else {
            format!("{name} {{{name}}}")
        }
    };
    let fields: Vec<_> = shown.take(8).map(field).collect();
    if fields.is_empty() { "Found a violation.".to_owned() } else { format!("Found {}.", fields.join(", ")) }
}

struct Run<'a> {
    sql: &'a Sql,
    rules: &'a Rules,
    text: &'a str,
    is_named: bool,
    sample_titles: SampleTitles<'a>,
    parameters: Row,
}

impl Run<'_> {
    fn first_row(&self, query: &Query, parameters: &Row) -> Result<Option<Row>, QueryError> {
        run_query(query, |query| self.sql.database.first_row(query, parameters))
    }

    /// An absent condition holds.
    fn holds(&self, condition: Option<&Query>, parameters: &Row) -> Result<Option<Row>, QueryError> {
        condition.map_or(Ok(Some(Row::default())), |query| self.first_row(query, parameters))
    }

    fn formatter<'a>(&self, unit: Option<&'a str>) -> Formatter<'a> {
        Formatter { capture_start: self.sql.capture().manifest().bounds.unwrap_or_default().start.0, unit }
    }

    /// Returns the row's evidence. If that is a sample, the row gains the field `sample_title`.
    fn locate(&self, row: Row) -> Result<(Row, Option<Evidence>), IndexError> {
        let mut evidence = place_of(self.sql.capture(), &row)?;
        if let Some(Evidence { sample: Some(sample), sample_title, .. }) = &mut evidence {
            let title = self.sample_titles.title(*sample as u64)?;
            *sample_title = Some(title.clone());
            return Ok((row.over(&Row::of("sample_title", title)), evidence));
        }
        Ok((row, evidence))
    }

    fn result(&self, rule: &str, severity: Severity) -> RuleResult {
        RuleResult::new(self.rules.name.get_ref(), rule, severity)
    }

    /// Turns an error into a result with status `error`. An error of the index is returned instead.
    fn broken(&self, result: RuleResult, broken: QueryError) -> Result<RuleResult, QueryError> {
        if matches!(broken.source, SqlError::Index(_)) {
            return Err(broken);
        }
        let PackError { line, message } = broken.locate(self.text);
        let message = format!("The rule could not be evaluated: {message} (line {line} of the pack).");
        Ok(RuleResult { status: Status::Error, message, line: Some(line), ..result })
    }

    fn pack(&self) -> Result<Option<Outcome>, QueryError> {
        // `applies` runs even for a named pack, so that an error in it shows when the pack is tried.
        if self.holds(self.rules.applies.as_ref(), &self.parameters)?.is_none() && !self.is_named {
            return Ok(None);
        }
        let mut results = Vec::new();
        for rule in &self.rules.rules {
            let severity =
                if self.is_named { rule.severity } else { rule.unnamed_severity.unwrap_or(rule.severity) };
            let blank = self.result(rule.id.get_ref(), severity);
            let own = self
                .rule(rule, &blank)
                .or_else(|broken| self.broken(blank, broken).map(|result| vec![result]))?;
            results.extend(own.into_iter().map(|result| (rule, result)));
        }
        results.sort_by_key(|(_, result)| std::cmp::Reverse(result.at_stake_ns));
        let mut causes = Vec::<Cause>::new();
        let mut broken_causes = Vec::new();
        for cause in &self.rules.causes {
            let is_open = |result: &RuleResult| {
                result.status == Status::Fail && !causes.iter().any(|cause| cause.explains(result))
            };
            let failed =
                results.iter().filter(|(rule, result)| cause.rules.contains(&rule.id) && is_open(result));
            let mut ids: Vec<_> = failed.map(|(_, result)| result.full_id()).collect();
            ids.dedup();
            if ids.is_empty() {
                continue;
            }
            match self.holds(cause.when.as_ref(), &self.parameters) {
                Ok(Some(row)) => {
                    let fill = |template: &String| self.formatter(None).fill(template, &row);
                    causes.push(Cause {
                        message: fill(&cause.message),
                        remedy: cause.remedy.as_ref().map(fill),
                        rules: ids,
                    });
                }
                Ok(None) => {}
                Err(broken) => {
                    broken_causes.push(self.broken(self.result("cause", Severity::Warning), broken)?)
                }
            }
        }
        Ok(Some((results.into_iter().map(|(_, result)| result).chain(broken_causes).collect(), causes)))
    }

    fn rule(&self, rule: &Rule, blank: &RuleResult) -> Result<Vec<RuleResult>, QueryError> {
        let uses_each = |needs: &Query| {
            Ok(run_query(needs, |sql| self.sql.database.parameters(sql))?.iter().any(|name| name != "named"))
        };
        let is_needed_for_each =
            rule.for_each.is_some() && rule.needs.as_ref().map_or(Ok(false), uses_each)?;
        let rows = match &rule.for_each {
            _ if !is_needed_for_each && self.holds(rule.needs.as_ref(), &self.parameters)?.is_none() => {
                Vec::new()
            }
            Some(query) => {
                run_query(query, |query| self.sql.database.all_rows(query, &self.parameters, MAX_FOR_EACH))?
            }
            None => vec![Row::default()],
        };
        if rows.is_empty() {
            return Ok(vec![self.absent(rule, blank.clone(), &self.parameters)]);
        }
        let one = |(each, number): (Row, usize)| {
            let mut blank = blank.clone();
            if let Some(id) = each.text("rule_id") {
                blank.rule = id.to_owned();
            } else if rule.for_each.is_some() {
                blank.subject = Some(each.text("name").map_or_else(|| number.to_string(), str::to_owned));
            }
            let each = each.over(&self.parameters);
            let needs = if is_needed_for_each { rule.needs.as_ref() } else { None };
            let outcome = match (self.holds(needs, &each), &rule.violations, &rule.value) {
                (Err(broken), ..) => Err(broken),
                (Ok(Some(_)), Some(query), _) => self.violations(rule, query, blank.clone(), &each),
                (Ok(Some(_)), _, Some(query)) => self.value(rule, query, blank.clone(), &each),
                (Ok(_), ..) => Ok(self.absent(rule, blank.clone(), &each)),
            };
            let with_stop = |result: RuleResult| {
                Ok(RuleResult { stops_comparison: self.stop(rule, &result, &each)?, ..result })
            };
            outcome.and_then(with_stop).or_else(|broken| self.broken(blank, broken))
        };
        rows.into_iter().zip(1..).map(one).collect()
    }

    fn stop(&self, rule: &Rule, result: &RuleResult, each: &Row) -> Result<Option<Stop>, QueryError> {
        let stop =
            match (result.status, result.severity, rule.stops_comparison.or(self.rules.stops_comparison)) {
                (Status::Fail, Severity::Error, Some(stop))
                | (Status::Fail, Severity::Warning, Some(stop @ (Stop::OnWarning | Stop::UnlessShared))) => {
                    stop
                }
                _ => return Ok(None),
            };
        if let Some(query) = &rule.tolerated
            && let Some(row) = self.first_row(query, each)?
            && let Value::Integer(tolerated) = row.first()
            && result.violations.is_some_and(|count| count <= MAX_VIOLATIONS && count as i64 <= *tolerated)
        {
            return Ok(None);
        }
        Ok(Some(stop))
    }

    fn absent(&self, rule: &Rule, result: RuleResult, row: &Row) -> RuleResult {
        let template = rule.absent_message.as_deref().unwrap_or("The capture lacks what this rule checks.");
        let result =
            RuleResult { status: Status::Skip, message: self.formatter(None).fill(template, row), ..result };
        if rule.if_absent == IfAbsent::Fail { self.failed(rule, result, row) } else { result }
    }

    fn failed(&self, rule: &Rule, result: RuleResult, row: &Row) -> RuleResult {
        let remedy =
            rule.remedy.as_ref().map(|remedy| self.formatter(rule.unit.as_deref()).fill(remedy, row));
        RuleResult { status: Status::Fail, remedy: remedy.filter(|remedy| !remedy.is_empty()), ..result }
    }

    fn violations(
        &self,
        rule: &Rule,
        query: &Query,
        mut result: RuleResult,
        each: &Row,
    ) -> Result<RuleResult, QueryError> {
        let formatter = self.formatter(rule.unit.as_deref());
        let mut count = 0;
        let mut first = None;
        let mut severest = None;
        let visit = |row: Row| {
            count += 1;
            let stated = Severity::ALL
                .into_iter()
                .find(|severity| row.text("rule_severity") == Some(severity.as_str()));
            severest = severest.into_iter().chain([stated.unwrap_or(result.severity)]).min();
            result.at_stake_ns = result.at_stake_ns.max(row.int("at_stake"));
            if count <= MAX_EVIDENCE as u64 {
                let (fields, place) = self.locate(row.clone().over(each))?;
                let place = place.unwrap_or_default();
                let template =
                    rule.message.clone().unwrap_or_else(|| all_columns(&row, place.sample.is_some()));
                let message = formatter.fill(&template, &fields);
                result.evidence.push(Evidence { message: Some(message), ..place });
                first.get_or_insert(fields);
            }
            Ok(if count > MAX_VIOLATIONS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        run_query(query, |query| self.sql.database.run(query, each, visit))?;
        let Some(first) = first else {
            if rule.needs.is_none() && self.sql.lacks_all_events(&self.sql.database.take_tables_read()) {
                return Ok(self.absent(rule, result, each));
            }
            return Ok(RuleResult {
                message: formatter.fill(rule.description.as_deref().unwrap_or("No violation."), each),
                ..result
            });
        };
        result.violations = Some(count);
        let lead = result.evidence[0].message.clone().unwrap_or_default();
        result.message = match count - 1 {
            0 => lead,
            MAX_VIOLATIONS => {
                format!("{lead} (And {} or more like it.)", units::grouped(MAX_VIOLATIONS as i64))
            }
            more => format!("{lead} (And {} more like it.)", units::grouped(more as i64)),
        };
        // A lone row that points nowhere adds nothing to the message.
        result.evidence.retain(|evidence| {
            count > 1 || Evidence { message: None, ..evidence.clone() } != Evidence::default()
        });
        Ok(self.failed(rule, RuleResult { severity: severest.unwrap_or(result.severity), ..result }, &first))
    }

    fn value(
        &self,
        rule: &Rule,
        query: &Query,
        result: RuleResult,
        each: &Row,
    ) -> Result<RuleResult, QueryError> {
        let row =
            run_query(query, |query| self.sql.database.all_rows(query, each, 1))?.pop().unwrap_or_default();
        let measured = row.get("value").unwrap_or(row.first()).clone();
        let subject = each.text("name").unwrap_or(rule.id.get_ref()).to_owned();
        let value = match &measured {
            Value::Integer(value) => *value as f64,
            Value::Real(value) => *value,
            other => {
                let found = if *other == Value::Null { "no value" } else { "something that is not a number" };
                return Ok(RuleResult {
                    status: Status::Error,
                    message: format!("The query for {subject} gave {found}, so nothing could be checked."),
                    ..result
                });
            }
        };
        let known =
            [Row::of("min", rule.min), Row::of("max", rule.max), row, each.clone(), Row::of("name", subject)];
        let row = known.iter().fold(Row::of("value", measured), Row::over);
        let (row, place) = run_query(query, |_| Ok(self.locate(row)?))?;
        let expected = match (rule.min, rule.max) {
            (Some(min), Some(max)) if min == max => "; expected {min}",
            (Some(_), Some(_)) => "; expected {min} to {max}",
            (Some(_), None) => "; expected at least {min}",
            (None, Some(_)) => "; expected at most {max}",
            (None, None) => "",
        };
        let is_within = rule.min.is_none_or(|min| value >= min) && rule.max.is_none_or(|max| value <= max);
        let default_message = format!("{{name}} is {{value}}{expected}.");
        let template = if is_within { &rule.description } else { &rule.message };
        let formatter = self.formatter(rule.unit.as_deref());
        let mut message = formatter.fill(template.as_ref().unwrap_or(&default_message), &row);
        if !is_within
            && ["{min}", "{max}"]
                .iter()
                .any(|bound| formatter.fill(bound, &row) == formatter.fill("{value}", &row))
        {
            message += &format!(" (Without rounding, it is {value}.)");
        }
        let result = RuleResult { message, value: Some(value).filter(|value| value.is_finite()), ..result };
        if is_within {
            return Ok(result);
        }
        let evidence = place.into_iter().collect();
        Ok(self.failed(rule, RuleResult { evidence, at_stake_ns: row.int("at_stake"), ..result }, &row))
    }
}
