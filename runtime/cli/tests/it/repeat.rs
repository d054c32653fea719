//! The same analysis in several rounds.

use std::fs;

use crate::lab::{CONFIG, Lab, SPEC};
use crate::study::{READ, begun, data};
use crate::tampering::{drop_copies, forge};

const QUERY: &str = "SELECT sum(total) AS total FROM orders";

/// Ten orders, whose totals add up to ten times `first`, and 45.
fn orders(first: u64) -> String {
    format!("id,total\n{}", String::from_iter((first..first + 10).map(|id| format!("{id},{id}\n"))))
}

fn first_round(lab: Lab) -> Lab {
    fs::remove_file(lab.path("variants/a.wat")).ok();
    lab.write("variants/a.sql", QUERY);
    lab.write("data/orders.csv", orders(100));
    lab
}

impl Lab {
    /// The next round, in a folder and a repository beside this one.
    fn repeated(&self, name: &str, first: u64) -> Self {
        self.write(&format!("../{name}.csv"), orders(first));
        self.dda(&format!("repeat ../{name} --data ../{name}.csv")).ok();
        self.at(self.outside(name))
    }

    fn rounds(&self) -> Vec<String> {
        let report = self.read("reports/answer.md");
        let table = report.split("## Round by round").nth(1).unwrap().trim().lines();
        table.take_while(|line| line.starts_with('|')).skip(2).map(String::from).collect()
    }
}

#[test]
fn every_round_is_in_the_report_whatever_became_of_it() {
    let january = first_round(Lab::planned("a"));
    january.dda("repeat ../early").exits(1).says("not locked");
    january.dda("go").ok();
    january.dda("archive").ok();
    let unliked = january.repeated("unliked", 200);
    assert_eq!(unliked.json("go")["label"], "pre-data");
    unliked.dda("abandon --reason unwelcome").ok();
    fs::remove_dir_all(&unliked.work).unwrap();

    let (march, beside) = (january.repeated("march", 300), january.repeated("beside", 400));
    beside.dda("go").ok();
    march.dda("go").ok();
    let rounds = march.rounds();
    let expected = [
        ["1,045", "reported"],
        ["2,045", "unwelcome"],
        ["3,045", "this report"],
        ["4,045", "reported"],
    ];
    assert_eq!(rounds.len(), 4);
    for (round, words) in rounds.iter().zip(expected) {
        assert!(words.iter().all(|word| round.contains(word)), "{round}");
    }
    assert!(
        march.read("reports/answer.html").contains("Round 3 of 4")
            && march.path("reports/chart-1.svg").exists()
    );
    march.dda("export ../march.zip").ok();
    march.cloned("stranger").dda("verify-chain").ok();
    march.dda("verify ../march.zip").ok().says("3 other rounds are quoted").says("verify: ok");
    january.dda("repeat ../march").exits(1).says("a new folder");
    january.dda("verify").ok().hides("stale");
}

#[test]
fn a_round_that_is_left_out_of_the_record_is_found() {
    let first = first_round(Lab::planned("a"));
    first.dda("go").ok();
    let second = first.repeated("second", 200);
    second.dda("lock").ok();
    let third = second.repeated("third", 300);
    third.dda("lock").ok();
    let fourth = third.repeated("fourth", 400);
    let hidden = second.events()[0]["analysis"].clone();
    forge(&fourth, |events| events.retain(|event| event["analysis"] != hidden));
    drop_copies(&fourth);
    fourth.dda("verify-chain").exits(4).says("leaves out the round");
}

#[test]
fn rows_that_were_seen_are_exposure_and_a_path_that_was_is_not() {
    let first = first_round(Lab::planned("a"));
    first.dda("go").ok();
    first.write("data/orders.csv", orders(200));
    first.dda("repeat fresh").ok();
    assert_eq!(first.at(first.path("fresh")).json("go")["label"], "pre-data");

    let overlapping = first.repeated("overlapping", 207);
    assert_eq!(overlapping.json("go")["label"], "pre-data (prior exposure)");
    assert!(overlapping.read("reports/answer.md").contains("has seen 3 rows of orders"));

    fs::remove_dir_all(overlapping.store()).unwrap();
    first
        .repeated("blind", 500)
        .dda("lock")
        .ok()
        .says("could not be compared")
        .says("prior exposure");
}

#[test]
fn an_approval_of_the_repeats_holds_until_anything_changes() {
    let first = first_round(Lab::staffed("DECIDE"));
    first.pass_the_plan();
    first.dda("lock").ok();
    first.dda("approve repeats").exits(1).says("not frozen");
    first.dda("run --all").ok();
    first.repeated("unapproved", 200).dda("lock").exits(3);
    first.dda("approve repeats").ok().says("any number of later rounds").says("VERIFIED by lead");

    let second = first.repeated("second", 300);
    second.dda("lock").ok();
    second.dda("run --all").ok();
    second.dda("report").exits(1).says("has not reviewed the results");
    second.dda("review run results").ok();
    second.dda("report").ok();
    assert!(
        second.events_of("approval").is_empty()
            && second.read("reports/answer.md").contains("for its repeats")
    );
    second.write("../trusted", second.public_key("lead"));
    second.dda("export ../second.zip").ok();
    second.dda("verify ../second.zip --trust ../trusted").ok().hides("not approved");
    second.write("../trusted", second.new_key("other", ""));
    second.dda("verify ../second.zip --trust ../trusted").exits(1);
    second.repeated("third", 400).dda("lock").ok();

    let edits = [
        ("variants/a.sql", "sum", "max"),
        (SPEC, "ahead", "behind"),
        (CONFIG, "paths:", "null_values: [\"105\"]\n    paths:"),
    ];
    for (number, (file, from, to)) in edits.into_iter().enumerate() {
        let changed = first.repeated(&format!("changed-{number}"), 500);
        changed.edit(file, from, to);
        changed.dda("lock").exits(3);
    }
    let late = first.repeated("late", 600);
    late.dda("lock").ok();
    late.edit("variants/a.sql", "sum", "max");
    late.dda("run --all").ok();
    late.dda("report").exits(3);
    late.dda("verify").says("not approved");
}

#[test]
fn python_finds_the_new_file_under_the_name_in_its_code() {
    let first = begun("a.py", format!("import dda\n{READ}\ndda.figure('n', len(df))"));
    first.dda("go").ok();
    first.write(
        "../later.csv",
        data().lines().take(41).map(|line| line.replace("197", "198") + "\n").collect::<String>(),
    );
    first.dda("repeat ../later --data nsw=../later.csv").ok();
    let later = first.at(first.path("../later"));
    assert_eq!(later.json("go")["runs"][0]["figures"]["n"], 40);
    later.dda("verify").ok();
}

#[test]
fn the_first_round_counts_the_later_ones_and_each_shows_what_it_reported() {
    let first = first_round(Lab::planned("a"));
    first.dda("lock").ok();
    first.dda("run --all").ok();
    let second = first.repeated("second", 200);
    second.dda("go").ok();
    second.write("../other.csv", orders(700));
    second.edit(CONFIG, "second.csv", "other.csv");
    second.dda("lock --amend other").ok();
    second.dda("run --all").ok();
    first.dda("go").ok();
    let round = &first.rounds()[1];
    assert!(
        ["2,045", "other results since", "2 sets of data"].iter().all(|it| round.contains(it)),
        "{round}"
    );
    first.dda("verify").ok().says("1 other round");
}

#[test]
fn an_approval_of_the_repeats_covers_no_second_file() {
    let first = first_round(Lab::staffed("DECIDE"));
    first.pass_the_plan();
    ["lock", "run --all", "approve repeats"].iter().for_each(|it| drop(first.dda(it).ok()));
    let second = first.repeated("second", 200);
    ["lock", "run --all"].iter().for_each(|it| drop(second.dda(it).ok()));
    second.write("../other.csv", orders(700));
    second.edit(CONFIG, "second.csv", "other.csv");
    second.dda("lock --amend other").exits(3).says("no amendment after a look");
}
