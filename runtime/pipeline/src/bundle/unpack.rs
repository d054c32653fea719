//! A bundle as a workdir that can be verified.

use std::path::{Path, PathBuf};

use dda_core::{Digest, Error, Host, IoContext, Result};
use dda_evidence::{ANALYSIS, CONFIG, FORMAT, SPEC, Workdir};
use dda_report::dossier::Source;
use dda_scratch::Scratch;

use super::reader::Reader;
use super::statement::statement;
use super::{AFRESH, JOURNAL, LABEL, Label, STATEMENT};
use crate::Notes;
use crate::approval::{Kind, Subject};
use crate::gates::Judge;
use crate::record::{Chain, check_chain};
use crate::report::{self, sources_of};
use crate::verify::{Depth, Verdict, verify};

/// A workdir in a temporary folder, with a repository and a register of its own.
pub struct Unpacked {
    pub workdir: Workdir,
    pub chain: Chain,
    pub sources: Vec<Source>,
    _folder: Scratch,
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
        let folder = Scratch::new().or_cannot("make a folder in", std::env::temp_dir())?;
        let workdir = Workdir::apart(folder.path())?;
        workdir.store().require_room(reader.bytes)?;
        workdir.write_file(&format!("{ANALYSIS}/{JOURNAL}"), &reader.take(JOURNAL)?)?;
        reader.unpack_objects(&workdir)?;

        let in_bundle = |error| in_bundle(error, &workdir, file);
        let chain = check_chain(&workdir).map_err(in_bundle)?;
        let (journal, state) = (&chain.reading.journal, &chain.state);
        if reader.take(STATEMENT)? != statement(journal, state, label.format)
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
            // The first release counted a reply by phone. The verdict says that it no longer does.
            let approval = chain.ledger.of_subject(&Subject::of(Kind::Report, reported.digest()));
            if reported.renderer > 1 || approval.is_none_or(|entry| entry.signer.is_none()) {
                Judge::of(&workdir, state)?.report_approval(reported).map_err(in_bundle)?;
            }
        }
        if let Some(stray) = reader.left.keys().next() {
            return Err(
                reader.altered(format!("it holds {stray:.200}, which is no part of the analysis"))
            );
        }
        if label.data {
            let needed = super::export::data_objects(&workdir, state).map_err(in_bundle)?.0;
            if needed
                .iter()
                .any(|chunk| !workdir.store().has(*chunk) && !workdir.objects().has(*chunk))
            {
                return Err(Error::input(
                    format!(
                        "{} is not a whole bundle: some of its data is missing",
                        file.display()
                    ),
                    AFRESH,
                ));
            }
        }
        let sources = sources_of(&workdir, state).map_err(in_bundle)?;
        Ok(Self { workdir, chain, sources, _folder: folder })
    }

    /// Derives the columns from the raw bytes, replays every run, and renders the report again.
    pub fn verify(
        &self,
        host: &Host,
        (file, depth): (&Path, &Depth),
        notes: &mut Notes,
    ) -> Result<Verdict> {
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
