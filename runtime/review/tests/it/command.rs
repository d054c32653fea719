use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::thread;

use dda_record::reviewer::FaultKind::*;
use dda_record::reviewer::Reviewer;
use dda_review::Request;
use serde_json::json;

use crate::harness::{ask, request, reviewer, schema, with_env};

fn shell(line: &str) -> Reviewer {
    reviewer(&json!({"api": "command", "command": line}).to_string())
}

#[test]
fn it_reads_the_brief_and_the_packet_in_an_empty_folder() {
    assert_eq!(ask(&shell("ls -A; cat; touch x")).unwrap(), "the brief\n\nthe packet");
    let folder = ask(&shell("ls -A; pwd")).unwrap();
    assert!(folder.starts_with('/') && !Path::new(folder.trim()).exists(), "{folder}");
}

#[test]
fn it_gets_its_id_and_none_of_our_variables() {
    with_env(&[("DDA_STATE_DIR", "a"), ("GIT_DIR", "b"), ("OTHER", "c")], || {
        let reply = ask(&shell("env | grep -e ^DDA_ -e ^GIT_ -e ^OTHER= | sort")).unwrap();
        assert_eq!(reply, "DDA_REVIEW_ID=r1\nOTHER=c\n");
    });
}

#[test]
fn its_own_key_is_hidden() {
    with_env(&[("SOME_API_KEY", "sk-0123456789")], || {
        assert_eq!(ask(&shell("echo $SOME_API_KEY")).unwrap(), "[hidden]\n");
        let fault = ask(&shell("echo first >&2; echo bad $SOME_API_KEY >&2; exit 3")).unwrap_err();
        assert_eq!(fault.detail, "the command failed (exit status: 3): bad [hidden]");
    });
}

#[test]
fn a_relative_program_is_found_in_the_workdir() {
    // Alone in its process, so that no other test's fork holds the script open for writing.
    with_env(&[], || {
        let workdir = tempfile::Builder::new().prefix("it's a dir").tempdir().unwrap();
        let (workdir, script) = (workdir.path(), workdir.path().join("review.sh"));
        let forms = ["[./review.sh, hello]", "./review.sh hello | cat"]
            .map(|command| reviewer(&format!("{{api: command, command: {command}}}")));
        fs::write(&script, "#!/bin/sh\necho $1").unwrap();
        for form in &forms {
            assert!(
                dda_review::require_ready(form, workdir).unwrap_err().cause.contains("./review.sh")
            );
        }
        fs::set_permissions(&script, Permissions::from_mode(0o755)).unwrap();
        for form in &forms {
            assert_eq!(dda_review::require_ready(form, workdir), Ok(()));
            assert_eq!(dda_review::ask(form, &request(&schema()), workdir).unwrap(), "hello\n");
        }
    });
}

#[test]
fn large_input_and_output_do_not_block() {
    let (packet, schema) = ("x".repeat(3 << 20), schema());
    let request = Request { packet: &packet, ..request(&schema) };
    let ask = |line| dda_review::ask(&shell(line), &request, Path::new(".")).unwrap();
    assert!(ask("head -c 1000000 /dev/zero >&2; cat").ends_with(&packet));
    assert_eq!(ask("echo unread"), "unread\n");
}

#[test]
fn each_failure_has_its_kind() {
    for (line, kind) in [
        ("echo {}; exit 1", ServerError),
        ("echo {}; kill -9 $$", ServerError),
        ("no-such-reviewer", Refused),
        ("./no-such-reviewer", Refused),
        ("exit 0", Malformed),
        (r"printf '\377'", Malformed),
        ("yes", Malformed),
        ("yes >&2", ServerError),
    ] {
        assert_eq!(ask(&shell(line)).unwrap_err().kind, kind, "{line}");
    }
    let slow = Reviewer { seconds: Some(1), ..shell("echo {}; sleep 3600") };
    assert_eq!(ask(&slow).unwrap_err().kind, TimedOut);
}

#[test]
fn what_it_started_ends_with_it() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let line = format!("exec 3>'{}'; (sleep 60; echo alive >&3) & echo done", pipe.display());
    let reader = thread::spawn(|| fs::read_to_string(pipe).unwrap());
    assert_eq!(ask(&shell(&line)).unwrap(), "done\n");
    assert_eq!(reader.join().unwrap(), "");
}
