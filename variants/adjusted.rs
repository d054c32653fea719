//! The same lift with the device held constant, and a check that buyers do not spend less.

use dda_guest::stats::{Resampling, Robust, median, robust_least_squares};
use dda_guest::{Rng, col, table};

fn main() {
    let visits = table("visits").drop_nulls(["arm", "device", "bought"]);
    let is = |column: &str, label: &str| -> Vec<f64> {
        visits.column::<String>(column).iter().map(|value| f64::from(value == label)).collect()
    };
    let (new, phone, tablet) = (is("arm", "new"), is("device", "phone"), is("device", "tablet"));
    let terms = [("new", &new[..]), ("phone", &phone), ("tablet", &tablet)];
    robust_least_squares(&visits.numbers("bought"), &terms, Robust::Hc3).term("new").record("lift");

    let totals = visits.filter(col("total").gt(0)).group_by("arm").numbers("total");
    Resampling::new(&mut Rng::new())
        .resamples(1999)
        .bootstrap_two(&totals["new"], &totals["old"], |new, old| median(new) - median(old))
        .record("basket");
}
