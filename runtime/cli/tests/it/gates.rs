//! Each gate's pass and its failures.

use std::fs;

use crate::lab::{CONFIG, Lab, SPEC, echo, files_in};
use crate::tampering::{drop_copies, forge};

const SECTIONS: &str =
    "## Hypotheses\nb leads.\n## Method\nSums.\n## Exclusions\nNone.\n## Risks\nFew rows.";

#[test]
fn the_template_passes_nothing_until_it_is_written() {
    let lab = Lab::new();
    lab.dda("init").ok();
    lab.fails("G0", "`question` is not written yet");
    lab.dda("lock").exits(1).says("G0");
    lab.edit(SPEC, "question: TODO", "question: Is b ahead? If so, why?");
    lab.fails("G0", "more than one sentence");
    lab.edit(SPEC, " If so, why?", "");
    lab.passes("G0");
    lab.fails("G1", "the paths of `orders` are not written yet");
    lab.edit(CONFIG, "TODO", "orders.csv");
    lab.passes("G1");
    lab.dda("gate G99").exits(2);
}

#[test]
fn g1_names_what_the_plan_lacks() {
    for (from, to, reason) in [
        ("[orders]", "[sales]", "no source `sales`"),
        ("[a]", "[]", "no variant is planned"),
        ("exposure: none", "exposure: ''", "`prior_exposure` is not written"),
        ("Compare the totals.", "- TODO: say how", "a TODO is left"),
        ("tier:", "metrics: [lift]\ntier:", "dda define lift"),
        ("tier:", "follows: ../nowhere\ntier:", "no other analysis"),
    ] {
        let lab = Lab::planned("a");
        lab.edit(SPEC, from, to);
        lab.fails("G1", reason);
        lab.dda("lock").exits(1).says(reason);
    }
}

#[test]
fn each_rung_asks_for_more_of_a_plan() {
    let lab = Lab::planned("a");
    lab.edit(SPEC, "Compare the totals.", "<!-- Advice is no prose. -->");
    lab.specify("rung: glance");
    lab.passes("G1");
    lab.edit(SPEC, "glance", "quick");
    lab.fails("G1", "needs some prose");
    lab.edit(SPEC, "-->", "-->\nCompare.");
    lab.passes("G1");
    lab.edit(SPEC, "quick", "full");
    lab.fails("G1", "a section on Hypotheses");
    lab.edit(SPEC, "Compare.", &SECTIONS.replace("Sums.", ""));
    lab.fails("G1", "a section on Method");
    lab.edit(SPEC, "Method\n", "Method\nSums.");
    lab.passes("G1");
    lab.edit(SPEC, "full", "study");
    lab.fails("G1", "names the one that it follows");
    lab.specify("follows: none");
    lab.passes("G1");
}

#[test]
fn a_milestone_inherits_the_exposure_of_the_one_that_it_follows() {
    let first = Lab::with_a_run();
    let milestone = |name: &str, fields: &str| {
        let lab = first.at(first.path(name));
        lab.plan("a");
        lab.write("data/orders.csv", format!("arm,total\n{name},1\n"));
        lab.specify(fields);
        lab.json("lock")["label"].clone()
    };
    assert_eq!(milestone("apart", "follows: none"), "pre-data");
    assert_eq!(milestone("second", "follows: .."), "pre-data (prior exposure)");
    assert_eq!(milestone("third", "follows: ../second"), "pre-data (prior exposure)");
    assert_eq!(first.json("status second")["follows"], first.json("status")["analysis"]);
}

#[test]
fn g4_holds_the_plan_and_the_branch_to_the_lock() {
    let lab = Lab::planned("a");
    lab.git(&["commit", "--allow-empty", "-m", "Begin"]);
    lab.fails("G4", "not locked yet");
    lab.dda("lock").ok();
    lab.passes("G4").says("version 1, pre-data");
    for file in [SPEC, CONFIG] {
        lab.write(file, lab.read(file) + "# More\n");
        lab.fails("G4", &format!("{file} has changed"));
        lab.dda("profile").exits(1).says("--amend");
        lab.dda("lock --amend more").ok();
    }
    lab.git(&["reset", "HEAD~3"]);
    lab.fails("G4", "lacks the commit");
    lab.dda("lock").ok();
    lab.passes("G4").says("version 3");
    lab.edit(crate::lab::JOURNAL, "ahead", "behind");
    lab.dda("gate G4").exits(4).says("G4: fail");
}

#[test]
fn g5_wants_a_recorded_profile_of_the_expectations_in_force() {
    let lab = Lab::locked("a");
    lab.passes("G5").says("no `expect`");
    lab.specify("expect: {orders: {total: {min: 20}}}");
    lab.dda("lock --amend expect").ok();
    lab.fails("G5", "no profile has checked");
    assert!(lab.events_of("profile").is_empty());
    lab.dda("profile");
    lab.fails("G5", "1 expectation unmet");
    lab.edit(SPEC, "min: 20", "min: 0");
    assert_eq!(lab.json("lock --amend lower")["label"], "post-data");
    lab.fails("G5", "no profile has checked");
    lab.dda("profile").ok();
    lab.passes("G5");
    fs::remove_dir_all(lab.store()).unwrap();
    lab.fails("G5", "whole snapshot");
}

#[test]
fn g6_wants_every_planned_run_and_g7_replays_them() {
    let lab = Lab::locked("a, b");
    lab.fails("G6", "not run: a, b");
    lab.fails("G7", "no run to replay");
    lab.write("variants/b.wat", echo("b"));
    lab.run("a.wat", echo("a"), "").ok();
    lab.fails("G6", "not run: b");
    lab.dda("run --all").ok();
    lab.run("x.wat", echo("x"), "--why curious").ok();
    lab.passes("G6").says("1 unplanned with a reason");
    lab.dda("status").ok().says("G7: fail — these runs have not been replayed");
    lab.passes("G7").says("replayed 3 runs");
    lab.dda("status").ok().says("G7: pass");

    drop_copies(&lab);
    forge(&lab, |events| {
        let [.., start, end] = &mut events[..] else { unreachable!() };
        (start["why"], end["fuel"]) = (().into(), 1.into());
    });
    lab.fails("G6", "of `x` is unplanned, and has no reason");
    lab.fails("G7", "a replay of `x` differs in fuel");
    lab.dda("status").ok().says("G7: fail — a run did not replay");
}

#[test]
fn status_shows_every_gate_and_judges_write_nothing() {
    let lab = Lab::locked_at("DECIDE");
    lab.dda("run --all").ok();
    let (before, status) = (files_in(&lab.work), lab.json("status"));
    for (number, gate) in status["gates"].as_array().unwrap()[..8].iter().enumerate() {
        assert_eq!(gate["pass"], number < 7, "{gate}");
        let alone = lab.dda(&format!("gate G{number} --json")).json();
        assert_eq!((&alone["gate"], &alone["pass"]), (&gate["gate"], &gate["pass"]));
    }
    for judge in ["approved", "review list", "review packet", "verify-chain", "doctor"] {
        lab.dda(judge).ok();
    }
    assert!(before == files_in(&lab.work));
}

#[test]
fn an_abandoned_analysis_keeps_its_record_and_takes_no_more_work() {
    let lab = Lab::with_a_run();
    lab.dda_with("abandon --reason", " ").exits(2);
    lab.dda_with("abandon --reason", "No control group").ok();
    assert!(lab.git(&["log", "-1"]).contains("No control group"));
    for step in ["lock", "profile", "run --all", "approve plan --no-sign", "abandon --reason again"]
    {
        lab.dda(step).exits(1).says("abandoned: No control group");
    }
    lab.fails("G4", "abandoned");
    assert_eq!(lab.json("status")["tried"], 1);
    lab.verifies(1);
}
