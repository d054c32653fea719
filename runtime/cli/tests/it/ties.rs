//! The code that is shown is the code that ran, or the verdict is not `ok`.

use std::fs;

use dda_core::{ChunkSource, Digest, Engine, Engines, Hashed, Language, Release};
use dda_engines::EngineCache;
use serde_json::json;

use crate::bundle::exported;
use crate::deep::forge;
use crate::lab::{Lab, Said, echo, wat};

const RUST: &str = "fn main() { dda_guest::figure(\"n\", -1) }\n";

/// Another account, with no engine.
fn reviewer(bundle: &[u8]) -> Lab {
    let mut lab = Lab::new();
    lab.cache = lab.outside("cache");
    lab.write("it.zip", bundle);
    lab
}

#[track_caller]
fn is_incomplete(lab: &Lab, flags: &str, remedy: &str) {
    let command = format!("verify it.zip {flags}");
    lab.dda(&command).exits(5).says("verify: incomplete").says(remedy).hides("verify: ok");
    let verdict = lab.dda(&format!("{command} --json")).exits(5).json();
    assert_eq!((&verdict["ok"], &verdict["mismatches"]), (&json!(false), &json!([])));
    assert!(verdict["unchecked"][0]["remedy"].as_str().unwrap().contains(remedy), "{verdict}");
}

/// Puts a module in the cache as the SQL engine that was made from `recipe`.
fn install_as_sql(lab: &Lab, text: &str, recipe: Option<Digest>) {
    let module = Hashed::new(wat::parse_str(text).unwrap());
    let engine = Engine { about: "test".into(), recipe, module: module.digest(), files: [].into() };
    EngineCache::new(None, Some(&lab.cache)).put("sql", engine, &module, &[].into()).unwrap();
}

fn on_engine(text: &str) -> Vec<u8> {
    let mut lab = Lab::locked("a");
    lab.cache = lab.outside("cache");
    install_as_sql(&lab, text, None);
    lab.run("a.sql", "select 1 as n", "").ok();
    lab.dda("report").ok();
    exported(&lab, "")
}

/// Records that `module`, by `compiler`, was built from `shown`, and runs it.
fn swapped(shown: &str, module: &str, compiler: &str) -> Vec<u8> {
    let lab = Lab::locked("a");
    let [source, module] = [Hashed::new(shown), Hashed::new(wat::parse_str(module).unwrap())];
    let freeze = json!({
        "kind": "freeze", "variant": "a", "path": "variants/a.rs", "language": "rust",
        "files": {"main.rs": source.digest()}, "module": module.digest(), "compiler": compiler,
    });
    forge(&lab, freeze, &[&source, &module]);
    lab.run("a.rs", shown, "").ok();
    exported(&lab, "")
}

#[test]
fn the_engines_that_this_dda_makes_are_listed() {
    let cache = EngineCache::new(None, Some(&Lab::new().cache));
    let rustc = Said::from(Lab::new().command("rustc").arg("-vV").output().unwrap()).stdout;
    let is_the_listed_build =
        ["rustc 1.95.0 ", "x86_64-unknown-linux-gnu"].map(|it| rustc.contains(it));
    let sql = (is_the_listed_build == [true; 2]).then_some(Language::Sql);
    for language in sql.into_iter().chain([Language::Python]) {
        let engine = cache.current(language).unwrap().digest();
        let release = dda_core::release_of(language.engine().unwrap(), engine);
        assert_eq!(release, Some(Release::This), "put {engine} in core/src/listed.rs");
        assert_eq!(dda_core::release_of("rust", engine), None);
        assert!(cache.fetch(engine).is_ok());
    }
}

#[test]
fn an_engine_that_nobody_knows_is_held_against_the_reviewers_own() {
    let lab = reviewer(&on_engine(&echo("patched").replace(":1}", ":4}")));
    for flags in ["", "--deep"] {
        is_incomplete(&lab, flags, "dda engine install sql");
    }
    install_as_sql(&lab, &echo("patched"), None);
    lab.dda("verify it.zip").exits(1).says("figure n, when you run the source that is shown");

    let other_build = echo("a").replacen("(memory", "(global i32 (i32.const 0)) (memory", 1);
    let lab = reviewer(&on_engine(&other_build));
    install_as_sql(&lab, &echo("a"), Some(Digest::ZERO));
    lab.dda("verify it.zip").ok().says("also replayed with yours");
}

#[test]
fn a_rust_variant_is_built_again_or_the_verdict_is_incomplete() {
    let analyst = Lab::locked("a");
    analyst.run("a.rs", RUST, "").ok();
    let mut lab = Lab::new();
    lab.write("it.zip", exported(&analyst, ""));
    lab.dda("verify it.zip").ok().hides("another build");
    lab.env.push(("PATH", String::new()));
    is_incomplete(&lab, "", "install Rust");

    for shard in ["1", "2"] {
        let said = lab.dda(&format!("verify it.zip --shard {shard}/2 --json"));
        lab.write(&format!("{shard}.json"), said.stdout);
    }
    is_incomplete(&lab, "--merge 1.json 2.json", "install Rust");
}

#[test]
fn naming_another_compiler_gets_no_false_number_past() {
    let lab = Lab::new();
    lab.write("it.zip", swapped(RUST, &echo("a").replace(":1}", ":4}"), "rustc 0.1"));
    is_incomplete(&lab, "", "do not rely on its numbers");
    lab.dda("verify it.zip").says("figure n (recorded 4, here -1)");

    lab.write("it.zip", swapped("fn main() {}\n", &wat(""), "rustc 0.1"));
    lab.dda("verify it.zip").ok().says("also replayed with yours");
}

#[test]
#[cfg(target_os = "linux")]
fn a_strangers_source_cannot_take_the_reviewers_memory_or_time() {
    let endless = "#![allow(long_running_const_eval)]\nconst N: u8 = loop {};\nfn main() { print!(\"{N}\") }\n";
    let huge = "static ALL: [[u8; 1 << 30]; 1] = [[1; 1 << 30]; 1];\nstatic MORE: [u8; 1 << 30] = [2; 1 << 30];\n\
        fn main() { print!(\"{:?}\", (&ALL, &MORE)) }\n";
    for (source, cause) in [(huge, "nothing ties `a`"), (endless, "the compiler was stopped")] {
        let lab = Lab::new();
        lab.write("it.zip", swapped(source, &wat(""), "rustc 0.1"));
        lab.dda("verify it.zip").exits(5).says(cause).says("the compiler that the record names");
    }
}

#[test]
fn a_ready_module_says_that_it_shows_no_source() {
    let lab = Lab::locked("a");
    lab.run("a.wasm", wat::parse_str(echo("a")).unwrap(), "").ok();
    lab.dda("verify").ok().says("shows no source");
}

#[test]
fn a_bundle_without_data_is_incomplete_until_the_reviewer_brings_it() {
    let analyst = Lab::with_a_run();
    analyst.dda("report").ok();
    let lab = reviewer(&exported(&analyst, "--no-data"));
    is_incomplete(&lab, "", "--data orders=PATH");
    lab.dda("verify it.zip --render out").exits(5);
    assert!(!lab.path("out").exists());
    fs::copy(analyst.path("data/orders.csv"), lab.path("mine.csv")).unwrap();
    lab.dda("verify it.zip --data orders=mine.csv --render out").ok();
    assert_eq!(lab.read("out/answer.html"), analyst.read("reports/answer.html"));
    lab.dda("verify it.zip --data orders=mine.csv --render out").exits(2).says("not empty");
}

#[test]
fn an_altered_python_engine_is_not_believed_where_it_is_installed() {
    let genuine = EngineCache::new(None, Some(&Lab::new().cache)).find("python").unwrap().unwrap();
    let mut lab = Lab::locked("a");
    lab.cache = lab.outside("cache");
    let module = Hashed::new(wat::parse_str(echo("patched")).unwrap());
    let engine = Engine { module: module.digest(), files: [].into(), ..genuine.engine };
    EngineCache::new(None, Some(&lab.cache)).put("python", engine, &module, &[].into()).unwrap();
    lab.run("a.py", "import dda", "").ok();
    lab.write("it.zip", exported(&lab, ""));
    is_incomplete(&lab, "", "dda engine install python");
    lab.dda("doctor").says("not the one that dda makes");
}
