//! Approval by Telegram, against a Bot API on loopback.

use std::process::Stdio;
use std::time::Duration;

use crate::approvals::self_given::slip_in_the_plan;
use crate::bundle::{as_a_stranger, exported};
use crate::lab::{CONFIG, Lab, SPEC, Said, files_in};
use crate::loopback::FakeTelegram;
use crate::people::REVIEWERS;
use crate::tampering::{drop_copies, forge};

const TOKEN: &str = "123456:test-token-of-the-bot";
const OWNER: i64 = 1234;
const ASK: &str = "approve plan --telegram";

fn with_a_phone(tier: &str) -> (Lab, FakeTelegram) {
    let (mut lab, telegram) = (Lab::planned("a"), FakeTelegram::start(TOKEN));
    lab.edit(SPEC, "EXPLORE", tier);
    lab.list_reviewers(&REVIEWERS.map(|name| lab.reviewer(name)).join(", "));
    lab.dda(&format!("approver add owner --telegram-user-id {OWNER}")).ok();
    lab.write(
        CONFIG,
        lab.read(CONFIG) + &format!("telegram: {{base_url: '{}'}}\n", telegram.url()),
    );
    lab.env.push(("DDA_TELEGRAM_TOKEN", TOKEN.into()));
    (lab, telegram)
}

/// The last word of the last message.
fn nonce(telegram: &FakeTelegram) -> String {
    telegram.sent().pop().unwrap().1.rsplit(' ').next().unwrap().into()
}

fn confirm(lab: &Lab, telegram: &FakeTelegram, what: &str) {
    let ask = format!("approve {what} --telegram");
    lab.dda(&ask).exits(3);
    telegram.user_says(OWNER, &nonce(telegram));
    lab.dda(&ask).ok().says("CONFIRMED by owner");
}

fn a_reply() -> serde_json::Value {
    serde_json::json!({"status": "CONFIRMED", "user_id": OWNER, "message_id": 1, "nonce": "0"})
}

#[test]
fn publish_counts_no_reply_and_status_leads_from_a_phone_to_a_key() {
    let (lab, telegram) = with_a_phone("PUBLISH");
    lab.dda(ASK).exits(1).says("PUBLISH refuses").says("dda approver add NAME");
    assert!(telegram.requests().is_empty());
    slip_in_the_plan(&lab, "PUBLISH", a_reply());
    lab.dda("lock").exits(3).says("is CONFIRMED, and PUBLISH refuses that");

    lab.new_key("lead", "");
    lab.dda("approver add lead --key ../home/.ssh/lead").ok();
    assert_eq!(lab.json("status")["next"], "dda approve config --telegram");
    confirm(&lab, &telegram, "config");
    assert_eq!(lab.json("status")["next"], "dda approve plan");
    lab.dda("approve plan").ok().says("the first key was listed on a reply by phone");
    lab.dda("review run teardown").ok();
    lab.dda("lock").ok();
}

#[test]
fn a_reply_neither_adds_a_key_beside_one_nor_lowers_publish() {
    let (lab, telegram) = with_a_phone("DECIDE");
    lab.new_key("lead", "");
    lab.dda("approver add lead --key ../home/.ssh/lead").ok();
    confirm(&lab, &telegram, "config");
    lab.new_key("me", "");
    lab.dda("approver add me --key ../home/.ssh/me").ok();
    lab.dda(ASK).exits(1).says("needs the signature").says("lead runs `dda approve config`");
    slip_in_the_plan(&lab, "DECIDE", a_reply());
    lab.dda("approve plan --key ../home/.ssh/me").exits(1).says("does not list the key");

    lab.edit(SPEC, "DECIDE", "PUBLISH");
    lab.dda("approve plan").ok();
    lab.edit(SPEC, "PUBLISH", "DECIDE");
    lab.dda(ASK).exits(1).says("only a signature lowers the tier PUBLISH");
    slip_in_the_plan(&lab, "DECIDE", a_reply());
    lab.dda("lock").exits(3).says("does not count");
}

#[test]
fn the_reader_is_told_that_nothing_proves_a_reply() {
    let (lab, telegram) = with_a_phone("DECIDE");
    confirm(&lab, &telegram, "plan");
    lab.write("variants/a.wat", crate::lab::echo("a"));
    lab.write("answer.md", "It is {{ a.n }}.");
    for step in ["review run teardown", "lock", "run --all", "review run results", "report"] {
        lab.dda(step).ok();
    }
    let report = lab.read("reports/answer.md");
    let (sound, unproven) = report.split_once("What is not proven").unwrap();
    assert!(!sound.contains("owner") && unproven.contains("An approval is only CONFIRMED"));
    as_a_stranger(&exported(&lab, ""), "").ok().says("nothing proves a reply by phone");
}

#[test]
fn only_the_nonce_from_a_listed_account_confirms() {
    let (lab, telegram) = with_a_phone("DECIDE");
    lab.dda(ASK).exits(3).says("has not replied yet");
    let (to, text) = telegram.sent().remove(0);
    let spec = dda_core::Digest::of(lab.read(SPEC).as_bytes());
    assert!(to == OWNER && text.contains("Is b ahead?") && text.contains(&format!("spec: {spec}")));

    let nonce = nonce(&telegram);
    telegram.user_says(999, &nonce);
    for words in ["yes".into(), format!("what is {nonce} for?"), text] {
        telegram.user_says(OWNER, &words);
    }
    lab.dda(ASK).exits(3);
    assert_eq!(telegram.sent().len(), 1);

    // The step that waited for a person picks the reply up.
    telegram.user_says(OWNER, &format!("Yes, {}", nonce.to_uppercase()));
    lab.dda("review run teardown").ok();
    lab.dda("lock").ok();
    let approved = lab.dda("approved").ok().says("nothing proves a reply by phone");
    approved.says("CONFIRMED by owner (Telegram user 1234, message 6)");
    assert_eq!(telegram.unconfirmed(), 0);
    for (path, bytes) in files_in(&lab.outside("")) {
        assert!(!String::from_utf8_lossy(&bytes).contains(TOKEN), "{path:?}");
    }
    for (list, code) in
        [("telegram 1234", 0), ("Telegram 1234  # the owner", 0), ("telegram 999", 1)]
    {
        lab.write("../trusted", list);
        lab.dda("verify --trust ../trusted").exits(code);
    }
}

#[test]
fn a_reply_approves_what_was_sent_and_nothing_later() {
    let (lab, telegram) = with_a_phone("DECIDE");
    lab.dda(ASK).exits(3);
    let first = nonce(&telegram);
    lab.edit(SPEC, "ahead", "behind");
    telegram.user_says(OWNER, &first);
    lab.dda("lock").exits(1);
    lab.dda("approved spec").exits(1).says("stale");
    lab.dda(ASK).exits(3);
    telegram.user_says(OWNER, &first);
    lab.dda(ASK).exits(3);
    telegram.user_says(OWNER, &format!("no {}", nonce(&telegram)));
    lab.dda(ASK).exits(1).says("owner declined");
    assert_eq!((lab.events_of("decline").len(), lab.events_of("approval").len()), (1, 1));
}

#[test]
fn the_server_is_that_of_the_approved_config() {
    let ((lab, telegram), other) = (with_a_phone("DECIDE"), FakeTelegram::start(TOKEN));
    confirm(&lab, &telegram, "config");
    lab.edit(CONFIG, &telegram.url(), &other.url());
    lab.dda("approve config --no-sign").exits(1);
    lab.dda(ASK).exits(3);
    assert!(other.requests().is_empty() && telegram.sent()[1].1.contains(&other.url()));
}

#[test]
fn a_conflict_loses_no_reply() {
    let (lab, telegram) = with_a_phone("DECIDE");
    lab.dda(ASK).exits(3);
    telegram.user_says(OWNER, &nonce(&telegram));
    telegram.conflict(true);
    let failed = lab.dda(ASK).says("webhook").hides(TOKEN);
    assert_ne!(failed.code, Some(0));
    telegram.conflict(false);
    lab.dda(ASK).ok().says("CONFIRMED by owner");
}

#[test]
fn a_long_plan_is_cut_before_the_nonce_and_wait_ends_with_the_reply() {
    let (lab, telegram) = with_a_phone("DECIDE");
    lab.edit(SPEC, "Compare the totals.", &"Compare the 𝕥otals.\n".repeat(500));
    let mut ask = lab.dda_command(&format!("{ASK} --wait=120"));
    let mut ask = ask.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while telegram.requests().len() < 3 && ask.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    let text = telegram.sent().remove(0).1;
    assert!(text.contains("cut short") && text.contains("Approver: owner"), "{text}");
    telegram.user_says(OWNER, &nonce(&telegram));
    Said::from(ask.wait_with_output().unwrap()).ok().says("CONFIRMED by owner");
    assert_eq!((telegram.sent().len(), lab.events_of("approval").len()), (1, 1));
}

#[test]
fn a_request_that_telegram_has_forgotten_is_sent_again() {
    let (lab, telegram) = with_a_phone("DECIDE");
    lab.dda(ASK).exits(3);
    let first = nonce(&telegram);
    drop_copies(&lab);
    forge(&lab, |events| events[2]["at"] = "2001-01-01T00:00:00Z".into());
    lab.dda(ASK).exits(3);
    assert_ne!(nonce(&telegram), first);
    telegram.user_says(OWNER, &first);
    lab.dda(ASK).exits(3);
}
