//! What a reviewer sees: the plan, the code, what was tried and its figures, and the answer as it will
//! be read. No other output of a run, and never its stdout or error text.

use std::collections::BTreeSet;

use dda_core::text::count;
use dda_core::{Digest, Error, Hashed, Host, Language, Result};
use dda_evidence::Workdir;
use dda_record::event::{Freeze, Summary};
use dda_record::figures::recorded_figures;
use dda_record::review::Stage;
use dda_record::reviewer::Api;
use dda_record::spec;
use serde_json::json;

use crate::files::definitions;
use crate::files::documents::without_advice;
use crate::files::session::check_chain;
use crate::files::variant::{planned_file, read_variant};
use crate::gates::Judge;
use crate::gates::reviews::Assigned;
use crate::people::brief::brief;
use crate::people::page::Page;
use crate::run::meta;

/// All that one reviewer is given for one stage.
pub struct Packet {
    /// Whom it is for.
    pub reviewer: String,
    /// The reviewer is a person, and no model.
    pub for_a_person: bool,
    /// What the reviewer is asked to do.
    pub brief: String,
    /// The material to review.
    pub text: String,
    /// The digest of what is under review.
    pub subject: Digest,
    /// The corrections whose questions it asks.
    pub(crate) cases: Vec<String>,
    /// The rendered answer that it names, against which a later packet shows what has changed.
    pub(crate) answer: Option<Hashed>,
}

impl Packet {
    /// Unlike the subject, this covers all that the reviewer reads.
    pub fn digest(&self) -> Digest {
        Digest::of(self.text.as_bytes())
    }
}

impl Judge<'_> {
    pub(crate) fn packet_for(
        &self,
        assigned: &Assigned,
        stage: Stage,
        host: &Host,
    ) -> Result<Packet> {
        let (plan, mut page) = (self.plan()?, Page::default());
        page.heading("The spec").quote(&without_advice(&plan.spec_text, spec::TEMPLATE));
        for (name, text) in definitions::of(self.workdir, &plan.spec)? {
            page.heading(&format!("The definition of {name}"))
                .quote(&without_advice(&text, definitions::TEMPLATE));
        }
        self.write_sources(&mut page, host)?;
        self.write_history(&mut page)?;
        self.write_code(&mut page, stage)?;
        let (mut cases, mut answer) = (Vec::new(), None);
        if stage == Stage::Results {
            for held in self.cases()? {
                page.heading(&format!(
                    "The correction {}, which binds this analysis",
                    held.adopted.name
                ))
                .quote(&held.case.what);
                if let Some(question) = &held.case.ask {
                    page.heading("Its question for you").quote(question);
                    cases.push(held.adopted.name);
                }
            }
            answer = self.write_answer(&mut page, assigned, host)?;
        }
        // Reviewers are asked apart: none sees what another of them found.
        let others: Vec<_> = self
            .reviewers(stage)?
            .iter()
            .map(|other| other.identity)
            .filter(|other| *other != assigned.identity)
            .collect();
        for finding in
            self.state.findings().iter().filter(|finding| !others.contains(&finding.identity))
        {
            let weight = if finding.blocking { "blocking" } else { "minor" };
            page.heading(&format!(
                "Earlier finding {}, {weight}, in the {} review",
                finding.id, finding.stage
            ))
            .quote(&finding.text);
            match &finding.answer {
                Some(answer) => page.heading("The analyst's answer").quote(answer),
                None => page.heading("It has no answer yet"),
            };
        }
        Ok(Packet {
            reviewer: assigned.reviewer.label(),
            for_a_person: assigned.reviewer.api == Api::Person,
            brief: brief(stage, None),
            text: format!("# Packet for the {stage} review\n{}\n# End of the packet\n", page.0),
            subject: self.subject_of(stage)?,
            cases,
            answer,
        })
    }

    fn write_sources(&self, page: &mut Page, host: &Host) -> Result<()> {
        for (alias, source) in self.plan()?.sources() {
            match meta::describe(self.workdir, host, self.state, (alias, source))?
                .and_then(|meta| meta.schema)
            {
                None => {
                    page.heading(&format!("The source {alias} has no table, or is not here yet"))
                }
                Some(schema) => {
                    let columns = schema
                        .columns
                        .iter()
                        .map(|column| format!("{}: {}", column.name, column.kind.name()));
                    page.heading(&format!("The source {alias}, of {}", count(schema.rows, "row")))
                        .quote(&columns.collect::<Vec<_>>().join("\n"))
                }
            };
        }
        Ok(())
    }

    fn write_history(&self, page: &mut Page) -> Result<()> {
        let state = self.state;
        for lock in &state.locks {
            page.heading(&format!("Lock {}, {}", lock.version, state.lock_label(lock)));
            page.quote(lock.event.reason.as_deref().unwrap_or_default());
        }
        let blind =
            state.locks.iter().rfind(|lock| !lock.after_look).filter(|_| state.has_looked());
        if let Some(lock) = blind
            .filter(|lock| self.plan().is_ok_and(|plan| plan.spec_text.digest() != lock.event.spec))
        {
            page.heading("The spec as it was before the data was seen")
                .quote(&without_advice(&self.workdir.object(lock.event.spec)?, spec::TEMPLATE));
        }
        page.heading(&format!(
            "Everything that was tried: {}, after {} and {} by other analyses",
            count(state.runs.len(), "run"),
            count(state.profiles.len(), "profile"),
            count(state.exposures.len(), "look")
        ));
        page.each(state.runs.iter().collect(), "run", |page, run| {
            let (start, end) = (&run.start, run.end.as_ref());
            let figures = end.map(|end| recorded_figures(self.workdir, end)).transpose()?;
            let mut facts = format!(
                "{}: {}, {}",
                start.variant,
                end.map_or("aborted".into(), |end| end.status.to_string()),
                state.run_label(run)
            );
            facts.extend(
                (!start.params.is_empty()).then(|| format!(", with {}", json!(start.params))),
            );
            facts.extend(
                start.supersedes.as_ref().map(|planned| format!(", in place of {planned}")),
            );
            facts.extend(start.why.as_ref().map(|why| format!(", because: {}", json!(why))));
            facts.extend(
                figures.iter().flatten().map(|(name, value)| format!("\n  {name} = {value}")),
            );
            page.quote(&facts);
            Ok(())
        })
    }

    fn write_code(&self, page: &mut Page, stage: Stage) -> Result<()> {
        let frozen = self.state.runs.iter().filter_map(|run| self.state.freeze_of(&run.start));
        let mut seen = BTreeSet::new();
        let frozen: Vec<&Freeze> =
            frozen.filter(|freeze| seen.insert(freeze.variant.clone())).collect();
        let mut sources = Vec::new();
        for freeze in frozen {
            sources.push((format!("The code of {}", freeze.variant), freeze.load(self.workdir)?));
        }
        let planned = Summary::of(&self.plan()?.spec).variants;
        for id in planned.iter().filter(|id| stage == Stage::Teardown && !seen.contains(*id)) {
            let Some(file) = planned_file(self.workdir, id)? else {
                page.heading(&format!("There is no code for {id} here yet"));
                continue;
            };
            let draft = read_variant(self.workdir, &file)?.source;
            sources.push((format!("Draft code of {id}"), draft));
        }
        let mut shown = BTreeSet::new();
        page.each(sources, "variant", |page, (title, source)| {
            if source.language == Language::Wasm {
                page.heading(&format!("{title} is a ready module, with no source to read"));
                return Ok(());
            }
            for (name, file) in source.files.iter().rev() {
                if !name.contains('/') || shown.insert(file.digest()) {
                    page.heading(&title).quote(&format!("({name})")).file(&match source.language {
                        Language::Notebook => Hashed::new(dda_record::code::readable(name, file)),
                        _ => file.clone(),
                    });
                }
            }
            Ok(())
        })
    }

    /// The reviewer called `name`, or else of the first person, or else the first.
    pub(crate) fn assigned_named(&self, stage: Stage, name: Option<&str>) -> Result<Assigned> {
        let mut reviewers = self.reviewers(stage)?;
        // A whole name comes before a longer one that it begins.
        reviewers.sort_by_key(|assigned| {
            (name != Some(assigned.reviewer.label().as_str()), assigned.reviewer.api != Api::Person)
        });
        let labels: Vec<_> = reviewers.iter().map(|assigned| assigned.reviewer.label()).collect();
        reviewers
            .into_iter()
            .find(|assigned| name.is_none_or(|name| assigned.reviewer.label().starts_with(name)))
            .ok_or_else(|| {
                Error::input(
                    "this review has no such reviewer",
                    format!("name one of: {}", labels.join(", ")),
                )
            })
    }
}

/// What `reviewer` would be sent now. It records nothing.
pub fn packet(
    workdir: &Workdir,
    host: &Host,
    stage: Stage,
    reviewer: Option<&str>,
) -> Result<Packet> {
    let state = check_chain(workdir)?.state;
    let judge = Judge::of(workdir, &state)?;
    judge.packet_for(&judge.assigned_named(stage, reviewer)?, stage, host)
}
