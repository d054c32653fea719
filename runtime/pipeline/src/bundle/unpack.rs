//! Opening a bundle from anyone. No entry's name is used as a path before it is known to be one of
//! dda's own, and nothing is unpacked before every size is checked.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use dda_core::text::count;
use dda_core::{Digest, Error, Hashed, Host, IoContext, Result};
use dda_evidence::{ANALYSIS, CONFIG, FORMAT, SPEC, Workdir};
use dda_report::dossier::Source;
use tempfile::TempDir;
use zip::ZipArchive;
use zip::read::Config;
use zip::unstable::read::ZipIterable;

use super::statement::statement;
use super::{
    JOURNAL, LABEL, Label, MAX_ENTRIES, MAX_ENTRY_BYTES, MAX_RATIO, OBJECTS, STATEMENT, STORE,
};
use crate::Notes;
use crate::gates::Judge;
use crate::record::{Chain, check_chain};
use crate::report::{self, sources_of};
use crate::verify::{Depth, Verdict, verify};

const AFRESH: &str = "ask the analyst for the bundle again";

/// A workdir in a temporary folder, with a repository and a register of its own.
pub struct Unpacked {
    pub workdir: Workdir,
    pub chain: Chain,
    pub sources: Vec<Source>,
    pub has_data: bool,
    _folder: TempDir,
}

struct Reader<'a> {
    zip: ZipArchive<BufReader<File>>,
    file: &'a Path,
    /// The entries that are not unpacked yet.
    left: BTreeMap<String, usize>,
    bytes: u64,
}

impl<'a> Reader<'a> {
    fn open(file: &'a Path) -> Result<Self> {
        let name = file.display();
        let cut = |error| {
            Error::input(
                format!("{name} is cut short, or is not a bundle of dda's ({error})"),
                format!("give the file that `dda export` wrote, or {AFRESH}"),
            )
        };
        let refuse =
            |problem: String| Err(Error::input(format!("{name} is refused: {problem}"), AFRESH));
        let mut opened = BufReader::new(File::open(file).or_cannot("open", file)?);
        // Counted first, since the index is read into memory whole.
        let listed = ZipIterable::try_new(&mut opened, Config::default()).map_err(cut)?.len();
        if listed > MAX_ENTRIES {
            return refuse(format!("it has over {}", count(MAX_ENTRIES, "file")));
        }
        let mut zip = ZipArchive::new(opened).map_err(cut)?;
        // Another program might show the reviewer an entry that is not the one checked here.
        if zip.len() != listed
            || zip.validate_header_consistency().is_err()
            || zip.has_overlapping_entries().map_err(cut)?
        {
            return refuse("its entries repeat, overlap, or differ from its index".into());
        }
        let (mut left, mut bytes) = (BTreeMap::new(), 0_u64);
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(cut)?;
            let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if entry.is_symlink()
                || path.starts_with('/')
                || path.contains(['\\', ':'])
                || path.split('/').any(|part| part == "..")
            {
                return refuse(format!("its entry {path:.200} leads outside it"));
            }
            if entry.size() > MAX_ENTRY_BYTES.min(entry.compressed_size().saturating_mul(MAX_RATIO))
            {
                return refuse(format!(
                    "its entry {path:.200} would unpack to over 1 GiB, or over {MAX_RATIO} times its room"
                ));
            }
            bytes += entry.size();
            left.extend((!entry.is_dir()).then_some((path, index)));
        }
        Ok(Self { zip, file, left, bytes })
    }

    fn take(&mut self, name: &str) -> Result<Vec<u8>> {
        let file = self.file.display();
        let index = self.left.remove(name).ok_or_else(|| {
            Error::input(format!("{file} is not a whole bundle: it lacks {name}"), AFRESH)
        })?;
        let damaged = |problem: String| {
            Error::altered(format!("{name} in {file} is damaged: {problem}"), AFRESH)
        };
        let entry = self.zip.by_index(index).map_err(|error| damaged(error.to_string()))?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(error.to_string()))?;
        if bytes.len() as u64 == size {
            Ok(bytes)
        } else {
            Err(damaged("it is not of the size that it states".into()))
        }
    }

    fn unpack_objects(&mut self, workdir: &Workdir) -> Result<()> {
        for (folder, objects) in [(OBJECTS, workdir.objects()), (STORE, workdir.store())] {
            let names: Vec<_> =
                self.left.keys().filter(|name| name.starts_with(folder)).cloned().collect();
            for name in names {
                let object = Hashed::new(self.take(&name)?);
                if name[folder.len()..] != object.digest().to_string() {
                    return Err(
                        self.altered(format!("the bytes of {name:.200} have another digest"))
                    );
                }
                objects.put_unsynced(&object)?;
            }
        }
        Ok(())
    }

    fn altered(&self, how: String) -> Error {
        Error::altered(format!("{} was altered: {how}", self.file.display()), AFRESH)
    }
}

impl Unpacked {
    /// Checks all that needs no replay: the chain, the signatures, the files of the report and the
    /// statement.
    pub fn open(file: &Path) -> Result<Self> {
        let mut reader = Reader::open(file)?;
        let label: Label = serde_json::from_slice(&reader.take(LABEL)?)
            .map_err(|_| reader.altered(format!("{LABEL} cannot be read")))?;
        if label.format > FORMAT {
            return Err(Error::input(
                format!(
                    "this bundle has format {}, and this dda reads up to {FORMAT}",
                    label.format
                ),
                "install a newer dda",
            ));
        }
        let folder = tempfile::tempdir().or_cannot("make a folder in", std::env::temp_dir())?;
        let workdir = Workdir::apart(folder.path())?;
        workdir.store().require_room(reader.bytes)?;
        workdir.write_file(&format!("{ANALYSIS}/{JOURNAL}"), &reader.take(JOURNAL)?)?;
        reader.unpack_objects(&workdir)?;

        let in_bundle = |error| in_bundle(error, &workdir, file);
        let chain = check_chain(&workdir).map_err(in_bundle)?;
        let (journal, state) = (&chain.reading.journal, &chain.state);
        if reader.take(STATEMENT)? != statement(journal, state)
            || workdir.read_file(JOURNAL)? != Some(journal.to_bytes())
        {
            return Err(reader.altered(format!("{STATEMENT} is not what its journal gives")));
        }
        let lock = &state.require_lock().map_err(in_bundle)?.event;
        for (name, digest) in [(SPEC, lock.spec), (CONFIG, lock.config)] {
            workdir.write_file(&format!("{ANALYSIS}/{name}"), workdir.object(digest)?.bytes())?;
        }
        if !state.reports.is_empty() {
            let reported = &state.current_report().map_err(in_bundle)?.event;
            for (path, digest) in reported.paths().zip(reported.files.values()) {
                let bytes = reader.take(&path)?;
                if Digest::of(&bytes) != *digest {
                    return Err(reader.altered(format!("{path} is not the file that was reported")));
                }
                workdir.write_file(&path, &bytes)?;
            }
            workdir.write_file(report::DRAFT, workdir.object(reported.draft)?.bytes())?;
            Judge::of(&workdir, state)?.report_approval(reported).map_err(in_bundle)?;
        }
        if let Some(stray) = reader.left.keys().next() {
            return Err(
                reader.altered(format!("it holds {stray:.200}, which is no part of the analysis"))
            );
        }
        let sources = sources_of(&workdir, state).map_err(in_bundle)?;
        Ok(Self { workdir, chain, sources, has_data: label.data, _folder: folder })
    }

    /// Derives the columns from the raw bytes, replays every run, and renders the report again.
    pub fn verify(
        &self,
        host: &Host,
        (file, depth): (&Path, &Depth),
        notes: &mut Notes,
    ) -> Result<Verdict> {
        let lacking = self
            .sources
            .iter()
            .find(|source| !depth.data.iter().any(|(alias, _)| *alias == source.alias));
        if let Some(source) = lacking.filter(|_| !self.has_data) {
            return Err(Error::input(
                "this bundle holds no data, so nothing was replayed",
                format!("give your own copy with `--data {}=PATH`", source.alias),
            ));
        }
        let depth = Depth { in_bundle: true, report: true, ..depth.clone() };
        verify(&self.workdir, host, &depth, notes)
            .map_err(|error| in_bundle(error, &self.workdir, file))
    }
}

/// The temporary folder means nothing to the reviewer, and no command of theirs can mend a bundle.
fn in_bundle(error: Error, workdir: &Workdir, file: &Path) -> Error {
    let places: [PathBuf; 3] =
        [workdir.store().path(), workdir.root().join(ANALYSIS), workdir.root().into()];
    let cause = places.iter().fold(error.cause, |cause, place| {
        cause.replace(&*place.to_string_lossy(), &file.to_string_lossy())
    });
    let is_for_the_analyst = ["recover", "report", "lock", "approve", "clone", "init", "checkout"]
        .iter()
        .any(|word| error.remedy.contains(word));
    let kind = if error.kind == dda_core::ErrorKind::Parked {
        dda_core::ErrorKind::Refused
    } else {
        error.kind
    };
    Error {
        kind,
        cause,
        remedy: if is_for_the_analyst { AFRESH.into() } else { error.remedy },
        ..error
    }
}
