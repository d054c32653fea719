//! One file that holds an analysis whole, for a reviewer with no git or network.

pub mod open;
pub mod reader;
pub mod statement;

pub use open::Bundle;

use std::io::Read;

use serde::{Deserialize, Serialize};

pub const LABEL: &str = "dda-bundle.json";
pub const JOURNAL: &str = "journal.jsonl";
pub const STATEMENT: &str = "statement.intoto.json";
pub const OBJECTS: &str = "objects/";
pub const STORE: &str = "store/";
pub const AFRESH: &str = "ask the analyst for the bundle again";
pub const MAX_ENTRIES: usize = 1_000_000;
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

#[derive(Serialize, Deserialize)]
pub struct Label {
    pub format: u32,
    /// Whether it holds the snapshots.
    pub data: bool,
}
