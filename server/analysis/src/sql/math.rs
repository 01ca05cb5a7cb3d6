//! SQLite's mathematical functions, which the bundled build lacks. rocpd's own views call them.

use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};

type Function = fn(&[f64]) -> f64;

/// Name, number of arguments, and whether an integer stays as it is.
const FUNCTIONS: [(&str, i32, bool, Function); 15] = [
    ("sqrt", 1, false, |x| x[0].sqrt()),
    ("exp", 1, false, |x| x[0].exp()),
    ("ln", 1, false, |x| positive(x[0]).ln()),
    ("log", 1, false, |x| positive(x[0]).log10()),
    ("log", 2, false, |x| positive(x[1]).log(x[0])),
    ("log2", 1, false, |x| positive(x[0]).log2()),
    ("log10", 1, false, |x| positive(x[0]).log10()),
    ("pow", 2, false, |x| x[0].powf(x[1])),
    ("power", 2, false, |x| x[0].powf(x[1])),
    ("mod", 2, false, |x| x[0] % x[1]),
    ("pi", 0, false, |_| std::f64::consts::PI),
    ("floor", 1, true, |x| x[0].floor()),
    ("ceil", 1, true, |x| x[0].ceil()),
    ("ceiling", 1, true, |x| x[0].ceil()),
    ("trunc", 1, true, |x| x[0].trunc()),
];

fn positive(value: f64) -> f64 {
    if value > 0.0 { value } else { f64::NAN }
}

fn number(call: &Context, index: usize) -> Option<f64> {
    match call.get_raw(index) {
        ValueRef::Integer(value) => Some(value as f64),
        ValueRef::Real(value) => Some(value),
        other => other.as_str().ok()?.parse().ok(),
    }
}

pub fn register(connection: &Connection) -> rusqlite::Result<()> {
    for (name, arguments, keeps_integers, function) in FUNCTIONS {
        let flags = FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
        connection.create_scalar_function(name, arguments, flags, move |call| {
            if keeps_integers && let ValueRef::Integer(value) = call.get_raw(0) {
                return Ok(Value::Integer(value));
            }
            let values: Option<Vec<_>> = (0..call.len()).map(|index| number(call, index)).collect();
            Ok(values.map(|values| function(&values)).filter(|value| !value.is_nan()).into())
        })?;
    }
    Ok(())
}
