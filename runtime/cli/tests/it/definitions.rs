//! Metrics that people own.

use crate::lab::Lab;

const FILE: &str = "definitions/revenue.yaml";
const REVENUE: &str = "meaning: what was paid\nformula: sum(total)\ngrain: an order\n\
                       filters: [staff, 2024]\ntime_basis: paid at, UTC\nversion: 1\n";

#[test]
fn a_lock_pins_each_definition() {
    let lab = Lab::planned("a");
    lab.specify("metrics: [revenue]");
    lab.dda("define ../revenue").exits(2);
    lab.dda("define revenue").ok();
    lab.fails("G1", "the meaning of `revenue` is not written");
    lab.write(FILE, REVENUE);
    lab.dda("define revenue").exits(1).says("exists");
    let digest = dda_core::Digest::of(REVENUE.as_bytes()).to_string();
    assert_eq!(lab.json("lock")["definitions"]["revenue"], digest);
    assert_eq!(lab.git(&["show", &format!("HEAD:{FILE}")]), REVENUE);

    std::fs::remove_file(lab.path(FILE)).unwrap();
    lab.dda("recover").ok().says("restored definitions/revenue.yaml");
    assert_eq!(lab.read(FILE), REVENUE);

    lab.write(FILE, format!("\u{feff}{}", REVENUE.replace('\n', "\r\n")));
    lab.passes("G4");
    lab.edit(FILE, "sum(", "mean(");
    lab.fails("G4", "definitions/revenue.yaml has changed");
    lab.dda("profile").exits(1);
    lab.dda("lock --amend mean").exits(1).says("still version 1");
    lab.edit(FILE, "version: 1", "version: '1.1'");
    lab.edit(FILE, "[staff, 2024]", "");
    lab.dda("lock --amend mean").ok();
    lab.verifies(0);
}

#[test]
fn from_decide_up_a_person_approves_it() {
    let lab = Lab::staffed("DECIDE");
    lab.specify("metrics: [revenue]");
    lab.write(FILE, REVENUE);
    lab.pass_the_plan();
    assert!(lab.sent_to("first").contains("| formula: sum(total)"));
    lab.dda("lock").exits(3).says("dda approve definition");
    lab.dda("approve definition").ok().says("Filters: staff; 2024");
    lab.dda("lock").ok();
    lab.edit(FILE, "version: 1", "version: 2");
    lab.dda("approved definition").exits(1).says("stale: definition revenue");
    lab.fails("G3", "since the last change");
}

#[test]
fn analyses_share_the_definitions_above_them() {
    let top = Lab::new();
    top.git(&["init"]);
    top.write(FILE, REVENUE);
    let lab = top.at(top.path("studies/march"));
    lab.plan("a");
    lab.specify("metrics: [revenue]");
    lab.dda("lock").ok();
    top.edit(FILE, "grain", "grane");
    lab.dda("gate G1").exits(2).says("grane").says("line 3");
}
