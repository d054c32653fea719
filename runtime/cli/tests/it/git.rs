mod accidents;
#[cfg(unix)]
mod kinds;
#[cfg(unix)]
mod leaks;

use crate::lab::{JOURNAL, Lab, SPEC, echo};

fn users_work(lab: &Lab) -> [String; 3] {
    [["status", "--porcelain"], ["diff", "--cached"], ["diff", "--patch"]]
        .map(|[command, flag]| lab.git(&[command, flag, "--", ":/", ":(exclude).analysis"]))
}

/// A repository with every kind of unfinished work, and a planned analysis in it.
fn with_users_work(setting: &str) -> (Lab, Lab) {
    let top = Lab::new();
    top.git(&["init"]);
    top.git(&[&["config"][..], &setting.split('=').collect::<Vec<_>>()].concat());
    for name in ["staged", "unstaged", "both", "deleted", "study/near"] {
        top.write(name, "one\n");
    }
    top.commit_all();
    for name in ["staged", "both", "added", "intended", "untracked"] {
        top.write(name, "two\n");
    }
    top.git(&["add", "staged", "both", "added"]);
    top.git(&["add", "--intent-to-add", "intended"]);
    top.git(&["rm", "deleted"]);
    top.write("both", "six\n");
    top.write("unstaged", "six\n");

    let lab = top.at(top.path("study"));
    lab.plan("a");
    (top, lab)
}

/// A job that a shell put in the background ignores Ctrl-C, and so would the tests' children.
#[cfg(unix)]
fn interruptible(lab: &Lab) -> std::process::Command {
    let mut command = lab.command("/usr/bin/env");
    command.args(cfg!(target_os = "linux").then_some("--default-signal=INT"));
    command
}

fn script(lab: &Lab, path: &str, body: &str) {
    lab.write(path, format!("#!/bin/sh\n{body}\n"));
    assert!(lab.command("chmod").args(["+x", path]).status().unwrap().success());
}

#[test]
fn a_lock_leaves_staged_and_unstaged_work_as_it_was() {
    for index_setting in ["index.version=2", "index.version=4", "core.splitIndex=true"] {
        let (top, lab) = with_users_work(index_setting);
        lab.dda("meta").ok();
        let before = users_work(&lab);
        lab.dda("lock").ok();
        assert_eq!(users_work(&lab), before, "{index_setting}");
        assert_eq!(lab.git(&["status", "--porcelain", ".analysis"]), "");
        let committed = top.git(&["show", "--format=", "--name-only"]);
        assert!(
            committed.contains("journal.jsonl")
                && committed.lines().all(|path| path.starts_with("study/.analysis/"))
        );

        top.git(&["commit", "-m", "Mine"]);
        assert_eq!(
            top.git(&["show", "--format=", "--name-only"]),
            "added\nboth\ndeleted\nstaged\n"
        );
        assert_eq!(top.git(&["fsck", "--strict", "--no-dangling"]), "");
    }
}

#[test]
fn commits_need_no_identity_and_use_the_users_if_there_is_one() {
    let lab = Lab::with_a_run();
    assert_eq!(
        lab.git(&["log", "--format=%an: %s"]),
        "dda: Lock the question (version 1, pre-data)\n"
    );
    let fsck = lab.try_git(&["fsck", "--strict", "--full"]).ok();
    assert_eq!(fsck.stdout + &fsck.stderr, "");

    lab.git(&["config", "user.name", "Analyst"]);
    lab.git(&["config", "user.email", "analyst@example.com"]);
    lab.dda("lock --amend again").ok();
    assert_eq!(lab.git(&["log", "-1", "--format=%an"]), "Analyst\n");
}

#[test]
fn each_commit_of_the_ref_holds_only_what_was_new() {
    let lab = Lab::with_a_run();
    let commits = lab.git(&["rev-list", "--reverse", "--glob=refs/dda/*"]);
    let lines: String =
        commits.lines().map(|commit| lab.git(&["show", &format!("{commit}:lines")])).collect();
    assert_eq!(lines, lab.read(JOURNAL));
}

#[test]
fn a_clone_that_converts_line_ends_still_verifies() {
    let lab = Lab::with_a_run();
    lab.commit_all();
    let clone = lab.at(lab.outside("clone"));
    lab.git(&["clone", "--config=core.autocrlf=true", ".", clone.work.to_str().unwrap()]);
    assert!(clone.read("variants/a.wat").contains("\r\n"));
    clone.dda("verify-chain").ok().says("chains: ok");
}

#[test]
fn worktrees_a_detached_head_and_sha256_repositories_work() {
    let main = Lab::new();
    main.git(&["init", "--object-format=sha256"]);
    main.git(&["commit", "--allow-empty", "-m", "Begin"]);
    let tree = main.at(main.outside("tree"));
    main.git(&["worktree", "add", "--detach", tree.work.to_str().unwrap()]);
    tree.plan("a");
    tree.dda("lock").ok();
    tree.run("a.wat", echo("a"), "").ok();
    tree.verifies(1);
    assert_eq!(tree.json("status")["store"], main.store().to_str().unwrap());
    assert_eq!(main.git(&["log", "--format=%s"]), "Begin\n");
    main.git(&["fsck", "--strict"]);
}

#[test]
fn a_busy_repository_is_waited_out_and_wedges_nothing() {
    let lab = Lab::planned("a");
    lab.write(".git/index.lock", "");
    lab.dda("lock").exits(1).says("index.lock exists");
    std::fs::remove_file(lab.path(".git/index.lock")).unwrap();
    assert_eq!(lab.json("lock")["version"], 1);
    assert!(lab.git(&["show", &format!("HEAD:{SPEC}")]).contains("Is b ahead?"));

    lab.write(".git/MERGE_HEAD", lab.git(&["rev-parse", "HEAD"]));
    lab.dda("lock --amend again").exits(1).says("in the middle of a merge");
}
