//! Between the live source files and the snapshot.

use dda_core::{ChunkSource, Error, Progress, Result};
use dda_database::Database;
use dda_evidence::{Batch, Workdir};
use dda_record::plan::Plan;
use dda_record::sources::{LockedSource, in_source};
use dda_snapshot::{Input, Key, Located, Manifest, Rules, Source, SourceManifest, locate};
use dda_verify::derive::derivation;

/// Live files, for reading.
pub fn inputs(files: &[Located]) -> Vec<Input> {
    files.iter().map(Located::input).collect()
}

/// The files of a source, or its database's answer. `None` if it does not exist yet.
pub(crate) fn live(
    workdir: &Workdir,
    (alias, source): (&str, &Source),
    progress: &dyn Progress,
) -> Result<Option<Vec<Input>>> {
    let Some(files) = locate(workdir.root(), &source.paths)? else { return Ok(None) };
    let Some(query) = &source.query else { return Ok(Some(inputs(&files))) };
    let database = match (&source.url_env, &files[..]) {
        (Some(variable), _) => Database::Postgres(variable),
        (None, [file]) => Database::Sqlite(&file.path),
        _ => {
            return Err(Error::input(
                "a `query` goes to one SQLite file",
                "narrow the glob in `paths`",
            ));
        }
    };
    progress.doing(&format!("asking the database for {alias}"));
    let answer = database.ask(query, (workdir.git_folder(), u64::MAX), progress)?;
    Ok(Some(vec![Input::new(&format!("{alias}.jsonl"), answer)]))
}

/// What may be copies of a locked source: `files`, and what its query gives on those that are SQLite.
/// No server is asked on the word of a record, which may come from anyone.
pub(crate) fn with_answers(locked: &LockedSource, mut files: Vec<Input>) -> Vec<Input> {
    let answer = |file: &Input| {
        let (database, room) = (Database::Sqlite(file.file()?), locked.source.size());
        let answer =
            database.ask(locked.config.query.as_ref()?, (&std::env::temp_dir(), room), &());
        Some(Input::new(&file.name, answer.ok()?))
    };
    files.extend(Vec::from_iter(files.iter().filter_map(answer)));
    files
}

/// Copies a source into the store. `None` if it does not exist yet. If `earlier` is a snapshot of
/// the same files under the same config, and today's rules give its table, it is used again.
pub fn capture(
    workdir: &Workdir,
    (alias, source): (&str, &Source),
    earlier: Option<&SourceManifest>,
    progress: &dyn Progress,
) -> Result<Option<SourceManifest>> {
    let capture = || {
        let Some(files) = locate(workdir.root(), &source.paths)? else {
            return Ok(earlier.cloned());
        };
        let unchanged = |earlier: &&SourceManifest| {
            // A database moves on by itself, and an amendment is no request for newer rows.
            (source.query.is_some() || drift_of(workdir, earlier, &files).is_none())
                && is_stored(workdir, earlier)
        };
        let earlier = earlier.filter(unchanged);
        if let Some(earlier) = earlier.filter(|earlier| earlier.rules() == Rules::Current) {
            return Ok(Some(earlier.clone()));
        }
        files.iter().try_for_each(|file| workdir.require_no_new_readers(&file.path))?;
        let inputs = live(workdir, (alias, source), progress)?.unwrap_or_default();
        progress.doing(&format!("reading {alias}"));
        // The files themselves, and columns that seldom take more than half as much.
        workdir.store().require_room(inputs.iter().map(Input::size).sum::<u64>() / 2 * 3)?;
        let key = (!source.pii_columns.is_empty()).then(|| workdir.pseudonym_key()).transpose()?;
        let batch = Batch::into(workdir.store());
        let captured = dda_snapshot::capture(
            &inputs,
            source,
            key.as_ref().map(Key::new).as_ref(),
            &batch,
            progress,
        )?;
        batch.finish()?;
        // So that `verify` need not do it again.
        workdir.register().note_replay(derivation(source, &captured), true).ok();
        let stamps = files
            .iter()
            .zip(&captured.files)
            .filter_map(|(live, file)| dda_snapshot::stamp(&live.path, file));
        stamps.into_iter().try_for_each(|stamp| workdir.stamps().put(&stamp))?;
        Ok(Some(
            earlier.filter(|earlier| earlier.has_table_of(&captured)).cloned().unwrap_or(captured),
        ))
    };
    capture().map_err(in_source(alias))
}

fn drift_of(workdir: &Workdir, source: &SourceManifest, live: &[Located]) -> Option<String> {
    dda_snapshot::drift(source, live, |stamp| workdir.stamps().has(stamp))
}

/// One line for each source whose live files are no longer the locked ones.
pub fn drift(workdir: &Workdir, plan: &Plan, manifest: &Manifest) -> Vec<String> {
    let drifted = plan.sources().filter_map(|(alias, source)| {
        let locked = manifest.sources.get(alias).filter(|it| source.query.is_none() && !it.held)?;
        let how = match locate(workdir.root(), &source.paths) {
            Ok(Some(live)) => drift_of(workdir, locked, &live)?,
            _ => "its files are not here".into(),
        };
        Some(format!("drift in `{alias}`: {how}; runs use the locked snapshot"))
    });
    drifted.collect()
}

/// Whether the store has a file of the right size for every chunk of `source`.
pub fn is_stored(workdir: &Workdir, source: &SourceManifest) -> bool {
    let store = workdir.store();
    source.chunks().all(|chunk| store.has_chunk(chunk))
}

/// Whether the store holds every chunk of `source`, unaltered.
pub fn is_whole(workdir: &Workdir, source: &SourceManifest) -> bool {
    let store = workdir.store();
    source.chunks().all(|chunk| store.fetch(chunk.digest).is_ok())
}
