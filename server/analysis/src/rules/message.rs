//! Fills `{column}` in a message with the column's value, as people read it.

use crate::sql::Row;
use rusqlite::types::Value;
use tracedock_shared::{text, units};

/// A kernel's name can run to thousands of characters.
const MAX_NAME: usize = 160;

pub struct Formatter<'a> {
    /// Times are shown relative to this timestamp.
    pub capture_start: i64,
    /// The unit of `{value}`, `{min}` and `{max}`, unless the row has a `unit` column.
    pub unit: Option<&'a str>,
}

impl Formatter<'_> {
    /// `{name:unit}` states a unit, and `{name:#noun}` counts. Braces around anything but a column's name stay as they are.
    pub fn fill(&self, template: &str, row: &Row) -> String {
        let mut parts = template.trim().split('{');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let known = part.split_once('}').and_then(|(inside, rest)| {
                let (name, unit) =
                    inside.split_once(':').map_or((inside, None), |(name, unit)| (name, Some(unit)));
                Some(self.format(name, row.get(name)?, unit, row) + rest)
            });
            filled += &known.unwrap_or_else(|| format!("{{{part}"));
        }
        filled
    }

    pub fn format(&self, name: &str, value: &Value, unit: Option<&str>, row: &Row) -> String {
        let is = |last_word: &str| name.rsplit('_').next() == Some(last_word);
        let number = match value {
            Value::Null => return "none".to_owned(),
            Value::Blob(bytes) => return units::size(bytes.len() as f64),
            Value::Text(text) if is("name") => return text::shortened(text, MAX_NAME).into_owned(),
            Value::Text(text) => return text.clone(),
            Value::Integer(ts) if unit.is_none() && is("ts") => {
                let offset = ts.saturating_sub(self.capture_start);
                return units::exact_time(offset, offset);
            }
            Value::Integer(id)
                if unit.is_none() && ["id", "pid", "tid", "sample", "line"].into_iter().any(is) =>
            {
                return id.to_string();
            }
            Value::Integer(value) => *value as f64,
            Value::Real(value) => *value,
        };
        let implied = match name {
            _ if is("dur") || is("ns") || name == "at_stake" => Some("ns"),
            _ if is("value") || name == "min" || name == "max" => row.text("unit").or(self.unit),
            _ => None,
        };
        match unit.or(implied) {
            // Rounding must not make a value look as if it were within its bounds.
            Some("%") => format!("{}%", units::number((number * 100.0).round() / 100.0)),
            Some(unit @ ("ns" | "us" | "µs" | "bytes" | "B" | "B/s" | "Hz" | "kHz")) => {
                units::quantity(number, Some(unit))
            }
            Some(noun) if noun.starts_with('#') => units::counted(number as u64, &noun[1..]),
            Some(unit) if !unit.is_empty() => format!("{} {unit}", units::number(number)),
            _ => units::number(number),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_formatted_by_their_names_and_other_text_is_left_alone() {
        let columns =
            [Row::of("dur", 1_243_000), Row::of("ts", 2_500), Row::of("value", 187.5), Row::of("pid", 24572)];
        let row =
            columns.into_iter().fold(Row::of("name", "100% {dur}".to_owned()), |row, more| row.over(&more));
        let formatter = Formatter { capture_start: 1_000, unit: Some("%") };

        let filled = formatter.fill("{name}: {dur} at {ts}, {value} in {pid}, {dur:bytes}, {other} {", &row);

        assert_eq!(filled, "100% {dur}: 1.24 ms at 1.5 µs, 187.5% in 24572, 1.19 MiB, {other} {");
    }
}
