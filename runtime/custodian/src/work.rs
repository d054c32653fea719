//! Making a job on the data, with the custodian's own engines, compiler and limits.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dda_core::{Cause, ChunkSource, Digest, Error, ErrorKind, Result, Stop};
use dda_record::code::Variant;
use dda_record::custody::Made;
use dda_record::event::{Freeze, Start};
use dda_record::shuffle::Design;
use dda_record::sources;
use dda_record::state::{Run, State};
use dda_snapshot::Manifest;
use dda_verify::code::Code;
use dda_verify::job::{Finished, Setting, as_inputs};
use dda_verify::python;
use dda_verify::replay::Replayer;
use dda_verify::shared::Shared;
use dda_verify::shuffle::{Drawer, luck};
use dda_verify::stores::Stores;
use dda_workflow::{Screen, draw_all, stores_of};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Custodian;
use crate::book::{Book, Decision, Entry, Job};
use crate::sources::object_of;

/// What a job gave, with nothing kept back.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Run(Box<Made>),
    Test(Result<Digest, String>),
}

/// A run that ends with this, and with nothing of the data.
pub fn unmade(job: &Job, start: &Start, stop: Stop) -> Made {
    let end =
        Finished::new(&job.id, dda_core::Outcome { stop: Some(stop), ..Default::default() }).end;
    Made { line: job.line, start: Start { code: Vec::new(), ..start.clone() }, compiler: None, end }
}

impl Custodian {
    /// Makes and records those of `jobs` that have not been made, while `may_go_on`.
    ///
    /// # Errors
    /// If this machine lacks something, such as an engine. The job then still waits.
    pub(crate) fn make(
        &self,
        book: &Book,
        jobs: &[&Job],
        may_go_on: impl Fn() -> bool,
    ) -> Result<()> {
        let jobs = Vec::from_iter(jobs.iter().copied().filter(|job| job.outcome.is_none()));
        let offered = self.still_offered(book, &jobs)?;
        let stale = jobs.iter().filter(|job| !offered.iter().any(|it| it.id == job.id));
        let why = "it no longer offers the data in the form that was locked; `dda lock --amend REASON` takes the new one";
        self.note(&Vec::from_iter(stale.map(|job| Entry::Decided {
            id: job.id.clone(),
            decision: Decision::Refused(why.into()),
        })))?;
        self.in_turn(book, &offered, false, |made| {
            let entries = made.into_iter().map(|(job, outcome)| {
                let object = object_of(&outcome);
                self.record
                    .store()
                    .put(&object)
                    .map(|()| Entry::Made { id: job.id.clone(), outcome: object.digest() })
            });
            self.note(&entries.collect::<Result<Vec<_>>>()?).map(|()| may_go_on())
        })
    }

    /// Those of `jobs` whose data has been neither withdrawn nor made more personal.
    pub(crate) fn still_offered<'j>(&self, book: &Book, jobs: &[&'j Job]) -> Result<Vec<&'j Job>> {
        let (store, mut offered) = (self.record.store(), Vec::new());
        for jobs in jobs.chunk_by(|one, other| one.copy == other.copy) {
            let (state, mut gone) = (self.state_of(jobs[0])?, BTreeSet::new());
            for lock in &state.locks {
                if self.whole(book, &sources::bound(&store, lock)?)?.is_none() {
                    gone.insert(lock.event.lock);
                }
            }
            offered.extend(
                jobs.iter()
                    .filter(|job| state.lock_of(&job.id).is_some_and(|it| !gone.contains(&it))),
            );
        }
        Ok(offered)
    }

    /// Hands what `jobs` give to `each`, a few at a time, until that says to stop. `afresh` takes no earlier draw.
    pub(crate) fn in_turn(
        &self,
        book: &Book,
        jobs: &[&Job],
        afresh: bool,
        mut each: impl FnMut(Vec<(&Job, Outcome)>) -> Result<bool>,
    ) -> Result<()> {
        let stores = stores_of(&self.record, &self.host);
        for jobs in jobs.chunk_by(|one, other| one.copy == other.copy) {
            let state = self.state_of(jobs[0])?;
            let bench = Bench { custodian: self, book, state: &state, stores: &stores };
            let kind = |job: &Job| {
                state
                    .look(&job.id)
                    .map(|Run { start, .. }| (start.source, start.lock, &start.needs))
            };
            for alike in jobs.chunk_by(|one, other| kind(one).is_some() && kind(one) == kind(other))
            {
                let goes_on = match state.look(&alike[0].id) {
                    Some(first) => bench.runs(alike, first, &mut each)?,
                    None => each(vec![(alike[0], Outcome::Test(bench.test(alike[0], afresh)?))])?,
                };
                if !goes_on {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

struct Bench<'a> {
    custodian: &'a Custodian,
    book: &'a Book,
    state: &'a State,
    stores: &'a Arc<Stores>,
}

impl Bench<'_> {
    fn whole(&self, snapshot: Digest) -> Result<Manifest> {
        let told = sources::manifest(&**self.stores, snapshot)?;
        self.custodian.whole(self.book, &told)?.ok_or_else(|| {
            Error::input(
                "a source was withdrawn while its runs were being made",
                "run the command again",
            )
        })
    }

    /// Never the module or the engine that the analyst names.
    fn own_code(&self, freeze: &Freeze) -> Result<Code> {
        let variant =
            Variant { path: freeze.language.main_file(), source: freeze.load(&**self.stores)? };
        Code::new(&self.custodian.host, self.stores, &variant)
    }

    /// `jobs` differ from `first` only in their parameters.
    fn runs<'j>(
        &self,
        jobs: &[&'j Job],
        first: &Run,
        each: &mut impl FnMut(Vec<(&'j Job, Outcome)>) -> Result<bool>,
    ) -> Result<bool> {
        let (Custodian { host, record, settings, .. }, stores) = (self.custodian, &**self.stores);
        let replayer = Replayer::new(host, self.state, Arc::clone(self.stores));
        let (freeze, manifest) = (replayer.freeze_of(first)?, self.whole(first.start.snapshot)?);
        let asked = |job: &Job| self.state.find_run(&job.id).map(|run| &run.start);
        let ready = self.own_code(freeze).and_then(|code| {
            let packages =
                python::as_locked((self.state, &first.start), (&manifest, code.engine()), stores);
            let packages = packages.map_err(|error| Error { kind: ErrorKind::Refused, ..error })?;
            Ok((code.load(host, jobs.len())?, packages, code))
        });
        let (program, packages, code) = match ready {
            // A compiler's words might quote a file of this machine.
            Err(error) if error.kind == ErrorKind::Refused && error.step.is_none() => {
                let stop = Stop::new(Cause::Refused, "the custodian could not build its code");
                let all = jobs.iter().map(|job| {
                    Ok((*job, Outcome::Run(unmade(job, asked(job)?, stop.clone()).into())))
                });
                return each(all.collect::<Result<_>>()?);
            }
            ready => ready?,
        };
        record.store().put(code.object())?;
        let (source, own) = (freeze.load(stores)?, code.freeze(freeze.clone()));
        let mut setting = Setting::new(&manifest, &source, code.engine()).with(packages);
        for (variant, step) in &first.start.needs {
            let made =
                self.book.job(step).and_then(|job| job.outcome).map(|it| self.custodian.stored(it));
            if let Some(Outcome::Run(step)) = made.transpose()? {
                setting =
                    setting.with(as_inputs(&step.end, (variant, &step.start.params), |_, it| {
                        stores.fetch(it)
                    })?);
            }
        }
        let chunks = Shared::among(jobs.len(), self.stores);
        let screen = Screen::new(&manifest, &source, &*chunks);
        host.progress.doing(&format!("running {}", first.start.variant));
        for batch in jobs.chunks(4 * rayon::current_num_threads()) {
            let made = batch.par_iter().with_max_len(1).map(|job| {
                let (module, engine, limits, kernel) =
                    (code.module.digest(), own.engine, settings.limits(), host.kernel.version());
                let start = Start {
                    module,
                    engine,
                    limits,
                    kernel,
                    code: Vec::new(),
                    drafts: BTreeMap::new(),
                    ..asked(job)?.clone()
                };
                let outcome = program
                    .run(&setting.job(&start.params, start.seed, limits), Arc::clone(&chunks));
                let mut finished = Finished::new(&job.id, outcome);
                finished.host_error.take().map_or(Ok(()), Err)?;
                let engine = code.engine().filter(|engine| !engine.files.is_empty());
                finished.end.pieces = engine.map(|engine| engine.pieces(&finished.chunks_read));
                screen
                    .withhold(&start, &mut finished)
                    .iter()
                    .try_for_each(|it| record.store().put(it))?;
                finished.keep_outputs(&record.store())?;
                let made = Made {
                    line: job.line,
                    start,
                    compiler: own.compiler.clone(),
                    end: finished.end,
                };
                Ok((*job, Outcome::Run(made.into())))
            });
            if !each(made.collect::<Result<_>>()?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn test(&self, job: &Job, afresh: bool) -> Result<Result<Digest, String>> {
        let (Custodian { host, record, .. }, state) = (self.custodian, self.state);
        let test =
            state.own_tests().find(|it| it.event.begun.test == job.id).expect("it was checked");
        let design = Design::of(test, state, &**self.stores)?;
        let (replayer, manifest) =
            (Replayer::new(host, state, Arc::clone(self.stores)), self.whole(design.snapshot)?);
        let drawn = Drawer::new(&replayer, (&design, &manifest), |it| self.own_code(it)).and_then(
            |drawer| {
                draw_all(
                    (Some(record).filter(|_| !afresh), host),
                    (&design, &drawer),
                    drawer.unshuffled()?,
                )
            },
        );
        match drawn {
            // Why not may depend on the data, so that too is an outcome to be released.
            Err(error) if matches!(error.kind, ErrorKind::Refused | ErrorKind::Incomplete) => {
                Ok(Err(error.cause))
            }
            drawn => {
                let object = luck(&Vec::from_iter(drawn?.iter().map(Vec::as_slice)), &design.curve)
                    .to_object();
                record.store().put(&object).map(|()| Ok(object.digest()))
            }
        }
    }
}
