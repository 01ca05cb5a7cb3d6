//! Numbers as people read them.

const TIME_UNITS: [(f64, &str); 4] = [(1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1.0, "ns")];
const SIZE_UNITS: [(f64, &str); 5] = [
    (1024.0 * 1024.0 * 1024.0 * 1024.0, "TiB"),
    (1024.0 * 1024.0 * 1024.0, "GiB"),
    (1024.0 * 1024.0, "MiB"),
    (1024.0, "KiB"),
    (1.0, "B"),
];
const MAGNITUDES: [(f64, &str); 5] = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, "")];

/// `1.24 ms`, and from ten hours on `11.5 h` or `40 days`.
pub fn duration(ns: f64) -> String {
    const HOUR: f64 = 3.6e12;
    let (number, unit) = match ns.abs() / HOUR {
        48.0.. => scaled(ns, &[(24.0 * HOUR, "days")]),
        10.0.. => scaled(ns, &[(HOUR, "h")]),
        _ => scaled(ns, &TIME_UNITS),
    };
    format!("{number} {unit}")
}

/// `3.1 GiB`
pub fn size(bytes: f64) -> String {
    let (number, unit) = scaled(bytes, &SIZE_UNITS);
    format!("{number} {unit}")
}

/// A value in its counter's unit, to three digits: `87.5%`, `1.24 ms`, `585 MHz`, `1.2M Pixel/s`.
pub fn quantity(value: f64, unit: Option<&str>) -> String {
    let (number, magnitude) = scaled(value, &MAGNITUDES);
    match unit.unwrap_or("") {
        "ns" => duration(value),
        "us" | "µs" => duration(value * 1e3),
        "bytes" | "B" => size(value),
        "B/s" | "bytes/s" => format!("{}/s", size(value)),
        "kHz" | "KHz" => quantity(value * 1e3, Some("Hz")),
        "Hz" => format!("{number} {magnitude}Hz"),
        // These have a prefix already, or read oddly with one.
        unit @ ("KB" | "MB" | "GB" | "MHz" | "GHz" | "ms" | "s" | "W" | "mW" | "watts" | "megabytes")
            if value.abs() >= 999.5 =>
        {
            format!("{} {unit}", grouped(value.round() as i64))
        }
        "" => format!("{number}{magnitude}"),
        unit if unit == "%" || unit.starts_with('/') => format!("{number}{magnitude}{unit}"),
        unit => format!("{number}{magnitude} {unit}"),
    }
}

/// Whether `quantity` spells the unit in so few letters that each number in a chart or table can have it.
pub fn is_short(unit: &str) -> bool {
    unit.chars().count() <= 3 || unit == "bytes"
}

/// Whether `quantity` spells the unit in powers of 1024.
pub fn is_binary(unit: &str) -> bool {
    matches!(unit, "bytes" | "B" | "B/s" | "bytes/s")
}

/// A whole number in full, any other to six digits: `1,230,457`, `0.333333`.
pub fn number(value: f64) -> String {
    if value.abs() < 1e15 && (value.fract() == 0.0 || value.abs() >= 1e5) {
        grouped(value.round() as i64)
    } else {
        significant(value, 6)
    }
}

/// `1,230,457`
pub fn grouped(value: i64) -> String {
    let digits = value.unsigned_abs().to_string();
    let mut text = String::from(if value < 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 track`, `1,200 tracks`
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as i64), if count == 1 { "" } else { "s" })
}

/// A time without rounding, in the unit that suits `scale_ns`: `1.000250 s` reads `1.00025 s`.
pub fn exact_time(ns: i64, scale_ns: i64) -> String {
    let (unit_ns, unit) = unit_for(scale_ns as f64, &TIME_UNITS);
    let unit_ns = unit_ns as u64;
    let whole = ns.unsigned_abs() / unit_ns;
    let rest = ns.unsigned_abs() % unit_ns;
    let number = format!("{whole}.{rest:0width$}", width = unit_ns.ilog10() as usize);
    format!("{}{} {unit}", if ns < 0 { "-" } else { "" }, without_trailing_zeros(&number))
}

/// `12.5%`. Nothing of nothing is 0%.
pub fn share(part: i64, whole: i64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// Reads `1.5 ms to 2 ms`, `1.5-2ms` or `1.5ms + 500us` as nanoseconds. One time alone is both start and end.
pub fn parse_span(text: &str) -> Option<(i64, i64)> {
    let text =
        text.to_lowercase().replace("to", "-").replace("..", "-").replace(['–', '…'], "-").replace(' ', "");
    let (first, second) = text.split_once(['-', '+']).unwrap_or((&text, &text));
    let split = |time| {
        let time: &str = time;
        time.split_at(time.find(char::is_alphabetic).unwrap_or(time.len()))
    };
    let (start, start_unit) = split(first);
    let (end, end_unit) = split(second);
    let start = parse_time(start, if start_unit.is_empty() { end_unit } else { start_unit })?;
    let end = parse_time(end, end_unit)?.checked_add(if text.contains('+') { start } else { 0 })?;
    (start <= end).then_some((start, end))
}

/// Without floats, so that no nanosecond is lost.
fn parse_time(number: &str, unit: &str) -> Option<i64> {
    let digits = match unit {
        "s" => 9,
        "ms" => 6,
        "us" | "µs" | "μs" => 3,
        "ns" => 0,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    if !is_number(whole) || !is_number(fraction) || (whole.is_empty() && fraction.is_empty()) {
        return None;
    }
    format!("0{whole}{fraction:0<digits$.digits$}").parse().ok()
}

/// `3 min ago`
pub fn age(seconds: i64) -> String {
    match seconds {
        ..60 => "just now".to_owned(),
        60..3_600 => format!("{} min ago", seconds / 60),
        3_600..86_400 => format!("{} h ago", seconds / 3_600),
        _ => format!("{} ago", counted(seconds as u64 / 86_400, "day")),
    }
}

fn unit_for(value: f64, units: &[(f64, &'static str)]) -> (f64, &'static str) {
    // 999.6 rounds to 1000, which belongs to the next unit.
    let fitting = units.iter().find(|(factor, _)| value.abs() >= factor * 0.9995);
    *fitting.or(units.last()).unwrap_or(&(1.0, ""))
}

fn scaled(value: f64, units: &[(f64, &'static str)]) -> (String, &'static str) {
    let (factor, unit) = unit_for(value, units);
    (significant(value / factor, 3), unit)
}

fn significant(value: f64, digits: i32) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    let exponent = value.abs().log10().floor();
    if !(-5.0..15.0).contains(&exponent) {
        return format!("{value:.2e}");
    }
    let decimals = (digits - 1 - exponent as i32).max(0) as usize;
    without_trailing_zeros(&format!("{value:.decimals$}")).to_owned()
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_three_digits_and_the_right_unit() {
        let texts = [0.0, 999.0, 999_600.0, 1_243_000.0, -2_500.0, 7.2e12].map(duration);
        assert_eq!(texts, ["0 ns", "999 ns", "1 ms", "1.24 ms", "-2.5 µs", "7200 s"]);
    }

    #[test]
    fn quantities_follow_their_unit() {
        assert_eq!(quantity(87.54, Some("%")), "87.5%");
        assert_eq!(quantity(585_000.0, Some("kHz")), "585 MHz");
        assert_eq!(quantity(3.3e9, Some("B/s")), "3.07 GiB/s");
        assert_eq!(quantity(1.2e6, Some("Pixel/s")), "1.2M Pixel/s");
        assert_eq!(quantity(2270.4, Some("MB")), "2,270 MB");
        assert_eq!(quantity(0.00125, None), "0.00125");
    }

    #[test]
    fn a_span_can_be_typed_in_several_ways() {
        for text in ["1.5 ms to 2 ms", "1.5-2ms", "1500us + .5MS", "0.0015 s – 2000 µs"] {
            assert_eq!(parse_span(text), Some((1_500_000, 2_000_000)), "{text}");
        }
        assert_eq!(parse_span("9000.000000001 s"), Some((9_000_000_000_001, 9_000_000_000_001)));
        assert_eq!(["", "5", "2ms-1ms", "1,5ms", "ms", "99999999999s"].map(parse_span), [None; 6]);
    }

    #[test]
    fn exact_forms_lose_nothing() {
        assert_eq!(exact_time(1_000_250_001, 2_000_000_000), "1.000250001 s");
        assert_eq!(exact_time(-1_500, 2_000), "-1.5 µs");
        assert_eq!(exact_time(120, 500), "120 ns");
        assert_eq!(grouped(i64::MIN), "-9,223,372,036,854,775,808");
        assert_eq!([number(1_230_457.0), number(1.0 / 3.0)], ["1,230,457", "0.333333"]);
    }
}
