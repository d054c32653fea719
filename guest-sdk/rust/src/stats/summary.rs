//! Count, sum, mean, variance and range of a stream of values.

use std::borrow::Borrow;
use std::fmt;

use super::distribution::ChiSquare;
use super::estimate::{Estimate, NO_SPREAD, NOT_FINITE, Short, TOO_FEW};
use super::wide::Wide;
use crate::lanes::{LANES, Lanes};

/// Values that the fast path reads twice, while they are in the cache.
pub(super) const BLOCK: usize = 1024;

/// Count, sum, mean, variance and range of any number of values, in 64 bytes.
///
/// One NaN, or infinities of both signs, makes all but the count NaN. The same calls give the
/// same bits; another order or grouping of the values may change the last digit.
#[derive(Clone, Debug)]
pub struct Summary {
    count: u64,
    sum: Wide,
    /// The mean of at least half of the values, so the squares about it barely cancel.
    centre: f64,
    squares: Wide,
    min: f64,
    max: f64,
}

/// The mean; NaN if there are no values.
pub fn mean(values: &[f64]) -> f64 {
    let (rows, rest) = values.as_chunks();
    let (mut lanes, mut sum) = (Wide::zeros(), Wide::default());
    if !rows.is_empty() {
        rows.iter().for_each(|row| lanes.accumulate(Lanes::of(row)));
        lanes.add_to(&mut sum);
    }
    rest.iter().for_each(|&value| sum.accumulate(value));
    match values {
        [first, later @ ..] if later.iter().all(|value| value == first) => *first,
        _ => Summary { count: values.len() as u64, sum, ..Summary::default() }.mean(),
    }
}

impl Default for Summary {
    fn default() -> Self {
        let zero = Wide::default();
        let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { count: 0, sum: zero, centre: 0.0, squares: zero, min, max }
    }
}

impl Summary {
    /// The summary of a slice, a vector or an iterator.
    pub fn of(values: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        let mut values = values.into_iter().map(|value| *value.borrow());
        let mut summary = Self::default();
        let mut block = Vec::new();
        loop {
            block.extend(values.by_ref().take(BLOCK));
            summary.extend_from_slice(&block);
            if block.len() < BLOCK {
                return summary;
            }
            block.clear();
        }
    }

    /// Adds one value.
    #[inline]
    pub fn push(&mut self, value: f64) {
        self.add(value);
        if self.is_due() {
            self.recentre();
        }
    }

    /// Adds many values, faster than [`push`](Self::push) does.
    pub fn extend_from_slice(&mut self, values: &[f64]) {
        for block in values.chunks(BLOCK) {
            self.merge(&Self::of_block(block));
        }
    }

    /// Adds all the values of another summary.
    pub fn merge(&mut self, other: &Self) {
        if self.count == 0 {
            self.clone_from(other);
        } else if other.count > 0 {
            let (count, sum) = (self.count + other.count, self.sum + other.sum);
            let centre = sum.high / count as f64;
            let squares = self.squares_about(centre) + other.squares_about(centre);
            let (min, max) = (self.min.min(other.min), self.max.max(other.max));
            *self = Self { count, sum, centre, squares, min, max };
        }
    }

    /// The number of values.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The sum, carried in twice the precision and then rounded; 0 if there are no values.
    pub fn sum(&self) -> f64 {
        self.sum.value()
    }

    /// The mean; NaN if there are no values.
    pub fn mean(&self) -> f64 {
        self.wide_mean().value()
    }

    /// The sample variance, which divides by n - 1; NaN for fewer than two values.
    pub fn variance(&self) -> f64 {
        if self.count < 2 { f64::NAN } else { self.sum_of_squares() / (self.n() - 1.0) }
    }

    /// The square root of the [`variance`](Self::variance).
    pub fn sd(&self) -> f64 {
        self.variance().sqrt()
    }

    /// The least value; NaN if there are none.
    pub fn min(&self) -> f64 {
        if self.count == 0 || self.sum.high.is_nan() { f64::NAN } else { self.min }
    }

    /// The greatest value; NaN if there are none.
    pub fn max(&self) -> f64 {
        if self.count == 0 || self.sum.high.is_nan() { f64::NAN } else { self.max }
    }

    /// The mean with Student's t interval, which takes two values that differ.
    pub fn mean_estimate(&self) -> Estimate {
        self.mean_as("mean")
    }

    /// The variance with the chi-square interval, which holds only for normal data.
    pub fn variance_estimate(&self) -> Estimate {
        self.spread_as("variance", |variance| variance)
    }

    /// The standard deviation with the chi-square interval, which holds only for normal data.
    pub fn sd_estimate(&self) -> Estimate {
        self.spread_as("standard deviation", f64::sqrt)
    }

    pub(super) fn mean_as(&self, what: &'static str) -> Estimate {
        if self.count < 2 {
            return Estimate::undefined(what, self.mean(), TOO_FEW);
        }
        Estimate::student(what, self.mean(), (self.variance() / self.n()).sqrt(), self.n() - 1.0)
    }

    fn spread_as(&self, what: &'static str, scale: fn(f64) -> f64) -> Estimate {
        let (variance, df) = (self.variance(), self.n() - 1.0);
        if let Some(problem) = self.problem() {
            return Estimate::undefined(what, scale(variance), problem);
        }
        let mut estimate = Estimate::new(what, scale(variance), move |tail| {
            let (end, law) = (|point| scale(variance * df / point), ChiSquare::new(df));
            (end(law.upper_quantile(tail)), end(law.quantile(tail)))
        });
        estimate.df = df;
        estimate
    }

    /// Why the variance is not a positive number.
    pub(super) fn problem(&self) -> Option<&'static str> {
        match self.variance() {
            _ if self.count < 2 => Some(TOO_FEW),
            0.0 => Some(NO_SPREAD),
            variance => (!variance.is_finite()).then_some(NOT_FINITE),
        }
    }

    pub(super) fn n(&self) -> f64 {
        self.count as f64
    }

    /// The mean in twice the precision, so that close means can be subtracted.
    pub(super) fn wide_mean(&self) -> Wide {
        let sum = self.sum.normalised();
        if self.min() == self.max() {
            self.min.into()
        } else if sum.high.abs() < 1e299 {
            sum / self.n()
        } else {
            // Too large to be cut into halves.
            (sum.high / self.n()).into()
        }
    }

    /// The sum of squared distances from the mean.
    pub(super) fn sum_of_squares(&self) -> f64 {
        if self.min == self.max && self.sum.high.is_finite() {
            return 0.0;
        }
        let offset = self.offset_from(self.centre);
        let squares = (self.squares - offset * (offset / self.n())).value();
        if squares < 0.0 { 0.0 } else { squares }
    }

    /// Adds a value without moving the centre, and returns its distance from the centre.
    #[inline]
    pub(super) fn add(&mut self, value: f64) -> f64 {
        if self.count == 0 {
            self.centre = value;
        }
        self.count += 1;
        self.sum.accumulate(value);
        let distance = value - self.centre;
        // The short form of compensation will do, as the total seldom is the smaller part.
        let (square, before) = (distance * distance, self.squares.high);
        self.squares.high += square;
        self.squares.low += square - (self.squares.high - before);
        self.min = lesser(self.min, value);
        self.max = greater(self.max, value);
        distance
    }

    /// Whether the count is 8, 16, 32 and so on. Fewer values can't cancel much.
    #[inline]
    pub(super) fn is_due(&self) -> bool {
        self.count.is_power_of_two() && self.count >= 8
    }

    #[cold]
    pub(super) fn recentre(&mut self) {
        let centre = self.sum() / self.n();
        (self.squares, self.centre) = (self.squares_about(centre), centre);
    }

    pub(super) fn centre(&self) -> f64 {
        self.centre
    }

    /// The sum of distances from the centre.
    pub(super) fn offset(&self) -> f64 {
        self.offset_from(self.centre)
    }

    fn offset_from(&self, point: f64) -> f64 {
        (self.sum - Wide::from(point) * self.n()).value()
    }

    fn squares_about(&self, point: f64) -> Wide {
        let step = self.centre - point;
        self.squares + step * (2.0 * self.offset() + self.n() * step)
    }

    /// Two passes over a block that is not empty.
    pub(super) fn of_block(values: &[f64]) -> Self {
        let (rows, rest) = values.as_chunks::<LANES>();
        let mut all = Self { count: values.len() as u64, ..Self::default() };
        if !rows.is_empty() {
            let (mut sums, mut min, mut max) =
                (Wide::zeros(), Lanes::all(all.min), Lanes::all(all.max));
            for row in rows {
                let row = Lanes::of(row);
                sums.accumulate(row);
                (min, max) = (min.lesser(row), max.greater(row));
            }
            sums.add_to(&mut all.sum);
            all.min = min.parts().into_iter().fold(all.min, lesser);
            all.max = max.parts().into_iter().fold(all.max, greater);
        }
        for &value in rest {
            all.sum.accumulate(value);
            (all.min, all.max) = (lesser(all.min, value), greater(all.max, value));
        }
        all.centre = all.sum() / all.n();
        all.squares = products_about((values, all.centre), (values, all.centre));
        all
    }
}

/// The sum of products of distances from a centre, of two blocks of one length.
#[inline(always)]
pub(super) fn products_about((x, x_centre): (&[f64], f64), (y, y_centre): (&[f64], f64)) -> Wide {
    let ((x_rows, x_rest), (y_rows, y_rest)) = (x.as_chunks(), y.as_chunks());
    let (mut lanes, mut total) = (Lanes::all(0.0), Wide::default());
    for (x, y) in x_rows.iter().zip(y_rows) {
        lanes = lanes + (Lanes::of(x) - x_centre.into()) * (Lanes::of(y) - y_centre.into());
    }
    let rest = x_rest.iter().zip(y_rest).map(|(x, y)| (x - x_centre) * (y - y_centre));
    lanes.parts().into_iter().chain(rest).for_each(|part| total.accumulate(part));
    total
}

// `f64::min` and `f64::max` are library calls in wasm; these are one instruction.
#[inline]
fn lesser(known: f64, value: f64) -> f64 {
    if value < known { value } else { known }
}

#[inline]
fn greater(known: f64, value: f64) -> f64 {
    if value > known { value } else { known }
}

impl FromIterator<f64> for Summary {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self::of(values)
    }
}

impl From<&Summary> for Summary {
    fn from(summary: &Summary) -> Self {
        summary.clone()
    }
}

impl From<&[f64]> for Summary {
    fn from(values: &[f64]) -> Self {
        let mut summary = Self::default();
        summary.extend_from_slice(values);
        summary
    }
}

impl<const N: usize> From<&[f64; N]> for Summary {
    fn from(values: &[f64; N]) -> Self {
        values.as_slice().into()
    }
}

impl From<&Vec<f64>> for Summary {
    fn from(values: &Vec<f64>) -> Self {
        values.as_slice().into()
    }
}

impl From<Vec<f64>> for Summary {
    fn from(values: Vec<f64>) -> Self {
        values.as_slice().into()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [mean, sd, min, max] = [self.mean(), self.sd(), self.min(), self.max()].map(Short);
        write!(f, "n = {}, mean {mean}, sd {sd}, min {min}, max {max}", self.count)
    }
}
