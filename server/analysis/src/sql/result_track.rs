//! Indexes the rows of a statement as a capture of one track, so that it is drawn like any other, at any size.

use super::{Row, Sql, SqlError};
use rusqlite::types::Value;
use std::ops::ControlFlow;
use std::path::Path;
use tracedock_capture::{Capture, CaptureBuilder, Content, CounterSpec, Event, Nesting, Owner, SliceKind};

const NO_TIMES: &str =
    "A track needs a ts or a slice_id column. It may also have dur and name, or value for a counter.";

impl Sql {
    /// Rows outside the capture are left out, and the others cut at its ends.
    pub fn index_result(&self, sql: &str, destination: &Path, version: &str) -> Result<Capture, SqlError> {
        let bounds = self.capture.manifest().bounds.unwrap_or_default();
        let (first, last, mut builder) = (bounds.start.0, bounds.end.0, CaptureBuilder::create(destination)?);
        [first, last].into_iter().for_each(|ts| builder.cover(ts));
        let (mut track, mut slices) = (None, self.capture.slices());
        let columns = self.database.run(sql, &Row::default(), |row| {
            let has = |column| row.get(column).is_some();
            if !has("ts") && !has("slice_id") {
                return Ok(ControlFlow::Break(()));
            }
            let is_counter = has("value") && !has("dur");
            let slice = row.int("slice_id").map_or(Ok(None), |id| slices.by_id(id as u64))?;
            let Some(ts) = row.int("ts").or(slice.map(|slice| slice.ts)) else {
                return Ok(ControlFlow::Continue(()));
            };
            let dur = row.int("dur").or(slice.map(|slice| slice.dur)).filter(|_| !is_counter).unwrap_or(0);
            let end = if dur < 0 { last } else { ts.saturating_add(dur).min(last) };
            if ts > last || end < first {
                return Ok(ControlFlow::Continue(()));
            }
            let content = if is_counter {
                Content::Counter(CounterSpec::default())
            } else {
                Content::Slices(Nesting::ByTime)
            };
            let track = *track.get_or_insert_with(|| builder.add_track(Some(sql), Owner::Global, content));
            match row.get("value") {
                Some(Value::Real(value)) if is_counter => builder.counter(track, ts, *value),
                Some(Value::Integer(value)) if is_counter => builder.counter(track, ts, *value as f64),
                _ if is_counter => {}
                _ => {
                    let name = row.get("name").and_then(text_of);
                    let name = name
                        .as_deref()
                        .map_or_else(|| self.capture.name(slice.and_then(|slice| slice.name)), Ok)?;
                    for column in row
                        .columns()
                        .iter()
                        .filter(|column| !["ts", "dur", "name"].contains(&column.as_str()))
                    {
                        row.get(column)
                            .and_then(text_of)
                            .into_iter()
                            .for_each(|text| builder.text_arg(column, text));
                    }
                    let kind = slice
                        .map(|slice| slice.kind)
                        .filter(|kind| *kind == SliceKind::Kernel)
                        .unwrap_or_default();
                    let event =
                        Event { args: builder.args.finish(), ..Event::new(builder.intern(name), kind) };
                    builder.slice(track, ts.max(first), end, event);
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if !columns.iter().any(|column| column == "ts" || column == "slice_id") {
            return Err(SqlError::Invalid(NO_TIMES.to_owned()));
        } else if track.is_none() {
            return Err(SqlError::Invalid(
                "The statement gives no row with a time inside the capture.".to_owned(),
            ));
        }
        Ok(builder.finish(version)?)
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Text(text) => Some(text.clone()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Real(number) => Some(number.to_string()),
        Value::Null | Value::Blob(_) => None,
    }
}
