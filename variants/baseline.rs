//! Conversion with the new checkout less that with the old, with its 95% interval.

use dda_guest::{col, output, param, stats, table};

fn main() {
    let visits = table("visits")
        .filter(col("day").ge(param::<String>("from")))
        .filter(col("device").ne(param::<String>("without")));
    let bought = visits.group_by("arm").summary("bought");
    stats::two_proportions(&bought["new"], &bought["old"]).record("lift");

    let rows = ["old", "new"].map(|arm| {
        let rate = stats::proportion(&bought[arm]);
        format!("{arm},{},{},{}\n", rate.estimate, rate.ci_low, rate.ci_high)
    });
    let header = "checkout,conversion,conversion_ci_low,conversion_ci_high";
    output("by_arm.csv", format!("{header}\n{}", rows.concat()));
}
