//! Conversion by arm, and the difference with its 95% interval.

use dda_guest::figure;

fn main() {
    let text = std::fs::read_to_string("/data/visits/visits.csv").expect("the source is mounted");
    let rate_in = |arm: &str| {
        let rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let bought: Vec<_> = rows.filter(|row| row[2] == arm).map(|row| row[4] == "true").collect();
        let visitors = bought.len() as f64;
        let rate = bought.iter().filter(|&&bought| bought).count() as f64 / visitors;
        (rate, rate * (1.0 - rate) / visitors)
    };
    let ((old, old_variance), (new, new_variance)) = (rate_in("old"), rate_in("new"));
    let margin = 1.959964 * (old_variance + new_variance).sqrt();
    figure("lift", new - old);
    figure("ci_low", new - old - margin);
    figure("ci_high", new - old + margin);
}
