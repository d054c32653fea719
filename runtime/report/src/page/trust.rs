//! Why to believe the answer, and what is not proven, in plain words and from the facts alone.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::count;
use dda_core::{LockLabel, RunLabel, Tier};

use super::{edits, holm};
use crate::Facts;
use crate::doc::{Block, Line, bullets, code, heading, strong, text};
use crate::facts::NOT_TRIED;
use crate::ledger::Ledger;
use crate::words::{clip, list, when};

#[derive(Default)]
struct Panel {
    sound: Vec<Line>,
    unproven: Vec<Line>,
}

pub fn blocks(ledger: &Ledger) -> Vec<Block> {
    let (facts, mut panel) = (ledger.runs.facts, Panel::default());
    panel.doubt(
        "That the data or the method is right.",
        "dda proves order, replay and completeness. It cannot tell whether the data are accurate, \
         the method suits the question, or the words are a fair reading of the numbers.",
    );
    panel.order(facts);
    panel.custody(facts);
    panel.numbers(ledger);
    panel.runs(ledger);
    panel.luck(facts);
    panel.sources(facts);
    panel.rounds(facts);
    panel.reviews(facts);
    panel.people(facts);
    if !facts.drift.is_empty() {
        panel.doubt(
            "The source files have changed.",
            "The answer is about the copy that was locked.",
        );
    }
    if !facts.disclosures.is_empty() {
        let more = count(facts.disclosures.len(), "disclosure");
        panel.doubt("There is more to know.", format!("The record, at the end, has {more}."));
    }
    let side =
        |class, title, items| Block::Group(class, None, vec![heading(3, title), bullets(items)]);
    let sides = vec![
        side("sound", "Why to believe it", panel.sound),
        side("unproven", "What is not proven", panel.unproven),
    ];
    let panel = [Block::Group("trust", None, sides)].into_iter();
    panel.chain(holm::blocks(ledger)).chain(edits::blocks(ledger.runs)).collect()
}

impl Panel {
    fn credit(&mut self, lead: &str, more: impl AsRef<str>) {
        self.sound.push(vec![strong(lead), text(format!(" {}", more.as_ref()))]);
    }

    fn doubt(&mut self, lead: &str, more: impl AsRef<str>) {
        self.unproven.push(vec![strong(lead), text(format!(" {}", more.as_ref()))]);
    }

    fn order(&mut self, facts: &Facts) {
        let labelled = |label| facts.locks.iter().filter(move |lock| lock.label == label);
        let late = labelled(LockLabel::PostData).count();
        if let Some(lock) = facts.locks.iter().rfind(|lock| lock.label != LockLabel::PostData) {
            let lead = if late == 0 { "The plan came first." } else { "A first plan came first." };
            let lead = if lock.label == LockLabel::PreData { lead } else { "A plan was locked." };
            let at = when(&lock.at);
            self.credit(
                lead,
                format!("It was locked on {at}, before this analysis looked at the data."),
            );
        }
        if labelled(LockLabel::PriorExposure).next().is_some() {
            let more =
                "There was prior exposure, so the plan may have been shaped by what was seen.";
            self.doubt("The data had been seen before.", more);
        }
        if late > 0 {
            let more = format!(
                "With {} made post-data, what was seen may have shaped the question or the method.",
                count(late, "amendment")
            );
            self.doubt("The plan was changed after a look.", more);
        }
        if facts.edits.iter().any(|edit| edit.repairs.is_some()) {
            self.doubt(
                "Planned code was repaired.", "The code that it replaced had shown nothing of the data, and gave no number. The change is shown below.",
            );
        }
        if facts.ruling.as_ref().is_some_and(|ruling| !ruling.written_beforehand) {
            self.doubt(
                "The decision rules came late.",
                "They were written after a look at the data.",
            );
        }
    }

    fn custody(&mut self, facts: &Facts) {
        let Some(custody) = &facts.custody else { return };
        let key = list(&custody.keys);
        if custody.held_all {
            let more = format!(
                "It made every run, and signed a receipt for each. Looks off the record were prevented, as far as its key, {key}, is trusted."
            );
            self.credit("A custodian held the data.", more);
        } else {
            let more = format!(
                "Its key is {key}. Under another lock the analyst could open the data, so looks off the record were not prevented."
            );
            self.doubt("A custodian held only some of the data.", more);
        }
        let release = if custody.reviewed {
            "A person there approved each result before its release."
        } else {
            "It released results with no review."
        };
        let more = format!(
            "Ask it for its key by another way than this report came. It knew the analyst as {}, with {} at this data by {}; of later ones, only it can tell. {release}",
            custody.analyst,
            count(custody.looks, "look"),
            when(&custody.at)
        );
        self.doubt("That the key is the custodian's, and that the custodian is honest.", more);
        if custody.dropped > 0 {
            let more = format!(
                "The custodian was asked for {} of this analysis that the record lacks.",
                count(custody.dropped, "look")
            );
            self.doubt("Tries were dropped from the record.", more);
        }
        if custody.elsewhere > 0 {
            let more = format!(
                "The custodian counts {} in other analyses.",
                count(custody.elsewhere, "look")
            );
            self.doubt("The analyst has looked at this data apart from this record.", more);
        }
        if custody.joined > 0 {
            let more = format!(
                "The record has {} from another clone, and no receipt shows what came before those.",
                count(custody.joined, "look")
            );
            self.doubt("Some labels are not attested.", more);
        }
        if custody.kept_back > 0 {
            let more = format!(
                "It kept back {}, which the answer cannot cite.",
                count(custody.kept_back, "output")
            );
            self.doubt("The custodian did not release everything.", more);
        }
        for reason in custody.refusals.iter().take(10) {
            self.doubt("A try gave no result.", clip(reason, 500));
        }
    }

    fn numbers(&mut self, ledger: &Ledger) {
        let late = ledger.runs.facts.locks.iter().any(|lock| lock.label == LockLabel::PostData);
        let exceptions = [
            (!ledger.from_spec.is_empty()).then_some("those that stand in the plan"),
            (!ledger.literals.is_empty()).then_some("those marked as literals"),
        ];
        let but = match list(exceptions.into_iter().flatten()) {
            none if none.is_empty() => none,
            exceptions => format!(", but for {exceptions}"),
        };
        if ledger.answer().next().is_none() {
            self.doubt("The answer cites no run.", "Nothing that it says is traced to the data.");
        } else {
            let more = format!(
                "Each figure, table and chart in the answer comes from a recorded run{but}."
            );
            self.credit("The numbers are traced.", more);
        }
        if !ledger.literals.is_empty() {
            let more = format!("No run stands behind {}.", count(ledger.literals.len(), "literal"));
            self.doubt("Some numbers were typed.", more);
        }
        if late && !ledger.from_spec.is_empty() {
            let more = "As the plan was amended after a look, they may have been put there since.";
            self.doubt("Some numbers stand only in the plan.", more);
        }
        if ledger.claims.iter().any(|claim| claim.run.same_on_synthetic.contains(NOT_TRIED)) {
            let more = "The code fails on plain synthetic data, so a result that was typed into it \
                would not be labelled. Read the code below.";
            self.doubt("Nothing shows that each output depends on the data.", more);
        }
        if !ledger.independent().is_empty() {
            let more =
                "They are labelled: their run read none, or gave the same on synthetic data.";
            self.doubt("Some figures do not depend on the data.", more);
        }
    }

    fn runs(&mut self, ledger: &Ledger) {
        let (runs, facts) = (ledger.runs, ledger.runs.facts);
        let cited = || ledger.claims.iter().map(|claim| claim.run);
        for label in cited().map(|run| run.label).collect::<BTreeSet<_>>() {
            let (lead, meaning) = match label {
                RunLabel::Locked => continue,
                RunLabel::PostDataCode => (
                    "Some code came after a look.",
                    "rest on code that was written or changed once the data had been seen, which may have shaped it. The change is shown below",
                ),
                RunLabel::PostDataLocked => {
                    ("Some results were planned late.", "were planned after a look at the data")
                }
                RunLabel::Corrected => (
                    "Some results were corrected.",
                    "rest on code that replaced the planned code. Both versions are shown below",
                ),
                RunLabel::Exploratory => (
                    "Some results were not planned.",
                    "are leads to follow up, and no test of the plan",
                ),
            };
            self.doubt(lead, format!("Those labelled {label} {meaning}."));
        }
        if cited().any(|run| !run.on_current_snapshot || runs.is_superseded(run)) {
            let more = "Their labels say that the data or the code has been replaced since.";
            self.doubt("Some results are out of date.", more);
        }
        if facts.runs.iter().any(|run| runs.is_primary_since_a_look(run)) {
            let more = "It was planned as one of several, and an amendment put it first once results could be seen.";
            self.doubt("The primary result was chosen late.", more);
        }
        let primary = facts.planned.first().and_then(|plan| runs.result(plan));
        if primary.is_some_and(|primary| !ledger.answer().any(|claim| claim.run.id == primary.id)) {
            let more = "The answer does not cite the run that the plan put first.";
            self.doubt("The primary result is left out.", more);
        }
        let mut sources = cited().flat_map(|run| runs.with_steps(run)).map(|run| run.source);
        if sources.any(|source| facts.code.get(&source).is_none_or(|code| code.files.is_empty())) {
            self.doubt("Some code cannot be read.", "It came as a ready module, with no source.");
        }
        if !facts.packages.is_empty() {
            let more = format!(
                "The analyst chose {}, whose code is not shown here. The record lists each with its digest, to compare with its publisher's.",
                count(facts.packages.len(), "Python package")
            );
            self.doubt("Some code came in packages.", more);
        }
        self.credit(
            "It can be checked.",
            "With the locked data, anyone can run the same code again and compare every byte.",
        );
        let more = format!(
            "The record has {} in all, whatever the outcome. Work outside dda is not on it.",
            count(facts.runs.len(), "run")
        );
        self.credit("Every try is shown.", more);
    }

    fn luck(&mut self, facts: &Facts) {
        match facts.standing_test() {
            Some(test) if !test.moved_the_primary() => {
                let more = format!(
                    "No shuffle of the column {} changed the primary result, which may take the assignment from elsewhere.",
                    test.column
                );
                self.doubt("The shuffle test missed the primary result.", more);
            }
            Some(test) => {
                let more = format!(
                    "It was made again on {} of the column {}, and so was every other try that gave {}.",
                    count(test.draws, "shuffle"),
                    test.column,
                    test.figure
                );
                self.credit("The primary result was held against luck.", more);
                self.doubt(
                    "That the treatment was assigned at random.",
                    "The shuffle test rests on that, and dda cannot check it.",
                );
                if !test.is_planned {
                    self.doubt(
                        "The shuffle test was not in the plan.",
                        "It, or the set of planned cells, was changed after a look at the data.",
                    );
                }
            }
            None if facts.planned_a_test => self.doubt(
                "A shuffle test was planned, and none stands.",
                "It was taken out of the plan, or does not cover every try.",
            ),
            None => {}
        }
    }

    fn sources(&mut self, facts: &Facts) {
        for source in facts.sources.iter().filter(|source| source.current) {
            if let Some(query) = &source.query {
                let more = format!(
                    " What it leaves out is a choice, and only its owner can confirm that {} is its answer: ",
                    source.alias
                );
                self.unproven.push(vec![
                    strong("A query chose the rows."),
                    text(more),
                    code(query),
                ]);
            }
            if source.is_tidied {
                let more = format!(
                    "The record lists the title, units, totals or notes that were left out of {}.",
                    source.alias
                );
                self.doubt("Some lines were taken for no data.", more);
            }
        }
    }

    fn rounds(&mut self, facts: &Facts) {
        if !facts.rounds.is_empty() {
            let more = format!(
                "There are {} so far, and the more there are, the likelier that one stands out by chance. The figures of the others are quoted from their records, and checking this report does not run them again.",
                count(facts.rounds.len(), "round")
            );
            self.doubt("This is one round of several.", more);
        }
    }

    fn reviews(&mut self, facts: &Facts) {
        let latest: BTreeMap<_, _> =
            facts.reviews.iter().map(|it| ((&it.of, &it.reviewer), it.passed)).collect();
        let subjects = |passed: bool| {
            let found = latest.iter().filter(|(_, outcome)| **outcome == passed);
            found.map(|((of, _), _)| format!("the {of}")).collect::<BTreeSet<_>>()
        };
        let failed = subjects(false);
        let passed = &subjects(true) - &failed;
        if latest.is_empty() {
            let asks =
                if facts.tier == Tier::Explore { ", as tier EXPLORE asks for none" } else { "" };
            self.doubt(
                "Nobody reviewed it.",
                format!("There was no review of the plan or the results{asks}."),
            );
        }
        if !passed.is_empty() {
            let more = format!(
                "The review of {} passed. A reviewer, which may be a model, can find fault but not approve.",
                list(passed)
            );
            self.credit("It was reviewed.", more);
        }
        if !failed.is_empty() {
            let more = format!("See the last review of {} in the record.", list(failed));
            self.doubt("A review did not pass.", more);
        }
        for reviewer in &facts.changed_reviewers {
            let more = format!("The files of {reviewer} changed between its reviews.");
            self.doubt("A reviewer was changed.", more);
        }
        let open = facts.findings.iter().filter(|finding| finding.answer.is_none()).count();
        if open > 0 {
            let more = format!("The record has {} with no answer.", count(open, "finding"));
            self.doubt("Review findings are open.", more);
        }
    }

    fn people(&mut self, facts: &Facts) {
        let of = |assurance: &'static str| {
            facts.approvals.iter().filter(move |approval| approval.assurance == assurance)
        };
        for (assurance, lead, how) in [
            ("VERIFIED", "An approval is signed.", "with a key that the record names"),
            ("CONFIRMED", "An approval is confirmed.", "from a listed account, with no signature"),
        ] {
            if let Some(last) = of(assurance).next_back() {
                let who = last.signer.as_deref().unwrap_or("An approver");
                let but = last.caveat.as_ref().map(|it| format!("; but {it}")).unwrap_or_default();
                if assurance == "VERIFIED" || facts.renderer == 1 {
                    self.credit(lead, format!("{who} approved the {}, {how}{but}.", last.of));
                } else {
                    let more = format!("The record says that {who} approved the {}{but}.", last.of);
                    self.doubt("An approval is only CONFIRMED.", more);
                }
            }
        }
        if of("UNVERIFIED").next().is_some() {
            self.doubt(
                "An approval is UNVERIFIED.",
                "It has no signature, so anyone could have given it.",
            );
        }
        if facts.approvals.is_empty() {
            self.doubt("Nobody approved the plan.", "The record holds no approval.");
        }
        let vouched = facts.witnesses.iter().filter_map(|witness| witness.events).max();
        let to_the_lock = facts.locks.first().map_or(0, |lock| lock.events);
        let rewrite = "Whoever controls the analyst's account could have rewritten";
        match vouched {
            None => self.doubt(
                "No outside witness vouches for it.",
                format!("{rewrite} the whole record."),
            ),
            Some(events) if events < to_the_lock => self.doubt(
                "No outside witness vouches for the lock.",
                format!("{rewrite} it, and all that came after."),
            ),
            Some(events) => {
                let (all, held) = (count(facts.events, "event"), events.min(facts.events));
                let more =
                    format!("A witness vouches for {held} of its {all}. The record says which.");
                self.credit("The record was witnessed.", more);
                if events < facts.events {
                    self.doubt("The latest events have no witness.", format!("{rewrite} them."));
                }
            }
        }
    }
}
