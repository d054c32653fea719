//! Conversion with the new checkout less that with the old, with its 95% interval.

use dda_guest::{col, output, param_or, stats, table};

fn main() {
    let visits = table("visits")
        .filter(col("day").ge(param_or("from", String::from("2026-03-02"))))
        .filter(col("device").ne(param_or("without", String::from("none"))));
    let bought = visits.group_by("arm").summary("bought");
    stats::two_proportions(&bought["new"], &bought["old"]).record("lift");

    let rows = ["old", "new"].map(|arm| {
        let rate = stats::proportion(&bought[arm]);
        format!("{arm},{},{},{}\n", rate.estimate, rate.ci_low, rate.ci_high)
    });
    output("by_arm.csv", format!("checkout,conversion,ci_low,ci_high\n{}", rows.concat()));
}
