//! Having git ignore data and bundles. The lines go in `info/exclude`, which changes none of the
//! user's files and holds on every branch and in every worktree.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use dda_core::Result;
use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;
use gix::glob::{Pattern, wildmatch};

use super::Repo;
use crate::Workdir;
use crate::folder::Folder;

const EXCLUDE: &str = "info/exclude";
const GITIGNORE: &str = ".gitignore";
const HEADING: &str = "# Data and bundles, added by dda";

impl Workdir {
    /// Has git ignore `files`, and whatever `globs` match, now or later. Those are `paths` of the
    /// config. Links in `files` are resolved.
    pub fn keep_data_out_of_git(&self, globs: &[&str], files: &[PathBuf]) -> Result<()> {
        let lines = globs.iter().filter_map(|glob| self.line_for(glob));
        Ignores::in_the(&self.repo.common, EXCLUDE)?.add(lines.collect())?;
        let mut by_top = BTreeMap::<_, Vec<_>>::new();
        for file in files {
            let top = file.ancestors().skip(1).find(|folder| folder.join(".git").exists());
            by_top.entry(top).or_default().push(file.as_path());
        }
        for (top, files) in by_top {
            let ours = &self.repo;
            // A repository apart from this one may be meant to hold the data.
            let is_kin = |other: &Repo| {
                other.top.starts_with(&ours.top)
                    || ours.top.starts_with(&other.top)
                    || other.common == ours.common
            };
            match top {
                Some(top) if top == ours.top => ours.ignore(&files)?,
                _ => {
                    let other = top.and_then(|top| Repo::around(top).ok()?).filter(is_kin);
                    other.iter().try_for_each(|other| other.ignore(&files))?;
                }
            }
        }
        Ok(())
    }

    /// Has whichever repository it lies in ignore `file`, which need not exist yet.
    pub fn keep_bundle_out_of_git(file: &Path) -> Result<()> {
        let repo = Repo::around(&file.with_file_name("")).ok().flatten();
        repo.iter().try_for_each(|repo| repo.ignore(&[file]))
    }

    /// The line that matches what `glob` does. There is none for one that leads outside the
    /// repository, or would hide the analysis itself: git's `*` matches folders too.
    fn line_for(&self, glob: &str) -> Option<String> {
        let is_wild = |name: &str| name.contains(['*', '?', '[']);
        let is_a_file = self.root().join(glob).is_file();
        let mut parts = Path::new(glob).components().peekable();
        let is_fixed =
            |part: &Component| is_a_file || !is_wild(&part.as_os_str().to_string_lossy());
        let mut fixed = self.root().to_owned();
        while let Some(part) = parts.next_if(is_fixed) {
            match part {
                Component::ParentDir => drop(fixed.pop()),
                part => fixed.push(part),
            }
            // A link to the file itself is left to `files`.
            if fixed.is_dir() {
                fixed = dunce::canonicalize(&fixed).ok()?;
            }
        }
        let wild: Vec<_> = parts.map(|part| part.as_os_str().to_string_lossy()).collect();
        let hides_folders = wild.last().is_none_or(|last| last.ends_with('*'));
        if hides_folders && (self.root().starts_with(&fixed) || wild.is_empty() && fixed.is_dir()) {
            return None;
        }
        let fixed = self.repo.name_of(&fixed)?;
        let fixed = fixed.split_terminator('/').map(|name| escaped(name, "\\ *?["));
        let names = fixed.chain(wild.iter().map(|name| escaped(name, "\\ ")));
        Some(names.map(|name| format!("/{name}")).collect())
    }
}

impl Repo {
    fn ignore(&self, files: &[&Path]) -> Result<()> {
        let exclude = Ignores::in_the(&self.common, EXCLUDE)?;
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for path in files.iter().filter_map(|file| self.name_of(file)) {
            let start = path.rfind('/').map_or(0, |slash| slash + 1);
            by_folder.entry(path[..start].to_owned()).or_default().push(path);
        }
        let line = |path: &str| format!("/{}", escaped(path, "\\ *?["));
        let mut excluded = Vec::new();
        for (folder, paths) in by_folder {
            // The nearest first, each with the length of its folder's name.
            let starts = folder.rmatch_indices('/').map(|(slash, _)| slash + 1).chain([0]);
            let read =
                |start| Ignores::in_the(&self.top, &format!("{}{GITIGNORE}", &folder[..start]));
            let own = starts.map(|start| Ok((start, read(start)?))).collect::<Result<Vec<_>>>()?;
            let mut brought_back = Vec::new();
            for path in paths {
                match own.iter().find_map(|(start, ignores)| ignores.ignore(&path[*start..])) {
                    // A line with `!` there outranks `info/exclude`.
                    Some(false) => brought_back.push(line(&path[folder.len()..])),
                    None if exclude.ignore(&path) != Some(true) => excluded.push(line(&path)),
                    _ => {}
                }
            }
            own[0].1.append(brought_back)?;
        }
        exclude.append(excluded)
    }
}

/// A file of lines that tell git what to ignore.
struct Ignores {
    folder: Folder,
    name: String,
    text: Vec<u8>,
    patterns: Vec<Pattern>,
}

impl Ignores {
    fn in_the(folder: &Path, name: &str) -> Result<Self> {
        let folder = Folder::at(folder.into());
        let text = folder.read(name)?.unwrap_or_default();
        let lines = text.lines().filter(|line| !line.starts_with(b"#"));
        let trimmed =
            lines.map(
                |line| if line.ends_with(b"\\ ") { line } else { line.trim_end_with(|c| c == ' ') },
            );
        let patterns = trimmed.filter_map(Pattern::from_bytes).collect();
        Ok(Self { folder, name: name.into(), text, patterns })
    }

    /// What the last line that matches `path` says, if one does.
    fn ignore(&self, path: &str) -> Option<bool> {
        let (name, mode) =
            (path.rfind('/').map(|slash| slash + 1), wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
        let matches = |pattern: &&Pattern| {
            pattern.matches_repo_relative_path(path.into(), name, None, Case::Sensitive, mode)
        };
        self.patterns.iter().rfind(matches).map(|pattern| !pattern.is_negative())
    }

    fn has(&self, line: &str) -> bool {
        self.text.lines().any(|known| known == line.as_bytes())
    }

    /// Those of `lines` that it lacks.
    fn add(&self, mut lines: Vec<String>) -> Result<()> {
        lines.retain(|line| !self.has(line));
        self.append(lines)
    }

    /// It appends, since the dda of another analysis may be doing the same.
    fn append(&self, mut lines: Vec<String>) -> Result<()> {
        lines.sort();
        lines.dedup();
        if lines.is_empty() {
            return Ok(());
        }
        let end = if self.text.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
        let heading = if self.has(HEADING) { String::new() } else { format!("{HEADING}\n") };
        let text = format!("{end}{heading}{}\n", lines.join("\n"));
        self.folder.append_or_make(&self.name, text.as_bytes())
    }
}

/// No line can hold a line break, or what was not UTF-8, so those become wildcards.
fn escaped(name: &str, special: &str) -> String {
    let escape = |c: char| match c {
        '\n' | '\r' => "?".into(),
        char::REPLACEMENT_CHARACTER => "*".into(),
        c if special.contains(c) => format!("\\{c}"),
        c => c.to_string(),
    };
    name.chars().map(escape).collect()
}
