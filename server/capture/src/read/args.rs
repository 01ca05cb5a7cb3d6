//! Reads the arguments of slices: all of them, or one by its key.

use super::capture::Capture;
use super::json_leaves::add_leaves;
use super::slice::Slice;
use crate::args::{Arg, ArgValue, ArgsId, PackedArgs, PackedValue};
use crate::manifest::slice_column::{ARGS, COUNT};
use std::borrow::Cow;
use std::ops::Range;
use tracedock_store::{Result, Table};

/// Up to so many arguments, comparing each pair of keys is quicker than hashing them.
const FEW: usize = 32;

pub enum ArgValueRef<'a> {
    Int(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Null,
}

/// An argument that borrows its text from the index where it can.
pub struct ArgRef<'a> {
    pub key: Cow<'a, str>,
    pub value: ArgValueRef<'a>,
}

impl From<Arg> for ArgRef<'_> {
    fn from(Arg { key, value }: Arg) -> Self {
        let value = match value {
            ArgValue::Int(value) => ArgValueRef::Int(value),
            ArgValue::Real(value) => ArgValueRef::Real(value),
            ArgValue::Text(text) => ArgValueRef::Text(text.into()),
            ArgValue::Null => ArgValueRef::Null,
        };
        Self { key: key.into(), value }
    }
}

impl From<ArgRef<'_>> for Arg {
    fn from(ArgRef { key, value }: ArgRef) -> Self {
        let value = match value {
            ArgValueRef::Int(value) => ArgValue::Int(value),
            ArgValueRef::Real(value) => ArgValue::Real(value),
            ArgValueRef::Text(text) => ArgValue::Text(text.into_owned()),
            ArgValueRef::Null => ArgValue::Null,
        };
        Self { key: key.into_owned(), value }
    }
}

/// Of two with one key, the later counts: the end's overrides the begin's.
fn keep_last_of_each_key(args: &mut Vec<ArgRef>) {
    let is_repeated = |index: usize| args[..index].iter().any(|earlier| earlier.key == args[index].key);
    if args.len() <= FEW && !(1..args.len()).any(is_repeated) {
        return;
    }
    let mut seen = foldhash::HashSet::default();
    let mut is_last: Vec<_> = args.iter().rev().map(|arg| seen.insert(&arg.key)).collect();
    args.retain(|_| is_last.pop() == Some(true));
}

impl Capture {
    pub fn args(&self, slice: &Slice) -> Result<Vec<Arg>> {
        let mut args = Vec::new();
        self.unpack_args(slice.args, None, &mut args)?;
        Ok(args.into_iter().map(Arg::from).collect())
    }

    fn unpack_args<'a>(
        &'a self,
        sets: [ArgsId; 2],
        wanted: Option<&str>,
        out: &mut Vec<ArgRef<'a>>,
    ) -> Result<()> {
        for set in sets {
            let mut packed = PackedArgs::of(self.common(), set)?;
            while let Some((key, value)) = packed.next_arg()? {
                let key = self.name(key)?;
                let value = match value {
                    PackedValue::Json(bytes) if wanted.is_none_or(|wanted| wanted.starts_with(key)) => {
                        add_leaves(key, bytes, wanted, out);
                        continue;
                    }
                    _ if wanted.is_some_and(|wanted| wanted != key) => continue,
                    PackedValue::Int(value) => ArgValueRef::Int(value),
                    PackedValue::Real(value) => ArgValueRef::Real(value),
                    PackedValue::Interned(id) => ArgValueRef::Text(self.name(id)?.into()),
                    PackedValue::Text(bytes) | PackedValue::Json(bytes) => {
                        ArgValueRef::Text(String::from_utf8_lossy(bytes))
                    }
                };
                out.push(ArgRef { key: key.into(), value });
            }
        }
        keep_last_of_each_key(out);
        Ok(())
    }
}

/// Reads arguments by their slice's id, and keeps its place in the last lane.
#[derive(Default)]
pub struct ArgReader {
    ids: Range<u64>,
    lane: Option<Table<COUNT>>,
}

impl ArgReader {
    /// Replaces `out` with the slice's arguments, or with the one whose key is `wanted`.
    #[inline]
    pub fn read<'a>(
        &mut self,
        capture: &'a Capture,
        id: u64,
        wanted: Option<&str>,
        out: &mut Vec<ArgRef<'a>>,
    ) -> Result<()> {
        out.clear();
        if !self.ids.contains(&id) {
            let Some((lane, _)) = capture.slices().locate(id) else { return Ok(()) };
            let lane = &capture.manifest().lanes[lane];
            self.ids = lane.first_id..lane.first_id + lane.rows();
            self.lane = Some(capture.table(lane.table));
        }
        let Some(lane) = &mut self.lane else { return Ok(()) };
        let row = id - self.ids.start;
        let sets = [ArgsId(lane.value(row, ARGS[0])?), ArgsId(lane.value(row, ARGS[1])?)];
        if sets.iter().all(|set| set.is_empty()) { Ok(()) } else { capture.unpack_args(sets, wanted, out) }
    }
}
