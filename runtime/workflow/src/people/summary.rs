//! What an approval means, for a person who is no engineer.

use dda_core::text::count;
use dda_core::{Hashed, Result, Tier};
use dda_record::approval::{Kind, Subject};
use dda_record::approvers::{Approver, Authority};
use dda_record::definition::Definition;
use dda_record::layout::REPORTS;
use dda_record::review::Stage;
use dda_record::spec::Audience;
use serde_json::Value;

use crate::gates::Judge;
use crate::gates::corrections::Case;

const REPORT_LINES_SHOWN: usize = 12;

fn quoted(text: &str) -> impl Iterator<Item = String> {
    text.trim().lines().map(|line| format!("  | {line}"))
}

fn facts<const N: usize>(heading: String, facts: [(&str, String); N]) -> Vec<String> {
    let stated = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
    let stated = stated.map(|(name, fact)| format!("  {name}: {}", fact.trim()));
    [heading].into_iter().chain(stated).collect()
}

/// Settings as a person would list them, such as `unique and min 0`.
fn in_words(value: &Value) -> String {
    let field = |(name, it): (&String, &Value)| {
        if *it == true { name.clone() } else { format!("{name} {}", in_words(it)) }
    };
    match value {
        Value::Object(all) => Vec::from_iter(all.iter().map(field)).join(" and "),
        Value::Array(all) => Vec::from_iter(all.iter().map(in_words)).join(", "),
        other => other.to_string(),
    }
}

impl Judge<'_> {
    pub(crate) fn in_plain_words(
        &self,
        subject: &Subject,
        text: Option<&Hashed>,
    ) -> Result<Vec<String>> {
        let name = subject.name.as_deref().unwrap_or_default();
        let mut lines = match (subject.kind, text) {
            (Kind::Spec, _) => self.spec_in_words(self.state.looks().count())?,
            (Kind::Tier, _) => self.tier_in_words()?,
            (Kind::Config, _) => self.config_in_words()?,
            (Kind::Definition, Some(text)) => {
                let definition = Definition::parse(name, text)?;
                facts(
                    format!("The definition of `{name}`, version {}", definition.version),
                    definition.facts().map(|(name, fact)| (name, fact.to_owned())),
                )
            }
            (Kind::Correction, Some(text)) => case_in_words(name, &Case::parse(name, text)?),
            (Kind::Teardown, _) => self.failure_in_words(Stage::Teardown)?,
            (Kind::Results, _) => self.failure_in_words(Stage::Results)?,
            (Kind::Report, _) => self.report_in_words()?,
            (Kind::Repeats, _) => self.repeats_in_words()?,
            _ => [vec!["Who may approve".into()], self.approvers_in_words()?].concat(),
        };
        lines[0] += &format!(" ({})", subject.digest.short());
        Ok(lines)
    }

    /// `looks` are those at the data that it would be locked on.
    fn spec_in_words(&self, looks: usize) -> Result<Vec<String>> {
        let spec = &self.plan()?.spec;
        let audience = match spec.audience {
            Audience::Oneself => "the analyst alone",
            Audience::Team => "the team",
            Audience::External => "people outside the team",
        };
        let warning = format!(
            "the data has been looked at {}, so a new lock is post-data",
            count(looks, "time")
        );
        let findings = self.state.findings();
        let open = findings.iter().filter(|finding| finding.answer.is_none()).count();
        let review = format!(
            "{}, {open} unanswered; `dda review list` shows them",
            count(findings.len(), "finding")
        );
        let choices = spec.grid.iter().map(|(variant, grid)| {
            format!("{variant} with {}", in_words(&serde_json::json!(grid)))
        });
        let steps = spec
            .needs
            .iter()
            .map(|(variant, needed)| format!("{} before {variant}", needed.join(", ")));
        let checks = spec.expect.iter().flat_map(|(alias, table)| {
            let rows = table.rows.map(|rows| format!("{alias} has {}", count(rows, "row")));
            let columns = table.columns.iter();
            rows.into_iter().chain(columns.map(move |(column, expected)| {
                format!("{alias}.{column}: {}", in_words(&serde_json::json!(expected)))
            }))
        });
        let rules = spec.rules.iter().map(ToString::to_string);
        let mut lines = facts(
            "The plan".into(),
            [
                ("Question", spec.question.clone()),
                ("Decision that rests on it", spec.decision.clone()),
                ("For", audience.into()),
                ("Data", spec.sources.join(", ")),
                ("The data is checked for", checks.collect::<Vec<_>>().join("; ")),
                ("Analyses, the main one first", spec.variants.join(", ")),
                ("Steps that feed another", steps.collect::<Vec<_>>().join("; ")),
                ("Choices, all of which are run", choices.collect::<Vec<_>>().join("; ")),
                (
                    "Shuffled, to see what luck gives",
                    spec.shuffle
                        .as_ref()
                        .map(|it| format!("{}; {} is tested", it.in_words(), it.figure))
                        .unwrap_or_default(),
                ),
                ("What is then done", rules.collect::<Vec<_>>().join("; ")),
                ("Measures", spec.metrics.join(", ")),
                ("Already seen", spec.prior_exposure.clone()),
                ("Follows", spec.followed().unwrap_or_default().into()),
                ("Mind", if looks > 0 { warning } else { String::new() }),
                ("Review so far", if findings.is_empty() { String::new() } else { review }),
            ],
        );
        lines.extend(quoted(&spec.own_prose()));
        Ok(lines)
    }

    fn repeats_in_words(&self) -> Result<Vec<String>> {
        let planned = self.state.require_lock()?.event.summary.variants.iter();
        let code = planned.filter_map(|id| self.state.code_of(id));
        let code = Vec::from_iter(code.map(|it| format!("{} ({})", it.path, it.source().short())));
        let means = "any number of later rounds may run this plan and this code on other files, or ask the same query again, with no new review or approval of the plan. Any other change needs both";
        let own = facts(
            "Every repeat of this analysis".into(),
            [("Means", means.into()), ("Code", code.join(", "))],
        );
        Ok([own, self.spec_in_words(0)?, self.config_in_words()?].concat())
    }

    fn report_in_words(&self) -> Result<Vec<String>> {
        let (state, folder) = (self.state, REPORTS);
        let lock = state.require_lock()?;
        let markdown = self
            .workdir
            .read_path(&format!("{folder}/{}", dda_report::MARKDOWN))?
            .unwrap_or_default();
        let markdown = String::from_utf8_lossy(&markdown);
        let mut lines = facts(
            "The report".into(),
            [
                ("Question", lock.event.summary.question.clone()),
                ("Read it first", format!("{folder}/{}", dda_report::HTML)),
                (
                    "Means",
                    format!(
                        "these {} may go out as they are",
                        count(self.intact_report()?.files.len(), "file")
                    ),
                ),
                ("Lock", format!("version {}, {}", lock.version, state.lock_label(lock))),
                ("Tried", state.tried().to_string()),
            ],
        );
        lines.push("  It begins:".into());
        lines.extend(quoted(&markdown).filter(|line| line.trim() != "|").take(REPORT_LINES_SHOWN));
        Ok(lines)
    }

    fn tier_in_words(&self) -> Result<Vec<String>> {
        let tier = self.plan()?.spec.tier;
        let meaning = match tier {
            Tier::Explore => "nobody reviews or approves the plan or the results",
            Tier::Decide => {
                "one reviewer reads the plan and the results, and a person approves the plan"
            }
            Tier::Publish => {
                "two reviewers read the plan and the results, and a person approves the plan and the report"
            }
        };
        let was = self.ledger.tier_so_far();
        let lowered = if was > tier { format!("this LOWERS it from {was}") } else { String::new() };
        let lines =
            facts(format!("The tier {tier}"), [("Means", meaning.into()), ("Mind", lowered)]);
        Ok([lines, self.unheard_in_words()?].concat())
    }

    fn config_in_words(&self) -> Result<Vec<String>> {
        let config = &self.plan()?.config;
        let mut lines = vec!["The config".to_owned()];
        for (alias, source) in &config.data_roots {
            let hidden = match &source.pii_columns[..] {
                [] => String::new(),
                columns => format!("; kept from the analyst: {}", columns.join(", ")),
            };
            lines.push(format!("  Data `{alias}`: {}{hidden}", source.place()));
            lines.extend(source.query.iter().flat_map(|query| quoted(query)));
        }
        lines.extend(config.reviewers.iter().map(|reviewer| {
            let key = reviewer.api_key_env.iter().map(|name| format!(", with the key in {name}"));
            format!(
                "  Reviewer, who is sent the plan, the code and the figures: {}{}",
                reviewer.label(),
                key.collect::<String>()
            )
        }));
        let loosened = self.ledger.config.as_ref().and_then(|approved| config.loosens(approved));
        lines.extend(loosened.map(|how| format!("  Mind: this {how}")));
        lines.extend(self.unheard_in_words()?);
        lines.extend(self.approvers_in_words()?);
        Ok(lines)
    }

    /// The approval of a config or a tier lets a reviewer go, whatever they found.
    fn unheard_in_words(&self) -> Result<Vec<String>> {
        let unheard = [self.unheard(Stage::Teardown)?, self.unheard(Stage::Results)?].concat();
        let lines = unheard.iter().map(|review| {
            let call = &review.call.event;
            format!(
                "  Mind: {} blocked the {} review, and with this need not pass it; `dda review list` shows why",
                call.reviewer, call.stage
            )
        });
        Ok(lines.collect())
    }

    fn approvers_in_words(&self) -> Result<Vec<String>> {
        let (now, before) = (Authority::of(&self.plan()?.config), &self.ledger.authority);
        let line = |role: &str, approver: &Approver| {
            let key = approver.key.iter().map(|key| format!("key {}", key.fingerprint()));
            let phone = approver.telegram_user_id.iter().map(|id| format!("Telegram user {id}"));
            format!(
                "  {role}: {} ({})",
                approver.name,
                key.chain(phone).collect::<Vec<_>>().join(", ")
            )
        };
        let is_new = |approver| !before.is_empty() && !before.approvers.contains(approver);
        let listed = now
            .approvers
            .iter()
            .map(|one| line(if is_new(one) { "NEW approver" } else { "Approver" }, one));
        let removed = before.approvers.iter().filter(|one| !now.approvers.contains(one));
        let server = now
            .telegram
            .base_url
            .iter()
            .map(|url| format!("  Replies are believed from {url}, in place of Telegram"));
        Ok(listed.chain(removed.map(|one| line("REMOVED approver", one))).chain(server).collect())
    }

    fn failure_in_words(&self, stage: Stage) -> Result<Vec<String>> {
        let mut lines = vec![format!("Going on after the {stage} review failed")];
        let blocking = self.blocking_calls(stage)?;
        lines.push(if blocking.is_empty() {
            "  Means: the reviewers may be asked twice more. The review still has to pass".into()
        } else {
            "  Means: you OVERRULE these findings, and the record says so".into()
        });
        for finding in self.state.findings() {
            if finding.blocking && blocking.contains(&finding.call) {
                lines.push(format!("  {}, from {}:", finding.id, finding.reviewer));
                lines.extend(quoted(&finding.text));
                lines.push("  The analyst's answer:".into());
                lines.extend(quoted(finding.answer.as_deref().unwrap_or("(none yet)")));
            }
        }
        Ok(lines)
    }
}

fn case_in_words(name: &str, case: &Case) -> Vec<String> {
    let reach = match &case.retired {
        Some(reason) => ("RETIRED, so it binds no later analysis", reason.clone()),
        None => ("Binds every later analysis here that has", case.triggers.to_string()),
    };
    facts(
        format!("The correction `{name}`"),
        [
            ("What went wrong", case.what.clone()),
            reach,
            (
                "Their figures must meet",
                case.check.as_ref().map(ToString::to_string).unwrap_or_default(),
            ),
            ("Their reviewer is asked", case.ask.clone().unwrap_or_default()),
        ],
    )
}
