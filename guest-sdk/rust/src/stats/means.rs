//! The t tests.

use super::estimate::{Estimate, TOO_FEW};
use super::{Summary, assert_paired};

/// The mean of `values` with its interval, and the t test of whether it is `null_mean`.
/// The estimate is the mean itself, not its distance from `null_mean`.
pub fn one_sample_t(values: impl Into<Summary>, null_mean: f64) -> Estimate {
    let values = values.into();
    values.mean_estimate().with_t_test((values.wide_mean() - null_mean).value())
}

/// The mean of `treatment` minus that of `control`, by Welch's t test, which does not assume equal
/// variances. Each group is a [`Summary`] or its values. The interval and the test take two values
/// in each group, and some spread in one.
pub fn welch_t(treatment: impl Into<Summary>, control: impl Into<Summary>) -> Estimate {
    const WHAT: &str = "difference of means (first minus second)";
    let groups = [treatment.into(), control.into()];
    let difference = (groups[0].wide_mean() - groups[1].wide_mean()).value();
    if groups.iter().any(|group| group.count() < 2) {
        return Estimate::undefined(WHAT, difference, TOO_FEW);
    }
    let part = |group: &Summary| group.variance() / group.n();
    let variance: f64 = groups.iter().map(part).sum();
    let inverse_df = |group: &Summary| (part(group) / variance).powi(2) / (group.n() - 1.0);
    let df = groups.iter().map(inverse_df).sum::<f64>().recip();
    Estimate::student(WHAT, difference, variance.sqrt(), df).with_t_test(difference)
}

/// The mean of `after[i] - before[i]`, by the paired t test. To stream, push the differences into
/// a [`Summary`] and call [`one_sample_t`].
///
/// # Panics
/// If the lengths differ.
#[track_caller]
pub fn paired_t(after: &[f64], before: &[f64]) -> Estimate {
    assert_paired(after.len(), before.len());
    let differences = Summary::of(after.iter().zip(before).map(|(after, before)| after - before));
    differences.mean_as("mean difference (first minus second)").with_t_test(differences.mean())
}
