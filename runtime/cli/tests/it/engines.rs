//! Finding, freezing and upgrading engines. Any WASI command can stand in for one.

use std::fs;

use dda_core::{ChunkSource, Digest, Engine};
use dda_engines::EngineCache;

use crate::lab::{Lab, Said, copy_folder, echo, files_in, wat};

/// With a cache of its own, so that the real engines are not replaced.
fn without_engines() -> Lab {
    let mut lab = Lab::locked("a");
    lab.cache = lab.outside("cache");
    lab
}

fn install(lab: &Lab, text: &str) -> serde_json::Value {
    lab.write("../engine.wasm", wat::parse_str(text).unwrap());
    lab.json("engine install sql --from ../engine.wasm")["engine"].clone()
}

#[test]
fn a_run_that_lacks_its_engine_gives_the_command_and_freezes_nothing() {
    let lab = without_engines();
    lab.dda("engine list").ok().says("sql: not installed").says("python: not installed");
    lab.run("a.sql", "select 1", "").exits(2).says("dda engine install sql");
    lab.write("b.py", "");
    lab.dda("rehearse b.py").exits(2).says("dda engine install python");
    assert_eq!(lab.events().len(), 2);
}

#[test]
fn what_is_no_engine_is_not_installed() {
    let lab = without_engines();
    lab.write("junk.whl", "junk");
    lab.dda("engine install sql --from junk.whl").exits(1).says("does not accept");
    lab.dda("engine install python --from junk.whl").says("SHA-256");
    lab.dda("engine install sql --from nothing").exits(2);
    assert!(
        lab.json("engine list")["engines"]
            .as_array()
            .unwrap()
            .iter()
            .all(|engine| engine["installed"] == false)
    );
}

#[test]
fn an_upgrade_strands_no_run() {
    let lab = without_engines();
    let old = install(&lab, &echo("old"));
    assert_eq!(lab.run("a.sql", "", "").ok().run()["engine"], old);
    let new = install(&lab, &echo("new"));
    assert_ne!(old, new);
    assert_eq!(lab.run("b.sql", "", "--why test").ok().says("new  ").run()["engine"], new);

    fs::remove_dir_all(&lab.cache).unwrap();
    assert_eq!(lab.run("a.sql", "", "").ok().says("old  ").run()["engine"], old);
    lab.run("a.sql", "changed", "").exits(1).says("--supersedes a");
    let reviewer = lab.copied("reviewer");
    assert_eq!(reviewer.dda("verify --json").exits(5).json()["replayed"], 3);
}

/// Makes the installed engine one that another version of dda built.
fn outdate(lab: &Lab, name: &str) {
    let cache = EngineCache::new(None, Some(&lab.cache));
    let engine = cache.find(name).unwrap().unwrap().engine;
    let module = cache.fetch(engine.module).unwrap();
    let recipe = Some(Digest::of(b"another version"));
    cache.put(name, Engine { recipe, ..engine }, &module, &Default::default()).unwrap();
}

#[test]
fn an_outdated_engine_replays_and_takes_no_new_variant() {
    for (name, extension) in [("sql", "sql"), ("python", "py")] {
        let lab = without_engines();
        lab.write("../engine.wasm", wat::parse_str(echo("a")).unwrap());
        lab.dda(&format!("engine install {name} --from ../engine.wasm")).ok();
        let (frozen, new) = (format!("a.{extension}"), format!("b.{extension}"));
        lab.run(&frozen, "", "").ok();
        lab.commit_all();
        outdate(&lab, name);

        let (events, remedy) = (lab.events().len(), format!("run `dda engine install {name}`"));
        lab.run(&new, "", "--why test").exits(2).says("another version of dda").says(&remedy);
        lab.dda(&format!("rehearse variants/{new}")).exits(2).says(&remedy);
        assert_eq!(lab.events().len(), events);
        let mut clone = lab.cloned("reviewer");
        clone.cache = lab.cache.clone();
        clone.write("data/orders.csv", crate::lab::ORDERS);
        clone.dda("verify --deep").ok();
        lab.run(&frozen, "", "").ok();
        lab.verifies(2);
    }
}

#[test]
fn a_damaged_engine_is_caught_and_restored() {
    let lab = without_engines();
    install(&lab, &echo("a"));
    let module = lab.run("a.sql", "", "").ok().run()["module"].clone();
    fs::write(lab.store().join(module.as_str().unwrap()), "x").unwrap();
    lab.dda("verify").exits(4);
    lab.dda("recover").ok().says("restored engine");
    lab.verifies(1);
}

#[test]
fn a_clone_replays_with_the_reviewers_own_engine_and_says_so() {
    let lab = without_engines();
    install(&lab, &echo("a"));
    lab.run("a.sql", "", "").ok();
    lab.commit_all();
    let clone = lab.cloned("reviewer");
    clone.write("data/orders.csv", crate::lab::ORDERS);
    clone.dda("verify").exits(5).says("dda engine install sql");
    install(&clone, &wat(""));
    clone.dda("verify").exits(1).says("differs in stdout");
    install(&clone, &echo("a").replacen("(memory", "(global i32 (i32.const 0)) (memory", 1));
    clone.dda("verify").ok().says("your own engine");
    install(&clone, &echo("a"));
    clone.dda("verify --deep").ok().hides("your own engine");
}

#[test]
fn an_engine_beside_the_executable_comes_first() {
    let lab = without_engines();
    let beside = install(&lab, &echo("beside"));
    copy_folder(&lab.cache.join("engines"), &lab.outside("bin/engines"));
    Said::from(
        lab.command("cp").arg(env!("CARGO_BIN_EXE_dda")).arg(lab.outside("bin")).output().unwrap(),
    )
    .ok();
    install(&lab, &echo("cached"));
    let before = files_in(&lab.outside("bin/engines"));
    lab.write("variants/a.sql", "");
    let said = lab
        .command(lab.outside("bin/dda").to_str().unwrap())
        .args(["run", "--all", "--json"])
        .output();
    assert_eq!(Said::from(said.unwrap()).ok().run()["engine"], beside);
    assert!(before == files_in(&lab.outside("bin/engines")));
}
