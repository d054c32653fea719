//! The spec's `rules`, held against the results.

use dda_core::{ChunkSource, Result};
use dda_record::figures::named_figure;
use dda_record::plan::Plan;
use dda_record::state::State;
use dda_report::facts::{self, Ruling, Weighed};

/// The rules of the lock in force, held against the results. `None` if it has none.
pub fn ruling(objects: &dyn ChunkSource, state: &State) -> Result<Option<Ruling>> {
    let rules = Plan::of(state.require_lock()?, objects)?.spec.rules;
    if rules.is_empty() {
        return Ok(None);
    }
    let blind = state.locks.iter().rfind(|lock| !lock.after_look);
    let blind = blind.map(|lock| Plan::of(lock, objects)).transpose()?;
    let mut ruling = Ruling {
        rules: rules
            .iter()
            .map(|rule| facts::Rule {
                when: rule.when.as_ref().map(ToString::to_string),
                then: rule.then.trim().into(),
            })
            .collect(),
        applies: None,
        problem: None,
        figures: Vec::new(),
        written_beforehand: blind.is_some_and(|plan| plan.spec.rules == rules),
    };
    let figure = |name: &str| named_figure(objects, state, name);
    let withholds = |name: &str| {
        figure(name).is_ok_and(|(run, ..)| run.result().is_some_and(|end| end.withheld().is_some()))
    };
    for (index, rule) in rules.iter().enumerate() {
        for name in rule.figures() {
            if let Ok((run, figure, _)) = figure(name)
                && !ruling.figures.iter().any(|weighed| weighed.name == name)
            {
                ruling.figures.push(Weighed {
                    name: name.into(),
                    run: run.start.run.clone(),
                    figure,
                });
            }
        }
        let value = |name: &str| figure(name).map(|(.., value)| value);
        match rule.when.as_ref().map_or(Ok(true), |when| when.holds(value)) {
            Ok(false) => continue,
            Ok(true) => ruling.applies = Some(index),
            // The report has the problem, which would quote the values.
            Err(_) if rule.figures().any(withholds) => {
                let missing = rule.figures().find_map(|name| value(name).err());
                let unlike = format!("rule {} compares a null, or values of two types", index + 1);
                ruling.problem = missing.or(Some(unlike));
            }
            Err(problem) => ruling.problem = Some(problem),
        }
        break;
    }
    Ok(Some(ruling))
}
