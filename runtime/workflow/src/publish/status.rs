//! Where an analysis stands, and the one command to run next.

use dda_core::text::shell_word;
use dda_core::{Error, ErrorKind, Result, Status, Step};
use dda_evidence::{ANALYSIS, Agreement, CONFIG, Reading, SPEC, Workdir};
use dda_record::journal::Journal;
use dda_record::layout::{DRAFT, VARIANTS};
use dda_record::state::{Lock, State};
use dda_record::witness::Witnesses;

use crate::files::advice::changes_since_lock;
use crate::files::plan::{read_config, require_unchanged};
use crate::files::variant::file_to_run;
use crate::files::{advice, checkpoint};
use crate::gates::{Gate, Judge, Rulings};
use crate::run::recover;

/// Where an analysis stands, and what to do next.
pub struct Standing {
    /// The analysis's id.
    pub id: String,
    /// What its journal folds to.
    pub state: State,
    /// What is wrong with the evidence. `state` is then that of the fullest copy.
    pub problem: Option<Error>,
    /// By the quick rules. None if there is a problem.
    pub gates: Vec<(Gate, Result<String>)>,
    /// What to do next.
    pub next: Next,
    /// What is amiss, and is no failure.
    pub notes: Vec<String>,
}

/// What to do next.
#[derive(Clone, Debug)]
pub struct Next {
    /// What has to be done by hand before `step`.
    pub first: Option<String>,
    /// The step itself.
    pub step: Step,
    /// The refusal that it gets past.
    pub past: Option<Error>,
}

impl From<Step> for Next {
    fn from(step: Step) -> Self {
        Self { first: None, step, past: None }
    }
}

fn suggested(command: impl Into<String>) -> Next {
    Step::Suggested(command.into()).into()
}

/// Judges every gate by the quick rules and advises the next step. It changes no evidence.
pub fn status(workdir: &Workdir) -> Result<Standing> {
    let reading = workdir.read()?;
    standing(workdir, State::fold(&reading.journal)?, reading)
}

/// The same, from the checkpoint of a long journal if that holds. The state is then
/// [abridged](State::abridged), and the runs' figures are not hashed.
pub fn quick_status(workdir: &Workdir) -> Result<Standing> {
    if let Some(state) = workdir.checkpoint() {
        return standing(workdir, state, Reading::of_agreeing(workdir.last_written()));
    }
    let reading = workdir.read()?;
    let state = State::fold(&reading.journal)?;
    let agree = [reading.git_copy, reading.register] == [Agreement::Agrees; 2];
    if agree && reading.problem.is_none() && reading.notes.is_empty() {
        checkpoint::keep(workdir, &reading.journal, &state);
    }
    standing(workdir, state, reading)
}

fn standing(workdir: &Workdir, state: State, mut reading: Reading) -> Result<Standing> {
    let mut notes = std::mem::take(&mut reading.notes);
    let judge = reading.problem.is_none().then(|| Judge::of(workdir, &state)).transpose()?;
    let rulings = judge.map(Rulings::by);
    let ruled = |rulings: &Rulings| Gate::ALL.map(|gate| (gate, rulings.on(gate).clone()));
    let gates = rulings.iter().flat_map(ruled).collect();
    let next = match rulings {
        _ if reading.is_copy => Step::Init.into(),
        None => Step::Recover.into(),
        Some(rulings) => next_by(&rulings, &reading.journal, Some(&mut notes))?,
    };
    Ok(Standing { id: state.id.clone(), state, problem: reading.problem, gates, next, notes })
}

/// What [`status`] would advise, from the `state` in which this process has just left the analysis.
pub fn next_step(workdir: &Workdir, state: &State) -> Result<Next> {
    next_by(&Rulings::by(Judge::of(workdir, state)?), &workdir.last_written(), None)
}

/// With no `notes` it does not look for changes that would only be told of.
fn next_by(gates: &Rulings, journal: &Journal, notes: Option<&mut Vec<String>>) -> Result<Next> {
    let Judge { workdir, state, .. } = gates.judge;
    let (is_told, mut untold) = (notes.is_some(), Vec::new());
    let notes = notes.unwrap_or(&mut untold);
    let joined = workdir.conflict_is_joined_in(journal)?;
    Ok(match state.lock() {
        _ if joined == Some(true) => {
            notes.push("the journal has the events of both sides of git's conflict; add it, and go on as `git status` says".into());
            suggested(format!("git add {ANALYSIS}"))
        }
        _ if joined == Some(false) => {
            notes.push("git could not merge two journals; `dda recover` joins them, and then `git add .analysis` ends the conflict".into());
            Step::Recover.into()
        }
        _ if !workdir.git_is_at_rest() => {
            notes.push("git is in the middle of a merge, rebase or the like, and dda commits nothing until that ends".into());
            suggested("git status")
        }
        _ if state.abandoned.is_some() => suggested("dda log"),
        _ if state.archived.is_some() => {
            past(gates, &[Gate::G8], Step::Suggested(export_command(workdir, state)))
        }
        None => past(gates, &Gate::BEFORE_THE_LOCK, Step::Lock),
        Some(lock) => {
            if is_told {
                notes.extend(changes_since_lock(workdir, state)?);
            }
            next_once_locked(gates, lock)?
        }
    })
}

/// A bundle holds the data, so its place is beside the repository and not in it.
fn export_command(workdir: &Workdir, state: &State) -> String {
    let file = workdir.repository().with_file_name(format!("analysis-{:.8}.zip", state.id));
    format!("dda export {}", shell_word(&file.to_string_lossy()))
}

/// The step that gets past the first of `wanted` that fails, or else `then`. What needs no person
/// comes first, since it could make their approval stale.
fn past(gates: &Rulings, wanted: &[Gate], then: Step) -> Next {
    let error_of = |gate: &Gate| gates.on(*gate).as_ref().err();
    let mut early = wanted.iter().filter(|gate| **gate <= Gate::G3).filter_map(error_of);
    let urgent = early.find(|error| error.kind != ErrorKind::Waiting);
    let Some(error) = urgent.or_else(|| wanted.iter().find_map(error_of)) else {
        return then.into();
    };
    let first =
        (!error.needs_only_its_step()).then(|| format!("{}: {}", error.cause, error.remedy));
    Next { first, step: error.step.clone().unwrap_or(then), past: Some(error.clone()) }
}

fn next_once_locked(gates: &Rulings, lock: &Lock) -> Result<Next> {
    let Judge { workdir, state, .. } = gates.judge;
    if !workdir.has_file(SPEC) || !workdir.has_file(CONFIG) {
        return Ok(Step::Recover.into());
    }
    if require_unchanged(workdir, lock).is_err() {
        return Ok(past(gates, &Gate::BEFORE_THE_LOCK, Step::Amend));
    }
    if gates.on(Gate::G4).is_err() {
        return Ok(past(gates, &[Gate::G4], Step::Lock));
    }
    let Some(snapshot) = lock.snapshot else {
        let pending = lock.event.pending.join(", ");
        let first = format!("put the files of {pending} where the config names them");
        return Ok(Next { first: Some(first), ..Step::Snapshot.into() });
    };
    let lacking = recover::unstored(workdir, state, snapshot)?;
    let lacking = lacking
        .iter()
        .map(|one| format!("`{}` needs {}", one.alias, recover::needed(workdir, one)));
    if let Some(first) = lacking.reduce(|one, other| format!("{one}; {other}")) {
        return Ok(Next { first: Some(first), ..Step::Recover.into() });
    }
    if gates.on(Gate::G5).is_err() {
        let next = past(gates, &[Gate::G5], Step::Profile);
        let unwritten = || to_write(&gates.judge).filter(|_| !state.has_looked());
        return Ok(Next { first: next.first.or_else(unwritten), ..next });
    }
    if let Some(edited) = advice::edited_variants(workdir, state).into_iter().next() {
        return Ok(suggested(edited.command));
    }

    let waiting = gates.judge.still_to_run();
    for id in lock.event.summary.variants.iter().map(|planned| state.holder_of(planned)) {
        let failed = state
            .primary_runs(id, snapshot)
            .next()
            .filter(|run| run.result().is_some_and(|end| end.status == Status::Failed));
        if let Some(command) = failed
            .filter(|_| !waiting.contains(&id))
            .and_then(|run| advice::once_repaired(state, run))
        {
            return Ok(Next {
                first: Some(format!("fix the code of `{id}`, which failed")),
                ..suggested(command)
            });
        }
    }
    let Some(&id) = waiting.first() else { return Ok(next_once_run(gates)) };
    if let Some(command) = state
        .primary_runs(id, snapshot)
        .next()
        .and_then(|run| advice::with_higher_limit(state, run))
    {
        return Ok(suggested(command));
    }
    if let Some(run) = state.primary_runs(id, snapshot).next().filter(|run| run.is_held)
        && let Some(stop) =
            run.end.iter().flat_map(|end| &end.stop).find(|it| it.cause == dda_core::Cause::Refused)
    {
        let first = format!("settle with the custodian why `{id}` gave no result ({stop})");
        return Ok(Next { first: Some(first), ..suggested(Step::RunPlanned.to_string()) });
    }
    let step = if state.planned_run_is_exploratory(id, lock, snapshot) {
        Step::Suggested(format!("{} --why REASON", Step::RunPlanned))
    } else {
        Step::RunPlanned
    };
    let awaited =
        || (!state.awaited().is_empty()).then(|| "wait for the custodian's release".into());
    Ok(Next { first: to_write(&gates.judge).or_else(awaited), ..step.into() })
}

/// All are written before the first look: one that comes later could not be labelled `locked`.
fn to_write(judge: &Judge) -> Option<String> {
    let Judge { workdir, state, .. } = *judge;
    let lacks_a_file = |id: &&str| file_to_run(workdir, state, id) == Ok(None);
    judge.still_to_run().iter().copied().find(lacks_a_file).map(|id| match state.frozen(id) {
        Some(frozen) if recover::restores(&frozen.path) => {
            format!("put back {}, which `dda recover` can do", frozen.path)
        }
        Some(frozen) => format!("put back {}, the file of `{id}`", frozen.path),
        None => format!("write {VARIANTS}/{id}.sql, or the same as .py or .rs, and rehearse it"),
    })
}

/// A review reads the draft and the archive is final, so the analyst's own words come before both.
fn next_once_run(gates: &Rulings) -> Next {
    let Judge { workdir, state, .. } = gates.judge;
    let next = past(gates, &Gate::ALL, Step::Archive);
    let is_unwritten = || gates.judge.written_draft() == Ok(None);
    let reminder = match next.step {
        Step::Archive if is_unwritten() => format!(
            "put {DRAFT} in your own words, and run `dda report`, unless dda's draft says it all"
        ),
        Step::Report if state.witnesses.is_empty() && has_witnesses(workdir) => {
            "run `dda witness`, so that the report can name the witness".into()
        }
        Step::AskReviewers(_) | Step::ReadPacket(_)
            if gates.on(Gate::G3).is_ok() && is_unwritten() =>
        {
            format!("write {DRAFT}, which `dda report` drafts; a change to it takes another review")
        }
        _ => return next,
    };
    let first = next.first.map_or(reminder.clone(), |first| format!("{reminder}. Then: {first}"));
    Next { first: Some(first), ..next }
}

fn has_witnesses(workdir: &Workdir) -> bool {
    read_config(workdir).is_ok_and(|config| config.witnesses != Witnesses::default())
}
