//! Whether a stage's review has passed, and who may be asked next.

use std::collections::HashSet;

use dda_core::text::count;
use dda_core::{Digest, Error, Remedy, Result, Step, Tier};
use dda_record::approval::{Kind, Subject};
use dda_record::config;
use dda_record::config::Config;
use dda_record::ledger::Entry;
use dda_record::review::{Review, Stage, Verdict};
use dda_record::reviewer::{Api, Reviewer};
use dda_record::state::Dated;

use crate::gates::Judge;

/// After this many rounds without a pass, a person decides how to go on.
const MAX_FAILED_ROUNDS: usize = 2;

/// A reviewer whom the tier requires.
#[derive(Clone)]
pub(crate) struct Assigned {
    pub reviewer: Reviewer,
    pub identity: Digest,
    /// A person's.
    pub key: Option<String>,
}

impl Assigned {
    fn of(reviewer: &Reviewer, config: &Config) -> Self {
        let key = config.key_of(reviewer).map(|key| key.to_string());
        Self { identity: reviewer.identity(), key, reviewer: reviewer.clone() }
    }

    fn author(&self) -> (Digest, Option<&String>) {
        (self.identity, self.key.as_ref())
    }
}

fn author_of(review: &Review) -> (Digest, Option<&String>) {
    (review.call.event.identity, review.signed().map(|signed| &signed.key))
}

/// What a reviewer has said of the subject as it is now.
pub(crate) enum Heard<'a> {
    Passed,
    Overruled(&'a Entry),
    /// Their verdict stands until its blocking findings are answered.
    Blocked,
    /// They may be asked.
    Due,
    FailedTwice,
}

impl Judge<'_> {
    /// EXPLORE needs none, unless a correction has a question for one, or one has found fault.
    fn reviewers_needed(&self, stage: Stage) -> Result<usize> {
        let asks =
            stage == Stage::Results && self.cases()?.iter().any(|held| held.case.ask.is_some());
        Ok(match self.plan()?.spec.tier {
            Tier::Explore => (asks || !self.blocks(stage)?.is_empty()).into(),
            Tier::Decide => 1,
            Tier::Publish => 2,
        })
    }

    /// Each reviewer's last verdict, where it blocks and no person has had their say since: on the
    /// review itself, or on this config or tier.
    fn blocks(&self, stage: Stage) -> Result<Vec<&Review>> {
        let plan = self.plan()?;
        let now =
            [Subject::of(Kind::Config, plan.config_text.digest()), Subject::tier(plan.spec.tier)];
        let has_a_say = |entry: &&Entry| {
            let mut subjects = entry.approval.event.subjects.iter();
            entry.signer.is_some()
                && entry.assurance().counts_at(plan.spec.tier)
                && subjects.any(|subject| subject.kind == stage.kind() || now.contains(subject))
        };
        let is_settled = |verdict: &Dated<Verdict>| {
            self.ledger.entries.iter().filter(has_a_say).any(|entry| entry.came_after(verdict.seq))
        };
        let mut seen = HashSet::new();
        let verdicts = self.state.reviews.iter().rev().filter(|review| {
            review.call.event.stage == stage
                && review.findings().is_some()
                && seen.insert(author_of(review))
        });
        Ok(verdicts
            .filter(|review| review.blocked() && !review.verdict.as_ref().is_some_and(is_settled))
            .collect())
    }

    /// Those among them whose reviewer the config or the tier no longer asks.
    pub(crate) fn unheard(&self, stage: Stage) -> Result<Vec<&Review>> {
        let config = &self.plan()?.config;
        let listed = config.reviewers.iter().take(self.reviewers_needed(stage)?.max(1));
        let reviewers: Vec<_> = listed.map(|reviewer| Assigned::of(reviewer, config)).collect();
        let mut blocks = self.blocks(stage)?;
        blocks.retain(|review| {
            reviewers.iter().all(|assigned| assigned.author() != author_of(review))
        });
        Ok(blocks)
    }

    /// Neither another config nor a lower tier shakes off a reviewer who has found fault.
    pub(crate) fn require_all_heard(&self, stage: Stage) -> Result<()> {
        let Some(review) = self.unheard(stage)?.pop() else { return Ok(()) };
        Err(Error::waiting(
            format!(
                "{} blocked the {stage} review, and the config or the tier no longer asks them",
                review.call.event.reviewer
            ),
            self.how_to_decide("config")?.amid("put them back; or ", ""),
        ))
    }

    fn how_to_decide(&self, what: &str) -> Result<Remedy> {
        let plan = self.plan()?;
        let deciding = self.ledger.deciding(Some(&plan.config));
        Ok(deciding.how_to_approve_at(plan.spec.tier, what, &plan.config))
    }

    /// The first reviewers in the config, so that the builder has none to choose from.
    pub(crate) fn reviewers(&self, stage: Stage) -> Result<Vec<Assigned>> {
        let (config, needed) = (&self.plan()?.config, self.reviewers_needed(stage)?.max(1));
        let listed = config.reviewers.get(..needed).ok_or_else(|| {
            Error::refused(
                format!(
                    "the {stage} review needs {}, and the config lists {}",
                    count(needed, "reviewer"),
                    config.reviewers.len()
                ),
                format!(
                    "list a model, a command or a person under `reviewers` in {}",
                    config::FILE
                ),
            )
        })?;
        Ok(listed.iter().map(|reviewer| Assigned::of(reviewer, config)).collect())
    }

    pub(crate) fn reviewers_are_listed(&self) -> Result<()> {
        self.reviewers(Stage::Teardown).map(drop)
    }

    /// From DECIDE up, the reviewers have to be those that a person approved.
    pub(crate) fn require_approved_config(&self) -> Result<()> {
        let plan = self.plan()?;
        if plan.spec.tier > Tier::Explore {
            self.require_approval(&Subject::of(Kind::Config, plan.config_text.digest()))?;
        }
        Ok(())
    }

    pub(crate) fn calls_to<'a>(
        &'a self,
        assigned: &Assigned,
        stage: Stage,
    ) -> impl DoubleEndedIterator<Item = &'a Review> {
        let reviews = self.state.reviews.iter();
        reviews.filter(move |review| {
            review.call.event.stage == stage && author_of(review) == assigned.author()
        })
    }

    /// The latest verdict on `subject`, or else none.
    fn verdict_on(&self, assigned: &Assigned, stage: Stage, subject: Digest) -> Option<&Review> {
        self.calls_to(assigned, stage)
            .rfind(|review| review.call.event.subject == subject && review.findings().is_some())
    }

    pub(crate) fn heard(
        &self,
        assigned: &Assigned,
        stage: Stage,
        subject: Digest,
    ) -> Result<Heard<'_>> {
        let tier = self.plan()?.spec.tier;
        let decisions =
            self.ledger.entries.iter().filter(|entry| entry.assurance().counts_at(tier));
        let decisions: Vec<_> = decisions
            .filter_map(|entry| {
                Some((
                    entry,
                    entry.approval.event.subjects.iter().find(|one| one.kind == stage.kind())?,
                ))
            })
            .collect();
        let verdict = self.verdict_on(assigned, stage, subject);
        if verdict.is_some_and(Review::passed) {
            return Ok(Heard::Passed);
        }
        let ended = verdict.and_then(|review| review.verdict.as_ref()).map(|verdict| verdict.seq);
        if let Some((entry, _)) = decisions.iter().rfind(|(entry, decided)| {
            decided.digest == subject && ended.is_some_and(|seq| entry.came_after(seq))
        }) {
            return Ok(Heard::Overruled(entry));
        }
        let undecided = |review: &&Review| {
            !decisions.iter().any(|(entry, _)| entry.came_after(review.call.seq))
        };
        let since_a_pass =
            self.calls_to(assigned, stage).rev().take_while(|review| !review.passed());
        let failed = since_a_pass.filter(undecided).filter(|review| review.call.event.attempt == 1);
        let is_open = |call: &String| {
            self.state.findings().iter().any(|finding| {
                finding.call == *call && finding.blocking && finding.answer.is_none()
            })
        };
        Ok(if failed.count() >= MAX_FAILED_ROUNDS {
            Heard::FailedTwice
        } else if verdict.is_some_and(|review| is_open(&review.call.event.call)) {
            Heard::Blocked
        } else {
            Heard::Due
        })
    }

    /// The calls whose verdicts block the subject as it is now.
    pub(crate) fn blocking_calls(&self, stage: Stage) -> Result<Vec<String>> {
        let (subject, reviewers) = (self.subject_of(stage)?, self.reviewers(stage)?);
        let verdicts =
            reviewers.iter().filter_map(|assigned| self.verdict_on(assigned, stage, subject));
        Ok(verdicts
            .filter(|review| !review.passed())
            .map(|review| review.call.event.call.clone())
            .collect())
    }

    pub(crate) fn require_a_failure(&self, stage: Stage) -> Result<()> {
        let failed = |assigned: &Assigned| {
            self.calls_to(assigned, stage).next_back().is_some_and(|review| !review.passed())
        };
        if self.reviewers(stage)?.iter().any(failed) || !self.blocking_calls(stage)?.is_empty() {
            return Ok(());
        }
        Err(Error::refused(
            format!("the {stage} review has not failed, so there is nothing to decide"),
            Step::AskReviewers(stage.to_string()),
        ))
    }

    pub(crate) fn failed_twice(&self, assigned: &Assigned, stage: Stage) -> Error {
        Error::waiting(
            format!(
                "the {stage} review by {} has failed twice, so a person decides how to go on",
                assigned.reviewer.label()
            ),
            self.how_to_decide(&stage.to_string()).unwrap_or_default(),
        )
    }

    /// Whether the review of `stage` passed, at the tier's depth.
    pub(crate) fn reviewed(&self, stage: Stage) -> Result<String> {
        if stage == Stage::Teardown && self.ledger.is_inherited && self.blocks(stage)?.is_empty() {
            return self.require_answers(stage).map(|()| {
                "the plan was reviewed in the round that is approved for its repeats".into()
            });
        }
        if self.reviewers_needed(stage)? == 0 {
            return self.require_answers(stage).map(|()| "EXPLORE needs no review".into());
        }
        self.passed_by_all(stage)
    }

    pub(crate) fn passed_by_all(&self, stage: Stage) -> Result<String> {
        self.require_all_heard(stage)?;
        let (reviewers, subject) = (self.reviewers(stage)?, self.subject_of(stage)?);
        let heard =
            reviewers.iter().map(|assigned| Ok((assigned, self.heard(assigned, stage, subject)?)));
        let heard = heard.collect::<Result<Vec<_>>>()?;
        if let Some((assigned, _)) =
            heard.iter().find(|(_, heard)| matches!(heard, Heard::FailedTwice))
        {
            return Err(self.failed_twice(assigned, stage));
        }
        self.require_answers(stage)?;
        let mut due: Vec<_> =
            heard.iter().filter(|(_, heard)| matches!(heard, Heard::Due)).collect();
        due.sort_by_key(|(assigned, _)| assigned.reviewer.api == Api::Person);
        if let Some((assigned, _)) = due.first() {
            return Err(self.still_to_ask(assigned, stage, subject));
        }
        let said = heard.iter().map(|(assigned, heard)| match heard {
            Heard::Overruled(entry) => {
                format!("{} was overruled ({})", assigned.reviewer.label(), entry.by())
            }
            _ => format!("{} found nothing that blocks it", assigned.reviewer.label()),
        });
        Ok(said.collect::<Vec<_>>().join(", and "))
    }

    fn require_answers(&self, stage: Stage) -> Result<()> {
        let open = self
            .state
            .findings()
            .into_iter()
            .filter(|finding| finding.stage == stage && finding.answer.is_none());
        match &open.map(|finding| finding.id).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            open => Err(Error::refused(
                format!(
                    "the {stage} review has {}: {}",
                    count(open.len(), "open finding"),
                    open.join(", ")
                ),
                Step::Answer(open[0].clone())
                    .amid("fix what is right in each, and say so with ", ""),
            )),
        }
    }

    fn still_to_ask(&self, assigned: &Assigned, stage: Stage, subject: Digest) -> Error {
        let (who, what) = (
            assigned.reviewer.label(),
            if stage == Stage::Teardown { "the plan" } else { "the results" },
        );
        let last = self.calls_to(assigned, stage).next_back();
        let fault = last.and_then(Review::fault);
        let cause = match (last, fault) {
            (None, _) => format!("{who} has not reviewed {what}"),
            (_, Some(fault)) => {
                format!("{who} gave no verdict on {what} ({}: {})", fault.kind, fault.detail)
            }
            (Some(last), _) if last.verdict.is_none() => {
                format!("the last call to {who} has no end")
            }
            _ if self.verdict_on(assigned, stage, subject).is_some() => {
                format!("{who} has not seen the answers to their findings")
            }
            _ => format!("{who} has not reviewed {what} since the last change"),
        };
        if assigned.reviewer.api == Api::Person {
            return Error::waiting(
                cause,
                Step::ReadPacket((stage.to_string(), who.clone()).into()).amid(
                    format!("{who} reads "),
                    format!(", and signs their findings with `dda review submit {stage}`, as its last line says"),
                ),
            );
        }
        let first =
            fault.map(|fault| format!("{}; then ", fault.kind.remedy())).unwrap_or_default();
        Error::refused(
            cause,
            Step::AskReviewers(stage.to_string()).amid(format!("{first}run "), ""),
        )
    }
}
