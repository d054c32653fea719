//! Between the live source files and the snapshot.

use dda_core::{ChunkSource, Digest, Error, Progress, Result};
use dda_evidence::{Batch, Workdir};
use dda_snapshot::{Input, Key, Located, Manifest, Rules, Source, SourceManifest, locate};

use crate::plan::Plan;

pub fn manifest(workdir: &Workdir, snapshot: Digest) -> Result<Manifest> {
    Manifest::parse(&workdir.object(snapshot)?)
}

/// Live files, for reading.
pub fn inputs(files: &[Located]) -> Vec<Input> {
    files.iter().map(Located::input).collect()
}

/// Names the source in an error.
pub fn in_source(alias: &str) -> impl Fn(Error) -> Error {
    move |error| error.within(format!("source `{alias}`"))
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
        note_derived(workdir, source, &captured);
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

fn derivation(config: &Source, source: &SourceManifest) -> Digest {
    let parts = [format!("{config:?}"), serde_json::json!(source).to_string()];
    Digest::derive("dda derived", &parts.each_ref().map(String::as_bytes))
}

/// This account has made the columns of `source` from its raw bytes, so `verify` need not.
pub fn note_derived(workdir: &Workdir, config: &Source, source: &SourceManifest) {
    workdir.register().note_replay(derivation(config, source), true).ok();
}

pub fn was_derived(workdir: &Workdir, config: &Source, source: &SourceManifest) -> bool {
    workdir.register().replay(derivation(config, source)) == Some(true)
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

/// The files among `candidates` that have the bytes of `source`'s files, under the locked names.
/// Where folders give a column its values, a copy lies in the same ones.
pub fn copies_of(source: &SourceManifest, candidates: &[Input]) -> Option<Vec<Input>> {
    let sizes: Vec<_> = source.files.iter().map(|file| file.size).collect();
    let plausible = candidates.iter().filter(|candidate| sizes.contains(&candidate.size()));
    let digests: Vec<_> = plausible.map(|candidate| (candidate.sha256(), candidate)).collect();
    let mut columns = source.table.iter().flat_map(|table| &table.schema.columns);
    let partitioned = columns.any(|column| column.partition);
    let copies = source.files.iter().map(|file| {
        let (_, copy) = digests.iter().find(|(digest, copy)| {
            *digest == Ok(file.sha256) && (!partitioned || copy.is_in_partition_of(&file.name))
        })?;
        Some(copy.named(&file.name))
    });
    copies.collect()
}

/// The key of a source's pseudonyms, if it has any and this store holds it.
pub fn key_of(workdir: &Workdir, source: &SourceManifest) -> Result<Option<Key>> {
    let digest = source.table.as_ref().and_then(|table| table.key);
    Ok(digest
        .map(|digest| workdir.store().get(digest))
        .transpose()?
        .flatten()
        .as_ref()
        .map(Key::new))
}

/// Makes the chunks of `source` again from `copies` of its files, read as they were at the lock.
pub fn derive(
    workdir: &Workdir,
    source: &SourceManifest,
    copies: &[Input],
    sink: &dyn dda_core::ChunkSink,
    progress: &dyn Progress,
) -> Result<SourceManifest> {
    let schema = source.table.as_ref().map(|table| table.schema.clone());
    progress.begin(source.size() * (1 + u64::from(schema.is_some())));
    dda_snapshot::store(copies, schema, key_of(workdir, source)?.as_ref(), sink, progress)
}
