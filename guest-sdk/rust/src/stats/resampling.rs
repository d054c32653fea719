//! Bootstrap intervals and permutation tests for any statistic.

use super::distribution::Normal;
use super::estimate::{Estimate, TOO_FEW};
use super::quantile::quantile_of_sorted;
use super::{Summary, assert_paired, mean};
use crate::Rng;

const WHAT: &str = "resampled statistic";

/// Larger samples are jackknifed in this many random groups, so that the cost stays linear.
const JACKKNIFE_GROUPS: usize = 1000;

/// Bootstrap intervals and permutation tests: by default 9,999 resamples and the BCa interval.
///
/// ```
/// use dda_guest::Rng;
/// use dda_guest::stats::{Resampling, median};
///
/// let (new, old) = ([9.0, 14.0, 11.0, 30.0, 12.0, 16.0], [7.0, 8.0, 10.0, 6.0, 9.5, 5.0]);
/// let mut rng = Rng::from_seed(1); // In a variant, `Rng::new()`.
/// let lift = Resampling::new(&mut rng).permutation_test(&new, &old, |a, b| median(a) - median(b));
/// assert!(lift.p_value < 0.05 && lift.ci_low > 0.0);
/// ```
///
/// A row can be of any type, so columns that belong together are resampled as tuples. The interval
/// is NaN for a sample of fewer than two rows, or if the statistic is not finite on some resample.
#[derive(Debug)]
pub struct Resampling<'a> {
    rng: &'a mut Rng,
    resamples: usize,
    bca: bool,
}

impl<'a> Resampling<'a> {
    /// With the defaults, drawing from `rng`.
    pub fn new(rng: &'a mut Rng) -> Self {
        Self { rng, resamples: 9999, bca: true }
    }

    /// Sets the number of resamples. No p-value is below `2 / (resamples + 1)`.
    ///
    /// # Panics
    /// If there are fewer than 99.
    #[must_use]
    #[track_caller]
    pub fn resamples(self, resamples: usize) -> Self {
        assert!(resamples >= 99, "{resamples} resamples are too few; ask for at least 99");
        Self { resamples, ..self }
    }

    /// Uses the plain percentile interval, which corrects for neither bias nor skew.
    #[must_use]
    pub fn percentile(self) -> Self {
        Self { bca: false, ..self }
    }

    /// The statistic of `rows`, with its bootstrap interval and standard error.
    pub fn bootstrap<T: Clone>(
        &mut self,
        rows: &[T],
        mut statistic: impl FnMut(&[T]) -> f64,
    ) -> Estimate {
        self.bootstrap_samples([rows], |[rows]| statistic(rows))
    }

    /// The statistic of two independent samples, with the interval from resampling each apart.
    pub fn bootstrap_two<T: Clone>(
        &mut self,
        first: &[T],
        second: &[T],
        mut statistic: impl FnMut(&[T], &[T]) -> f64,
    ) -> Estimate {
        self.bootstrap_samples([first, second], |[first, second]| statistic(first, second))
    }

    /// [`bootstrap_two`](Self::bootstrap_two), with the p-value from dealing the rows to the two
    /// samples at random: twice the smaller tail, in which the observed deal counts too.
    pub fn permutation_test<T: Clone>(
        &mut self,
        first: &[T],
        second: &[T],
        mut statistic: impl FnMut(&[T], &[T]) -> f64,
    ) -> Estimate {
        let estimate = self.bootstrap_two(first, second, &mut statistic);
        let mut rows = [first, second].concat();
        self.with_test(estimate, |rng| {
            for place in 0..first.len() {
                let drawn = place + rng.below(rows.len() - place);
                rows.swap(place, drawn);
            }
            let (first, second) = rows.split_at(first.len());
            statistic(first, second)
        })
    }

    /// The [`bootstrap`](Self::bootstrap) of a statistic of the differences `after[i] - before[i]`,
    /// with the p-value from flipping their signs at random.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn paired_permutation_test(
        &mut self,
        after: &[f64],
        before: &[f64],
        mut statistic: impl FnMut(&[f64]) -> f64,
    ) -> Estimate {
        assert_paired(after.len(), before.len());
        let mut differences: Vec<f64> = after.iter().zip(before).map(|(a, b)| a - b).collect();
        let estimate = self.bootstrap(&differences, &mut statistic);
        self.with_test(estimate, |rng| {
            for difference in &mut differences {
                *difference = f64::from_bits(difference.to_bits() ^ (rng.next_u64() & 1 << 63));
            }
            statistic(&differences)
        })
    }

    fn with_test(
        &mut self,
        mut estimate: Estimate,
        mut under_null: impl FnMut(&mut Rng) -> f64,
    ) -> Estimate {
        if estimate.estimate.is_finite() {
            let draws: Vec<f64> = (0..self.resamples).map(|_| under_null(self.rng)).collect();
            if draws.iter().all(|draw| draw.is_finite()) {
                let (below, above) = count_beyond(&draws, estimate.estimate);
                let all = draws.len() as f64 + 1.0;
                estimate.p_value = (2.0 * (all - below.max(above)) / all).min(1.0);
            }
        }
        estimate
    }

    fn bootstrap_samples<T: Clone, const N: usize>(
        &mut self,
        samples: [&[T]; N],
        mut statistic: impl FnMut([&[T]; N]) -> f64,
    ) -> Estimate {
        const UNDEFINED: &str = "the statistic is not finite on the data or on a resample";
        if samples.iter().any(|rows| rows.is_empty()) {
            return Estimate::undefined(WHAT, f64::NAN, TOO_FEW);
        }
        let observed = statistic(samples);
        if samples.iter().any(|rows| rows.len() < 2) {
            return Estimate::undefined(WHAT, observed, TOO_FEW);
        }
        let mut drawn = samples.map(<[T]>::to_vec);
        let mut draws = Vec::with_capacity(self.resamples);
        for _ in 0..self.resamples {
            for (drawn, rows) in drawn.iter_mut().zip(samples) {
                resample(self.rng, rows, drawn);
            }
            let draw = statistic(drawn.each_ref().map(Vec::as_slice));
            if !(draw.is_finite() && observed.is_finite()) {
                return Estimate::undefined(WHAT, observed, UNDEFINED);
            }
            draws.push(draw);
        }
        let std_error = Summary::from(&draws).sd();
        if std_error == 0.0 {
            return Estimate::undefined(WHAT, observed, "every resample gives the same value");
        }

        let (mut bias, mut acceleration) = (0.0, 0.0);
        if self.bca {
            let (below, above) = count_beyond(&draws, observed);
            bias = Normal.quantile(0.5 + (below - above) / (2.0 * draws.len() as f64));
            acceleration = self.acceleration(samples, statistic);
            if !(bias + acceleration).is_finite() {
                let problem = "BCa is undefined for this statistic; try `percentile()`";
                return Estimate::undefined(WHAT, observed, problem);
            }
        }
        draws.sort_unstable_by(f64::total_cmp);
        let mut estimate = Estimate::new(WHAT, observed, move |tail| {
            let end = |z: f64| {
                // Past its pole the correction would turn back, so it stops at the extreme draw.
                let damping = (1.0 - acceleration * (bias + z)).max(f64::MIN_POSITIVE);
                quantile_of_sorted(&draws, Normal.cdf(bias + (bias + z) / damping))
            };
            let z = Normal.upper_quantile(tail);
            (end(-z), end(z))
        });
        estimate.std_error = std_error;
        estimate
    }

    /// A sixth of the statistic's skewness, by the jackknife.
    fn acceleration<T: Clone, const N: usize>(
        &mut self,
        samples: [&[T]; N],
        mut statistic: impl FnMut([&[T]; N]) -> f64,
    ) -> f64 {
        let (mut squares, mut cubes) = (0.0, 0.0);
        for (sample, rows) in samples.into_iter().enumerate() {
            let groups = rows.len().min(JACKKNIFE_GROUPS);
            let mut group_of: Vec<usize> = (0..rows.len()).map(|row| row % groups).collect();
            self.rng.shuffle(&mut group_of);
            let mut kept = Vec::with_capacity(rows.len());
            let without = |group| {
                kept.clear();
                let others = rows.iter().zip(&group_of).filter(|&(_, &of)| of != group);
                kept.extend(others.map(|(row, _)| row.clone()));
                let mut samples = samples;
                samples[sample] = &kept;
                statistic(samples)
            };
            let values: Vec<f64> = (0..groups).map(without).collect();
            let centre = mean(&values);
            for value in values {
                let influence = (centre - value) * (1.0 - 1.0 / groups as f64);
                squares += influence * influence;
                cubes += influence * influence * influence;
            }
        }
        if squares == 0.0 { 0.0 } else { cubes / (6.0 * squares * squares.sqrt()) }
    }
}

#[inline(never)]
fn resample<T: Clone>(rng: &mut Rng, rows: &[T], drawn: &mut [T]) {
    // A copy can stay in registers.
    let mut own = rng.clone();
    let (pairs, rest) = drawn.as_chunks_mut();
    for pair in pairs {
        let [a, b] = own.two_below(rows.len());
        *pair = [rows[a].clone(), rows[b].clone()];
    }
    rest.fill_with(|| rows[own.below(rows.len())].clone());
    *rng = own;
}

/// How many draws lie below and above `observed`. A gap as small as rounding is a tie.
fn count_beyond(draws: &[f64], observed: f64) -> (f64, f64) {
    let quartile = super::quantiles(draws, &[0.25, 0.75]);
    let slack = 1e-9 * (quartile[1] - quartile[0]) + 1e-14 * observed.abs();
    let count = |sign: f64| draws.iter().filter(|&draw| sign * (draw - observed) > slack).count();
    (count(-1.0) as f64, count(1.0) as f64)
}
