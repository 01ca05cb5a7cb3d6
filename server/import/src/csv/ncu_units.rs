//! Nsight Compute's units, which it scales for each column or each row.

const PREFIXES: [(&str, i32); 6] = [("", 0), ("K", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15)];

/// A base unit, and the power of ten that brings a value to it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BaseUnit {
    pub name: String,
    exponent: i32,
}

/// The power of ten that gives seconds.
fn time_exponent(unit: &str) -> Option<i32> {
    match unit {
        "s" | "second" => Some(0),
        "ms" | "msecond" => Some(-3),
        "us" | "µs" | "usecond" => Some(-6),
        "ns" | "nsecond" => Some(-9),
        _ => None,
    }
}

fn prefix_exponent(unit: &str, stem: &str) -> Option<i32> {
    PREFIXES
        .iter()
        .find(|(prefix, _)| unit.eq_ignore_ascii_case(&format!("{prefix}{stem}")))
        .map(|(_, power)| *power)
}

impl BaseUnit {
    pub fn of(written: &str) -> Self {
        let (amount, divisor) = written.split_once('/').unwrap_or((written, ""));
        let (amount, exponent) = if let Some(exponent) = time_exponent(amount) {
            ("ns", exponent + 9)
        } else if let Some(exponent) = prefix_exponent(amount, "byte") {
            ("bytes", exponent)
        } else if let Some(exponent) = prefix_exponent(amount, "hz") {
            ("Hz", exponent)
        } else {
            (amount, 0)
        };
        let (name, divisor_exponent) = if let Some(exponent) = time_exponent(divisor) {
            (if amount == "cycle" { "Hz".to_owned() } else { format!("{amount}/s") }, -exponent)
        } else if let Some(exponent) = prefix_exponent(divisor, "byte") {
            // Nsight Compute divides the value by this prefix too, so `--print-units base` multiplies.
            (format!("{amount}/byte"), exponent)
        } else if divisor.is_empty() {
            (amount.to_owned(), 0)
        } else {
            (format!("{amount}/{divisor}"), 0)
        };
        Self { name, exponent: exponent + divisor_exponent }
    }

    /// Moves the decimal point, since a product would be off in its last digit.
    pub fn convert(&self, value: f64) -> Option<f64> {
        if self.exponent == 0 {
            return Some(value);
        }
        format!("{value}e{}", self.exponent).parse().ok().filter(|value: &f64| value.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::BaseUnit;

    #[test]
    fn values_come_to_base_units_exactly() {
        let cases = [
            ("usecond", 1_001.0, "ns"),
            ("s", 1_001_000_000.0, "ns"),
            ("Kbyte", 1_001.0, "bytes"),
            ("Ghz", 1_001_000_000.0, "Hz"),
            ("cycle/nsecond", 1_001_000_000.0, "Hz"),
            ("Mbyte/second", 1_001_000.0, "bytes/s"),
            ("Kbyte/block", 1_001.0, "bytes/block"),
            ("sector/us", 1_001_000.0, "sector/s"),
            ("%/Kbyte", 1_001.0, "%/byte"),
            ("register/thread", 1.001, "register/thread"),
            ("", 1.001, ""),
        ];
        for (written, value, name) in cases {
            let unit = BaseUnit::of(written);
            assert_eq!((unit.convert(1.001), unit.name.as_str()), (Some(value), name), "{written}");
        }
    }
}
