//! Which run a name means, and what must be said wherever it is cited.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{RunLabel, Status};
use serde_json::Value;

use crate::Facts;
use crate::decimal::Decimal;
use crate::facts::{Planned, Run};
use crate::words::{MAX_SHOWN, clip, exact, unknown};

pub const INDEPENDENT: &str = "does not depend on the data";
pub const UNPLANNED_TEST: &str = "test not in the plan";

pub struct Runs<'a> {
    pub facts: &'a Facts,
    by_id: BTreeMap<&'a str, &'a Run>,
    by_variant: BTreeMap<&'a str, Vec<&'a Run>>,
    /// By the planned variant, and by the one that holds its role.
    plans: BTreeMap<&'a str, &'a Planned>,
    /// The runs whose own code, or that of a step before them, has been replaced.
    superseded: BTreeSet<&'a str>,
}

impl<'a> Runs<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        let mut by_variant = BTreeMap::<_, Vec<_>>::new();
        for run in &facts.runs {
            by_variant.entry(run.variant.as_str()).or_default().push(run);
        }
        let by_id = facts.runs.iter().map(|run| (run.id.as_str(), run)).collect();
        let holders = facts.planned.iter().map(|plan| (plan.holder.as_str(), plan));
        let plans = facts.planned.iter().map(|plan| (plan.variant.as_str(), plan));
        let plans: BTreeMap<_, _> = holders.chain(plans).collect();
        let mut superseded = BTreeSet::new();
        for run in &facts.runs {
            if plans.get(role(run)).is_some_and(|plan| plan.holder != run.variant)
                || run.needs.values().any(|step| superseded.contains(step.as_str()))
            {
                superseded.insert(run.id.as_str());
            }
        }
        Self { facts, by_id, by_variant, plans, superseded }
    }

    pub fn get(&self, id: &str) -> Option<&'a Run> {
        self.by_id.get(id).copied()
    }

    pub fn of(&self, variant: &str) -> &[&'a Run] {
        self.by_variant.get(variant).map_or(&[], Vec::as_slice)
    }

    pub fn plan(&self, variant: &str) -> Option<&'a Planned> {
        self.plans.get(variant).copied()
    }

    pub fn result(&self, plan: &Planned) -> Option<&'a Run> {
        self.get(plan.result.as_ref()?)
    }

    /// The completed run that a citation names.
    pub fn find(&self, name: &str, params: &[(String, String)]) -> Result<&'a Run, String> {
        let run = match (self.get(name), self.plan(name)) {
            (Some(run), _) if params.is_empty() => run,
            (Some(_), _) => return Err(format!("`{name}` is one run, so it takes no parameters")),
            (None, Some(plan)) if params.is_empty() => self.result(plan).ok_or(format!(
                "`{name}` has no completed run on the snapshot in force; `dda run --all` makes it"
            ))?,
            (None, None) if self.of(name).is_empty() => {
                let known = self.plans.keys().chain(self.by_variant.keys()).copied();
                return Err(unknown("there is no variant or run", name, known));
            }
            (None, plan) => self.cell(name, plan, params)?,
        };
        match run.status {
            Status::Completed => Ok(run),
            status => Err(format!("run {} is recorded as {status}, so it has no results", run.id)),
        }
    }

    fn cell(
        &self,
        name: &str,
        plan: Option<&Planned>,
        given: &[(String, String)],
    ) -> Result<&'a Run, String> {
        let runs = self.of(plan.map_or(name, |plan| &plan.holder));
        let completed = || runs.iter().copied().filter(|run| run.status == Status::Completed);
        let Some(last) = completed().next_back() else {
            return Err(format!("`{name}` has no completed run"));
        };
        let primary = plan.iter().flat_map(|plan| &plan.grid);
        let wanted: BTreeMap<&str, String> = primary
            .filter_map(|(key, values)| Some((key.as_str(), exact(values.first()?))))
            .chain(given.iter().map(|(key, value)| (key.as_str(), value.clone())))
            .collect();
        let fits = |run: &&Run| {
            let has = |(key, text): (&&str, &String)| {
                run.params.get(*key).is_some_and(|value| is_written(value, text))
            };
            wanted.iter().all(has)
        };
        let whole = |run: &&Run| run.params.len() == wanted.len();
        let cells = plan.iter().flat_map(|plan| &plan.cells).filter_map(|id| self.get(id));
        if let Some(cell) = cells.filter(whole).find(fits) {
            return Ok(cell);
        }
        let mut fitting: Vec<&Run> = completed().filter(fits).collect();
        if fitting.iter().any(whole) {
            fitting.retain(whole);
        }
        match fitting.iter().max_by_key(|run| run.on_current_snapshot) {
            Some(run) if fitting.iter().all(|other| other.params == run.params) => Ok(run),
            Some(run) => Err(format!(
                "`{name}` ran with several sets of parameters; pick one, as in `{}`",
                title(run)
            )),
            None => Err(match wanted.keys().find(|&&key| !last.params.contains_key(key)) {
                Some(key) => unknown(
                    &format!("`{name}` has no parameter"),
                    key,
                    last.params.keys().map(String::as_str),
                ),
                None => format!(
                    "`{name}` has no completed run with those parameters; one that has is `{}`",
                    title(last)
                ),
            }),
        }
    }

    pub fn is_superseded(&self, run: &Run) -> bool {
        self.superseded.contains(run.id.as_str())
    }

    /// `run`, and then every run whose outputs went into it, the nearest first.
    pub fn with_steps(&self, run: &'a Run) -> Vec<&'a Run> {
        let (mut found, mut seen, mut next) = (vec![run], BTreeSet::new(), 0);
        while let Some(&run) = found.get(next) {
            let steps = run.needs.values().filter(|step| seen.insert(*step));
            found.extend(steps.filter_map(|step| self.get(step)));
            next += 1;
        }
        found
    }

    /// What stands beside anything that is claimed from `run`.
    pub fn labels(&self, run: &Run, figures: &[String]) -> Vec<String> {
        let labels = [
            (run.label != RunLabel::Locked).then(|| run.label.to_string()),
            self.is_superseded(run).then(|| "superseded".into()),
            (!run.on_current_snapshot).then(|| "older snapshot".into()),
            self.is_primary_since_a_look(run).then(|| "made primary after a look".into()),
            run.after_reopening.then(|| "after reopening".into()),
            independence(run, figures).map(|_| INDEPENDENT.into()),
            figures
                .iter()
                .any(|name| self.facts.test_behind(name).is_some_and(|test| !test.is_planned))
                .then(|| UNPLANNED_TEST.into()),
        ];
        labels.into_iter().flatten().collect()
    }

    /// A run that was planned late says so by its own label.
    pub fn is_primary_since_a_look(&self, run: &Run) -> bool {
        let is_its =
            |plan: &Planned| plan.is_primary_since_a_look && plan.result.as_ref() == Some(&run.id);
        self.facts.renderer > 2
            && run.label != RunLabel::PostDataLocked
            && self.facts.planned.iter().any(is_its)
    }
}

/// The planned variant that `run` corrects, or else its own.
pub fn role(run: &Run) -> &str {
    run.supersedes.as_ref().unwrap_or(&run.variant)
}

fn is_written(value: &Value, text: &str) -> bool {
    match Decimal::of(value) {
        Some(number) => Decimal::parse(text) == Some(number),
        None => exact(value) == text,
    }
}

/// Why one of these figures does not depend on the data, if that is so.
pub fn independence(run: &Run, figures: &[String]) -> Option<&'static str> {
    if run.read.is_empty() {
        return Some("its run read no data");
    }
    let same = figures.iter().any(|figure| run.same_on_synthetic.contains(figure));
    same.then_some("it comes out the same on the synthetic twin")
}

/// `baseline[days=7, trim=0.01]`, as a citation names it.
pub fn title(run: &Run) -> String {
    let params = run.params.iter().map(|(key, value)| format!("{key}={}", exact(value)));
    let title = match params.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => run.variant.clone(),
        params => format!("{}[{params}]", run.variant),
    };
    clip(&title, MAX_SHOWN)
}

/// The names of the bounds of `name`, among those that `exists` knows.
pub fn bounds(name: &str, exists: impl Fn(&str) -> bool) -> Option<[String; 2]> {
    let own = [format!("{name}_ci_low"), format!("{name}_ci_high")];
    [own, ["ci_low".into(), "ci_high".into()]]
        .into_iter()
        .find(|pair| pair.iter().all(|bound| bound != name && exists(bound)))
}

/// Whether `name` only goes with another number.
pub fn is_companion(name: &str) -> bool {
    ["ci_low", "ci_high", "p_value"].iter().any(|suffix| name.ends_with(suffix))
}

pub fn number(run: &Run, figure: &str) -> Option<Decimal> {
    Decimal::of(run.figures.get(figure)?)
}

/// The interval to show when none was asked for. A bare `ci_low` and `ci_high` do not say whose
/// they are, so they go only with the one figure that lies between them.
pub fn evident_interval(run: &Run, figure: &str) -> Option<([String; 2], (Decimal, Decimal))> {
    let names = bounds(figure, |name| run.figures.contains_key(name))?;
    let (low, high) = (number(run, &names[0])?, number(run, &names[1])?);
    let range = low.float()..=high.float();
    let within = run.figures.iter().filter(|(name, value)| {
        !is_companion(name) && value.as_f64().is_some_and(|value| range.contains(&value))
    });
    let own = names[0] != "ci_low" || within.map(|(name, _)| name).eq([figure]);
    own.then_some((names, (low, high)))
}
