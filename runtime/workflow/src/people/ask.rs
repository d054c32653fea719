//! A round of review: each reviewer who is due gets one request, retried within bounds.

use std::time::Duration;

use dda_core::{Hashed, Host, Result};
use dda_evidence::{Workdir, random_id};
use dda_record::event::Event;
use dda_record::review::{Call, Failure, Stage, Verdict};
use dda_record::reviewer::{Api, FaultKind};
use dda_record::state::State;
use dda_review::{Fault, Request};

use crate::files::session::Session;
use crate::gates::Judge;
use crate::gates::reviews::{Assigned, Heard};
use crate::people::brief::{brief, schema};
use crate::people::packet::Packet;
use crate::people::reply;

const MAX_ATTEMPTS: u32 = 3;
/// A server that asks for a longer pause ends the round.
const MAX_PAUSE: Duration = Duration::from_secs(60);

impl Judge<'_> {
    /// A round on something unfinished would be wasted, and there are only two.
    pub(crate) fn require_reviewable(&self, stage: Stage) -> Result<()> {
        self.state.require_open()?;
        match stage {
            Stage::Teardown => self
                .intake()
                .and_then(|_| self.written_plan())
                .and_then(|_| self.lowest_tier())
                .map(drop)?,
            Stage::Results => {
                self.lock_holds()?;
                self.analysed()?;
                self.require_sound_draft()?;
            }
        }
        self.reviewers(stage)?;
        self.require_approved_config()?;
        self.require_all_heard(stage)
    }
}

/// Asks the reviewers who are due. Returns the state afterwards, and whether the review has passed.
pub fn run_review(workdir: &Workdir, host: &Host, stage: Stage) -> Result<(State, Result<String>)> {
    // Held throughout, so that two processes cannot each draw a verdict on one subject.
    let _alone = workdir.take_turn("review")?;
    let state = Session::open(workdir)?.state;
    let judge = Judge::of(workdir, &state)?;
    judge.require_reviewable(stage)?;
    let (subject, mut due) = (judge.subject_of(stage)?, Vec::new());
    for assigned in
        judge.reviewers(stage)?.into_iter().filter(|assigned| assigned.reviewer.api != Api::Person)
    {
        match judge.heard(&assigned, stage, subject)? {
            Heard::Due => {
                dda_review::require_ready(&assigned.reviewer, workdir.root())?;
                due.push((judge.packet_for(&assigned, stage, host)?, assigned));
            }
            Heard::FailedTwice => {}
            _ => workdir.notes.push(format!(
                "{} has given a verdict on this, and it stands",
                assigned.reviewer.label()
            )),
        }
    }
    for (packet, assigned) in &due {
        for attempt in 1..=MAX_ATTEMPTS {
            host.progress.doing(&format!("asking {}", packet.reviewer));
            let Some(fault) = call(workdir, (assigned, stage, attempt), packet)? else { break };
            workdir
                .notes
                .push(format!("attempt {attempt} to ask {}: {}", packet.reviewer, fault.kind));
            let backoff = Duration::from_secs(if fault.kind == FaultKind::Malformed {
                0
            } else {
                attempt.into()
            });
            let pause = fault.retry_after.unwrap_or(backoff);
            if !fault.kind.is_transient() || pause > MAX_PAUSE || attempt == MAX_ATTEMPTS {
                break;
            }
            std::thread::sleep(pause);
        }
    }
    let state = Session::open(workdir)?.state;
    let passed = Judge::of(workdir, &state)?.passed_by_all(stage);
    Ok((state, passed))
}

pub(crate) fn new_call(
    id: &str,
    (assigned, stage, attempt): (&Assigned, Stage, u32),
    packet: &Packet,
    brief: &Hashed,
) -> Call {
    Call {
        call: id.into(),
        stage,
        attempt,
        reviewer: packet.reviewer.clone(),
        api: assigned.reviewer.api,
        identity: assigned.identity,
        program: None,
        subject: packet.subject,
        brief: brief.digest(),
        packet: dda_core::Digest::of(packet.text.as_bytes()),
    }
}

/// Journals one call, makes it, and journals its end. Returns its fault, if it had one.
fn call(
    workdir: &Workdir,
    turn: (&Assigned, Stage, u32),
    packet: &Packet,
) -> Result<Option<Fault>> {
    let (assigned, stage, _) = turn;
    let id = random_id::<6>()?;
    let brief = brief(stage, Some((&id, &packet.cases)));
    let objects = [Hashed::new(brief.as_str()), Hashed::new(packet.text.as_str())];
    let program = dda_review::program(&assigned.reviewer, workdir.root());
    let call = Call { program, ..new_call(&id, turn, packet, &objects[0]) };
    Session::open(workdir)?
        .record(Event::Review(call), &Vec::from_iter(objects.iter().chain(&packet.answer)))?;

    let request = Request {
        id: &id,
        brief: &brief,
        packet: &packet.text,
        schema: &schema(&id, &packet.cases),
    };
    let outcome = dda_review::ask(&assigned.reviewer, &request, workdir.root()).and_then(|text| {
        match reply::parse(&text, &id, &packet.cases) {
            Ok(findings) => Ok((text, findings)),
            Err(detail) => Err(Fault {
                kind: FaultKind::Malformed,
                detail,
                retry_after: None,
                partial: Some(text),
            }),
        }
    });
    let (text, findings, fault) = match outcome {
        Ok((text, findings)) => (Some(text), findings, None),
        Err(mut fault) => (fault.partial.take(), Vec::new(), Some(fault)),
    };
    let text = text.map(Hashed::new);
    let verdict = Verdict {
        call: id,
        fault: fault
            .as_ref()
            .map(|fault| Failure { kind: fault.kind, detail: fault.detail.clone() }),
        findings,
        reply: text.as_ref().map(Hashed::digest),
        signed: None,
    };
    Session::open(workdir)?.record(Event::Verdict(verdict), text.as_ref().as_slice())?;
    Ok(fault)
}
