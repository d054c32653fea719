//! Where an analysis stands, and the one command to run next.

use dda_core::{Error, Result, Status};
use dda_evidence::{CONFIG, SPEC, Workdir};

use crate::plan::{Plan, require_unchanged};
use crate::state::{Lock, State};
use crate::variant::{FOLDER, Variant};
use crate::{Notes, advice, lock, sources};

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
        (None, _) if workdir.journal_is_in_conflict()? => {
            notes.push("git could not merge two journals; `dda recover` joins them, and then `git add .analysis` ends the conflict".into());
            (None, "dda recover".into())
        }
        (None, None) => {
            let unready = Plan::read(workdir).and_then(|plan| plan.require_lockable()).err();
            (unready.map(|error| format!("{}: {}", error.cause, error.remedy)), "dda lock".into())
        }
        (None, Some(lock)) => {
            notes.extend(changes_since_lock(workdir, &state)?);
            next_once_locked(workdir, &state, lock)?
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

/// How the plan, the code and the live data differ from what is recorded. None changes a run.
pub(crate) fn changes_since_lock(workdir: &Workdir, state: &State) -> Result<Notes> {
    let Some(lock) = state.lock() else { return Ok(Notes::new()) };
    let mut changes =
        sources::drift(workdir, &Plan::of(lock, workdir)?, &lock::bound(workdir, lock)?);
    changes.extend(require_unchanged(workdir, lock).err().map(|error| error.cause));
    changes.extend(advice::edited_variants(workdir, state).iter().map(ToString::to_string));
    Ok(changes)
}

fn next_once_locked(
    workdir: &Workdir,
    state: &State,
    lock: &Lock,
) -> Result<(Option<String>, String)> {
    if workdir.read_file(SPEC)?.is_none() || workdir.read_file(CONFIG)?.is_none() {
        return Ok((None, "dda recover".into()));
    }
    if require_unchanged(workdir, lock).is_err() {
        return Ok((None, "dda lock --amend REASON".into()));
    }
    let put_files = |aliases: &[String]| {
        Some(format!("put the files of {} where the config names them", aliases.join(", ")))
    };
    let Some(snapshot) = lock.snapshot else {
        return Ok((put_files(&lock.event.pending), "dda snapshot".into()));
    };
    let lacking = lock::bound(workdir, lock)?
        .sources
        .into_iter()
        .filter(|(_, source)| !sources::is_stored(workdir, source));
    let lacking: Vec<_> = lacking.map(|(alias, _)| alias).collect();
    if !lacking.is_empty() {
        return Ok((put_files(&lacking), "dda recover".into()));
    }
    let profiled = state
        .profiles
        .iter()
        .any(|profile| profile.start.lock == lock.event.lock && profile.result().is_some());
    if !profiled && !Plan::of(lock, workdir)?.spec.expect.is_empty() {
        return Ok((None, "dda profile".into()));
    }
    if let Some(edited) = advice::edited_variants(workdir, state).into_iter().next() {
        return Ok((None, edited.command));
    }

    let waiting = state.still_to_run();
    for id in lock.event.summary.variants.iter().map(|planned| state.holder_of(planned)) {
        let failed = state
            .plain_runs(id, snapshot)
            .next()
            .filter(|run| run.result().is_some_and(|end| end.status == Status::Failed));
        if let Some(command) = failed
            .filter(|_| !waiting.contains(&id))
            .and_then(|run| advice::once_repaired(state, run))
        {
            return Ok((Some(format!("fix the code of `{id}`, which failed")), command));
        }
    }
    let Some(&id) = waiting.first() else { return Ok((None, "dda verify".into())) };
    if let Some(command) =
        state.plain_runs(id, snapshot).next().and_then(|run| advice::with_higher_limit(state, run))
    {
        return Ok((None, command));
    }
    let file = Variant::planned_file(workdir, id).ok().flatten();
    let name = file
        .as_ref()
        .and_then(|file| file.file_name())
        .map_or(format!("{id}.rs"), |name| name.to_string_lossy().into());
    let path = state.frozen(id).map_or(format!("{FOLDER}/{name}"), |frozen| frozen.path.clone());
    let first = (!workdir.root().join(&path).exists())
        .then(|| format!("write {path}, or the same as .sql or .py"));
    let why =
        if state.planned_run_is_exploratory(id, lock, snapshot) { " --why REASON" } else { "" };
    Ok((first, advice::command(id, &path, &Default::default(), None, &[]) + why))
}
