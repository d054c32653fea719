use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{ChunkSource, Hashed, Job, Outcome, Result};

/// Builds and loads modules. A trait, so that its users compile without Cranelift.
pub trait Kernel: Sync {
    /// What a run records of it.
    fn version(&self) -> KernelVersion;

    /// False for a browser's engine, on which a guest meets no limit on fuel or memory.
    fn counts_fuel(&self) -> bool {
        true
    }

    /// Turns a variant's source into a module. `shown_as` is the user's name for the main file.
    fn build(&self, source: &Source, shown_as: &str) -> Result<Built>;

    /// Compiles a module, or takes it from the cache.
    ///
    /// # Errors
    /// If it is no WASI command, or imports what the sandbox does not offer.
    fn load(&self, module: &Hashed) -> Result<Box<dyn Program>>;

    /// A guess of how long [`Kernel::load`] would have to compile for.
    fn seconds_to_compile(&self, _module: &Hashed) -> u64 {
        0
    }

    /// The same as `load`, with some set-up that pays when the program is to run many times.
    fn load_for_many(&self, module: &Hashed) -> Result<Box<dyn Program>>;

    /// From now on Ctrl-C aborts runs, and no longer ends the process. Until a run starts there is
    /// nothing to record, so it is called only then.
    fn catch_interrupts(&self);

    /// Whether Ctrl-C has been caught.
    fn was_interrupted(&self) -> bool;
}

/// A loaded module, ready to run any number of jobs on any number of threads.
pub trait Program: Send + Sync {
    /// The one function behind running and verifying.
    fn run(&self, job: &Job, chunks: Arc<dyn ChunkSource>) -> Outcome;
}

/// What a replay has to know of the kernel that made a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelVersion {
    /// Fuel is comparable only within one version of wasmtime.
    pub wasmtime: String,
    /// The version of everything that a guest can observe.
    pub behaviour: u32,
}

/// What a variant is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    /// Interpreted by the SQL engine.
    Sql,
    /// Interpreted by the Python engine.
    Python,
    /// A Jupyter notebook without its outputs, interpreted by the Python engine.
    Notebook,
    /// Compiled to a module.
    Rust,
    /// WebAssembly text.
    Wat,
    /// A ready module, with no source to read.
    Wasm,
}

impl Language {
    /// Every one.
    pub const ALL: [Self; 6] =
        [Self::Sql, Self::Python, Self::Notebook, Self::Rust, Self::Wat, Self::Wasm];
    /// The name of each engine.
    pub const ENGINES: [&str; 2] = ["sql", "python"];

    /// Without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Sql => "sql",
            Self::Python => "py",
            Self::Notebook => "ipynb",
            Self::Rust => "rs",
            Self::Wat => "wat",
            Self::Wasm => "wasm",
        }
    }

    /// The name of the engine that interprets it, if it is not built into a module of its own.
    pub fn engine(self) -> Option<&'static str> {
        match self {
            Self::Sql => Some("sql"),
            Self::Python | Self::Notebook => Some("python"),
            Self::Rust | Self::Wat | Self::Wasm => None,
        }
    }

    /// By the extension, in any case of letters.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL.into_iter().find(|language| extension.eq_ignore_ascii_case(language.extension()))
    }

    /// The main file has one name, so neither a module nor a guest depends on what it was called.
    pub fn main_file(self) -> String {
        format!("main.{}", self.extension())
    }
}

/// A variant's files: [`Language::main_file`], and shared code under `lib/`.
#[derive(Clone, Debug)]
pub struct Source {
    /// That of the main file.
    pub language: Language,
    /// By the name that the guest sees under `/variant`.
    pub files: BTreeMap<String, Hashed>,
}

impl Source {
    /// The main file's bytes; empty if it has none.
    pub fn main(&self) -> &[u8] {
        self.files.get(&self.language.main_file()).map_or(&[], Hashed::bytes)
    }
}

/// What a source was made into.
#[derive(Clone, Debug)]
pub struct Built {
    /// A WASI command.
    pub module: Hashed,
    /// The versions of the compiler and the SDK, if they were used.
    pub compiler: Option<String>,
}
