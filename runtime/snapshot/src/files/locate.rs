//! From the `paths` of a source to its files.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use dda_core::{Error, IoContext, Result};

use crate::{Located, partition};

const MAX_FILES: usize = 10_000;

/// The files that `patterns` name, in the order given and sorted within a glob. `None` if a pattern
/// matches nothing yet.
pub fn locate(workdir: &Path, patterns: &[String]) -> Result<Option<Vec<Located>>> {
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for pattern in patterns {
        let matches = matches(workdir, pattern)?;
        if matches.is_empty() {
            return Ok(None);
        }
        for path in matches {
            let resolved = dunce::canonicalize(&path).or_cannot("resolve", &path)?;
            let folder = path.with_file_name("");
            let named = dunce::canonicalize(&folder)
                .or_cannot("resolve", &folder)?
                .join(path.file_name().unwrap_or_default());
            if seen.insert(resolved.clone()) {
                found.push((named, resolved));
            }
        }
    }
    // Where the workdir itself lies is no part of the data.
    let home = dunce::canonicalize(workdir).unwrap_or_default();
    let is_partition = |folder: &Path| {
        let name = folder.file_name().and_then(|name| name.to_str());
        name.and_then(partition::split).is_some() && !home.starts_with(folder)
    };
    let holds_all = |folder: &&Path| {
        !is_partition(folder) && found.iter().all(|(named, _)| named.starts_with(folder))
    };
    let top = found
        .first()
        .and_then(|(named, _)| named.ancestors().skip(1).find(holds_all))
        .unwrap_or("".as_ref());
    let located = found.iter().map(|(named, path)| {
        let names: Option<Vec<_>> =
            named.strip_prefix(top).unwrap_or(named).iter().map(|name| name.to_str()).collect();
        let names = names.ok_or_else(|| {
            Error::input(format!("the name of {} is not UTF-8", named.display()), "rename it")
        })?;
        Ok(Located { name: names.join("/"), path: path.clone() })
    });
    located.collect::<Result<_>>().map(Some)
}

fn matches(workdir: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    // A file that is really called `sales [final].csv` is no pattern.
    let literal = workdir.join(pattern);
    if literal.is_file() {
        return Ok(vec![literal]);
    }
    if literal.exists() {
        return Err(Error::input(
            format!("{pattern} is not a regular file"),
            format!(
                "name files in `paths`; for those in a folder, use a glob such as {}/*.csv",
                pattern.trim_end_matches('/')
            ),
        ));
    }
    // The `?` in Windows' prefix `\\?\C:` is no wildcard, and must not be escaped.
    let escaped = workdir.components().map(|component| match component {
        Component::Normal(name) => glob::Pattern::escape(&name.to_string_lossy()).into(),
        other => other.as_os_str().to_owned(),
    });
    let anchored = escaped.collect::<PathBuf>().join(pattern);
    let options = glob::MatchOptions {
        case_sensitive: true,
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    let paths = glob::glob_with(&anchored.to_string_lossy(), options).map_err(|error| {
        Error::input(
            format!("{pattern} is not a valid glob: {}", error.msg),
            "correct `paths` in the config",
        )
    })?;
    let mut files = Vec::new();
    for path in paths {
        let path = path.map_err(std::io::Error::from).or_cannot("search", pattern)?;
        // Excel keeps `~$name.xlsx` beside a workbook that is open.
        if path.is_file()
            && !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"~$"))
        {
            files.push(path);
        }
        if files.len() > MAX_FILES {
            return Err(Error::input(
                format!("{pattern} matches over {MAX_FILES} files"),
                "narrow the glob, or join the files",
            ));
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(files: &[&str], patterns: &[&str]) -> Option<Vec<String>> {
        let scratch = tempfile::Builder::new().prefix("a [b]").tempdir().unwrap();
        for file in files.iter().map(|file| scratch.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        let patterns: Vec<_> = patterns.iter().map(|pattern| pattern.to_string()).collect();
        Some(
            locate(scratch.path(), &patterns).unwrap()?.into_iter().map(|file| file.name).collect(),
        )
    }

    #[test]
    fn a_glob_skips_hidden_and_lock_files_and_counts_no_file_twice() {
        let files = ["d/b.csv", "d/a.csv", "d/._a.csv", "d/~$a.csv"];
        assert_eq!(names(&files, &["d/*.csv", "d/../d/a.csv"]).unwrap(), ["a.csv", "b.csv"]);
    }

    #[test]
    fn files_of_one_name_keep_their_folders() {
        assert_eq!(
            names(&["d/2024/a.csv", "d/2025/a.csv"], &["d/*/a.csv"]).unwrap(),
            ["2024/a.csv", "2025/a.csv"]
        );
    }

    #[test]
    fn brackets_in_a_real_name_are_no_pattern() {
        assert_eq!(
            names(&["sales [final].csv"], &["sales [final].csv"]).unwrap(),
            ["sales [final].csv"]
        );
    }

    #[test]
    fn a_source_with_a_missing_part_does_not_exist_yet() {
        assert_eq!(names(&["a.csv"], &["a.csv", "b.csv"]), None);
    }
}
