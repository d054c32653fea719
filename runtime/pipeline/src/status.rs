//! Where an analysis stands, and the one command to run next.

use dda_core::text::shell_word;
use dda_core::{Cause, Error, Limits, Result};
use dda_evidence::{CONFIG, SPEC, Workdir};

use crate::labels::{Attempt, RunLabel};
use crate::plan::{Plan, require_unchanged};
use crate::run::{run_command, still_to_run};
use crate::state::{Run, State};
use crate::variant::{FOLDER, Variant};
use crate::{Notes, lock, sources};

pub struct Standing {
    pub id: String,
    pub state: State,
    /// What is wrong with the evidence. `state` is then that of the fullest copy.
    pub problem: Option<Error>,
    /// What has to be done by hand before `next`.
    pub first: Option<String>,
    pub next: String,
}

pub fn status(workdir: &Workdir, notes: &mut Notes) -> Result<Standing> {
    let mut reading = workdir.read()?;
    let state = State::fold(&reading.journal)?;
    notes.append(&mut reading.notes);
    let (first, next) = match (&reading.problem, state.lock()) {
        _ if reading.is_copy => (None, "dda init".into()),
        (Some(_), _) => (None, "dda recover".into()),
        (None, None) => {
            let unready = Plan::read(workdir).and_then(|plan| plan.require_lockable()).err();
            (unready.map(|error| format!("{}: {}", error.cause, error.remedy)), "dda lock".into())
        }
        (None, Some(_)) => {
            notes.extend(changes_since_lock(workdir, &state)?);
            next_once_locked(workdir, &state)?
        }
    };
    Ok(Standing {
        id: reading.journal.id().unwrap_or_default(),
        state,
        problem: reading.problem,
        first,
        next,
    })
}

/// How the plan and the live data differ from the lock in force. Neither changes a recorded run.
pub(crate) fn changes_since_lock(workdir: &Workdir, state: &State) -> Result<Notes> {
    let Some(lock) = state.lock() else { return Ok(Notes::new()) };
    let mut changes =
        sources::drift(workdir, &Plan::of(lock, workdir)?, &lock::bound(workdir, lock)?);
    changes.extend(require_unchanged(workdir, lock).err().map(|error| error.cause));
    Ok(changes)
}

fn next_once_locked(workdir: &Workdir, state: &State) -> Result<(Option<String>, String)> {
    let lock = state.require_lock()?;
    if workdir.read_file(SPEC)?.is_none() || workdir.read_file(CONFIG)?.is_none() {
        return Ok((None, "dda recover".into()));
    }
    if require_unchanged(workdir, lock).is_err() {
        return Ok((None, "dda lock --amend REASON".into()));
    }
    let Some(snapshot) = lock.snapshot else {
        return Ok((
            Some(format!(
                "put the files of {} where the config names them",
                lock.event.pending.join(", ")
            )),
            "dda snapshot".into(),
        ));
    };
    let Some(id) = still_to_run(state).next() else { return Ok((None, "dda verify".into())) };

    let last =
        state.runs.iter().rfind(|run| run.start.variant == *id && run.start.params.is_empty());
    if let Some(command) = last.and_then(|run| with_higher_limit(state, run)) {
        return Ok((None, command));
    }
    let file = Variant::planned_file(workdir, id).ok().flatten();
    let name = file
        .as_ref()
        .and_then(|file| file.file_name())
        .map_or(format!("{id}.rs"), |name| name.to_string_lossy().into());
    let path = state.frozen(id).map_or(format!("{FOLDER}/{name}"), |frozen| frozen.path.clone());
    let params = Default::default();
    let exploratory = state
        .label(&Attempt { variant: id, params: &params, lock: lock.event.lock, snapshot })
        .is_err();
    let first = (!workdir.root().join(&path).exists()).then(|| format!("write {path}"));
    Ok((first, run_command(id, &path, &params) + if exploratory { " --why REASON" } else { "" }))
}

/// The command that makes `run` again, as it was.
fn same_again(state: &State, run: &Run) -> Option<String> {
    let start = &run.start;
    let why = start.why.as_ref().filter(|_| state.run_label(run) == RunLabel::Exploratory);
    let why = why.map(|why| format!(" --why {}", shell_word(why))).unwrap_or_default();
    Some(run_command(&start.variant, &state.freeze_of(start)?.path, &start.params) + &why)
}

fn with_higher_limit(state: &State, run: &Run) -> Option<String> {
    let cause = run.end.as_ref()?.stop.as_ref()?.cause;
    let (name, value) = cause.limit(&run.start.limits)?;
    let ceiling = if cause == Cause::Memory { Limits::MAX_MEMORY_MB } else { u64::MAX };
    let higher = value.max(1).saturating_mul(10).min(ceiling);
    (higher > value).then_some(format!("{} --limit {name}={higher}", same_again(state, run)?))
}

/// What to do about a run that did not complete.
pub fn remedy_for(state: &State, run: &Run) -> Option<String> {
    if let Some(command) = with_higher_limit(state, run) {
        return Some(format!(
            "raise the limit for one run, which keeps its label: `{command}`; or set `limits` in the spec"
        ));
    }
    let cause = run.end.as_ref()?.stop.as_ref()?.cause;
    if matches!(cause, Cause::Interrupt | Cause::Kill | Cause::Host) {
        return Some(format!("run it again: `{}`", same_again(state, run)?));
    }
    let fix = if cause == Cause::Memory {
        "4 GiB is all that a guest can address, so hold less in memory"
    } else {
        "fix the code"
    };
    let command = run_command(
        &state.unused_id(&run.start.variant),
        &state.freeze_of(&run.start)?.path,
        &run.start.params,
    );
    Some(format!("{fix}, and run it under a new id: `{command} --why REASON`"))
}
