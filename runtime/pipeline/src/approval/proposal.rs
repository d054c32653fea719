//! Putting something before a person, and recording their word on it.

use std::path::{Path, PathBuf};

use dda_core::{Digest, Error, Hashed, Result};
use dda_evidence::Workdir;

use super::approvers::list_first;
use super::{
    Approval, Assurance, Authority, Entry, Kind, Ledger, Proof, Signed, Subject, in_words,
    key_file_of, statement,
};
use crate::config::Config;
use crate::event::Event;
use crate::gates::Judge;
use crate::review::Stage;
use crate::session::Session;
use crate::{Notes, corrections, definitions};

/// What a person is about to approve. It holds no lock, as they may take their time.
pub struct Proposal<'w> {
    pub(super) workdir: &'w Workdir,
    pub subjects: Vec<Subject>,
    /// The same, in plain words.
    pub summary: Vec<String>,
    pub(super) analysis: String,
    pub(super) head: Digest,
    pub(super) objects: Vec<Hashed>,
    pub(super) ledger: Ledger,
    /// Whose word would count.
    pub(super) deciding: Authority,
}

impl Judge<'_> {
    /// The artifacts of `kind` as they are now, each with the text that an approval has to keep.
    pub(crate) fn subjects(
        &self,
        kind: Kind,
        file: Option<&Path>,
    ) -> Result<Vec<(Subject, Option<Hashed>)>> {
        let plan = self.plan()?;
        let whole = |text: &Hashed| vec![(Subject::of(kind, text.digest()), Some(text.clone()))];
        let named = |(name, text): (String, Hashed)| {
            (Subject::named(kind, &name, text.digest()), Some(text))
        };
        let review =
            |stage| Ok::<_, Error>(vec![(Subject::of(kind, self.subject_of(stage)?), None)]);
        Ok(match (kind, file) {
            (Kind::Spec, _) => whole(&plan.spec_text),
            (Kind::Config | Kind::Approvers, _) => whole(&plan.config_text),
            (Kind::Tier, _) => vec![(Subject::tier(plan.spec.tier), None)],
            (Kind::Definition, Some(file)) => vec![named(definitions::at(self.workdir, file)?)],
            (Kind::Definition, None) => {
                definitions::of(self.workdir, &plan.spec)?.into_iter().map(named).collect()
            }
            (Kind::Correction, file) => {
                corrections::drafts(self.workdir, file)?.into_iter().map(named).collect()
            }
            (Kind::Teardown, _) => review(Stage::Teardown)?,
            (Kind::Results, _) => review(Stage::Results)?,
            (Kind::Report, _) => {
                let report = self.state.reports.last();
                report
                    .map(|report| (Subject::of(kind, report.event.digest()), None))
                    .into_iter()
                    .collect()
            }
        })
    }

    fn require_approvable(&self, kind: Kind) -> Result<()> {
        if !matches!(kind, Kind::Correction | Kind::Report) {
            self.state.require_open()?;
        }
        match kind {
            Kind::Spec => self.intake().and_then(|_| self.written_plan()).map(drop),
            Kind::Tier => self.floor().map(drop),
            Kind::Teardown => self.require_a_failure(Stage::Teardown),
            Kind::Results => self.require_a_failure(Stage::Results),
            Kind::Report => self.intact_report().map(drop),
            _ => Ok(()),
        }
    }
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
    notes: &mut Notes,
) -> Result<Proposal<'w>> {
    let mut session = Session::open(workdir, notes)?;
    workdir.require_committable()?;
    if assurance == Assurance::Unverified {
        // Otherwise the refusal could be met by taking them off the list.
        list_first(&mut session, &Config::read(workdir)?.approvers)?;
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
                    false => deciding.how_to_approve(&Kind::word_for(&self.subjects)),
                },
            )),
            _ => Err(Error::input(
                "the keys of several approvers are on this machine",
                "say which is yours with --key PATH",
            )),
        }
    }

    /// Records the approval and commits it: VERIFIED with a key, and UNVERIFIED without.
    pub fn approve(self, key_file: Option<&Path>, notes: &mut Notes) -> Result<Entry> {
        let Self { workdir, subjects, analysis, head, mut objects, .. } = self;
        let mut proof = Proof::Unverified;
        if let Some(key_file) = key_file {
            let statement = statement(&analysis, head, &subjects);
            let (signed, signature) = Signed::make(workdir, key_file, &statement)?;
            objects.extend([statement, signature]);
            proof = Proof::Verified(signed);
        }
        record(&mut Session::open(workdir, notes)?, Approval { subjects, head, proof }, &objects)
    }
}

pub(super) fn record(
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
