//! Where a session's shell is. Hermes keeps it from one command to the next, and takes every
//! relative path from there, but tells a hook only the folder that it was itself started in.

#[cfg(unix)]
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};

use crate::Engine;
use crate::event::{Act, Call};

#[cfg(not(unix))]
fn parent_id() -> u32 {
    0
}

/// `None` also if another process of the host left it, since a resumed session has a new shell.
pub fn of(engine: &Engine, session: &str) -> Option<PathBuf> {
    let (host, folder) = engine.sessions().shell(session)?;
    (host == parent_id() && folder.is_dir()).then_some(folder)
}

pub fn keep(engine: &Engine, session: &str, folder: &Path) {
    // A state folder that cannot be written is the engine's to report.
    engine.sessions().note_shell(session, parent_id(), folder).ok();
}

/// Where the command of `call` ends, if that is not `cwd`: the folder that one more would run in.
pub fn after(call: &Call, cwd: &Path, engine: &Engine) -> Option<PathBuf> {
    let [Act::Shell { command, cwd: given }] = call.acts.as_slice() else { return None };
    let longer = Act::Shell { command: format!("{command}\n\ndda"), cwd: given.clone() };
    let call = Call { acts: vec![longer], ..Call::default() };
    let effects = engine.effects(&call, cwd).ok()?;
    let folder = &effects.dda_calls().last()?.folder;
    (folder != cwd && folder.is_dir()).then(|| folder.clone())
}
