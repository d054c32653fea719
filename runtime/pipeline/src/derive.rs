//! What a plain replay takes as given, made again: columns from the raw bytes, and modules from
//! their source.

use std::collections::BTreeMap;
use std::path::Path;

use dda_core::text::shell_word;
use dda_core::{ChunkSink, Error, Hashed, Language, Result};
use dda_snapshot::{Located, Rules, Schema, Source, SourceManifest, locate};

use crate::code::Code;
use crate::event::Freeze;
use crate::plan::Plan;
use crate::replay::Replayer;
use crate::sources::{self, in_source};
use crate::state::Run;
use crate::variant::Variant;
use crate::verify::{Depth, Mismatch, Rigour, compare};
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
    /// Derives snapshots from the reviewer's own files: those in `data`, and where the store lacks a
    /// source, those that the config names.
    pub fn bring_data(
        &self,
        Depth { data, in_bundle, .. }: &Depth,
        notes: &mut Notes,
    ) -> Result<Vec<Mismatch>> {
        let all = locked_sources(self.workdir, self.state)?;
        let mut given = BTreeMap::<&str, Vec<Located>>::new();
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

        let mut mismatches = Vec::new();
        for locked @ Locked { alias, config, source } in &all {
            let candidates = match given.get(alias.as_str()) {
                Some(files) => files.clone(),
                // A bundle's config must not send dda to the reviewer's files.
                None if *in_bundle
                    || source.chunks().all(|chunk| self.supply.has(chunk.digest)) =>
                {
                    continue;
                }
                None => {
                    locate(self.workdir.root(), &config.paths).ok().flatten().unwrap_or_default()
                }
            };
            if let Some(copies) = sources::copies_of(source, &candidates) {
                mismatches.extend(self.derive(locked, &copies, &*self.supply, notes)?);
                notes.push(format!(
                    "`{alias}` was derived again from your copy, which has the locked SHA-256"
                ));
            }
        }
        Ok(mismatches)
    }

    fn derive(
        &self,
        locked: &Locked,
        copies: &[Located],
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

    /// Reads each locked source again from its stored bytes.
    pub fn derive_sources(&self, notes: &mut Notes) -> Result<Vec<Mismatch>> {
        let mut mismatches = Vec::new();
        for locked in &locked_sources(self.workdir, self.state)? {
            let mut raw = locked.source.files.iter().flat_map(|file| &file.chunks);
            if !locked.config.pii_columns.is_empty()
                && !raw.all(|chunk| self.supply.has(chunk.digest))
            {
                notes.push(format!("`{0}` has personal data, so its raw files are not here, and its columns were taken as recorded; `--data {0}=PATH` holds them against your copy", locked.alias));
                continue;
            }
            let (_folder, files) =
                self.supply.files_of(&locked.source).map_err(in_source(&locked.alias))?;
            mismatches.extend(self.derive(locked, &files, &Nowhere, notes)?);
            let store = self.workdir.store();
            locked.source.chunks().try_for_each(|chunk| store.get(chunk.digest).map(drop))?;

            mismatches.extend(self.infer_again(locked, &files, notes)?);
        }
        Ok(mismatches)
    }

    /// Holds the recorded schema against what its own version of the rules finds.
    fn infer_again(
        &self,
        Locked { alias, config, source }: &Locked,
        files: &[Located],
        notes: &mut Notes,
    ) -> Result<Option<Mismatch>> {
        let Some(recorded) = source.table.as_ref().map(|table| &table.schema) else {
            return Ok(None);
        };
        if recorded.inference > Rules::Current as u32 {
            notes.push(format!("the types of `{alias}` were found by later rules than this dda's, and were taken as recorded"));
            return Ok(None);
        }
        let progress = &*self.host.progress;
        let found = dda_snapshot::describe_by(recorded.rules(), files, config, progress)
            .map_err(in_source(alias))?;
        let outline =
            |schema: &Schema| serde_json::json!(Schema { notes: Vec::new(), ..schema.clone() });
        let (was, now) = (outline(recorded), found.as_ref().map(outline).unwrap_or_default());
        if was != now {
            return Ok(Some(Mismatch::of_data(format!("schema of {alias}"), was, now)));
        }
        // Anyone can claim the earlier rules, so the reader is told where they make a difference.
        if recorded.rules() != Rules::Current {
            let key = sources::key_of(self.workdir, source)?;
            let today = dda_snapshot::capture(files, config, key.as_ref(), &Nowhere, progress);
            let how = match today {
                Ok(today) if source.has_table_of(&today) => return Ok(None),
                Ok(_) => "read other values or columns in it".into(),
                Err(error) => format!("refuse it ({})", error.cause),
            };
            notes.push(format!("`{alias}` was read by the rules of an earlier dda, and today's {how}; an amendment of the lock reads it anew"));
        }
        Ok(None)
    }

    /// The code that this machine makes of a frozen source.
    pub fn own_code(&self, frozen: &Freeze) -> Result<Code> {
        let variant = Variant { path: frozen.path.clone(), source: frozen.load(self.workdir)? };
        Code::own(self.host, &self.supply, &variant)
    }

    pub fn replay_with_own_code(&self, runs: &[&Run]) -> Result<Vec<Mismatch>> {
        let compared = |run: &Run, replayed| compare(self.workdir, run, &replayed, Rigour::Results);
        Ok(self.replay_with(runs, |frozen| self.own_code(frozen), compared)?.concat())
    }

    /// Builds each module again. Another compiler makes other bytes, which must then give the same
    /// results.
    pub fn rebuild_modules(&self, runs: &[&Run], notes: &mut Notes) -> Result<Vec<Mismatch>> {
        let mut by_code = BTreeMap::<_, Vec<&Run>>::new();
        for run in runs {
            by_code
                .entry((run.start.source, run.start.module, run.start.engine))
                .or_default()
                .push(run);
        }
        let mut mismatches = Vec::new();
        for runs in by_code.values() {
            let frozen = self.freeze_of(runs[0])?;
            let name = shell_word(&frozen.variant);
            if frozen.language == Language::Wasm {
                notes.push(format!("{name} is a ready module, with no source to build it from"));
            }
            let again = match (self.own_code(frozen), frozen.language.engine()) {
                (Err(_), Some(engine)) => {
                    notes.push(format!("the engine of {name} was taken as recorded; after `dda engine install {engine}` it is held against your own"));
                    continue;
                }
                (built, _) => built?,
            };
            let rebuilt = again.freeze(frozen.clone());
            if rebuilt.module == frozen.module && rebuilt.engine == frozen.engine {
                continue;
            } else if rebuilt.compiler == frozen.compiler && frozen.engine.is_none() {
                mismatches.push(Mismatch::of_run(
                    runs[0],
                    "module",
                    runs[0].start.module,
                    again.module.digest(),
                ));
                continue;
            }
            notes.push(format!("{name} was recorded with another compiler or engine than yours, so it was also replayed with yours"));
            mismatches.extend(self.replay_with_own_code(runs)?);
        }
        Ok(mismatches)
    }
}

/// A file, a glob, or everything in a folder.
fn files_at(path: &Path) -> Result<Vec<Located>> {
    let (base, pattern) = if path.is_dir() {
        (path, "**/*".into())
    } else {
        (Path::new("."), path.to_string_lossy().into_owned())
    };
    locate(base, &[pattern])?.ok_or_else(|| {
        Error::input(
            format!("there is no file at {}", path.display()),
            "check the path after --data ALIAS=",
        )
    })
}
