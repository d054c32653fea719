//! What each released format stored must verify for good. `snapshots/format-*` is never edited.

use crate::lab::{Lab, copy_folder, project};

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
            "count-2 corrected completed",
            "echo post-data-locked completed",
            "echo exploratory failed",
            "spin exploratory aborted"
        ]
    );
}
