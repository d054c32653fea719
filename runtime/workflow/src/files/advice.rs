//! The commands that dda suggests.

use std::fmt;

use dda_core::text::shell_word;
use dda_core::{Cause, Limits, Remedy, Result, Step};
use dda_evidence::Workdir;
use dda_record::event::Params;
use dda_record::plan::Plan;
use dda_record::state::{Run, State};

use crate::files::plan::require_unchanged;
use crate::files::sources;
use crate::files::variant::{planned_code, read_variant};

pub fn command(
    id: &str,
    path: &str,
    params: &Params,
    supersedes: Option<&str>,
    needs: &[String],
) -> String {
    let params = params.iter().map(|(name, value)| {
        let plain =
            value.as_str().filter(|text| serde_json::from_str::<serde_json::Value>(text).is_err());
        ("param", format!("{name}={}", plain.map_or_else(|| value.to_string(), str::to_owned)))
    });
    let flags = params
        .chain(supersedes.map(|planned| ("supersedes", planned.into())))
        .chain(needs.iter().map(|needed| ("needs", needed.clone())));
    let flags: String =
        flags.map(|(flag, value)| format!(" --{flag} {}", shell_word(&value))).collect();
    format!("dda run --variant {} {}{flags}", shell_word(id), shell_word(path))
}

/// The command that runs changed code in the place of the frozen variant `id`.
fn successor(state: &State, id: &str, path: &str, params: &Params) -> String {
    let role = state.role_of(id);
    let planned = state.lock().is_some_and(|lock| {
        lock.event.summary.variants.iter().any(|planned| planned == role)
            && (params.is_empty() || lock.has_cell(role, params))
    });
    let params = if planned { &Params::new() } else { params };
    command(&state.unused_id(id), path, params, planned.then_some(role), &[]) + " --why REASON"
}

pub fn under_a_new_id(state: &State, id: &str, path: &str, params: &Params) -> Remedy {
    Step::Suggested(successor(state, id, path, params))
        .amid("run the changed code under a new id: ", "")
}

/// A variant in a planned role whose file is no longer what was frozen.
pub struct Edited {
    variant: String,
    file: String,
    pub command: String,
}

impl fmt::Display for Edited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { variant, file, command } = self;
        write!(
            f,
            "{file} has changed since `{variant}` was frozen, and the change has not been run; `{command}` runs it"
        )
    }
}

pub fn edited_variants(workdir: &Workdir, state: &State) -> Vec<Edited> {
    let planned = state.lock().into_iter().flat_map(|lock| &lock.event.summary.variants);
    let edited = planned.map(|planned| state.holder_of(planned)).filter_map(|id| {
        let frozen = state.frozen(id)?;
        let mut variant = read_variant(workdir, &workdir.root().join(&frozen.path)).ok()?;
        let now = variant.freeze(id).files;
        let file = variant.compare_with(frozen)?;
        let was_run = state.freezes.values().flatten().any(|freeze| freeze.files == now);
        let command = successor(state, id, &frozen.path, &Params::new());
        (!was_run).then(|| Edited { variant: id.into(), file, command })
    });
    edited.collect()
}

/// The planned variants whose edit would cost them their label, while it can still be undone.
pub fn edited_since_the_profile(workdir: &Workdir, state: &State) -> Vec<String> {
    let Some(lock) = state.lock().filter(|_| !state.profiles.is_empty()) else { return Vec::new() };
    let code = planned_code(workdir, state, &lock.event.summary.variants).unwrap_or_default();
    let late = code
        .iter()
        .filter(|(id, variant)| !state.code_order.came_first(id, variant.freeze(id).source()));
    let said = late.map(|(id, _)| {
        format!("the code of `{id}` was written or changed after the profile, so its numbers will be labelled `post-data-code`")
    });
    said.collect()
}

/// The command that makes `run` again, as it was.
pub fn same_again(state: &State, run: &Run) -> Option<String> {
    let start = &run.start;
    if run.is_profile() {
        return Some("dda profile".into());
    }
    let planned =
        state.lock_named(start.lock)?.event.summary.needs_of(state.role_of(&start.variant));
    let needs: Vec<_> =
        start.needs.keys().filter(|needed| !planned.contains(needed)).cloned().collect();
    let why =
        start.why.as_ref().map(|why| format!(" --why {}", shell_word(why))).unwrap_or_default();
    Some(command(&start.variant, &state.freeze_of(start)?.path, &start.params, None, &needs) + &why)
}

pub fn with_higher_limit(state: &State, run: &Run) -> Option<String> {
    let cause = run.end.as_ref()?.stop.as_ref()?.cause;
    let (name, value) = cause.limit(&run.start.limits)?;
    let ceiling = if cause == Cause::Memory { Limits::MAX_MEMORY_MB } else { u64::MAX };
    let higher = value.max(1).saturating_mul(10).min(ceiling);
    (higher > value).then_some(format!("{} --limit {name}={higher}", same_again(state, run)?))
}

/// The command that runs the repaired code of a run that failed by its own doing.
pub fn once_repaired(state: &State, run: &Run) -> Option<String> {
    let start = &run.start;
    Some(successor(state, &start.variant, &state.freeze_of(start)?.path, &start.params))
}

/// What to do about a run that did not complete.
pub fn remedy_for(state: &State, run: &Run) -> Option<String> {
    let cause = run.end.as_ref()?.stop.as_ref()?.cause;
    if run.is_held && (cause == Cause::Refused || cause.limit(&run.start.limits).is_some()) {
        let other = once_repaired(state, run).filter(|_| !run.is_profile());
        let other =
            other.map(|it| format!("; or change the code, and run it under a new id: `{it}`"));
        let again = same_again(state, run)?;
        return Some(format!(
            "settle that with the custodian, and run `{again}`{}",
            other.unwrap_or_default()
        ));
    }
    if let Some(command) = with_higher_limit(state, run) {
        return Some(format!(
            "raise the limit for one run, which keeps its label: `{command}`; or set `limits` in the spec"
        ));
    }
    if run.is_profile() || matches!(cause, Cause::Interrupt | Cause::Kill | Cause::Host) {
        return Some(format!("run it again: `{}`", same_again(state, run)?));
    }
    let fix = if cause == Cause::Memory {
        "4 GiB is all that a guest can address, so hold less in memory"
    } else {
        "fix the code, try it with `dda rehearse`"
    };
    Some(format!("{fix}, and run it under a new id: `{}`", once_repaired(state, run)?))
}

/// How the plan, the code and the live data differ from what is recorded. None changes a run.
pub(crate) fn changes_since_lock(workdir: &Workdir, state: &State) -> Result<Vec<String>> {
    let Some(lock) = state.lock() else { return Ok(Vec::new()) };
    let mut changes = sources::drift(
        workdir,
        &Plan::of(lock, workdir)?,
        &dda_record::sources::bound(workdir, lock)?,
    );
    changes.extend(require_unchanged(workdir, lock).err().map(|error| error.cause));
    changes.extend(edited_variants(workdir, state).iter().map(ToString::to_string));
    changes.extend(edited_since_the_profile(workdir, state));
    Ok(changes)
}
