//! Finds slices by their name or by an argument.

use super::capture::Capture;
use super::name_set::NameSet;
use super::slices::SliceReader;
use crate::args::{self, ArgsId, PackedValue};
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

pub struct ArgQuery {
    /// Absent for any key.
    pub keys: Option<NameSet>,
    /// The interned values that match.
    pub strings: NameSet,
    pub is_in_text: Box<dyn Fn(&str) -> bool>,
    pub int: Option<i64>,
    pub real: Option<f64>,
}

impl ArgQuery {
    fn matches(&self, key: Option<StringId>, value: PackedValue) -> bool {
        self.keys.as_ref().is_none_or(|keys| keys.contains(key))
            && match value {
                PackedValue::Int(value) => self.int == Some(value),
                PackedValue::Real(value) => self.real == Some(value),
                PackedValue::Interned(value) => self.strings.contains(value),
                PackedValue::Text(value) => (self.is_in_text)(&String::from_utf8_lossy(value)),
            }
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
            if args::any(capture.common(), set, |key, value| wanted.matches(key, value))? {
                return Ok(true);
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
