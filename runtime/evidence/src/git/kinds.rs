//! The kinds of repository: which dda refuses as git does, and which take the git program.

use std::path::Path;

use dda_core::text::shell_word;
use dda_core::{Error, Result};

use super::Repo;

const KNOWN_EXTENSIONS: [&str; 9] = [
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "refstorage",
    "relativeworktrees",
    "submodulepathconfig",
    "worktreeconfig",
];
/// Unless it is off, each changes what a commit writes, or what the index holds.
const SETTINGS: [&str; 5] =
    ["commit.gpgSign", "core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "core.autocrlf"];
/// Those that `git commit` runs.
const HOOKS: [&str; 6] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
];

/// Whether it is set, and to something other than false.
fn is_on(git: &gix::Repository, key: &str) -> bool {
    git.config_snapshot().try_boolean(key).map_or(true, |value| value == Some(true))
}

pub fn is_shared(git: &gix::Repository) -> bool {
    const KEY: &str = "core.sharedRepository";
    let value = git.config_snapshot().string(KEY).unwrap_or_default().to_string();
    match u32::from_str_radix(&value, 8) {
        Ok(mode) => matches!(mode, 1 | 2) || mode & 0o040 != 0,
        Err(_) => value != "umask" && is_on(git, KEY),
    }
}

impl Repo {
    pub(super) fn require_a_known_kind(&self) -> Result<()> {
        let (git, top) = (self.git(), self.top.to_string_lossy());
        if git.git_dir_trust() != gix::sec::Trust::Full {
            return Err(Error::input(
                format!(
                    "the repository at {top} belongs to another user, so git does not trust it"
                ),
                format!(
                    "if you do, run `git config --global --add safe.directory {}`",
                    shell_word(&top)
                ),
            ));
        }
        let unknown = |what: String| {
            Err(Error::input(
                format!("the repository at {top} {what}, which dda cannot work with"),
                "work in an ordinary clone of it",
            ))
        };
        let tree = git.workdir().and_then(|tree| dunce::canonicalize(tree).ok());
        if tree.as_ref() != Some(&self.top) {
            return unknown("is bare, or has its work tree elsewhere (core.worktree)".into());
        }
        let config = git.config_snapshot();
        // git heeds no unknown extension under version 0.
        let heeded = config.integer("core.repositoryFormatVersion").unwrap_or(0) > 0;
        let sections = config.plumbing().sections_by_name("extensions").into_iter().flatten();
        for section in
            sections.filter(|section| section.meta().source == gix::config::Source::Local)
        {
            let is_known = |name: &String| KNOWN_EXTENSIONS.contains(&&*name.to_lowercase());
            if let Some(name) = section.value_names().find(|name| heeded && !is_known(name)) {
                return unknown(format!("has extensions.{name}"));
            }
        }
        match config.string("extensions.refStorage") {
            Some(_) if self.has_reftable() => {
                self.require_the_program("its refs are in a reftable")
            }
            Some(other) if other != "files" => unknown(format!("keeps its refs in {other}")),
            _ => Ok(()),
        }
    }

    pub(super) fn has_reftable(&self) -> bool {
        let storage = self.git().config_snapshot().string("extensions.refStorage");
        storage.is_some_and(|storage| storage == "reftable")
    }

    pub(super) fn is_a_partial_clone(&self) -> bool {
        let git = self.git();
        git.config_snapshot().string("extensions.partialClone").is_some()
            || git.remote_names().iter().any(|name| is_on(&git, &format!("remote.{name}.promisor")))
    }

    /// Why a commit by gix would not be the one that git makes, if it would not.
    pub(super) fn beyond_gix(&self, index: &gix::index::File) -> Option<String> {
        let git = self.git();
        let config = git.config_snapshot();
        let hooks = config.trusted_path("core.hooksPath").ok().flatten();
        let hooks = hooks.map_or(self.common.join("hooks"), |hooks| self.top.join(hooks));
        let has =
            |section| config.plumbing().sections_by_name(section).into_iter().flatten().count() > 0;
        let others = [
            (has("hook"), "git's config has hooks"),
            (has("filter"), "git's config has filters"),
            (self.has_reftable(), "the refs are in a reftable"),
            (is_shared(&git), "core.sharedRepository is set"),
            (self.is_a_partial_clone(), "this is a partial clone"),
            (index.is_sparse(), "the index is sparse"),
            (index.version() == gix::index::Version::V4, "the index has version 4"),
            (index.resolve_undo().is_some(), "the index remembers a conflict"),
        ];
        let setting =
            SETTINGS.iter().find(|key| is_on(&git, key)).map(|key| format!("{key} is set"));
        let hook = HOOKS.iter().find(|hook| is_a_program(&hooks.join(hook)));
        setting
            .or(hook.map(|hook| format!("there is a {hook} hook")))
            .or(others.iter().find(|(holds, _)| *holds).map(|(_, why)| why.to_string()))
    }
}

fn is_a_program(file: &Path) -> bool {
    let found =
        std::fs::File::open(file).and_then(|file| gix::index::fs::Metadata::from_file(&file));
    found.is_ok_and(|found| !cfg!(unix) || found.is_executable())
}
