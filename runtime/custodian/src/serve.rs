//! Answering one request. Whatever is returned from here leaves.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::time::Instant;

use dda_core::text::count;
use dda_core::{Cause, ChunkSource, Digest, Error, ErrorKind, Hashed, Result, Stop};
use dda_record::custody::{Looks, Receipt, Signed, Subject};
use dda_record::journal::is_analysis_id;
use dda_record::names::require_name;
use dda_record::protocol::{Answer, Ask, Message, Parcel};
use dda_record::state::State;
use dda_snapshot::SourceManifest;

use crate::Custodian;
use crate::book::{Book, Decision, Entry, Job, append, is_within};
use crate::intake::{begun, checked};
use crate::sources::{data_of, object_of};
use crate::work::{Outcome, unmade};

type Reply = Message<Answer<Signed>>;

fn reply(body: Answer<Signed>) -> Reply {
    Message { body, objects: Parcel::default() }
}

/// An error of the custodian's own machine may quote its files, so only the lack of an engine is told.
fn own_fault(error: Error) -> Error {
    match error.step {
        Some(step @ dda_core::Step::InstallEngine(_)) => Error::refused(
            "it lacks an engine",
            format!("ask the custodian to run `{step}`, and run the command again"),
        ),
        _ => Error::refused(
            "something is amiss on its own machine",
            "ask the custodian to run `dda custodian --config FILE` and `dda release show --config FILE`, which say what",
        ),
    }
}

impl Custodian {
    /// The reply to the request that `from` holds. A refusal is a reply too.
    pub fn serve(&self, analyst: &str, from: impl Read) -> Vec<u8> {
        let answered = self.answer(analyst, from);
        answered
            .unwrap_or_else(|Error { cause, remedy, .. }| reply(Answer::Refused { cause, remedy }))
            .to_bytes()
    }

    fn answer(&self, analyst: &str, from: impl Read) -> Result<Reply> {
        require_name("an analyst's name", analyst)?;
        self.admit(analyst)?;
        let Message { body, objects } = Message::read(from, self.settings.caps.request_mb)?;
        // One at a time, so that the cap on time holds.
        let _turn = self.record.take_turn(&format!("of-{analyst}")).map_err(own_fault)?;
        match body {
            Ask::Sources { analysis, aliases } if is_analysis_id(&analysis) => {
                self.sources((analyst, &analysis), aliases)
            }
            Ask::Sources { .. } => {
                Err(Error::refused("that is no id of an analysis", "run `dda init`"))
            }
            Ask::Labels { alias, columns } => {
                Ok(reply(Answer::Labels(self.labels(&alias, &self.offered(&alias)?, &columns))))
            }
            Ask::Runs { journal, wanted } => {
                self.runs(analyst, (journal, &objects), wanted.into_iter().collect())
            }
            Ask::Replay { ids, nonce } => self.replay(analyst, ids.into_iter().collect(), nonce),
        }
    }

    fn admit(&self, analyst: &str) -> Result<()> {
        let mut writer = self.record.resume().map_err(own_fault)?;
        let (book, most) =
            (Book::of(writer.journal()).map_err(own_fault)?, self.settings.caps.requests_an_hour);
        if book.requests.iter().filter(|(at, who)| who == analyst && is_within(1, at)).count()
            >= most
        {
            return Err(Error::refused(
                format!(
                    "you have made {} in the last hour, which is your cap",
                    count(most, "request")
                ),
                "run the command again later",
            ));
        }
        append(&mut writer, &[Entry::Request { analyst: analyst.into() }]).map_err(own_fault)
    }

    fn offered(&self, alias: &str) -> Result<SourceManifest> {
        let is_known = self.settings.data_roots.contains_key(alias);
        self.snapshot(alias).map_err(|error| if is_known { own_fault(error) } else { error })
    }

    fn receipt(
        &self,
        book: &Book,
        (analyst, analysis): (&str, &str),
        looks: Looks,
        subject: Subject,
    ) -> Result<Signed> {
        let at = format!("{:.0}", jiff::Timestamp::now());
        let reviewed = self.settings.reviews() && !book.unreviewed.contains(analysis);
        self.key.sign(&Receipt {
            analysis: analysis.into(),
            analyst: analyst.into(),
            at,
            reviewed,
            looks,
            subject,
        })
    }

    fn sources(&self, who: (&str, &str), aliases: Vec<String>) -> Result<Reply> {
        let (mut receipts, mut objects) = (Vec::new(), Vec::new());
        for alias in BTreeSet::from_iter(aliases) {
            let told = self.offered(&alias)?.as_held();
            let book = self.book().map_err(own_fault)?;
            let looks = book.looks(who, &data_of(&alias, &told), |_| true);
            let object = object_of(&told);
            // No journal came, so nothing is said of what it holds.
            receipts.push(self.receipt(
                &book,
                who,
                Looks { here: 0, ..looks },
                Subject::Source { alias, source: object.digest() },
            )?);
            objects.push(object);
        }
        Ok(Message { body: Answer::Receipts(receipts), objects: objects.into_iter().collect() })
    }

    /// Does `work` on the analyst's time, and hands it a test of whether any is left.
    fn on_the_clock(
        &self,
        (book, analyst): (&Book, &str),
        work: impl FnOnce(&dyn Fn() -> bool) -> Result<()>,
    ) -> Result<()> {
        let today = book.spent.iter().filter(|(at, who, _)| who == analyst && is_within(24, at));
        let (left, began) =
            (self.settings.caps.seconds_a_day - today.map(|it| it.2).sum::<f64>(), Instant::now());
        if left <= 0.0 {
            return Err(Error::refused(
                "your runs have used up your time for the day",
                "run the command again tomorrow; nothing is lost",
            ));
        }
        // Noted as it goes, as the analyst can cut the connection.
        let noted = std::cell::Cell::new(0.0);
        let has_time = || {
            let seconds = began.elapsed().as_secs_f64();
            let spent =
                Entry::Spent { analyst: analyst.into(), seconds: seconds - noted.replace(seconds) };
            self.note(&[spent]).is_ok() && seconds < left
        };
        work(&has_time).map_err(own_fault)
    }

    fn runs(
        &self,
        analyst: &str,
        (journal, objects): (Digest, &Parcel),
        wanted: BTreeSet<String>,
    ) -> Result<Reply> {
        let chain = checked(journal, objects)?;
        let is_theirs =
            |error: Error| if error.kind == ErrorKind::Refused { error } else { own_fault(error) };
        let (data, later) = self.take_in(analyst, (&chain, objects)).map_err(is_theirs)?;
        let (state, who) = (&chain.state, (analyst, chain.state.id.as_str()));
        let here: BTreeMap<_, _> =
            begun(state, &self.key.public).into_iter().map(|it| (it.id, it.asked)).collect();
        let is_here = |job: &Job| job.analyst == analyst && here.get(&job.id) == Some(&job.asked);

        let mut book = self.book().map_err(own_fault)?;
        let waiting =
            Vec::from_iter(book.jobs.iter().filter(|job| is_here(job) && job.decision.is_none()));
        if !self.settings.reviews() && !waiting.is_empty() {
            self.on_the_clock((&book, analyst), |has_time| self.make(&book, &waiting, has_time))?;
            let made = self.jobs().map_err(own_fault)?.into_iter();
            let made =
                made.filter(|job| is_here(job) && job.outcome.is_some() && job.decision.is_none());
            let released = made.map(|job| Entry::Passed { id: job.id });
            book = self
                .note(&Vec::from_iter(released))
                .and_then(|()| self.book())
                .map_err(own_fault)?;
        }

        let looks = book.looks(who, &data, is_here);
        let (mut receipts, mut objects) = (Vec::new(), Vec::new());
        for job in book.jobs.iter().filter(|job| is_here(job) && wanted.contains(&job.id)) {
            if let Some(subject) = self.released(job, state, &mut objects).map_err(own_fault)? {
                receipts.push(self.receipt(&book, who, looks, subject)?);
            }
        }
        if receipts.is_empty() && later > 0 {
            let cap = count(self.settings.caps.runs_a_day, "run");
            return Err(Error::refused(
                format!("you may ask for {cap} a day, and {later} more will have to wait"),
                "run the command again tomorrow; nothing is lost",
            ));
        } else if receipts.is_empty() {
            receipts.push(self.receipt(&book, who, looks, Subject::Looks)?);
        }
        Ok(Message { body: Answer::Receipts(receipts), objects: objects.into_iter().collect() })
    }

    /// What may leave of `job`, with its objects. `None` until it is decided.
    fn released(
        &self,
        job: &Job,
        state: &State,
        objects: &mut Vec<Hashed>,
    ) -> Result<Option<Subject>> {
        let store = self.record.store();
        let (outcome, kept_back) = match (&job.decision, job.outcome) {
            (Some(Decision::Released(kept_back)), Some(outcome)) => {
                (self.stored(outcome)?, kept_back)
            }
            (Some(Decision::Refused(why)), _) => {
                let why = format!("the custodian refused it: {why}");
                return Ok(Some(match state.look(&job.id) {
                    Some(run) => {
                        Subject::Run(unmade(job, &run.start, Stop::new(Cause::Refused, why)).into())
                    }
                    None => Subject::Test { test: job.id.clone(), line: job.line, luck: Err(why) },
                }));
            }
            _ => return Ok(None),
        };
        let mut made = match outcome {
            Outcome::Run(made) => made,
            Outcome::Test(luck) => {
                objects.extend(luck.iter().map(|it| store.fetch(*it)).collect::<Result<Vec<_>>>()?);
                return Ok(Some(Subject::Test { test: job.id.clone(), line: job.line, luck }));
            }
        };
        let salt = self.record.pseudonym_key()?;
        for (name, digest) in made.end.named_digests() {
            if kept_back.contains(name) {
                // With no secret in it, its digest would confirm a guess.
                let sealed = Digest::derive(
                    "dda kept back",
                    &[salt.bytes(), job.id.as_bytes(), name.as_bytes(), digest.as_bytes()],
                );
                objects.push(Hashed::new(format!("The custodian kept this back, as {sealed}.\n")));
                *digest = objects[objects.len() - 1].digest();
            } else if *digest != Digest::of(b"") {
                objects.push(store.fetch(*digest)?);
            }
        }
        made.end.kept_back.clone_from(kept_back);
        objects.extend(made.end.figures.map(|it| store.fetch(it)).transpose()?);
        if made.end.stop.as_ref().is_none_or(|stop| stop.cause != Cause::Refused) {
            objects.push(store.fetch(made.start.engine.unwrap_or(made.start.module))?);
        }
        Ok(Some(Subject::Run(made)))
    }

    /// Only what has been released, and only whether it is the same.
    fn replay(&self, analyst: &str, ids: BTreeSet<String>, nonce: String) -> Result<Reply> {
        let (book, mut same) = (self.book().map_err(own_fault)?, BTreeMap::new());
        let is_wanted = |job: &&Job| {
            ids.contains(&job.id) && matches!(job.decision, Some(Decision::Released(_)))
        };
        let jobs = Vec::from_iter(book.jobs.iter().filter(is_wanted));
        let (Some(first), jobs) =
            (jobs.first(), self.still_offered(&book, &jobs).map_err(own_fault)?)
        else {
            return Err(Error::refused(
                "it has released none of these runs",
                "ask the custodian that signed their receipts",
            ));
        };
        self.on_the_clock((&book, analyst), |has_time| {
            self.in_turn(&book, &jobs, true, |made| {
                for (job, now) in made {
                    let is_same = match (job.outcome.map(|it| self.stored(it)).transpose()?, now) {
                        (Some(Outcome::Run(was)), Outcome::Run(now)) => {
                            was.end.shows_the_same_as(&now.end)
                        }
                        (Some(Outcome::Test(was)), Outcome::Test(now)) => was == now,
                        _ => false,
                    };
                    same.insert(job.id.clone(), is_same);
                }
                Ok(has_time())
            })
        })?;
        let who = (first.analyst.as_str(), first.analysis.as_str());
        let looks = book.looks(who, &first.data, |job| ids.contains(&job.id));
        let receipt = self.receipt(&book, who, looks, Subject::Replayed { nonce, same })?;
        Ok(reply(Answer::Receipts(vec![receipt])))
    }
}
