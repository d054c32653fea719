//! Mean body mass by species, from the raw file with std alone.

use std::collections::BTreeMap;

fn main() {
    let text = std::fs::read_to_string("/data/penguins/penguins.csv").unwrap();
    let mut masses = BTreeMap::<&str, Vec<f64>>::new();
    for row in text.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>()) {
        masses.entry(row[0]).or_default().extend(row[5].parse::<f64>());
    }
    for (species, masses) in masses {
        dda_guest::figure(species, masses.iter().sum::<f64>() / masses.len() as f64);
    }
}
