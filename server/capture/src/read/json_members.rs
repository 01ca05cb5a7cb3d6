//! Takes from a JSON object only the members that may lead to one leaf, and passes over the others.

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};
use std::fmt;

/// Gives a member's name if the path begins with it.
struct NameOnPath<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for NameOnPath<'_> {
    type Value = Option<String>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_bytes(self)
    }
}

impl Visitor<'_> for NameOnPath<'_> {
    type Value = Option<String>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a name")
    }

    fn visit_bytes<E: Error>(self, name: &[u8]) -> Result<Self::Value, E> {
        Ok(self.0.as_bytes().starts_with(name).then(|| String::from_utf8_lossy(name).into_owned()))
    }
}

struct MembersOnPath<'a>(&'a str);

impl<'de> Visitor<'de> for MembersOnPath<'_> {
    type Value = Map<String, Value>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut kept = Map::new();
        while let Some(name) = members.next_key_seed(NameOnPath(self.0))? {
            match name {
                Some(name) => _ = kept.insert(name, members.next_value()?),
                None => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        Ok(kept)
    }
}

/// `None` unless `json` is an object.
pub fn members_towards(json: &[u8], path: &str) -> Option<Value> {
    let mut input = serde_json::Deserializer::from_slice(json);
    let members = input.deserialize_map(MembersOnPath(path)).ok()?;
    input.end().ok().map(|()| Value::Object(members))
}
