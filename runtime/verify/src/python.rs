//! What a Python run gets from the lock besides the data: the sources' paths, and the packages.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use dda_core::{ChunkSource, Content, Engine, Error, MIB, Result, Wheel};
use dda_record::chain::forged;
use dda_record::event::Start;
use dda_record::plan::Plan;
use dda_record::state::{Lock, State};
use dda_snapshot::{Manifest, Schema};
use serde_json::json;

/// An engine without this file knows neither, and its runs replay without them.
const READER: &str = "engine/dda/_engine/paths.py";
const MAX_UNPACKED_MB: u64 = 256;
const MAX_FILES: usize = 20_000;

type Files = BTreeMap<String, Content>;

/// Whether the engine looks for [`mounts`].
pub fn is_for(engine: Option<&Engine>) -> bool {
    engine.is_some_and(|engine| engine.files.contains_key(READER))
}

/// The wheels that `lock` pins.
pub fn wheels(lock: &Lock, objects: &dyn ChunkSource) -> Result<Vec<Wheel>> {
    let pinned = lock.event.packages.iter();
    pinned.map(|(name, it)| Ok(Wheel { name: name.clone(), file: objects.fetch(*it)? })).collect()
}

/// The [`mounts`] of a recorded run, if its engine looks for them.
pub fn as_locked(
    (state, start): (&State, &Start),
    (manifest, engine): (&Manifest, Option<&Engine>),
    objects: &dyn ChunkSource,
) -> Result<Files> {
    if !is_for(engine) {
        return Ok(Files::new());
    }
    let lock = state.lock_named(start.lock).ok_or_else(|| forged("a run has no lock".into()))?;
    mounts((&Plan::of(lock, objects)?, state), manifest, &wheels(lock, objects)?)
}

/// `/variant/sources.json` and `/packages`.
pub fn mounts(
    (plan, state): (&Plan, &State),
    manifest: &Manifest,
    wheels: &[Wheel],
) -> Result<Files> {
    let (mut paths, mut rows) = (BTreeMap::new(), BTreeMap::new());
    for (alias, config) in plan.sources() {
        let Some(source) = manifest.sources.get(alias) else { continue };
        let schema = source.table.as_ref().map(|table| &table.schema);
        rows.extend(schema.map(|schema| (alias, schema.rows)));
        let known_as = state
            .repeat
            .as_ref()
            .and_then(|it| it.known_as.get(alias))
            .filter(|_| source.files.len() == 1);
        for file in source.files.iter().filter(|_| schema.is_none_or(Schema::shows_files)) {
            let path = known_as.cloned().unwrap_or_else(|| path_of(&file.name, &config.paths));
            paths.insert(format!("/data/{alias}/{}", file.name), path);
        }
    }
    let sources = json!({"paths": paths, "rows": Vec::from_iter(rows.values())}).to_string();
    let mut files = unpack(wheels)?;
    files.insert("variant/sources.json".into(), Content::Bytes(sources.into_bytes().into()));
    Ok(files)
}

/// A file's name is its path below the folder that all of the source's files share.
pub fn path_of(name: &str, patterns: &[String]) -> String {
    let first = patterns.first().map_or("", String::as_str);
    let mut folders: Vec<_> = first.split(['/', '\\']).collect();
    let depth = folders.iter().position(|folder| *folder == "**");
    folders.truncate(depth.unwrap_or(folders.len().saturating_sub(name.split('/').count())));
    folders.push(name);
    folders.join("/")
}

/// Each wheel's files, under `packages/`.
pub fn unpack(wheels: &[Wheel]) -> Result<Files> {
    let (mut files, mut room) = (Files::new(), MAX_UNPACKED_MB * MIB);
    // Where two have a file of one name, a rehearsal and a replay have to agree on which wins.
    for (name, wheel) in BTreeMap::from_iter(wheels.iter().map(|it| (&it.name, &it.file))) {
        let refused = |why: &str| {
            Error::input(format!("the package {name} {why}"), "list other `packages` in the spec")
        };
        let damaged = || refused("cannot be unpacked");
        let mut zip = zip::ZipArchive::new(Cursor::new(wheel.bytes())).map_err(|_| damaged())?;
        for index in 0..zip.len() {
            let (entry, mut bytes) = (zip.by_index(index).map_err(|_| damaged())?, Vec::new());
            let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if path.ends_with('/') {
                continue;
            }
            if path.split('/').any(|name| matches!(name, "" | "." | "..")) {
                return Err(refused("has a file that lies outside it"));
            }
            entry.take(room + 1).read_to_end(&mut bytes).map_err(|_| damaged())?;
            let left = room.checked_sub(bytes.len() as u64).filter(|_| files.len() < MAX_FILES);
            room = left.ok_or_else(|| {
                refused(&format!(
                    "takes all packages over {MAX_UNPACKED_MB} MiB or {MAX_FILES} files"
                ))
            })?;
            files.insert(format!("packages/{path}"), Content::Bytes(bytes.into()));
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_gets_the_path_that_the_config_gives_it() {
        for (name, patterns, path) in [
            ("a.csv", "../data/a.csv", "../data/a.csv"),
            ("b.csv", "data/a.csv data/b.csv", "data/b.csv"),
            ("b.csv", "/srv/data/*.csv", "/srv/data/b.csv"),
            ("2025/a.csv", "d/2024/a.csv d/2025/a.csv", "d/2025/a.csv"),
            ("x/y/a.csv", "d/**/*.csv", "d/x/y/a.csv"),
        ] {
            let patterns: Vec<_> = patterns.split(' ').map(String::from).collect();
            assert_eq!(super::path_of(name, &patterns), path);
        }
    }
}
