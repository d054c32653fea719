//! Approval by a Telegram reply, which dda reads from the Bot API itself.

use std::time::Duration;

use dda_core::text::inert;
use dda_core::{Error, Result};
use dda_evidence::{Workdir, random_id};
use dda_record::approval::{Approval, Asked, Kind, Proof};
use dda_record::counting::config_in;
use dda_record::event::Event;
use dda_record::ledger::{Entry, Ledger};
use dda_record::state::{Dated, State};
use dda_review::telegram::{Bot, MAX_TEXT, Message};
use jiff::{SignedDuration, Timestamp};

use crate::files::session::Session;
use crate::people::proposal::{Proposal, record};

/// Telegram drops a reply that nobody has fetched after this long, so an older request is sent anew.
const RETENTION: SignedDuration = SignedDuration::from_hours(24);

fn is_younger(request: &Dated<Asked>, age: SignedDuration) -> bool {
    request.at.parse().is_ok_and(|at: Timestamp| Timestamp::now().duration_since(at) < age)
}

/// The requests that have no reply, and that nothing later has taken the place of.
fn open_requests(state: &State) -> impl Iterator<Item = &Dated<Asked>> {
    state.requests.iter().filter(|request| {
        let asked = state.requests.iter().map(|later| (later.seq, &later.event.subjects));
        let given = state.approvals.iter().map(|(later, _)| later);
        let given = given.filter(|later| !matches!(later.event.proof, Proof::Unverified));
        let later = asked.chain(given.map(|later| (later.seq, &later.event.subjects)));
        let mut later =
            later.filter(|(seq, _)| *seq > request.seq).flat_map(|(_, subjects)| subjects);
        let ours = || request.event.subjects.iter().filter(|one| one.kind != Kind::Approvers);
        is_younger(request, RETENTION * 2)
            && !state.declined.contains(&request.event.nonce)
            && !later.any(|other| ours().any(|subject| subject.rivals(other)))
    })
}

impl Proposal<'_> {
    /// Sends it to every approver who has a Telegram id, unless that was done within a day, and
    /// looks for a reply.
    ///
    /// # Errors
    /// `Waiting` until there is one.
    pub fn ask_by_phone(self) -> Result<Entry> {
        let state = Session::open(self.workdir)?.state;
        let reviewed = state.reviews.last().map_or(0, |review| review.call.seq);
        let answered = self.subjects.iter().map(|subject| {
            self.ledger
                .of_subject(subject)
                .filter(|entry| entry.signer.is_some() && entry.approval.seq > reviewed)
        });
        if let Some(entry) = answered.collect::<Option<Vec<_>>>().and_then(|mut all| all.pop()) {
            return Ok(entry.clone());
        }
        let is_this = |request: &&Dated<Asked>| request.event.subjects == self.subjects;
        let mut request = open_requests(&state).find(is_this);
        let given = || {
            let entries = collect_replies(self.workdir, Duration::ZERO)?;
            Ok(entries.into_iter().find(|entry| entry.approval.event.subjects == self.subjects))
        };
        if request.is_some()
            && let Some(entry) = given()?
        {
            return Ok(entry);
        }
        request = request.filter(|request| is_younger(request, RETENTION));
        if request.is_none() {
            self.send()?;
            if let Some(entry) = given()? {
                return Ok(entry);
            }
        }
        Err(Error::waiting(
            format!("{} was asked on Telegram, and has not replied yet", self.deciding.names()),
            "once they have, run this command or the next step again; --wait waits for the reply",
        ))
    }

    fn send(&self) -> Result<()> {
        let deciding = &self.deciding;
        let users: Vec<_> =
            deciding.approvers.iter().filter_map(|one| one.telegram_user_id).collect();
        if users.is_empty() {
            return Err(self.ledger.not_listed("a `telegram_user_id`"));
        }
        let bot = Bot::new(&deciding.telegram, self.workdir.register().path())?;
        let nonce = random_id::<4>()?;
        let text = self.message(&nonce);
        let (mut sent, mut failure) = (Vec::new(), None);
        for user in users {
            match bot.send(user, &text) {
                Ok(message) => sent.push((user, message)),
                Err(error) => failure = Some(error),
            }
        }
        match failure {
            Some(error) if sent.is_empty() => return Err(error),
            _ => self.workdir.notes.extend(failure.map(|error| error.cause)),
        }
        let asked = Asked { nonce, subjects: self.subjects.clone(), head: self.head, sent };
        Session::open(self.workdir)?
            .record(Event::Ask(asked), &self.objects.iter().collect::<Vec<_>>())
    }

    /// The digests and the nonce come last, and are never cut.
    fn message(&self, nonce: &str) -> String {
        let digests =
            self.subjects.iter().map(|subject| format!("{subject}: {}\n", subject.digest));
        let end = format!(
            "\n\n{}\nTo approve, reply with: {nonce}\nTo decline, reply with: no {nonce}",
            digests.collect::<String>()
        );
        let start = format!("dda asks for your approval, in analysis {}\n", self.analysis);
        let cut = "\n(cut short: ask to see the rest before you approve)";
        let length = |text: &str| text.encode_utf16().count();
        let mut room = MAX_TEXT.saturating_sub(length(&[&start, &end, cut].concat()));
        let lines: Vec<_> = self.summary.iter().map(|line| format!("\n{}", inert(line))).collect();
        // Short sections get their room first, so that long prose cannot push the approvers out.
        let mut sections: Vec<_> =
            lines.chunk_by(|_, next| next.starts_with("\n ")).map(<[_]>::concat).collect();
        let mut by_length: Vec<_> = sections.iter_mut().collect();
        by_length.sort_by_key(|section| length(section));
        let mut is_cut = false;
        for section in by_length {
            let whole = section.len();
            let fits = |c: &char| room.checked_sub(c.len_utf16()).map(|left| room = left).is_some();
            *section = section.chars().take_while(fits).collect();
            is_cut |= section.len() < whole;
        }
        start + &sections.concat() + if is_cut { cut } else { "" } + &end
    }
}

/// `Some(true)` for the nonce alone or after a yes, and `Some(false)` for it after a no.
fn answer(message: &Message, nonce: &str) -> Option<bool> {
    let text = message.text.to_lowercase();
    let words = text.split(|c: char| c.is_whitespace() || ",.!:".contains(c));
    match words.filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
        [said] | ["yes" | "approve" | "ok", said] if said == nonce => Some(true),
        ["no" | "decline" | "reject", said] if said == nonce => Some(false),
        _ => None,
    }
}

/// Records the replies to open requests, waiting up to `wait` for one. With no open request it
/// uses no network.
///
/// # Errors
/// `Refused` if a person declined.
pub fn collect_replies(workdir: &Workdir, wait: Duration) -> Result<Vec<Entry>> {
    let state = State::fold(&workdir.read()?.journal)?;
    let ledger = Ledger::of(&state, workdir)?;
    let mut entries = Vec::new();
    for Dated { event: asked, .. } in open_requests(&state) {
        let deciding = ledger.deciding(config_in(&asked.subjects, workdir)?.as_ref());
        let replies = Bot::new(&deciding.telegram, workdir.register().path())?.replies(wait)?;
        let mut listed = replies.iter().filter_map(|message| {
            Some((message, deciding.with_user_id(message.user_id)?, answer(message, &asked.nonce)?))
        });
        let Some((&Message { user_id, message_id, .. }, approver, agrees)) = listed.next() else {
            continue;
        };
        let (mut session, nonce) = (Session::open(workdir)?, asked.nonce.clone());
        if !agrees {
            session.record(Event::Decline { nonce, user_id, message_id }, &[])?;
            return Err(Error::refused(
                format!("{} declined to approve the {}", approver.name, asked.subjects[0]),
                "ask them why, and change it before you ask again",
            ));
        }
        let proof = Proof::Confirmed { user_id, message_id, nonce };
        let approval = Approval { subjects: asked.subjects.clone(), head: asked.head, proof };
        entries.push(record(&mut session, approval, &[])?);
    }
    Ok(entries)
}
