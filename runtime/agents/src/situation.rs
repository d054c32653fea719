//! What the guards know of the analysis that a session is bound to. Every path is absolute, with its
//! links resolved.

use std::path::PathBuf;

use dda_core::Tier;
use dda_evidence::{ANALYSIS, SPEC};
use dda_workflow::guard::Role;

/// All that a guard holds a call against.
#[derive(Clone, Debug)]
pub struct Situation {
    /// The host's id for it.
    pub session: String,
    /// What it is there to do.
    pub seat: Role,
    /// Where the analysis is.
    pub workdir: PathBuf,
    /// The top of the work tree.
    pub repository: PathBuf,
    /// git's common directory, which holds `dda/` and `refs/dda/`.
    pub git: PathBuf,
    /// dda's folder for the register and the sessions.
    pub state: PathBuf,
    /// dda's folder for engines and compiled code.
    pub cache: Option<PathBuf>,
    /// From [`hook_files`](crate::hosts::hook_files), which also keeps links as they are.
    pub hooks: Vec<PathBuf>,
    /// Each alias with one file or glob, from the config as it is now and as it was locked.
    pub sources: Vec<(String, PathBuf)>,
    /// The spec's question is written.
    pub has_spec: bool,
    /// `None` before the lock.
    pub locked: Option<Tier>,
    /// The ids in the spec as it is now, and as it was locked.
    pub planned: Vec<String>,
    /// Each frozen variant's id with one of its files.
    pub frozen: Vec<(String, PathBuf)>,
    /// The files of definitions and corrections that a person has approved.
    pub approved: Vec<PathBuf>,
    /// The tools and programs through which things are sent out; `*` stands for any text.
    pub channels: Vec<String>,
}

impl Situation {
    pub(crate) fn spec(&self) -> PathBuf {
        self.workdir.join(ANALYSIS).join(SPEC)
    }
}
