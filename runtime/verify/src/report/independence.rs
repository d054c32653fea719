//! Finding the figures and outputs that do not depend on the data.

use std::collections::BTreeSet;
use std::sync::Arc;

use dda_core::{Host, Result, Status};
use dda_record::figures::{self, all_figures};
use dda_record::report::SameOnSynthetic;
use dda_record::state::State;
use dda_report::facts::NOT_TRIED;
use rayon::prelude::*;

use crate::replay::Replayer;
use crate::stores::Stores;

/// Makes each of `runs` again on synthetic data, and lists what comes out the same.
pub fn same_on_synthetic(
    (host, stores): (&Host, &Arc<Stores>),
    state: &State,
    (runs, renderer): (&BTreeSet<String>, u32),
) -> Result<SameOnSynthetic> {
    host.progress.doing("trying the cited runs on the synthetic data");
    let replayer = Replayer::new(host, state, Arc::clone(stores));
    let found = runs.par_iter().map(|id| {
        let run = state.find_run(id)?;
        let Some(end) = run.result() else {
            return Ok((id.clone(), BTreeSet::new()));
        };
        let played = replayer.on_synthetic(&run.start, end.fuel)?;
        let played = played.filter(|played| played.end.status == Status::Completed);
        let Some(played) = played else {
            // What a cell prints may have been typed, and its reader has to know that nothing tested that.
            let has_cells = end.summaries.iter().flatten().any(|name| name.starts_with("cells/"));
            return Ok((id.clone(), has_cells.then(|| NOT_TRIED.into()).into_iter().collect()));
        };
        let made_up = played.parsed_figures();
        // The first renderer flagged only figures.
        let outputs = end.outputs.iter().filter(|(name, digest)| {
            renderer > 1 && *name != figures::FILE && played.end.outputs.get(*name) == Some(digest)
        });
        let outputs = outputs.map(|(name, _)| format!("/{name}"));
        let same = all_figures(&**stores, end)?
            .into_iter()
            .filter(|(name, value)| made_up.get(name) == Some(value));
        Ok((id.clone(), same.map(|(name, _)| name).chain(outputs).collect()))
    });
    let mut found = found.collect::<Result<SameOnSynthetic>>()?;
    found.retain(|_, same| !same.is_empty());
    Ok(found)
}
