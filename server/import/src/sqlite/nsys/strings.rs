//! The table `StringIds`. A string is read when it is first used, and so the stored environment never is.

use crate::error::Result;
use crate::issues::MISSING_NAME;
use crate::sqlite::schema::Cells;
use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Statement};
use tracedock_capture::{CaptureBuilder, StringId};

pub struct Strings<'a> {
    lookup: Statement<'a>,
    interned: HashMap<i64, Option<StringId>>,
    failure: Option<rusqlite::Error>,
}

impl<'a> Strings<'a> {
    pub fn new(connection: &'a Connection) -> Result<Self> {
        let lookup = connection.prepare("SELECT value FROM StringIds WHERE id = ?")?;
        Ok(Self { lookup, interned: HashMap::default(), failure: None })
    }

    /// The environment's strings are joined by NUL, which no name has. One is not given even if a row points to it.
    pub fn text(&mut self, id: Option<i64>) -> Option<String> {
        let found = self.lookup.query_row([id?], |row| Ok(Cells(row).text(0).into_owned())).optional();
        let text = found.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            None
        })?;
        if text.trim_end_matches('\0').contains('\0') { None } else { Some(text) }
    }

    #[inline]
    pub fn get(&mut self, id: Option<i64>, builder: &mut CaptureBuilder) -> Option<StringId> {
        let name = match self.interned.get(&id?) {
            Some(name) => *name,
            None => {
                let name = self.text(id).map(|text| builder.intern(text));
                self.interned.insert(id?, name);
                name
            }
        };
        if name.is_none() {
            builder.issue(MISSING_NAME);
        }
        name
    }

    /// Fails if any string could not be read.
    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), |error| Err(error.into()))
    }
}
