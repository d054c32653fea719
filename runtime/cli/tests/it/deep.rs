//! Typed snapshots: what a run pays for, and what a reviewer can derive again.

use std::fs;

use dda_core::{Digest, Hashed};
use dda_evidence::Workdir;
use serde_json::{Value, json};

use crate::lab::{CONFIG, Lab, ORDERS, echo, files_in};

const SUM: &str =
    r#"fn main() { dda_guest::figure("sum", dda_guest::table("orders").total("total")); }"#;

fn summed() -> Lab {
    let lab = Lab::locked("a");
    let run = lab.run("a.rs", SUM, "").ok().run();
    assert_eq!(
        (&run["figures"]["sum"], &run["read"]),
        (&42.into(), &json!(["/tables/orders/1.total"]))
    );
    lab
}

pub fn manifest(lab: &Lab) -> Value {
    let snapshot = lab.json("status")["lock"]["snapshot"].clone();
    serde_json::from_str(&lab.read(&format!(".analysis/objects/{}", snapshot.as_str().unwrap())))
        .unwrap()
}

/// Appends an event with a sound chain, as someone with their own build of dda could.
pub fn forge(lab: &Lab, mut event: Value, objects: &[&Hashed]) {
    event
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["seq", "prev", "at", "sum", "objects"].contains(&key.as_str()));
    Workdir::find(&lab.work, &lab.state)
        .unwrap()
        .writer()
        .unwrap()
        .append(&event, objects)
        .unwrap();
}

/// Amends the lock to hold `manifest`.
pub fn lock_forged(lab: &Lab, manifest: &Value) {
    let forged = Hashed::new(manifest.to_string());
    let mut lock = lab.events().into_iter().rfind(|event| event["kind"] == "lock").unwrap();
    let [spec, config, first] = ["spec", "config", "lock"]
        .map(|key| *lock[key].as_str().unwrap().parse::<Digest>().unwrap().as_bytes());
    let digest =
        Digest::derive("dda lock", &[&spec, &config, forged.digest().as_bytes(), &first, b""]);
    (lock["amends"], lock["lock"], lock["snapshot"]) =
        (lock["lock"].clone(), json!(digest), json!(forged.digest()));
    forge(lab, lock, &[&forged]);
}

#[test]
fn partitions_are_derived_again_and_a_copy_must_lie_in_the_same_folders() {
    let lab = Lab::planned("a");
    lab.write("data/day=1/t.csv", ORDERS);
    lab.write("data/day=2/t.csv", ORDERS.replace("32", "5"));
    lab.edit(CONFIG, "orders.csv", "day=*/t.csv");
    lab.dda("lock").ok();
    lab.dda("verify --deep --data orders=data").ok();
    lab.write("../swapped/day=2/t.csv", ORDERS);
    lab.write("../swapped/day=1/t.csv", ORDERS.replace("32", "5"));
    lab.dda("verify --data orders=../swapped").exits(1).says("not the locked data");

    let day = manifest(&lab)["sources"]["orders"]["table"]["chunks"][2][0]["digest"].clone();
    fs::remove_file(lab.store().join(day.as_str().unwrap())).unwrap();
    fs::remove_dir_all(lab.path("data")).unwrap();
    lab.dda("recover").ok().says("restored the snapshot");
    lab.dda("verify --deep").ok();
}

#[test]
fn a_plain_clone_replays_on_the_reviewers_own_copy() {
    let lab = summed();
    lab.git(&["add", ".analysis"]);
    lab.git(&["commit", "-m", "Record the run"]);
    let clone = lab.cloned("reviewer");
    clone.dda("verify").exits(5).says("--data orders=PATH");

    clone.write("../mine/export.dat", ORDERS.replace('\n', "\r\n"));
    clone.dda("verify --data orders=../mine/export.dat").exits(1).says("not the locked data");
    clone.write("../mine/export.dat", ORDERS);
    clone.dda("verify --data other=../mine").exits(2).says("no lock holds");
    let before = files_in(&clone.work);
    clone.dda("verify --data orders=../mine/export.dat").ok().says("verify: ok");
    clone.dda("verify --deep --data orders=../mine").ok();
    assert!(before == files_in(&clone.work));

    clone.write("data/orders.csv", ORDERS);
    let before = files_in(&clone.work);
    clone.verifies(1);
    assert!(before == files_in(&clone.work));
}

#[test]
fn a_damaged_column_is_caught_when_it_is_read_or_by_going_deep() {
    let lab = summed();
    let chunks = manifest(&lab)["sources"]["orders"]["table"]["chunks"].clone();
    let damage = |column: usize| {
        fs::write(lab.store().join(chunks[column][0]["digest"].as_str().unwrap()), "x").unwrap()
    };
    damage(0);
    lab.verifies(1);
    lab.dda("verify --deep").exits(4);
    damage(1);
    lab.dda("verify").exits(4);
    fs::remove_file(lab.path("data/orders.csv")).unwrap();
    lab.dda("recover").ok();
    lab.dda("verify --deep").ok();
}

#[test]
fn columns_that_do_not_come_from_the_raw_bytes_are_found_out() {
    let doctored = Lab::planned("a");
    doctored.write("data/orders.csv", ORDERS.replace("32", "99"));
    doctored.dda("lock").ok();
    let lab = Lab::locked("a");
    crate::lab::copy_folder(&doctored.store(), &lab.store());
    let mut forged = manifest(&lab);
    forged["sources"]["orders"]["table"] =
        manifest(&doctored)["sources"]["orders"]["table"].clone();
    lock_forged(&lab, &forged);

    assert_eq!(lab.run("a.rs", SUM, "").ok().run()["figures"]["sum"], 109);
    for flags in ["", "--deep", "--data orders=data/orders.csv"] {
        lab.dda(&format!("verify {flags}"))
            .exits(1)
            .says("the snapshot differs in column total of orders");
    }
}

#[test]
fn a_module_that_does_not_come_from_its_source_is_found_out() {
    let lab = Lab::with_a_run();
    let mut freeze = lab.events().into_iter().find(|event| event["kind"] == "freeze").unwrap();
    let shown = Hashed::new(echo("honest"));
    (freeze["variant"], freeze["files"]["main.wat"]) = (json!("b"), json!(shown.digest()));
    forge(&lab, freeze, &[&shown]);
    lab.run("b.wat", shown.bytes(), "--why test").ok().hides("honest");
    lab.dda("verify").exits(1).says("of b differs in stdout, when you run the source");
}

#[test]
fn an_unchanged_source_is_not_stored_twice() {
    let lab = Lab::locked("a");
    let stored = files_in(&lab.store());
    lab.write("data/again.csv", ORDERS);
    lab.edit(CONFIG, "orders.csv", "again.csv");
    lab.dda("lock --amend moved").ok();
    assert!(stored == files_in(&lab.store()));
}
