//! Repositories that ask for more than a plain commit, each held against the git program.

use std::fs;

use super::{script, users_work, with_users_work};
use crate::lab::{JOURNAL, Lab, SPEC, echo};

fn repository(options: &[&str]) -> Lab {
    let top = Lab::new();
    top.git(&[&["init"], options].concat());
    top.write("in/file", "one\n");
    top.write("out/file", "one\n");
    top.commit_all();
    top
}

#[track_caller]
fn carry_through(lab: &Lab) {
    lab.plan("a");
    lab.write("variants/a.wat", echo("a"));
    for step in ["lock", "run --all", "report", "lock --amend again", "report", "archive"] {
        lab.dda(step).ok();
    }
    assert_eq!(lab.json("verify-chain")["rings"]["ref"], "agrees");
    assert_eq!(lab.git(&["show", &format!("HEAD:./{JOURNAL}")]), lab.read(JOURNAL));
    assert_eq!(lab.git(&["status", "--porcelain", "."]), "");
    lab.git(&["commit", "--allow-empty", "-m", "Mine"]);
    assert_eq!(lab.git(&["fsck", "--strict", "--no-dangling"]), "");
}

fn without_git(lab: &Lab) -> Lab {
    let mut lab = lab.clone();
    lab.env.push(("PATH", String::new()));
    lab
}

#[test]
fn a_plain_repository_needs_no_git_program() {
    let lab = without_git(&Lab::new());
    lab.plan("a");
    lab.write("variants/a.wat", echo("a"));
    for step in ["lock", "run --all", "report", "archive", "doctor"] {
        lab.dda(step).ok();
    }
}

#[test]
fn outside_the_cone_of_a_sparse_index() {
    let top = repository(&[]);
    top.git(&["sparse-checkout", "set", "--sparse-index", "in"]);
    carry_through(&top.at(top.path("out/study")));
    assert_eq!(top.git(&["show", "HEAD:out/file"]), "one\n");
    assert!(!top.path("out/file").exists());
}

#[test]
fn a_partial_and_sparse_clone_still_knows_what_its_other_analyses_saw() {
    let top = repository(&[]);
    carry_through(&top.at(top.path("out/first")));
    top.git(&["config", "uploadpack.allowFilter", "true"]);
    let mut clone = top.at(top.outside("clone"));
    clone.state = top.outside("other");
    let from = format!("file://{}", top.work.display());
    clone.git(&["clone", "--filter=blob:none", "--sparse", &from, "."]);
    clone.git(&["sparse-checkout", "set", "--sparse-index", "in"]);
    let second = clone.at(clone.path("in/second"));
    carry_through(&second);
    assert_eq!(second.json("log")["locks"][0]["label"], "pre-data (prior exposure)");
}

#[test]
fn a_reftable() {
    let lab = Lab::new();
    if lab.try_git(&["init", "--ref-format=reftable"]).code != Some(0) {
        return crate::skip::skip("a reftable needs git 2.45");
    }
    without_git(&lab).dda("init").exits(2).says("reftable").says("install git");
    assert!(!lab.path(".analysis").exists());
    carry_through(&lab);
    assert!(!lab.git(&["for-each-ref", "refs/dda"]).is_empty());
    fs::remove_dir_all(lab.path(".analysis")).unwrap();
    fs::remove_dir_all(&lab.state).unwrap();
    lab.dda("recover").ok().says("restored");
    lab.git(&["update-ref", "CHERRY_PICK_HEAD", "HEAD"]);
    lab.dda("report").exits(1).says("in the middle of");
}

#[test]
fn a_submodule_works_once_it_is_checked_out() {
    let (top, inner) = (repository(&[]), repository(&[]));
    let from = inner.work.to_str().unwrap();
    top.git(&["-c", "protocol.file.allow=always", "submodule", "add", from, "sub"]);
    top.commit_all();
    carry_through(&top.at(top.path("sub/study")));

    top.git(&["submodule", "deinit", "--force", "sub"]);
    let lab = top.at(top.path("sub/other"));
    lab.plan("a");
    lab.dda("lock").exits(2).says("submodule that is not checked out");
    assert_eq!(lab.events().len(), 1);
}

#[test]
fn what_the_index_remembers_is_kept() {
    let top = repository(&[]);
    top.git(&["update-index", "--index-version", "4"]);
    top.git(&["update-index", "--skip-worktree", "out/file"]);
    top.git(&["update-index", "--assume-unchanged", "in/file"]);
    let flags = || top.git(&["ls-files", "-v", "in", "out"]);
    let before = flags();
    let lab = top.at(top.path("study"));
    lab.plan("a");
    lab.dda("lock").ok();
    lab.git(&["update-index", "--assume-unchanged", JOURNAL]);
    lab.dda("lock --amend again").ok();
    lab.dda("gate G4").ok();
    assert_eq!(flags(), before);
    assert_eq!(fs::read(top.path(".git/index")).unwrap()[..8], *b"DIRC\0\0\0\x04");
}

#[test]
fn commits_are_signed_and_a_failed_signature_costs_nothing() {
    let (top, key) = (repository(&[]), Lab::new());
    let [file, signers] = ["key", "signers"].map(|name| key.path(name).display().to_string());
    for (name, value) in [
        ("commit.gpgsign", "true"),
        ("gpg.format", "ssh"),
        ("user.signingKey", &file),
        ("gpg.ssh.allowedSignersFile", &signers),
    ] {
        top.git(&["config", name, value]);
    }
    top.plan("a");
    without_git(&top).dda("lock").exits(2).says("commit.gpgSign is set");
    without_git(&top).dda("doctor").exits(2).says("fail  git");
    assert_eq!(top.events().len(), 1);
    top.dda("lock").exits(1).says("git refused").says("run `dda lock`");
    assert_eq!(top.git(&["status", "--porcelain", "--untracked-files=no"]), "");

    let made = key.command("ssh-keygen").args(["-qt", "ed25519", "-N", "", "-f", "key"]).status();
    assert!(made.unwrap().success());
    key.write("signers", format!("* {}", key.read("key.pub")));
    assert_eq!(top.json("lock")["version"], 1);
    top.git(&["verify-commit", "HEAD"]);
    top.dda("doctor").ok().says("the git program makes the commits");
}

#[test]
fn hooks_run_and_one_that_refuses_leaves_all_as_it_was() {
    for folder in [".git/hooks", "own hooks"] {
        let (top, lab) = with_users_work("core.splitIndex=false");
        if folder == "own hooks" {
            top.git(&["config", "core.hooksPath", folder]);
        }
        script(&top, &format!("{folder}/pre-commit"), "echo not today >&2; test -e .git/allowed");
        script(&top, &format!("{folder}/commit-msg"), "echo 'Ticket: 7' >> \"$1\"");
        let all = || [top.git(&["status", "--porcelain"]), top.git(&["log"])];
        lab.dda("meta").ok();
        let (before, work) = (all(), users_work(&lab));
        lab.dda("lock").exits(1).says("not today");
        assert_eq!(all(), before);
        lab.write("variants/a.wat", echo("a"));
        lab.dda("run --all").exits(1).says("not today");
        assert_eq!(lab.json("status")["tried"], 0);
        fs::remove_file(lab.path("variants/a.wat")).unwrap();

        top.write(".git/allowed", "");
        assert_eq!(lab.json("lock")["version"], 1);
        assert!(top.git(&["log", "-1"]).contains("Ticket: 7"));
        assert_eq!(users_work(&lab), work);
    }
}

#[test]
fn a_step_whose_commit_was_refused_is_finished_by_running_it_again() {
    for steps in [&["approve plan --no-sign", "report", "archive"][..], &["abandon --reason done"]]
    {
        let lab = Lab::with_a_run();
        for step in steps {
            script(&lab, ".git/hooks/pre-commit", "exit 1");
            lab.dda(step).exits(1).says("run the command again");
            script(&lab, ".git/hooks/pre-commit", "exit 0");
            lab.dda(step).ok();
            assert_eq!(lab.git(&["show", &format!("HEAD:{JOURNAL}")]), lab.read(JOURNAL));
        }
    }
}

#[test]
fn ctrl_c_in_a_hook_wedges_nothing() {
    let lab = repository(&[]);
    lab.plan("a");
    script(&lab, ".git/hooks/pre-commit", "rm \"$0\"; kill -s INT 0");
    // git has cleared up once it has closed the pipe that it inherits as descriptor 3.
    let mut lock = super::interruptible(&lab);
    lock.args(["sh", "-c", "exec \"$0\" lock 3>&1", env!("CARGO_BIN_EXE_dda")]);
    let ended = std::os::unix::process::CommandExt::process_group(&mut lock, 0).output();
    assert_eq!(ended.unwrap().status.code(), None);
    assert_eq!(lab.json("lock")["version"], 1);
    assert_eq!(lab.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_hook_that_tidies_the_evidence_is_undone() {
    for ending in ["exit 1", "git add .analysis"] {
        let lab = repository(&[]);
        lab.plan("a");
        let tidy = format!("for file in {SPEC} .analysis/objects/*; do echo >> $file; done");
        script(&lab, ".git/hooks/pre-commit", &format!("{tidy}; {ending}"));
        let all = || [lab.git(&["ls-files", "--stage"]), lab.git(&["log"]), lab.read(SPEC)];
        let before = all();
        lab.dda("lock").exits(1).says("a git hook changed .analysis/");
        assert_eq!(all(), before);
        lab.dda("verify-chain").ok();
    }
}

#[test]
fn a_hook_may_call_dda_without_waiting_for_ever() {
    let lab = Lab::planned("a");
    let dda = env!("CARGO_BIN_EXE_dda");
    let calls = format!("{{ '{dda}' verify-chain; '{dda}' recover; }} > .git/said 2>&1");
    script(&lab, ".git/hooks/post-commit", &calls);
    lab.dda("lock").ok();
    let said = lab.read(".git/said");
    assert!(said.contains("chains: ok") && said.contains("DDA_COMMITTING"), "{said}");
}

#[test]
fn what_git_refuses_is_refused_before_anything_is_written() {
    let refused = |lab: &Lab, words: &str| {
        lab.try_git(&["status"]).exits(128);
        for command in ["init", "lock", "doctor"] {
            lab.dda(command).exits(2).says(words);
        }
        assert!(!lab.path(".analysis").exists() && !lab.path(".git/dda").exists());
    };
    let lab = repository(&[]);
    lab.git(&["config", "core.repositoryFormatVersion", "1"]);
    lab.git(&["config", "extensions.fromTheFuture", "true"]);
    refused(&lab, "extensions.fromTheFuture");

    let lab = repository(&[]);
    lab.git(&["config", "core.bare", "true"]);
    refused(&lab, "is bare");

    let lab = repository(&[]);
    if std::os::unix::fs::chown(&lab.work, Some(54321), None).is_err() {
        return crate::skip::skip("only root can give a repository to another user");
    }
    refused(&lab, "--add safe.directory");
    fs::create_dir_all(lab.outside("home")).unwrap();
    lab.git(&["config", "--global", "--add", "safe.directory", lab.work.to_str().unwrap()]);
    carry_through(&lab);
}
