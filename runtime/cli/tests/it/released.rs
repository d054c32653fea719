//! What each released format stored must verify for good. `snapshots/format-*` is never edited.

use crate::deep::{lock_forged, manifest};
use crate::lab::{CONFIG, Lab, SPEC, copy_folder, project};

/// It holds no engine, so its runs have to give the same results on today's.
#[test]
fn format_1_verifies_with_sql_python_personal_data_and_a_reply_by_phone() {
    let (frozen, lab) = (project("snapshots/format-1/engines"), Lab::new());
    copy_folder(&frozen.join("workdir"), &lab.work);
    lab.git(&["init"]);
    copy_folder(&frozen.join("store"), &lab.store());
    lab.dda("verify").ok().says("replayed 4 runs").says("to the same bytes");
    lab.dda("approved").ok().says("CONFIRMED by owner");
}

#[test]
fn format_1_verifies() {
    let (frozen, lab) = (project("snapshots/format-1"), Lab::new());
    copy_folder(&frozen.join("workdir"), &lab.work);
    lab.git(&["init"]);
    lab.git(&["fetch", frozen.join("anchor.bundle").to_str().unwrap(), "refs/dda/*:refs/dda/*"]);
    // First from the source files alone, as in a clone; then from the store alone.
    lab.dda("verify").ok().says("git ref   agrees").says("replayed 7 runs");
    copy_folder(&frozen.join("store"), &lab.store());
    std::fs::remove_dir_all(lab.path("data")).unwrap();
    lab.dda("verify --deep").ok().says("replayed 7 runs");

    crate::bundle::as_a_stranger(&std::fs::read(frozen.join("analysis.zip")).unwrap(), "")
        .ok()
        .says("replayed 7 runs")
        .says("to the same bytes");

    let log = lab.json("log");
    let runs = log["runs"].as_array().unwrap().iter();
    let runs: Vec<_> = runs
        .map(|run| ["variant", "label", "status"].map(|key| run[key].as_str().unwrap()).join(" "))
        .collect();
    assert_eq!(
        runs,
        [
            "columns locked completed",
            "columns locked completed",
            "count locked failed",
            "count-2 post-data-code completed",
            "echo post-data-locked completed",
            "echo exploratory failed",
            "spin exploratory aborted"
        ]
    );
}

/// Its files and its grid are of the kinds that the first release misread. It has no store.
fn misread() -> Lab {
    let lab = Lab::new();
    copy_folder(&project("snapshots/format-1/misread/workdir"), &lab.work);
    lab.git(&["init"]);
    lab.commit_all();
    lab
}

#[test]
fn what_the_first_rules_misread_keeps_its_values_and_the_reader_is_told() {
    let lab = misread();
    lab.dda("verify").ok().says("replayed 4 runs").says("to the same bytes").hides("drift");
    lab.dda("recover").ok();
    lab.dda("gate G8").ok();
    std::fs::remove_dir_all(lab.path("data")).unwrap();
    let bundle = std::fs::read(project("snapshots/format-1/misread/analysis.zip")).unwrap();
    for said in [lab.dda("verify --deep"), crate::bundle::as_a_stranger(&bundle, "--deep")] {
        said.ok()
            .says("to the same bytes")
            .says("`comma` was read by the rules of an earlier dda, and today's read other values")
            .says("`formulas` was read by the rules of an earlier dda, and today's refuse it")
            .hides("taken as recorded");
    }
}

#[test]
fn a_forged_schema_cannot_hide_behind_the_first_rules() {
    let lab = misread();
    lab.dda("recover").ok();
    let mut forged = manifest(&lab);
    forged["sources"]["comma"]["table"]["schema"]["columns"][2]["header"] = "minutes".into();
    lock_forged(&lab, &forged);
    lab.dda("verify --deep").exits(1).says("schema of comma");
}

#[test]
fn an_amendment_reads_anew_only_what_todays_rules_read_otherwise() {
    let lab = misread();
    lab.dda("recover").ok();
    lab.edit(SPEC, "True, False", "true, false");
    lab.dda("lock --amend upgrade").exits(2).says("never calculated");
    lab.edit(CONFIG, "formulas.xlsx]", "formulas.xlsx], range: 'A:A'");
    lab.edit(CONFIG, "headless.csv]", "headless.csv], header: false");
    lab.edit(CONFIG, "quotes.tsv]", "quotes.tsv], quotes: false");
    lab.dda("lock --amend upgrade").ok().says("`comma` has changed");
    assert_eq!(lab.json("meta comma")["columns"][2]["type"], "float");
    assert_eq!(lab.json("meta one-shop")["columns"][1]["name"], "year");
    assert_eq!(lab.events().last().unwrap()["grid"]["column"]["code"][0], "010");
    lab.dda("verify --deep").ok();
}

/// Otherwise every run would have to be made again, after a look.
#[test]
fn an_amendment_keeps_a_snapshot_that_both_rules_read_alike() {
    let lab = Lab::locked("a");
    let mut earlier = manifest(&lab);
    earlier["sources"]["orders"]["table"]["schema"]["inference"] = 1.into();
    lock_forged(&lab, &earlier);
    lab.dda("lock --amend again").ok().hides("has changed");
    assert_eq!(manifest(&lab), earlier);
    lab.dda("verify --deep").ok().hides("earlier dda");
}

/// The workdir is a clone with its data in place, so withheld figures come from the replay.
#[test]
fn format_2_verifies_with_late_code_a_repair_and_withheld_figures() {
    let (frozen, lab) = (project("snapshots/format-2"), Lab::new());
    copy_folder(&frozen.join("workdir"), &lab.work);
    lab.git(&["init"]);
    let said = lab.dda("verify").ok().says("replayed 4 runs").says("to the same bytes");
    said.says("gap: post-data-code").says("spread: locked");

    crate::bundle::as_a_stranger(&std::fs::read(frozen.join("analysis.zip")).unwrap(), "")
        .ok()
        .says("to the same bytes")
        .says("count-2: post-data-code");
}

/// A second round, on an untidy CSV file, files of Stata, SPSS and SAS, and a query.
#[test]
fn a_round_on_other_kinds_of_source_derives_as_it_did() {
    let bundle = std::fs::read(project("snapshots/format-2/rounds/analysis.zip")).unwrap();
    let said = crate::bundle::as_a_stranger(&bundle, "--deep").ok();
    said.says("to the same bytes").says("1 other round");
}

/// A reopened paper. It also notices when an update of the converter changes a formula's markup.
#[test]
fn a_paper_renders_as_it_did() {
    let bundle = std::fs::read(project("snapshots/format-2/paper/analysis.zip")).unwrap();
    crate::bundle::as_a_stranger(&bundle, "").ok().says("to the same bytes");
}

/// A custodian's receipts, with a shuffle test whose draws have to come out as they did.
#[test]
fn receipts_and_shuffles_hold_as_they_did() {
    let lab = Lab::new();
    copy_folder(&project("snapshots/format-2/custodian"), &lab.work);
    lab.dda("verify analysis.zip --trust key.pub").ok().says("to the same bytes");
    lab.dda("verify analysis.zip --data orders=synthetic.csv").ok().says("1 shuffle test again");
}
