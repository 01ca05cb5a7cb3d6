//! The formula of a derived counter: arithmetic over the names of other counters.

const MAX_LENGTH: usize = 1000;
const MAX_DEPTH: usize = 50;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "The formula cannot be read: {0}. It may have numbers, counters, + - * / and brackets, and min(a, b), max(a, b) and \
     abs(a). Put a name that has spaces or signs in double quotes."
)]
pub struct FormulaError(String);

type Operation = fn(f64, f64) -> f64;

#[derive(Debug, Clone)]
enum Term {
    Number(f64),
    /// An index into the formula's names.
    Counter(usize),
    Apply(Operation, Box<[Term; 2]>),
}

#[derive(Debug, Clone)]
pub struct Formula {
    /// Each once, in the order in which they come. There is at least one.
    pub names: Vec<String>,
    term: Term,
}

struct Parser<'a> {
    rest: &'a str,
    names: Vec<String>,
    depth: usize,
}

type Parsed<T = Term> = Result<T, FormulaError>;

impl<'a> Parser<'a> {
    fn take(&mut self, sign: char) -> bool {
        let rest = self.rest.trim_start().strip_prefix(sign);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take_while(&mut self, is_part: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|next| !is_part(next)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn expected(&self, what: &str) -> FormulaError {
        FormulaError(match self.rest.trim() {
            "" => format!("{what} is missing at its end"),
            rest => format!("{what} is missing before “{}”", tracedock_shared::text::shortened(rest, 20)),
        })
    }

    fn require(&mut self, sign: char) -> Parsed<()> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("“{sign}”"))) }
    }

    /// Operands joined from left to right by either of two signs.
    fn chain(&mut self, signs: [(char, Operation); 2], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let mut term = operand(self)?;
        while let Some((_, apply)) = signs.into_iter().find(|(sign, _)| self.take(*sign)) {
            term = Term::Apply(apply, Box::new([term, operand(self)?]));
        }
        Ok(term)
    }

    fn sum(&mut self) -> Parsed {
        self.chain([('+', |a, b| a + b), ('-', |a, b| a - b)], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.chain([('*', |a, b| a * b), ('/', |a, b| a / b)], Self::factor)
    }

    fn factor(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(FormulaError(format!("it nests more than {MAX_DEPTH} deep")));
        }
        let term = if self.take('-') {
            Term::Apply(|_, value| -value, Box::new([Term::Number(0.0), self.factor()?]))
        } else if self.take('(') {
            let inner = self.sum()?;
            self.require(')')?;
            inner
        } else if self.take('"') {
            let name = self.take_while(|next| next != '"');
            self.require('"')?;
            self.counter(name)
        } else {
            self.word()?
        };
        self.depth -= 1;
        Ok(term)
    }

    fn word(&mut self) -> Parsed {
        self.rest = self.rest.trim_start();
        let start = self.rest;
        let mut word = self.take_while(|next| next.is_alphanumeric() || "_.[]".contains(next));
        if word.is_empty() {
            return Err(self.expected("a counter or a number"));
        }
        if word.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            if word.ends_with(['e', 'E']) && (self.take('-') || self.take('+')) {
                self.take_while(|next| next.is_ascii_digit());
                word = &start[..start.len() - self.rest.len()];
            }
            return word
                .parse()
                .map(Term::Number)
                .map_err(|_| FormulaError(format!("“{word}” is no number")));
        }
        if !self.take('(') {
            return Ok(self.counter(word));
        }
        let apply: Operation = match word {
            "min" => f64::min,
            "max" => f64::max,
            "abs" => |value, _| value.abs(),
            _ => return Err(FormulaError(format!("there is no function “{word}”"))),
        };
        let first = self.sum()?;
        let second =
            if word == "abs" { Term::Number(0.0) } else { self.require(',').and_then(|()| self.sum())? };
        self.require(')')?;
        Ok(Term::Apply(apply, Box::new([first, second])))
    }

    fn counter(&mut self, name: &str) -> Term {
        Term::Counter(self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        }))
    }
}

impl Term {
    fn value(&self, counters: &[f64]) -> Option<f64> {
        let value = match self {
            Self::Number(number) => *number,
            Self::Counter(index) => counters[*index],
            Self::Apply(apply, operands) => apply(operands[0].value(counters)?, operands[1].value(counters)?),
        };
        if value.is_finite() { Some(value) } else { None }
    }
}

impl Formula {
    pub fn parse(text: &str) -> Result<Self, FormulaError> {
        if text.len() > MAX_LENGTH {
            return Err(FormulaError(format!("it is longer than {MAX_LENGTH} bytes")));
        }
        let mut parser = Parser { rest: text, names: Vec::new(), depth: 0 };
        let term = parser.sum()?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("a sign"));
        }
        if parser.names.is_empty() {
            return Err(FormulaError("it names no counter".to_owned()));
        }
        Ok(Self { names: parser.names, term })
    }

    /// `counters` has a value for each name, NaN for none. The result is NaN if one is missing, or after a division by 0.
    pub fn value(&self, counters: &[f64]) -> f64 {
        self.term.value(counters).unwrap_or(f64::NAN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_has_its_usual_order() {
        let formula =
            Formula::parse(r#"1e2 * hit[3] / (hit[3] + "% L2 Miss") - 8 - -2 * max(abs(a.sum), 1e-1)"#)
                .unwrap();

        assert_eq!(formula.names, ["hit[3]", "% L2 Miss", "a.sum"]);
        assert_eq!(formula.value(&[3.0, 1.0, -4.0]), 75.0);
        assert!(formula.value(&[0.0, 0.0, 1.0]).is_nan());
        assert!(formula.value(&[3.0, 1.0, f64::NAN]).is_nan());
    }

    #[test]
    fn an_error_says_where_it_is() {
        let cause = |text: &str| Formula::parse(text).unwrap_err().0;

        assert_eq!(cause("GPU Duration / 2"), "a sign is missing before “Duration / 2”");
        assert_eq!(cause("(a + "), "a counter or a number is missing at its end");
        assert_eq!(cause("sum(a)"), "there is no function “sum”");
        assert_eq!(cause("2 * 3"), "it names no counter");
        assert_eq!(cause(&"(".repeat(900)), "it nests more than 50 deep");
    }
}
