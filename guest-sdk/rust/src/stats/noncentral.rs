//! Intervals for the noncentrality of a chi-square or F statistic, which effect sizes rescale.

use super::special::{Tails, gamma_kernel, invert};

/// The least and greatest noncentrality under which the statistic is in neither `tail`.
/// `central(j)` gives the statistic's tails under the central law with `2j` more degrees of freedom.
pub fn noncentrality(tail: f64, guess: f64, central: impl Fn(f64) -> Tails) -> (f64, f64) {
    let end = |wanted: Tails| {
        if central(0.0).upper >= wanted.lower {
            return 0.0;
        }
        // The statistic's upper tail rises with the noncentrality, as a distribution function does.
        invert(wanted, guess, |shift| mixture(shift / 2.0, &central).swapped())
    };
    (end(Tails::from_lower(tail)), end(Tails::from_upper(tail)))
}

/// The average of `central(j)` when `j` is Poisson with this mean.
fn mixture(mean: f64, central: impl Fn(f64) -> Tails) -> Tails {
    if mean > 1e20 {
        // Floats can hardly resolve so narrow a peak, and it is as good as one point.
        return central(mean);
    }
    // The terms are smooth on the scale of one deviation, so three a deviation lose no digit.
    let deviation = mean.sqrt();
    let stride = (deviation / 3.0).floor().max(1.0);
    let first = (mean - 9.0 * deviation).floor().max(0.0);
    let terms = ((mean - first + 9.0 * deviation + 20.0) / stride) as u32;
    let (mut lower, mut upper) = (0.0, 0.0);
    for term in 0..=terms {
        let j = first + f64::from(term) * stride;
        let (weight, tails) = (gamma_kernel(j + 1.0, mean) / mean * stride, central(j));
        lower += weight * tails.lower;
        upper += weight * tails.upper;
    }
    Tails { lower, upper }
}
