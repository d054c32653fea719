//! Each test is on the record, stands until the next try, and is made again by `verify`.

use std::time::Duration;

use dda_core::{Digest, Hashed};
use serde_json::{Value, json};

use super::{GAP, SHUFFLE, planned, ran, tested};
use crate::bundle::{as_a_stranger, exported};
use crate::lab::{Lab, SPEC};
use crate::tampering::{drop_copies, forge};

#[test]
fn a_later_try_makes_it_stale_and_the_report_tells_both_tests() {
    let rules = "rules: [{when: shuffle_adjusted_p < 0.9, then: Go on}, {then: Stop}]";
    let lab = ran(planned(&format!("{SHUFFLE}\n{rules}"), &[("a.sql", GAP)]));
    lab.dda("report").exits(1).says("the planned shuffle test was not made").says("dda test");
    let (before, first) = (lab.events().len(), lab.json("test"));
    lab.dda("run a").ok();
    assert_eq!(lab.json("test")["cells"], first["cells"]);
    assert_eq!(lab.kinds()[before..], ["test", "tested", "start", "end"]);

    lab.run("b.sql", format!("{GAP} WHERE site = 'n'"), "--why x").ok();
    lab.dda("status").says("stale").says("next: dda test");
    lab.dda("report").exits(1).says("stale");
    lab.dda("go").ok().says("took 39 runs on shuffles from an earlier").says("plan says Go on");
    let report = lab.read("reports/answer.md");
    assert!(
        report.contains("These no longer stand") && !report.contains("not in the plan"),
        "{report}"
    );
    assert_eq!(lab.json("log")["tests"][0]["primary_p"], first["primary_p"]);
    as_a_stranger(&exported(&lab, ""), "").ok().says("made 2 shuffle tests again");
}

#[test]
fn a_test_that_was_added_changed_or_dropped_after_a_look_says_so() {
    let lab = tested();
    lab.write("answer.md", "It is {{ a.gap }} with {{ a.shuffle_p | p }}.");
    lab.edit(SPEC, "39", "39, within: site");
    lab.dda("lock --amend strata").ok();
    lab.dda("go").ok().says("(test not in the plan)");
    let report = lab.read("reports/answer.md");
    assert!(
        report.lines().any(|it| it.starts_with("It is") && it.contains("(test not in the plan)")),
        "{report}"
    );

    lab.edit(SPEC, "shuffle:", "# shuffle:");
    lab.dda("lock --amend dropped").ok();
    lab.dda("report").exits(1).says("needs a shuffle test");
    lab.write("answer.md", "It is {{ a.gap }}.");
    lab.dda("report").ok();
    assert!(lab.read("reports/answer.md").contains("was planned, and none stands"));
    lab.dda("verify").ok().says("made 2 shuffle tests again");
}

#[test]
fn a_variant_cannot_give_itself_the_figures_of_the_test() {
    let code = GAP.replace("SELECT", "SELECT 0.0001 AS shuffle_p, 0.0001 AS shuffle_q,");
    let lab = planned(
        &format!("{SHUFFLE}\nrules: [{{when: shuffle_p < 0.001, then: Ship}}, {{then: Stop}}]"),
        &[("a.sql", &code)],
    );
    lab.write("answer.md", "It is {{ a.shuffle_p }}.");
    lab.dda("go").ok().says("plan says Stop");
    assert!(!lab.read("reports/answer.md").contains("It is 0.0001"));
    lab.write("answer.md", "It is {{ a.shuffle_q }}.");
    lab.dda("report").exits(1).says("has no figure");
}

#[test]
fn a_killed_test_goes_on_where_it_stopped_to_the_same_result() {
    let fields = SHUFFLE.replace("39", "9999");
    let (lab, whole) =
        (ran(planned(&fields, &[("a.sql", GAP)])), ran(planned(&fields, &[("a.sql", GAP)])));
    let mut child = lab.dda_command("test").stderr(std::process::Stdio::null()).spawn().unwrap();
    let kept =
        || std::fs::read_dir(lab.path(".git/dda/draws")).ok()?.flatten().next().map(|it| it.path());
    while kept().is_none_or(|file| std::fs::read_to_string(file).unwrap().lines().count() < 3) {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    lab.dda("status").says("has not ended");
    let torn = std::fs::read_to_string(kept().unwrap()).unwrap() + "\n00 {\"first\":";
    std::fs::write(kept().unwrap(), torn).unwrap();

    lab.dda("test").ok().says("from an earlier `dda test`");
    let found = |lab: &Lab| lab.events().last().unwrap()["luck"].clone();
    let mut alone = whole.clone();
    alone.env.push(("RAYON_NUM_THREADS", "1".into()));
    alone.dda("test").ok();
    assert_eq!((found(&lab), lab.kinds()), (found(&whole), whole.kinds()));
}

/// A record whose test claims a lower p-value than its draws give.
fn flattered() -> Lab {
    let lab = tested();
    let digest = lab.events().last().unwrap()["luck"].as_str().unwrap().to_owned();
    let mut luck: Value =
        serde_json::from_str(&lab.read(&format!(".analysis/objects/{digest}"))).unwrap();
    luck["cells"][0]["p"] = json!(0.001);
    let luck = Hashed::new(luck.to_string());
    lab.write(&format!(".analysis/objects/{}", luck.digest()), luck.bytes());
    drop_copies(&lab);
    forge(&lab, |events| {
        let last = events.last_mut().unwrap();
        (last["luck"], last["objects"]) = (json!(luck.digest()), json!([luck.digest()]));
    });
    lab
}

fn merged(lab: &Lab, change: impl Fn(&mut Value)) -> crate::lab::Said {
    for index in 1..=3 {
        let mut shard = lab.json(&format!("verify --shard {index}/3"));
        change(&mut shard["shard"]);
        lab.write(&format!("{index}.json"), shard.to_string());
    }
    lab.dda("verify --merge 1.json 2.json 3.json")
}

#[test]
fn verify_finds_a_false_p_value_whole_and_in_shards() {
    let lab = flattered();
    lab.dda("verify").exits(1).says("shuffle test").says("primary p 0.001").says("verify: failed");
    merged(&lab, |_| {}).exits(1).says("verify: failed");

    let lab = tested();
    merged(&lab, |shard| assert!(shard["draws"][0].as_object().unwrap().len() <= 14))
        .ok()
        .says("made 1 shuffle test");
    merged(&lab, |shard| shard["draws"] = json!([])).exits(1).says("did not make every draw");

    drop_copies(&lab);
    forge(&lab, |events| {
        events.iter_mut().rfind(|it| it["kind"] == "test").unwrap()["lock"] = json!(Digest::ZERO)
    });
    lab.dda("verify").exits(4).says("fits no plan");
}
