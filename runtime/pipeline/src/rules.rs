//! The spec's `rules`: what is to be done for each answer, written down before there is one.

use std::fmt;

use dda_core::{ChunkSource, Error, Result};
use dda_evidence::Workdir;
use dda_report::dossier::{self, Ruling, Weighed};
use serde::Deserialize;

use crate::condition::Condition;
use crate::figures::named_figure;
use crate::plan::Plan;
use crate::state::State;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// `None` for "otherwise".
    when: Option<Condition>,
    then: String,
}

impl Rule {
    pub fn figures(&self) -> impl Iterator<Item = &str> {
        self.when.iter().flat_map(Condition::figures)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.when {
            Some(when) => write!(f, "if {when}: {}", self.then),
            None => write!(f, "otherwise: {}", self.then),
        }
    }
}

pub fn check(rules: &[Rule], planned: &[String]) -> Result<()> {
    let wrong = |problem: String| {
        Err(Error::input(
            format!("in `rules`, {problem}"),
            "write them like `rules: [{when: baseline.lift_ci_low > 0, then: Ship it}, {then: Keep the old one}]`",
        ))
    };
    if rules.iter().rev().skip(1).any(|rule| rule.when.is_none()) {
        return wrong("only the last may have no `when`".into());
    }
    if rules.iter().any(|rule| rule.then.trim().is_empty()) {
        return wrong("a `then` is empty".into());
    }
    let mut variants = rules.iter().flat_map(Rule::figures).filter_map(|name| name.split_once('.'));
    match variants.find(|(variant, _)| !planned.iter().any(|id| id == variant)) {
        Some((variant, _)) => wrong(format!("`{variant}` is not a planned variant")),
        None => Ok(()),
    }
}

/// The rules of the lock in force, held against the results. `None` if it has none.
pub fn ruling(
    workdir: &Workdir,
    outputs: &dyn ChunkSource,
    state: &State,
) -> Result<Option<Ruling>> {
    let rules = Plan::of(state.require_lock()?, workdir)?.spec.rules;
    if rules.is_empty() {
        return Ok(None);
    }
    let blind = state.locks.iter().rfind(|lock| !lock.after_look);
    let blind = blind.map(|lock| Plan::of(lock, workdir)).transpose()?;
    let mut ruling = Ruling {
        rules: rules
            .iter()
            .map(|rule| dossier::Rule {
                when: rule.when.as_ref().map(ToString::to_string),
                then: rule.then.trim().into(),
            })
            .collect(),
        applies: None,
        problem: None,
        figures: Vec::new(),
        written_beforehand: blind.is_some_and(|plan| plan.spec.rules == rules),
    };
    let figure = |name: &str| named_figure((workdir, outputs), state, name);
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
