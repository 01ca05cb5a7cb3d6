//! What a table's cell holds, and how that is shown, sorted and downloaded.

use crate::widgets::parts::{Part, describe};
use std::cmp::Ordering;
use tracedock_shared::insight::{Label, Named};
use tracedock_shared::query::Value;
use tracedock_shared::report::Evidence;
use tracedock_shared::units;

#[derive(Clone)]
pub enum Cell {
    Empty,
    Name(Label, Option<Evidence>),
    Text(String, Option<Evidence>),
    /// A text that gives way to the numbers beside it, and is whole in its tooltip.
    Long(String),
    /// Stands among names for what has none.
    Remainder(&'static str, Option<Evidence>),
    /// A text after a swatch, whose colour is a variable of the style sheet.
    Keyed(&'static str, String, Option<Evidence>),
    /// A counter's key, name and description, with a box to choose it.
    Counter(String, String, Option<String>),
    Count(u64),
    Duration(i64),
    /// On the capture's clock.
    Time(i64),
    Share(i64, i64),
    Change(f64),
    Quantity(f64, Option<String>),
    /// With the shortest and the longest duration.
    Histogram(Vec<u64>, i64, i64),
    Parts(Vec<Part>),
}

impl Cell {
    pub fn named(named: Option<&Named>) -> Self {
        named.map_or(Self::Empty, |named| Self::Name(named.label.clone(), Some(named.place.clone())))
    }

    pub fn quantity(value: Option<f64>, unit: Option<&str>) -> Self {
        value.map_or(Self::Empty, |value| Self::Quantity(value, unit.map(str::to_owned)))
    }

    pub fn size(bytes: Option<i64>) -> Self {
        Self::quantity(bytes.map(|bytes| bytes as f64), Some("bytes"))
    }

    pub fn unless_zero(ns: i64) -> Self {
        if ns == 0 { Self::Empty } else { Self::Duration(ns) }
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Count(count) => Some(*count as f64),
            Self::Duration(ns) | Self::Time(ns) => Some(*ns as f64),
            Self::Share(part, whole) => Some(100.0 * *part as f64 / (*whole).max(1) as f64),
            Self::Change(change) => Some(100.0 * change),
            Self::Quantity(value, _) => Some(*value),
            Self::Histogram(_, min, max) => Some(*max as f64 / (*min).max(1) as f64),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Name(label, _) => Some(&label.text),
            Self::Remainder(text, _) => Some(text),
            Self::Text(text, _) | Self::Long(text) | Self::Keyed(_, text, _) | Self::Counter(_, text, _) => {
                Some(text)
            }
            _ => None,
        }
    }

    /// As people read it. Times count from `origin`.
    pub fn display(&self, origin: i64) -> String {
        match self {
            Self::Count(count) => units::grouped(*count as i64),
            Self::Duration(ns) => units::duration(*ns as f64),
            Self::Time(ts) => units::exact_time((ts - origin) / 1000 * 1000, ts - origin),
            Self::Share(part, whole) => units::share(*part, *whole),
            Self::Change(change) => format!("{:+.0}%", (100.0 * change).round() + 0.0),
            Self::Quantity(value, unit) => {
                units::quantity(*value, unit.as_deref().filter(|unit| units::is_short(unit)))
            }
            Self::Parts(parts) => describe(parts),
            other => other.text().unwrap_or("").to_owned(),
        }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let number = |cell: &Self| cell.number().unwrap_or(f64::NEG_INFINITY);
        number(self)
            .total_cmp(&number(other))
            .then_with(|| self.text().map(str::to_lowercase).cmp(&other.text().map(str::to_lowercase)))
    }

    /// Exact, and without a unit.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Name(label, _) => label.whole().into(),
            Self::Count(count) => (*count).into(),
            Self::Duration(ns) | Self::Time(ns) => (*ns).into(),
            Self::Histogram(counts, ..) => {
                counts.iter().map(u64::to_string).collect::<Vec<_>>().join(" ").into()
            }
            Self::Parts(parts) => describe(parts).into(),
            other => other.number().map_or_else(|| other.text().into(), Value::from),
        }
    }

    pub fn unit(&self) -> Option<&str> {
        match self {
            Self::Duration(_) | Self::Time(_) => Some("ns"),
            Self::Share(..) | Self::Change(_) => Some("%"),
            Self::Quantity(_, unit) => unit.as_deref(),
            _ => None,
        }
    }
}
