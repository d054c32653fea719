//! One file that holds an analysis whole, for a reviewer with no git, compiler or network.

mod export;
mod reader;
mod statement;
mod unpack;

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

#[derive(Serialize, Deserialize)]
struct Label {
    format: u32,
    /// Whether it holds the snapshots.
    data: bool,
}
