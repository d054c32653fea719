//! The custodian's review: all that a job would let out, and the decision.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::count;
use dda_core::{ChunkSource, Digest, Error, Result};
use dda_record::figures;
use dda_record::shuffle::Design;
use dda_record::sources;
use dda_record::state::{Run, State};
use dda_workflow::{profile_source, stores_of};

use crate::Custodian;
use crate::book::{Book, Decision, Entry, Job, append};
use crate::flags::{Flag, Flagger};
use crate::work::Outcome;

/// A job, with its code and everything that it gave.
pub struct Shown {
    /// As it was asked for.
    pub job: Job,
    /// The locked question, and what else is to be known, each under its heading.
    pub facts: Vec<(&'static str, String)>,
    /// By path. Empty for dda's own profile, and for a test, whose runs have been shown.
    pub code: Vec<(String, String)>,
    /// What it printed, and each file.
    pub outputs: Vec<Output>,
    /// What deserves a closer look.
    pub flags: Vec<Flag>,
}

/// One thing that would leave.
pub struct Output {
    /// `stdout`, `stderr`, or the name of a file.
    pub name: String,
    /// All of it.
    pub bytes: Vec<u8>,
}

/// As the reviewer names an output, and back.
fn stream(name: &str) -> &str {
    match name {
        "/stdout" | "/stderr" => &name[1..],
        _ => name,
    }
}

fn named<'a>(book: &'a Book, ids: &[String]) -> Result<Vec<&'a Job>> {
    let job = |id: &String| {
        book.job(id).ok_or_else(|| {
            Error::input(
                format!("no run is called `{id}`"),
                "`dda release list --config FILE` has their ids",
            )
        })
    };
    ids.iter().map(job).collect()
}

impl Custodian {
    /// Makes the jobs `ids`, or all that wait, and returns what they gave.
    pub fn show(&self, ids: &[String]) -> Result<Vec<Shown>> {
        let book = self.book()?;
        let jobs = match named(&book, ids)? {
            none if none.is_empty() => {
                book.jobs.iter().filter(|job| job.decision.is_none()).collect()
            }
            named => named,
        };
        self.make(
            &book,
            &Vec::from_iter(jobs.iter().copied().filter(|it| it.decision.is_none())),
            || true,
        )?;
        let (ids, book) = (Vec::from_iter(jobs.iter().map(|job| job.id.clone())), self.book()?);
        let jobs = named(&book, &ids)?;

        let mut flagger = Flagger::new(&self.settings.flags, self.record.store());
        let is_out = |job: &&Job| {
            matches!(job.decision, Some(Decision::Released(_))) && !ids.contains(&job.id)
        };
        for job in book
            .jobs
            .iter()
            .filter(is_out)
            .filter(|it| jobs.iter().any(|own| !own.data.is_disjoint(&it.data)))
        {
            flagger.remember(job, &self.outputs(job)?);
        }
        let (mut states, mut all) = (BTreeMap::new(), Vec::new());
        for job in jobs {
            if !states.contains_key(&job.copy) {
                states.insert(&job.copy, self.state_of(job)?);
            }
            all.push(self.shown((&book, &states[&job.copy]), job, &mut flagger)?);
        }
        self.note(&Vec::from_iter((!ids.is_empty()).then_some(Entry::Shown { ids })))?;
        Ok(all)
    }

    /// Those that would leave, or that did.
    fn outputs(&self, job: &Job) -> Result<Vec<Output>> {
        let stores = stores_of(&self.record, &self.host);
        let output = |name: &str, digest: Digest| {
            Ok(Output { name: stream(name).into(), bytes: stores.fetch(digest)?.into_bytes() })
        };
        match job.outcome.map(|it| self.stored(it)).transpose()? {
            Some(Outcome::Run(mut made)) => {
                let is_kept = |name: &str| matches!(&job.decision, Some(Decision::Released(kept)) if kept.contains(name));
                let all = made.end.named_digests().filter(|it| !is_kept(it.0));
                let all = all.filter(|(name, it)| stream(name) == *name || **it != Digest::of(b""));
                all.map(|(name, digest)| output(name, *digest)).collect()
            }
            Some(Outcome::Test(Ok(luck))) => Ok(vec![output("what the test found", luck)?]),
            Some(Outcome::Test(Err(why))) => {
                Ok(vec![Output { name: "why there is no test".into(), bytes: why.into() }])
            }
            None => Ok(Vec::new()),
        }
    }

    fn shown(
        &self,
        (book, state): (&Book, &State),
        job: &Job,
        flagger: &mut Flagger,
    ) -> Result<Shown> {
        let (store, outputs) = (self.record.store(), self.outputs(job)?);
        let mut shown = Shown {
            job: job.clone(),
            facts: Vec::new(),
            code: Vec::new(),
            outputs,
            flags: Vec::new(),
        };
        let Some(run @ Run { start, .. }) = state.look(&job.id) else {
            for test in state.own_tests().filter(|it| it.event.begun.test == job.id) {
                let Design { shuffle, cells, .. } = Design::of(test, state, &store)?;
                let what = format!(
                    "{} of {}, on {} shuffles of {}",
                    shuffle.figure,
                    count(cells.len(), "released run"),
                    shuffle.draws,
                    shuffle.in_words()
                );
                shown.facts.push(("tests", what));
            }
            return Ok(shown);
        };
        let lock = state.lock_named(start.lock).map(|lock| &lock.event);
        shown.facts.extend(lock.map(|lock| ("question", lock.summary.question.clone())));
        shown
            .facts
            .extend((!run.is_profile()).then(|| ("label", state.run_label(run).to_string())));
        shown.facts.extend(start.why.clone().map(|why| ("why", why)));
        shown
            .facts
            .extend(start.needs.iter().map(|(step, id)| ("needs", format!("{step}, run {id}"))));
        let Some(Outcome::Run(made)) = job.outcome.map(|it| self.stored(it)).transpose()? else {
            return Ok(shown);
        };
        if let Some(freeze) = state.freeze_of(start) {
            let own = profile_source().files;
            let is_own = |(name, it): (&String, &Digest)| {
                name == "plan.json" || own.get(name).is_some_and(|own| own.digest() == *it)
            };
            match run.is_profile() && freeze.files.iter().all(is_own) {
                true => shown.facts.push(("code", "dda's own profile".into())),
                false => shown.code = freeze.texts(&store)?,
            }
            let wheels = lock
                .iter()
                .flat_map(|lock| &lock.packages)
                .filter(|_| freeze.language.engine() == Some("python"));
            shown.flags.extend(wheels.map(|(name, digest)| Flag {
                kind: "package",
                output: None,
                text: format!(
                    "its code may import {name}, which is not shown here; its SHA-256 is {digest}"
                ),
            }));
        }
        let end = &made.end;
        let ending =
            end.stop.as_ref().map_or("completed".into(), |stop| format!("{}: {stop}", end.status));
        let (data, other): (Vec<_>, Vec<_>) =
            end.read.iter().partition(|it| it.starts_with("/data/") || it.starts_with("/tables/"));
        let data = Vec::from_iter(data.into_iter().map(String::as_str)).join(", ");
        shown.facts.extend([
            ("ended", ending),
            ("fuel", end.fuel.to_string()),
            (
                "read",
                if other.is_empty() {
                    data
                } else {
                    format!("{data}, and {} of its engine", count(other.len(), "file"))
                },
            ),
        ]);
        if let Some(manifest) = self.whole(book, &sources::manifest(&store, start.snapshot)?)? {
            shown.flags.extend(flagger.flags(job, (&made, &manifest), &shown.outputs)?);
        }
        Ok(shown)
    }

    /// Releases the jobs `ids`, or all that wait and have been shown, but for the outputs `without`.
    pub fn approve(&self, ids: &[String], without: &[String]) -> Result<Vec<Job>> {
        let book = self.book()?;
        let jobs = chosen(&book, ids)?;
        self.make(&book, &jobs, || true)?;
        let (book, mut unused) = (self.book()?, BTreeSet::from_iter(without));
        let decisions = jobs.iter().map(|job| {
            let mut kept = BTreeSet::new();
            if let Some(Outcome::Run(mut made)) =
                book.job(&job.id).and_then(|it| it.outcome).map(|it| self.stored(it)).transpose()?
            {
                let names =
                    made.end.named_digests().map(|it| it.0).filter(|name| *name != figures::FILE);
                kept.extend(
                    names
                        .filter(|name| without.iter().any(|it| it == stream(name)))
                        .map(String::from),
                );
            }
            unused.retain(|name| !kept.iter().any(|it| stream(it) == *name));
            Ok((job.id.clone(), Decision::Released(kept)))
        });
        let decisions = decisions.collect::<Result<_>>()?;
        match unused.first() {
            Some(name) => Err(Error::input(
                format!("`{name}` is no output that can be kept back, so nothing was released"),
                "name it as `dda release show` does; to keep back the figures, refuse the run",
            )),
            None => self.decide(decisions),
        }
    }

    /// Refuses the jobs `ids`, or all that wait and have been shown. The analyst is told `reason`.
    pub fn refuse(&self, ids: &[String], reason: &str) -> Result<Vec<Job>> {
        let book = self.book()?;
        let jobs = chosen(&book, ids)?.into_iter();
        self.decide(
            jobs.map(|job| (job.id.clone(), Decision::Refused(reason.trim().into()))).collect(),
        )
    }

    fn decide(&self, decisions: Vec<(String, Decision)>) -> Result<Vec<Job>> {
        let mut writer = self.record.resume()?;
        let ids = Vec::from_iter(decisions.iter().map(|it| it.0.clone()));
        // Another reviewer may have been quicker.
        chosen(&Book::of(writer.journal())?, &ids)?;
        append(
            &mut writer,
            &Vec::from_iter(
                decisions.into_iter().map(|(id, decision)| Entry::Decided { id, decision }),
            ),
        )?;
        Ok(named(&Book::of(writer.journal())?, &ids)?.into_iter().cloned().collect())
    }
}

/// What has come in since the last page was shown is not among them.
fn chosen<'a>(book: &'a Book, ids: &[String]) -> Result<Vec<&'a Job>> {
    let jobs = match named(book, ids)? {
        none if none.is_empty() => {
            book.jobs.iter().filter(|it| it.was_shown && it.decision.is_none()).collect()
        }
        named => named,
    };
    match jobs.iter().find(|job| job.decision.is_some()) {
        Some(job) => Err(Error::refused(
            format!("run {} has been decided, and that is final", job.id),
            "name only runs that wait",
        )),
        None if jobs.is_empty() => Err(Error::refused(
            "no run that has been shown is waiting",
            "see those that wait with `dda release show --config FILE`, or name one",
        )),
        None => Ok(jobs),
    }
}
