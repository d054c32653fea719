//! Other native code gives the same bytes. `make cross-verify` shows it for another architecture.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::example::{adjust, reported};
use crate::lab::{Lab, Said};

fn on_the_baseline(lab: &Lab) -> Lab {
    let mut lab = lab.clone();
    lab.env.push(("DDA_BASELINE_CPU", "1".into()));
    lab
}

/// The files of native code that the cache has for a variant's module.
fn compiled(lab: &Lab, variant: &str) -> BTreeSet<PathBuf> {
    let module = lab.json(&format!("show {variant}"))["module"].clone();
    let files = fs::read_dir(lab.cache.join("compiled")).unwrap().map(|file| file.unwrap().path());
    files.filter(|file| file.to_str().unwrap().contains(module.as_str().unwrap())).collect()
}

#[test]
fn a_bundle_verifies_without_the_processors_optional_features() {
    let lab = reported("sql");
    adjust(&lab);
    lab.dda("report").ok();
    lab.dda("export ../analysis.zip").ok();
    let mut reviewer = on_the_baseline(&lab.at(lab.outside("reviewer")));
    reviewer.state = lab.outside("reviewer-state");
    reviewer.dda("verify ../analysis.zip").ok().says("replayed 11 runs").hides("fuel was not");
    #[cfg(target_arch = "x86_64")]
    assert!(compiled(&lab, "baseline").len() >= 2);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_baseline_is_other_native_code() {
    let mut lab = Lab::new();
    lab.cache = lab.outside("cache");
    lab.dda("init --example=rust").ok();
    lab.dda("lock").ok();
    adjust(&lab);
    let usual = compiled(&lab, "adjusted");
    on_the_baseline(&lab).verifies(1);
    let baseline = &compiled(&lab, "adjusted") - &usual;

    // How often it multiplies with AVX, and with SSE2.
    let products = |files: &BTreeSet<PathBuf>| {
        let listing =
            lab.command("objdump").arg("--disassemble-all").arg("-j.text").args(files).output();
        let listing = Said::from(listing.unwrap()).ok().stdout;
        (listing.matches("\tvmulsd").count(), listing.matches("\tmulsd").count())
    };
    assert!(matches!(products(&baseline), (0, 1..)));
    assert_eq!(matches!(products(&usual), (1.., 0)), is_x86_feature_detected!("avx"));
}
