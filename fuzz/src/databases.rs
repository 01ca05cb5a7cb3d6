//! Changes a database cell by cell. Changed bytes would mostly try SQLite, and seldom reach our reader.

use rusqlite::Connection;
use rusqlite::types::Value;
use std::sync::LazyLock;

/// Two bytes for the column, one for the row, one for the type of value, and eight for the value.
const CHANGE_BYTES: usize = 12;

/// With its table first.
type Column = (String, String);

/// A database, and all its columns.
pub struct Template {
    bytes: Vec<u8>,
    columns: Vec<Column>,
}

pub static ROCPD: LazyLock<Template> = LazyLock::new(|| {
    let bytes = tracedock_testkit::rocpd(|database| {
        database.steps(3)?;
        database.copy(50..90, 1)?;
        database.mark("mark", 70)?;
        database.region("timer_sampling", "main", 10..20, 0, "{}")?;
        database.measure(database.kernel("counted", 100..200, 2)?, "SQ_WAVES", 5.0)?;
        database.poll(60, &[("device_busy_gfx", 50.0)])
    });
    Template::of(bytes.unwrap())
});

pub static NSYS: LazyLock<Template> = LazyLock::new(|| Template::of(tracedock_testkit::nsys_run()));

fn open(bytes: &[u8]) -> (tempfile::NamedTempFile, Connection) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let connection = Connection::open(&file).unwrap();
    connection
        .execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA foreign_keys = OFF")
        .unwrap();
    (file, connection)
}

impl Template {
    fn of(bytes: Vec<u8>) -> Self {
        let sql =
            "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table'";
        let (_file, connection) = open(&bytes);
        let mut statement = connection.prepare(sql).unwrap();
        let columns = statement.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
        Self { bytes, columns }
    }

    pub fn changed_by(&self, changes: &[u8]) -> Vec<u8> {
        let Self { bytes, columns } = self;
        let (file, connection) = open(bytes);
        for &[low, high, row, kind, word @ ..] in changes.as_chunks::<CHANGE_BYTES>().0.iter().take(64) {
            let (table, column) = &columns[usize::from(u16::from_le_bytes([low, high])) % columns.len()];
            let value = match kind % 6 {
                0 => Value::Integer(i64::from_le_bytes(word)),
                1 => Value::Integer(word[0].cast_signed().into()),
                2 => Value::Real(f64::from_le_bytes(word)),
                3 => Value::Text(String::from_utf8_lossy(&word).into_owned()),
                4 => Value::Blob(word.into()),
                _ => Value::Null,
            };
            let sql =
                format!("UPDATE \"{table}\" SET \"{column}\" = ?1 WHERE ?2 > 127 OR rowid % 4 = ?2 % 4");
            // The schema refuses some changes.
            let _ = connection.execute(&sql, (value, row));
        }
        drop(connection);
        std::fs::read(file).unwrap()
    }

    /// Each column at both extremes.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let change = |column: usize, value: i64| {
            [&(column as u16).to_le_bytes()[..], &[1, 0], &value.to_le_bytes()].concat()
        };
        (0..self.columns.len())
            .flat_map(|column| [i64::MIN, i64::MAX].map(|value| change(column, value)))
            .collect()
    }
}
