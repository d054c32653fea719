//! A bare git remote, and `openssl ts` behind a loopback server.

use crate::authority::Authority;
use crate::lab::{CONFIG, JOURNAL, Lab, echo, files_in};
use crate::loopback::{HttpResponse, Server};
use crate::tampering::{drop_copies, forge};

fn with_a_remote() -> Lab {
    let lab = Lab::with_a_run();
    lab.dda("witness").exits(2).says("git remote add");
    let remote = lab.outside("remote.git");
    lab.git(&["init", "--bare", remote.to_str().unwrap()]);
    lab.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    lab
}

fn stamping(reply: impl Fn(&[u8]) -> Vec<u8> + Send + Sync + 'static) -> Server {
    Server::start(move |request| {
        HttpResponse::bytes(200, "application/timestamp-reply", reply(&request.body))
    })
}

#[test]
fn a_remote_says_how_far_the_record_is_witnessed() {
    let lab = with_a_remote();
    assert_eq!(lab.json("verify-chain")["witnessed"], 0);
    lab.dda("witness --remote elsewhere").exits(2).says("no remote `elsewhere`");
    lab.dda("witness").ok();
    let witnessed = lab.events().len();
    assert!(lab.git(&["ls-remote", "origin"]).contains("refs/dda/"));
    lab.run("b.wat", echo("b"), "--why curious").ok();
    let (events, before) = (lab.events().len(), files_in(&lab.work));
    lab.dda("verify-chain").ok().says(&format!("up to event {witnessed} of {events}"));
    assert!(before == files_in(&lab.work));
    std::fs::remove_dir_all(lab.outside("remote.git")).unwrap();
    lab.dda("verify-chain").ok().says("not checked").says("by nobody who could be checked");
    lab.dda("verify-chain --remote origin").exits(2);
}

#[test]
fn a_remote_shows_a_run_that_was_dropped_from_every_local_copy() {
    let lab = with_a_remote();
    lab.dda("witness").ok();
    let journal = lab.read(JOURNAL);
    lab.run("b.wat", echo("b"), "--why curious").ok();
    lab.dda("witness").ok();
    lab.write(JOURNAL, journal);
    drop_copies(&lab);
    lab.dda("verify-chain --offline").ok();
    lab.dda("verify-chain").exits(1).says("behind its witness origin");
    lab.run("c.wat", echo("c"), "--why other").ok();
    for command in ["verify-chain", "witness"] {
        lab.dda(command).exits(4).says("dda recover --remote origin");
    }
    lab.dda("recover --remote origin").ok();
    lab.dda("witness").ok();
    lab.dda("verify-chain").ok();
    assert_eq!(lab.json("status")["tried"], 3);
}

#[test]
fn a_reviewer_holds_a_bundle_against_the_witness() {
    let lab = with_a_remote();
    lab.dda("report").ok();
    lab.dda("export ../out.zip").ok();
    let (exported, reviewer) = (lab.events().len(), lab.copied("reviewer"));
    let bundle = lab.outside("out.zip").display().to_string();
    let verify = |address: &str| reviewer.dda_with(&format!("verify {bundle} --witness"), address);
    let address = format!("file://{}", lab.outside("remote.git").display());
    verify(&address).exits(1).says("does not hold this analysis");
    verify("nowhere.git").exits(2).says("check the remote");

    // The witness's own event comes after the export.
    lab.dda("witness").ok();
    verify(&address).ok().says(&format!("up to event {exported} of {exported}"));
    lab.dda("verify ../out.zip --witness ../remote.git").ok();
    lab.dda("verify --witness ../remote.git").ok().says("its copy agrees");

    lab.run("b.wat", echo("b"), "--why curious").ok();
    lab.dda("witness").ok();
    verify(&address).exits(1).says("behind its witness").says("ask the analyst").hides(": ok");
}

#[test]
fn a_configured_witness_is_suggested_before_the_report() {
    let lab = Lab::planned("a");
    lab.write("variants/a.wat", echo("a"));
    lab.write(CONFIG, lab.read(CONFIG) + "witnesses: {remotes: [origin]}\n");
    lab.dda("lock").ok();
    lab.git(&["init", "--bare", "../remote.git"]);
    lab.git(&["remote", "add", "origin", "../remote.git"]);
    lab.dda("run --all").ok();
    lab.dda("verify").ok();
    lab.dda("status").ok().says("first: run `dda witness`").says("next: dda report");
    lab.dda("witness").ok().hides("first:").says("next: dda report");
}

#[test]
fn a_fresh_clone_is_told_how_to_fetch_the_ref() {
    let lab = Lab::with_a_run();
    let clone = lab.cloned("reader");
    clone.dda("verify-chain --offline").ok().says("git fetch origin 'refs/dda/*:refs/dda/*'");
    clone.dda("verify-chain").exits(1).says("behind its witness");
    clone.git(&["fetch", "origin", "refs/dda/*:refs/dda/*"]);
    clone.dda("verify-chain").exits(1).says("behind");
}

#[test]
fn a_timestamp_covers_the_head_and_checks_with_openssl() {
    let lab = Lab::planned("a");
    let authority = Authority::new(&lab.outside("authority"));
    let stamper = authority.clone();
    let server = stamping(move |query| stamper.reply(query));
    lab.write(
        CONFIG,
        lab.read(CONFIG) + &format!("witnesses: {{authorities: ['{}']}}\n", server.url()),
    );
    lab.dda("lock").ok();
    let head = lab.json("verify-chain")["head"].as_str().unwrap().to_owned();
    lab.dda("witness").ok().says("Test Authority");
    lab.dda("verify-chain")
        .ok()
        .says("by nobody who could be checked")
        .says("not counted as a witness");
    assert_eq!(server.requests().len(), 1);

    let reply = lab.events_of("witness")[0]["timestamp"].as_str().unwrap().to_owned();
    std::fs::copy(lab.path(&format!(".analysis/objects/{reply}")), lab.outside("reply.tsr"))
        .unwrap();
    authority.openssl(&format!("ts -verify -digest {head} -in ../reply.tsr -CAfile ca.pem"));

    drop_copies(&lab);
    forge(&lab, |events| events[1]["at"] = "2001-01-01T00:00:00Z".into());
    lab.dda("verify-chain").exits(4).says("the timestamp in line 3");
    forge(&lab, |events| events[2]["head"] = events[2]["prev"].clone());
    lab.dda("verify-chain").exits(4).says("the timestamp in line 3");
}

#[test]
fn a_reply_to_another_query_is_not_recorded() {
    let lab = Lab::locked("a");
    let authority = Authority::new(&lab.outside("authority"));
    let other = authority.reply(&authority.openssl("ts -query -data ca.pem -sha256 -cert"));
    for reply in [other, b"<p>Log in".into()] {
        let server = stamping(move |_| reply.clone());
        let said = lab.dda(&format!("witness --authority {}", server.url())).says("fix: ");
        assert!(said.code != Some(0) && lab.events_of("witness").is_empty());
    }
}
