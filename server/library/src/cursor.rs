//! Where the next page of a list starts.

use crate::error::{Error, Result};
use std::fmt;
use tracedock_shared::text::one_line;

/// The last entry of a page.
pub struct Cursor {
    pub created_at: i64,
    pub id: String,
}

impl Cursor {
    pub fn parse(text: Option<&str>) -> Result<Self> {
        let Some(text) = text else { return Ok(Self { created_at: i64::MAX, id: String::new() }) };
        let parsed = text.split_once('-').and_then(|(time, id)| {
            Some(Self { created_at: time.parse().ok()?, id: one_line(id).into_owned() })
        });
        parsed.ok_or_else(|| Error::Invalid("The cursor is not one that `next` gave.".to_owned()))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-{}", self.created_at, self.id)
    }
}
