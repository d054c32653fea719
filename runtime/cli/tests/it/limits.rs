use std::process::{Child, Stdio};

use crate::lab::{JOURNAL, Lab, SPEC, Said, echo, wat};

const GLUTTON: &str = include_str!("../guests/glutton.rs");
const SPIN: &str = "(loop $again (br $again))";

#[test]
fn each_limit_stops_the_run_and_says_how_to_raise_it() {
    let lab = Lab::locked("a");
    for (of, limit, status, raised) in [
        ("fuel", "fuel=1000000", "failed", "fuel=10000000"),
        ("memory", "memory_mb=32", "failed", "memory_mb=320"),
        ("stdout", "stdout_mb=1", "failed", "stdout_mb=10"),
        ("output", "output_mb=2", "failed", "output_mb=20"),
        ("hole", "output_mb=2", "failed", "output_mb=20"),
        ("files", "files=50", "failed", "files=500"),
        ("fuel", "seconds=1", "aborted", "seconds=10"),
        ("calls", "seconds=1", "aborted", "seconds=10"),
    ] {
        let said = lab
            .run("a.rs", GLUTTON, &format!("--why test --param of={of} --limit {limit}"))
            .exits(1);
        let run = said
            .says(&format!("limits.{}", limit.replace('=', " = ")))
            .says(&format!("--limit {raised}`"))
            .run();
        assert_eq!(run["status"], status, "{of}");
        assert!(run["stdout"].as_str().unwrap().len() <= 1 << 20);
    }
    lab.run(
        "a.rs",
        GLUTTON,
        "--why test --param of=churn --param rounds=100 --limit output_mb=1 --limit files=2",
    )
    .ok();
    lab.verifies(7);
}

#[test]
fn a_raised_limit_keeps_the_label() {
    let lab = Lab::planned("a");
    lab.edit(SPEC, "tier:", "limits: {fuel: 20}\ntier:");
    lab.dda("lock").ok();
    lab.run("a.wat", echo("a"), "").exits(1).says("limits.fuel = 20");
    let next = lab.json("status")["next"].as_str().unwrap().to_owned();
    assert_eq!(next, "dda run --variant a variants/a.wat --limit fuel=200");
    assert_eq!(lab.json(&next["dda".len()..])["runs"][0]["label"], "locked");
    assert_eq!(lab.json("status")["tried"], 1);
    lab.verifies(2);
}

#[test]
fn memory_is_limited_from_instantiation_on_and_a_modules_own_maximum_is_its_own_affair() {
    let lab = Lab::locked("a");
    lab.run("a.wat", wat("").replace(") 1)", ") 1000)"), "--limit memory_mb=8")
        .exits(1)
        .says("memory limit");
    lab.run(
        "b.wat",
        wat("").replace("(module", "(module (table 100000000 funcref)"),
        "--why t --limit memory_mb=8",
    )
    .exits(1)
    .says("memory limit");
    let bounded =
        wat("(if (i32.ne (memory.grow (i32.const 5)) (i32.const -1)) (then unreachable))")
            .replace(") 1)", ") 1 2)");
    lab.run("c.wat", bounded, "--why test").ok();
    lab.run(
        "d.wat",
        wat(SPIN).replace("(module", "(module (start $start)"),
        "--why t --limit fuel=1000",
    )
    .exits(1)
    .says("out of fuel");
    lab.verifies(4);
}

#[test]
fn a_native_stack_overflow_is_aborted_and_never_replayed() {
    let lab = Lab::locked("a");
    let run = lab.run("a.wat", wat("(call $start)"), "").exits(1).says("stack").run();
    assert_eq!(run["status"], "aborted");
    assert_eq!(lab.json("status")["tried"], 1);
    lab.verifies(0);
}

/// Starts a run that never ends, and waits until it is under way.
fn spinning(lab: &Lab) -> Child {
    lab.write("variants/a.wat", wat(SPIN));
    let mut command = lab.dda_command("run --variant a variants/a.wat --limit seconds=120 --json");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    while !lab.state.join("looks").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    child
}

#[test]
fn a_killed_run_counts_as_tried_and_wedges_nothing() {
    let lab = Lab::locked("a");
    let mut child = spinning(&lab);
    lab.run("b.wat", echo("b"), "--why meanwhile").ok();
    assert_eq!(lab.json("log")["runs"][0]["status"], "running");
    child.kill().unwrap();
    child.wait().unwrap();

    assert_eq!(lab.json("log")["runs"][0]["status"], "aborted");
    assert_eq!(lab.json("status")["tried"], 2);
    lab.verifies(1);
    lab.dda("run --variant a variants/a.wat --limit fuel=100")
        .exits(1)
        .says("was killed; it counts as tried");
    assert!(lab.read(JOURNAL).contains(r#""cause":"kill""#));
    lab.verifies(2);
}

#[cfg(unix)]
#[test]
fn ctrl_c_is_journaled_as_aborted() {
    let lab = Lab::locked("a");
    let child = spinning(&lab);
    assert!(
        lab.command("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let run = Said::from(child.wait_with_output().unwrap()).exits(1).run();
    assert_eq!((&run["status"], &run["stop"]["cause"]), (&"aborted".into(), &"interrupt".into()));
}
