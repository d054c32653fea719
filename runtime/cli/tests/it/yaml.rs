//! In the spec, the config and definitions, a name is the text that was written.

use serde_json::json;

use crate::lab::{CONFIG, Lab, SPEC, echo};

fn with_fields(lab: &Lab, fields: &str) {
    lab.edit(SPEC, "prior_exposure: none\n", &format!("prior_exposure: none\n{fields}\n"));
}

#[test]
fn a_value_in_a_grid_means_what_it_means_after_param() {
    let words =
        "010 10 1.10 1e3 0x1F 0o7 1_000 +5 .5 .inf no y null ~ true TRUE 18446744073709551616";
    let lab = Lab::planned("a");
    with_fields(&lab, &format!("grid: {{a: {{n: [{}, '7']}}}}", words.replace(' ', ", ")));
    lab.write("variants/a.wat", echo("a"));
    lab.dda("lock").ok();
    let values = json!([
        "010",
        10,
        1.1,
        1000.0,
        "0x1F",
        "0o7",
        "1_000",
        "+5",
        ".5",
        ".inf",
        "no",
        "y",
        "null",
        "~",
        true,
        "TRUE",
        "18446744073709551616",
        "7"
    ]);
    assert_eq!(lab.events().last().unwrap()["grid"]["a"]["n"], values);
    for (word, value) in words.split(' ').zip(values.as_array().unwrap()) {
        let run = lab.dda(&format!("run variants/a.wat --param n={word} --json")).ok().run();
        assert_eq!((&run["params"]["n"], &run["label"]), (value, &json!("locked")));
    }
}

#[test]
fn pythons_booleans_in_a_grid_are_not_quietly_text() {
    let lab = Lab::planned("a");
    with_fields(&lab, "grid: {a: {strict: [True, False]}}");
    lab.dda("lock").exits(2).says("`strict` has capitals").says("lower case");
}

#[test]
fn names_that_yaml_would_type_stay_names() {
    let lab = Lab::planned("on, 010");
    lab.write("data/t.csv", "1,a,NULL,3/4/2021,5,6,7,8\n2,b,010,3/5/2021,5,6,7,8\n");
    lab.write(
        CONFIG,
        "version: 1\ndata_roots:\n  no:\n    paths: [data/t.csv]\n    quotes: no\n\
         \x20   header: [n, y, on, 2023, 1.1, 1.10, 010, 10]\n    null_values: [NULL, 010]\n\
         \x20   types: {1.1: float, 1.10: text, 010: text, 10: float, on: integer}\n\
         \x20   date_format: {2023: '%d/%m/%Y'}\n",
    );
    lab.edit(SPEC, "[orders]", "[no]");
    with_fields(
        &lab,
        "metrics: [2023]\nexpect: {no: {1.1: {min: 0}, 1.10: {levels: [6, 010, null, n]}}}",
    );
    lab.write(
        "definitions/2023.yaml",
        "meaning: y\nformula: n\ngrain: on\nfilters: no\ntime_basis: 2023\nversion: 1.10\n",
    );
    lab.dda("lock").ok();
    let columns = lab.json("meta no")["columns"].clone();
    let columns = columns.as_array().unwrap().iter();
    let columns: Vec<_> = columns
        .map(|column| ["name", "type"].map(|key| column[key].as_str().unwrap()).join(" "))
        .collect();
    assert_eq!(
        columns.join(", "),
        "n integer, y text, on integer, 2023 date, 1.1 float, 1.10 text, 010 text, 10 float"
    );
    assert_eq!(lab.events().last().unwrap()["variants"], json!(["on", "010"]));
}
