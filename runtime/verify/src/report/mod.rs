//! Rendering a recorded report again.

mod code;
pub mod facts;
mod first;
mod history;
pub mod independence;
mod luck;
pub mod rounds;
pub mod ruling;

use dda_core::{ChunkSource, Digest, Error, Hashed, Host, Result, RunLabel, Step};
use dda_record::chain::forged;
use dda_record::journal::Journal;
use dda_record::layout::REPORTS;
use dda_record::report::Reported;
use dda_record::state::State;
use dda_report::{Cited, Facts, RENDERER, Report};

use crate::compare::{Findings, Mismatch};
use crate::stores::Stores;
use independence::same_on_synthetic;

/// The runs that a report cites.
pub struct Citing {
    /// In the order that they were made.
    pub runs: Vec<CitedRun>,
    /// An earlier renderer wrote the report.
    pub is_older: bool,
}

/// A run that the report rests on.
#[derive(serde::Serialize)]
pub struct CitedRun {
    /// Its id.
    pub run: String,
    /// The id of what was run.
    pub variant: String,
    /// As the record gives it today.
    pub label: RunLabel,
    /// As the report shows it.
    pub reported_as: RunLabel,
}

/// A report's draft and facts, as they were at its head.
pub struct Again<'a> {
    reported: &'a Reported,
    draft: String,
    /// The facts.
    pub facts: Facts,
}

impl<'a> Again<'a> {
    /// For the renderer that `reported` names. Without `draft` it fetches the recorded one.
    pub fn of(
        objects: &dyn ChunkSource,
        journal: &Journal,
        reported: &'a Reported,
        draft: Option<Hashed>,
    ) -> Result<Self> {
        Self::for_renderer(objects, journal, (reported, reported.renderer), draft)
    }

    fn for_renderer(
        objects: &dyn ChunkSource,
        journal: &Journal,
        (reported, renderer): (&'a Reported, u32),
        draft: Option<Hashed>,
    ) -> Result<Self> {
        if !(1..=RENDERER).contains(&renderer) {
            return Err(Error::input(
                format!("the report needs version {renderer} of the renderer"),
                "install a newer dda",
            ));
        }
        let then = journal
            .up_to(reported.head)
            .ok_or_else(|| forged("the report is of another record".into()))?;
        let draft = draft.map_or_else(|| objects.fetch(reported.draft), Ok)?;
        Ok(Self {
            reported,
            draft: String::from_utf8_lossy(draft.bytes()).into(),
            facts: facts::of(
                objects,
                &then,
                renderer,
                &reported.drift,
                &reported.same_on_synthetic,
            )?,
        })
    }

    /// The runs and outputs that it rests on.
    pub fn cited(&self) -> Result<Cited> {
        dda_report::cited(&self.draft, &self.facts)
    }

    /// The same draft at the same head, for today's renderer.
    pub(crate) fn as_of_today(&self, objects: &dyn ChunkSource, journal: &Journal) -> Result<Self> {
        Self::for_renderer(objects, journal, (self.reported, RENDERER), None)
    }

    /// From the record as it is now, and not from the report's own words.
    pub fn citing(&self, state: &State) -> Result<Citing> {
        let cited = self.cited()?.runs;
        let runs = self.facts.runs.iter().filter(|told| cited.contains(&told.id)).map(|told| {
            let label = state.run_label(state.find_run(&told.id)?);
            Ok(CitedRun {
                run: told.id.clone(),
                variant: told.variant.clone(),
                label,
                reported_as: told.label,
            })
        });
        let is_older = self.reported.renderer != RENDERER;
        Ok(Citing { runs: runs.collect::<Result<_>>()?, is_older })
    }

    /// Its files; `stores` has to hold the cited outputs.
    pub fn render(&self, stores: &Stores) -> Result<Report> {
        dda_report::render(&self.draft, &self.facts, stores)
    }

    /// With the rules weighed anew: a clone or a bundle has withheld figures only after a replay.
    pub(crate) fn with_replayed(mut self, journal: &Journal, stores: &Stores) -> Result<Self> {
        let may_differ =
            self.facts.ruling.is_some() && self.facts.runs.iter().any(|run| run.withheld.is_some());
        if let Some(then) = journal.up_to(self.reported.head).filter(|_| may_differ) {
            self.facts.ruling = ruling::ruling(stores, &State::fold(&then)?)?;
        }
        Ok(self)
    }

    /// How the record of the report differs from what is rendered now.
    pub fn compare(
        &self,
        (host, stores): (&Host, &std::sync::Arc<Stores>),
        state: &State,
        found: &mut Findings,
    ) -> Result<()> {
        let Reported { files, synthetic, same_on_synthetic: recorded, .. } = self.reported;
        let flagged = same_on_synthetic(
            (host, stores),
            state,
            (&self.cited()?.runs, self.reported.renderer),
        )?;
        let what = "the figures that do not depend on the data";
        if flagged != *recorded && !host.kernel.counts_fuel() {
            let cause = format!(
                "{what} come out otherwise here, where no fuel ends a run on synthetic data"
            );
            found.leave(&[], cause, Step::Verify.amid("check it with ", "").words);
        } else if flagged != *recorded && *synthetic == dda_snapshot::SYNTHETIC_RULES {
            let [was, now] = [recorded, &flagged].map(|flags| format!("{flags:?}"));
            found.mismatches.push(Mismatch::of_report(what.into(), was, now));
        } else if flagged != *recorded {
            found.leave(
                &[],
                format!("the report found {what} on other synthetic data than this dda's, which flags others"),
                "verify with the dda that made the report",
            );
        }
        let rendered = self.render(stores)?.files;
        for name in files.keys().chain(rendered.keys().filter(|name| !files.contains_key(*name))) {
            let digests =
                [files.get(name).copied(), rendered.get(name).map(|bytes| Digest::of(bytes))];
            if digests[0] != digests[1] {
                let [was, now] =
                    digests.map(|digest| digest.map_or("none".into(), |digest| digest.to_string()));
                found.mismatches.push(Mismatch::of_report(format!("{REPORTS}/{name}"), was, now));
            }
        }
        Ok(())
    }
}
