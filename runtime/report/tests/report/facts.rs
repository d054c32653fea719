//! What the fixture's record holds before any run.

use std::collections::BTreeMap;

use dda_core::{LockLabel, Tier};
use dda_report::facts::*;

use crate::fixture::{at, digest};

pub fn facts() -> Facts {
    let moments = [
        (2, Mark::Other, "The plan's review passed."),
        (8, Mark::Other, "lead approved the plan."),
        (10, Mark::Lock, "The plan was locked."),
        (15, Mark::FirstLook, "The data was profiled."),
        (20, Mark::Look, "baseline ran 12 times."),
        (34, Mark::Look, "revenue-2 replaced revenue."),
        (50, Mark::Other, "The record was pushed to origin."),
    ];
    let review = |of: &str, minute| Review {
        of: of.into(),
        reviewer: "some-model".into(),
        at: at(minute),
        passed: true,
        outcome: "1 finding, none blocking".into(),
        caveat: Some("The reviewer saw no rows.".into()),
    };
    let finding = |id: &str, of: &str, text: &str, answer: Option<&str>| Finding {
        id: id.into(),
        of: of.into(),
        reviewer: "some-model".into(),
        blocking: false,
        text: text.into(),
        answer: answer.map(String::from),
    };
    Facts {
 custody: None, planned_a_test: false, tests: Vec::new(), tests_elsewhere: 0,
 renderer: dda_report::RENDERER,
 edits: Vec::new(),
 analysis: digest("analysis").short(),
        head: digest("head"),
        events: 52,
        at: at(55),
        question: "Did the new checkout raise conversion?".into(),
        decision: Some("Whether to ship the new checkout to everyone".into()),
        tier: Tier::Decide,
        spec_fields: "variants: [baseline, adjusted-9] # or 61\ngrid: {baseline: {days: [14,7]}}\nrules: [{when: baseline.lift_ci_low > 0.005}]\n".into(),
        spec_prose: "Orders over $10,000 before 2025-11-23 are left out. <!-- 62 -->\n\n63. Budget: 3 million, or 8%.".into(),
        locks: vec![Lock { version: 1, digest: digest("lock"), label: LockLabel::PreData, at: at(10), events: 9, reason: None }],
        planned: Vec::new(),
packages: Default::default(),
        runs: Vec::new(),
        tried: 0,
        code: BTreeMap::new(),
        sources: vec![Source {
            alias: "visits".into(),
            current: true,
            files: vec![File { name: "visits.csv".into(), size: 3_120_456, sha256: digest("file") }],
            rows: Some(48_210),
            query: None, is_tidied: false, pseudonymised: vec!["email".into()],
            notes: vec!["3 blank lines were skipped".into()],
        }],
        drift: Vec::new(),
        definitions: vec![Definition {
            name: "conversion".into(),
            version: "2".into(),
            digest: digest("definition"),
            facts: vec![("Meaning".into(), "The share of visits that end in a paid order.".into())],
        }],
        ruling: None,
        reviews: vec![review("plan", 2), review("results", 45)],
        changed_reviewers: Vec::new(),
findings: vec![
            finding("F1", "plan", "Bots could inflate visits.", Some("They are left out by is_bot.")),
            finding("F2", "results", "Two weeks may not outlast the novelty.", None),
        ],
        approvals: vec![Approval {
            of: "spec, tier DECIDE, config".into(),
            assurance: "VERIFIED".into(),
            signer: Some("lead".into()),
            fingerprint: Some("SHA256:synthetic".into()),
            at: at(8),
            caveat: Some("the key has no passphrase".into()),
        }],
        witnesses: vec![Witness { witness: "the remote origin".into(), events: Some(51), detail: "pushed".into() }],
        disclosures: vec!["The code of revenue changed after the lock.".into()],
        rounds: Vec::new(),
        reopenings: Vec::new(), timeline: moments.map(|(minute, mark, text)| Moment { at: at(minute), mark, text: text.into() }).into(),
    }
}
