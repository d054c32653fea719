//! What a tool call would do, worked out without running any of it.
//!
//! Shell commands are parsed and walked with their folder, variables and links. Every branch is
//! taken. What only running could tell, such as a program's output, is unknown, and matches no file.

mod code;
mod command;
mod lifted;
mod options;
mod paths;
mod programs;
mod reach;
mod status;
mod syntax;
mod walk;
mod walker;
mod words;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use dda_core::{Error, Result};

use crate::event::{Act, Call};
pub(crate) use options::{Options, among};
pub(crate) use paths::FilePattern;
pub use paths::resolve;
pub(crate) use reach::{Extent, Tree, Write};
use walker::Walker;

/// Stands for text that only running the command could tell.
pub(crate) const UNKNOWN: &str = "\u{fffd}";

/// Room for the deepest recursion that the limits in `syntax` let through. Few pages are touched.
const STACK: usize = 128 << 20;
/// The parser backtracks, and no limit on size rules out every slow input.
const DEADLINE: Duration = Duration::from_secs(5);

/// What one tool call would read, write, run and fetch.
#[derive(Debug, Default)]
pub struct Effects {
    pub(crate) cwd: PathBuf,
    pub(crate) home: Option<PathBuf>,
    reads: Vec<PathBuf>,
    /// A link that is read through, with its target: a source's glob may match only the link.
    read_links: Vec<(PathBuf, PathBuf)>,
    pub(crate) trees: Vec<Tree>,
    pub(crate) changes: Vec<Write>,
    dda_calls: Vec<DdaCall>,
    /// Addresses and queries.
    pub(crate) fetches: Vec<String>,
    pub(crate) programs: Vec<Program>,
    pub(crate) git_changes: Vec<GitChange>,
    /// Variables that say where dda keeps its state, as exported or as given to dda. `None` is unset.
    pub(crate) settings: Vec<(&'static str, Option<PathBuf>)>,
}

/// One use of dda within a command.
#[derive(Clone, Debug, PartialEq)]
pub struct DdaCall {
    /// Empty if there is none, as in `dda --version`.
    pub subcommand: String,
    /// Those after the subcommand, without `--json`, `--workdir` and `--wait`.
    pub arguments: Vec<String>,
    /// Its `--workdir`, or else the folder that it runs in.
    pub folder: PathBuf,
    /// If the whole command succeeds, this call ran and succeeded.
    pub status_shows: bool,
    /// A later part of the same command writes a file.
    pub writes_follow: bool,
}

impl DdaCall {
    pub(crate) fn asks_for_help(&self) -> bool {
        let mut flags = self.arguments.iter().take_while(|word| *word != "--");
        matches!(self.subcommand.as_str(), "" | "help")
            || flags.any(|word| word == "--help" || word == "-h")
    }
}

#[derive(Debug)]
pub(crate) struct Program {
    pub name: String,
    pub arguments: Vec<String>,
    pub cwd: PathBuf,
    /// The text on its stdin, as far as it is known.
    pub input: String,
    /// Files whose contents reach it through a pipe, a redirect or a substitution.
    pub fed: Vec<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct GitChange {
    pub subcommand: String,
    pub folder: PathBuf,
    /// It would overwrite or delete something under `refs/dda`, here or on a remote.
    pub rewrites_refs: bool,
}

impl Effects {
    /// The files whose contents would be read, one by one.
    pub fn reads(&self) -> Vec<&Path> {
        distinct(self.reads.iter().map(PathBuf::as_path).collect())
    }

    /// What would be created, changed, moved or removed. A folder stands for what is below it.
    pub fn writes(&self) -> Vec<&Path> {
        distinct(self.changes.iter().map(|write| write.path.as_path()).collect())
    }

    /// The files of this absolute file or glob that would be read, also by way of a folder above.
    pub fn reads_of(&self, pattern: &Path) -> Vec<PathBuf> {
        let pattern = FilePattern::new(pattern);
        let named = self.reads.iter().filter(|file| pattern.matches(file));
        let linked = self.read_links.iter().filter(|(link, _)| pattern.matches(link));
        let mut files: Vec<_> = named.chain(linked.map(|(_, file)| file)).cloned().collect();
        if self.trees.iter().any(|tree| pattern.may_be_below(&tree.root)) {
            let searched = |file: &PathBuf| self.trees.iter().any(|tree| tree.holds(file));
            files.extend(pattern.files().into_iter().filter(searched));
        }
        distinct(files)
    }

    /// In the order that they would run.
    pub fn dda_calls(&self) -> &[DdaCall] {
        &self.dda_calls
    }
}

fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items.dedup();
    items
}

/// Fails only if a shell command cannot be parsed, or passes a limit on size, nesting or time.
pub fn of(call: &Call, cwd: &Path, home: Option<&Path>) -> Result<Effects> {
    if !call.acts.iter().any(|act| matches!(act, Act::Shell { .. } | Act::Code(_))) {
        return Walker::new(cwd, home).acts(&call.acts);
    }
    let (acts, cwd, home) = (call.acts.clone(), cwd.to_owned(), home.map(Path::to_owned));
    let (sender, receiver) = mpsc::channel();
    let walk = move || sender.send(Walker::new(&cwd, home.as_deref()).acts(&acts)).is_ok();
    thread::Builder::new().stack_size(STACK).spawn(walk).map_err(|error| {
        Error::input(format!("cannot start a thread: {error}"), "run the command again")
    })?;
    receiver.recv_timeout(DEADLINE).unwrap_or_else(|error| match error {
        RecvTimeoutError::Timeout => {
            Err(syntax::too_much(format!("takes over {} seconds to read", DEADLINE.as_secs())))
        }
        RecvTimeoutError::Disconnected => Err(syntax::unparsed("the parser failed")),
    })
}
