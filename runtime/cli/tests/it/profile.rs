use serde_json::json;

use crate::lab::{CONFIG, Lab, SPEC, echo, spec};
use crate::skip::test_data;

const ORDERS: &str =
    "id,arm,total,day\n1,a,0.10,2024-01-05\n2,b,0.20,2024-02-01\n2,a,,2024-01-09\n4,z,-1.05,\n";

fn expecting(expect: &str) -> Lab {
    let lab = Lab::planned("a");
    lab.write("data/orders.csv", ORDERS);
    lab.edit(SPEC, "exposure: none", &format!("exposure: none\nexpect: {{orders: {{{expect}}}}}"));
    lab.dda("lock").ok().says("next: dda profile");
    lab
}

#[test]
fn penguins_are_described_as_duckdb_describes_them() {
    let Some(penguins) = test_data("penguins/penguins.csv") else { return };
    let lab = Lab::planned("a");
    lab.write(CONFIG, format!("version: 1\ndata_roots:\n  penguins:\n    paths: [{penguins:?}]\n"));
    lab.write(SPEC, spec("a").replace("orders", "penguins"));
    lab.dda("lock").ok();
    let columns = &lab.json("profile")["tables"]["penguins"]["columns"];
    assert_eq!(columns[0]["levels"], json!({"Adelie": 152, "Chinstrap": 68, "Gentoo": 124}));
    let mass = ["nulls", "min", "max", "sum", "mean", "sd"]
        .map(|key| format!("{:.6}", columns[5][key].as_f64().unwrap()));
    assert_eq!(
        mass,
        ["2.000000", "2700.000000", "6300.000000", "1437000.000000", "4201.754386", "801.954536"]
    );
}

#[test]
fn a_profile_is_a_look_that_replays_and_is_no_try() {
    let lab = expecting(
        "rows: 4, id: {type: float, min: 1, levels: [1, 2, 4], sum: 9}, total: {sum: -0.75, count: 3}, day: {max: 2024-02-01, unique: true}",
    );
    lab.dda("profile").ok().says("nothing goes against");
    assert_eq!(lab.json("status")["tried"], 0);
    assert_eq!(lab.run("a.wat", echo("a"), "").ok().run()["label"], "post-data-code");
    lab.verifies(2);
    lab.dda("show profile").ok().says("\"rows\":4");

    let late = expecting("rows: 4");
    late.dda("profile").ok();
    assert_eq!(late.json("lock --amend again")["label"], "post-data");
}

#[test]
fn an_infinity_is_shown() {
    let lab = Lab::planned("a");
    lab.write("data/orders.csv", "arm,ratio\na,-inf\nb,0.5\nc,inf\n");
    lab.dda("lock").ok();
    let ratio = &lab.json("profile")["tables"]["orders"]["columns"][1];
    assert_eq!([&ratio["min"], &ratio["max"]], ["-inf", "inf"]);
}

#[test]
fn each_unmet_expectation_is_named() {
    let lab = expecting(
        "rows: 5, id: {unique: true, type: date}, arm: {levels: [a, b], min: 1}, gone: {}, \
         total: {min: 0, max: 0.15, sum: -0.7501, nulls: false, count: 4}, day: {min: 2024-01-06}",
    );
    let unmet = lab.dda("profile --json").exits(1).json()["unmet"].to_string();
    for finding in [
        "4 rows, and not 5",
        "`id` repeats a value in 1",
        "`id` is of type integer, and not date",
        "`arm` is outside its levels in 1",
        "`min: 1` does not apply",
        "no column `gone`",
        "down to -1.05",
        "up to 0.2",
        "adds up to -0.75",
        "is null in 1",
        "has 3 values",
        "down to 2024-01-05",
    ] {
        assert!(unmet.contains(finding), "{finding} in {unmet}");
    }
    lab.dda("log").ok().says("12 of the spec's expectations unmet");
}
