//! Putting something before a person, and recording their word on it.

use std::path::{Path, PathBuf};

use dda_core::{Digest, Error, Hashed, Result};
use dda_evidence::Workdir;
use dda_record::approval::{Approval, Assurance, Kind, Proof, Subject, in_words, statement};
use dda_record::approvers::Authority;
use dda_record::event::Event;
use dda_record::ledger::{Entry, Ledger};

use crate::files::plan::read_config;
use crate::files::session::Session;
use crate::gates::Judge;
use crate::people::approvers::list_first;
use crate::people::signing::{key_file_of, sign};

/// What a person is about to approve. It holds no lock, as they may take their time.
pub struct Proposal<'w> {
    pub(crate) workdir: &'w Workdir,
    /// What the approval would cover.
    pub subjects: Vec<Subject>,
    /// The same, in plain words.
    pub summary: Vec<String>,
    pub(crate) analysis: String,
    pub(crate) head: Digest,
    pub(crate) objects: Vec<Hashed>,
    pub(crate) ledger: Ledger,
    /// Whose word would count.
    pub(crate) deciding: Authority,
}

/// Gathers the artifacts of `kinds`, or the one in `file`.
///
/// # Errors
/// If an approval of them with that `assurance` would not count.
pub fn propose<'w>(
    workdir: &'w Workdir,
    kinds: &[Kind],
    file: Option<&Path>,
    assurance: Assurance,
) -> Result<Proposal<'w>> {
    let mut session = Session::open(workdir)?;
    workdir.require_committable()?;
    if assurance == Assurance::Unverified {
        // Otherwise the refusal could be met by taking them off the list.
        list_first(&mut session, &read_config(workdir)?.approvers)?;
    }
    let judge = Judge::of(workdir, &session.state)?;
    let plan = judge.plan()?;
    let mut found = Vec::new();
    for &kind in kinds {
        judge.require_approvable(kind)?;
        found.extend(judge.subjects(kind, file)?);
    }
    if found.is_empty() {
        return Err(Error::input(
            format!("there is no {} to approve", kinds[0]),
            "name its file; `dda define NAME` drafts a definition, and `dda correct` a correction",
        ));
    }
    let ledger = &judge.ledger;
    // The first word of a person establishes the approvers, and the first by phone the bot's server.
    let brings_approvers = kinds.contains(&Kind::Config)
        || match assurance {
            Assurance::Verified => ledger.authority.is_empty(),
            Assurance::Confirmed => ledger.authority.is_empty() || !ledger.is_settled,
            Assurance::Unverified => false,
        };
    if brings_approvers && !kinds.contains(&Kind::Config) {
        found.extend(judge.subjects(Kind::Approvers, None)?);
    }
    let mut summary = Vec::new();
    for (subject, text) in &found {
        if let (Kind::Correction, Some(text)) = (subject.kind, text) {
            judge.require_effect(subject, text, assurance)?;
        }
        summary.extend(judge.in_plain_words(subject, text.as_ref())?);
    }
    let (subjects, objects): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let config = brings_approvers.then_some(&plan.config);
    let (deciding, tier) = (ledger.deciding(config), judge.strictest_tier()?);
    let asks_for_a_key = assurance == Assurance::Confirmed
        && kinds == [Kind::Config]
        && deciding.awaits_a_key_from(&plan.config);
    if !assurance.counts_at(tier) && !asks_for_a_key {
        return Err(Error::refused(
            format!("{tier} refuses an approval with no signature"),
            deciding.how_to_approve_at(tier, &kinds[0].word(), &plan.config),
        ));
    }
    ledger.permits(assurance, &subjects, config)?;
    Ok(Proposal {
        workdir,
        subjects,
        summary,
        analysis: session.state.id.clone(),
        head: session.writer.journal().head(),
        objects: objects.into_iter().flatten().collect(),
        deciding,
        ledger: judge.ledger,
    })
}

impl Proposal<'_> {
    /// `given` if it is an approver's key, or else the one approver's key that lies under `home`.
    pub fn key_file(&self, given: Option<&Path>, home: &Path) -> Result<PathBuf> {
        let deciding = &self.deciding;
        if let Some(file) = given {
            let key = dda_keys::public_key(file)?;
            let listed = deciding.with_key(&key.to_string()).map(|_| file.into());
            return listed
                .ok_or_else(|| self.ledger.not_listed(&format!("the key {}", key.fingerprint())));
        }
        let keys = deciding.approvers.iter().filter_map(|approver| approver.key.as_ref());
        match &keys.filter_map(|key| key_file_of(self.workdir, home, key)).collect::<Vec<_>>()[..] {
            [file] => Ok(file.clone()),
            [] => Err(Error::input(
                "no approver's key was found on this machine",
                match deciding.has_a_key() {
                    true => format!("{} gives theirs with --key PATH", deciding.names()),
                    false => deciding.how_to_approve(&Kind::word_for(&self.subjects)).words,
                },
            )),
            _ => Err(Error::input(
                "the keys of several approvers are on this machine",
                "say which is yours with --key PATH",
            )),
        }
    }

    /// Records the approval and commits it: VERIFIED with a key, and UNVERIFIED without.
    pub fn approve(self, key_file: Option<&Path>) -> Result<Entry> {
        let Self { workdir, subjects, analysis, head, mut objects, .. } = self;
        let mut proof = Proof::Unverified;
        if let Some(key_file) = key_file {
            let statement = statement(&analysis, head, &subjects);
            let (signed, signature) = sign(workdir, key_file, &statement)?;
            objects.extend([statement, signature]);
            proof = Proof::Verified(signed);
        }
        record(&mut Session::open(workdir)?, Approval { subjects, head, proof }, &objects)
    }
}

pub(crate) fn record(
    session: &mut Session,
    approval: Approval,
    objects: &[Hashed],
) -> Result<Entry> {
    let (head, assurance) = (approval.head, approval.assurance());
    let subjects = in_words(&approval.subjects);
    session.record(Event::Approval(approval), &objects.iter().collect::<Vec<_>>())?;
    let Ledger { entries, void, .. } = Ledger::of(&session.state, session.workdir)?;
    let is_this =
        |entry: &Entry| entry.approval.event.head == head && entry.assurance() == assurance;
    let entry = entries.into_iter().rfind(is_this).ok_or_else(|| {
        let cause = void.last().map(ToString::to_string).unwrap_or_default();
        Error::refused(cause, "run `dda status`, which says what is needed now")
    })?;
    session.commit(&format!("Approve the {subjects}"), &entry.by())?;
    Ok(entry)
}
