use std::path::Path;

use dda_agents::effects::{DdaCall, resolve};

use crate::scene::{Scene, shell};

#[test]
fn a_path_resolves_as_the_kernel_resolves_it() {
    let scene = Scene::new();
    let (workdir, home) = (&scene.situation.workdir, scene.root.join("home"));
    let resolved = |path: &str| resolve(Path::new(path), workdir, Some(&home));
    for path in ["latest", "exports/../backup", "record/./objects/..", "exports/events-6.parquet"] {
        assert_eq!(resolved(path), dunce::canonicalize(workdir.join(path)).unwrap());
    }
    assert_eq!(resolved("exports/new/../later/x"), home.join("exports/later/x"));
    assert_eq!(resolved("~/x"), home.join("x"));
    assert_eq!(resolved("~x"), workdir.join("~x"));
}

#[test]
fn reads_and_writes_are_told_apart() {
    let scene = Scene::new();
    let at = |file: &str| scene.situation.workdir.join(file);
    let command = "sort *.md 2>/dev/null >&2 | tee out /dev/stderr; mv latest data; ls variants/*";
    let effects = scene.effects(&shell(command)).unwrap();
    assert_eq!(effects.reads(), [at("answer.md"), at("notes.md")]);
    assert_eq!(effects.writes(), [at("data/latest"), at("latest"), at("out")]);
}

#[test]
fn a_search_reads_the_files_of_a_source_that_it_reaches() {
    let scene = Scene::new();
    let exports = scene.root.join("home/exports");
    let effects = scene.effects(&shell("grep -r x ~ --exclude='*-[26].*'")).unwrap();
    assert!(effects.reads().is_empty());
    for pattern in ["home/exports/events-*.parquet", "home/**/*.parquet"] {
        assert_eq!(effects.reads_of(&scene.root.join(pattern)), [exports.join("events-1.parquet")]);
    }
    assert!(effects.reads_of(&scene.situation.workdir.join("data/orders.csv")).is_empty());
}

#[test]
fn a_call_of_dda_is_taken_apart() {
    let scene = Scene::new();
    let command = "dda --json verify --deep --wait=5 --workdir .. > log && touch a && cd data && dda report > log";
    let call = |subcommand: &str, arguments: &[&str], folder: &str, writes_follow| DdaCall {
        subcommand: subcommand.into(),
        arguments: arguments.iter().map(|word| word.to_string()).collect(),
        folder: scene.root.join(folder),
        status_shows: true,
        writes_follow,
    };
    assert_eq!(
        scene.effects(&shell(command)).unwrap().dda_calls(),
        [call("verify", &["--deep"], "repo", true), call("report", &[], "repo/study/data", false)]
    );
}
