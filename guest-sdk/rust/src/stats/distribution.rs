//! The normal, t, chi-square and F distributions, accurate far into both tails.
//!
//! ```
//! use dda_guest::stats::distribution::{Normal, StudentT};
//!
//! assert!((Normal.quantile(0.975) - 1.959964).abs() < 1e-6);
//! assert!(StudentT::new(12.0).sf(40.0) < 1e-13);
//! ```
//!
//! Nothing here panics, because the arguments usually come from data. The result is NaN for a NaN
//! argument, a probability outside 0 to 1, or degrees of freedom that are not positive and finite.

use super::special::{Tails, beta_tails, gamma_tails, invert};

/// The standard normal distribution.
#[derive(Clone, Copy, Debug)]
pub struct Normal;

/// Student's t distribution.
#[derive(Clone, Copy, Debug)]
pub struct StudentT {
    df: f64,
}

/// The chi-square distribution.
#[derive(Clone, Copy, Debug)]
pub struct ChiSquare {
    df: f64,
}

/// The F distribution.
#[derive(Clone, Copy, Debug)]
pub struct FisherF {
    numerator_df: f64,
    denominator_df: f64,
}

macro_rules! functions {
    ($($distribution:ty),*) => {$(
        impl $distribution {
            /// The probability of a value up to `x`.
            pub fn cdf(self, x: f64) -> f64 {
                if self.is_valid() && !x.is_nan() { self.tails(x).lower } else { f64::NAN }
            }

            /// The probability of a value above `x`. Unlike `1 - cdf(x)`, it keeps its digits.
            pub fn sf(self, x: f64) -> f64 {
                if self.is_valid() && !x.is_nan() { self.tails(x).upper } else { f64::NAN }
            }

            /// The `x` whose [`cdf`](Self::cdf) is `p`.
            pub fn quantile(self, p: f64) -> f64 {
                self.checked_point(p, Tails::from_lower)
            }

            /// The `x` whose [`sf`](Self::sf) is `p`.
            pub fn upper_quantile(self, p: f64) -> f64 {
                self.checked_point(p, Tails::from_upper)
            }

            fn checked_point(self, p: f64, side: fn(f64) -> Tails) -> f64 {
                let valid = self.is_valid() && (0.0..=1.0).contains(&p);
                if valid { self.point(side(p)) } else { f64::NAN }
            }
        }
    )*};
}

functions!(Normal, StudentT, ChiSquare, FisherF);

fn is_df(df: f64) -> bool {
    df > 0.0 && df.is_finite()
}

/// The tails of a symmetric distribution at `x`, from those of its absolute value.
fn unfold(x: f64, folded: Tails) -> Tails {
    let tails = Tails::from_upper(folded.upper / 2.0);
    if x < 0.0 { tails.swapped() } else { tails }
}

/// The point of a symmetric distribution, from the tails of its absolute value.
fn symmetric_point(wanted: Tails, folded: impl Fn(f64) -> Tails) -> f64 {
    let outside = Tails::from_upper(2.0 * wanted.lower.min(wanted.upper));
    let distance = invert(outside, 2.0, folded);
    if wanted.lower < wanted.upper { -distance } else { distance }
}

impl Normal {
    fn is_valid(self) -> bool {
        true
    }

    fn folded(x: f64) -> Tails {
        gamma_tails(0.5, x * x / 2.0)
    }

    fn tails(self, x: f64) -> Tails {
        unfold(x, Self::folded(x))
    }

    fn point(self, wanted: Tails) -> f64 {
        symmetric_point(wanted, Self::folded)
    }
}

impl StudentT {
    /// With `df` degrees of freedom, which need not be whole.
    pub fn new(df: f64) -> Self {
        Self { df }
    }

    fn is_valid(self) -> bool {
        is_df(self.df)
    }

    fn folded(self, x: f64) -> Tails {
        // Out here the tail is a pure power, and the square might overflow.
        const FAR: f64 = 1e100;
        if x.abs() > FAR {
            return Tails::from_upper(self.folded(FAR).upper * (FAR / x.abs()).powf(self.df));
        }
        beta_tails(0.5, self.df / 2.0, x * x / self.df)
    }

    fn tails(self, x: f64) -> Tails {
        unfold(x, self.folded(x))
    }

    fn point(self, wanted: Tails) -> f64 {
        symmetric_point(wanted, |x| self.folded(x))
    }
}

impl ChiSquare {
    /// With `df` degrees of freedom, which need not be whole.
    pub fn new(df: f64) -> Self {
        Self { df }
    }

    fn is_valid(self) -> bool {
        is_df(self.df)
    }

    fn tails(self, x: f64) -> Tails {
        gamma_tails(self.df / 2.0, x / 2.0)
    }

    fn point(self, wanted: Tails) -> f64 {
        invert(wanted, self.df, |x| self.tails(x))
    }
}

impl FisherF {
    /// With these degrees of freedom, which need not be whole.
    pub fn new(numerator_df: f64, denominator_df: f64) -> Self {
        Self { numerator_df, denominator_df }
    }

    fn is_valid(self) -> bool {
        is_df(self.numerator_df) && is_df(self.denominator_df)
    }

    fn tails(self, x: f64) -> Tails {
        let Self { numerator_df: above, denominator_df: below } = self;
        beta_tails(above / 2.0, below / 2.0, x * (above / below))
    }

    fn point(self, wanted: Tails) -> f64 {
        invert(wanted, 1.0, |x| self.tails(x))
    }
}
