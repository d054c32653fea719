//! What a replay takes as given, made again: the columns, from the raw bytes.

use std::collections::BTreeMap;

use dda_core::{ChunkSink, ChunkSource, Digest, Error, Hashed, Progress, Result};
use dda_record::sources::{LockedSource, in_source, locked_sources};
use dda_snapshot::{Input, Key, Rules, Schema, Source, SourceManifest};

use crate::compare::{Findings, Mismatch};
use crate::replay::Replayer;
use crate::stores::Stores;
use crate::verdict::Depth;

struct Nowhere;

impl ChunkSink for Nowhere {
    fn keep(&self, _: &Hashed) -> Result<()> {
        Ok(())
    }
}

impl Replayer<'_> {
    /// Derives each locked source again: from the reviewer's own files; where the store lacks
    /// it, from those that the config names; and else from its stored bytes, unless this account has.
    pub(crate) fn check_sources(&self, depth: &Depth, found: &mut Findings) -> Result<()> {
        let all = locked_sources(&*self.stores, self.state)?;
        require_copies(&all, &depth.given)?;
        self.check_held(&all, depth, found)?;
        for locked @ LockedSource { alias, config, source } in
            all.iter().filter(|it| !it.source.held)
        {
            let is_stored = self.has_all(source.chunks().map(|chunk| &chunk.digest));
            let candidates = match depth.given.get(alias) {
                Some(files) => &files[..],
                None if is_stored => &[],
                None => &depth.live,
            };
            let key = derivation(config, source);
            let is_known = !depth.deep && depth.derived.contains(&key);
            let (files, sink): (_, &dyn ChunkSink) = match copies_of(source, candidates) {
                Some(copies) => {
                    found.notes.push(format!(
                        "`{alias}` was derived again from your copy, which has the locked SHA-256"
                    ));
                    (copies, &*self.stores)
                }
                None if is_known => continue,
                None if is_stored => (self.stores.files_of(source), &Nowhere),
                // No run on it is replayed, unless it shows them only columns, and those are here.
                None => {
                    let tables = source.table.iter().filter(|table| table.schema.has_pii());
                    let mut columns = tables
                        .map(|table| table.chunks.iter().flatten().map(|chunk| &chunk.digest));
                    if columns.any(|columns| self.has_all(columns)) {
                        found.columns_only.push(alias.clone());
                        found.notes.push(format!("`{alias}` has personal data, so its raw files are not here, and its columns were taken as recorded; `--data {alias}=PATH` holds them against your copy"));
                    }
                    continue;
                }
            };
            let said = (found.notes.len(), found.unchecked.len());
            self.derive(locked, &files, sink, found)?;
            if depth.deep {
                let mut stored = source.chunks().filter(|chunk| self.stores.has(chunk.digest));
                stored.try_for_each(|chunk| self.stores.fetch(chunk.digest).map(drop))?;
            }
            if !is_known && found.mismatches.is_empty() {
                self.infer_again(locked, &files, found)?;
            }
            if found.mismatches.is_empty() && said == (found.notes.len(), found.unchecked.len()) {
                found.derived.push(key);
            }
        }
        Ok(())
    }

    fn derive(
        &self,
        locked: &LockedSource,
        copies: &[Input],
        sink: &dyn ChunkSink,
        found: &mut Findings,
    ) -> Result<()> {
        let LockedSource { alias, source, .. } = locked;
        self.host.progress.doing(&format!("deriving {alias}"));
        let derived = derive(&self.stores, source, copies, sink, &*self.host.progress)
            .map_err(in_source(alias))?;
        let Findings { mismatches, notes, .. } = found;
        for (file, again) in
            source.files.iter().zip(&derived.files).filter(|(file, again)| file != again)
        {
            mismatches.push(Mismatch::of_data(
                format!("file {} of {alias}", file.name),
                file.sha256,
                again.sha256,
            ));
        }
        let Some((table, again)) = source.table.as_ref().zip(derived.table) else {
            return Ok(());
        };
        for (column, (chunks, derived)) in
            table.schema.columns.iter().zip(table.chunks.iter().zip(&again.chunks))
        {
            if column.pii && again.key.is_none() {
                notes.push(format!("the pseudonyms in `{}` of `{alias}` cannot be derived: their key is only in the analyst's store", column.name));
            } else if chunks != derived || table.groups != again.groups {
                let differing =
                    chunks.iter().zip(derived).find(|(chunk, derived)| chunk != derived);
                let (was, now) = differing
                    .map_or(("its rows".into(), "other rows".into()), |(was, now)| {
                        (was.digest.to_string(), now.digest.to_string())
                    });
                mismatches.push(Mismatch::of_data(
                    format!("column {} of {alias}", column.name),
                    was,
                    now,
                ));
            }
        }
        Ok(())
    }

    /// Holds the recorded schema against what its own version of the rules finds.
    pub(crate) fn infer_again(
        &self,
        LockedSource { alias, config, source }: &LockedSource,
        files: &[Input],
        findings: &mut Findings,
    ) -> Result<()> {
        let Some(recorded) = source.table.as_ref().map(|table| &table.schema) else {
            return Ok(());
        };
        if recorded.inference > Rules::Current as u32 {
            findings.leave(
                &[],
                format!("the types of `{alias}` were found by later rules than this dda's"),
                "install a newer dda",
            );
            return Ok(());
        }
        let progress = &*self.host.progress;
        let found = dda_snapshot::describe_by(recorded.rules(), files, config, progress)
            .map_err(in_source(alias))?;
        let outline =
            |schema: &Schema| serde_json::json!(Schema { notes: Vec::new(), ..schema.clone() });
        let (was, now) = (outline(recorded), found.as_ref().map(outline).unwrap_or_default());
        if was != now {
            findings.mismatches.push(Mismatch::of_data(format!("schema of {alias}"), was, now));
            return Ok(());
        }
        // Anyone can claim the earlier rules, so the reader is told where they make a difference.
        if recorded.rules() != Rules::Current {
            let key = key_of(&self.stores, source)?;
            let today = dda_snapshot::capture(files, config, key.as_ref(), &Nowhere, progress);
            let how = match today {
                Ok(today) if source.has_table_of(&today) => return Ok(()),
                Ok(_) => "read other values or columns in it".into(),
                Err(error) => format!("refuse it ({})", error.cause),
            };
            findings.notes.push(format!("`{alias}` was read by the rules of an earlier dda, and today's {how}; an amendment of the lock reads it anew"));
        }
        Ok(())
    }
}

/// Fails unless each of the reviewer's own copies is of a locked source.
fn require_copies(all: &[LockedSource], given: &BTreeMap<String, Vec<Input>>) -> Result<()> {
    for (alias, files) in given {
        let mut versions = all.iter().filter(|locked| locked.alias == *alias).peekable();
        let latest = versions.peek().copied().ok_or_else(|| {
            Error::input(
                format!("no lock holds a source `{alias}`"),
                "`dda meta` lists the sources",
            )
        })?;
        if !versions.any(|locked| copies_of(&locked.source, files).is_some()) {
            let wanted = latest.source.files.iter().take(5).map(|file| {
                format!("{} ({} bytes, SHA-256 {})", file.name, file.size, file.sha256)
            });
            return Err(Error::refused(
                format!(
                    "your copy of `{alias}` is not the locked data: {}",
                    wanted.collect::<Vec<_>>().join(", ")
                ),
                "get those very files, in their `key=value` folders if they have any; opening and saving one, or git changing its line ends, makes it differ",
            ));
        }
    }

    Ok(())
}

/// Stands for a source's columns, as made from its raw bytes under `config`.
pub fn derivation(config: &Source, source: &SourceManifest) -> Digest {
    let parts = [format!("{config:?}"), serde_json::json!(source).to_string()];
    Digest::derive("dda derived", &parts.each_ref().map(String::as_bytes))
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
pub fn key_of(stores: &Stores, source: &SourceManifest) -> Result<Option<Key>> {
    let digest = source.table.as_ref().and_then(|table| table.key).filter(|key| stores.has(*key));
    digest.map(|digest| Ok(Key::new(&stores.fetch(digest)?))).transpose()
}

/// Makes the chunks of `source` again from `copies` of its files, read as they were at the lock.
pub fn derive(
    stores: &Stores,
    source: &SourceManifest,
    copies: &[Input],
    sink: &dyn dda_core::ChunkSink,
    progress: &dyn Progress,
) -> Result<SourceManifest> {
    let schema = source.table.as_ref().map(|table| table.schema.clone());
    progress.begin(source.size() * (1 + u64::from(schema.is_some())));
    dda_snapshot::store(copies, schema, key_of(stores, source)?.as_ref(), sink, progress)
}
