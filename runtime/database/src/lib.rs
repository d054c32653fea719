//! Asks a database one query, read-only and in one transaction, and keeps the answer in a file that
//! has no name. A snapshot takes that file like any other, so nothing that checks one needs this crate.
//!
//! No error holds an address, a password or a value. Limits: 16 MiB a row.
//!
//! ```
//! # let folder = tempfile::tempdir().unwrap();
//! # let file = folder.path().join("shop.sqlite");
//! # std::fs::write(&file, "").unwrap();
//! let database = dda_database::Database::Sqlite(&file);
//! let answer = database.ask("select 1.5 as total", (folder.path(), u64::MAX), &())?;
//! assert!(answer.size() > 0);
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

mod address;
mod answer;
mod postgresql;
mod sqlite;

use std::path::Path;
use std::sync::Arc;

use dda_core::{Progress, Result};
use dda_snapshot::ReadAt;

use answer::Answer;

/// Where a query goes.
#[derive(Clone, Copy)]
pub enum Database<'a> {
    /// To this file.
    Sqlite(&'a Path),
    /// To the server whose address is in this variable.
    Postgres(&'a str),
}

impl Database<'_> {
    /// The whole answer, or none. It is kept on the disk of `folder`, and may take `most` bytes.
    pub fn ask(
        self,
        query: &str,
        (folder, most): (&Path, u64),
        progress: &dyn Progress,
    ) -> Result<Arc<dyn ReadAt>> {
        let mut answer = Answer::new(folder, most, progress)?;
        let columns = match self {
            Self::Sqlite(file) => sqlite::ask(file, query, &mut answer)?,
            Self::Postgres(variable) => postgresql::ask(variable, query, &mut answer)?,
        };
        answer.finish(&columns)
    }
}
