//! Rendering the report, and putting it on the record.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::count;
use dda_core::{Digest, Error, Hashed, Host, Result};
use dda_evidence::Workdir;
use dda_record::event::Event;
use dda_record::layout::{DRAFT, REPORTS};
use dda_record::report::{Reported, SameOnSynthetic};
use dda_record::review::Stage;
use dda_report::RENDERER;
use dda_report::facts::Ruling;
use dda_verify::report::{Again, facts, independence};

use crate::files::secrets::Scanner;
use crate::files::session::Session;
use crate::files::temporary::stores_of;
use crate::files::{committed_code, rounds, sources};
use crate::gates::{Gate, Judge};

/// A report is checked byte for byte.
const ATTRIBUTES: (&str, &str) = ("reports/.gitattributes", "* -text -ident -filter\n");

/// A report that was rendered and journaled.
pub struct Written {
    /// As the journal has it.
    pub reported: Reported,
    /// How many distinct pairs of variant and parameters were started.
    pub tried: usize,
    /// How many of those the report cites.
    pub cited: usize,
    /// What the plan's decision rule gives, if it has one.
    pub ruling: Option<Ruling>,
}

/// Renders `answer.md`, which it drafts if there is none, journals the report and commits it.
///
/// # Errors
/// If one of G4 to G7 fails, or the draft has a number that traces to no run.
pub fn report(workdir: &Workdir, host: &Host) -> Result<Written> {
    let mut session = Session::open(workdir)?;
    if !session.state.receipts.is_empty() && session.state.require_open().is_ok() {
        let state = session.into_state();
        // The custodian may know of more looks, and a report needs only what it has released.
        if let Err(error) = crate::files::custodian::collect_if_known(workdir, &state) {
            workdir.notes.push(format!("the report rests on the receipts at hand, as {error}"));
        }
        session = Session::open(workdir)?;
    }
    workdir.require_committable()?;
    // A report that stands is not outdated by the rounds that come after it.
    if session.state.require_open().is_ok() && session.state.current_report().is_err() {
        rounds::catch_up(&mut session)?;
    }
    if session.state.lock().is_some() {
        session.restore_commit()?;
    }
    // A replay takes a while, so other writers may go on meanwhile.
    let (journal, state) = (session.writer.journal().clone(), session.into_state());
    let judge = Judge::of(workdir, &state)?;
    judge.require(&[Gate::G4, Gate::G5, Gate::G6], Some(host))?;
    let own =
        || facts::of_results(workdir, &state).map(|it| Hashed::new(dda_report::first_draft(&it)));
    // Another run of a notebook may have other cells.
    let is_outdated = |draft: &Hashed| {
        state.archived.is_none()
            && dda_report::is_unedited(&String::from_utf8_lossy(draft.bytes()))
            && own().is_ok_and(|own| own != *draft)
    };
    let draft = match judge.draft()?.filter(|draft| !is_outdated(draft)) {
        Some(draft) => draft,
        None => {
            let draft = match state.reports.last().filter(|_| state.archived.is_some()) {
                Some(last) => workdir.object(last.event.draft)?,
                None => own()?,
            };
            workdir.write_file(DRAFT, draft.bytes())?;
            workdir.notes.extend(left_out(&draft));
            workdir.notes.push(match (&state.archived, judge.reviewed(Stage::Results)) {
                (Some(_), _) => format!("put back the archived {DRAFT}"),
                (_, Ok(_)) => format!("wrote {DRAFT}; put it in your own words, and run `dda report` again"),
                (_, Err(_)) => format!("wrote {DRAFT}; put it in your own words before the review of the results, which reads it"),
            });
            draft
        }
    };
    let (text, stores) = (String::from_utf8_lossy(draft.bytes()), stores_of(workdir, host));
    let scanner = Scanner::of(&judge.plan()?.config);
    scanner.require_none(DRAFT, draft.bytes())?;

    let drift = sources::drift(
        workdir,
        judge.plan()?,
        &dda_record::sources::bound(workdir, state.require_lock()?)?,
    );
    let mut reported = match judge.report_to_keep(&journal, &drift) {
        Some(kept) => kept.clone(),
        None => {
            state.require_open()?;
            let cited = dda_report::cited(
                &text,
                &facts::of(workdir, &journal, RENDERER, &drift, &SameOnSynthetic::new())?,
            )?;
            let (replayed, same_on_synthetic) = rayon::join(
                || judge.require(&[Gate::G7], Some(host)),
                || {
                    independence::same_on_synthetic(
                        (host, &stores),
                        &state,
                        (&cited.runs, RENDERER),
                    )
                },
            );
            replayed?;
            Reported {
                head: journal.head(),
                draft: draft.digest(),
                renderer: RENDERER,
                files: BTreeMap::new(),
                drift,
                synthetic: dda_snapshot::SYNTHETIC_RULES,
                same_on_synthetic: same_on_synthetic?,
            }
        }
    };
    let again = Again::of(workdir, &journal, &reported, Some(draft.clone()))?;
    let (rendered, ruling) = (again.render(&stores)?, again.facts.ruling);
    let files: BTreeMap<_, _> =
        rendered.files.iter().map(|(name, bytes)| (name.clone(), Digest::of(bytes))).collect();
    for (name, bytes) in &rendered.files {
        scanner.require_none(&format!("{REPORTS}/{name}"), bytes)?;
    }

    let mut session = Session::open(workdir)?;
    if session.state.last_change != state.last_change {
        return Err(Error::refused(
            "the record grew while the report was made",
            "run `dda report` again",
        ));
    }
    if reported.files != files {
        if let Some(doubt) = rendered.doubts.first() {
            return Err(Error::refused(format!("{DRAFT}: {doubt}"), "then run `dda report` again"));
        }
        session.state.require_open()?;
        reported.files = files;
        session.record(Event::Report(reported.clone()), &[&draft])?;
    }
    for (name, bytes) in &rendered.files {
        workdir.write_file(&format!("{REPORTS}/{name}"), bytes)?;
    }
    workdir.write_file(ATTRIBUTES.0, ATTRIBUTES.1.as_bytes())?;
    commit(&session, "Report the answer", &committed_code::as_run(workdir, &session.state)?)?;
    workdir.notes.extend(rendered.flags);
    workdir.notes.extend(reported.drift.iter().cloned());
    Ok(Written { tried: state.tried(), cited: rendered.reported, ruling, reported })
}

fn left_out(draft: &Hashed) -> Option<String> {
    let held = dda_report::held_back(&String::from_utf8_lossy(draft.bytes()));
    (held > 0).then(|| {
        format!("the report leaves out {} that may show rows of the data; {DRAFT} says how to publish one", count(held, "output"))
    })
}

/// Commits the evidence, the latest report and `also`, and removes what only earlier reports had.
pub(crate) fn commit(session: &Session, subject: &str, also: &[String]) -> Result<()> {
    let Some((last, earlier)) = session.state.reports.split_last() else { return Ok(()) };
    let mut paths: Vec<_> = last.event.paths().collect();
    let mut gone: BTreeSet<_> = earlier
        .iter()
        .flat_map(|report| report.event.paths())
        .filter(|path| !paths.contains(path))
        .collect();
    gone.iter().try_for_each(|path| session.workdir.remove_file(path))?;
    if session.state.archived.is_some() {
        gone.extend(committed_code::off_the_branch(session.workdir, &session.state)?);
    }
    paths.extend([DRAFT, ATTRIBUTES.0].map(String::from).into_iter().chain(also.iter().cloned()));
    let body = format!("dda-report: {}", last.event.digest());
    session.commit_with((subject, &body), paths, &Vec::from_iter(gone))
}
