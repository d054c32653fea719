//! P-values adjusted for the number of tests.

/// Holm's adjusted p-values, in the order given. Rejecting those up to α keeps the chance of any
/// false rejection within α. A NaN stays NaN, and counts as a test that found nothing.
///
/// # Panics
/// If a p-value lies outside 0 to 1.
#[track_caller]
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut adjusted = p_values.to_vec();
    let mut floor: f64 = 0.0;
    for (rank, test) in rising(p_values).into_iter().enumerate() {
        floor = floor.max(p_values[test] * (p_values.len() - rank) as f64);
        adjusted[test] = floor.min(1.0);
    }
    adjusted
}

/// Benjamini and Hochberg's adjusted p-values, in the order given. Rejecting those up to α keeps
/// the expected share of false rejections within α, if the tests are independent or positively
/// dependent. A NaN stays NaN, and counts as a test that found nothing.
///
/// # Panics
/// If a p-value lies outside 0 to 1.
#[track_caller]
pub fn benjamini_hochberg(p_values: &[f64]) -> Vec<f64> {
    let mut adjusted = p_values.to_vec();
    let mut ceiling: f64 = 1.0;
    for (rank, test) in rising(p_values).into_iter().enumerate().rev() {
        ceiling = ceiling.min(p_values[test] * (p_values.len() as f64 / (rank + 1) as f64));
        adjusted[test] = ceiling;
    }
    adjusted
}

/// The places of the p-values that are not NaN, from the least up.
#[track_caller]
fn rising(p_values: &[f64]) -> Vec<usize> {
    if let Some(p) = p_values.iter().find(|p| !p.is_nan() && !(0.0..=1.0).contains(*p)) {
        panic!("{p} is not a p-value; pass each test's `p_value`, which is from 0 to 1");
    }
    let mut order: Vec<_> = (0..p_values.len()).filter(|&test| !p_values[test].is_nan()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    order
}
