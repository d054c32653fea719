//! The incomplete gamma and beta functions, and the root finder that inverts them.

use std::f64::consts::TAU;

/// Both sides of a distribution at a point. The smaller is computed, never found by subtraction.
#[derive(Clone, Copy, Debug)]
pub struct Tails {
    pub lower: f64,
    pub upper: f64,
}

impl Tails {
    pub fn from_lower(lower: f64) -> Self {
        Self { lower, upper: 1.0 - lower }
    }

    pub fn from_upper(upper: f64) -> Self {
        Self { lower: 1.0 - upper, upper }
    }

    pub fn swapped(self) -> Self {
        Self { lower: self.upper, upper: self.lower }
    }
}

/// Series and fractions take about 8 √shape steps, so this serves shapes up to 10¹².
const MOST_STEPS: u32 = 10_000_000;

/// What Stirling's formula leaves of ln Γ(a).
fn stirling_error(mut a: f64) -> f64 {
    const SERIES: [f64; 7] = [
        1.0 / 12.0,
        -1.0 / 360.0,
        1.0 / 1260.0,
        -1.0 / 1680.0,
        1.0 / 1188.0,
        -691.0 / 360_360.0,
        1.0 / 156.0,
    ];
    let mut climbed = 0.0;
    while a < 10.0 {
        climbed += (a + 0.5) * a.recip().ln_1p() - 1.0;
        a += 1.0;
    }
    let step = (a * a).recip();
    climbed + SERIES.iter().rev().fold(0.0, |sum, term| sum * step + term) / a
}

/// `a ln(a / x) + x - a` without cancellation, given `gap = a - x`.
fn deviance(a: f64, x: f64, gap: f64) -> f64 {
    let ratio = gap / (a + x);
    if ratio.abs() < 0.3 {
        let square = ratio * ratio;
        let series = (1..=16).rev().fold(0.0, |sum, k| (sum + 1.0 / f64::from(2 * k + 1)) * square);
        return ratio * (gap + 2.0 * a * series);
    }
    let quotient = a / x;
    a * if quotient.is_normal() { quotient.ln() } else { a.ln() - x.ln() } - gap
}

/// `xᵃ e⁻ˣ / Γ(a)`, in the saddle-point form, which keeps its digits when `a` is large.
pub fn gamma_kernel(a: f64, x: f64) -> f64 {
    (a / TAU).sqrt() * (-stirling_error(a) - deviance(a, x, a - x)).exp()
}

/// `first + a₁ / (b₁ + a₂ / (b₂ + …))` by Lentz's method; `term(m)` gives `(aₘ, bₘ)`.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (mut value, mut forward, mut backward) = (first, first, 0.0);
    for step in 1..MOST_STEPS {
        let (a, b) = term(f64::from(step));
        forward = b + a / forward;
        backward = (b + a * backward).recip();
        let change = forward * backward;
        value *= change;
        if (change - 1.0).abs() <= f64::EPSILON || change.is_nan() {
            return value;
        }
    }
    f64::NAN
}

/// The regularised incomplete gamma function, for a finite `a > 0` and any `x` but NaN.
pub fn gamma_tails(a: f64, x: f64) -> Tails {
    if x <= 0.0 {
        return Tails::from_lower(0.0);
    }
    if x > 1e300 {
        return Tails::from_upper(0.0);
    }
    let kernel = gamma_kernel(a, x);
    if x >= a + 1.0 {
        let first = x - a + 1.0;
        let fraction = continued_fraction(first, |m| (m * (a - m), first + 2.0 * m));
        return Tails::from_upper(kernel / fraction);
    }
    let (mut sum, mut term) = (1.0, 1.0);
    for step in 1..MOST_STEPS {
        term *= x / (a + f64::from(step));
        sum += term;
        if term < sum * 1e-17 {
            return Tails::from_lower((kernel * sum / a).min(1.0));
        }
    }
    Tails::from_lower(f64::NAN)
}

/// The regularised incomplete beta function at `x = odds / (1 + odds)`. Odds carry both `x` and
/// `1 - x` to full precision.
pub fn beta_tails(a: f64, b: f64, odds: f64) -> Tails {
    if odds <= 0.0 {
        return Tails::from_lower(0.0);
    }
    if odds == f64::INFINITY {
        return Tails::from_upper(0.0);
    }
    let (x, y) = (odds / (1.0 + odds), 1.0 / (1.0 + odds));
    if (b + 1.0) * x <= (a + 1.0) * y {
        Tails::from_lower(beta_lower(a, b, x, y))
    } else {
        Tails::from_upper(beta_lower(b, a, y, x))
    }
}

/// DiDonato and Morris's fraction, which unlike the usual one is stable when `a` is huge.
fn beta_lower(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let (n, gap) = (a + b, a * y - b * x);
    let exponent = stirling_error(n)
        - stirling_error(a)
        - stirling_error(b)
        - deviance(a, n * x, gap)
        - deviance(b, n * y, -gap);
    let fraction = continued_fraction(a * (gap + 1.0) / (a + 1.0), |m| {
        let width = a + (2.0 * m - 1.0);
        let shared = m * (b - m) * x / width;
        (
            shared * (a + (m - 1.0)) * (n + (m - 1.0)) * x / width,
            m + shared + (a + m) * (gap + 1.0 + m * (1.0 + y)) / (width + 2.0),
        )
    });
    (a / n * b / TAU).sqrt() / fraction * exponent.exp()
}

/// The `x ≥ 0` at which a distribution on the positive numbers has the `wanted` tails.
pub fn invert(wanted: Tails, guess: f64, tails: impl Fn(f64) -> Tails) -> f64 {
    if wanted.lower <= 0.0 {
        0.0
    } else if wanted.upper <= 0.0 {
        f64::INFINITY
    } else if wanted.lower < wanted.upper {
        root(guess, |x| (tails(x).lower / wanted.lower).ln())
    } else {
        root(guess, |x| (wanted.upper / tails(x).upper).ln())
    }
}

/// The positive root of a rising function, by the Illinois method on a logarithmic axis.
fn root(guess: f64, rising: impl Fn(f64) -> f64) -> f64 {
    let point = |x: f64| (x, rising(x));
    let mut old = point(guess);
    let mut new = old;
    let mut factor: f64 = if old.1 < 0.0 { 1.25 } else { 0.8 };
    while (new.1 < 0.0) == (old.1 < 0.0) {
        if new.1.is_nan() {
            return f64::NAN;
        }
        let next = (new.0 * factor).clamp(f64::MIN_POSITIVE, f64::MAX);
        if next == new.0 {
            return if factor > 1.0 { f64::INFINITY } else { 0.0 };
        }
        (old, new) = (new, point(next));
        factor *= factor;
    }
    for _ in 0..200 {
        if new.1.abs() <= f64::EPSILON || (new.0 - old.0).abs() <= 2.0 * f64::EPSILON * new.0 {
            break;
        }
        // A tail that underflowed says nothing about the slope, so halve the bracket instead.
        let share = if (new.1 - old.1).is_finite() { new.1 / (new.1 - old.1) } else { 0.5 };
        let next = point(new.0 * (old.0 / new.0).powf(share));
        if next.1.is_nan() {
            return f64::NAN;
        }
        old = if (next.1 < 0.0) == (new.1 < 0.0) { (old.0, old.1 / 2.0) } else { new };
        new = next;
    }
    new.0
}
