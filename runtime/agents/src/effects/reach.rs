//! What a recursive program reaches. It is asked about one file at a time, so no tree is walked.

use std::fs;
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::paths::work_tree;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// If there are any, a file must match one.
    pub include: Vec<String>,
    /// Like `include`, but a folder above the file may match in its place.
    pub include_folders: Vec<String>,
    pub exclude: Vec<String>,
    pub max_depth: Option<usize>,
    pub skips_hidden: bool,
    pub skips_ignored: bool,
    pub only_ignored: bool,
}

impl Filter {
    /// Adds a glob as ripgrep takes it: `!` excludes, and `{a,b}` gives a choice.
    pub fn glob(&mut self, glob: &str) {
        let (list, glob) = match glob.strip_prefix('!') {
            Some(glob) => (&mut self.exclude, glob),
            None => (&mut self.include, glob),
        };
        let choice = glob.split_once('{').and_then(|(a, rest)| Some((a, rest.split_once('}')?)));
        match choice {
            Some((before, (choices, after))) => {
                list.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
            }
            None => list.push(glob.into()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Tree {
    pub root: PathBuf,
    pub filter: Filter,
}

impl Tree {
    pub fn holds(&self, file: &Path) -> bool {
        file.strip_prefix(&self.root).is_ok_and(|below| self.filter.admits(below, file))
    }
}

impl Filter {
    fn admits(&self, below: &Path, file: &Path) -> bool {
        let steps = || below.ancestors().filter(|step| step.file_name().is_some());
        let on_the_way = |glob: &String| steps().any(|step| matches(glob, step));
        let included = (self.include.is_empty() && self.include_folders.is_empty())
            || self.include.iter().any(|glob| matches(glob, below) || matches(glob, file))
            || self.include_folders.iter().any(on_the_way);
        let hidden = below.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        // A glob that names a file overrides an ignore rule for the file, and not for its folder.
        let mut ignorable =
            file.ancestors().take(steps().count()).skip(usize::from(!self.include.is_empty()));
        included
            && !self.exclude.iter().any(on_the_way)
            && self.max_depth.is_none_or(|depth| steps().count() <= depth)
            && !(self.skips_hidden && hidden)
            && !(self.skips_ignored && ignorable.any(is_ignored))
            && (!self.only_ignored || file.ancestors().any(is_ignored))
    }
}

/// A glob with a slash is held against the path, and any other against the last name.
fn matches(glob: &str, path: &Path) -> bool {
    let glob = glob.trim_end_matches('/');
    let Ok(pattern) = Pattern::new(glob.trim_start_matches("./")) else { return false };
    if glob.contains('/') {
        [Path::new(""), Path::new("."), Path::new("/")]
            .iter()
            .any(|start| pattern.matches_path(&start.join(path)))
    } else {
        path.file_name().is_some_and(|name| pattern.matches(&name.to_string_lossy()))
    }
}

/// The last matching rule of the nearest `.gitignore` decides.
fn is_ignored(path: &Path) -> bool {
    let Some(top) = path.parent().and_then(work_tree) else {
        return false;
    };
    let verdict = |folder: &Path| {
        let below = path.strip_prefix(folder).ok()?;
        let file = Some(folder.join(".gitignore")).filter(|file| file.is_file())?;
        fs::read_to_string(file).ok()?.lines().rev().find_map(|rule| {
            let glob = rule.strip_prefix('!').unwrap_or(rule).trim_end();
            matches(glob, below).then(|| !rule.starts_with('!'))
        })
    };
    let mut folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    folders.find_map(verdict).unwrap_or(false)
}

#[derive(Clone, Debug)]
pub enum Extent {
    /// It is created or changed.
    Itself,
    /// A folder is made, if it is not there.
    Folder,
    /// Only its mode changes, or git puts back what it holds of it now.
    Kept,
    /// It is removed or changed, with what the filter admits below it.
    Below(Filter),
    /// It gets a copy of this folder's contents.
    CopyOf(PathBuf),
}

impl Extent {
    pub fn all() -> Self {
        Self::Below(Filter::default())
    }
}

#[derive(Debug)]
pub struct Write {
    pub path: PathBuf,
    pub extent: Extent,
}

impl Write {
    /// Whether it alters this file, or anything in this folder.
    pub fn alters(&self, guarded: &Path) -> bool {
        match (&self.extent, guarded.strip_prefix(&self.path)) {
            (Extent::Folder | Extent::Kept, _) => false,
            _ if self.path.starts_with(guarded) => true,
            (Extent::Below(filter), Ok(below)) => filter.admits(below, guarded) && guarded.exists(),
            (Extent::CopyOf(folder), Ok(below)) => folder.join(below).exists(),
            _ => false,
        }
    }

    pub fn may_create(&self) -> bool {
        matches!(self.extent, Extent::Itself | Extent::CopyOf(_))
    }
}
