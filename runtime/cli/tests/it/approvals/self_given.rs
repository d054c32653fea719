//! What the analyst can do alone. A line that is slipped into the journal stands for a forger, and
//! for the first release, which recorded such approvals when it was asked to.

use dda_core::Digest;
use serde_json::{Value, json};

use crate::bundle::{as_a_stranger, exported};
use crate::lab::{CONFIG, Lab, SPEC, echo};
use crate::people::verdict;
use crate::tampering::{drop_copies, forge};

/// Appends an approval of the plan as its files have it now.
pub fn slip_in_the_plan(lab: &Lab, tier: &str, proof: Value) {
    let [spec, config] = [SPEC, CONFIG].map(|file| {
        let digest = Digest::of(lab.read(file).as_bytes());
        lab.write(&format!(".analysis/objects/{digest}"), lab.read(file));
        digest
    });
    let subjects = json!([
        {"kind": "spec", "digest": spec},
        {"kind": "tier", "name": tier, "digest": Digest::of(tier.as_bytes())},
        {"kind": "config", "digest": config},
    ]);
    slip_in(lab, json!({"subjects": subjects, "proof": proof, "objects": [spec, config]}));
}

pub fn slip_in(lab: &Lab, mut approval: Value) {
    approval["head"] = lab.json("verify-chain")["head"].clone();
    (approval["kind"], approval["at"]) = ("approval".into(), lab.events()[0]["at"].clone());
    drop_copies(lab);
    forge(lab, |events| events.push(approval));
}

fn unsigned() -> Value {
    json!({"status": "UNVERIFIED"})
}

fn without_approvers(lab: &Lab) {
    let config = lab.read(CONFIG);
    let kept = config.lines().filter(|line| !line.contains("approvers:") && !line.contains("ssh-"));
    lab.write(CONFIG, kept.flat_map(|line| [line, "\n"]).collect::<String>());
}

/// At `tier`, with the reviewer `first` and no approver.
fn alone(tier: &str) -> Lab {
    let lab = Lab::planned("a");
    lab.edit(SPEC, "EXPLORE", tier);
    lab.write("variants/a.wat", echo("a"));
    lab.list_reviewers(&lab.reviewer("first"));
    lab
}

fn block(lab: &Lab, stage: &str) {
    lab.reviewer_says("first", &verdict(&[("blocking", "Refunds are counted")]));
    lab.dda(&format!("review run {stage}")).exits(1).says("F1, blocking");
    lab.dda("review answer F1 No").ok();
}

#[test]
fn with_no_approver_a_plan_passes_unsigned_until_one_is_listed_or_it_is_published() {
    let lab = alone("DECIDE");
    lab.dda("approve plan --no-sign").ok().says("UNVERIFIED");
    lab.dda("review run teardown").ok();
    lab.passes("G3").says("UNVERIFIED");

    let published = lab.copied("published");
    published.edit(SPEC, "DECIDE", "PUBLISH");
    published.dda("approved config").exits(1).says("PUBLISH refuses");
    published.dda("approve plan --no-sign").exits(1).says("PUBLISH refuses");

    lab.new_key("lead", "");
    lab.dda("approver add lead --key ../home/.ssh/lead").ok();
    lab.dda("approve config").ok();
    lab.dda("lock").exits(3).says("now an approver is listed").says("lead runs");
    lab.dda("approve plan").ok().hides("first listed after");
    lab.dda("lock").ok();
}

#[test]
fn no_edit_of_the_config_takes_an_approver_off_the_list() {
    let lab = Lab::staffed("DECIDE");
    lab.dda("approve plan --no-sign").exits(1).says("only the word of lead counts");
    without_approvers(&lab);
    lab.dda("approve plan --no-sign").exits(1).says("only the word of lead counts");
    lab.new_key("me", "");
    lab.dda("approver add me --key ../home/.ssh/me").ok().says("counts once lead runs");
    lab.dda("approve plan --key ../home/.ssh/me").exits(1).says("does not list the key");
    lab.edit(SPEC, "DECIDE", "EXPLORE");
    lab.dda("approve tier --no-sign").exits(1).says("only the word of lead counts");
    assert!(lab.events_of("approval").is_empty());

    lab.dda("approve config").ok().says("REMOVED approver: lead");
    lab.dda("approve plan --key ../home/.ssh/me").ok();
}

#[test]
fn an_approver_who_was_written_in_by_hand_stays_once_dda_has_acted_on_the_list() {
    for (tier, step, code) in
        [("DECIDE", "approve plan --no-sign", 1), ("DECIDE", "lock", 3), ("EXPLORE", "lock", 0)]
    {
        let lab = alone(tier);
        let entry = format!("approvers: [{{name: lead, key: '{}'}}]\n", lab.new_key("lead", ""));
        lab.write(CONFIG, lab.read(CONFIG) + &entry);
        lab.dda(step).exits(code);
        without_approvers(&lab);
        lab.dda("approve plan --no-sign").exits(1).says("only the word of lead counts");
    }
}

#[test]
fn an_unsigned_plan_on_the_record_passes_no_gate_until_the_approver_signs() {
    let lab = Lab::locked_at("DECIDE");
    lab.edit(SPEC, "ahead", "behind");
    slip_in_the_plan(&lab, "DECIDE", unsigned());
    lab.dda("review run teardown").ok();
    let parked = lab.dda("lock --amend other").exits(3).says("does not count");
    parked.says("lead runs `dda approve plan`");
    lab.write("../trusted", lab.public_key("lead"));
    lab.dda("verify --trust ../trusted").exits(1).says("does not count");
    lab.dda("approve plan").ok();
    lab.dda("lock --amend other").ok();
    lab.dda("verify --trust ../trusted").ok();
}

#[test]
fn nobody_overrules_a_reviewer_or_buys_more_rounds_without_a_signature() {
    let lab = alone("DECIDE");
    lab.dda("approve plan --no-sign").ok();
    block(&lab, "teardown");
    lab.dda("approve teardown --no-sign").exits(1).says("only a listed approver decides");
    lab.dda("review run teardown").exits(3).says("failed twice");
    lab.dda("review answer F2 No").ok();
    let subjects = json!([{"kind": "teardown", "digest": lab.events_of("review")[0]["subject"]}]);
    slip_in(&lab, json!({"subjects": subjects, "proof": unsigned()}));
    lab.dda("review run teardown").exits(3).says("failed twice");
    lab.dda("lock").exits(3).says("dda approver add NAME");
    assert_eq!(lab.calls_to("first"), 2);

    // Anyone can make a key, so the reader is told when this one came.
    lab.new_key("late", "");
    lab.dda("approver add late --key ../home/.ssh/late").ok();
    for step in ["approve plan", "approve teardown", "lock", "run --all"] {
        lab.dda(step).ok();
    }
    as_a_stranger(&exported(&lab, ""), "")
        .ok()
        .says("first listed after a reviewer had found fault")
        .says("(failed teardown review) does not count");
}

#[test]
fn nobody_replaces_a_reviewer_or_lowers_the_tier_without_a_signature() {
    let lab = alone("DECIDE");
    for step in ["approve plan --no-sign", "review run teardown", "lock", "run --all"] {
        lab.dda(step).ok();
    }
    block(&lab, "results");
    let (first, lenient) = (lab.reviewer("first"), lab.reviewer("lenient"));
    for reviewers in [lenient.clone(), format!("{lenient}, {first}"), String::new()] {
        lab.list_reviewers(&reviewers);
        lab.dda("approve config --no-sign").exits(1).says("replaces the reviewer");
    }
    lab.list_reviewers(&lenient);
    slip_in_the_plan(&lab, "DECIDE", unsigned());
    lab.dda("lock --amend kinder").exits(3).says("does not count");

    lab.list_reviewers(&format!("{first}, {lenient}"));
    lab.dda("approve config --no-sign").ok();
    lab.edit(SPEC, "DECIDE", "EXPLORE");
    lab.dda("approve tier --no-sign").exits(1).says("lowers the tier DECIDE");
    slip_in_the_plan(&lab, "EXPLORE", unsigned());
    lab.dda("lock --amend lower").exits(3).says("does not count");
    assert_eq!(lab.calls_to("lenient"), 0);
}

#[test]
fn a_blocking_verdict_outlasts_a_tier_or_a_config_that_nobody_approved() {
    let lowered = alone("DECIDE");
    lowered.dda("approve config --no-sign").ok();
    block(&lowered, "teardown");
    lowered.edit(SPEC, "DECIDE", "EXPLORE");
    lowered.dda("lock").exits(1).says("has not reviewed the plan since the last change");
    lowered.list_reviewers("");
    lowered.dda("lock").exits(3).says("no longer asks them");

    let lab = alone("EXPLORE");
    block(&lab, "teardown");
    lab.list_reviewers(&lab.reviewer("lenient"));
    lab.edit(SPEC, "EXPLORE", "DECIDE");
    lab.dda("approve plan --no-sign").ok();
    for step in ["review run teardown", "lock"] {
        lab.dda(step).exits(3).says("no longer asks them");
    }
    lab.new_key("lead", "");
    lab.dda("approver add lead --key ../home/.ssh/lead").ok();
    lab.dda("approve plan").ok().says("blocked the teardown review");
    lab.dda("review run teardown").ok();
    lab.dda("lock").ok();
}

#[test]
fn a_reviewer_whose_script_was_rewritten_is_disclosed() {
    let lab = Lab::locked_at("DECIDE");
    lab.dda("run --all").ok();
    lab.write("answer.md", "It is {{ a.n }}.");
    lab.dda("review run results").ok();
    lab.dda("report").ok();
    assert!(!lab.read("reports/answer.md").contains("changed between its reviews"));
    lab.write("../first", lab.read("../first") + "# Be kind.\n");
    lab.write("answer.md", "It is just {{ a.n }}.");
    lab.dda("review run results").ok();
    lab.dda("report").ok();
    assert!(lab.read("reports/answer.md").contains("changed between its reviews"));
}

#[test]
fn an_unsigned_correction_keeps_binding_where_an_approver_is_listed() {
    let lab = Lab::locked_at("DECIDE");
    lab.dda("run --all").ok();
    let case = "what: Twice\ntriggers: {sources: [orders]}\ncheck: n > 1\n";
    let digest = Digest::of(case.as_bytes());
    lab.write(&format!(".analysis/objects/{digest}"), case);
    let subjects = json!([{"kind": "correction", "name": "twice", "digest": digest}]);
    slip_in(&lab, json!({"subjects": subjects, "proof": unsigned(), "objects": [digest]}));
    lab.fails("G7", "the correction `twice`");
}
