//! Between the live source files and the snapshot.

use dda_core::{ChunkSource, Progress, Result};
use dda_evidence::{Batch, Workdir};
use dda_record::plan::Plan;
use dda_record::sources::in_source;
use dda_snapshot::{Input, Key, Located, Manifest, Rules, Source, SourceManifest, locate};
use dda_verify::derive::derivation;

/// Live files, for reading.
pub fn inputs(files: &[Located]) -> Vec<Input> {
    files.iter().map(Located::input).collect()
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
            drift_of(workdir, earlier, &files).is_none() && is_stored(workdir, earlier)
        };
        let earlier = earlier.filter(unchanged);
        if let Some(earlier) = earlier.filter(|earlier| earlier.rules() == Rules::Current) {
            return Ok(Some(earlier.clone()));
        }
        files.iter().try_for_each(|file| workdir.require_no_new_readers(&file.path))?;
        progress.doing(&format!("reading {alias}"));
        // The files themselves, and columns that seldom take more than half as much.
        workdir.store().require_room(files.iter().map(Located::size).sum::<u64>() / 2 * 3)?;
        let key = (!source.pii_columns.is_empty()).then(|| workdir.pseudonym_key()).transpose()?;
        let batch = Batch::into(workdir.store());
        let captured = dda_snapshot::capture(
            &inputs(&files),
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
        let locked = manifest.sources.get(alias)?;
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
