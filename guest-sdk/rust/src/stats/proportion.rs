//! One proportion, and the difference of two.

use super::Summary;
use super::distribution::Normal;
use super::estimate::{Estimate, TOO_FEW};

/// Successes out of trials. Pass `(successes, trials)`, or a [`Summary`] of zeros and ones.
#[derive(Clone, Copy, Debug)]
pub struct Successes(Result<Share, &'static str>);

#[derive(Clone, Copy, Debug)]
struct Share {
    successes: f64,
    trials: f64,
}

impl<S: TryInto<u64>, T: TryInto<u64>> From<(S, T)> for Successes {
    fn from((successes, trials): (S, T)) -> Self {
        Self(match (successes.try_into(), trials.try_into()) {
            (Ok(0), Ok(0)) => Err(TOO_FEW),
            (Ok(successes), Ok(trials)) if successes <= trials => {
                Ok(Share { successes: successes as f64, trials: trials as f64 })
            }
            _ => Err("the successes are not from 0 to the number of trials"),
        })
    }
}

impl From<&Summary> for Successes {
    fn from(values: &Summary) -> Self {
        let (ones, n) = (values.sum(), values.n());
        // Of all values from 0 to 1 with this sum, only zeros and ones spread this far.
        let widest = ones * (n - ones) / n;
        let binary = [values.min(), values.max()].iter().all(|end| [0.0, 1.0].contains(end))
            && ones.fract() == 0.0
            && (values.sum_of_squares() - widest).abs() <= 1e-12 * widest;
        if binary || values.count() == 0 {
            (ones as u64, values.count()).into()
        } else {
            Self(Err("the values are not all 0 or 1"))
        }
    }
}

impl From<Summary> for Successes {
    fn from(values: Summary) -> Self {
        (&values).into()
    }
}

impl Share {
    fn value(self) -> f64 {
        self.successes / self.trials
    }

    fn variance(self) -> f64 {
        self.value() * ((self.trials - self.successes) / self.trials) / self.trials
    }

    /// Wilson's interval, `z` standard errors wide on each side.
    fn wilson(self, z: f64) -> (f64, f64) {
        let Self { successes, trials } = self;
        let margin = z * (self.variance() * trials * trials + z * z / 4.0).sqrt();
        let end = |margin| (successes + z * z / 2.0 + margin) / (trials + z * z);
        (
            if successes == 0.0 { 0.0 } else { end(-margin) },
            if successes == trials { 1.0 } else { end(margin) },
        )
    }
}

/// The share of successes, with Wilson's interval. NaN if there are no trials, more successes than
/// trials, or values other than 0 and 1.
pub fn proportion(successes: impl Into<Successes>) -> Estimate {
    const WHAT: &str = "proportion";
    let share = match successes.into().0 {
        Ok(share) => share,
        Err(problem) => return Estimate::undefined(WHAT, f64::NAN, problem),
    };
    let interval = move |tail| share.wilson(Normal.upper_quantile(tail));
    let mut estimate = Estimate::new(WHAT, share.value(), interval);
    estimate.std_error = share.variance().sqrt();
    estimate
}

/// The share of successes in `treatment` minus that in `control`, with Newcombe's hybrid score
/// interval and the pooled z test. `std_error` is the unpooled one. All is NaN where
/// [`proportion`] is; the test alone is NaN if every trial came out the same.
pub fn two_proportions(treatment: impl Into<Successes>, control: impl Into<Successes>) -> Estimate {
    const WHAT: &str = "difference of proportions (first minus second)";
    let (a, b) = match (treatment.into().0, control.into().0) {
        (Ok(a), Ok(b)) => (a, b),
        (Err(problem), _) | (_, Err(problem)) => {
            return Estimate::undefined(WHAT, f64::NAN, problem);
        }
    };
    let difference = a.value() - b.value();
    let mut estimate = Estimate::new(WHAT, difference, move |tail| {
        let z = Normal.upper_quantile(tail);
        let ((a_low, a_high), (b_low, b_high)) = (a.wilson(z), b.wilson(z));
        (
            difference - (a.value() - a_low).hypot(b_high - b.value()),
            difference + (a_high - a.value()).hypot(b.value() - b_low),
        )
    });
    let both = Share { successes: a.successes + b.successes, trials: a.trials + b.trials };
    let pooled_variance = both.variance() * (both.trials / a.trials + both.trials / b.trials);
    estimate.std_error = (a.variance() + b.variance()).sqrt();
    estimate.statistic = difference / pooled_variance.sqrt();
    estimate.p_value = 2.0 * Normal.sf(estimate.statistic.abs());
    estimate
}
