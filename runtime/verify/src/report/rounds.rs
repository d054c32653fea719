//! What each round of a repeated analysis found, from the copies of their journals.

use std::collections::BTreeSet;

use dda_core::{ChunkSource, Result};
use dda_record::figures::recorded_figures;
use dda_record::journal::Journal;
use dda_record::rounds::Routine;
use dda_record::sources::bound;
use dda_record::state::State;
use dda_report::facts::{Round, RoundResult};

/// In order, this one among them. None if it repeats nothing.
pub fn all(objects: &dyn ChunkSource, (journal, state): (&Journal, &State)) -> Result<Vec<Round>> {
    let Some(routine) = Routine::of(state).filter(|_| !state.rounds.is_empty()) else {
        return Ok(Vec::new());
    };
    let config = objects.fetch(routine.config)?;
    let number = |state: &State| state.repeat.as_ref().map_or(1, |repeat| repeat.number);
    let mut rounds = vec![(number(state), of(objects, (journal, state))?)];
    for held in &state.rounds {
        let (journal, other) = held.event.open(objects)?;
        let is_same = Routine::of(&other).map(|it| routine.is_repeat_of(&config, &it, objects));
        let differs = is_same.transpose()? == Some(false);
        rounds.push((number(&other), Round { differs, ..quoted(objects, (&journal, &other))? }));
    }
    // Two clones may have given out one number.
    rounds.sort_by_key(|(number, round)| (*number, round.began.clone(), round.analysis.clone()));
    Ok(rounds.into_iter().map(|(_, round)| round).collect())
}

/// Another round, with the figures of its last report if it has one.
pub fn quoted(objects: &dyn ChunkSource, (journal, state): (&Journal, &State)) -> Result<Round> {
    let now = of(objects, (journal, state))?;
    let Some(reported) = state.reports.last().and_then(|it| journal.up_to(it.event.head)) else {
        return Ok(now);
    };
    let Round { results, rows, .. } = of(objects, (&reported, &State::fold(&reported)?))?;
    Ok(Round { has_changed: results != now.results, results, rows, ..now })
}

fn of(objects: &dyn ChunkSource, (journal, state): (&Journal, &State)) -> Result<Round> {
    let mut round = Round {
        analysis: state.id.clone(),
        head: journal.head(),
        began: journal.lines().first().map(|line| line.at.clone()).unwrap_or_default(),
        abandoned: state.abandoned.as_ref().map(|it| it.event.clone()),
        is_reported: !state.reports.is_empty(),
        label: state.lock().map(|lock| state.lock_label(lock)),
        tried: state.tried(),
        differs: false,
        has_changed: false,
        snapshots: BTreeSet::from_iter(state.looks().map(|run| run.start.snapshot)).len(),
        rows: None,
        results: Vec::new(),
    };
    let Some((lock, snapshot)) = state.lock().and_then(|lock| Some((lock, lock.snapshot?))) else {
        return Ok(round);
    };
    let tables = bound(objects, lock)?.sources.into_values().filter_map(|source| source.table);
    round.rows = tables.map(|table| table.schema.rows).reduce(u64::saturating_add);
    for variant in &lock.event.summary.variants {
        let Some((run, end)) =
            state.result_of(variant, snapshot).and_then(|run| Some((run, run.result()?)))
        else {
            continue;
        };
        let (label, figures) = (state.run_label(run), recorded_figures(objects, end)?);
        round.results.push(RoundResult { variant: variant.clone(), label, figures });
    }
    Ok(round)
}
