//! The wheels of the spec's `packages`.

use dda_core::{Result, Wheel};
use dda_evidence::Workdir;
use dda_record::plan::Plan;
use dda_record::state::State;
use dda_verify::python;

use crate::files::rounds;

/// Gets the wheels of some requirements.
pub type Fetch<'a> = &'a dyn Fn(&[String]) -> Result<Vec<Wheel>>;

fn of_the_last_round(
    workdir: &Workdir,
    (plan, state): (&Plan, &State),
) -> Result<Option<Vec<Wheel>>> {
    let Some(lock) = rounds::last_lock(workdir, state)? else { return Ok(None) };
    let is_same = Plan::of(&lock, workdir)?.spec.packages == plan.spec.packages;
    is_same.then(|| python::wheels(&lock, workdir)).transpose()
}

/// Those that the lock in force pinned, unless the list has changed since.
pub fn of(workdir: &Workdir, (plan, state): (&Plan, &State), fetch: Fetch) -> Result<Vec<Wheel>> {
    match state.lock() {
        _ if plan.spec.packages.is_empty() => Ok(Vec::new()),
        Some(lock) if Plan::of(lock, workdir)?.spec.packages == plan.spec.packages => {
            python::wheels(lock, workdir)
        }
        None if let Some(wheels) = of_the_last_round(workdir, (plan, state))? => Ok(wheels),
        _ => fetch(&plan.spec.packages).and_then(|wheels| python::unpack(&wheels).map(|_| wheels)),
    }
}
