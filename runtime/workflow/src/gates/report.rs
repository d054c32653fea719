//! G8: whether the latest report is still what the record gives.

use dda_core::text::count;
use dda_core::{Error, Hashed, Host, Result, Step, Tier};
use dda_record::approval::{Kind, Subject};
use dda_record::journal::Journal;
use dda_record::layout::DRAFT;
use dda_record::report::{Reported, SameOnSynthetic};
use dda_record::sources;
use dda_report::RENDERER;
use dda_verify::compare::Findings;
use dda_verify::report::{Again, facts};

use crate::files::documents;
use crate::files::outputs::changed_files;
use crate::gates::Judge;

impl Judge<'_> {
    fn report_of_the_draft(&self) -> Result<&Reported> {
        let reported = &self.state.current_report()?.event;
        if self.draft()?.is_none_or(|draft| draft.digest() != reported.draft) {
            let remedy = match self.state.archived {
                Some(_) => Step::Report.amid(
                    "the analysis is archived, so move that file away, and run ",
                    ", which puts it back",
                ),
                None => Step::Report.into(),
            };
            return Err(Error::refused(format!("{DRAFT} has changed since the report"), remedy));
        }
        Ok(reported)
    }

    /// The report, if it is current and its files are as they were rendered.
    pub(crate) fn intact_report(&self) -> Result<&Reported> {
        let reported = self.report_of_the_draft()?;
        match changed_files(self.workdir, reported)?.first() {
            None => Ok(reported),
            Some((path, _, None)) => {
                Err(Error::refused(format!("{path} is missing"), Step::Report))
            }
            Some((path, _, Some(found))) if self.state.once_reported(*found) => {
                Err(Error::refused(format!("{path} is of an earlier report"), Step::Report))
            }
            Some((path, ..)) => Err(Error::refused(
                format!("{path} was edited, so its numbers trace to no run"),
                Step::Report.amid(format!("make your changes in {DRAFT}, and run "), ""),
            )),
        }
    }

    /// A new report would need a new approval, so one is made only when there is something to add.
    pub(crate) fn report_to_keep(&self, journal: &Journal, drift: &[String]) -> Option<&Reported> {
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
            let supplies = (host, self.stores(host));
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
                    Step::Report.amid("do not rely on it; run ", ""),
                ));
            }
            reason = "every number traces to a run, and the footer recomputes".into();
            let manifest = sources::bound(workdir, self.state.require_lock()?)?;
            if crate::files::sources::drift(workdir, self.plan()?, &manifest) != reported.drift {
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

impl Judge<'_> {
    pub(crate) fn draft(&self) -> Result<Option<Hashed>> {
        let file = self.workdir.root().join(DRAFT);
        file.exists().then(|| documents::read_text(self.workdir, &file)).transpose()
    }

    /// Any draft has to pass what `report` checks of its text.
    pub(crate) fn require_sound_draft(&self) -> Result<()> {
        let Some(draft) = self.draft()? else { return Ok(()) };
        let facts = facts::of(
            self.workdir,
            &self.workdir.read()?.journal,
            RENDERER,
            &[],
            &SameOnSynthetic::new(),
        )?;
        let cited = dda_report::cited(&String::from_utf8_lossy(draft.bytes()), &facts)?;
        cited.doubts.first().map_or(Ok(()), |doubt| {
            Err(Error::refused(format!("{DRAFT}: {doubt}"), "then run the command again"))
        })
    }

    /// The draft, unless it is dda's own: that claims nothing beyond the figures.
    pub(crate) fn written_draft(&self) -> Result<Option<Hashed>> {
        let Some(draft) = self.draft()? else { return Ok(None) };
        let own = dda_report::first_draft(&facts::of_results(self.workdir, self.whole_state()?)?);
        Ok((draft.bytes() != own.as_bytes()).then_some(draft))
    }
}
