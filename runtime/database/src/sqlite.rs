//! SQLite, where each value has a type of its own, and a column's is only a wish.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use dda_core::{Error, Result};
use dda_snapshot::{QueryColumn, Type};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::answer::{Answer, not_one_query, scale_of};

const PATIENCE: Duration = Duration::from_secs(30);

/// What a column's values were stored as.
#[derive(Clone, Default)]
struct Seen {
    integers: bool,
    reals: bool,
    texts: bool,
    scale: u8,
}

impl Seen {
    fn add<'a>(&mut self, value: ValueRef<'a>) -> Result<Option<Cow<'a, str>>> {
        Ok(Some(match value {
            ValueRef::Null => return Ok(None),
            ValueRef::Integer(number) => {
                self.integers = true;
                number.to_string().into()
            }
            ValueRef::Real(number) => {
                let text = number.to_string();
                (self.reals, self.scale) = (true, self.scale.max(scale_of(&text)));
                // Apart from an integer, which a float may not hold.
                if number.is_finite() && !text.contains('.') { text + ".0" } else { text }.into()
            }
            ValueRef::Text(bytes) => {
                self.texts |= !bytes.is_empty();
                let text = str::from_utf8(bytes).map_err(|_| {
                    Error::input(
                        "it holds text that is not UTF-8",
                        "leave that column out, or select hex() of it",
                    )
                });
                text?.into()
            }
            ValueRef::Blob(bytes) => {
                self.texts = true;
                hex::encode(bytes).into()
            }
        }))
    }

    fn kind(&self, declared: &str) -> Type {
        let declared = declared.to_uppercase();
        let says = |words: &[&str]| words.iter().any(|word| declared.contains(word));
        let places = declared
            .split_once(',')
            .and_then(|(_, rest)| rest.trim_matches([' ', ')']).parse().ok());
        let has_numbers = self.integers || self.reals;
        match () {
            () if says(&["CHAR", "CLOB", "TEXT"]) => Type::Text,
            () if says(&["BOOL"]) => Type::Boolean,
            () if says(&["DATETIME", "TIMESTAMP"]) && !has_numbers => {
                Type::Timestamp { utc: false }
            }
            () if says(&["DATE"]) && !has_numbers => Type::Date,
            () if self.texts && !says(&["INT", "REAL", "FLOA", "DOUB", "DEC", "NUM"]) => Type::Text,
            () if says(&["DEC", "NUM"]) => {
                Type::Decimal { scale: self.scale.max(places.unwrap_or(0)).min(38) }
            }
            () if self.reals || says(&["REAL", "FLOA", "DOUB"]) => Type::Float,
            () if self.integers || says(&["INT"]) => Type::Integer,
            () => Type::Text,
        }
    }
}

/// Once the query runs, the library's message may quote a value.
fn failed(error: rusqlite::Error, is_running: bool) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Error::input(
            "it is not a readable SQLite database: it is cut short, damaged, encrypted, or of another format",
            "get the file again; `query` does not apply to other files",
        ),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Error::input(
            "another program is writing to the database",
            "let it finish, then run the command again",
        ),
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::SystemIoFailure) => {
            Error::input(
                "the database cannot be opened for reading",
                "check that you may read it, and with a write-ahead log that you may write to its folder",
            )
        }
        _ if matches!(error, rusqlite::Error::MultipleStatement) => not_one_query(),
        _ if is_running => Error::input(
            "the query failed on a value; SQLite's message is not shown, as it may quote that",
            "look for a sum that overflows, or a function that some values do not suit",
        ),
        _ => Error::input(
            format!("SQLite refuses the query: {error}"),
            "correct `query` in the config",
        ),
    }
}

/// One statement reads in one transaction.
pub fn ask(file: &Path, query: &str, answer: &mut Answer) -> Result<Vec<QueryColumn>> {
    let (before, meanwhile) = (|error| failed(error, false), |error| failed(error, true));
    let database =
        Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(before)?;
    database.busy_timeout(PATIENCE).map_err(before)?;
    // SQLite would take a misspelt "name" for a text.
    database
        .set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_DQS_DML, false)
        .map_err(before)?;
    database
        .execute_batch("pragma query_only = on; pragma trusted_schema = off")
        .map_err(before)?;
    let mut statement = database.prepare(query).map_err(before)?;
    if statement.column_count() == 0 || !statement.readonly() || statement.parameter_count() > 0 {
        return Err(not_one_query());
    }
    let mut seen = vec![Seen::default(); statement.column_count()];
    let mut rows = statement.raw_query();
    while let Some(row) = rows.next().map_err(meanwhile)? {
        let cells = seen
            .iter_mut()
            .enumerate()
            .map(|(at, seen)| seen.add(row.get_ref(at).map_err(meanwhile)?));
        let cells = cells.collect::<Result<Vec<_>>>()?;
        answer.add(&Vec::from_iter(cells.iter().map(Option::as_deref)))?;
    }
    drop(rows);
    let columns = statement.columns().zip(seen).map(|(column, seen)| QueryColumn {
        name: column.name().into(),
        kind: seen.kind(column.decl_type().unwrap_or_default()),
        unit: None,
    });
    Ok(columns.collect())
}
