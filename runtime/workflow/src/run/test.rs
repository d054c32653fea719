//! The spec's shuffle test. It is on the record before the first shuffle, and shows nothing until its
//! end is.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use dda_core::text::count;
use dda_core::{Digest, Error, Host, Result, Step};
use dda_evidence::{Workdir, random_id};
use dda_record::event::{Event, Freeze};
use dda_record::shuffle::{Begun, Design, Luck, Shuffle};
use dda_record::sources;
use dda_record::state::{Run, State};
use dda_verify::code::Code;
use dda_verify::replay::Replayer;
use dda_verify::shuffle::{Drawer, Drawn, luck};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::files::custodian::{awaiting, collect};
use crate::files::session::Session;
use crate::files::temporary::stores_of;
use crate::run::request::snapshot_in_force;

/// Draws are kept in batches, which grow while they are quick. So a kill loses little.
const QUICK_BATCH: Duration = Duration::from_secs(1);

/// A test that stands.
pub struct Tested {
    /// As the spec has it.
    pub shuffle: Shuffle,
    /// The plan had it before the first look.
    pub is_planned: bool,
    /// A run of each try that it covers, with its figure.
    pub cells: Vec<(Run, Option<f64>)>,
    /// The place of the primary among them.
    pub primary: usize,
    /// How many of them are planned, and so count for the joint p-value.
    pub curve: usize,
    /// A run of each try that it does not cover.
    pub left_out: Vec<Run>,
    /// What it found.
    pub luck: Luck,
}

/// A batch as it is kept.
#[derive(Serialize, Deserialize)]
struct Kept {
    first: usize,
    /// By the id of the cell's run.
    cells: BTreeMap<String, Vec<Drawn>>,
    /// The chunks of engines that no earlier batch had read.
    read: BTreeSet<Digest>,
}

/// Makes the test of every try so far, unless it stands already. One that was cut off goes on.
pub fn test(workdir: &Workdir, host: &Host) -> Result<Tested> {
    let _turn = workdir.take_turn("test")?;
    let session = Session::open(workdir)?;
    if session.state.standing_test(workdir)?.is_none() {
        snapshot_in_force(&session)?;
    }
    let mut state = session.into_state();
    if state.runs.iter().any(|run| run.end.is_none() && run.is_held) {
        state = collect(workdir)?;
        if let Some(run) = state.runs.iter().find(|run| run.end.is_none()) {
            return Err(awaiting(format!("run {}, which the test has to cover,", run.start.run)));
        }
    }
    let design = Design::wanted(&state, workdir)?.ok_or_else(|| {
        Error::refused(
            "the spec plans no shuffle test",
            Step::Amend.amid("add a line like `shuffle: {source: visits, column: arm, figure: lift}` to it, and run ", ""),
        )
    })?;
    let begun = state.test_of(&design, workdir)?.map(|test| &test.event);
    let luck = match begun.map(|test| design.luck(test, workdir)).transpose()?.flatten() {
        Some(luck) => {
            workdir.notes.push("nothing has been tried since this test, so it stands".into());
            luck
        }
        None => make((workdir, host), (&state, &design), begun.map(|it| it.begun.test.clone()))?,
    };
    Ok(Tested {
        is_planned: state.planned_test(state.require_lock()?.event.lock, workdir)?,
        cells: design.cells.iter().map(|(run, it)| (Run::clone(run), *it)).collect(),
        left_out: design.left_out.iter().copied().cloned().collect(),
        primary: design.primary,
        curve: design.curve.len(),
        shuffle: design.shuffle,
        luck,
    })
}

fn make(
    (workdir, host): (&Workdir, &Host),
    (state, design): (&State, &Design),
    begun: Option<String>,
) -> Result<Luck> {
    if let Some(variant) = state.still_to_run().first() {
        return Err(Error::refused(
            format!("`{variant}` is planned and still to be run, which would make the test stale"),
            Step::RunPlanned,
        ));
    }
    if state.require_lock()?.event.custodian.is_some() {
        let id = begun.map_or_else(|| begin(workdir, (state, design)), Ok)?;
        let state = collect(workdir)?;
        let test = state.tests.iter().map(|it| &it.event).rfind(|it| it.begun.test == id);
        if let Some(why) = test.and_then(|it| it.refusal.as_ref()) {
            return Err(Error::refused(
                why,
                Step::Test.amid("settle that with the custodian, and run ", ""),
            ));
        }
        let luck = test.map(|test| design.luck(test, workdir)).transpose()?.flatten();
        return luck.ok_or_else(|| awaiting(format!("test {id}")));
    }
    let replayer = Replayer::new(host, state, stores_of(workdir, host));
    let manifest = sources::manifest(workdir, design.snapshot)?;
    let frozen = |it: &Freeze| Code::frozen(&replayer.stores, it).expect("a run has a module");
    let drawer = Drawer::new(&replayer, (design, &manifest), frozen)?;
    let real = drawer.unshuffled()?;

    let test = begun.map_or_else(|| begin(workdir, (state, design)), Ok)?;
    host.kernel.catch_interrupts();
    let cells = draw_all((Some(workdir), host), (design, &drawer), real).map_err(|error| {
        match error.kind {
            dda_core::ErrorKind::Incomplete => {
                Error::refused(error.cause, Step::Test.amid("", " goes on where it stopped"))
            }
            _ => error,
        }
    })?;
    let luck = luck(&Vec::from_iter(cells.iter().map(Vec::as_slice)), &design.curve);
    let object = luck.to_object();
    let ended = Event::Tested { test, luck: object.digest(), pieces: drawer.pieces() };
    Session::open(workdir)?.record(ended, &[&object])?;
    Ok(luck)
}

fn begin(workdir: &Workdir, (state, design): (&State, &Design)) -> Result<String> {
    let mut session = Session::open(workdir)?;
    if session.state.last_change != state.last_change
        || state.runs.iter().any(|it| it.end.is_none())
    {
        return Err(Error::refused(
            "another dda is at work on this analysis",
            Step::Test.amid("let it finish, and run ", ""),
        ));
    }
    let (test, lock) = (random_id::<6>()?, state.require_lock()?.event.lock);
    let primary = design.cells[design.primary].0.start.run.clone();
    session.record(Event::Test(Begun { test: test.clone(), lock, primary }), &[])?;
    Ok(test)
}

/// Each cell's figure in each draw, beginning with the `real` one. What `workdir` has kept is not drawn again.
pub fn draw_all(
    (workdir, host): (Option<&Workdir>, &Host),
    (design, drawer): (&Design, &Drawer),
    real: Vec<Drawn>,
) -> Result<Vec<Vec<Drawn>>> {
    let Shuffle { source, column, figure, within, by, draws } = &design.shuffle;
    let named = serde_json::json!([source, column, figure, within, by]).to_string();
    let key = Digest::derive("dda draws", &[named.as_bytes(), design.seed.as_bytes()]);
    let ids = Vec::from_iter(design.cells.iter().map(|(run, _)| &run.start.run));
    let (mut cells, all) =
        (Vec::from_iter(real.into_iter().map(|it| vec![it])), *draws as usize + 1);
    let add = |cells: &mut [Vec<Drawn>], kept: &Kept| {
        for (cell, id) in cells.iter_mut().zip(&ids) {
            let new = kept.cells.get(*id).zip(cell.len().checked_sub(kept.first));
            cell.extend(new.and_then(|(drawn, known)| drawn.get(known..)).into_iter().flatten());
            cell.truncate(all);
        }
    };
    let mut known = BTreeSet::new();
    for line in workdir.map(|it| it.kept_draws(key)).transpose()?.unwrap_or_default() {
        if let Ok(mut kept) = serde_json::from_str(&line) {
            add(&mut cells, &kept);
            known.append(&mut kept.read);
        }
    }
    drawer.read().extend(&known);

    let left: usize = cells.iter().map(|cell| all - cell.len()).sum();
    if let Some(workdir) = workdir.filter(|_| left < cells.len() * (all - 1)) {
        let kept = count(cells.len() * (all - 1) - left, "run");
        workdir.notes.push(format!("took {kept} on shuffles from an earlier `dda test`"));
    }
    host.progress.announce(&format!("making {} on shuffled data", count(left, "run")));
    host.progress.begin(left as u64);
    let mut size = rayon::current_num_threads();
    while let Some(first) = cells.iter().map(Vec::len).min().filter(|first| *first < all) {
        let behind = Vec::from_iter((0..cells.len()).filter(|at| cells[*at].len() == first));
        let next = cells.iter().map(Vec::len).filter(|it| *it > first).min().unwrap_or(all);
        let began = Instant::now();
        let drawn = (first..next.min(first + size)).into_par_iter().with_max_len(1).map(|number| {
            if host.kernel.was_interrupted() {
                return Err(Error::incomplete("the test was interrupted", Step::Test));
            }
            drawer.draw(number as u32, &behind).inspect(|it| host.progress.advance(it.len() as u64))
        });
        let drawn = drawn.collect::<Result<Vec<_>>>()?;
        let of_cell = |(place, at): (usize, &usize)| {
            (ids[*at].clone(), drawn.iter().map(|draw| draw[place]).collect())
        };
        let read = &*drawer.read() - &known;
        let mut kept =
            Kept { first, cells: behind.iter().enumerate().map(of_cell).collect(), read };
        workdir
            .iter()
            .try_for_each(|it| it.keep_draws(key, &serde_json::json!(kept).to_string()))?;
        add(&mut cells, &kept);
        known.append(&mut kept.read);
        size *= if began.elapsed() < QUICK_BATCH { 2 } else { 1 };
    }
    Ok(cells)
}
