//! Statistics: estimates with intervals, tests, least squares and resampling.
//!
//! ```
//! use dda_guest::stats::welch_t;
//!
//! let (new, old) = ([12.1, 13.4, 12.9, 14.2], [11.0, 11.9, 12.2, 10.8]);
//! let lift = welch_t(&new, &old);
//! assert!(lift.ci_low > 0.0 && lift.at_level(0.999).ci_low < 0.0);
//! // In a variant, `lift.record("lift")` makes figures of the estimate, its interval and p.
//! ```
//!
//! A difference is always the first argument minus the second. Tests and intervals are two-sided.
//!
//! What the data leave undefined (too few values, no spread, a NaN, collinear terms) is NaN, which
//! is recorded as null; the result's `problem` says why. No value is ever skipped. A mistake in the
//! code (unequal lengths, a share outside 0 to 1, an unknown term) panics and names the remedy.

mod adjust;
mod anova;
mod chi_square;
mod correlation;
pub mod distribution;
mod estimate;
mod means;
mod noncentral;
mod proportion;
mod quantile;
mod regression;
mod resampling;
mod special;
mod summary;
mod wide;

pub use adjust::{benjamini_hochberg, holm};
pub use anova::{Anova, anova};
pub use chi_square::{ChiSquareTest, chi_square_fit, chi_square_independence};
pub use correlation::{Pairs, pearson, spearman};
pub use estimate::Estimate;
pub use means::{one_sample_t, paired_t, welch_t};
pub use proportion::{Successes, proportion, two_proportions};
pub use quantile::{median, quantile, quantile_estimate, quantiles};
pub use regression::{
    ClusteredPass, Fit, LeastSquares, Robust, RobustPass, least_squares, robust_least_squares,
};
pub use resampling::Resampling;
pub use summary::{Summary, mean};

#[track_caller]
fn assert_paired(first: usize, second: usize) {
    assert!(
        first == second,
        "the columns have {first} and {second} values, but must pair up row by row; take both \
         from the same rows, and drop a row from both if either is null"
    );
}
