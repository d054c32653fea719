//! `dda profile`: aggregates of one column at a time, and whether the spec's `expect` is met. It is
//! built, recorded and replayed like any Rust variant.

#[path = "lib/checks.rs"]
mod checks;
#[path = "lib/column.rs"]
mod column;

use dda_guest::json::{Json, quote};
use dda_guest::storage::aliases;
use dda_guest::{figure, output, table};

use crate::column::Profile;

fn main() {
    let plan = Json::read("/variant/plan.json").expect("the host writes the plan");
    let (mut tables, mut unmet) = (Vec::new(), Vec::new());
    for alias in aliases() {
        let table = table(&alias);
        let of_table = |key| plan.get(key).and_then(|by_alias| by_alias.get(&alias));
        let pii = of_table("pii").and_then(Json::items).unwrap_or_default();
        let profiles = table.columns().iter().map(|column| {
            Profile::of(&table, column, pii.iter().any(|name| name.as_str() == Some(&column.name)))
        });
        let profiles: Vec<_> = profiles.collect();
        if let Some(expected) = of_table("expect") {
            let findings = checks::unmet(&table, &profiles, expected).into_iter();
            unmet.extend(findings.map(|finding| format!("{alias}: {finding}")));
        }
        let columns: Vec<_> = profiles.iter().map(Profile::to_json).collect();
        tables.push(format!(
            r#"{}:{{"rows":{},"columns":[{}]}}"#,
            quote(&alias),
            table.count(),
            columns.join(",")
        ));
    }
    if let Some(Json::Object(expected)) = plan.get("expect") {
        let lacking = expected.iter().filter(|(alias, _)| !aliases().contains(alias));
        unmet.extend(lacking.map(|(alias, _)| format!("{alias}: it has no table")));
    }
    figure("unmet", unmet.len());
    let unmet: Vec<_> = unmet.iter().map(|finding| quote(finding)).collect();
    output(
        "profile.json",
        format!(r#"{{"tables":{{{}}},"unmet":[{}]}}"#, tables.join(","), unmet.join(",")),
    );
}
