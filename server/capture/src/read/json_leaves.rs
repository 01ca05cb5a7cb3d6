//! Reads an argument that is JSON as one argument for each leaf, such as `key.member[0]`.

use super::args::{ArgRef, ArgValueRef};
use crate::args::Arg;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt::{self, Write};

/// Adds the leaves in the order of the text, or only those whose key is `wanted`. Text that is not JSON is one leaf.
pub fn add_leaves<'a>(key: &str, json: &'a [u8], wanted: Option<&str>, out: &mut Vec<ArgRef<'a>>) {
    if let Ok(text) = str::from_utf8(json) {
        return add_leaves_of_text(key, text, wanted, out);
    }
    let (text, mut leaves) = (String::from_utf8_lossy(json), Vec::new());
    add_leaves_of_text(key, &text, wanted, &mut leaves);
    out.extend(leaves.into_iter().map(|leaf| ArgRef::from(Arg::from(leaf))));
}

fn add_leaves_of_text<'a>(key: &str, text: &'a str, wanted: Option<&str>, out: &mut Vec<ArgRef<'a>>) {
    let before = out.len();
    let mut input = serde_json::Deserializer::from_str(text);
    let mut leaves = Leaves { key: String::with_capacity(key.len() + 64) + key, wanted, out };
    if leaves.deserialize(&mut input).and_then(|()| input.end()).is_err() {
        leaves.out.truncate(before);
        leaves.key.truncate(key.len());
        leaves.add(ArgValueRef::Text(text.into()));
    }
}

struct Leaves<'a, 'b> {
    /// That of the value at hand.
    key: String,
    wanted: Option<&'b str>,
    out: &'b mut Vec<ArgRef<'a>>,
}

impl<'a> Leaves<'a, '_> {
    fn add(&mut self, value: ArgValueRef<'a>) {
        if self.wanted.is_none_or(|wanted| wanted == self.key) {
            self.out.push(ArgRef { key: self.key.clone().into(), value });
        }
    }

    fn accept<E>(&mut self, value: ArgValueRef<'a>) -> Result<(), E> {
        self.add(value);
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for &mut Leaves<'a, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, input: D) -> Result<(), D::Error> {
        if self.wanted.is_none_or(|wanted| wanted.starts_with(&self.key)) {
            input.deserialize_any(self)
        } else {
            input.deserialize_ignored_any(IgnoredAny).map(drop)
        }
    }
}

impl<'a> Visitor<'a> for &mut Leaves<'a, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.accept(ArgValueRef::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.accept(ArgValueRef::Int(value.into()))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.accept(ArgValueRef::Int(value))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.accept(ArgValueRef::Int(value.cast_signed()))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.accept(ArgValueRef::Real(value))
    }

    fn visit_borrowed_str<E: Error>(self, value: &'a str) -> Result<(), E> {
        self.accept(ArgValueRef::Text(value.into()))
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<(), E> {
        self.accept(ArgValueRef::Text(value.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        let length = self.key.len();
        for index in 0_usize.. {
            match index {
                ..10 => self.key.extend(['[', char::from(b'0' + index as u8), ']']),
                _ => write!(self.key, "[{index}]").map_err(A::Error::custom)?,
            }
            let item = items.next_element_seed(&mut *self)?;
            self.key.truncate(length);
            if item.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        let length = self.key.len();
        while members.next_key_seed(MemberName(&mut self.key))?.is_some() {
            members.next_value_seed(&mut *self)?;
            self.key.truncate(length);
        }
        Ok(())
    }
}

/// Adds a member's name to a key.
struct MemberName<'k>(&'k mut String);

impl<'a> DeserializeSeed<'a> for MemberName<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for MemberName<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<(), E> {
        self.0.push('.');
        self.0.push_str(name);
        Ok(())
    }
}
