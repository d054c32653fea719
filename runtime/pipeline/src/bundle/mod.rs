//! One file that holds an analysis whole, for a reviewer with no git or network.

mod export;
mod reader;
mod statement;
mod unpack;

use std::io::Read;

use serde::{Deserialize, Serialize};

pub use export::{Exported, Leaving, export};
pub use unpack::Unpacked;

const LABEL: &str = "dda-bundle.json";
const JOURNAL: &str = "journal.jsonl";
const STATEMENT: &str = "statement.intoto.json";
const OBJECTS: &str = "objects/";
const STORE: &str = "store/";

const AFRESH: &str = "ask the analyst for the bundle again";

const MAX_ENTRIES: usize = 1_000_000;
const MAX_ENTRY_BYTES: u64 = 1 << 30;
/// No entry may unpack to more than this many times its packed size. One that would is not compressed.
const MAX_RATIO: u64 = 100;

/// Whether `zip` is a bundle with snapshots, even one that was zipped again inside a folder.
pub(crate) fn holds_data(zip: &[u8]) -> bool {
    let Ok(mut zip) = zip::ZipArchive::new(std::io::Cursor::new(zip)) else { return false };
    (0..zip.len()).any(|index| {
        let entry =
            zip.by_index(index).ok().filter(|entry| entry.name_raw().ends_with(LABEL.as_bytes()));
        let label = entry.map(|entry| serde_json::from_reader::<_, Label>(entry.take(1 << 10)));
        label.is_some_and(|label| label.is_ok_and(|label| label.data))
    })
}

#[derive(Serialize, Deserialize)]
struct Label {
    format: u32,
    /// Whether it holds the snapshots.
    data: bool,
}
