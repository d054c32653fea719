//! Writing a bundle. Outputs are left out, as a replay makes them again.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Cursor, Write};
use std::path::{Path, PathBuf};

use dda_core::text::count;
use dda_core::{ChunkSource, Digest, Engine, Error, Hashed, Host, IoContext, Result};
use dda_evidence::Workdir;
use dda_record::chain::Chain;
use dda_record::journal::FORMAT;
use dda_record::sources::locked_sources;
use dda_record::state::State;
use dda_scratch::Scratch;
use dda_verify::bundle::reader::Reader;
use dda_verify::bundle::statement::statement;
use dda_verify::bundle::{
    JOURNAL, LABEL, Label, MAX_ENTRIES, MAX_ENTRY_BYTES, MAX_RATIO, OBJECTS, STATEMENT, STORE, data,
};
use dda_verify::report;
use dda_verify::stores::Stores;
use rayon::prelude::*;
use serde::Serialize;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::files::session::check_chain;
use crate::files::temporary::stores_of;
use crate::gates::{Gate, Judge};
use crate::run::verify::bytes_of;

/// How many entries are compressed side by side, and so are in memory at once.
const AT_ONCE: usize = 16;

/// A bundle that was written, and what leaves with it.
pub struct Exported {
    /// The head of the journal in it.
    pub head: Digest,
    /// Of the file, in bytes.
    pub size: u64,
    /// Of the file, for a recipient to check.
    pub sha256: Digest,
    /// The digest of the report in it, if there is one.
    pub report: Option<Digest>,
    /// The data in it, by source.
    pub leaving: Vec<Leaving>,
    /// How many tables and charts of the report were made from outputs, which may hold rows.
    pub cited_outputs: usize,
}

/// What a bundle holds of one source.
#[derive(Serialize)]
pub struct Leaving {
    /// The source's name in the config.
    pub alias: String,
    /// `None` if the bundle holds no table of it.
    pub rows: Option<u64>,
    /// The raw files that leave.
    pub files: Vec<String>,
    /// The columns that leave as they are.
    pub columns: Vec<String>,
    /// Those that leave only as pseudonyms, without the key.
    pub pseudonymised: Vec<String>,
}

/// The objects of each engine, but for those that an earlier one has.
fn engine_objects(workdir: &Workdir, state: &State) -> Result<Vec<BTreeSet<Digest>>> {
    let engines: BTreeSet<_> =
        state.freezes.values().flatten().filter_map(|it| it.engine).collect();
    let mut seen = BTreeSet::new();
    let objects = engines.into_iter().map(|engine| {
        Ok(Engine::parse(&workdir.object(engine)?)?
            .objects()
            .filter(|it| seen.insert(*it))
            .collect())
    });
    objects.collect()
}

type Archive = ZipArchive<Cursor<Vec<u8>>>;

/// Hands `add` an archive of each object, under the name of its folder.
fn pack(
    objects: &[(&str, &Digest)],
    (host, stores): (&Host, &Stores),
    mut add: impl FnMut(Archive) -> Result<()>,
) -> Result<()> {
    host.progress.doing("packing");
    host.progress.begin(objects.len() as u64);
    for batch in objects.chunks(AT_ONCE) {
        let entries = batch.par_iter().map(|(folder, digest)| {
            compressed(&format!("{folder}{digest}"), stores.fetch(**digest)?.bytes())
        });
        entries.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(&mut add)?;
        host.progress.advance(batch.len() as u64);
    }
    Ok(())
}

/// An engine takes seconds to compress, and is the same in every bundle.
fn packed_engine(objects: &BTreeSet<Digest>, (host, stores): (&Host, &Stores)) -> Result<Archive> {
    let names: Vec<_> = objects.iter().map(|digest| &digest.as_bytes()[..]).collect();
    let packed = host.engines.cached(Digest::derive("dda packed", &names), &|| {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let objects: Vec<_> = objects.iter().map(|digest| (STORE, digest)).collect();
        pack(&objects, (host, stores), |entry| in_memory(zip.merge_archive(entry)))?;
        Ok(Hashed::new(in_memory(zip.finish())?.into_inner()))
    })?;
    in_memory(ZipArchive::new(Cursor::new(packed.into_bytes())))
}

fn in_memory<T>(result: ZipResult<T>) -> Result<T> {
    result.map_err(io::Error::from).or_cannot("compress", "the engine")
}

fn data_objects(workdir: &Workdir, state: &State) -> Result<(BTreeSet<Digest>, Vec<Leaving>)> {
    let sources = locked_sources(workdir, state)?;
    let leaving = sources.iter().map(|locked| {
        let table = locked.source.table.as_ref();
        let columns = || table.iter().flat_map(|table| &table.schema.columns);
        let named = |pii: bool| {
            columns().filter(|column| column.pii == pii).map(|column| column.name.clone()).collect()
        };
        Leaving {
            alias: locked.alias.clone(),
            rows: table.map(|table| table.schema.rows),
            files: data::raw_files(&locked.source).iter().map(|file| file.name.clone()).collect(),
            columns: named(false),
            pseudonymised: named(true),
        }
    });
    Ok((data::chunks(&sources)?, leaving.collect()))
}

/// Writes the bundle to `file`, whole or not at all. One record always gives the same bytes.
///
/// # Errors
/// If there is a report and it does not pass G8, or the store lacks something.
pub fn export(workdir: &Workdir, host: &Host, (file, data): (&Path, bool)) -> Result<Exported> {
    let Chain { journal, state, .. } = check_chain(workdir)?;
    let (journal, report) = (&journal, state.reports.last().map(|report| &report.event));
    state.require_lock()?;
    require_replaceable(file)?;
    let target = resolved(file).or_cannot("write", file)?;
    if let Some(tracked) =
        workdir.staged_among(std::slice::from_ref(&target))?.first().filter(|_| data)
    {
        return Err(Error::refused(
            format!("git tracks {tracked}, so the next commit could take the bundle's data"),
            "give another name, outside the repository",
        ));
    }
    let mut named = vec![
        (
            LABEL.to_owned(),
            serde_json::json!(Label { format: FORMAT, data }).to_string().into_bytes(),
        ),
        (JOURNAL.into(), journal.to_bytes()),
        (STATEMENT.into(), statement(journal, &state, FORMAT)),
    ];
    let mut cited_outputs = 0;
    if let Some(report) = report {
        Judge::of(workdir, &state)?.require(&[Gate::G8], Some(host))?;
        cited_outputs = report::Again::of(workdir, journal, report, None)?.cited()?.outputs.len();
        for path in report.paths() {
            let bytes = workdir.read_path(&path)?.unwrap_or_default();
            named.push((path, bytes));
        }
    } else {
        workdir.notes.push("there is no report yet, so the bundle holds only the record".into());
    }

    let committed: BTreeSet<_> =
        journal.lines().iter().flat_map(|line| &line.objects).copied().collect();
    let (mut stored, leaving) =
        if data { data_objects(workdir, &state)? } else { Default::default() };
    let code = state.freezes.values().flatten();
    stored.extend(code.flat_map(|freeze| freeze.files.values().chain(&freeze.module)));
    let mut engines = engine_objects(workdir, &state)?;
    for engine in &mut engines {
        engine.retain(|digest| !committed.contains(digest));
        stored.retain(|digest| !engine.contains(digest));
    }
    let freezes = state.freezes.values().flatten().filter(|freeze| freeze.engine.is_some());
    for engine in BTreeSet::from_iter(freezes.filter_map(|freeze| freeze.language.engine())) {
        workdir.notes.push(format!(
            "the {engine} engine is in the bundle, so that its runs replay bit for bit"
        ));
    }
    let objects: Vec<_> = committed
        .iter()
        .map(|digest| (OBJECTS, digest))
        .chain(stored.difference(&committed).map(|digest| (STORE, digest)))
        .collect();
    if named.len() + objects.len() + engines.iter().map(BTreeSet::len).sum::<usize>() > MAX_ENTRIES
    {
        return Err(Error::refused(
            format!("the bundle would have over {}", count(MAX_ENTRIES, "file")),
            "export it with --no-data",
        ));
    }

    let folder = Scratch::inside(&target.with_file_name("")).or_cannot("write", file)?;
    let unfinished = folder.path().join("bundle");
    let written = create(&unfinished, data).or_cannot("write", file)?;
    let mut zip = ZipWriter::new(BufWriter::new(&written));
    let mut add =
        |entry| zip.merge_archive(entry).map_err(io::Error::from).or_cannot("write", file);
    named.iter().try_for_each(|(name, bytes)| add(compressed(name, bytes)?))?;
    let stores = stores_of(workdir, host);
    pack(&objects, (host, &stores), &mut add)?;
    engines.iter().try_for_each(|engine| add(packed_engine(engine, (host, &stores))?))?;
    let finished = zip.finish().map_err(io::Error::from).and_then(|mut buffer| buffer.flush());
    finished.and_then(|()| written.sync_all()).or_cannot("write", file)?;
    Workdir::keep_bundle_out_of_git(&target)?;
    std::fs::rename(unfinished, &target).or_cannot("write", file)?;
    Ok(Exported {
        head: journal.head(),
        size: written.metadata().or_cannot("read", file)?.len(),
        sha256: dda_snapshot::sha256(file)?,
        report: report.map(dda_record::report::Reported::digest),
        leaving,
        cited_outputs,
    })
}

/// With the links in its folder's path followed.
fn resolved(file: &Path) -> io::Result<PathBuf> {
    let file = std::path::absolute(file)?;
    Ok(dunce::canonicalize(file.with_file_name(""))?.join(file.file_name().unwrap_or_default()))
}

/// With `data` it is for its owner alone, whoever else may read the folder.
fn create(file: &Path, data: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if data { 0o600 } else { 0o666 });
    options.write(true).create_new(true).open(file)
}

/// A slip in the name must not cost the user a file.
fn require_replaceable(file: &Path) -> Result<()> {
    let is_a_bundle = || {
        bytes_of(file)
            .and_then(|bytes| Reader::open("", bytes))
            .is_ok_and(|found| found.has_only_names_of_a_bundle())
    };
    match file.metadata() {
        Ok(found) if !found.is_file() || (found.len() > 0 && !is_a_bundle()) => Err(Error::input(
            format!("{} exists, and is not a bundle as dda writes them", file.display()),
            "give another name, such as ../analysis.zip",
        )),
        _ => Ok(()),
    }
}

/// An archive of one entry.
fn compressed(name: &str, bytes: &[u8]) -> Result<Archive> {
    if bytes.len() as u64 > MAX_ENTRY_BYTES {
        return Err(Error::refused(
            format!("{name} is over 1 GiB, the most that a bundle takes in one file"),
            "hand over a clone and the source files",
        ));
    }
    let with = |method, level| -> ZipResult<_> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(
            name,
            SimpleFileOptions::DEFAULT.compression_method(method).compression_level(level),
        )?;
        zip.write_all(bytes)?;
        zip.finish_into_readable()
    };
    let packed = with(CompressionMethod::Deflated, Some(2)).and_then(|mut zip| {
        let room = zip.by_index_raw(0)?.compressed_size();
        if bytes.len() as u64 <= room.saturating_mul(MAX_RATIO) {
            Ok(zip)
        } else {
            with(CompressionMethod::Stored, None)
        }
    });
    packed.map_err(io::Error::from).or_cannot("compress", name)
}
