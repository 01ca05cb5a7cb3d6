//! Finds slices by their name or by an argument.

use super::args::{ArgRef, ArgValueRef};
use super::capture::Capture;
use super::json_leaves::add_leaves;
use super::name_set::NameSet;
use super::slices::SliceReader;
use crate::args::{ArgsId, PackedArgs, PackedValue};
use crate::manifest::slice_column::ARGS;
use crate::model::{Content, TrackId};
use crate::strings::StringId;
use std::ops::Range;
use tracedock_store::Result;

/// A slice matches by its name, or else by one of its arguments.
pub struct SliceQuery {
    pub names: NameSet,
    pub args: Option<ArgQuery>,
}

/// What an argument must be like.
pub trait ArgTest: Send + Sync {
    fn accepts_key(&self, key: &str) -> bool;
    fn accepts_text(&self, value: &str) -> bool;
    fn accepts_int(&self, value: i64) -> bool;
    fn accepts_real(&self, value: f64) -> bool;
    /// False only if no value in this JSON can be accepted, which saves parsing it.
    fn may_be_in(&self, json: &str) -> bool;
}

/// A test, with its answers for the capture's interned strings.
pub struct ArgQuery {
    test: Box<dyn ArgTest>,
    keys: NameSet,
    strings: NameSet,
}

impl ArgQuery {
    pub fn new(capture: &Capture, test: Box<dyn ArgTest>) -> Result<Self> {
        let keys = capture.names_where(|key| test.accepts_key(key))?;
        let strings = capture.names_where(|value| test.accepts_text(value))?;
        Ok(Self { test, keys, strings })
    }

    fn matches(&self, capture: &Capture, key: Option<StringId>, value: PackedValue) -> Result<bool> {
        let has_key = self.keys.contains(key);
        Ok(match value {
            PackedValue::Int(value) => has_key && self.test.accepts_int(value),
            PackedValue::Real(value) => has_key && self.test.accepts_real(value),
            PackedValue::Interned(value) => has_key && self.strings.contains(value),
            PackedValue::Text(value) => has_key && self.test.accepts_text(&String::from_utf8_lossy(value)),
            PackedValue::Json(value) => {
                let text = String::from_utf8_lossy(value);
                self.test.may_be_in(&text) && self.is_in_json(capture.name(key)?, &text)
            }
        })
    }

    /// Looks at the arguments that `Capture::args` makes of it.
    fn is_in_json(&self, key: &str, text: &str) -> bool {
        let mut leaves = Vec::new();
        add_leaves(key, text.as_bytes(), None, &mut leaves);
        leaves.iter().any(|ArgRef { key, value }| {
            self.test.accepts_key(key)
                && match value {
                    ArgValueRef::Int(value) => self.test.accepts_int(*value),
                    ArgValueRef::Real(value) => self.test.accepts_real(*value),
                    ArgValueRef::Text(value) => self.test.accepts_text(value),
                    ArgValueRef::Null => false,
                }
        })
    }
}

impl SliceQuery {
    /// False only where the track's totals rule a match out.
    pub fn may_match(&self, capture: &Capture, track: TrackId) -> Result<bool> {
        let has_args = matches!(capture.manifest.track(track).content, Content::Slices(_));
        Ok((has_args && self.args.is_some()) || capture.may_hold(track, &self.names)?)
    }
}

impl SliceReader<'_> {
    pub fn is_match(&mut self, lane: usize, row: u64, query: &SliceQuery) -> Result<bool> {
        if query.names.contains(self.name(lane, row)?) {
            return Ok(true);
        }
        let Some(wanted) = &query.args else { return Ok(false) };
        let capture = self.capture();
        let sets = match capture.manifest.track(capture.manifest.lanes[lane].track).content {
            Content::Slices(_) => {
                let table = self.table(lane);
                [ArgsId(table.value(row, ARGS[0])?), ArgsId(table.value(row, ARGS[1])?)]
            }
            Content::Ranges(_) | Content::Projection(_) => {
                let repeated = self.at(lane, row)?;
                self.original(repeated)?.args
            }
            _ => return Ok(false),
        };
        for set in sets {
            let mut packed = PackedArgs::of(capture.common(), set)?;
            while let Some((key, value)) = packed.next_arg()? {
                if wanted.matches(capture, key, value)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Takes rows off the front of `rows`, up to and with the first that matches.
    pub fn find_match(
        &mut self,
        lane: usize,
        rows: &mut Range<u64>,
        query: &SliceQuery,
    ) -> Result<Option<u64>> {
        if query.args.is_none() {
            return self.find_name(lane, rows, |name| query.names.contains(name));
        }
        for row in rows {
            if self.is_match(lane, row, query)? {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }
}
