//! The one shape that every estimate has.

use std::fmt;
use std::sync::Arc;

use super::distribution::StudentT;
use crate::figure;

pub(super) const NOT_FINITE: &str = "a value is NaN or infinite";
pub(super) const TOO_FEW: &str = "there are too few values";
pub(super) const NO_SPREAD: &str = "the values do not vary";

const DEFAULT_LEVEL: f64 = 0.95;

/// Gives the ends of the interval that leaves this probability out on each side.
type Interval = Arc<dyn Fn(f64) -> (f64, f64) + Send + Sync>;

/// An estimate with its two-sided confidence interval and, where there is one, its test.
///
/// A field is NaN if the method has no such number, or the data leave it undefined.
#[derive(Clone)]
#[non_exhaustive]
pub struct Estimate {
    pub estimate: f64,
    pub ci_low: f64,
    pub ci_high: f64,
    /// The confidence level: 0.95 unless [`at_level`](Self::at_level) set another.
    pub level: f64,
    /// Two-sided. NaN where nothing is tested, as for a plain mean.
    pub p_value: f64,
    pub std_error: f64,
    /// The test statistic, such as t or z.
    pub statistic: f64,
    /// The degrees of freedom.
    pub df: f64,
    /// Why the data left the estimate or its interval undefined, in words for a person.
    pub problem: Option<&'static str>,
    what: &'static str,
    interval: Interval,
}

impl Estimate {
    pub(super) fn new(
        what: &'static str,
        estimate: f64,
        interval: impl Fn(f64) -> (f64, f64) + Send + Sync + 'static,
    ) -> Self {
        let unset = f64::NAN;
        Self {
            estimate,
            ci_low: unset,
            ci_high: unset,
            level: unset,
            p_value: unset,
            std_error: unset,
            statistic: unset,
            df: unset,
            problem: None,
            what,
            interval: Arc::new(interval),
        }
        .at_level(DEFAULT_LEVEL)
    }

    /// An estimate, itself perhaps NaN, for which the data give no interval and no test.
    pub(super) fn undefined(what: &'static str, estimate: f64, problem: &'static str) -> Self {
        Self { problem: Some(problem), ..Self::new(what, estimate, |_| (f64::NAN, f64::NAN)) }
    }

    /// With Student's interval, and no test.
    pub(super) fn student(what: &'static str, estimate: f64, std_error: f64, df: f64) -> Self {
        if !std_error.is_finite() {
            return Self::undefined(what, estimate, NOT_FINITE);
        }
        if std_error == 0.0 {
            return Self { std_error, df, ..Self::undefined(what, estimate, NO_SPREAD) };
        }
        let interval = move |tail| {
            let margin = StudentT::new(df).upper_quantile(tail) * std_error;
            (estimate - margin, estimate + margin)
        };
        Self { std_error, df, ..Self::new(what, estimate, interval) }
    }

    /// Adds the t test of an estimate that lies `distance` from its null value.
    pub(super) fn with_t_test(mut self, distance: f64) -> Self {
        if self.problem.is_none() {
            self.statistic = distance / self.std_error;
            self.p_value = 2.0 * StudentT::new(self.df).sf(self.statistic.abs());
        }
        self
    }

    /// The same estimate with an interval at another level, such as 0.99.
    ///
    /// # Panics
    /// Unless `level` lies strictly between 0 and 1.
    #[must_use]
    #[track_caller]
    pub fn at_level(&self, level: f64) -> Self {
        assert!(
            level > 0.0 && level < 1.0,
            "the confidence level is {level}; give one between 0 and 1, such as 0.99 for 99%"
        );
        let (ci_low, ci_high) = (self.interval)((1.0 - level) / 2.0);
        // A sample can be large enough for one level and too small for another.
        let problem = match self.problem {
            _ if ci_low <= ci_high => None,
            problem => problem.or(Some(TOO_FEW)),
        };
        Self { ci_low, ci_high, level, problem, ..self.clone() }
    }

    /// Records the figures `name`, `name_ci_low`, `name_ci_high` and `name_p_value`. NaN is null.
    ///
    /// # Panics
    /// If one of them was recorded already.
    #[track_caller]
    pub fn record(&self, name: impl AsRef<str>) {
        let name = name.as_ref();
        figure(name, self.estimate);
        figure(format!("{name}_ci_low"), self.ci_low);
        figure(format!("{name}_ci_high"), self.ci_high);
        figure(format!("{name}_p_value"), self.p_value);
    }

    /// Writes the numbers without saying what they estimate.
    pub(super) fn write_numbers(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", Short(self.estimate))?;
        if self.problem.is_none() {
            let (low, high) = (Short(self.ci_low), Short(self.ci_high));
            write!(f, ", {}% CI {low} to {high}", Short(self.level * 100.0))?;
        }
        if !self.p_value.is_nan() {
            write!(f, ", p = {}", Short(self.p_value))?;
        }
        self.problem.map_or(Ok(()), |problem| write!(f, " (no interval: {problem})"))
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: ", self.what)?;
        self.write_numbers(f)
    }
}

impl fmt::Debug for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Estimate")
            .field("estimate", &self.estimate)
            .field("ci_low", &self.ci_low)
            .field("ci_high", &self.ci_high)
            .field("level", &self.level)
            .field("p_value", &self.p_value)
            .field("std_error", &self.std_error)
            .field("statistic", &self.statistic)
            .field("df", &self.df)
            .field("problem", &self.problem)
            .finish_non_exhaustive()
    }
}

/// Shows a number to six significant digits, or to all its whole ones.
pub(super) struct Short(pub f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rounded: f64 = format!("{:.5e}", self.0).parse().map_err(|_| fmt::Error)?;
        match rounded.abs() {
            size if size.is_nan() => f.write_str("undefined"),
            0.0 | 1e-4..1e6 => write!(f, "{rounded}"),
            1e6..1e15 => write!(f, "{:.0}", self.0),
            _ => write!(f, "{rounded:e}"),
        }
    }
}
