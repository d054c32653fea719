//! The profile's module, where it came built. `packaging/check.sh` tries the whole release.

use serde_json::json;

use crate::deep::forge;
use crate::lab::{Lab, echo, wat};

/// Locked, with no compiler, and with what `dda engine pack` writes.
fn without_rust() -> Lab {
    let mut lab = Lab::locked("a");
    lab.cache = lab.outside("cache");
    lab.dda("engine pack ../packed").exits(2).says("dda engine install sql");
    lab.write("../engine.wasm", wat::parse_str(echo("sql")).unwrap());
    lab.dda("engine install sql --from ../engine.wasm").ok();
    lab.dda("engine pack ../packed").ok();
    lab.env.push(("PATH", String::new()));
    lab.dda("profile").exits(2).says("rustc");
    lab.cache = lab.outside("packed");
    lab
}

#[test]
fn it_needs_no_compiler_and_is_the_module_that_its_source_gives() {
    let lab = without_rust();
    assert_eq!(lab.json("profile")["tables"]["orders"]["columns"][1]["sum"], 42);
    lab.dda("verify --deep").ok().hides("another compiler");
    lab.run("a.rs", "fn main() {}", "").exits(2).says("needs rustc");

    let mut with_rust = lab.copied("reviewer");
    with_rust.env.clear();
    with_rust.dda("verify --deep").ok().hides("another compiler");
}

#[test]
fn a_forged_profile_is_found_out_with_no_compiler() {
    let honest = without_rust();
    honest.dda("profile").ok();
    let freeze = honest.events().into_iter().find(|event| event["kind"] == "freeze").unwrap();
    let object = |digest: &serde_json::Value| {
        dda_core::Hashed::new(
            honest.read(&format!(".analysis/objects/{}", digest.as_str().unwrap())),
        )
    };
    let mut objects: Vec<_> = freeze["files"].as_object().unwrap().values().map(object).collect();
    let silent = dda_core::Hashed::new(wat::parse_str(wat("")).unwrap());
    objects.push(silent.clone());

    for (compiler, code) in [(freeze["compiler"].clone(), 1), (json!("rustc 0"), 5)] {
        let mut lab = Lab::locked("a");
        (lab.cache, lab.env) = (honest.cache.clone(), honest.env.clone());
        let mut freeze = freeze.clone();
        (freeze["module"], freeze["compiler"]) = (json!(silent.digest()), compiler);
        forge(&lab, freeze, &objects.iter().collect::<Vec<_>>());
        lab.dda("profile").ok();
        lab.dda("verify").exits(code).says("differs in figure unmet");
    }
}
