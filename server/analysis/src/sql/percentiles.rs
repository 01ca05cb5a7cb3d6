//! `median` and `percentile`, as SQLite defines them in the builds that have them.

use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Error, Result, ffi};

#[derive(Clone, Copy)]
struct Percentile {
    /// What the second argument is for the highest value.
    whole: f64,
    interpolates: bool,
    max_values: usize,
}

struct Group {
    values: Vec<f64>,
    /// From 0 to 1.
    share: f64,
}

fn invalid(message: String) -> Error {
    Error::UserFunctionError(message.into())
}

impl Aggregate<Group, Option<f64>> for Percentile {
    fn init(&self, call: &mut Context) -> Result<Group> {
        let share = if call.len() == 1 { Ok(0.5) } else { call.get::<f64>(1).map(|part| part / self.whole) };
        match share {
            Ok(share @ 0.0..=1.0) => Ok(Group { values: Vec::new(), share }),
            _ => Err(invalid(format!("the percentile must be a number from 0 to {}", self.whole))),
        }
    }

    fn step(&self, call: &mut Context, group: &mut Group) -> Result<()> {
        if group.values.len() >= self.max_values {
            return Err(Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_NOMEM), None));
        }
        match call.get_raw(0) {
            ValueRef::Null => {}
            ValueRef::Integer(value) => group.values.push(value as f64),
            ValueRef::Real(value) => group.values.push(value),
            _ => {
                return Err(invalid(
                    "a median or percentile is of numbers, and one value is text".to_owned(),
                ));
            }
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context, group: Option<Group>) -> Result<Option<f64>> {
        let Some(Group { mut values, share }) = group.filter(|group| !group.values.is_empty()) else {
            return Ok(None);
        };
        let place = share * (values.len() - 1) as f64;
        let (_, &mut lower, higher) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
        let next =
            higher.iter().copied().reduce(f64::min).filter(|_| self.interpolates && place.fract() > 0.0);
        Ok(Some(next.map_or(lower, |next| lower + (next - lower) * place.fract())))
    }
}

/// The values of a group lie outside SQLite's heap, so they are held to `memory_bytes` here.
pub fn register(connection: &Connection, memory_bytes: usize) -> Result<()> {
    let functions = [
        ("median", 1, 1.0, true),
        ("percentile", 2, 100.0, true),
        ("percentile_cont", 2, 1.0, true),
        ("percentile_disc", 2, 1.0, false),
    ];
    for (name, arguments, whole, interpolates) in functions {
        let flags = FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
        let function = Percentile { whole, interpolates, max_values: memory_bytes / size_of::<f64>() };
        connection.create_aggregate_function(name, arguments, flags, function)?;
    }
    Ok(())
}
