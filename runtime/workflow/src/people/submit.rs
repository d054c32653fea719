//! A review by a person, who signs their findings.

use std::path::{Path, PathBuf};

use dda_core::text::shell_word;
use dda_core::{Error, Hashed, Host, Result};
use dda_evidence::{Workdir, random_id};
use dda_record::event::Event;
use dda_record::review::{Answer, Call, Finding, Raised, Stage, Verdict, statement};
use dda_record::state::State;
use dda_signing::ssh::PublicKey;

use crate::files::session::Session;
use crate::gates::Judge;
use crate::gates::reviews::Heard;
use crate::people::ask::new_call;
use crate::people::packet::Packet;
use crate::people::reply::MAX_FINDINGS;
use crate::people::signing::{key_file_of, sign};

pub(crate) const MAX_TEXT_BYTES: usize = 4000;

/// Findings that are about to be signed.
pub struct Submission<'w> {
    workdir: &'w Workdir,
    analysis: String,
    call: Call,
    key_file: PathBuf,
    /// What the person was given to review.
    pub packet: Packet,
    /// What they found.
    pub findings: Vec<Raised>,
    _alone: std::fs::File,
}

/// The reviewer is the person whose key is `key_file`, or else lies under `home`. `read` is the
/// start of the digest of the packet that they read.
pub fn submission<'w>(
    (workdir, host): (&'w Workdir, &Host),
    (stage, read): (Stage, Option<&str>),
    findings: Vec<Raised>,
    (key_file, home): (Option<&Path>, &Path),
) -> Result<Submission<'w>> {
    let fits = |finding: &Raised| (1..=MAX_TEXT_BYTES).contains(&finding.text.trim().len());
    if findings.len() > MAX_FINDINGS || !findings.iter().all(fits) {
        return Err(Error::input(
            format!(
                "a review has up to {MAX_FINDINGS} findings, each of 1 to {MAX_TEXT_BYTES} bytes"
            ),
            "leave out the empty ones, and shorten the rest",
        ));
    }
    let _alone = workdir.take_turn("review")?;
    let state = Session::open(workdir)?.state;
    let judge = Judge::of(workdir, &state)?;
    judge.require_reviewable(stage)?;
    let given = key_file.map(dda_keys::public_key).transpose()?;
    let theirs = judge.reviewers(stage)?.into_iter().filter_map(|assigned| {
        let key = PublicKey::parse(assigned.key.as_ref()?).ok()?;
        let file = match key_file {
            Some(file) => (given.as_ref() == Some(&key)).then(|| file.into()),
            None => key_file_of(workdir, home, &key),
        };
        Some((assigned, file?))
    });
    let Ok([(assigned, key_file)]) = <[_; 1]>::try_from(theirs.collect::<Vec<_>>()) else {
        return Err(Error::refused(
            format!(
                "no key was found that belongs to just one person among the {stage} review's reviewers"
            ),
            "give the key of a reviewer with `api: person` with --key PATH",
        ));
    };
    let packet = judge.packet_for(&assigned, stage, host)?;
    if read.is_some_and(|read| !packet.digest().to_string().starts_with(read)) {
        return Err(Error::refused(
            "the analysis has changed since that packet",
            format!(
                "read `dda review packet {stage} --reviewer {}` again",
                shell_word(&packet.reviewer)
            ),
        ));
    }
    // A person may always raise more; only a pass has to wait its turn.
    match judge.heard(&assigned, stage, packet.subject)? {
        _ if findings.iter().any(|finding| finding.blocking) => {}
        Heard::FailedTwice => return Err(judge.failed_twice(&assigned, stage)),
        Heard::Blocked => judge.passed_by_all(stage).map(drop)?,
        _ => {}
    }
    let call = new_call(
        &random_id::<6>()?,
        (&assigned, stage, 1),
        &packet,
        &Hashed::new(packet.brief.as_str()),
    );
    Ok(Submission { workdir, analysis: state.id.clone(), call, key_file, packet, findings, _alone })
}

impl Submission<'_> {
    /// Returns the state afterwards, and whether the review has passed.
    pub fn sign(self) -> Result<(State, Result<String>)> {
        let Self { workdir, analysis, call, key_file, packet, findings, _alone } = self;
        let statement = statement(&analysis, &call, &findings);
        let (signed, signature) = sign(workdir, &key_file, &statement)?;
        let verdict = Verdict {
            call: call.call.clone(),
            findings,
            signed: Some(signed),
            ..Verdict::default()
        };
        let (stage, shown) = (call.stage, [packet.brief, packet.text].map(Hashed::new));
        let mut session = Session::open(workdir)?;
        session.record_all(&[
            (Event::Review(call), shown.iter().chain(&packet.answer).collect()),
            (Event::Verdict(verdict), vec![&statement, &signature]),
        ])?;
        let passed = Judge::of(workdir, &session.state)?.passed_by_all(stage);
        Ok((session.state, passed))
    }
}

/// Answers the finding `id`. An answer passes nothing: a blocking finding needs another round.
pub fn answer(workdir: &dda_evidence::Workdir, id: &str, text: &str) -> Result<Finding> {
    if text.trim().is_empty() || text.len() > MAX_TEXT_BYTES {
        return Err(Error::input(
            format!("an answer has from 1 to {MAX_TEXT_BYTES} bytes"),
            "say what you changed, or why nothing needs to change",
        ));
    }
    let mut session = Session::open(workdir)?;
    session.state.require_open()?;
    let is_it = |finding: &Finding| finding.id.eq_ignore_ascii_case(id) || finding.id[1..] == *id;
    let finding = session.state.findings().into_iter().find(is_it).ok_or_else(|| {
        Error::input(format!("there is no finding `{id}`"), "run `dda review list`")
    })?;
    let answer =
        Answer { call: finding.call.clone(), index: finding.index, text: text.trim().into() };
    session.record(Event::Answer(answer), &[])?;
    Ok(Finding { answer: Some(text.trim().into()), ..finding })
}
