//! Checking a bundle, straight from its zip archive.

use std::io::{Read, Seek};
use std::sync::Arc;

use dda_core::{Digest, Error, ErrorKind, Host, Result, Store, Tier};
use dda_record::approval::{Kind, Subject};
use dda_record::chain::{Chain, check};
use dda_record::journal::{FORMAT, Journal};
use dda_record::plan::Plan;
use dda_record::report::Reported;
use dda_record::sources::locked_sources;
use dda_report::facts::Source;

use crate::bundle::OBJECTS;
use crate::bundle::data;
use crate::bundle::reader::Reader;
use crate::bundle::statement::statement;
use crate::bundle::{AFRESH, JOURNAL, LABEL, Label, STATEMENT};
use crate::report::facts::sources_of;
use crate::stores::Stores;
use crate::verdict::{Depth, Verdict, verify};

/// A bundle that holds together, and has not been replayed yet.
pub struct Bundle {
    /// Its record.
    pub chain: Chain,
    /// What its reader has to confirm with the data's owners.
    pub sources: Vec<Source>,
    objects: Arc<dyn Store>,
}

impl Bundle {
    /// Checks all that needs no replay: every entry, the chain, the signatures, the files of the
    /// report and the statement. `name` stands for it in errors.
    pub fn open(
        name: &str,
        bytes: impl Read + Seek + Clone + Send + Sync + 'static,
    ) -> Result<Self> {
        let zip = Reader::open(name, bytes)?;
        let label: Label = serde_json::from_slice(&zip.read(LABEL)?)
            .map_err(|_| zip.altered(format!("{LABEL} cannot be read")))?;
        require_known(label.format)?;
        let mut strays = zip.check_objects()?;
        let found = Journal::parse(&zip.read(JOURNAL)?, &Journal::default())
            .map_err(|problem| zip.altered(format!("in {JOURNAL}, {problem}")))?;
        require_known(found.journal.init().map_or(0, |init| init.format))?;
        let lacking =
            |what: String| Error::input(format!("{name} is not a whole bundle: {what}"), AFRESH);
        if let Some(digest) = found.journal.objects_from(0).into_iter().find(|it| !zip.has(*it)) {
            return Err(lacking(format!(
                "its journal names the entry {OBJECTS}{digest}, which is missing"
            )));
        }

        let chain = check(found.journal, &zip).map_err(for_the_reader)?;
        let Chain { journal, state, .. } = &chain;
        if found.torn || zip.read(STATEMENT)? != statement(journal, state, label.format) {
            return Err(zip.altered(format!("{STATEMENT} is not what its journal gives")));
        }
        state.require_lock().map_err(for_the_reader)?;
        if !state.reports.is_empty() {
            let reported = &state.current_report().map_err(for_the_reader)?.event;
            for (path, digest) in reported.paths().zip(reported.files.values()) {
                if Digest::of(&zip.read(&path)?) != *digest {
                    return Err(zip.altered(format!("{path} is not the file that was reported")));
                }
                strays.remove(path.as_str());
            }
            require_approval(&chain, &zip, reported).map_err(for_the_reader)?;
        }
        if let Some(stray) = strays.iter().find(|it| ![LABEL, JOURNAL, STATEMENT].contains(it)) {
            return Err(
                zip.altered(format!("it holds {stray:.200}, which is no part of the analysis"))
            );
        }
        if label.data {
            let chunks = data::chunks(&locked_sources(&zip, state)?).map_err(for_the_reader)?;
            if !chunks.into_iter().all(|chunk| zip.has(chunk)) {
                return Err(lacking("some of its data is missing".into()));
            }
        }
        Ok(Self { sources: sources_of(&zip, state)?, chain, objects: Arc::new(zip) })
    }

    /// Its objects, each unpacked and hashed when it is fetched.
    pub fn objects(&self) -> Arc<dyn Store> {
        Arc::clone(&self.objects)
    }

    /// Derives the columns from the raw bytes, replays every run, and renders the report again.
    pub fn verify(&self, stores: &Arc<Stores>, host: &Host, depth: &Depth) -> Result<Verdict> {
        // What an account has derived before is no word for a bundle.
        let derived = Default::default();
        let depth = Depth { in_bundle: true, report: true, derived, ..depth.clone() };
        verify(&self.chain, stores, host, &depth).map_err(|error| match error.kind {
            ErrorKind::Altered => for_the_reader(error),
            _ => error,
        })
    }
}

fn require_known(format: u32) -> Result<()> {
    (format <= FORMAT).then_some(()).ok_or_else(|| {
        Error::input(
            format!("this bundle has format {format}, and this dda reads up to {FORMAT}"),
            "install a newer dda",
        )
    })
}

fn require_approval(
    Chain { state, ledger, .. }: &Chain,
    objects: &dyn Store,
    reported: &Reported,
) -> Result<()> {
    let (lock, subject) = (state.require_lock()?, Subject::of(Kind::Report, reported.digest()));
    // The first release counted a reply by phone. The verdict says that it no longer does.
    let was_enough = reported.renderer == 1
        && ledger.of_subject(&subject).is_some_and(|entry| entry.signer.is_some());
    if lock.event.summary.tier == Tier::Publish && !was_enough {
        ledger.require(&subject, Tier::Publish, &Plan::of(lock, objects)?.config)?;
    }
    Ok(())
}

/// No command of the reader's can fix a bundle, and nobody is waited for.
fn for_the_reader(error: Error) -> Error {
    match error.kind {
        ErrorKind::Waiting => Error::refused(error.cause, AFRESH),
        ErrorKind::Refused | ErrorKind::Altered => error.with_remedy(AFRESH),
        _ => error,
    }
}
