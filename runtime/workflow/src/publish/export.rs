//! Writing a bundle. Outputs are left out, as a replay makes them again.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use dda_core::text::count;
use dda_core::{Digest, Error, Host, IoContext, Result};
use dda_evidence::Workdir;
use dda_record::chain::Chain;
use dda_record::journal::FORMAT;
use dda_record::sources::locked_sources;
use dda_record::state::State;
use dda_scratch::Scratch;
use dda_verify::bundle::reader::Reader;
use dda_verify::bundle::statement::statement;
use dda_verify::bundle::{JOURNAL, LABEL, Label, MAX_ENTRIES, OBJECTS, STATEMENT, STORE, data};
use dda_verify::report;
use serde::Serialize;
use zip::ZipWriter;

use crate::files::session::check_chain;
use crate::gates::{Gate, Judge};
use crate::publish::pack::{compressed, pack, packed_once};
use crate::publish::pieces::{self, Pieces};
use crate::run::verify::bytes_of;

/// What a bundle is to hold besides the record.
#[derive(Clone, Copy)]
pub struct Contents {
    /// The snapshots.
    pub data: bool,
    /// The engines that a release lists. Any other is always carried.
    pub engines: bool,
}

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
    /// How many that a custodian released leave whole.
    pub whole_outputs: usize,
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

fn data_objects(workdir: &Workdir, state: &State) -> Result<(BTreeSet<Digest>, Vec<Leaving>)> {
    let sources = locked_sources(workdir, state)?;
    let leaving = sources.iter().filter(|locked| !locked.source.held).map(|locked| {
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
pub fn export(workdir: &Workdir, host: &Host, file: &Path, contents: Contents) -> Result<Exported> {
    let data = contents.data;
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
    let (judge, mut cited) = (Judge::of(workdir, &state)?, dda_report::Cited::default());
    if let Some(report) = report {
        judge.require(&[Gate::G8], Some(host))?;
        cited = report::Again::of(workdir, journal, report, None)?.cited()?;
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
    // No reader can make these again.
    let released = state.looks().filter(|run| run.is_held).filter_map(|run| run.outputs());
    let is_cited = |it: &&Digest| cited.outputs.contains(it) || cited.withheld.contains(it);
    let whole = BTreeSet::from_iter(released.flat_map(|outputs| outputs.values()).filter(is_cited));
    stored.extend(whole.iter().copied());
    let stores = judge.stores(host);
    for freeze in state.freezes.values().flatten() {
        stored.extend(
            freeze.files.values().chain(freeze.module.iter().filter(|_| freeze.engine.is_none())),
        );
    }
    let Pieces { whole: mut engines, loose, names: [carried, left_out] } =
        pieces::of(&state, (host, stores), contents.engines)?;
    stored.extend(loose);
    for part in &mut engines {
        part.retain(|digest| !committed.contains(digest));
        stored.retain(|digest| !part.contains(digest));
    }
    workdir.notes.extend(carried.iter().map(|name| {
        format!("the {name} engine is in the bundle, so that its runs replay bit for bit")
    }));
    workdir.notes.extend(left_out.iter().map(|name| {
        format!("the {name} engine is left out, so a reviewer needs dda with that engine, and cannot use a browser")
    }));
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
    pack(&objects, (host, stores), &mut add)?;
    engines.iter().try_for_each(|engine| add(packed_once(engine, (host, stores))?))?;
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
        cited_outputs: cited.outputs.iter().filter(|it| !whole.contains(it)).count(),
        whole_outputs: whole.len(),
    })
}

/// With the links in its folder's path followed.
fn resolved(file: &Path) -> io::Result<PathBuf> {
    let file = std::path::absolute(file)?;
    Ok(dunce::canonicalize(file.with_file_name(""))?.join(file.file_name().unwrap_or_default()))
}

/// With `data` it is for its owner alone, whoever else may read the folder.
#[cfg_attr(not(unix), allow(unused_variables, reason = "a file takes its folder's rights there"))]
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
