//! Verifying the analysis in a workdir, or in a bundle's file.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use dda_core::{ChunkSource, Digest, Error, Host, IoContext, Result};
use dda_evidence::Workdir;
use dda_record::chain::Chain;
use dda_record::event::End;
use dda_record::sources::{LockedSource, locked_sources};
use dda_record::state::State;
use dda_snapshot::{Input, locate};
use dda_verify::bundle::open::Bundle;
use dda_verify::stores::Stores;
use dda_verify::verdict::{Depth, Verdict};
use dda_verify::{derive, shard};

use crate::files::advice::changes_since_lock;
use crate::files::outputs::check_files;
use crate::files::sources;
use crate::files::temporary::{Temporary, stores_of};

/// Also holds the report's files and the stored outputs against the record. It changes no evidence.
pub fn verify(workdir: &Workdir, host: &Host, chain: &Chain, mut depth: Depth) -> Result<Verdict> {
    let (state, register) = (&chain.state, workdir.register());
    let ends = state.looks().filter_map(|run| run.result());
    workdir.store().lacking(&Vec::from_iter(BTreeSet::from_iter(ends.flat_map(End::digests))))?;
    ask_given_databases(workdir, state, &mut depth)?;
    for locked @ LockedSource { config, source, .. } in &locked_sources(workdir, state)? {
        let key = derive::derivation(config, source);
        depth.derived.extend((register.replay(key) == Some(true)).then_some(key));
        if !sources::is_stored(workdir, source) {
            let live = locate(workdir.root(), &config.paths).ok().flatten().unwrap_or_default();
            depth.live.extend(sources::with_answers(locked, sources::inputs(&live)));
        }
    }

    let mut verdict = dda_verify::verify(chain, &stores_of(workdir, host), host, &depth)?;
    verdict.runs_hold.iter().for_each(|hold| note_replay(workdir, state, *hold));
    verdict.found.derived.iter().for_each(|key| drop(register.note_replay(*key, true)));
    if let Some(report) = state.report_to_verify().filter(|_| verdict.rendered.is_some()) {
        check_files(workdir, state, &report.event, &mut verdict.found)?;
    }
    verdict.found.notes.extend(changes_since_lock(workdir, state)?);
    Ok(verdict)
}

/// Checks all of the bundle in `file` that needs no replay.
pub fn open_bundle(file: &Path) -> Result<Bundle> {
    Bundle::open(&file.to_string_lossy(), bytes_of(file)?)
}

pub(crate) fn bytes_of(file: &Path) -> Result<dda_snapshot::Cursor> {
    Ok(dda_snapshot::Cursor::new(dda_snapshot::open_file(file)?))
}

/// Replays a bundle. What that makes is kept in a temporary folder meanwhile.
pub fn verify_bundle(bundle: &Bundle, host: &Host, mut depth: Depth) -> Result<Verdict> {
    let stores = Stores::new(vec![bundle.objects()], Temporary::default(), host);
    ask_given_databases(&*stores, &bundle.chain.state, &mut depth)?;
    bundle.verify(&stores, host, &depth)
}

fn ask_given_databases(objects: &dyn ChunkSource, state: &State, depth: &mut Depth) -> Result<()> {
    for locked in locked_sources(objects, state)? {
        if let Some(files) = depth.given.get_mut(&locked.alias) {
            *files = sources::with_answers(&locked, std::mem::take(files));
        }
    }
    Ok(())
}

/// The files after each `--data ALIAS=PATH`.
pub fn given_copies(data: &[(String, PathBuf)]) -> Result<BTreeMap<String, Vec<Input>>> {
    let mut given = BTreeMap::<_, Vec<_>>::new();
    for (alias, path) in data {
        given.entry(alias.clone()).or_default().extend(files_at(path)?);
    }
    Ok(given)
}

/// A file, a glob, or everything in a folder.
fn files_at(path: &Path) -> Result<Vec<Input>> {
    let (base, pattern) = if path.is_dir() {
        (path, "**/*".into())
    } else {
        (Path::new("."), path.to_string_lossy().into_owned())
    };
    locate(base, &[pattern])?.as_deref().map(sources::inputs).ok_or_else(|| {
        Error::input(
            format!("there is no file at {}", path.display()),
            "check the path after --data ALIAS=",
        )
    })
}

/// What one shard printed.
pub fn read_shard(file: &Path) -> Result<shard::Printed> {
    let (mut bytes, opened) = (Vec::new(), std::fs::File::open(file).or_cannot("read", file)?);
    opened.take(shard::MAX_RESULT_BYTES + 1).read_to_end(&mut bytes).or_cannot("read", file)?;
    shard::Printed::parse(&file.to_string_lossy(), &bytes)
}

/// Stands for the results that a replay would check.
pub(crate) fn replay_key(state: &State) -> Digest {
    let results = state.last_result.unwrap_or(Digest::ZERO);
    Digest::derive("dda replay", &[state.id.as_bytes(), results.as_bytes()])
}

/// Lets `status` show G7 without a replay of its own. Nothing else relies on it.
pub(crate) fn note_replay(workdir: &Workdir, state: &State, matched: bool) {
    workdir.register().note_replay(replay_key(state), matched).ok();
}
