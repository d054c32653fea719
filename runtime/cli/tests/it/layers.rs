//! What docs/project/architecture.md says of the layout, held against the source.

use std::fs;
use std::path::{Path, PathBuf};

use crate::lab::project;

/// Each file below `folder`, without its comments and its tests.
fn code_in(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(code_in(&path));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
            found.push((path, lines.filter(|line| !line.trim().starts_with("//")).collect()));
        }
    }
    assert!(!found.is_empty(), "{folder:?}");
    found
}

#[test]
fn a_stage_of_the_workflow_uses_only_those_before_it() {
    let stages = ["files", "run", "gates", "people", "plan", "publish", "guard"];
    let source = project("runtime/workflow/src");
    assert_eq!(fs::read_dir(&source).unwrap().count(), stages.len() + 1);
    for (place, stage) in stages.iter().enumerate() {
        for (file, code) in code_in(&source.join(stage)) {
            assert!(!code.contains("super::super"), "{file:?}");
            for path in code.split("crate::").skip(1) {
                let is_earlier = |earlier: &&str| path.starts_with(&format!("{earlier}::"));
                assert!(stages[..=place].iter().any(is_earlier), "{file:?} uses {path:.40}");
            }
        }
    }
}

/// The wasm target that `make pure` builds for has files and a clock too.
#[test]
fn the_pure_crates_name_no_file_clock_program_or_network() {
    for name in ["core", "record", "report", "signing", "snapshot", "verify", "wasi"] {
        let source = project(&format!("runtime/{name}/src"));
        // What opens a source's files for the workflow.
        let files = project("runtime/snapshot/src/files");
        for (file, code) in code_in(&source).iter().filter(|it| !it.0.starts_with(&files)) {
            for impure in ["fs::", "env::", "process::", "TcpStream", "::now()"] {
                assert!(!code.contains(impure), "{file:?} has {impure}");
            }
        }
    }
}
