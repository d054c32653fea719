//! Taking in an analyst's journal: checking it, keeping a copy, and recording each job that it begins.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use dda_core::text::count;
use dda_core::{ChunkSource, Digest, Error, Language, Result};
use dda_record::chain::{self, Chain};
use dda_record::journal::Journal;
use dda_record::names::require_name;
use dda_record::protocol::Parcel;
use dda_record::shuffle::Design;
use dda_record::sources;
use dda_record::state::{Run, State};

use crate::Custodian;
use crate::book::{Book, Decision, Entry, Job, append, is_within};
use crate::sources::data_of;

/// A job as a journal has it.
pub struct Begun<'a> {
    pub id: &'a String,
    pub asked: Digest,
    line: Digest,
    lock: Digest,
    run: Option<&'a Run>,
}

/// Every job that is for the custodian of `key`.
pub fn begun<'a>(state: &'a State, key: &str) -> Vec<Begun<'a>> {
    let runs = state.looks().map(|run| {
        let start = &run.start;
        Begun {
            id: &start.run,
            asked: start.as_asked(),
            line: run.line,
            lock: start.lock,
            run: Some(run),
        }
    });
    let tests = state.tests.iter().map(|test| {
        let (begun, line) = (&test.event.begun, test.event.line);
        let asked = Digest::of(serde_json::json!(begun).to_string().as_bytes());
        Begun { id: &begun.test, asked, line, lock: begun.lock, run: None }
    });
    runs.chain(tests)
        .filter(|it| state.custodian_of(it.lock).is_some_and(|own| own == key))
        .collect()
}

/// Only the request's own objects are looked at: a digest that it names might be one of the data.
pub fn checked(journal: Digest, objects: &Parcel) -> Result<Chain> {
    let unsound = |cause: String| {
        Error::refused(cause, "run `dda verify-chain`, and `dda recover` if it says so")
    };
    let parsed = Journal::parse(objects.fetch(journal)?.bytes(), &Journal::default());
    let chain =
        chain::check(parsed.map_err(unsound)?.journal, objects).map_err(|it| unsound(it.cause))?;
    chain.state.require_lock()?;
    Ok(chain)
}

impl Custodian {
    /// Records the jobs that are new, as far as the analyst's cap allows. Returns the aliases and the
    /// files of the journal's data, and how many jobs were left for another day.
    pub(crate) fn take_in(
        &self,
        analyst: &str,
        (chain, objects): (&Chain, &Parcel),
    ) -> Result<(BTreeSet<String>, usize)> {
        let (state, mut writer) = (&chain.state, self.record.resume()?);
        let book = Book::of(writer.journal())?;
        let (mut data, mut is_own) = (BTreeSet::new(), BTreeMap::new());
        for lock in
            state.locks.iter().filter(|it| it.event.custodian.as_ref() == Some(&self.key.public))
        {
            let told = sources::bound(objects, lock)?;
            data.extend(told.sources.iter().flat_map(|(alias, source)| data_of(alias, source)));
            is_own.insert(lock.event.lock, self.whole(&book, &told)?.is_some());
        }
        if is_own.is_empty() {
            return Err(Error::refused(
                "no lock of that analysis names this custodian's key",
                "copy the entry that the custodian gave you, and lock it",
            ));
        }
        let (mut new, mut ids) = (Vec::new(), BTreeSet::new());
        for one in begun(state, &self.key.public) {
            let is_same = |job: &Job| {
                (job.asked, job.analyst.as_str(), &job.analysis) == (one.asked, analyst, &state.id)
            };
            let is_an_id = one.id.len() == 12 && one.id.bytes().all(|it| it.is_ascii_hexdigit());
            if !is_an_id || !ids.insert(one.id) || book.job(one.id).is_some_and(|job| !is_same(job))
            {
                return Err(Error::refused(
                    format!(
                        "the run {:.12} is not the one that was asked for under that id, by you",
                        one.id
                    ),
                    "get a fresh clone of the analysis; one that another analyst began, go on with under a new id",
                ));
            }
            new.extend(book.job(one.id).is_none().then_some(one));
        }
        let today = book.jobs.iter().filter(|it| it.analyst == analyst && is_within(24, &it.at));
        let room = self.settings.caps.runs_a_day.saturating_sub(today.count());
        let later = new.split_off(room.min(new.len())).len();
        if new.is_empty() {
            return Ok((data, later));
        }

        let text = Digest::of(&chain.journal.to_bytes());
        objects
            .0
            .values()
            .filter(|it| it.digest() != text)
            .try_for_each(|it| self.record.store().put(it))?;
        let (copy, mut entries) = (self.keep_copy(analyst, chain)?, Vec::new());
        for one in new {
            let refusal = match is_own[&one.lock] {
                true => self.objection(&one, state, objects).err().map(|error| error.cause),
                false => Some("its snapshot is not one that this custodian still holds; `dda lock --amend` takes another".into()),
            };
            let (id, title) = (one.id.clone(), one.run.map_or("(shuffle test)".into(), Run::title));
            let (at, outcome, was_shown, decision) = Default::default();
            entries.push(Entry::Asked(Job {
                id: id.clone(),
                analyst: analyst.into(),
                analysis: state.id.clone(),
                title: format!("{title:.200}"),
                asked: one.asked,
                line: one.line,
                copy: copy.clone(),
                data: data.clone(),
                at,
                outcome,
                was_shown,
                decision,
            }));
            entries
                .extend(refusal.map(|why| Entry::Decided { id, decision: Decision::Refused(why) }));
        }
        append(&mut writer, &entries).map(|()| (data, later))
    }

    /// Why a job cannot be made. Nothing here depends on the data.
    fn objection(&self, one: &Begun, state: &State, objects: &Parcel) -> Result<()> {
        let refuse = |cause: String| Err(Error::refused(cause, ""));
        let Some(run) = one.run else {
            let test = state.own_tests().find(|it| it.event.begun.test == *one.id);
            let Some(test) = test else { return refuse("it began in another clone".into()) };
            let (design, most) =
                (Design::of(test, state, objects)?, self.settings.caps.runs_in_a_test);
            let is_ours = |run: &Run| state.custodian_of(run.start.lock) == Some(&self.key.public);
            if !design.cells.iter().all(|(run, _)| is_ours(run)) {
                return refuse("it tests runs that this custodian did not make".into());
            }
            let is_long = design.cells.len() as u64 * u64::from(design.shuffle.draws) > most;
            return if is_long {
                refuse(format!("a test may have {}", count(most, "run")))
            } else {
                Ok(())
            };
        };
        let Some(freeze) = state.freeze_of(&run.start) else {
            return refuse("it has no code".into());
        };
        let is_plain = |name: &String| {
            let is_shared = name.starts_with("lib/")
                && Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
            is_shared
                || *name == freeze.language.main_file()
                || run.is_profile() && name == "plan.json"
        };
        if freeze.language == Language::Wasm || !freeze.files.keys().all(is_plain) {
            return refuse("its code is not source that this custodian can build".into());
        }
        freeze.load(objects)?;
        dda_verify::python::wheels(state.lock_named(one.lock).expect("it was checked"), objects)?;
        for (variant, step) in &run.start.needs {
            require_name("a step's id", &variant.replacen('/', "-", 1))?;
            let step = state.find_run(step)?;
            if step.result().is_none()
                || state.custodian_of(step.start.lock) != Some(&self.key.public)
            {
                return refuse("it needs a step that this custodian has not released".into());
            }
        }
        Ok(())
    }

    /// A journal that went another way than its copy gets a copy of its own, so nothing is lost.
    fn keep_copy(&self, analyst: &str, Chain { journal, state, .. }: &Chain) -> Result<String> {
        let (bytes, mut number) = (journal.to_bytes(), 1);
        loop {
            let name = format!(
                "journals/{analyst}/{}.{number}.jsonl",
                Digest::of(state.id.as_bytes()).short()
            );
            if self.record.read_path(&name)?.is_none_or(|copy| bytes.starts_with(&copy)) {
                return self.record.write_file(&name, &bytes).map(|()| name);
            }
            number += 1;
        }
    }

    /// The analysis in which `job` was asked for.
    pub(crate) fn state_of(&self, job: &Job) -> Result<State> {
        let copy = self.record.read_path(&job.copy)?.unwrap_or_default();
        let journal = Journal::parse(&copy, &Journal::default()).ok().map(|it| it.journal);
        let journal = journal.filter(|it| it.seq_of(job.line).is_some()).ok_or_else(|| {
            Error::altered(
                format!("the custodian's copy {} was altered", job.copy),
                "put it back from a backup",
            )
        })?;
        State::fold(&journal)
    }
}
