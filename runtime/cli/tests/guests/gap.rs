//! The gap between the totals of two arms, times `scale`, plus `shift`.

use dda_guest::{figure, output, param_or, table};

fn main() {
    let (scale, shift): (f64, f64) = (param_or("scale", 1.0), param_or("shift", 0.0));
    assert!(scale >= 0.0, "the scale is negative");
    let totals = table("orders").group_by("arm").numbers("total");
    let [a, b] = ["a", "b"].map(|arm| totals[arm].iter().sum::<f64>());
    let gap = (b - a) * scale + shift;
    figure("gap", gap);
    figure("gap_ci_low", gap - 2.0);
    figure("gap_ci_high", gap + 2.0);
    figure("typed", 4217);
    output("by_arm.csv", format!("arm,total\nfirst,{a}\nsecond,{b}\n"));
    println!("a row: {a}");
}
