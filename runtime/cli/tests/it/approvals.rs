//! Approvals with real keys, held against `ssh-keygen` itself.

pub mod self_given;

use std::fs::{self, File};

use crate::lab::{CONFIG, Lab, SPEC, Said};
use crate::tampering::{drop_copies, forge};

const AS_LEAD: &str = "--key ../home/.ssh/lead";
const AS_OTHER: &str = "--key ../home/.ssh/other";

fn will_type(lab: &mut Lab, passphrase: &str) {
    let askpass = lab.program("askpass", &format!("#!/bin/sh\necho '{passphrase}'\n"));
    lab.env = vec![
        ("SSH_ASKPASS", askpass.to_str().unwrap().into()),
        ("SSH_ASKPASS_REQUIRE", "force".into()),
    ];
}

#[test]
fn a_signature_covers_what_was_shown_and_checks_with_ssh_keygen() {
    let lab = Lab::staffed("DECIDE");
    lab.dda("approved").exits(1).says("missing: spec").hides("VERIFIED");
    let before = lab.json("verify-chain");
    let shown = lab.dda("approve plan").ok().says("Question: Is b ahead?");
    shown.says("| Compare the totals.").says("one reviewer reads").says("data/orders.csv");
    lab.dda("approved").ok().says("VERIFIED by lead (SHA256:").hides("UNVERIFIED");

    let proof = &lab.events_of("approval")[0]["proof"];
    let object = |name: &str| format!(".analysis/objects/{}", proof[name].as_str().unwrap());
    let digest = |text: &str| dda_core::Digest::of(text.as_bytes());
    let expected = format!(
        "dda approval\nanalysis {}\nhead {}\nspec {}\ntier {} DECIDE\nconfig {}\n",
        before["analysis"].as_str().unwrap(),
        before["head"].as_str().unwrap(),
        digest(&lab.read(SPEC)),
        digest("DECIDE"),
        digest(&lab.read(CONFIG)),
    );
    assert_eq!(lab.git(&["show", &format!("HEAD:{}", object("statement"))]), expected);
    lab.write("../allowed", format!("lead {}\n", lab.public_key("lead")));
    let mut keygen = lab.command("ssh-keygen");
    keygen.args("-Y verify -f ../allowed -I lead -n dda -s".split(' ')).arg(object("signature"));
    let statement = File::open(lab.path(&object("statement"))).unwrap();
    Said::from(keygen.stdin(statement).output().unwrap()).ok().says("Good \"dda\" signature");
}

#[test]
fn the_approver_is_shown_what_the_data_is_checked_for() {
    let lab = Lab::staffed("DECIDE");
    let expect = "expect: {orders: {rows: 2, arm: {levels: [a, b]}}}\nprior_exposure";
    lab.edit(SPEC, "prior_exposure", expect);
    let checks = r#"checked for: orders has 2 rows; orders.arm: levels "a", "b""#;
    lab.dda("approve spec").ok().says(checks);
}

#[test]
fn a_change_makes_an_approval_stale_and_another_line_end_does_not() {
    let lab = Lab::staffed("DECIDE");
    lab.pass_the_plan();
    lab.edit(SPEC, "\n", "\r\n");
    lab.dda("approved").ok();
    lab.edit(SPEC, "ahead", "behind");
    lab.dda("approved spec").exits(1).says("stale: spec").hides("VERIFIED");
    lab.dda("approved config").ok();
    lab.dda("approve spec").ok();
    lab.edit(SPEC, "behind", "ahead");
    lab.dda("approved spec").exits(1).says("stale: spec");
}

#[test]
fn an_approval_cannot_be_used_again_elsewhere_or_for_something_else() {
    let lab = Lab::staffed("DECIDE");
    lab.dda("approve plan").ok();
    lab.edit(SPEC, "ahead", "behind");
    lab.dda("approve spec").ok();
    lab.edit(SPEC, "behind", "ahead");
    drop_copies(&lab);

    let again = lab.copied("again");
    forge(&again, |events| events.push(events[2].clone()));
    again.dda("approved spec").exits(1).says("stale");

    let swapped = lab.copied("swapped");
    forge(&swapped, |events| events[3]["subjects"][0] = events[2]["subjects"][0].clone());
    swapped.dda("approved spec").exits(4).says("was not given for this record");

    let elsewhere = lab.copied("elsewhere");
    forge(&elsewhere, |events| events[0]["analysis"] = "0".repeat(32).into());
    forge(&elsewhere, |events| {
        events.truncate(3);
        events[2]["head"] = events[2]["prev"].clone();
    });
    for command in ["approved", "verify-chain", "lock"] {
        elsewhere.dda(command).exits(4).says("was not given for this record");
    }
}

#[test]
fn a_change_of_approvers_needs_a_signer_from_before_it() {
    let lab = Lab::staffed("DECIDE");
    let other = lab.new_key("other", "");
    lab.dda(&format!("approve plan {AS_OTHER}")).exits(1).says("does not list");
    lab.dda("approve plan").ok();

    let blob = |line: &str| line.split(' ').nth(1).unwrap().to_owned();
    lab.edit(CONFIG, &blob(&lab.public_key("lead")), &blob(&other));
    for kind in ["config", "plan", "spec"] {
        lab.dda(&format!("approve {kind} {AS_OTHER}")).exits(1).says("does not list the key");
    }
    lab.dda("approve config --no-sign").exits(1).says("only the word of lead");
    lab.dda(&format!("approve config {AS_LEAD}")).ok().says("NEW approver").says("REMOVED");
    lab.dda(&format!("approve spec {AS_LEAD}")).exits(1);
    lab.dda(&format!("approve spec {AS_OTHER}")).ok();
}

#[test]
fn a_new_key_has_its_passphrase_and_a_wrong_one_records_nothing() {
    let mut lab = Lab::planned("a");
    will_type(&mut lab, "open sesame");
    lab.dda("approver add lead").ok().hides("no passphrase");
    lab.dda("approver add lead").exits(1).says("already");
    lab.dda("doctor").says("cannot sign without them");
    will_type(&mut lab, "a guess");
    lab.dda("approve plan").exits(1).says("passphrase");
    assert!(lab.events_of("approval").is_empty());
    will_type(&mut lab, "open sesame");
    assert!(lab.json("approve plan")["caveat"].is_null());
}

#[test]
fn a_key_that_an_agent_could_use_is_disclosed() {
    let lab = Lab::staffed("DECIDE");
    lab.dda("doctor").says("warn  key").says("the key of lead has no passphrase");
    lab.dda("approve plan").ok();
    // The record keeps saying so where the key is not at hand.
    fs::remove_dir_all(lab.outside("home/.ssh")).unwrap();
    for command in ["approved", "log", "verify-chain"] {
        lab.dda(command).ok().says("has no passphrase, so an agent could have used it");
    }
}

#[test]
fn verify_holds_the_signers_against_the_readers_own_list() {
    let lab = Lab::locked_at("DECIDE");
    let (lead, other) = (lab.public_key("lead"), lab.new_key("other", ""));
    let with = |list: String| {
        lab.write("../trusted", list);
        lab.dda("verify --trust ../trusted")
    };
    with(format!("\u{feff}# Ours\r\n{other}\r\nanyone {lead}\r\n")).ok().says("verify: ok");
    with(format!("lead {other}\n")).exits(1).says("lead (SHA256:").hides("verify: ok");
    with(String::new()).exits(1);
    with(format!("{lead}\nno key\n")).exits(2).says("line 2");
    let unsigned = lab.at(lab.outside("unsigned"));
    unsigned.plan("a");
    unsigned.dda("approve spec --no-sign").ok();
    unsigned.dda("lock").ok();
    lab.write("../trusted", lead);
    unsigned.dda("verify --trust ../trusted").exits(1).says("UNVERIFIED");
}
