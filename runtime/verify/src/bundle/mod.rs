//! One file that holds an analysis whole, for a reviewer with no git or network.

pub mod data;
pub mod open;
pub mod reader;
pub mod statement;

use std::io::Read;

use serde::{Deserialize, Serialize};

pub use open::Bundle;

/// The entry that holds the [`Label`].
pub const LABEL: &str = "dda-bundle.json";
/// The entry that holds the journal.
pub const JOURNAL: &str = "journal.jsonl";
/// The entry that holds the in-toto [`statement`](mod@statement).
pub const STATEMENT: &str = "statement.intoto.json";
/// The folder of the committed objects, each named by its digest.
pub const OBJECTS: &str = "objects/";
/// The same for what is not committed, such as data.
pub const STORE: &str = "store/";
pub(crate) const AFRESH: &str = "ask the analyst for the bundle again";
/// The most entries that a bundle may have.
pub const MAX_ENTRIES: usize = 1_000_000;
/// The most that one entry may unpack to.
pub const MAX_ENTRY_BYTES: u64 = 1 << 30;
/// No entry may unpack to more than this many times its packed size. One that would is not compressed.
pub const MAX_RATIO: u64 = 100;

/// Whether `zip` is a bundle with snapshots, even one that was zipped again inside a folder.
pub fn holds_data(zip: &[u8]) -> bool {
    let Ok(mut zip) = zip::ZipArchive::new(std::io::Cursor::new(zip)) else { return false };
    (0..zip.len()).any(|index| {
        let entry =
            zip.by_index(index).ok().filter(|entry| entry.name_raw().ends_with(LABEL.as_bytes()));
        let label = entry.map(|entry| serde_json::from_reader::<_, Label>(entry.take(1 << 10)));
        label.is_some_and(|label| label.is_ok_and(|label| label.data))
    })
}

/// What a bundle says of itself.
#[derive(Serialize, Deserialize)]
pub struct Label {
    /// The version of what it stores.
    pub format: u32,
    /// Whether it holds the snapshots.
    pub data: bool,
}
