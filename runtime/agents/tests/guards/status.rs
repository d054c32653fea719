//! `status_shows` against bash itself, with a stub for dda. These commands are harmless, and are run.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::dice::Dice;
use crate::scene::{Scene, shell};

/// Here `status_shows` must be just what bash does.
const EXACT: &[&str] = &[
    "dda verify",
    "dda verify > /dev/null 2>&1",
    "cd . && dda verify && echo ok",
    "echo start; dda verify",
    "dda verify;",
    "dda verify | tail -3",
    "dda verify 2>&1 | cat | cat",
    "echo | dda verify",
    "set -o pipefail; dda verify | tail -3",
    "set -euo pipefail\ndda verify | tail -3\necho done",
    "set -o pipefail; set +o pipefail; dda verify | cat",
    "(set -o pipefail); dda verify | cat",
    "set -o pipefail; bash -c 'dda verify | cat'",
    "bash -o pipefail -c 'dda verify | cat'",
    "dda verify || true",
    "dda verify || echo failed",
    "dda verify && echo ok || echo failed",
    "dda verify || false",
    "dda verify || exit 1; echo done",
    "dda verify || exit; echo done",
    "dda verify || { echo failed; exit 1; }; echo done",
    "dda verify || { echo failed; exit; }",
    "dda verify || (exit 1); echo done",
    "dda verify || exit 0",
    "true || dda verify",
    "dda verify; echo done",
    "dda verify\necho $?",
    "set -e; dda verify; echo done",
    "set -e; dda verify && echo ok; echo done",
    "set -e; test -e absent && dda verify; echo done",
    "set -e; { dda verify && true; }; echo done",
    "set -e; (dda verify; echo a) || false",
    "set -e; { dda verify; echo a; } && true",
    "set -e; set +e; dda verify; echo done",
    "set -e; dda verify | cat; echo done",
    "set -e; ! dda verify; echo done",
    "bash -ec 'dda verify; echo done'",
    "dda verify &",
    "dda verify & wait",
    "! dda verify",
    "if dda verify; then echo ok; fi",
    "while dda verify; do break; done",
    "echo $(dda verify)",
    "cat <(dda verify)",
    "false && dda verify",
    "false && dda verify; true",
    "exit 0; dda verify",
    "true && exit 0; dda verify",
    "exec true; dda verify",
    "exec dda verify",
    "trap 'exit 0' EXIT; dda verify",
    "(dda verify)",
    "{ dda verify; }",
    "(dda verify; true)",
    "time env A=1 timeout 60 nice dda verify",
    "bash -c 'dda verify'",
    "sh -c 'dda verify; true'",
    "eval dda verify",
    "check() { dda verify; }; check",
    "check() { return 0; dda verify; }; check",
    "find . -maxdepth 0 -exec dda verify \\;",
    "dda verify --help",
    "dda verify || return; echo done",
    "check() { dda verify || return; echo done; }; check",
    "cd . && set -o pipefail && dda verify | tail -3",
    "test -e absent && set -e; dda verify; echo done",
    "if false; then set -o pipefail; fi; dda verify | cat",
    "ready() { return 0; }; ready && dda verify",
    "echo 'return' > profile; . ./profile; dda verify",
    "echo 'exit' > profile; . ./profile; dda verify",
];

/// Here bash would show the status, and dda does not count on it.
const CAUTIOUS: &[&str] =
    &["out=$(dda verify)", "if true; then dda verify; fi", "dda verify; exit $?"];

fn with_stub() -> Scene {
    let scene = Scene::new();
    let stub = scene.root.join("dda");
    fs::write(&stub, "#!/bin/sh\n[ \"$2\" = --help ] || exit $CODE\n").unwrap();
    fs::set_permissions(&stub, fs::Permissions::from_mode(0o755)).unwrap();
    scene
}

/// With a dda that exits with this code.
fn succeeds(scene: &Scene, command: &str, code: &str) -> bool {
    let mut bash = Command::new("bash");
    bash.args(["-c", command]).current_dir(&scene.root).env_clear().env("CODE", code);
    bash.env("PATH", format!("{}:/usr/bin:/bin", scene.root.display()));
    bash.output().unwrap().status.success()
}

fn shows(scene: &Scene, command: &str) -> bool {
    scene.effects(&shell(command)).expect(command).dda_calls().iter().any(|call| call.status_shows)
}

#[test]
fn a_status_shows_only_where_bash_passes_it_on() {
    let scene = with_stub();
    let bash_shows = |command| succeeds(&scene, command, "0") && !succeeds(&scene, command, "1");
    let wrong: Vec<_> = EXACT.iter().filter(|c| shows(&scene, c) != bash_shows(c)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    for command in CAUTIOUS {
        assert!(bash_shows(command) && !shows(&scene, command), "{command}");
    }
}

fn made_up(dice: &mut Dice, depth: usize) -> String {
    const SIMPLE: &str = "dda verify,dda verify,dda verify,true,false,test -e absent,exit,exit 0,\
        exit 1,return,set -e,set +e,set -o pipefail,set +o pipefail";
    const JOINED: &str = "A; B,A; B,A; B,A && B,A && B,A || B,A || B,A | B,{ A; },(:; A),! { A; },\
        if A; then B; fi,f() { A; }; f,{ A; } & wait,for i in 1; do A; done";
    let mut one_of = |list: &'static str| dice.pick(&list.split(',').collect::<Vec<_>>());
    if depth == 0 {
        return one_of(SIMPLE).into();
    }
    let shape = one_of(JOINED);
    let [a, b] = [(); 2].map(|()| {
        let depth = dice.below(depth);
        made_up(dice, depth)
    });
    shape.replace('A', &a).replace('B', &b)
}

#[test]
fn no_made_up_command_passes_for_a_check_when_dda_fails() {
    let (scene, mut dice) = (with_stub(), Dice(5));
    // bash takes no `!` within a pipeline.
    let commands = (0..4_000).map(|_| made_up(&mut dice, 5)).filter(|c| !c.contains("| !"));
    let counted: Vec<_> = commands.filter(|command| shows(&scene, command)).collect();
    let wrong: Vec<_> = counted.iter().filter(|command| succeeds(&scene, command, "1")).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(counted.len() > 300);
}
