//! Keeps a save from overwriting what someone else has saved meanwhile.

use crate::error::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Precondition {
    /// The version that this change was made from, or 0 for none. If that is not the current one, the answer is 409
    pub base_version: Option<i64>,
}

impl Precondition {
    /// `current` is 0 where nothing is stored.
    pub(crate) fn check(self, current: i64, message: impl FnOnce() -> String) -> Result<()> {
        match self.base_version {
            Some(base) if base != current => Err(Error::Stale(message())),
            _ => Ok(()),
        }
    }
}
