//! The wheels of the spec's `packages`.

use dda_core::{Result, Wheel};
use dda_evidence::Workdir;
use dda_record::plan::Plan;
use dda_record::state::State;
use dda_verify::python;

/// Gets the wheels of some requirements.
pub type Fetch<'a> = &'a dyn Fn(&[String]) -> Result<Vec<Wheel>>;

/// Those that the lock in force pinned, unless the list has changed since.
pub fn of(workdir: &Workdir, (plan, state): (&Plan, &State), fetch: Fetch) -> Result<Vec<Wheel>> {
    match state.lock() {
        _ if plan.spec.packages.is_empty() => Ok(Vec::new()),
        Some(lock) if Plan::of(lock, workdir)?.spec.packages == plan.spec.packages => {
            python::wheels(lock, workdir)
        }
        _ => fetch(&plan.spec.packages).and_then(|wheels| python::unpack(&wheels).map(|_| wheels)),
    }
}
