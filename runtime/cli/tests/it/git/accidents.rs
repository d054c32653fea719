//! Accidents that must cost no try, and lead somewhere.

use std::fs;

use crate::lab::{Lab, ORDERS, SPEC, echo, wat};

fn starts(lab: &Lab) -> usize {
    lab.events().iter().filter(|event| event["kind"] == "start").count()
}

#[test]
fn a_fresh_clone_runs_once_the_data_is_in_place_and_tries_nothing_before() {
    let lab = Lab::locked("a");
    let clone = lab.cloned("clone");
    for data in ["", "arm,total\nother,1\n"] {
        if !data.is_empty() {
            clone.write("data/orders.csv", data);
        }
        clone.run("a.wat", echo("a"), "").exits(2).says("original files at data/orders.csv");
        clone.dda("recover").exits(2).hides("nothing to recover").hides("dda recover");
    }
    assert_eq!(starts(&clone), 0);
    clone.write("data/orders.csv", ORDERS);
    assert_eq!(clone.run("a.wat", echo("a"), "").ok().run()["status"], "completed");

    for chunk in fs::read_dir(clone.store()).unwrap() {
        fs::write(chunk.unwrap().path(), "").unwrap();
    }
    clone.run("a.wat", echo("a"), "").ok().says("restored the snapshot");
    assert_eq!(starts(&clone), 2);
}

#[test]
fn a_clone_makes_again_the_outputs_that_a_step_needs() {
    let lab = Lab::with_a_run();
    lab.commit_all();
    let clone = lab.cloned("clone");
    clone.write("data/orders.csv", ORDERS);
    clone.run("b.wat", echo("b"), "--needs a --why more").ok().says("replayed 1 run");
}

#[cfg(target_os = "linux")]
#[test]
fn a_machine_without_the_address_space_tries_nothing() {
    let lab = Lab::locked("a");
    lab.write("variants/a.wat", echo("a"));
    let mut cramped = lab.command("prlimit");
    cramped.args(["--as=3000000000", env!("CARGO_BIN_EXE_dda"), "run", "--all"]);
    crate::lab::Said::from(cramped.output().unwrap()).exits(2).says("nothing was tried");
    assert_eq!(starts(&lab), 0);
}

#[test]
fn the_advice_leads_through_a_rebase() {
    let ours = Lab::with_a_run();
    ours.commit_all();
    let theirs = ours.cloned("theirs");
    theirs.write("data/orders.csv", ORDERS);
    for (lab, own) in [(&ours, "ours.wat"), (&theirs, "theirs.wat"), (&theirs, "more.wat")] {
        lab.run(own, echo(&own[..4]), "--why curious").ok();
        lab.commit_all();
    }
    let mut rebase = theirs.try_git(&["pull", "--rebase"]).exits(1);
    assert_eq!(theirs.dda("status --json").json()["next"], "dda recover");
    for _ in 0..2 {
        assert_eq!(rebase.code, Some(1));
        for command in ["recover", "recover", "status"] {
            assert_eq!(theirs.json(command)["next"], "git add .analysis");
        }
        theirs.git(&["add", ".analysis"]);
        assert_eq!(theirs.json("recover")["next"], "git status");
        rebase = theirs.try_git(&["-c", "core.editor=true", "rebase", "--continue"]);
    }
    rebase.ok();
    theirs.verifies(4);
}

#[test]
fn terminals_and_clones_at_once_make_each_planned_cell_once() {
    let lab = Lab::planned("a, b");
    lab.edit(SPEC, "tier:", "grid: {b: {days: [7, 14]}}\ntier:");
    let slow = "(local $n i32) (loop (br_if 0 (i32.ne (i32.const 500000000) \
                (local.tee $n (i32.add (local.get $n) (i32.const 1))))))";
    for variant in ["a", "b"] {
        lab.write(&format!("variants/{variant}.wat"), wat(slow));
    }
    lab.dda("lock").ok();
    let mut clone = lab.copied("clone");
    clone.state.clone_from(&lab.state);
    std::thread::scope(|scope| {
        for terminal in [&lab, &lab, &clone] {
            scope.spawn(|| terminal.dda("run --all").ok().hides("killed"));
        }
    });
    lab.dda("recover").ok();
    assert_eq!(starts(&lab), 3);
    lab.verifies(3);
}
