//! G8: whether the latest report is still what the record gives.

use dda_core::text::count;
use dda_core::{Digest, Error, Hashed, Host, Result, Tier};
use dda_evidence::{Journal, Workdir};
use dda_report::{Cited, Dossier, RENDERER, Report};

use super::independence::same_on_twin;
use super::{DRAFT, FOLDER, Reported, dossier};
use crate::Notes;
use crate::approval::{Kind, Subject};
use crate::compare::{Findings, Mismatch};
use crate::gates::Judge;
use crate::labels::RunLabel;
use crate::record::forged;
use crate::state::{Dated, State};
use crate::supply::Supply;

use crate::{lock, sources};

const AGAIN: &str = "run `dda report`";

/// The runs that a report cites.
pub struct Citing {
    pub runs: Vec<CitedRun>,
    /// An earlier renderer wrote the report.
    pub is_older: bool,
}

#[derive(serde::Serialize)]
pub struct CitedRun {
    pub run: String,
    pub variant: String,
    pub label: RunLabel,
    pub reported_as: RunLabel,
}

/// A report's draft and facts, as they were at its head.
pub(crate) struct Again<'a> {
    reported: &'a Reported,
    draft: String,
    pub dossier: Dossier,
}

impl<'a> Again<'a> {
    pub fn of(
        workdir: &Workdir,
        journal: &Journal,
        reported: &'a Reported,
        draft: Option<Hashed>,
    ) -> Result<Self> {
        Self::for_renderer(workdir, journal, (reported, reported.renderer), draft)
    }

    fn for_renderer(
        workdir: &Workdir,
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
        let draft = draft.map_or_else(|| workdir.object(reported.draft), Ok)?;
        Ok(Self {
            reported,
            draft: String::from_utf8_lossy(draft.bytes()).into(),
            dossier: dossier(workdir, &then, renderer, &reported.drift, &reported.same_on_twin)?,
        })
    }

    pub fn cited(&self) -> Result<Cited> {
        dda_report::cited(&self.draft, &self.dossier)
    }

    /// The same draft at the same head, for today's renderer.
    pub fn as_of_today(&self, workdir: &Workdir, journal: &Journal) -> Result<Self> {
        Self::for_renderer(workdir, journal, (self.reported, RENDERER), None)
    }

    /// From the record as it is now, and not from the report's own words.
    pub fn citing(&self, state: &State) -> Result<Citing> {
        let cited = self.cited()?.runs;
        let runs = self.dossier.runs.iter().filter(|told| cited.contains(&told.id)).map(|told| {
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

    pub fn render(&self, supply: &Supply) -> Result<Report> {
        dda_report::render(&self.draft, &self.dossier, supply)
    }

    /// With the rules weighed anew: a clone or a bundle has withheld figures only after a replay.
    pub fn with_replayed(
        mut self,
        workdir: &Workdir,
        journal: &Journal,
        supply: &Supply,
    ) -> Result<Self> {
        let may_differ = self.dossier.ruling.is_some()
            && self.dossier.runs.iter().any(|run| run.withheld.is_some());
        if let Some(then) = journal.up_to(self.reported.head).filter(|_| may_differ) {
            self.dossier.ruling = crate::rules::ruling(workdir, supply, &State::fold(&then)?)?;
        }
        Ok(self)
    }

    /// How the record of the report differs from what is rendered now.
    pub fn compare(
        &self,
        (workdir, host, supply): (&Workdir, &Host, &std::sync::Arc<Supply>),
        state: &State,
        found: &mut Findings,
    ) -> Result<()> {
        let Reported { files, twin, same_on_twin: recorded, .. } = self.reported;
        let flagged = same_on_twin(
            (workdir, host, supply),
            state,
            (&self.cited()?.runs, self.reported.renderer),
        )?;
        let what = "the figures that do not depend on the data";
        if flagged != *recorded && *twin == dda_snapshot::TWIN {
            let [was, now] = [recorded, &flagged].map(|flags| format!("{flags:?}"));
            found.mismatches.push(Mismatch::of_report(what.into(), was, now));
        } else if flagged != *recorded {
            found.leave(
                &[],
                format!("the report found {what} on other synthetic data than this dda's, which flags others"),
                "verify with the dda that made the report",
            );
        }
        let rendered = self.render(supply)?.files;
        for name in files.keys().chain(rendered.keys().filter(|name| !files.contains_key(*name))) {
            let digests =
                [files.get(name).copied(), rendered.get(name).map(|bytes| Digest::of(bytes))];
            if digests[0] != digests[1] {
                let [was, now] =
                    digests.map(|digest| digest.map_or("none".into(), |digest| digest.to_string()));
                found.mismatches.push(Mismatch::of_report(format!("{FOLDER}/{name}"), was, now));
            }
        }
        Ok(())
    }

    /// The files in the workdir that are not the ones that were reported.
    pub fn edits(
        &self,
        workdir: &Workdir,
        state: &State,
        notes: &mut Notes,
    ) -> Result<Vec<Mismatch>> {
        let mut edits = Vec::new();
        for (path, recorded, found) in self.reported.changed_files(workdir)? {
            match found {
                Some(found) if state.once_reported(found) => edits.push(Mismatch::of_report(
                    format!("{path}, which is of an earlier report; `dda report` replaces it"),
                    recorded,
                    found,
                )),
                Some(found) => edits.push(Mismatch::of_report(
                    format!("{path}, which was edited"),
                    recorded,
                    found,
                )),
                None => notes.push(format!("{path} is missing; `dda report` puts it back")),
            }
        }
        Ok(edits)
    }
}

impl Reported {
    /// Each file that is not as it was rendered, with its digest now if it is there.
    pub(crate) fn changed_files(
        &self,
        workdir: &Workdir,
    ) -> Result<Vec<(String, Digest, Option<Digest>)>> {
        let mut changed = Vec::new();
        for (path, recorded) in self.paths().zip(self.files.values()) {
            let found = workdir.read_path(&path)?.map(|bytes| Digest::of(&bytes));
            changed.extend((found != Some(*recorded)).then_some((path, *recorded, found)));
        }
        Ok(changed)
    }
}

impl State {
    /// A kill, or git, can leave the file of an earlier report in place. Nobody has edited that.
    fn once_reported(&self, file: Digest) -> bool {
        self.reports.iter().any(|report| report.event.files.values().any(|known| *known == file))
    }

    /// The latest report, unless something that it would have to tell has happened since.
    pub fn current_report(&self) -> Result<&Dated<Reported>> {
        let report =
            self.reports.last().ok_or_else(|| Error::refused("there is no report yet", AGAIN))?;
        match &self.last_change {
            Some((seq, what)) if self.report_covers.is_none_or(|covers| *seq > covers) => {
                Err(Error::refused(
                    format!(
                        "the report is stale: the record has a later `{what}`, in line {}",
                        seq + 1
                    ),
                    AGAIN,
                ))
            }
            _ => Ok(report),
        }
    }
}

impl Judge<'_> {
    fn report_of_the_draft(&self) -> Result<&Reported> {
        let reported = &self.state.current_report()?.event;
        if self.draft()?.is_none_or(|draft| draft.digest() != reported.draft) {
            let remedy = match self.state.archived {
                Some(_) => format!(
                    "the analysis is archived, so move that file away, and {AGAIN}, which puts it back"
                ),
                None => AGAIN.into(),
            };
            return Err(Error::refused(format!("{DRAFT} has changed since the report"), remedy));
        }
        Ok(reported)
    }

    /// The report, if it is current and its files are as they were rendered.
    pub(crate) fn intact_report(&self) -> Result<&Reported> {
        let reported = self.report_of_the_draft()?;
        match reported.changed_files(self.workdir)?.first() {
            None => Ok(reported),
            Some((path, _, None)) => Err(Error::refused(format!("{path} is missing"), AGAIN)),
            Some((path, _, Some(found))) if self.state.once_reported(*found) => {
                Err(Error::refused(format!("{path} is of an earlier report"), AGAIN))
            }
            Some((path, ..)) => Err(Error::refused(
                format!("{path} was edited, so its numbers trace to no run"),
                format!("make your changes in {DRAFT}, and {AGAIN}"),
            )),
        }
    }

    /// A new report would need a new approval, so one is made only when there is something to add.
    pub(super) fn report_to_keep(&self, journal: &Journal, drift: &[String]) -> Option<&Reported> {
        let reported = self.report_of_the_draft().ok()?;
        let is_signed =
            self.ledger.of_subject(&Subject::of(Kind::Report, reported.digest())).is_some();
        let mut since = journal.lines().iter().rev().take_while(|line| line.kind != "report");
        let has_news = since.any(|line| line.kind == "witness")
            || reported.drift != drift
            || reported.renderer != RENDERER;
        (is_signed || self.state.archived.is_some() || !has_news).then_some(reported)
    }

    /// At PUBLISH, the approval of `reported`.
    pub(crate) fn report_approval(&self, reported: &Reported) -> Result<Option<String>> {
        let approval = || self.require_approval(&Subject::of(Kind::Report, reported.digest()));
        let is_needed = self.state.require_lock()?.event.summary.tier == Tier::Publish;
        Ok(is_needed.then(approval).transpose()?.map(|entry| entry.by()))
    }

    /// G8, but for the approval. With no `host` it renders nothing.
    pub(crate) fn traced(&self, host: Option<&Host>) -> Result<String> {
        let (workdir, reported) = (self.workdir, self.intact_report()?);
        let mut reason = format!("{} as rendered", count(reported.files.len(), "file"));
        if let Some(host) = host {
            let again = Again::of(workdir, &workdir.read()?.sound()?.journal, reported, None)?;
            let supplies = (workdir, host, &Supply::of(workdir, host)?);
            let mut found = Findings::default();
            again.compare(supplies, self.state, &mut found)?;
            if let Some(open) = found.unchecked.pop() {
                return Err(Error::refused(open.cause, open.remedy));
            }
            if let Some(mismatch) = found.mismatches.first() {
                return Err(Error::refused(
                    format!(
                        "the record does not give this report: it differs in {}",
                        mismatch.what
                    ),
                    format!("do not rely on it; {AGAIN}"),
                ));
            }
            reason = "every number traces to a run, and the footer recomputes".into();
            let manifest = lock::bound(workdir, self.state.require_lock()?)?;
            if sources::drift(workdir, self.plan()?, &manifest) != reported.drift {
                reason += ", but for the drift of the live files, which is no failure";
            }
        }
        Ok(reason)
    }

    pub(crate) fn reported(&self, host: Option<&Host>) -> Result<String> {
        let reason = self.traced(host)?;
        let approval = self.report_approval(self.intact_report()?)?;
        Ok(reason + &approval.map(|by| format!("; the report is {by}")).unwrap_or_default())
    }
}
