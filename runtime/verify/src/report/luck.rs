//! The shuffle tests, as a report tells them.

use std::collections::HashMap;

use dda_core::{ChunkSource, Result};
use dda_record::plan::Plan;
use dda_record::shuffle::{Design, PREFIX};
use dda_record::sources;
use dda_record::state::State;
use dda_report::facts::{self, Facts, TestedCell};

/// Adds every test, and gives each run the figures of the one that stands.
pub fn add(facts: &mut Facts, objects: &dyn ChunkSource, state: &State) -> Result<()> {
    let mut planned =
        state.locks.iter().map(|lock| Ok(Plan::of(lock, objects)?.spec.shuffle.is_some()));
    let is_planned = planned.next_back().transpose()? == Some(true);
    facts.planned_a_test = is_planned || planned.collect::<Result<Vec<_>>>()?.contains(&true);
    let standing = state.standing_test(objects)?;
    if is_planned {
        let tested = standing.iter().flat_map(|(design, luck)| design.figures(luck));
        let tested: HashMap<_, _> = tested.map(|(run, figures)| (run.as_try(), figures)).collect();
        for (told, run) in facts.runs.iter_mut().zip(&state.runs) {
            told.figures.retain(|name, _| !name.starts_with(PREFIX));
            let own =
                tested.get(&run.as_try()).filter(|_| told.status == dda_core::Status::Completed);
            told.figures.extend(own.cloned().into_iter().flatten());
        }
    }
    facts.tests_elsewhere = state.tests.len() - state.own_tests().count();
    for test in state.own_tests() {
        let design = Design::of(test, state, objects)?;
        let luck = design.luck(&test.event, objects)?;
        let stands =
            standing.as_ref().filter(|it| it.0.is_same(&design) && Some(&it.1) == luck.as_ref());
        let cells = design.cells.iter().zip(luck.iter().flat_map(|luck| &luck.cells));
        let cells = cells.map(|((run, value), cell)| TestedCell {
            run: run.start.run.clone(),
            value: *value,
            p: cell.p,
            adjusted_p: cell.adjusted_p,
            failed: cell.failed,
            is_constant: cell.is_constant,
        });
        let left_out = &stands.map_or(&design, |it| &it.0).left_out;
        facts.tests.push(facts::Test {
            at: test.at.clone(),
            shuffled: design.shuffle.in_words(),
            column: design.shuffle.column.clone(),
            figure: design.shuffle.figure.clone(),
            draws: design.shuffle.draws,
            is_planned: state.planned_test(test.event.begun.lock, objects)?,
            stands: stands.is_some(),
            cells: cells.collect(),
            primary: design.primary,
            curve: design.curve.clone(),
            joint_p: luck.as_ref().map(|luck| luck.joint_p),
            band: luck.map(|luck| luck.band).unwrap_or_default(),
            left_out: left_out.iter().map(|run| run.start.run.clone()).collect(),
            namesakes: namesakes(&design, objects, state)?,
        });
    }
    Ok(())
}

/// The other sources with a column of the shuffled one's name, of which some run read something.
fn namesakes(design: &Design, objects: &dyn ChunkSource, state: &State) -> Result<Vec<String>> {
    let name = dda_snapshot::column_name(&design.shuffle.column);
    let read = || state.runs.iter().filter_map(|run| run.result()).flat_map(|end| &end.read);
    let sources = sources::manifest(objects, design.snapshot)?.sources.into_iter();
    let others = sources.filter(|(alias, source)| {
        let mut columns = source.table.iter().flat_map(|table| &table.schema.columns);
        *alias != design.shuffle.source
            && columns.position(|column| column.name == name).is_some_and(|at| {
                let files = [format!("/tables/{alias}/{at}."), format!("/data/{alias}/")];
                read().any(|file| files.iter().any(|it| file.starts_with(it)))
            })
    });
    Ok(others.map(|(alias, _)| alias).collect())
}
