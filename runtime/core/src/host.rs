use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Built, Chunk, ChunkSource, Digest, Error, Hashed, Kernel, Language, Result, Source, Store,
};

/// What the steps of an analysis need from the machine that they run on.
#[derive(Clone)]
pub struct Host {
    /// Builds and runs modules.
    pub kernel: Arc<dyn Kernel + Send>,
    /// Those that are installed.
    pub engines: Arc<dyn Engines>,
    /// Hears what is going on.
    pub progress: Arc<dyn Progress + Send>,
}

/// Hears what a long step is doing. `()` ignores it.
pub trait Progress: Sync {
    /// As [`Progress::doing`], for a wait that is long enough to be told where there is no terminal.
    fn announce(&self, what: &str) {
        self.doing(what);
    }

    /// A new part of the step begins.
    fn doing(&self, _what: &str) {}
    /// What it is doing has this many bytes to go through.
    fn begin(&self, _total: u64) {}
    /// That many more bytes are done.
    fn advance(&self, _bytes: u64) {}
    /// The replay of this run begins, or has ended.
    fn replay(&self, _run: &str, _has_ended: bool) {}
}

impl Progress for () {}

/// The installed engines. As a source, it has the objects that they name.
pub trait Engines: Store {
    /// The manifest of the engine for `language`.
    ///
    /// # Errors
    /// If none is installed. The remedy is the command that installs it.
    fn installed(&self, language: Language) -> Result<Hashed>;

    /// The same, for new work.
    ///
    /// # Errors
    /// Also if another version of dda made it, as it may give values that this one has corrected.
    fn current(&self, language: Language) -> Result<Hashed>;

    /// # Errors
    /// If the installed one says that this dda made it, and is not what this dda makes everywhere.
    fn require_genuine(&self, language: Language) -> Result<()>;

    /// The module of this very source, if it came built with dda.
    fn prebuilt(&self, source: &Source) -> Option<Built>;

    /// Keeps one copy of `engine` for this user, where no upgrade or clearing of the cache reaches.
    fn keep(&self, engine: &Engine, from: &dyn ChunkSource) -> Result<()>;

    /// The wheels of these Python requirements and of what they need. They are fetched only once.
    fn wheels(&self, requirements: &[String], progress: &dyn Progress) -> Result<Vec<Wheel>>;

    /// What `make` gives for `key`, which has to be the same every time. It may be an earlier copy.
    fn cached(&self, key: Digest, make: &dyn Fn() -> Result<Hashed>) -> Result<Hashed>;
}

/// A Python package.
#[derive(Clone, Debug)]
pub struct Wheel {
    /// The name of its file, which has its version.
    pub name: String,
    /// The zip archive.
    pub file: Hashed,
}

/// The manifest of a module that interprets `/variant/`. An engine's digest is that of this, as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Engine {
    /// What it is, for people.
    pub about: String,
    /// Stands for what it was made from, unless it came ready-made.
    pub recipe: Option<Digest>,
    /// The WASI command.
    pub module: Digest,
    /// Mounted read-only in each of its runs, by path without the leading slash.
    pub files: BTreeMap<String, Vec<Chunk>>,
}

impl Engine {
    /// Reads a stored manifest.
    pub fn parse(object: &Hashed) -> Result<Self> {
        serde_json::from_slice(object.bytes()).map_err(|error| {
            Error::input(
                "the list of an engine's files is not in a form that this dda knows",
                "install the dda that made it, or a newer one",
            )
            .with_detail(error.to_string())
        })
    }

    /// The manifest as it is stored.
    pub fn to_object(&self) -> Hashed {
        Hashed::new(serde_json::to_vec(self).expect("a manifest has only text keys"))
    }

    /// Which of its [`objects`](Self::objects) are among `read`: a hexadecimal digit for each four.
    pub fn pieces(&self, read: &BTreeSet<Digest>) -> String {
        let bits: Vec<_> = self.objects().map(|object| u32::from(read.contains(&object))).collect();
        let digit =
            |four: &[u32]| char::from_digit((0..).zip(four).map(|(at, bit)| bit << at).sum(), 16);
        bits.chunks(4).filter_map(digit).collect()
    }

    /// The objects that such a text stands for. What it does not rule out is among them.
    pub fn objects_in(&self, pieces: &str) -> impl Iterator<Item = Digest> {
        let digit = |at: usize| char::from(*pieces.as_bytes().get(at / 4)?).to_digit(16);
        let is_read = move |at: usize| digit(at).is_none_or(|digit| digit >> (at % 4) & 1 == 1);
        self.objects().enumerate().filter(move |(at, _)| is_read(*at)).map(|(_, object)| object)
    }

    /// Its module, and the chunks of its files.
    pub fn objects(&self) -> impl Iterator<Item = Digest> {
        [self.module].into_iter().chain(self.files.values().flatten().map(|chunk| chunk.digest))
    }
}
