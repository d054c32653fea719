//! Covariance, and Pearson's and Spearman's correlation.

use super::distribution::{Normal, StudentT};
use super::estimate::{Estimate, NOT_FINITE, TOO_FEW};
use super::summary::{BLOCK, products_about};
use super::wide::Wide;
use super::{Summary, assert_paired};

const SPEARMAN: &str = "Spearman correlation";

/// Covariance and correlation of any number of pairs, in constant memory.
#[derive(Clone, Debug, Default)]
pub struct Pairs {
    x: Summary,
    y: Summary,
    /// The sum of products of distances from the centres of `x` and `y`.
    products: Wide,
}

impl Pairs {
    /// The pairs `(x[i], y[i])`.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn of(x: &[f64], y: &[f64]) -> Self {
        let mut pairs = Self::default();
        pairs.extend_from_slices(x, y);
        pairs
    }

    /// Adds the pairs `(x[i], y[i])`, faster than [`push`](Self::push) does.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn extend_from_slices(&mut self, x: &[f64], y: &[f64]) {
        assert_paired(x.len(), y.len());
        for (x, y) in x.chunks(BLOCK).zip(y.chunks(BLOCK)) {
            self.merge(&Self::of_block(x, y));
        }
    }

    fn of_block(x: &[f64], y: &[f64]) -> Self {
        let (x_summary, y_summary) = (Summary::of_block(x), Summary::of_block(y));
        let products = products_about((x, x_summary.centre()), (y, y_summary.centre()));
        Self { x: x_summary, y: y_summary, products }
    }

    /// Adds one pair.
    #[inline]
    pub fn push(&mut self, x: f64, y: f64) {
        self.products.accumulate(self.x.add(x) * self.y.add(y));
        if self.x.is_due() {
            let about_means = self.products - self.excess();
            self.x.recentre();
            self.y.recentre();
            self.products = about_means + self.excess();
        }
    }

    /// Adds all the pairs of another.
    pub fn merge(&mut self, other: &Self) {
        if self.count() == 0 {
            self.clone_from(other);
        } else if other.count() > 0 {
            let gap = |a: &Summary, b: &Summary| (a.wide_mean() - b.wide_mean()).value();
            let weight = self.x.n() * other.x.n() / (self.x.n() + other.x.n());
            let between = gap(&self.x, &other.x) * gap(&self.y, &other.y) * weight;
            let within = (self.products - self.excess()) + (other.products - other.excess());
            self.x.merge(&other.x);
            self.y.merge(&other.y);
            self.products = within + between + self.excess();
        }
    }

    /// The number of pairs.
    pub fn count(&self) -> u64 {
        self.x.count()
    }

    /// The summary of the first values.
    pub fn x(&self) -> &Summary {
        &self.x
    }

    /// The summary of the second values.
    pub fn y(&self) -> &Summary {
        &self.y
    }

    /// The sample covariance, which divides by n - 1; NaN for fewer than two pairs.
    pub fn covariance(&self) -> f64 {
        match self.count() {
            0 | 1 => f64::NAN,
            _ => (self.products - self.excess()).value() / (self.x.n() - 1.0),
        }
    }

    /// Pearson's correlation, with Fisher's interval and the t test of no correlation. The test
    /// takes three pairs and the interval four.
    pub fn correlation(&self) -> Estimate {
        self.correlation_as("Pearson correlation", |_| 1.0)
    }

    /// `inflation(r)` scales the variance of Fisher's z.
    fn correlation_as(&self, what: &'static str, inflation: fn(f64) -> f64) -> Estimate {
        if let Some(problem) = self.x.problem().or(self.y.problem()) {
            return Estimate::undefined(what, f64::NAN, problem);
        }
        let (n, r) = (self.x.n(), (self.covariance() / self.x.sd() / self.y.sd()).clamp(-1.0, 1.0));
        let mut estimate = match self.count() {
            ..3 => return Estimate::undefined(what, r, TOO_FEW),
            3 => Estimate::undefined(what, r, TOO_FEW),
            _ => Estimate::new(what, r, move |tail| {
                let margin = Normal.upper_quantile(tail) * (inflation(r) / (n - 3.0)).sqrt();
                ((r.atanh() - margin).tanh(), (r.atanh() + margin).tanh())
            }),
        };
        estimate.df = n - 2.0;
        estimate.statistic = r * (estimate.df / ((1.0 - r) * (1.0 + r))).sqrt();
        estimate.p_value = 2.0 * StudentT::new(estimate.df).sf(estimate.statistic.abs());
        estimate
    }

    /// How much larger the products are about the centres than about the means.
    fn excess(&self) -> f64 {
        self.x.offset() * (self.y.offset() / self.x.n())
    }
}

impl FromIterator<(f64, f64)> for Pairs {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(rows: I) -> Self {
        let mut pairs = Self::default();
        rows.into_iter().for_each(|(x, y)| pairs.push(x, y));
        pairs
    }
}

/// Pearson's correlation of two columns; see [`Pairs::correlation`].
///
/// # Panics
/// If the lengths differ.
#[track_caller]
pub fn pearson(x: &[f64], y: &[f64]) -> Estimate {
    Pairs::of(x, y).correlation()
}

/// Spearman's rank correlation, with Bonett and Wright's interval and the t approximation for p.
/// Ties share their mean rank.
///
/// # Panics
/// If the lengths differ.
#[track_caller]
pub fn spearman(x: &[f64], y: &[f64]) -> Estimate {
    assert_paired(x.len(), y.len());
    if x.iter().chain(y).any(|value| value.is_nan()) {
        return Estimate::undefined(SPEARMAN, f64::NAN, NOT_FINITE);
    }
    Pairs::of(&ranks(x), &ranks(y)).correlation_as(SPEARMAN, |r| 1.0 + r * r / 2.0)
}

fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranks = vec![0.0; values.len()];
    let mut below = 0.0;
    for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
        let rank = below + (ties.len() as f64 + 1.0) / 2.0;
        ties.iter().for_each(|&(_, row)| ranks[row] = rank);
        below += ties.len() as f64;
    }
    ranks
}
