//! Approval by Telegram, against a Bot API on loopback.

use std::process::Stdio;
use std::time::Duration;

use crate::lab::{CONFIG, Lab, SPEC, Said, files_in};
use crate::loopback::FakeTelegram;

const TOKEN: &str = "123456:test-token-of-the-bot";
const OWNER: i64 = 1234;
const ASK: &str = "approve plan --telegram";

fn with_a_phone(tier: &str) -> (Lab, FakeTelegram) {
    let (mut lab, telegram) = (Lab::staffed(tier), FakeTelegram::start(TOKEN));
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

#[test]
fn only_the_nonce_from_a_listed_account_confirms() {
    let (lab, telegram) = with_a_phone("PUBLISH");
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

    // The step that had parked picks the reply up.
    telegram.user_says(OWNER, &format!("Yes, {}", nonce.to_uppercase()));
    lab.dda("review run teardown").ok();
    lab.dda("lock").ok();
    let approved = lab.dda("approved").ok().says("cannot be checked offline");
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
    lab.dda("approve plan").ok();
    lab.edit(CONFIG, &telegram.url(), &other.url());
    lab.dda("approve config --no-sign").exits(1);
    lab.dda(ASK).exits(3);
    assert!(other.requests().is_empty() && telegram.sent()[0].1.contains(&other.url()));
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
