//! The result of least squares.

use std::fmt;

use super::LeastSquares;
use super::solve::{Errors, Failure, Solution};
use crate::stats::distribution::FisherF;
use crate::stats::estimate::{Estimate, Short, TOO_FEW};

const WHAT: &str = "coefficient";

/// A fitted model. With collinear terms, a NaN or fewer rows than coefficients, all of it is NaN:
/// no term is dropped, since that would change what the others mean. A perfect fit has
/// coefficients, but no intervals and no tests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// The number of rows.
    pub count: u64,
    pub r_squared: f64,
    pub adjusted_r_squared: f64,
    pub residual_sd: f64,
    /// Tests whether all terms but the intercept are zero, with the fit's kind of errors.
    pub f_statistic: f64,
    pub df_model: f64,
    pub df_residual: f64,
    /// The p-value of the F test.
    pub p_value: f64,
    /// The first term that is a combination of those before it.
    pub collinear_term: Option<String>,
    terms: Vec<(String, Estimate)>,
    errors: &'static str,
}

impl Fit {
    pub(super) fn new(
        model: &LeastSquares,
        solution: &Result<Solution, Failure>,
        name_of_errors: &'static str,
        errors: impl FnOnce(&Solution) -> Result<Errors, &'static str>,
    ) -> Self {
        let (count, terms, nan) = (model.seen.rows, model.names.len(), f64::NAN);
        let mut fit = Self {
            count,
            r_squared: nan,
            adjusted_r_squared: nan,
            residual_sd: nan,
            f_statistic: nan,
            df_model: (terms - usize::from(model.intercept)) as f64,
            df_residual: count.saturating_sub(terms as u64) as f64,
            p_value: nan,
            collinear_term: None,
            terms: Vec::new(),
            errors: name_of_errors,
        };
        let estimates = match solution {
            Ok(solution) => fit.fill(solution, errors),
            Err(failure) => {
                fit.collinear_term = failure.collinear.map(|term| model.names[term].clone());
                vec![Estimate::undefined(WHAT, nan, failure.problem); terms]
            }
        };
        fit.terms = model.names.iter().cloned().zip(estimates).collect();
        fit
    }

    /// Sets the numbers of the whole model, and returns those of its terms.
    fn fill(
        &mut self,
        solution: &Solution,
        errors: impl FnOnce(&Solution) -> Result<Errors, &'static str>,
    ) -> Vec<Estimate> {
        let Solution { explained_squares: explained, residual_squares: left, df, .. } = *solution;
        self.r_squared = explained / (explained + left);
        self.adjusted_r_squared = 1.0 - left / (explained + left) * (df + self.df_model) / df;
        self.residual_sd = (left / df).sqrt();

        let errors = match (df, left) {
            (0.0, _) => Err(TOO_FEW),
            (_, 0.0) => Err("the fit is perfect"),
            _ => errors(solution),
        };
        if let Ok(errors) = &errors {
            self.f_statistic = errors.wald / self.df_model;
            self.p_value = FisherF::new(self.df_model, errors.df).sf(self.f_statistic);
        }
        let estimate = |(term, &value): (usize, &f64)| match &errors {
            Ok(errors) => Estimate::student(WHAT, value, errors.variances[term].sqrt(), errors.df)
                .with_t_test(value),
            Err(problem) => {
                let mut estimate = Estimate::undefined(WHAT, value, problem);
                if self.residual_sd == 0.0 {
                    estimate.std_error = 0.0;
                }
                estimate
            }
        };
        solution.coefficients.iter().enumerate().map(estimate).collect()
    }

    /// A term's coefficient, with its t interval and the test of whether it is zero.
    /// The intercept's name is `intercept`.
    ///
    /// # Panics
    /// If the model has no such term.
    #[track_caller]
    pub fn term(&self, name: &str) -> Estimate {
        let Some((_, estimate)) = self.terms().find(|&(term, _)| term == name) else {
            let names: Vec<_> = self.terms().map(|(name, _)| name).collect();
            panic!("the model has no term `{name}`; ask for one of: {}", names.join(", "));
        };
        estimate.clone()
    }

    /// Every name and coefficient, the intercept first.
    pub fn terms(&self) -> impl Iterator<Item = (&str, &Estimate)> {
        self.terms.iter().map(|(name, estimate)| (name.as_str(), estimate))
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [r_squared, statistic, p] = [self.r_squared, self.f_statistic, self.p_value].map(Short);
        write!(f, "least squares, {} errors: n = {}, R² = {r_squared}", self.errors, self.count)?;
        write!(f, ", F({}, {}) = {statistic}, p = {p}", self.df_model, self.df_residual)?;
        if let Some(term) = &self.collinear_term {
            return write!(f, "\n  `{term}` is constant, or a combination of earlier terms");
        }
        self.terms().try_for_each(|(name, estimate)| {
            write!(f, "\n  {name}: ")?;
            estimate.write_numbers(f)
        })
    }
}
