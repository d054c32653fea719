//! Making every try again on shuffled data. `dda test` and `verify` both go this way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use dda_core::text::count;
use dda_core::{Cause, ChunkSource, Digest, Engine, Error, Limits, Program, Result, Status, Step};
use dda_record::chain::forged;
use dda_record::event::Freeze;
use dda_record::shuffle::Design;
use dda_record::state::Run;
use dda_snapshot::{Manifest, Shuffler};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::job::{Finished, Setting};
use crate::python;
use crate::replay::{Replayer, once_each};
use crate::shared::Shared;

/// A shuffle may send a search round for ever. It gets this much more than ten times the real run.
const SPARE_FUEL: u64 = 20_000_000_000;
/// A test holds its figures in memory.
const MAX_RUNS: u64 = 10_000_000;

/// A cell's figure in one draw, as the bits of its float. JSON has no NaN, so those are free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Drawn(pub u64);

impl Drawn {
    /// It gave no number.
    pub const FAILED: Self = Self(0x7ff8 << 48);
    /// The same, for want of fuel or memory.
    pub const AT_A_LIMIT: Self = Self(Self::FAILED.0 + 1);

    /// For a cell that gave `number`.
    pub fn of(number: f64) -> Self {
        Self(number.to_bits())
    }

    /// `None` if it failed.
    pub fn number(self) -> Option<f64> {
        Some(f64::from_bits(self.0)).filter(|it| it.is_finite())
    }
}

/// A cell, or a step that one needs.
struct Stage<'a> {
    run: &'a Run,
    setting: Arc<Setting>,
    program: Arc<dyn Program>,
    /// On the real data it read the raw files of the source.
    reads_files: bool,
    is_needed: bool,
    engine: Option<Digest>,
}

/// Ready to make any draw of some cells.
pub struct Drawer<'a> {
    replayer: &'a Replayer<'a>,
    design: &'a Design<'a>,
    shuffler: Shuffler<'a>,
    /// In batches of which each needs only the earlier.
    batches: Vec<Vec<Stage<'a>>>,
    /// The folders in which the source lies unshuffled.
    unshuffled: Vec<String>,
    chunks: Arc<dyn ChunkSource>,
    engines: BTreeMap<Digest, Engine>,
    read: Mutex<BTreeSet<Digest>>,
}

fn title(run: &Run) -> String {
    format!("`{}`", run.title())
}

fn reads_below(run: &Run, folder: &str) -> bool {
    run.result().is_some_and(|end| end.read.iter().any(|file| file.starts_with(folder)))
}

fn cannot_test(cause: String) -> Error {
    Error::refused(
        cause,
        Step::Amend.amid(
            "every try has to see the shuffle, so take `shuffle` out of the spec, and run ",
            "; in a new analysis, read the source as a table, as with `dda.table`",
        ),
    )
}

impl<'a> Replayer<'a> {
    /// `runs`, with every step that they need, in the journal's order.
    pub(crate) fn with_steps(&self, runs: impl Iterator<Item = &'a Run>) -> Vec<&'a Run> {
        let mut wanted = BTreeSet::from_iter(runs.map(|run| &run.start.run));
        for run in self.state.runs.iter().rev() {
            if wanted.contains(&run.start.run) {
                wanted.extend(run.start.needs.values());
            }
        }
        self.state.runs.iter().filter(|run| wanted.contains(&run.start.run)).collect()
    }
}

impl<'a> Drawer<'a> {
    /// With the code that `code_of` gives. `manifest` is that of the design's snapshot.
    ///
    /// # Errors
    /// `Refused` if some try would not see the shuffle.
    pub fn new(
        replayer: &'a Replayer<'a>,
        (design, manifest): (&'a Design<'a>, &'a Manifest),
        code_of: impl Fn(&Freeze) -> Result<Code> + Sync,
    ) -> Result<Self> {
        let (stores, alias) = (&replayer.stores, design.shuffle.source.as_str());
        let runs = replayer.with_steps(design.cells.iter().map(|(run, _)| *run));
        if design.cells.len() as u64 * u64::from(design.shuffle.draws) > MAX_RUNS {
            return Err(Error::refused(
                format!("the test would make over {}", count(MAX_RUNS, "run")),
                Step::Amend.amid("plan fewer `draws`, and run ", ""),
            ));
        }
        let source =
            manifest.sources.get(alias).ok_or_else(|| forged("a source is missing".into()))?;
        let mut shuffler = Shuffler::new((alias, source), design.shuffle.assignment(), &**stores)?;
        let own_files = format!("/data/{alias}/");
        if let Some(run) = runs.iter().find(|run| reads_below(run, &own_files))
            && let Err(why) = shuffler.prepare_files(&**stores)?
        {
            return Err(cannot_test(format!(
                "{} reads the raw files of `{alias}`, and {why}",
                title(run)
            )));
        }
        let copies = manifest.sources.iter().filter(|(other, it)| {
            let is_own = |sha256| source.files.iter().any(|own| own.sha256 == sha256);
            *other != alias && it.files.iter().any(|file| is_own(file.sha256))
        });
        let copies =
            copies.flat_map(|(other, _)| ["data", "tables"].map(|top| format!("/{top}/{other}/")));
        let mut unshuffled = Vec::from_iter(copies);
        if let Some(run) = runs.iter().find(|run| unshuffled.iter().any(|it| reads_below(run, it)))
        {
            return Err(cannot_test(format!(
                "{} reads the files of `{alias}` under another alias",
                title(run)
            )));
        }
        unshuffled.push(own_files.clone());
        let (primary, shuffled) = (design.cells[design.primary].0, shuffler.column_files());
        let sees_it =
            |run: &&Run| shuffled.iter().chain([&own_files]).any(|it| reads_below(run, it));
        if !replayer.with_steps([primary].into_iter()).iter().any(sees_it) {
            return Err(Error::refused(
                format!(
                    "{} never reads `{}` of `{alias}`, so no shuffle can change it",
                    title(primary),
                    design.shuffle.column
                ),
                Step::Amend.amid(
                    "name in `shuffle` the column that it takes the assignment from, and run ",
                    "",
                ),
            ));
        }

        let freezes = runs.iter().map(|run| replayer.freeze_of(run)).collect::<Result<Vec<_>>>()?;
        let programs = once_each(&freezes, Freeze::program, |frozen| {
            let code = code_of(frozen)?;
            Ok((Arc::<dyn Program>::from(code.load(replayer.host, usize::MAX)?), code))
        })?;
        let key = |run: &Run| {
            (run.start.lock, run.start.variant.clone(), run.start.source, run.start.engine)
        };
        let settings = once_each(&runs, key, |run| {
            let frozen = replayer.freeze_of(run)?;
            let engine = programs[&frozen.program()].1.engine();
            let more =
                python::as_locked((replayer.state, &run.start), (manifest, engine), &**stores)?;
            Ok(Arc::new(Setting::new(manifest, &frozen.load(&**stores)?, engine).with(more)))
        })?;
        let needed = BTreeSet::from_iter(runs.iter().flat_map(|run| run.start.needs.values()));
        let mut engines = BTreeMap::new();
        let mut stage = |(at, run): (usize, &'a Run)| {
            let (program, code) = &programs[&freezes[at].program()];
            let engine = code.engine().filter(|it| !it.files.is_empty()).and_then(|it| {
                engines.entry(run.start.engine?).or_insert_with(|| it.clone());
                run.start.engine
            });
            Stage {
                run,
                setting: Arc::clone(&settings[&key(run)]),
                program: Arc::clone(program),
                reads_files: reads_below(run, &own_files),
                is_needed: needed.contains(&run.start.run),
                engine,
            }
        };
        let batches = crate::replay::batches(&runs).into_iter();
        let batches = batches.map(|batch| batch.into_iter().map(&mut stage).collect()).collect();
        let (chunks, read) = (Shared::among(usize::MAX, stores), Mutex::default());
        Ok(Self { replayer, design, shuffler, batches, unshuffled, chunks, engines, read })
    }

    /// Draw 0, which leaves the data as it is.
    ///
    /// # Errors
    /// `Refused` unless each cell gives its recorded figure, as it could else tell a draw from a run.
    pub fn unshuffled(&self) -> Result<Vec<Drawn>> {
        let drawn = self.draw(0, &Vec::from_iter(0..self.design.cells.len()))?;
        let mut cells = self.design.cells.iter().zip(&drawn);
        match cells.find(|((_, recorded), drawn)| drawn.number() != *recorded) {
            None => Ok(drawn),
            Some(((run, _), _)) => Err(cannot_test(format!(
                "{} gives another `{}` once dda has written its file again with only the table, in UTF-8, and with nothing shuffled",
                title(run),
                self.design.shuffle.figure
            ))),
        }
    }

    /// What the `cells` at these places give in draw `number`.
    ///
    /// # Errors
    /// If this machine cut a run short. That says nothing of the draw, so it is not counted as failed.
    pub fn draw(&self, number: u32, cells: &[usize]) -> Result<Vec<Drawn>> {
        let [tables, files] = self.shuffler.draw(self.design.seed, number)?;
        let cells = Vec::from_iter(cells.iter().map(|at| self.design.cells[*at].0));
        let mut wanted = BTreeSet::from_iter(cells.iter().map(|run| &run.start.run));
        for Stage { run, .. } in self.batches.iter().rev().flatten() {
            if wanted.contains(&run.start.run) {
                wanted.extend(run.start.needs.values());
            }
        }
        let mut made = BTreeMap::<&String, (Drawn, Option<Finished>)>::new();
        for batch in &self.batches {
            let batch = batch.par_iter().filter(|it| wanted.contains(&it.run.start.run));
            let ended = batch.map(|stage| {
                let start = &stage.run.start;
                let mut job = stage.setting.job(&start.params, start.seed, stage.limits());
                job.files.extend(tables.clone());
                job.files.extend(stage.reads_files.then(|| files.clone()).into_iter().flatten());
                for (variant, needed) in &start.needs {
                    let Some(step) = &made[needed].1 else {
                        return Ok((&start.run, (made[needed].0, None)));
                    };
                    let params = &self.replayer.state.find_run(needed)?.start.params;
                    job.files.extend(step.as_inputs(variant, params)?);
                }
                let outcome = stage.program.run(&job, Arc::clone(&self.chunks));
                Ok((&start.run, self.judge(stage, Finished::new(&start.run, outcome))?))
            });
            let ended = ended.collect::<Result<Vec<_>>>()?;
            made.extend(ended);
        }
        Ok(cells.iter().map(|run| made[&run.start.run].0).collect())
    }

    /// Its figure, and its outputs if it completed and a later step needs them.
    fn judge(&self, stage: &Stage, mut finished: Finished) -> Result<(Drawn, Option<Finished>)> {
        finished.host_error.take().map_or(Ok(()), Err)?;
        if stage.engine.is_some() {
            self.read().extend(&finished.chunks_read);
        }
        let end = &finished.end;
        let is_unshuffled = |file: &String| self.unshuffled.iter().any(|it| file.starts_with(it));
        match &end.stop {
            Some(stop) if end.status == Status::Aborted => Err(Error::incomplete(
                format!("a draw of {} was cut short: {stop}", title(stage.run)),
                "run the command again",
            )),
            Some(stop) if matches!(stop.cause, Cause::Fuel | Cause::Memory) => {
                Ok((Drawn::AT_A_LIMIT, None))
            }
            None if !end.read.iter().any(is_unshuffled) => {
                let figure = finished.parsed_figures().swap_remove(&self.design.shuffle.figure);
                let drawn = figure.and_then(|it| it.as_f64()).map_or(Drawn::FAILED, Drawn::of);
                Ok((drawn, stage.is_needed.then_some(finished)))
            }
            _ => Ok((Drawn::FAILED, None)),
        }
    }

    /// The chunks of the engines that the draws have read, to which a caller may add earlier ones.
    pub fn read(&self) -> std::sync::MutexGuard<'_, BTreeSet<Digest>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same, as the journal has it.
    pub fn pieces(&self) -> BTreeMap<Digest, String> {
        self.engines.iter().map(|(digest, it)| (*digest, it.pieces(&self.read()))).collect()
    }
}

impl Stage<'_> {
    fn limits(&self) -> Limits {
        let (limits, spent) = (self.run.start.limits, self.run.result().map_or(0, |end| end.fuel));
        let fuel = limits.fuel.min(spent.saturating_mul(10).saturating_add(SPARE_FUEL));
        Limits { fuel, ..Replayer::patient(limits) }
    }
}
