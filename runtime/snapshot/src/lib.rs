//! Turns source files into an immutable snapshot: the raw bytes and typed columns, as chunks named
//! by their SHA-256, and a manifest that lists them.
//!
//! A table is read twice, streaming and on all cores: once to find types that fit every row, and
//! once to convert. Apart from [`levels`], nothing here returns a value from the data, and no
//! message or note quotes one.
//!
//! Bytes come in as an [`Input`]. Only [`locate`], [`Located`], [`drift`], [`stamp`], [`sha256`] and
//! [`open_file`] touch the file system, and the results are the same without threads.
//!
//! Limits: a table has at most 16,384 columns, a row of text 16 MiB, and an unpacked workbook 2 GiB.
//! As WebAssembly it cannot read Parquet that is compressed with zstd, and a library's panic on a
//! damaged file ends the program, where natively it becomes an error.
//!
//! ```
//! let bytes = std::sync::Arc::new(b"Item;Price\nA;1,50\n".to_vec());
//! let files = [dda_snapshot::Input::new("a.csv", bytes)];
//! let schema = dda_snapshot::describe(&files, &Default::default(), &())?.unwrap();
//! assert_eq!(schema.columns[1].name, "price");
//! assert_eq!(schema.columns[1].kind, dda_snapshot::Type::Float);
//! # Ok::<(), dda_core::Error>(())
//! ```

#![warn(missing_docs)]

mod capture;
mod cell;
mod columns;
mod convert;
mod cursor;
mod encode;
mod expect;
mod files;
mod glimpse;
mod groups;
mod infer;
mod input;
mod levels;
mod lookup;
mod manifest;
mod names;
mod overlap;
mod parallel;
mod partition;
mod pseudonym;
mod read;
mod schema;
mod shuffle;
mod source;
mod stored;
mod synthetic;
mod values;

use dda_core::Progress;

pub use capture::{capture, describe, describe_by, store};
pub use cursor::{Cursor, Prefixed, ReadAt};
pub use expect::{Expectation, Expected};
pub use files::{Located, drift, locate, open_file, read_open_file, sha256, stamp};
pub use glimpse::Shown;
pub use input::Input;
pub use levels::{Levels, levels};
pub use lookup::{Found, words};
pub use manifest::{Manifest, RawFile, SourceManifest, Table};
pub use names::column_name;
pub use overlap::Overlap;
pub use pseudonym::Key;
pub use read::QueryColumn;
pub use schema::{Code, Column, Labels, Part, Rules, Schema, Type, Unit};
pub use shuffle::{Assignment, Shuffler};
pub use source::{Custodian, Format, Source, TypeName};
pub use synthetic::{SYNTHETIC_ROWS, SYNTHETIC_RULES, expected_schema, synthesize};
