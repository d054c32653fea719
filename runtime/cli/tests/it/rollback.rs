use std::fs;

use crate::lab::{JOURNAL, Lab, ORDERS, SPEC, copy_folder, echo};

/// Makes a second run, lets `drop_it` lose it, and demands it back.
#[track_caller]
fn survives(drop_it: impl Fn(&Lab)) {
    let lab = Lab::new();
    lab.git(&["init"]);
    lab.git(&["commit", "--allow-empty", "-m", "Begin"]);
    lab.plan("a");
    lab.dda("lock").ok();
    lab.run("a.wat", echo("a"), "").ok();
    lab.commit_all();
    copy_folder(&lab.work, &lab.outside("older"));
    lab.run("unwelcome.wat", echo("b"), "--why curious").ok();
    let journal = lab.read(JOURNAL);

    drop_it(&lab);
    for judge in ["verify-chain", "verify", "log"] {
        lab.dda(judge).exits(1).says("dda recover");
    }
    let status = lab.dda("status --json").exits(1).json();
    assert_eq!((&status["tried"], &status["next"]), (&2.into(), &"dda recover".into()));

    lab.dda("recover").ok();
    assert!(lab.read(JOURNAL).starts_with(&journal));
    assert_eq!(lab.read("variants/unwelcome.wat"), echo("b"));
    lab.dda("show unwelcome stdout").ok().says("b,32");
    lab.verifies(2);
    lab.dda("recover").ok().says("nothing to recover");
    lab.git(&["fsck", "--strict"]);
}

#[test]
fn git_reset() {
    survives(|lab| drop(lab.git(&["reset", "--hard"])));
}

#[test]
fn git_reset_to_before_the_lock_and_clean() {
    survives(|lab| {
        lab.git(&["reset", "--hard", "HEAD~2"]);
        lab.git(&["clean", "-fdx"]);
        lab.git(&["reflog", "expire", "--expire=now", "--all"]);
        lab.git(&["gc", "--prune=now"]);
        fs::remove_dir_all(&lab.state).unwrap();
        assert!(!lab.path(".analysis").exists());
    });
}

#[test]
fn git_stash() {
    survives(|lab| drop(lab.git(&["stash", "--include-untracked"])));
}

#[test]
fn git_clean() {
    survives(|lab| drop(lab.git(&["clean", "-fdx"])));
}

#[test]
fn git_rebase() {
    survives(|lab| {
        lab.commit_all();
        lab.git(&["commit", "--allow-empty", "-m", "Later"]);
        lab.git(&["rebase", "--onto", "HEAD~2", "HEAD~1"]);
    });
}

#[test]
fn an_older_copy_of_the_whole_repository() {
    survives(|lab| {
        fs::remove_dir_all(&lab.work).unwrap();
        copy_folder(&lab.outside("older"), &lab.work);
    });
}

#[test]
fn the_folder_and_the_ref_both_deleted() {
    survives(|lab| {
        fs::remove_dir_all(lab.path(".analysis")).unwrap();
        lab.git(&[
            "update-ref",
            "-d",
            lab.git(&["for-each-ref", "--format=%(refname)", "refs/dda"]).trim(),
        ]);
    });
}

#[test]
fn any_writer_restores_first_so_starting_over_gains_nothing() {
    let lab = Lab::with_a_run();
    fs::remove_dir_all(lab.path(".analysis")).unwrap();
    lab.dda("init").ok().says("restored");
    lab.edit(SPEC, "ahead", "behind");
    lab.dda("lock").exits(1).says("--amend");
    assert_eq!(lab.json("lock --amend hindsight")["label"], "post-data");

    lab.git(&["reset", "--hard", "HEAD~"]);
    lab.run("a.wat", echo("a"), "")
        .ok()
        .says("restored .analysis/spec.md")
        .says("committed the lock again");
    assert!(lab.read(SPEC).contains("behind"));
}

#[test]
fn what_a_crash_leaves_is_mended_and_is_no_tampering() {
    let lab = Lab::with_a_run();
    let reference = lab.git(&["for-each-ref", "--format=%(refname)", "refs/dda"]).trim().to_owned();
    lab.git(&["update-ref", &reference, &format!("{reference}~")]);
    lab.write(&format!(".git/{reference}.lock"), "");
    lab.write(JOURNAL, lab.read(JOURNAL) + r#"{"seq":5,"prev":"ab"#);

    assert_eq!(lab.json("verify-chain")["rings"]["ref"], "lagging");
    lab.run("a.wat", echo("a"), "").ok().says("part of a line");
    assert_eq!(lab.events()[5]["kind"], "mend");
    assert_eq!(
        lab.json("verify-chain")["rings"],
        serde_json::json!({"ref": "agrees", "register": "agrees"})
    );
    lab.verifies(2);
}

#[test]
fn two_clones_that_both_appended_are_joined_and_both_count() {
    let ours = Lab::planned("a");
    ours.write("variants/a.wat", echo("a"));
    ours.dda("lock").ok();
    let theirs = ours.cloned("theirs");
    assert_eq!(theirs.json("verify-chain")["rings"]["ref"], "absent");
    theirs.write("data/orders.csv", ORDERS);
    theirs.dda("recover").ok().says("restored the snapshot");
    for (lab, own) in [(&ours, "ours.wat"), (&theirs, "theirs.wat")] {
        lab.run("a.wat", echo("a"), "").ok();
        lab.run(own, echo(&own[..4]), "--why curious").ok();
        lab.commit_all();
    }

    theirs.try_git(&["pull", "--no-rebase"]).exits(1).says("CONFLICT");
    theirs.dda("recover").ok().says("joined");
    theirs.commit_all();
    ours.git(&["pull", "--no-rebase", theirs.work.to_str().unwrap()]);
    ours.dda("recover").ok();
    for lab in [&ours, &theirs] {
        let log = lab.json("log");
        let labels: Vec<_> = log["runs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|run| run["label"].as_str().unwrap())
            .collect();
        assert_eq!(labels, ["locked", "exploratory", "locked", "exploratory"]);
        assert_eq!(log["tried"], 3);
        lab.verifies(4);
    }
}

#[test]
fn a_look_in_one_clone_cannot_be_outrun_in_another() {
    let peeker = Lab::locked("a");
    let clean = peeker.copied("clean");
    peeker.run("a.wat", echo("peek"), "").ok();
    clean.edit(SPEC, "ahead", "behind");
    assert_eq!(clean.json("lock --amend hindsight")["label"], "pre-data");
    clean.run("a.wat", echo("tuned"), "").ok();

    crate::lab::Said::from(clean.dda_command("recover --from").arg(&peeker.work).output().unwrap())
        .ok();
    let log = clean.json("log");
    assert_eq!(log["locks"][1]["label"], "post-data");
    assert_eq!([&log["runs"][0]["label"], &log["runs"][1]["label"]], ["exploratory"; 2]);
    clean.verifies(2);
}

#[test]
fn writers_at_once_lose_nothing() {
    let lab = Lab::with_a_run();
    std::thread::scope(|scope| {
        for number in 0..6 {
            let lab = &lab;
            scope.spawn(move || {
                lab.dda(&format!("run --variant a variants/a.wat --why many --param n={number}"))
                    .ok()
            });
        }
    });
    assert_eq!(lab.json("status")["tried"], 7);
    lab.verifies(7);
}
