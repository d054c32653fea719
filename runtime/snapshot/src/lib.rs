//! Turns source files into an immutable snapshot: the raw bytes and typed columns, as chunks named
//! by their SHA-256, and a manifest that lists them.
//!
//! A table is read twice, streaming and on all cores: once to find types that fit every row, and
//! once to convert. Apart from [`levels`], nothing here returns a value from the data, and no
//! message or note quotes one.
//!
//! ```
//! # let scratch = tempfile::tempdir().unwrap();
//! # let folder = scratch.path();
//! std::fs::write(folder.join("a.csv"), "Item;Price\nA;1,50\n").unwrap();
//! let files = dda_snapshot::locate(folder, &["a.csv".into()])?.unwrap();
//! let schema = dda_snapshot::describe(&files, &Default::default(), &())?.unwrap();
//! assert_eq!(schema.columns[1].name, "price");
//! assert_eq!(schema.columns[1].kind, dda_snapshot::Type::Float);
//! # Ok::<(), dda_core::Error>(())
//! ```

mod capture;
mod cell;
mod convert;
mod drift;
mod encode;
mod expect;
mod groups;
mod infer;
mod levels;
mod locate;
mod lookup;
mod manifest;
mod names;
mod parallel;
mod partition;
mod pseudonym;
mod raw;
mod read;
mod schema;
mod source;
mod twin;
mod values;

use dda_core::Progress;

pub use capture::{capture, describe, describe_by, store};
pub use drift::{drift, stamp};
pub use expect::{Expectation, Expected};
pub use levels::{Levels, levels};
pub use locate::{Located, locate};
pub use lookup::{Found, words};
pub use manifest::{Manifest, RawFile, SourceManifest, Table};
pub use names::column_name;
pub use pseudonym::Key;
pub use raw::{restore, sha256};
pub use schema::{Column, Part, Rules, Schema, Type, Unit};
pub use source::{Format, Source, TypeName};
pub use twin::{TWIN, expected_schema, twin};
