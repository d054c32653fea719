//! Standard errors that allow each row its own variance, or each cluster of rows.

use std::collections::BTreeMap;

use super::solve::{Errors, Failure, Solution, sweep};
use super::{Fit, LeastSquares, Seen};
use crate::stats::wide::Wide;

/// How each squared residual is weighted, for n rows, k coefficients and a row's leverage h.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Robust {
    /// By 1, as White proposed.
    Hc0,
    /// By n / (n - k), as Stata's `robust` does.
    Hc1,
    /// By 1 / (1 - h).
    Hc2,
    /// By 1 / (1 - h)², the safest in small samples.
    #[default]
    Hc3,
}

/// The second pass of a [`LeastSquares`] model: push the same rows again, then call `fit`.
#[derive(Clone, Debug)]
pub struct RobustPass {
    model: LeastSquares,
    solution: Result<Solution, Failure>,
    kind: Robust,
    seen: Seen,
    /// The lower triangle of the weighted cross products. They are taken in the orthonormal basis,
    /// where plain floats are accurate enough.
    products: Vec<Vec<f64>>,
    /// The row in hand, in that basis.
    row: Vec<f64>,
    greatest_leverage: f64,
}

impl RobustPass {
    pub(super) fn new(model: LeastSquares, kind: Robust) -> Self {
        let terms = model.names.len();
        Self {
            solution: model.solve(),
            model,
            kind,
            seen: Seen::default(),
            products: (1..=terms).map(|length| vec![0.0; length]).collect(),
            row: vec![0.0; terms],
            greatest_leverage: 0.0,
        }
    }

    /// Adds a row, as [`LeastSquares::push`] does.
    ///
    /// # Panics
    /// If `x` does not hold one value for each term.
    #[track_caller]
    pub fn push(&mut self, y: f64, x: &[f64]) {
        let Some(residual) = self.residual(y, x) else { return };
        let leverage = dot(&self.row, &self.row);
        if leverage > self.greatest_leverage {
            self.greatest_leverage = leverage;
        }
        let weight = match self.kind {
            Robust::Hc0 | Robust::Hc1 => residual * residual,
            Robust::Hc2 => residual * residual / (1.0 - leverage),
            Robust::Hc3 => residual * residual / ((1.0 - leverage) * (1.0 - leverage)),
        };
        self.add_row(weight);
    }

    /// Also takes the row in hand. `None` if the model has no solution.
    #[inline]
    #[track_caller]
    fn residual(&mut self, y: f64, x: &[f64]) -> Option<f64> {
        let first = usize::from(self.model.intercept);
        self.seen.add(y, x, self.row.len() - first);
        let solution = self.solution.as_ref().ok()?;
        for (cell, weights) in self.row.iter_mut().zip(&solution.basis) {
            let (constant, weights) = weights.split_at(first);
            *cell = constant.first().unwrap_or(&0.0) + dot(weights, x);
        }
        Some(y - dot(&self.row, &solution.effects))
    }

    #[inline]
    fn add_row(&mut self, weight: f64) {
        for (line, left) in self.products.iter_mut().zip(&self.row) {
            let left = weight * left;
            line.iter_mut().zip(&self.row).for_each(|(sum, right)| *sum += left * right);
        }
    }

    #[track_caller]
    fn require_the_same_rows(&self) {
        assert!(
            self.seen == self.model.seen,
            "the robust pass saw other rows ({}) than the model ({}); push the same rows to both",
            self.seen.rows,
            self.model.seen.rows
        );
    }

    /// The fit with robust errors, t intervals and the robust Wald F. With HC2 or HC3 these are NaN
    /// if one row alone decides a coefficient.
    ///
    /// # Panics
    /// If the rows were not those of the first pass. Their order is free.
    #[track_caller]
    pub fn fit(&self) -> Fit {
        self.require_the_same_rows();
        let name = match self.kind {
            Robust::Hc0 => "HC0",
            Robust::Hc1 => "HC1",
            Robust::Hc2 => "HC2",
            Robust::Hc3 => "HC3",
        };
        Fit::new(&self.model, &self.solution, name, |solution| self.errors(solution))
    }

    fn errors(&self, solution: &Solution) -> Result<Errors, &'static str> {
        let scale = match self.kind {
            Robust::Hc2 | Robust::Hc3 if self.greatest_leverage > 1.0 - 1e-10 => {
                return Err("one row alone decides a coefficient");
            }
            Robust::Hc1 => self.seen.rows as f64 / solution.df,
            _ => 1.0,
        };
        Ok(self.sandwich(solution, scale, solution.df))
    }

    fn sandwich(&self, solution: &Solution, scale: f64, df: f64) -> Errors {
        let terms = self.row.len();
        let covariance = |i: usize, j: usize| scale * self.products[i.max(j)][i.min(j)];
        let variance = |term: usize| {
            let weight = |i: usize| solution.basis[i][term];
            let cells = (term..terms).flat_map(|i| (term..terms).map(move |j| (i, j)));
            let parts = cells.map(|(i, j)| weight(i) * covariance(i, j) * weight(j));
            let (sum, size) = parts.fold((0.0, 0.0), |(a, b), part| (a + part, b + part.abs()));
            // Only rows without residuals bear on this term, and what is left is rounding.
            if sum <= 1e-14 * size { 0.0 } else { sum }
        };
        let wald = wald(&solution.effects, solution.first_tested, covariance);
        Errors { variances: (0..terms).map(variance).collect(), wald, df }
    }
}

/// The second pass for errors that allow the rows of a cluster to go together.
#[derive(Clone, Debug)]
pub struct ClusteredPass<K> {
    pass: RobustPass,
    /// For each cluster, the sum of its rows times their residuals.
    scores: BTreeMap<K, Vec<f64>>,
}

impl<K: Ord> ClusteredPass<K> {
    pub(super) fn new(model: LeastSquares) -> Self {
        Self { pass: RobustPass::new(model, Robust::Hc0), scores: BTreeMap::new() }
    }

    /// Adds a row of `cluster`, as [`LeastSquares::push`] does.
    ///
    /// # Panics
    /// If `x` does not hold one value for each term.
    #[track_caller]
    pub fn push(&mut self, cluster: K, y: f64, x: &[f64]) {
        let (residual, row) = (self.pass.residual(y, x).unwrap_or(0.0), &self.pass.row);
        let score = self.scores.entry(cluster).or_insert_with(|| vec![0.0; row.len()]);
        score.iter_mut().zip(row).for_each(|(sum, cell)| *sum += residual * cell);
    }

    /// The fit, with Stata's correction for few clusters, and one degree of freedom fewer than those.
    ///
    /// # Panics
    /// If the rows were not those of the first pass. Their order is free.
    #[track_caller]
    pub fn fit(&self) -> Fit {
        let (mut pass, clusters) = (self.pass.clone(), self.scores.len() as f64);
        pass.require_the_same_rows();
        for score in self.scores.values() {
            pass.row.clone_from(score);
            pass.add_row(1.0);
        }
        Fit::new(&pass.model, &pass.solution, "clustered", |solution| {
            let scale = clusters / (clusters - 1.0) * (pass.seen.rows as f64 - 1.0) / solution.df;
            let errors = || pass.sandwich(solution, scale, clusters - 1.0);
            (clusters > 1.0).then(errors).ok_or("there is only one cluster")
        })
    }
}

/// `e' C⁻¹ e` over the effects from `first` on, which are zero just when those coefficients are.
/// NaN if their covariance is singular.
fn wald(effects: &[f64], first: usize, covariance: impl Fn(usize, usize) -> f64) -> f64 {
    let tested = first..effects.len();
    let line = |i| tested.clone().map(|j| covariance(i, j)).chain([effects[i]]).collect();
    let border = effects[first..].iter().copied().chain([0.0]).collect();
    let widen = |line: Vec<f64>| line.into_iter().map(Wide::from).collect();
    let mut table: Vec<Vec<Wide>> = tested.clone().map(line).chain([border]).map(widen).collect();
    let size: f64 = tested.clone().map(|i| covariance(i, i)).sum();
    for j in 0..tested.len() {
        if table[j][j].value() <= 1e-13 * size {
            return f64::NAN;
        }
        sweep(&mut table, j);
    }
    -table[tested.len()][tested.len()].value()
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
