//! A look at data that a custodian holds. Its start is journaled here, and its end comes as a receipt.

use std::collections::HashMap;
use std::sync::Arc;

use dda_core::text::count;
use dda_core::{Hashed, Result};
use dda_evidence::random_id;
use dda_record::event::{Event, Params, Start};

use crate::files::custodian::{awaiting, collect};
use crate::files::outputs::{figures_at_hand, output};
use crate::files::session::Session;
use crate::run::launch::Ran;

type Brought<'a> = (Event, Vec<&'a Hashed>);

/// Journals `events` and a start like `common` for each cell, unless that is awaited already, and
/// fetches what is released.
///
/// # Errors
/// `Waiting` until all of them are.
pub fn at_the_custodian<'a>(
    mut session: Session,
    mut events: Vec<Brought<'a>>,
    (common, cells, event_of): (Start, Vec<Params>, impl Fn(Start) -> Brought<'a>),
) -> Result<Vec<Ran>> {
    let workdir = session.workdir;
    let is_alike = |it: &&Start| {
        (&it.variant, it.source, it.snapshot, &it.needs)
            == (&common.variant, common.source, common.snapshot, &common.needs)
    };
    let awaited = session.state.looks().filter(|run| run.end.is_none()).map(|run| &run.start);
    let awaited: HashMap<_, _> = awaited.filter(is_alike).map(|it| (&it.params, &it.run)).collect();
    let mut ids = Vec::new();
    for params in cells {
        match awaited.get(&params) {
            Some(id) => ids.push(String::clone(id)),
            None => {
                let start = Start { run: random_id::<6>()?, params, ..common.clone() };
                ids.push(start.run.clone());
                events.push(event_of(start));
            }
        }
    }
    session.record_all(&events)?;
    drop(session);

    let state = Arc::new(collect(workdir)?);
    let runs = ids.iter().map(|id| state.find_run(id)).collect::<Result<Vec<_>>>()?;
    let ended = Vec::from_iter(runs.iter().filter_map(|run| Some((*run, run.end.as_ref()?))));
    if let Some(open) = runs.iter().find(|run| run.end.is_none()) {
        let name = format!("run {} of `{}`", open.start.run, open.start.variant);
        return Err(awaiting(match runs.len() - ended.len() - 1 {
            0 => name,
            more => format!("{name}, with {},", count(more, "more cell")),
        }));
    }
    let ran = ended.into_iter().map(|(run, end)| {
        Ok(Ran {
            run: run.clone(),
            state: Arc::clone(&state),
            figures: figures_at_hand(workdir, end)?,
            stdout: output(workdir, end.stdout)?,
            stderr: output(workdir, end.stderr)?,
            host_error: None,
        })
    });
    ran.collect()
}
