//! `verify --shard` and `--merge`, and the driver for Ray.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::lab::{Lab, SPEC, Said, echo, project, test_python, wat};
use crate::report::answered;
use crate::tampering::forge;

fn exported(lab: Lab) -> Lab {
    lab.dda("export ../it.zip").ok();
    lab
}

/// Writes `<index>.json` for each shard.
fn shards(lab: &Lab, count: usize) -> Vec<Value> {
    let shard = |index| {
        let said = lab.dda(&format!("verify ../it.zip --shard {index}/{count} --json"));
        lab.write(&format!("{index}.json"), &said.stdout);
        said.json()
    };
    (1..=count).map(shard).collect()
}

fn merge(lab: &Lab, files: &str) -> Said {
    lab.dda(&format!("verify ../it.zip --merge {files}"))
}

fn runs_of(shard: &Value) -> Vec<&Value> {
    shard["shard"]["runs"].as_array().unwrap().iter().collect()
}

/// One run for each number of millions of turns of a loop.
fn spinning(millions: &[u32]) -> Lab {
    let lab = Lab::locked("a");
    for (number, millions) in millions.iter().enumerate() {
        let turn = "(local.tee 0 (i32.add (local.get 0) (i32.const 1)))";
        let body =
            format!("(local i32) (loop (br_if 0 (i32.lt_u {turn} (i32.const {millions}000000))))");
        lab.run(&format!("v{number}.wat"), wat(&body), "--why test").ok();
    }
    lab
}

#[test]
fn shards_are_balanced_by_fuel_and_replay_each_run_once() {
    let lab = exported(spinning(&[1, 2, 9, 1, 4, 5]));
    let (shards, events) = (shards(&lab, 2), lab.events());
    let fuel_of = |run: &Value| {
        events.iter().find(|end| end["kind"] == "end" && end["run"] == *run).unwrap()["fuel"]
            .as_f64()
    };
    let load = |shard| runs_of(shard).into_iter().filter_map(fuel_of).sum::<f64>();
    assert!((load(&shards[0]) / load(&shards[1]) - 1.0).abs() < 0.001);
    let all: Vec<_> = shards.iter().flat_map(runs_of).map(Value::to_string).collect();
    assert_eq!((all.len(), BTreeSet::from_iter(&all).len()), (6, 6));
    merge(&lab, "2.json 1.json")
        .ok()
        .says("replayed 6 runs")
        .says("verify: ok")
        .says("nobody signed");
}

#[test]
fn a_shard_never_passes_for_the_whole() {
    let lab = Lab::with_a_run();
    lab.dda("verify --shard 2/2").ok().says("shard 2/2: ok").hides("verify: ok");
    lab.dda("status").hides("G7: pass");
    for wrong in ["0/2", "3/2", "2", "1/0", "1/10001", "a/b"] {
        lab.dda(&format!("verify --shard {wrong}")).exits(2).says("write it like 2/4");
    }
}

#[test]
fn a_shard_replays_what_its_runs_need() {
    let lab = Lab::planned("a, b");
    lab.edit(SPEC, "exposure: none", "exposure: none\nneeds: {a: [first], b: [first]}");
    for name in ["first", "a", "b"] {
        lab.write(&format!("variants/{name}.wat"), echo(name));
    }
    lab.dda("lock").ok();
    let first = lab.json("run --all")["runs"][0]["run"].clone();
    let lab = exported(lab);
    let shards = shards(&lab, 3);
    assert_eq!(
        shards.iter().map(|one| one["replayed"].clone()).collect::<Value>(),
        json!([2, 2, 0])
    );
    assert!(shards[..2].iter().all(|shard| *runs_of(shard)[0] == first));
    merge(&lab, "1.json 2.json 3.json").ok().says("replayed 3 runs");
}

#[test]
fn merge_takes_only_a_complete_set_for_this_head() {
    let lab = answered("grid: {a: {cap: [100, 20, 30, 40]}}");
    lab.dda("report").ok();
    let lab = exported(lab);
    lab.write("half.json", shards(&lab, 2)[1].to_string());
    let results = shards(&lab, 3);
    merge(&lab, "1.json 2.json 3.json").ok().says("to the same bytes");
    merge(&lab, "1.json 3.json").exits(1).says("the first being 2/3").says("verify: failed");
    merge(&lab, "1.json 2.json 2.json").exits(1).says("repeats shard 2/3");
    merge(&lab, "1.json half.json 3.json").exits(1).says("does not go with 1/3");
    merge(&lab, "1.json 2.json 3.json --deep").exits(1).says("not made with --deep");

    let edited = |index: usize, pointer: &str, value: Value| {
        let mut result = results[index].clone();
        *result.pointer_mut(pointer).unwrap() = value;
        lab.write("edited.json", result.to_string());
    };
    edited(2, "/shard/runs", json!([]));
    merge(&lab, "1.json 2.json edited.json").exits(1).says("none of the shards replayed run");
    edited(0, "/report", Value::Null);
    merge(&lab, "edited.json 2.json 3.json").exits(1).says("none of the shards rendered");
    edited(2, "/ok", false.into());
    merge(&lab, "1.json 2.json edited.json").exits(2).says("a shard that finished");
    for other in ["", "[1]", "{\"head\":", &lab.dda("verify --json").stdout] {
        lab.write("edited.json", other);
        merge(&lab, "1.json 2.json edited.json").exits(2).says("edited.json is not the result");
    }

    lab.run("b.wat", echo("b"), "--why test").ok();
    lab.dda("verify --merge 1.json 2.json 3.json").exits(1).says("is of the head");
}

#[test]
fn a_mismatch_in_one_shard_fails_the_merge() {
    let lab = spinning(&[1, 1]);
    forge(&lab, |events| events.last_mut().unwrap()["fuel"] = 5.into());
    crate::tampering::drop_copies(&lab);
    let lab = exported(lab);
    assert_eq!(shards(&lab, 2).iter().filter(|shard| shard["ok"] == true).count(), 1);
    merge(&lab, "1.json 2.json").exits(1).says("differs in fuel").says("verify: failed");
}

#[cfg(unix)]
#[test]
fn ray_makes_up_for_a_worker_that_is_killed_midway() {
    use std::os::unix::fs::PermissionsExt;

    let Some(python) = test_python() else { return };
    let lab = exported(spinning(&[300, 300, 300]));
    let (dda, here) = (env!("CARGO_BIN_EXE_dda"), lab.work.display());
    let stand_in = format!(
        "#!/bin/sh\necho \"$@\" >> '{here}/calls'\ncase \"$*\" in *=2/3*) mkdir '{here}/killed' 2> /dev/null \
         && (sleep 0.05; kill -9 $PPID) & sleep 0.04;; esac\n'{dda}' \"$@\" && wait\n"
    );
    lab.write("dda.sh", stand_in);
    std::fs::set_permissions(lab.path("dda.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    // Without this file, Ray asks the clouds' metadata services which of them it runs in.
    std::fs::create_dir_all(lab.outside("home")).unwrap();
    std::fs::write(lab.outside("home/ray_bootstrap_config.yaml"), "provider: {type: local}\n")
        .unwrap();
    // Ray's sockets need a short path.
    let sockets = tempfile::tempdir().unwrap();
    let mut driver = lab.command(&python);
    driver.arg(project("cluster/verify_on_ray.py")).arg("--dda").arg(lab.path("dda.sh"));
    driver.args(["../it.zip", "--address=local", "--shards=3", "--cpus=1"]);
    // On loopback only, and with no report to Ray's makers.
    driver.env("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0").env("RAY_USAGE_STATS_ENABLED", "0");
    let said = Said::from(driver.env("RAY_TMPDIR", sockets.path()).output().unwrap());
    said.ok().says("replayed 3 runs").says("verify: ok");
    assert_eq!(lab.read("calls").matches("--shard=2/3").count(), 2);
}
