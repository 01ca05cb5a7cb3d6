use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Nanoseconds on the capture's clock. In JSON it is a string, since JavaScript rounds above 2^53.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
pub struct Timestamp(pub i64);

impl Timestamp {
    /// No stored time is this far from zero (146 years), so the difference of any two fits an `i64`.
    pub const LIMIT: i64 = 1 << 62;

    pub fn is_storable(self) -> bool {
        self.0.unsigned_abs() < Self::LIMIT.unsigned_abs()
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrInteger;

        impl de::Visitor<'_> for TextOrInteger {
            type Value = Timestamp;

            fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str("whole nanoseconds, as a string or a number")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Timestamp, E> {
                text.parse().map(Timestamp).map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
            }

            fn visit_i64<E: de::Error>(self, ns: i64) -> Result<Timestamp, E> {
                Ok(Timestamp(ns))
            }

            fn visit_u64<E: de::Error>(self, ns: u64) -> Result<Timestamp, E> {
                ns.try_into().map(Timestamp).map_err(E::custom)
            }
        }

        if deserializer.is_human_readable() {
            deserializer.deserialize_any(TextOrInteger)
        } else {
            deserializer.deserialize_str(TextOrInteger)
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeRange {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl TimeRange {
    pub fn new(start_ns: i64, end_ns: i64) -> Self {
        Self { start: Timestamp(start_ns), end: Timestamp(end_ns) }
    }

    pub fn duration_ns(self) -> i64 {
        self.end.0.saturating_sub(self.start.0)
    }

    /// From the earlier start to the later end.
    pub fn joined(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn touches(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wall_clock_time_survives_json() {
        let json = serde_json::to_string(&Timestamp(1_773_239_776_677_148_251)).unwrap();
        assert_eq!(json, "\"1773239776677148251\"");
        assert_eq!(serde_json::from_str::<Timestamp>(&json).unwrap().0, 1_773_239_776_677_148_251);
    }
}
