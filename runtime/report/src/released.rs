//! A withheld figure enters a report only where the answer cites it.

use std::borrow::Cow;

use dda_core::{ChunkSource, Error, Result};
use indexmap::IndexMap;
use serde_json::Value;

use crate::ledger::Ledger;
use crate::runs::Runs;
use crate::{Facts, draft};

/// The facts with the values of the withheld figures that `draft` cites, and of their bounds.
pub fn with_cited<'a>(
    draft: &str,
    facts: &'a Facts,
    outputs: &dyn ChunkSource,
) -> Result<Cow<'a, Facts>> {
    if facts.runs.iter().all(|run| run.withheld.is_none()) {
        return Ok(Cow::Borrowed(facts));
    }
    let runs = Runs::new(facts);
    let mut ledger = Ledger::new(&runs);
    draft::read(draft, &mut ledger, draft::Sight::default())?;
    let mut released = facts.clone();
    for run in &mut released.runs {
        let claims = ledger.claims.iter().filter(|claim| claim.run.id == run.id);
        let cited = claims.flat_map(|claim| &claim.figures).filter(|name| run.withholds(name));
        let cited: Vec<_> = cited
            .flat_map(|name| ["", "_ci_low", "_ci_high"].map(|bound| format!("{name}{bound}")))
            .collect();
        let Some(file) = run.withheld.filter(|_| !cited.is_empty()) else { continue };
        let all: IndexMap<String, Value> = serde_json::from_slice(outputs.fetch(file)?.bytes())
            .map_err(|_| {
                Error::altered(
                    format!("the figures of run {} cannot be read", run.id),
                    "run `dda verify`",
                )
            })?;
        run.figures.extend(all.into_iter().filter(|(name, _)| cited.contains(name)));
    }
    Ok(Cow::Owned(released))
}
