//! The state of the shell that is being followed, and the record of what it touches.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use brush_parser::ast::FunctionBody;
use dda_core::Result;

use super::paths::{self, Links, MAX_PATH, WILDCARDS};
use super::reach::{Extent, Filter, Tree, Write};
use super::status::Status;
use super::syntax::{self, MAX_BYTES, MAX_NESTING};
use super::{Effects, UNKNOWN};
use crate::event::Act;

/// What a subshell gets a copy of.
#[derive(Clone, Default)]
pub struct Shell {
    pub cwd: PathBuf,
    /// The folder as `cd` spelt it, links and all.
    pub entered: PathBuf,
    /// Where the shell still is, after a `cd` to a folder that is not there.
    pub stayed: Option<PathBuf>,
    pub pushed: Vec<PathBuf>,
    /// Those that the command has set, each as a list. An empty list is unset.
    pub variables: HashMap<String, Rc<[String]>>,
    /// `$1` and on.
    pub positional: Option<Rc<[String]>>,
    pub functions: HashMap<String, Rc<FunctionBody>>,
    pub errexit: bool,
    pub pipefail: bool,
    /// Within a condition, where `set -e` does nothing.
    pub tested: bool,
    /// Just after `||`, where `$?` is not 0.
    pub after_failure: bool,
    /// It may have ended early with status 0.
    pub may_have_left: bool,
    /// The same of the function or the sourced file that it is in.
    pub may_have_returned: bool,
    /// Outside those, bash goes on after a `return`.
    pub can_return: bool,
}

#[derive(Default)]
pub struct Walker {
    pub effects: Effects,
    pub shell: Shell,
    /// The text on stdin, and that on stdout so far.
    pub input: String,
    pub output: String,
    /// The files whose contents are on stdin.
    pub fed: Vec<PathBuf>,
    /// The files whose contents are in variables.
    pub captured: Vec<PathBuf>,
    pub links: Links,
    /// What the command has put in files by now.
    pub texts: HashMap<PathBuf, String>,
    /// Each made-up path that stands for all that one `find` prints.
    pub selections: HashMap<PathBuf, Tree>,
    written: HashSet<PathBuf>,
    pub steps: usize,
    pub bytes: usize,
    depth: usize,
}

impl Walker {
    pub fn new(cwd: &Path, home: Option<&Path>) -> Self {
        let home = home.map(|home| paths::resolve(home, cwd, None));
        let cwd = paths::follow(cwd, &Links::new());
        Self { effects: Effects { cwd, home, ..Effects::default() }, ..Self::default() }
    }

    pub fn acts(mut self, acts: &[Act]) -> Result<Effects> {
        let home = self.effects.home.clone();
        let word = |path: &Path| paths::with_home(path, home.as_deref()).display().to_string();
        for act in acts {
            self.shell = Shell { cwd: self.effects.cwd.clone(), ..Shell::default() };
            match act {
                Act::Shell { command, cwd } => {
                    if let Some(cwd) = cwd {
                        self.shell.cwd = self.locate(&word(cwd));
                    }
                    let status = self.subshell(|walker| walker.script(command))?;
                    for call in status.proven.into_iter().filter(|_| !status.fails) {
                        self.effects.dda_calls[call].status_shows = true;
                    }
                }
                Act::Code(code) => self.code(code, None),
                Act::Read(path) => self.read(&word(path)),
                Act::Search { path, glob } => {
                    let mut filter = Filter { skips_ignored: true, ..Filter::default() };
                    filter.glob("!.git");
                    glob.iter().for_each(|glob| filter.glob(glob));
                    self.read_below(&word(path), &filter);
                }
                Act::Write(path) => self.write(&word(path)),
                Act::Web(address) => self.fetch(address),
                Act::Send | Act::Delegate => {}
            }
        }
        Ok(self.effects)
    }

    /// Counts a level of scripts, functions or wrappers within one another.
    pub fn deeper<T>(&mut self, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_NESTING {
            return Err(syntax::too_deep());
        }
        self.step()?;
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> Result<Status>) -> Result<Status> {
        let outer = self.shell.clone();
        self.shell.may_have_left = false;
        let status = self.returning(walk);
        let left = mem::replace(&mut self.shell, outer).may_have_left;
        Ok(if left { status.map(|_| Status::default())? } else { status? })
    }

    /// Walks a function, or a sourced file.
    pub fn called(&mut self, walk: impl FnOnce(&mut Self) -> Result<Status>) -> Result<Status> {
        let outer = mem::replace(&mut self.shell.can_return, true);
        let status = self.returning(walk);
        self.shell.can_return = outer;
        status
    }

    /// Walks what a `return` would end.
    fn returning(&mut self, walk: impl FnOnce(&mut Self) -> Result<Status>) -> Result<Status> {
        let outer = mem::take(&mut self.shell.may_have_returned);
        let status = walk(self);
        let returned = mem::replace(&mut self.shell.may_have_returned, outer);
        status.map(|status| if returned { Status::default() } else { status.of_child() })
    }

    /// Also gives what was printed meanwhile.
    pub fn capture<T>(&mut self, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, String)> {
        let outer = mem::take(&mut self.output);
        let result = walk(self);
        let printed = mem::replace(&mut self.output, outer);
        Ok((result?, printed))
    }

    pub fn print(&mut self, text: &str) {
        let fits = self.output.len() + text.len() <= MAX_BYTES;
        self.output.push_str(if fits { text } else { UNKNOWN });
    }

    pub fn set(&mut self, name: &str, values: Vec<String>) {
        self.shell.variables.insert(name.into(), values.into());
    }

    pub fn absolute(&self, word: &str) -> PathBuf {
        if word.len() > MAX_PATH {
            Path::new("/").join(UNKNOWN)
        } else if word.starts_with(UNKNOWN) {
            Path::new("/").join(word)
        } else if let ([b'/', drive, b'/', ..], true) = (word.as_bytes(), cfg!(windows)) {
            // Git Bash's name for a drive.
            format!("{}:{}", char::from(*drive), &word[2..]).into()
        } else {
            self.shell.cwd.join(word)
        }
    }

    pub fn locate(&self, word: &str) -> PathBuf {
        paths::follow(&self.absolute(word), &self.links)
    }

    /// Like `locate`, but a link at the end is meant itself, as `rm` means it.
    pub fn entry(&self, word: &str) -> PathBuf {
        let path = self.absolute(word);
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !word.ends_with('/') && !word.ends_with("/.") => {
                paths::follow(folder, &self.links).join(name)
            }
            _ => self.locate(word),
        }
    }

    pub fn is_folder(&self, word: &str) -> bool {
        let path = self.locate(word);
        let made = |write: &Write| matches!(write.extent, Extent::Folder) && write.path == path;
        word.ends_with('/') || path.is_dir() || self.effects.changes.iter().any(made)
    }

    /// A word that names no file, now or by then, is no read.
    pub fn read(&mut self, word: &str) {
        if word.is_empty() || word.contains('\n') {
            return;
        }
        let file = self.locate(word);
        if let Some(tree) = self.selections.get(&file) {
            self.effects.trees.push(tree.clone());
        } else if file.is_file() || self.written.contains(&file) {
            if self.absolute(word) != file {
                self.effects.read_links.push((self.entry(word), file.clone()));
            }
            self.effects.reads.push(file);
        }
    }

    pub fn read_all(&mut self, words: &[&str]) {
        words.iter().for_each(|word| self.read(word));
    }

    /// For programs that expand globs themselves.
    pub fn read_matching(&mut self, word: &str) {
        self.read(word);
        if word.contains(WILDCARDS) && word.len() < MAX_PATH {
            for file in paths::expand(word, &self.shell.cwd) {
                self.read(&file.to_string_lossy());
            }
        }
    }

    pub fn read_below(&mut self, word: &str, filter: &Filter) {
        let root = self.locate(word);
        if root.is_dir() && !word.is_empty() {
            self.effects.trees.push(Tree { root, filter: filter.clone() });
        } else {
            self.read(word);
        }
    }

    /// The files and folders that have been read since there were this many of each.
    pub fn read_since(&self, (files, trees): (usize, usize)) -> Vec<PathBuf> {
        let roots = self.effects.trees[trees..].iter().map(|tree| &tree.root);
        self.effects.reads[files..].iter().chain(roots).cloned().collect()
    }

    pub fn reads_so_far(&self) -> (usize, usize) {
        (self.effects.reads.len(), self.effects.trees.len())
    }

    pub fn write(&mut self, word: &str) {
        self.change(word, Extent::Itself);
    }

    pub fn remove(&mut self, word: &str) {
        if !word.is_empty() {
            self.record(self.entry(word), Extent::all());
        }
    }

    pub fn change(&mut self, word: &str, extent: Extent) {
        let path = self.absolute(word);
        let is_device = (path.starts_with("/dev") && !path.starts_with("/dev/shm"))
            || path.starts_with("/proc/self/fd");
        if !is_device && !word.is_empty() && word != "-" {
            self.record(self.locate(word), extent);
        }
    }

    pub fn record(&mut self, path: PathBuf, extent: Extent) {
        let write = match self.selections.get(&path).cloned() {
            Some(Tree { root, filter }) => Write { path: root, extent: Extent::Below(filter) },
            None => Write { path, extent },
        };
        if matches!(write.extent, Extent::Itself) {
            self.written.insert(write.path.clone());
        }
        self.effects.changes.push(write);
        let calls = self.effects.dda_calls.iter_mut().rev();
        calls.take_while(|call| !call.writes_follow).for_each(|call| call.writes_follow = true);
    }
}
