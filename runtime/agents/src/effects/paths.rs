//! Paths as the kernel would resolve them, and globs that never walk far.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;
/// The entries of folders that one glob looks at.
const MAX_ENTRIES: usize = 4096;
pub const MAX_PATH: usize = 4096;

pub const WILDCARDS: [char; 3] = ['*', '?', '['];
const LIKE_A_SHELL: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// Links that the command would have made by now, each with its target.
pub type Links = HashMap<PathBuf, PathBuf>;

/// The absolute path, with `~`, `..` and links resolved, also where its tail does not exist yet.
pub fn resolve(path: &Path, cwd: &Path, home: Option<&Path>) -> PathBuf {
    follow(&cwd.join(with_home(path, home)), &Links::new())
}

pub fn with_home(path: &Path, home: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

pub fn follow(path: &Path, links: &Links) -> PathBuf {
    let mut resolved = PathBuf::from("/");
    descend(&mut resolved, path, links, &mut 0);
    // These take a name in any case, and tell how it is spelt on the disk.
    let mut known = resolved.ancestors().filter(|_| cfg!(any(windows, target_os = "macos")));
    let on_disk = |it| {
        Some(
            dunce::canonicalize(it)
                .ok()?
                .join(resolved.strip_prefix(it).ok()?)
                .components()
                .collect(),
        )
    };
    known.find_map(on_disk).unwrap_or(resolved.clone())
}

/// The top of the git work tree that `folder` is in.
pub fn work_tree(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// With `..` taken as `cd` takes it: before any link is followed.
pub fn as_spelt(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut spelt, component| {
        match component {
            Component::ParentDir => _ = spelt.pop(),
            _ => spelt.push(component),
        }
        spelt
    })
}

fn descend(resolved: &mut PathBuf, path: &Path, links: &Links, followed: &mut usize) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            Component::RootDir | Component::Prefix(_) => resolved.push(component),
            Component::Normal(name) => {
                resolved.push(name);
                if *followed < MAX_LINKS
                    && resolved.as_os_str().len() < MAX_PATH
                    && let Some(target) =
                        links.get(resolved).cloned().or_else(|| resolved.read_link().ok())
                {
                    *followed += 1;
                    resolved.pop();
                    descend(resolved, &target, links, followed);
                }
            }
        }
    }
}

/// What `pattern` matches from `folder`, sorted, and spelt as the pattern spells it.
pub fn expand(pattern: &str, folder: &Path) -> Vec<PathBuf> {
    let mut budget = MAX_ENTRIES;
    let mut entries = |below: &Path| -> Vec<fs::DirEntry> {
        let listing = fs::read_dir(folder.join(below)).into_iter().flatten().flatten();
        let listed: Vec<_> = listing.take(budget).collect();
        budget -= listed.len();
        listed
    };
    let mut found = vec![PathBuf::from(if pattern.starts_with('/') { "/" } else { "" })];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        if part == "**" {
            let mut next = 0;
            while let Some(below) = found.get(next).cloned() {
                let folders = entries(&below).into_iter().filter(|entry| {
                    entry.file_type().is_ok_and(|kind| kind.is_dir())
                        && !entry.file_name().as_encoded_bytes().starts_with(b".")
                });
                found.extend(folders.map(|entry| below.join(entry.file_name())));
                next += 1;
            }
        } else if let Some(names) = Pattern::new(part).ok().filter(|_| part.contains(WILDCARDS)) {
            let matching = |below: &PathBuf| -> Vec<PathBuf> {
                let all = entries(below).into_iter().map(|entry| entry.file_name());
                all.filter(|name| names.matches_with(&name.to_string_lossy(), LIKE_A_SHELL))
                    .map(|name| below.join(name))
                    .collect()
            };
            found = found.iter().flat_map(matching).collect();
        } else {
            found.iter_mut().for_each(|path| path.push(part));
        }
    }
    found.retain(|path| match folder.join(path) {
        path if pattern.ends_with('/') => path.is_dir(),
        path => path.symlink_metadata().is_ok(),
    });
    found.sort();
    found
}

/// An absolute file or glob. What exists under its very name, like `sales [final].csv`, is no glob.
pub struct FilePattern {
    base: PathBuf,
    glob: Option<Pattern>,
}

impl FilePattern {
    pub fn new(pattern: &Path) -> Self {
        let literal = |path: &&Path| !path.to_string_lossy().contains(WILDCARDS) || path.exists();
        let base = pattern.ancestors().find(literal).unwrap_or(pattern);
        let rest = pattern.strip_prefix(base).unwrap_or(pattern).to_string_lossy();
        match Pattern::new(&rest) {
            Ok(glob) if !rest.is_empty() => Self { base: base.into(), glob: Some(glob) },
            _ => Self { base: pattern.into(), glob: None },
        }
    }

    pub fn matches(&self, file: &Path) -> bool {
        match (&self.glob, file.strip_prefix(&self.base)) {
            (Some(glob), Ok(rest)) => glob.matches_path_with(rest, LIKE_A_SHELL),
            _ => file == self.base,
        }
    }

    pub fn may_be_below(&self, folder: &Path) -> bool {
        self.base.starts_with(folder) || folder.starts_with(&self.base)
    }

    /// Those that exist.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = match &self.glob {
            Some(glob) => {
                expand(glob.as_str(), &self.base).iter().map(|rest| self.base.join(rest)).collect()
            }
            None => vec![self.base.clone()],
        };
        files.retain(|file| file.is_file());
        files
    }
}
