//! What a replay takes as given, made again: the columns, from the raw bytes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dda_core::{ChunkSink, Error, Hashed, Result};
use dda_snapshot::{Input, Rules, Schema, Source, SourceManifest, locate};

use crate::compare::{Findings, Mismatch};
use crate::plan::Plan;
use crate::replay::Replayer;
use crate::sources::{self, in_source};
use crate::verify::Depth;
use crate::{Notes, lock};

/// A source as one of the locks holds it.
pub struct Locked {
    pub alias: String,
    pub config: Source,
    pub source: SourceManifest,
}

/// Each distinct one, the latest first.
pub fn locked_sources(
    workdir: &dda_evidence::Workdir,
    state: &crate::State,
) -> Result<Vec<Locked>> {
    let mut all = Vec::<Locked>::new();
    for lock in state.locks.iter().rev() {
        let plan = Plan::of(lock, workdir)?;
        for (alias, source) in lock::bound(workdir, lock)?.sources {
            if !all.iter().any(|known| known.alias == alias && known.source == source) {
                all.push(Locked { config: plan.config.source(&alias)?.clone(), alias, source });
            }
        }
    }
    Ok(all)
}

struct Nowhere;

impl ChunkSink for Nowhere {
    fn keep(&self, _: &Hashed) -> Result<()> {
        Ok(())
    }
}

impl Replayer<'_> {
    /// Derives each locked source again: from the reviewer's own files in `data`; where the store lacks
    /// it, from those that the config names; and else from its stored bytes, unless this account has.
    pub fn check_sources(
        &self,
        depth: &Depth,
        found: &mut Findings,
        notes: &mut Notes,
    ) -> Result<()> {
        let all = locked_sources(self.workdir, self.state)?;
        let given = given_copies(&all, &depth.data)?;
        for locked @ Locked { alias, config, source } in &all {
            let is_stored = self.has_all(source.chunks().map(|chunk| &chunk.digest));
            let candidates = match given.get(alias.as_str()) {
                Some(files) => files.clone(),
                // A bundle's config must not send dda to the reviewer's files.
                None if depth.in_bundle || is_stored => Vec::new(),
                None => {
                    let live = locate(self.workdir.root(), &config.paths).ok().flatten();
                    sources::inputs(&live.unwrap_or_default())
                }
            };
            let is_known = !depth.deep && sources::was_derived(self.workdir, config, source);
            let (files, sink): (_, &dyn ChunkSink) = match sources::copies_of(source, &candidates) {
                Some(copies) => {
                    notes.push(format!(
                        "`{alias}` was derived again from your copy, which has the locked SHA-256"
                    ));
                    (copies, &*self.supply)
                }
                None if is_known => continue,
                None if is_stored => (self.supply.files_of(source), &Nowhere),
                // No run on it is replayed, unless it shows them only columns, and those are here.
                None => {
                    let tables = source.table.iter().filter(|table| table.schema.has_pii());
                    let mut columns = tables
                        .map(|table| table.chunks.iter().flatten().map(|chunk| &chunk.digest));
                    if columns.any(|columns| self.has_all(columns)) {
                        found.columns_only.push(alias.clone());
                        notes.push(format!("`{alias}` has personal data, so its raw files are not here, and its columns were taken as recorded; `--data {alias}=PATH` holds them against your copy"));
                    }
                    continue;
                }
            };
            let said = (notes.len(), found.unchecked.len());
            found.mismatches.extend(self.derive(locked, &files, sink, notes)?);
            if depth.deep {
                let store = self.workdir.store();
                source.chunks().try_for_each(|chunk| store.get(chunk.digest).map(drop))?;
            }
            if !is_known && found.mismatches.is_empty() {
                self.infer_again(locked, &files, found, notes)?;
            }
            if found.mismatches.is_empty() && said == (notes.len(), found.unchecked.len()) {
                sources::note_derived(self.workdir, config, source);
            }
        }
        Ok(())
    }

    fn derive(
        &self,
        locked: &Locked,
        copies: &[Input],
        sink: &dyn ChunkSink,
        notes: &mut Notes,
    ) -> Result<Vec<Mismatch>> {
        let Locked { alias, source, .. } = locked;
        self.host.progress.doing(&format!("deriving {alias}"));
        let derived = sources::derive(self.workdir, source, copies, sink, &*self.host.progress)
            .map_err(in_source(alias))?;
        let mut mismatches = Vec::new();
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
            return Ok(mismatches);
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
        Ok(mismatches)
    }

    /// Holds the recorded schema against what its own version of the rules finds.
    fn infer_again(
        &self,
        Locked { alias, config, source }: &Locked,
        files: &[Input],
        findings: &mut Findings,
        notes: &mut Notes,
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
            let key = sources::key_of(self.workdir, source)?;
            let today = dda_snapshot::capture(files, config, key.as_ref(), &Nowhere, progress);
            let how = match today {
                Ok(today) if source.has_table_of(&today) => return Ok(()),
                Ok(_) => "read other values or columns in it".into(),
                Err(error) => format!("refuse it ({})", error.cause),
            };
            notes.push(format!("`{alias}` was read by the rules of an earlier dda, and today's {how}; an amendment of the lock reads it anew"));
        }
        Ok(())
    }
}

/// The reviewer's own files, by the alias of a source that they are a copy of.
fn given_copies<'a>(
    all: &[Locked],
    data: &'a [(String, PathBuf)],
) -> Result<BTreeMap<&'a str, Vec<Input>>> {
    let mut given = BTreeMap::<&str, Vec<Input>>::new();
    for (alias, path) in data {
        given.entry(alias).or_default().extend(files_at(path)?);
    }
    for (alias, files) in &given {
        let mut versions = all.iter().filter(|locked| locked.alias == *alias).peekable();
        let latest = versions.peek().copied().ok_or_else(|| {
            Error::input(
                format!("no lock holds a source `{alias}`"),
                "`dda meta` lists the sources",
            )
        })?;
        if !versions.any(|locked| sources::copies_of(&locked.source, files).is_some()) {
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
