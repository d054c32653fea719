//! The steps from a source's files to its schema and its snapshot.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use dda_core::{ChunkSink, Result};

use crate::encode::encode;
use crate::groups::read_groups;
use crate::infer::infer;
use crate::parallel::both;
use crate::read::format_of;
use crate::{Input, Key, Progress, Rules, Schema, Source, SourceManifest, Table};

fn size_of(files: &[Input]) -> u64 {
    files.iter().map(Input::size).sum()
}

/// The schema that [`capture`] would give the source; `None` if it has no table. Stores nothing.
pub fn describe(
    files: &[Input],
    source: &Source,
    progress: &dyn Progress,
) -> Result<Option<Schema>> {
    describe_by(Rules::Current, files, source, progress)
}

/// The schema that one version of the rules finds.
pub fn describe_by(
    rules: Rules,
    files: &[Input],
    source: &Source,
    progress: &dyn Progress,
) -> Result<Option<Schema>> {
    let Some(format) = format_of(files, source)? else { return Ok(None) };
    // Only converting shows whether every value fits a type that the config declares.
    let converts = !source.types.is_empty();
    progress.begin(size_of(files) * (1 + u64::from(converts)));
    let schema = infer(rules, files, source, format, progress)?;
    if converts {
        read_groups(files, &schema, None, progress, |_| Ok(()))?;
    }
    Ok(Some(schema))
}

/// Copies the files of one source into `sink`, and their table if they have one. `key` is needed
/// if the source has `pii_columns`.
pub fn capture(
    files: &[Input],
    source: &Source,
    key: Option<&Key>,
    sink: &dyn ChunkSink,
    progress: &dyn Progress,
) -> Result<SourceManifest> {
    let format = format_of(files, source)?;
    // The files are read several times over, so they must hold still meanwhile.
    let watches = files.iter().map(|file| file.opener.watch()).collect::<Result<Vec<_>>>()?;
    progress.begin(size_of(files) * if format.is_some() { 3 } else { 1 });
    // Nothing is stored of a source that cannot be read.
    let schema =
        format.map(|format| infer(Rules::Current, files, source, format, progress)).transpose()?;
    let captured = store(files, schema, key, sink, progress);
    watches.into_iter().try_for_each(|unchanged| unchanged()).and(captured)
}

/// Makes the chunks of a source again, read as `schema` says, with nothing inferred anew.
pub fn store(
    files: &[Input],
    schema: Option<Schema>,
    key: Option<&Key>,
    sink: &dyn ChunkSink,
    progress: &dyn Progress,
) -> Result<SourceManifest> {
    let (files, table) = both(
        || files.iter().map(|file| file.copy(sink, progress)).collect::<Result<_>>(),
        || schema.map(|schema| columns(files, schema, key, sink, progress)).transpose(),
    );
    Ok(SourceManifest { files: files?, table: table?, held: false })
}

/// Derives the columns of a table, and keeps their chunks in `sink`.
fn columns(
    files: &[Input],
    schema: Schema,
    key: Option<&Key>,
    sink: &dyn ChunkSink,
    progress: &dyn Progress,
) -> Result<Table> {
    let kept = Mutex::new(BTreeMap::new());
    let groups = read_groups(files, &schema, key, progress, |(number, columns)| {
        let chunks = columns.into_iter().map(|values| sink.keep_bytes(encode(&values)));
        let chunks = chunks.collect::<Result<Vec<_>>>()?;
        kept.lock().unwrap_or_else(PoisonError::into_inner).insert(number, chunks);
        Ok(())
    })?;
    let kept = kept.into_inner().unwrap_or_else(PoisonError::into_inner);
    let chunks =
        (0..schema.columns.len()).map(|column| kept.values().map(|group| group[column]).collect());
    Ok(Table {
        key: key.filter(|_| schema.has_pii()).map(Key::digest),
        groups,
        chunks: chunks.collect(),
        schema,
    })
}
