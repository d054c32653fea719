//! Putting back everything that can be put back.

use std::path::PathBuf;
use std::sync::Arc;

use dda_core::text::count;
use dda_core::{Hashed, Kernel, Result};
use dda_evidence::Workdir;

use crate::job::output;
use crate::plan::Plan;
use crate::session::Session;
use crate::state::State;
use crate::{Notes, lock, sources, verify};

/// Restores the journal and its objects, joins in the journals of the workdirs `others`, then puts
/// back frozen files, snapshot chunks and outputs that are missing. What it did goes to `done`, and
/// what it could not do to `notes`.
pub fn recover(
    workdir: &Workdir,
    kernel: &dyn Kernel,
    others: &[PathBuf],
    done: &mut Notes,
    notes: &mut Notes,
) -> Result<()> {
    let session = Session::over(workdir, workdir.recover(others)?, done)?;
    if session.state.lock().is_none() {
        return Ok(());
    }
    restore_variants(workdir, &session.state, done, notes)?;
    if restore_snapshots(workdir, &session.state, done, notes)? {
        restore_outputs(workdir, kernel, &session.state, done)?;
    }
    // In the middle of a merge the user's own commit will hold the lock.
    if workdir.require_committable().is_ok() && session.commit_lock()? {
        done.push("committed the lock again".into());
    }
    Ok(())
}

fn restore_variants(
    workdir: &Workdir,
    state: &State,
    done: &mut Notes,
    notes: &mut Notes,
) -> Result<()> {
    // The latest first: one path may have held the code of several variants in turn.
    let latest = state.runs.iter().rev().filter_map(|run| state.freeze_of(&run.start));
    for freeze in latest.chain(state.freezes.values().flatten()) {
        for (name, digest) in &freeze.files {
            let path = freeze.path_of(name);
            let file = workdir.root().join(&path);
            match workdir.object(*digest) {
                Ok(object)
                    if file.symlink_metadata().is_err()
                        && path.starts_with("variants/")
                        && !path.contains("/.") =>
                {
                    workdir.write_file(&path, object.bytes())?;
                    done.push(format!("restored {path}"));
                }
                Ok(_) => {}
                // A large module lives in the store, which a clone does not bring.
                Err(_) => match std::fs::read(&file).map(Hashed::new) {
                    Ok(object) if object.digest() == *digest => workdir.store().put(&object)?,
                    _ => notes
                        .push(format!("`{}` needs {path} with SHA-256 {digest}", freeze.variant)),
                },
            }
        }
    }
    Ok(())
}

/// Returns whether every snapshot is whole now.
fn restore_snapshots(
    workdir: &Workdir,
    state: &State,
    done: &mut Notes,
    notes: &mut Notes,
) -> Result<bool> {
    let mut whole = true;
    for lock in state.locks.iter().rev() {
        let (plan, manifest) = (Plan::of(lock, workdir)?, lock::bound(workdir, lock)?);
        for (alias, root) in plan.sources() {
            let Some(source) =
                manifest.sources.get(alias).filter(|source| !sources::is_whole(workdir, source))
            else {
                continue;
            };
            sources::capture(workdir, alias, root)?;
            if sources::is_whole(workdir, source) {
                done.push(format!("restored the snapshot of `{alias}` from its files"));
            } else {
                whole = false;
                notes.push(format!(
                    "the snapshot of `{alias}` in lock {} needs the original files at {}",
                    lock.version,
                    root.paths.join(", ")
                ));
            }
        }
    }
    Ok(whole)
}

/// Outputs are stored under their digests, so a replay can only ever put back the recorded ones.
fn restore_outputs(
    workdir: &Workdir,
    kernel: &dyn Kernel,
    state: &State,
    done: &mut Notes,
) -> Result<()> {
    let lacking = state.runs.iter().filter(|run| {
        run.result().is_some_and(|end| end.digests().any(|digest| output(workdir, digest).is_err()))
    });
    let lacking: Vec<_> = lacking.collect();
    if !lacking.is_empty() {
        let store = workdir.store();
        verify::replay(
            workdir,
            kernel,
            state,
            &lacking,
            Arc::new(store.clone()),
            |_, replayed| replayed.keep_outputs(&store),
        )?;
        done.push(format!("replayed {} to restore their outputs", count(lacking.len(), "run")));
    }
    Ok(())
}
