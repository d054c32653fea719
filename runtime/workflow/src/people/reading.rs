//! The answer as a reviewer reads it: rendered, and after an edit only where it has changed.

use std::path::PathBuf;

use dda_core::{ChunkSource, Digest, Hashed, Host, IoContext, Result};
use dda_evidence::Workdir;
use dda_record::report::SameOnSynthetic;
use dda_record::review::Stage;
use dda_record::reviewer::Api;
use dda_report::{Facts, HTML, RENDERER};
use dda_verify::report::facts;

use crate::files::secrets::Scanner;
use crate::files::session::check_chain;
use crate::gates::Judge;
use crate::gates::reviews::Assigned;
use crate::people::page::Page;

/// Begins the line of a packet that names its answer, and all else that was reviewed. A person signs
/// the packet, so neither can be changed afterwards.
const NAMES: &str = "## This review is of the answer ";

impl Judge<'_> {
    /// `None` while there is none that renders. With the facts comes whether its outputs are here.
    fn to_be_read(&self, host: &Host) -> Result<Option<(String, Facts, bool)>> {
        let journal = self.workdir.read()?.journal;
        let Ok(facts) = facts::of(self.workdir, &journal, RENDERER, &[], &SameOnSynthetic::new())
        else {
            return Ok(None);
        };
        let own = || dda_report::first_draft(&facts);
        let draft = self.draft()?.map_or_else(own, |it| String::from_utf8_lossy(it.bytes()).into());
        let cited = dda_report::cited(&draft, &facts)?;
        let is_whole =
            cited.outputs.iter().chain(&cited.withheld).all(|it| self.stores(host).has(*it));
        Ok(Some((draft, facts, is_whole)))
    }

    /// The answer that this reviewer last passed, if nothing but the answer has changed since.
    fn passed_by(&self, assigned: &Assigned, rest: Digest) -> Option<Hashed> {
        let last = self.calls_to(assigned, Stage::Results).rfind(|it| it.findings().is_some());
        let packet = self.workdir.object(last.filter(|it| it.passed())?.call.event.packet).ok()?;
        let mut lines = str::from_utf8(packet.bytes()).ok()?.lines();
        let (answer, then) = lines.find_map(|line| line.strip_prefix(NAMES)?.split_once(" on "))?;
        self.workdir.object(answer.parse().ok()?).ok().filter(|_| then == rest.to_string())
    }

    /// A person remembers, so for one who has passed all the rest, this takes its place on the page.
    pub(super) fn write_answer(
        &self,
        page: &mut Page,
        assigned: &Assigned,
        host: &Host,
    ) -> Result<Option<Hashed>> {
        let Some((draft, facts, is_whole)) = self.to_be_read(host)? else {
            page.heading("There is no answer yet");
            return Ok(None);
        };
        let outputs = is_whole.then_some(&**self.stores(host) as &dyn ChunkSource);
        let text = dda_report::answer(&draft, &facts, outputs)?;
        let (answer, rest) = (Hashed::new(text.as_str()), self.subject_with(Stage::Results, None)?);
        Scanner::of(&self.plan()?.config).require_none("the answer", answer.bytes())?;
        let changes = self
            .passed_by(assigned, rest)
            .map(|then| dda_report::diff(&String::from_utf8_lossy(then.bytes()), &text));
        if changes.is_some() && assigned.reviewer.api == Api::Person {
            *page = Page::default();
        } else {
            page.heading("The answer, as it will be read").quote(&text);
        }
        match changes.as_deref() {
            None => &mut *page,
            Some("") => page.heading("Nothing that a reader sees has changed since you passed it"),
            Some(changes) => page
                .heading("Only this has changed in the answer since you passed it")
                .quote(changes),
        };
        page.0 += &format!("\n{NAMES}{} on {rest}\n", answer.digest());
        Ok(Some(answer))
    }
}

/// Writes the report as it would be now, charts and all, where git does not look. `None` if there is
/// none yet, or its outputs are not here.
pub fn preview(workdir: &Workdir, host: &Host) -> Result<Option<PathBuf>> {
    let state = check_chain(workdir)?.state;
    let judge = Judge::of(workdir, &state)?;
    let Some((draft, mut facts, true)) = judge.to_be_read(host)? else { return Ok(None) };
    facts.question.insert_str(0, "Draft for review, not a report: ");
    let page = &dda_report::render(&draft, &facts, &**judge.stores(host))?.files[HTML];
    // Beside the store, whose folder is closed to others.
    let file = workdir.store().path().with_file_name(format!("draft-{}.html", state.id));
    std::fs::write(&file, page).or_cannot("write", &file).map(|()| Some(file))
}
