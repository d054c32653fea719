//! The lowest tier allowed, what each tier takes, and steps that wait for a person.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::lab::{CONFIG, Lab, SPEC, Said};

#[test]
fn typed_fields_set_the_lowest_tier() {
    for (file, from, to, lowest) in [
        (SPEC, "decision: none", "decision: Ship it or not", "DECIDE"),
        (SPEC, "tier:", "topics: [growth, Money]\ntier:", "DECIDE"),
        (CONFIG, "csv]", "csv]\n    pii_columns: [arm]", "DECIDE"),
        (CONFIG, "csv]", "csv]\n    min_tier: PUBLISH", "PUBLISH"),
        (SPEC, "audience: self", "audience: external", "PUBLISH"),
    ] {
        let lab = Lab::planned("a");
        lab.edit(file, from, to);
        lab.fails("G2", &format!("set `tier: {lowest}`"));
        lab.dda("approve plan --no-sign").exits(1).says(lowest);
        lab.dda("lock").exits(1).says(lowest);
        lab.edit(SPEC, "EXPLORE", lowest);
        lab.fails("G2", "a person has to approve");
    }
    let lab = Lab::planned("a");
    lab.edit(SPEC, "Compare", "Money and health are at stake. Compare");
    lab.passes("G2").says("lowest allowed is EXPLORE");
}

#[test]
fn status_leads_from_the_plan_to_reviewed_results() {
    for tier in ["DECIDE", "PUBLISH"] {
        let lab = Lab::staffed(tier);
        lab.dda("lock").exits(3).says("lead runs `dda approve plan`");
        for step in [
            "approve plan",
            "review run teardown",
            "lock",
            "run --all",
            "verify",
            "review run results",
        ] {
            assert_eq!(lab.json("status")["next"], format!("dda {step}"));
            lab.dda(step).ok();
        }
        (0..8).for_each(|number| drop(lab.passes(&format!("G{number}"))));
        assert_eq!(lab.calls_to("first"), 2);
        assert_eq!(lab.calls_to("second"), if tier == "PUBLISH" { 2 } else { 0 });
        lab.commit_all();
        lab.copied("judge").passes("G7");
    }
}

#[test]
fn reviewers_are_listed_before_a_person_is_troubled() {
    let lab = Lab::with_an_approver("PUBLISH");
    lab.list_reviewers(&lab.reviewer("first"));
    lab.fails("G3", "needs 2 reviewers, and the config lists 1");
    assert!(lab.json("status")["first"].as_str().unwrap().contains("needs 2 reviewers"));
}

#[test]
fn an_amendment_is_approved_and_reviewed_like_the_first_plan() {
    let lab = Lab::locked_at("DECIDE");
    lab.dda("run --all").ok();
    lab.edit(SPEC, "totals", "means");
    lab.dda("lock --amend means").exits(1).says("since the last change");
    lab.dda("review run teardown").ok();
    assert!(lab.sent_to("first").contains("as it was before the data was seen"));
    lab.dda("lock --amend means").exits(3).says("the spec has changed since it was approved");
    lab.dda("approve spec").ok().says("a new lock is post-data");
    assert_eq!(lab.json("lock --amend means")["label"], "post-data");
}

#[test]
fn lowering_a_locked_tier_takes_a_person() {
    let lab = Lab::locked_at("PUBLISH");
    lab.dda("run --all").ok();
    lab.edit(SPEC, "PUBLISH", "EXPLORE");
    lab.fails("G7", "spec.md has changed since the lock");
    lab.dda("lock --amend lower").exits(3).says("in place of the tier PUBLISH");
    lab.dda("approve tier --no-sign").exits(1).says("PUBLISH refuses");
    lab.dda("approve tier").ok().says("LOWERS it from PUBLISH");
    assert_eq!(lab.json("lock --amend lower")["tier"], "EXPLORE");
}

#[test]
fn an_earlier_approval_of_a_low_tier_does_not_lower_a_later_one() {
    let lab = Lab::staffed("EXPLORE");
    lab.dda("approve tier").ok();
    lab.edit(SPEC, "EXPLORE", "DECIDE");
    lab.pass_the_plan();
    lab.dda("lock").ok();
    lab.edit(SPEC, "DECIDE", "EXPLORE");
    lab.dda("lock --amend lower").exits(3);
}

#[test]
fn a_step_that_waits_goes_on_once_the_person_has_acted() {
    let lab = Lab::staffed("DECIDE");
    lab.dda("approve config").ok();
    lab.dda("review run teardown").ok();
    assert_eq!(lab.dda("lock --wait=1 --json").exits(3).json()["error"]["kind"], "parked");

    let mut lock = lab.dda_command("lock --wait=120");
    let mut lock = lock.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut told = BufReader::new(lock.stderr.take().unwrap()).lines().map(Result::unwrap);
    for kind in ["tier", "spec"] {
        assert!(told.find(|line| line.starts_with("waiting:")).unwrap().contains(kind));
        lab.dda(&format!("approve {kind}")).ok();
    }
    Said::from(lock.wait_with_output().unwrap()).ok().says("locked: version 1");
}

#[test]
fn no_reviewer_is_troubled_with_a_draft_that_is_still_to_change() {
    let lab = Lab::locked_at("DECIDE");
    lab.dda("run --all").ok();
    lab.dda("verify").ok();
    lab.dda("status").ok().says("first: write answer.md").says("next: dda review run results");
    lab.dda("report").exits(1).says("in your own words before the review");
    lab.write("answer.md", "It is {{ a.n }}, on 12 days.\n");
    lab.dda("review run results").exits(1).says("`12` is typed");
    assert_eq!(lab.calls_to("first"), 1);
    lab.edit("answer.md", ", on 12 days", "");
    lab.dda("status").ok().hides("first:");
    lab.dda("review run results").ok();
    lab.dda("report").ok().hides("first:").says("next: dda archive");
}
