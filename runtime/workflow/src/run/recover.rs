//! Putting back everything that can be put back.

use std::collections::BTreeSet;
use std::path::PathBuf;

use dda_core::text::count;
use dda_core::{ChunkSource, Digest, Engine, Error, Hashed, Host, Result};
use dda_evidence::{Batch, Notes, Workdir};
use dda_record::layout::DEFINITIONS;
use dda_record::names::require_name;
use dda_record::plan::Plan;
use dda_record::sources::{LockedSource, locked_sources};
use dda_record::state::{Lock, PROFILE, Run, State};
use dda_snapshot::locate;
use dda_verify::derive;
use dda_verify::replay::Replayer;

use crate::files::outputs::output;
use crate::files::session::Session;
use crate::files::temporary::stores_of;
use crate::files::variant::planned_file;
use crate::files::{definitions, ignored, sources};
use crate::run::request::Admitted;

/// Restores the journal and its objects, joins in the journals of the workdirs `others`, then puts
/// back definitions, frozen files, snapshot chunks and outputs that are missing. What it did goes to `done`, and
/// what it could not do to the workdir's notes.
pub fn recover(workdir: &Workdir, host: &Host, others: &[PathBuf], done: &Notes) -> Result<()> {
    let session = Session::over(workdir, workdir.recover(others)?)?;
    // What opening the record puts right is work done.
    done.extend(workdir.notes.take());
    let Some(lock) = session.state.lock() else { return Ok(()) };
    // Otherwise a later step of the rebase may bring the files, and would stop at one that is there.
    if workdir.git_is_at_rest() {
        restore_definitions(workdir, lock, done)?;
        restore_variants(workdir, &session.state, done)?;
    }
    restore_engines(workdir, host, &session.state, done)?;
    if restore_snapshots(workdir, host, &session.state, done)? {
        let own = session.state.looks().filter(|run| !run.is_held);
        restore_outputs(workdir, host, &session.state, own.collect(), done)?;
    }
    // In the middle of a merge the user's own commit will hold the lock.
    if workdir.git_is_at_rest() && session.restore_commit()? {
        done.push("committed the lock again".into());
    }
    let state = session.into_state();
    let mut released = state.looks().filter(|run| run.is_held).filter_map(Run::result);
    if released.any(|end| end.digests().any(|digest| output(workdir, digest).is_err())) {
        crate::files::custodian::collect_if_known(workdir, &state)?;
        done.push("got the released outputs again from the custodian".into());
    }
    Ok(())
}

fn restore_definitions(workdir: &Workdir, lock: &Lock, done: &Notes) -> Result<()> {
    for (name, digest) in &lock.event.definitions {
        if require_name("a metric", name).is_ok() && definitions::file_of(workdir, name).is_none() {
            let path = format!("{}/{name}.yaml", DEFINITIONS);
            workdir.write_file(&path, workdir.object(*digest)?.bytes())?;
            done.push(format!("restored {path}"));
        }
    }
    Ok(())
}

/// A journal may come from anyone, so its code is written only where code belongs.
pub(crate) fn restores(path: &str) -> bool {
    path.starts_with("variants/") && !path.contains("/.")
}

fn restore_variants(workdir: &Workdir, state: &State, done: &Notes) -> Result<()> {
    // The latest first: one path may have held the code of several variants in turn.
    let latest = state.runs.iter().rev().filter_map(|run| state.freeze_of(&run.start));
    let at_profiles = state.profiles.iter().rev().flat_map(|profile| &profile.start.code);
    let planned = at_profiles.chain(state.lock().into_iter().flat_map(|lock| &lock.event.code));
    let planned = planned.filter(|code| {
        state.frozen(&code.variant).is_none() && planned_file(workdir, &code.variant) == Ok(None)
    });
    let all = latest.chain(state.freezes.values().flatten()).chain(planned);
    for freeze in all.filter(|freeze| freeze.variant != PROFILE) {
        for (name, digest) in &freeze.files {
            let path = freeze.path_of(name);
            let file = workdir.root().join(&path);
            match workdir.object(*digest) {
                Ok(object) if file.symlink_metadata().is_err() && restores(&path) => {
                    workdir.write_file(&path, object.bytes())?;
                    done.push(format!("restored {path}"));
                }
                Ok(_) => {}
                // A large module lives in the store, which a clone does not bring.
                Err(_) => match std::fs::read(&file).map(Hashed::new) {
                    Ok(object) if object.digest() == *digest => workdir.store().put(&object)?,
                    _ => workdir
                        .notes
                        .push(format!("`{}` needs {path} with SHA-256 {digest}", freeze.variant)),
                },
            }
        }
    }
    Ok(())
}

/// Returns whether every snapshot is whole now.
fn restore_snapshots(workdir: &Workdir, host: &Host, state: &State, done: &Notes) -> Result<bool> {
    let mut whole = true;
    for locked in locked_sources(workdir, state)? {
        if !sources::is_whole(workdir, &locked.source)
            && !restore_source(workdir, host, &locked, done)?
        {
            whole = false;
            workdir.notes.push(format!(
                "a snapshot of `{}` needs {}",
                locked.alias,
                needed(workdir, &locked)
            ));
        }
    }
    Ok(whole)
}

/// Returns whether it is whole now.
fn restore_source(
    workdir: &Workdir,
    host: &Host,
    locked: &LockedSource,
    done: &Notes,
) -> Result<bool> {
    let LockedSource { alias, config, source } = locked;
    // An earlier lock may name files that the config no longer does.
    ignored::ignore(workdir, [config], false)?;
    let live = locate(workdir.root(), &config.paths)?.unwrap_or_default();
    let inputs = sources::with_answers(locked, sources::inputs(&live));
    let copies = derive::copies_of(source, &inputs);
    for (file, input) in live.iter().zip(&inputs) {
        if copies.iter().flatten().any(|copy| copy.is_same_file(input)) {
            workdir.require_no_new_readers(&file.path)?;
        }
    }
    // The stored files do as well, if it is only columns that were lost.
    let stores = stores_of(workdir, host);
    let mut raw = source.files.iter().flat_map(|file| &file.chunks);
    let stored =
        || raw.all(|chunk| stores.fetch(chunk.digest).is_ok()).then(|| stores.files_of(source));
    if let Some(copies) = copies.or_else(stored) {
        host.progress.doing(&format!("reading {alias}"));
        let batch = Batch::into(workdir.store());
        derive::derive(&stores, source, &copies, &batch, &*host.progress)?;
        batch.finish()?;
    }
    let whole = sources::is_whole(workdir, source);
    done.extend(whole.then(|| format!("restored the snapshot of `{alias}` from its files")));
    Ok(whole)
}

/// What it takes to restore a source.
pub(crate) fn needed(
    workdir: &Workdir,
    LockedSource { config, source, .. }: &LockedSource,
) -> String {
    let key = source.table.as_ref().and_then(|table| table.key);
    let key = key.filter(|key| !workdir.store().has(*key)).map(|key| {
        let store = workdir.store().path();
        format!(
            ", and the key of its pseudonyms, {key}, copied from the analyst's store to {}",
            store.display()
        )
    });
    let original = match &config.url_env {
        Some(_) => "the analyst's store or a bundle with data, since a server's answer is kept nowhere else".into(),
        None => format!("the original files at {}", config.place()),
    };
    original + &key.unwrap_or_default()
}

/// The sources of `snapshot` that the store does not hold.
pub(crate) fn unstored(
    workdir: &Workdir,
    state: &State,
    snapshot: Digest,
) -> Result<Vec<LockedSource>> {
    let config = Plan::of(state.require_lock()?, workdir)?.config;
    let all = dda_record::sources::manifest(workdir, snapshot)?.sources.into_iter();
    all.filter(|(_, source)| !sources::is_stored(workdir, source))
        .map(|(alias, source)| {
            Ok(LockedSource { config: config.source(&alias)?.clone(), alias, source })
        })
        .collect()
}

/// Puts back the snapshot and the outputs that a run is about to read, as in a fresh clone.
pub(crate) fn restore_inputs(
    workdir: &Workdir,
    host: &Host,
    state: &State,
    admitted: &Admitted,
) -> Result<()> {
    let done = &workdir.notes;
    for locked in unstored(workdir, state, admitted.snapshot)? {
        if !restore_source(workdir, host, &locked, done)? {
            return Err(Error::input(
                format!(
                    "the snapshot of `{}` is missing from the store, so nothing was tried",
                    locked.alias
                ),
                format!("it needs {}; then run the command again", needed(workdir, &locked)),
            ));
        }
    }
    let needed = admitted.needs.values().map(|run| state.find_run(run));
    restore_outputs(workdir, host, state, needed.collect::<Result<_>>()?, done)
}

/// Outputs are stored under their digests, so a replay can only ever put back the recorded ones.
fn restore_outputs(
    workdir: &Workdir,
    host: &Host,
    state: &State,
    mut lacking: Vec<&Run>,
    done: &Notes,
) -> Result<()> {
    let is_lacking = |run: &&Run| {
        run.result().is_some_and(|end| end.digests().any(|digest| output(workdir, digest).is_err()))
    };
    lacking.retain(is_lacking);
    if lacking.is_empty() {
        return Ok(());
    }
    let (store, stores) = (workdir.store(), stores_of(workdir, host));
    Replayer::new(host, state, stores)
        .replay(&lacking, |_, replayed| replayed.keep_outputs(&store))?;
    if let Some(run) = lacking.iter().copied().find(is_lacking) {
        return Err(Error::refused(
            format!("run {} does not replay to its recorded outputs", run.start.run),
            "run `dda verify`, which says what differs",
        ));
    }
    done.push(format!("replayed {} to restore their outputs", count(lacking.len(), "run")));
    Ok(())
}

/// Puts back the engines that the store lacks or holds damaged, as far as they are installed.
fn restore_engines(workdir: &Workdir, host: &Host, state: &State, done: &Notes) -> Result<()> {
    let store = workdir.store();
    for digest in state.looks().filter_map(|run| run.start.engine).collect::<BTreeSet<_>>() {
        let engine = Engine::parse(&workdir.object(digest)?)?;
        // Those with files are kept for the user, and only an earlier dda put them in the store.
        let belongs = |object: &Digest| engine.files.is_empty() || store.has(*object);
        let damaged = engine.objects().filter(|it| belongs(it) && store.fetch(*it).is_err());
        let mut restored = false;
        for object in damaged.flat_map(|object| host.engines.fetch(object)) {
            store.put(&object)?;
            restored = true;
        }
        done.extend(restored.then(|| format!("restored engine to the store: {}", engine.about)));
    }
    Ok(())
}
