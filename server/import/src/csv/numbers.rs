//! Numbers as tools and spreadsheets write them.

use super::columns::known_unit;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// What one cell says about its file's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Certain(DecimalMark),
    /// `1,234`: this mark stands either before decimals or between thousands.
    Either(DecimalMark),
}

impl DecimalMark {
    fn characters(self) -> (char, char) {
        if self == Self::Point { ('.', ',') } else { (',', '.') }
    }

    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    /// The number in Rust's own spelling, if it is one.
    fn plain(self, text: &str) -> Option<String> {
        let (decimal, grouping) = self.characters();
        let is_separator = |c: char| c == grouping || matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’');
        let text = text.replace('\u{2212}', "-");
        let (whole, rest) = text.split_at(text.find([decimal, 'e', 'E']).unwrap_or(text.len()));
        let mut groups = whole.trim_start_matches(['-', '+']).split(is_separator);
        let first = groups.next()?;
        let is_grouped_well =
            groups.all(|group| group.len() == 3 && (1..=3).contains(&first.len()) && !first.starts_with('0'));
        let plain = whole.replace(is_separator, "") + &rest.replacen(decimal, ".", 1);
        (is_grouped_well && !rest.contains(grouping) && plain.parse::<f64>().is_ok_and(f64::is_finite))
            .then_some(plain)
    }

    /// The value, and the unit if one follows it in the cell.
    pub fn parse(self, cell: &str) -> Option<(f64, Option<&'static str>)> {
        if self == Self::Point
            && let Ok(value) = cell.parse::<f64>()
        {
            return value.is_finite().then_some((value, None));
        }
        let (number, unit) = split_unit(cell)?;
        Some((self.plain(number)?.parse().ok()?, unit))
    }

    /// A timestamp to the nearest nanosecond. One that was averaged over passes has a fraction.
    pub fn timestamp(self, cell: &str) -> Option<i64> {
        // A time that wrapped below zero is written unsigned. It stays far off, so that the rules name it.
        let wrapped = || cell.parse::<u64>().ok().map(|_| i64::MAX);
        self.integer(cell).or_else(wrapped).or_else(|| {
            let plain = self.plain(cell)?;
            let (whole, decimals) = plain.split_once('.')?;
            let has_exponent = !decimals.bytes().all(|digit| digit.is_ascii_digit());
            if has_exponent { None } else { whole.parse::<i64>().ok()?.checked_add((decimals >= "5").into()) }
        })
    }

    /// Exact, and only for a cell that is a plain integer: `8.1097E+14` has lost its digits.
    pub fn integer(self, cell: &str) -> Option<i64> {
        cell.parse().ok().or_else(|| {
            let plain = self.plain(cell)?;
            // pandas writes whole numbers as `1.0`.
            let whole =
                plain.split_once('.').filter(|(_, decimals)| decimals.bytes().all(|digit| digit == b'0'));
            whole.map_or(&*plain, |(whole, _)| whole).parse().ok()
        })
    }
}

fn split_unit(cell: &str) -> Option<(&str, Option<&'static str>)> {
    let (number, unit) = cell.split_at(cell.rfind(|c: char| c.is_ascii_digit())? + 1);
    let unit = unit.trim();
    Some((number, if unit.is_empty() { None } else { Some(known_unit(unit)?) }))
}

pub fn is_number(cell: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].into_iter().any(|mark| mark.parse(cell).is_some())
}

/// What tools write where they have no value.
pub fn is_absent(cell: &str) -> bool {
    ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

pub fn hint(cell: &str) -> Option<Hint> {
    let mark = if cell.contains('.') {
        DecimalMark::Point
    } else {
        cell.contains(',').then_some(DecimalMark::Comma)?
    };
    match (mark.parse(cell), mark.other().parse(cell)) {
        (Some(_), Some(_)) => Some(Hint::Either(mark)),
        (Some(_), None) => Some(Hint::Certain(mark)),
        (None, other) => other.map(|_| Hint::Certain(mark.other())),
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn numbers_are_read_in_either_convention() {
        assert_eq!(Point.parse("1,230,457.5"), Some((1_230_457.5, None)));
        assert_eq!(Comma.parse("1.230.457,5"), Some((1_230_457.5, None)));
        assert_eq!(Comma.parse("1\u{a0}230,5 µs"), Some((1_230.5, Some("µs"))));
        assert_eq!(Comma.parse("1,23046e+06"), Some((1_230_460.0, None)));
        assert_eq!(
            [Point.parse("1,5"), Comma.parse("1.5"), Point.parse("0x10"), Point.parse("inf")],
            [None; 4]
        );
    }

    #[test]
    fn only_some_cells_settle_the_decimal_mark() {
        let hints = ["12", "1,234", "0,234", "1.234.567", "12.5"].map(hint);
        let certain = |mark| Some(Hint::Certain(mark));
        assert_eq!(hints, [None, Some(Hint::Either(Comma)), certain(Comma), certain(Comma), certain(Point)]);
    }

    #[test]
    fn timestamps_stay_exact() {
        assert_eq!(Point.integer("9,007,199,254,740,993"), Some(9_007_199_254_740_993));
        assert_eq!(["8.1097E+14", "7.0", "7.5"].map(|cell| Point.integer(cell)), [None, Some(7), None]);
        assert_eq!(Point.timestamp("18446744073709551615"), Some(i64::MAX));
        assert_eq!(["8.1097E+14", "7.25", "7.5"].map(|cell| Point.timestamp(cell)), [None, Some(7), Some(8)]);
    }
}
