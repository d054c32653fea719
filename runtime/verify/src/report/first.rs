//! The facts as the first renderer had them. An old report is trusted only where every byte of it
//! can be made again: under any looser check, a forger would claim that renderer.

use dda_core::Result;
use dda_record::state::State;
use dda_report::Facts;

pub(crate) fn reword(facts: &mut Facts, state: &State) {
    facts.edits.clear();
    for (told, run) in facts.runs.iter_mut().zip(&state.runs) {
        told.label = state.label_in_format_1(run);
    }
}

/// Whether the code of the planned variants is what their files held at the lock and at the profile.
pub(crate) fn code_changes(state: &State) -> Result<Vec<String>> {
    let lock = state.locks.iter().rfind(|lock| !lock.after_look).unwrap_or(state.require_lock()?);
    let profile =
        state.profiles.first().map(|profile| ("the data was profiled", &profile.start.drafts));
    let moments = [("the lock", &lock.event.drafts)].into_iter().chain(profile);
    let sentences = moments.map(|(moment, drafts)| {
        let planned = state.lock().into_iter().flat_map(|lock| &lock.event.summary.variants);
        let changed = planned.filter(|id| {
            state
                .frozen(state.holder_of(id))
                .is_some_and(|frozen| drafts.get(*id) != Some(&frozen.source()))
        });
        match &changed.map(String::as_str).collect::<Vec<_>>()[..] {
            [] => format!("The code of the planned variants did not change after {moment}."),
            changed => {
                format!("The code of {} was written or changed after {moment}.", changed.join(", "))
            }
        }
    });
    Ok(sentences.collect())
}
