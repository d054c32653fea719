use crate::lab::{CONFIG, Lab, ORDERS, SPEC, echo, files_in, spec};
use crate::skip::test_data;

#[test]
fn penguins_replay_in_a_copy_with_no_state_cache_or_git() {
    let Some(penguins) = test_data("penguins/penguins.csv") else { return };
    let lab = Lab::planned("mass");
    lab.write(CONFIG, format!("version: 1\ndata_roots:\n  penguins:\n    paths: [{penguins:?}]\n"));
    lab.write(SPEC, spec("mass").replace("orders", "penguins"));
    assert_eq!(lab.json("lock")["label"], "pre-data");

    let run = lab.run("mass.rs", include_str!("../guests/penguins.rs"), "").ok().run();
    let means = ["Adelie", "Chinstrap", "Gentoo"]
        .map(|species| format!("{:.2}", run["figures"][species].as_f64().unwrap()));
    assert_eq!(means, ["3700.66", "3733.09", "5076.02"]);
    assert_eq!(run["label"], "locked");

    let mut reviewer = lab.copied("reviewer");
    reviewer.env.push(("PATH", crate::lab::COMPILER.clone()));
    reviewer.dda("verify").ok().says("replayed 1 run").says("\nverify: ok\n");
}

#[test]
fn status_leads_from_nothing_to_verify() {
    let lab = Lab::new();
    let next = || lab.dda("status --json").json()["next"].as_str().unwrap().to_owned();
    assert_eq!(next(), "dda init");
    lab.dda("init").ok();
    lab.dda("status").ok().says("`question` is not written yet").says("next: dda lock");
    lab.dda("lock").exits(1).says("`question` is not written yet");

    lab.plan("a, b");
    lab.write("variants/a.wat", echo("a"));
    assert_eq!(next(), "dda lock");
    // Were `a` run now, `b` could no longer be labelled `locked`.
    lab.dda("lock").ok().says("first: write variants/b.sql");
    lab.write("variants/b.wat", echo("b"));
    for expected in ["dda run --all", "dda verify"] {
        assert_eq!(next(), expected);
        lab.dda(&expected["dda".len()..]).ok();
    }
    lab.edit(SPEC, "ahead", "behind");
    assert_eq!(next(), "dda lock --amend REASON");
}

#[test]
fn runs_see_the_snapshot_and_drift_is_no_failure() {
    let lab = Lab::locked("a");
    lab.write("data/orders.csv", "arm,total\na,99\nb,32\n");
    let said =
        lab.run("a.wat", echo("a"), "").ok().says("drift in `orders`: orders.csv has changed");
    assert_eq!(said.run()["stdout"], format!("a       {ORDERS}"));
    lab.dda("snapshot").exits(1).says("dda lock --amend");
    std::fs::remove_file(lab.path("data/orders.csv")).unwrap();
    lab.dda("verify").ok().says("drift in `orders`").says("verify: ok");
}

#[test]
fn a_source_that_comes_later_is_bound_once() {
    let lab = Lab::planned("a");
    std::fs::remove_file(lab.path("data/orders.csv")).unwrap();
    assert!(lab.json("lock")["snapshot"].is_null());
    lab.run("a.wat", echo("a"), "").exits(1).says("dda snapshot");
    lab.dda("snapshot").exits(2).says("does not exist yet");

    lab.write("data/orders.csv", ORDERS);
    let bound = lab.json("snapshot");
    assert_eq!((&bound["version"], &bound["label"]), (&1.into(), &"pre-data".into()));
    assert_eq!(lab.json("snapshot")["snapshot"], bound["snapshot"]);
    assert_eq!(lab.run("a.wat", echo("a"), "").ok().run()["label"], "locked");
    lab.verifies(1);
}

#[test]
fn a_file_of_several_chunks_reads_as_one_and_only_what_is_read_is_checked() {
    let lab = Lab::planned("a");
    let bytes: Vec<u8> = (0..2_500_000_u32).flat_map(u32::to_le_bytes).collect();
    lab.write("data/big.bin", &bytes);
    lab.edit(CONFIG, "data/orders.csv", "data/big.bin");
    let lock = lab.json("lock");
    let sha256sum = lab.command("sha256sum").arg("data/big.bin").output().unwrap().stdout;
    assert_eq!(
        lock["sources"]["orders"]["files"][0]["sha256"].as_str().unwrap().as_bytes(),
        &sha256sum[..64]
    );

    let source = r#"use std::io::{Read, Seek, SeekFrom};
        fn main() {
            let mut file = std::fs::File::open("/data/orders/big.bin").unwrap();
            file.seek(SeekFrom::Start((8 << 20) - 4)).unwrap();
            let mut two = [0; 8];
            assert_eq!(file.read(&mut two).unwrap(), 8);
            dda_guest::figure("across", u64::from_le_bytes(two));
        }"#;
    assert_eq!(
        lab.run("a.rs", source, "").ok().run()["figures"]["across"],
        (2_097_152_u64 << 32) + 2_097_151
    );
    assert_eq!(lab.json("verify")["bytes_checked"], bytes.len() - (4 << 20));
}

#[test]
fn judges_write_nothing() {
    let lab = Lab::with_a_run();
    let evidence = || {
        [lab.work.clone(), lab.state.join("analyses"), lab.state.join("looks")]
            .map(|at| files_in(&at))
    };
    let before = evidence();
    for judge in ["status", "log", "show a", "show a stdout", "verify-chain", "verify", "doctor"] {
        lab.dda(judge).ok();
    }
    assert!(before == evidence());
}

#[test]
fn rows_stay_out_of_what_is_committed() {
    let lab = Lab::with_a_run();
    lab.dda("show a stdout").ok().says("b,32");
    for (path, bytes) in files_in(&lab.path(".analysis")).into_iter().chain(files_in(&lab.state)) {
        assert!(!String::from_utf8_lossy(&bytes).contains("b,32"), "{path:?}");
    }
}
