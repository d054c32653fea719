//! git: what it shows of a file, what it overwrites, and whether it changes the repository.

use std::mem;

use dda_evidence::ANALYSIS;

use super::last_name;
use crate::effects::GitChange;
use crate::effects::options::{Options, among};
use crate::effects::paths::work_tree;
use crate::effects::reach::{Extent, Filter};
use crate::effects::walker::Walker;

const VALUED: &str = "-m --message -F --file -b -B -e -n --max-count --source -S -G --grep --author \
    --format --since --until -o --output --depth --branch";
const ONLY_LOOK: &str = "status log show diff blame annotate grep shortlog describe rev-parse rev-list \
    ls-files ls-tree ls-remote cat-file show-ref for-each-ref merge-base name-rev diff-tree diff-index \
    diff-files check-ignore check-attr count-objects fsck verify-commit verify-tag whatchanged \
    range-diff cherry show-branch archive help version var clone";
const NO_CONTENTS: &str = "--stat --numstat --shortstat --name-only --name-status --quiet --summary \
    --no-patch -s";

impl Walker {
    pub(super) fn git(&mut self, arguments: &[String]) {
        let (global, rest) = Options::leading(arguments, "-C -c --git-dir --work-tree");
        let Some((verb, arguments)) = rest.split_first() else { return };
        let outer = self.shell.cwd.clone();
        for folder in global.values("-C") {
            self.shell.cwd = self.locate(folder);
        }
        let valued = match verb.as_str() {
            "restore" => "-s --source",
            "grep" => "-e -f -A -B -C",
            "clean" => "-e --exclude",
            "rm" | "mv" | "push" | "fetch" | "tag" | "blame" | "cat-file" => "",
            _ => VALUED,
        };
        let options = Options::parse(arguments, valued);
        self.git_reads(verb, &options);
        self.git_writes(verb, &options);
        let folder = mem::replace(&mut self.shell.cwd, outer);
        if changes_repository(verb, &options) {
            let rewrites_refs = rewrites_refs(verb, &options, &self.input);
            self.effects.git_changes.push(GitChange {
                subcommand: verb.clone(),
                folder,
                rewrites_refs,
            });
        }
    }

    fn git_reads(&mut self, verb: &str, options: &Options) {
        let shows = match verb {
            "show" | "diff" => !options.has(NO_CONTENTS) || options.has("-p --patch"),
            "log" | "whatchanged" => options.has("-p -u --patch"),
            "cat-file" => !options.has("-s -t -e"),
            "blame" | "annotate" | "archive" => true,
            "grep" => return self.git_grep(options),
            _ => false,
        };
        for word in options.operands.iter().filter(|_| shows) {
            match word.rsplit_once(':') {
                Some((_, path)) if path.starts_with("./") || path.starts_with("../") => {
                    self.read(path)
                }
                Some((magic, _)) if magic.is_empty() && word.starts_with(":!") => {}
                Some((_, path)) => {
                    let top = work_tree(&self.shell.cwd);
                    let file = top.unwrap_or(&self.shell.cwd).join(path);
                    self.read(&file.to_string_lossy());
                }
                None if self.is_whole_tree(word) => {}
                None => {
                    self.read_below(word, &tracked());
                    self.read_matching(word);
                }
            }
        }
    }

    /// `git diff .` is as ordinary as `git diff`.
    fn is_whole_tree(&self, word: &str) -> bool {
        let path = self.locate(word);
        path.join(".git").exists() || path.join(ANALYSIS).exists()
    }

    fn git_grep(&mut self, options: &Options) {
        if options.has("-l -L -q --name-only --files-with-matches") {
            return;
        }
        let mut filter = tracked();
        let mut paths = Vec::new();
        for word in options.operands_after(usize::from(!options.has("-e -f"))) {
            match word.strip_prefix(":!").or(word.strip_prefix(":^")) {
                Some(excluded) => filter.exclude.push(excluded.into()),
                None if word.contains('*') => filter.include.push(word.to_string()),
                None if self.locate(word).exists() => paths.push(*word),
                None => {}
            }
        }
        for path in if paths.is_empty() { vec!["."] } else { paths } {
            self.read_below(path, &filter);
        }
    }

    fn git_writes(&mut self, verb: &str, options: &Options) {
        let operands = options.operands.as_slice();
        let (from_revision, paths) = match verb {
            "checkout" => {
                let names_file = operands.first().is_none_or(|word| self.locate(word).exists());
                let revisions = options.before_dashes.unwrap_or(usize::from(!names_file));
                (revisions > 0 && operands[0] != "HEAD", options.operands_after(revisions))
            }
            "restore" if !options.has("-S --staged") || options.has("-W --worktree") => {
                (options.value("-s --source").is_some_and(|source| source != "HEAD"), operands)
            }
            "rm" | "clean" if !options.has("--cached -n --dry-run") => (true, operands),
            _ => (false, &[][..]),
        };
        for path in paths {
            let edits = from_revision && (verb == "rm" || !self.is_whole_tree(path));
            self.change(path, if edits { Extent::all() } else { Extent::Kept });
        }
        match (verb, operands) {
            ("mv", _) => {
                self.file_tool("mv", &operands.iter().map(|w| w.to_string()).collect::<Vec<_>>());
            }
            // Which other files are untracked only git's index could tell.
            ("clean", _) if options.has("-x -X") && !options.has("-n --dry-run") => {
                let exclude = options.values("-e --exclude").into_iter().map(Into::into).collect();
                let filter = Filter { only_ignored: true, exclude, ..Filter::default() };
                for path in if operands.is_empty() { &["."] } else { operands } {
                    self.change(path, Extent::Below(filter.clone()));
                }
            }
            ("apply", _) if !options.has("--check --stat --cached") => {
                self.apply(operands.first().copied());
            }
            ("clone", [_, folder]) => self.change(folder, Extent::Folder),
            ("clone", [address]) => {
                self.change(last_name(address).trim_end_matches(".git"), Extent::Folder);
            }
            ("diff" | "log" | "show" | "archive", _) => {
                options.value("-o --output").inspect(|file| self.write(file));
            }
            _ => {}
        }
    }
}

/// What git ignores is taken not to be tracked.
fn tracked() -> Filter {
    Filter { skips_ignored: true, exclude: vec![".git".into()], ..Filter::default() }
}

fn changes_repository(verb: &str, options: &Options) -> bool {
    let first = options.operands.first().copied();
    !options.has("--help --dry-run")
        && match verb {
            "branch" | "tag" => {
                first.is_some() && !options.has("-l --list --contains --merged --points-at -v")
            }
            "stash" => !matches!(first, Some("list" | "show")),
            "remote" | "worktree" | "notes" | "submodule" => {
                first.is_some_and(|word| !among(word, "list show get-url status"))
            }
            "reflog" => matches!(first, Some("expire" | "delete")),
            "config" | "symbolic-ref" => {
                (options.operands.len() > 1 && first != Some("get")) || options.has("--unset -d")
            }
            "hash-object" => options.has("-w"),
            "apply" => !options.has("--check --stat"),
            "clean" => !options.has("-n"),
            _ => !among(verb, ONLY_LOOK),
        }
}

fn rewrites_refs(verb: &str, options: &Options, input: &str) -> bool {
    let is_ours = |name: &str| name.starts_with("refs/dda") || name == "refs/*";
    match verb {
        "update-ref" | "symbolic-ref" => {
            options.operands.first().is_some_and(|name| is_ours(name))
                || (options.has("--stdin") && input.contains("refs/dda"))
        }
        "push" if options.has("--mirror") => true,
        "filter-repo" => !options.has("--refs --analyze"),
        "filter-branch" => options.operands.contains(&"--all"),
        "push" | "fetch" | "pull" => {
            let forced = options.has("-f --force --force-with-lease -d --delete -p --prune");
            options.operands.iter().any(|refspec| {
                let bare = refspec.trim_start_matches('+');
                let target = bare.split_once(':').map(|(_, target)| target);
                target.or((verb == "push").then_some(bare)).is_some_and(is_ours)
                    && (forced || refspec.starts_with(['+', ':']))
            })
        }
        _ => false,
    }
}
