//! Quantiles by selection.

use std::sync::{Mutex, PoisonError};

use super::estimate::{Estimate, NOT_FINITE, TOO_FEW};
use super::special::{Tails, beta_tails};

/// The middle value, or the mean of the middle two. NaN if there are no values, or one is NaN.
pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The value that a share `p` of the values lie below, interpolated linearly as numpy and R do by
/// default. NaN if there are no values, or one is NaN.
///
/// # Panics
/// Unless `p` is from 0 to 1.
#[track_caller]
pub fn quantile(values: &[f64], p: f64) -> f64 {
    quantiles(values, &[p])[0]
}

/// The [`quantile`] for each of `shares`, in their order, from one copy of the values.
///
/// # Panics
/// Unless every share is from 0 to 1.
#[track_caller]
pub fn quantiles(values: &[f64], shares: &[f64]) -> Vec<f64> {
    for p in shares {
        assert!(
            (0.0..=1.0).contains(p),
            "the quantile {p} was asked for; give a share from 0 to 1, such as 0.9 for the 90th \
             percentile"
        );
    }
    if values.is_empty() || values.iter().any(|value| value.is_nan()) {
        return vec![f64::NAN; shares.len()];
    }
    let place = |p| place(values.len(), p);
    let mut ranks: Vec<_> = shares.iter().flat_map(|&p| place(p).0).collect();
    ranks.sort_unstable();
    ranks.dedup();
    let mut values = values.to_vec();
    select(&mut values, 0, &ranks);
    shares.iter().map(|&p| quantile_of_sorted(&values, p)).collect()
}

/// The [`quantile`] with a distribution-free interval: two of the values, chosen by the binomial
/// distribution to cover at least the level. An end that the sample is too small for is NaN; the
/// median needs six values at 95%. The result holds a copy of the values.
///
/// # Panics
/// Unless `p` is from 0 to 1.
#[track_caller]
pub fn quantile_estimate(values: &[f64], p: f64) -> Estimate {
    let (estimate, n) = (quantile(values, p), values.len());
    if estimate.is_nan() {
        let problem = if values.is_empty() { TOO_FEW } else { NOT_FINITE };
        return Estimate::undefined("quantile", estimate, problem);
    }
    // How likely it is that more than k values (lower) or at most k (upper) lie below the quantile.
    let beyond = move |k: usize| beta_tails((k + 1) as f64, (n - k) as f64, p / (1.0 - p));
    let values = Mutex::new(values.to_vec());
    let interval = move |tail| {
        let mut values = values.lock().unwrap_or_else(PoisonError::into_inner);
        let first = |holds: &dyn Fn(Tails) -> bool| first_where(n, |k| holds(beyond(k)));
        let low = first(&|tails| tails.upper >= tail).checked_sub(1);
        let high = Some(first(&|tails| tails.lower <= tail)).filter(|&rank| rank < n);
        let mut at = |rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
        (low.map_or(f64::NAN, &mut at), high.map_or(f64::NAN, &mut at))
    };
    Estimate::new("quantile", estimate, interval)
}

/// The quantile of values whose ranks on both sides of it are in their sorted places.
pub(super) fn quantile_of_sorted(values: &[f64], p: f64) -> f64 {
    let (ranks, share) = place(values.len(), p);
    let [below, above] = ranks.map(|rank| values[rank]);
    match above - below {
        _ if below == above => below,
        gap if !gap.is_finite() => below * (1.0 - share) + above * share,
        gap if share < 0.5 => below + gap * share,
        gap => above - gap * (1.0 - share),
    }
}

/// The ranks on both sides of a quantile, and how far it lies from the first to the second.
fn place(length: usize, p: f64) -> ([usize; 2], f64) {
    let position = (length - 1) as f64 * p;
    ([position.floor() as usize, position.ceil() as usize], position.fract())
}

/// Puts each of the rising `ranks` in its sorted place. `values` begins at the rank `start`.
fn select(values: &mut [f64], start: usize, ranks: &[usize]) {
    if let (lower, [rank, higher @ ..]) = ranks.split_at(ranks.len() / 2) {
        let (below, _, above) = values.select_nth_unstable_by(rank - start, f64::total_cmp);
        select(below, start, lower);
        select(above, rank + 1, higher);
    }
}

/// The least `k` below `end` from which on `holds` is true, or else `end`.
fn first_where(mut end: usize, holds: impl Fn(usize) -> bool) -> usize {
    let mut start = 0;
    while start < end {
        let middle = start.midpoint(end);
        if holds(middle) { end = middle } else { start = middle + 1 }
    }
    end
}
