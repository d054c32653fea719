//! From cross products to coefficients, by the sweep operator in double-double arithmetic.

use crate::stats::estimate::{NOT_FINITE, TOO_FEW};
use crate::stats::wide::Wide;

/// A term is collinear if the earlier ones leave less of it than this, relative to the sizes that
/// cancelled. That is some 500 roundings of a float; NIST's Filip set leaves a thousand times more.
const COLLINEAR: f64 = 1e-13;

#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub problem: &'static str,
    /// The first term that earlier ones explain.
    pub collinear: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Solution {
    pub coefficients: Vec<f64>,
    /// The diagonal of the inverse of the terms' cross products.
    unit_variances: Vec<f64>,
    /// Row `j` weighs the terms up to `j` into a column of length 1, orthogonal to earlier ones.
    pub basis: Vec<Vec<f64>>,
    /// The response's coordinate along each of those columns.
    pub effects: Vec<f64>,
    /// The first term that the F test covers: all but the intercept.
    pub first_tested: usize,
    pub explained_squares: f64,
    pub residual_squares: f64,
    pub df: f64,
}

/// What a choice of errors decides.
pub struct Errors {
    pub variances: Vec<f64>,
    /// The Wald statistic of the tested terms.
    pub wald: f64,
    /// The degrees of freedom of the tests.
    pub df: f64,
}

impl Solution {
    pub fn of(
        triangle: &[Wide],
        terms: usize,
        rows: u64,
        intercept: bool,
    ) -> Result<Self, Failure> {
        let fail = |problem, collinear| Err(Failure { problem, collinear });
        if rows < terms.max(1) as u64 {
            return fail(TOO_FEW, None);
        }
        if !triangle.iter().all(|sum| sum.value().abs() < 1e299) {
            return fail(NOT_FINITE, None);
        }
        let cell = |i: usize, j: usize| triangle[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
        let line = |i| (0..=terms).map(|j| cell(i, j).normalised()).collect();
        let mut table: Vec<Vec<Wide>> = (0..=terms).map(line).collect();
        // Once the terms before `j` are swept, column `j` holds its regression on them, and what
        // they leave of its squares. That remainder is noise if it is tiny beside its parts.
        let leaves_under = |table: &[Vec<Wide>], j: usize, share: f64| {
            let length = |i| cell(i, i).value().sqrt();
            let parts: f64 = (0..j).map(|i| table[i][j].value().abs() * length(i)).sum();
            let noise = share * (length(j) + parts);
            table[j][j].value() <= noise * noise
        };

        let first_tested = usize::from(intercept);
        let (mut basis, mut effects, mut explained) = (Vec::new(), Vec::new(), Wide::default());
        for j in 0..terms {
            if leaves_under(&table, j, COLLINEAR) {
                return fail("a term is constant, or a combination of others", Some(j));
            }
            let (pivot, product) = (table[j][j], table[j][terms]);
            let length = pivot.value().sqrt();
            let weights = (0..j).map(|i| -table[i][j].value()).chain([1.0]);
            basis.push(weights.map(|weight| weight / length).collect());
            effects.push(product.value() / length);
            if j >= first_tested {
                explained = explained + product * (product / pivot);
            }
            sweep(&mut table, j);
        }

        // The sums' own rounding grows with the rows; a residual below it is a perfect fit.
        let rounding = f64::EPSILON * (rows as f64).sqrt().sqrt();
        let is_perfect = rows == terms as u64 || leaves_under(&table, terms, rounding);
        let is_flat =
            is_perfect && explained.value() <= rounding * rounding * cell(terms, terms).value();
        Ok(Self {
            coefficients: (0..terms).map(|j| table[j][terms].value()).collect(),
            unit_variances: (0..terms).map(|j| table[j][j].value()).collect(),
            basis,
            effects,
            first_tested,
            explained_squares: if is_flat { 0.0 } else { explained.value() },
            residual_squares: if is_perfect { 0.0 } else { table[terms][terms].value() },
            df: (rows - terms as u64) as f64,
        })
    }

    pub fn classical_errors(&self) -> Result<Errors, &'static str> {
        let variance = self.residual_squares / self.df;
        let variances = self.unit_variances.iter().map(|unit| unit * variance).collect();
        Ok(Errors { variances, wald: self.explained_squares / variance, df: self.df })
    }
}

/// One step of Gauss-Jordan inversion in place.
pub fn sweep(table: &mut [Vec<Wide>], j: usize) {
    let pivot = std::mem::replace(&mut table[j][j], 1.0.into());
    let scaled: Vec<Wide> = table[j].iter().map(|&cell| cell / pivot).collect();
    for line in table.iter_mut() {
        let factor = std::mem::take(&mut line[j]);
        line.iter_mut().zip(&scaled).for_each(|(cell, &step)| *cell = *cell - step * factor);
    }
    table[j] = scaled;
}
