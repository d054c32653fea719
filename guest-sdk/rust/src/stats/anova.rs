//! One-way analysis of variance.

use std::fmt;

use super::Summary;
use super::distribution::FisherF;
use super::estimate::{Estimate, NOT_FINITE, Short, TOO_FEW};
use super::noncentral::noncentrality;
use super::special::beta_tails;

const WHAT: &str = "eta squared";

/// A one-way analysis of variance. What the data leave undefined is NaN.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Anova {
    pub f_statistic: f64,
    pub df_between: f64,
    pub df_within: f64,
    pub p_value: f64,
    /// Eta squared, the share of the variation that lies between groups. Its interval comes from
    /// the noncentral F distribution, and it carries the test's p-value.
    pub effect_size: Estimate,
    /// The pooled standard deviation within groups.
    pub residual_sd: f64,
    /// Each group's [`Summary::mean_estimate`], in the order given.
    pub means: Vec<Estimate>,
}

/// Tests whether all groups have one mean, assuming that they have one variance. Each group is a
/// [`Summary`] or its values. Empty groups count for nothing; two others are needed, and some
/// spread within one.
pub fn anova(groups: impl IntoIterator<Item: Into<Summary>>) -> Anova {
    let mut groups: Vec<Summary> = groups.into_iter().map(Into::into).collect();
    let means = groups.iter().map(Summary::mean_estimate).collect();
    groups.retain(|group| group.count() > 0);
    let mut all = Summary::default();
    groups.iter().for_each(|group| all.merge(group));

    let gap = |group: &Summary| (group.wide_mean() - all.wide_mean()).value();
    let between = Summary::of(groups.iter().map(|group| group.n() * gap(group) * gap(group))).sum();
    let within = Summary::of(groups.iter().map(Summary::sum_of_squares)).sum();
    let n = all.n();
    let (df_between, df_within) = ((groups.len() as f64 - 1.0).max(0.0), n - groups.len() as f64);

    let share = between / (between + within);
    let mut effect_size = if df_between == 0.0 || df_within == 0.0 {
        Estimate::undefined(WHAT, f64::NAN, TOO_FEW)
    } else if !(between + within).is_finite() {
        Estimate::undefined(WHAT, f64::NAN, NOT_FINITE)
    } else if within == 0.0 {
        Estimate::undefined(WHAT, share, "the values do not vary within groups")
    } else {
        Estimate::new(WHAT, share, move |tail| {
            let odds = between / within;
            let central = |j| beta_tails(df_between / 2.0 + j, df_within / 2.0, odds);
            let (low, high) = noncentrality(tail, odds * df_within, central);
            (low / (low + n), high / (high + n))
        })
    };
    if effect_size.problem.is_none() {
        effect_size.statistic = (between / df_between) / (within / df_within);
        effect_size.p_value = FisherF::new(df_between, df_within).sf(effect_size.statistic);
    }
    let (f_statistic, p_value) = (effect_size.statistic, effect_size.p_value);
    let residual_sd = (within / df_within).sqrt();
    Anova { f_statistic, df_between, df_within, p_value, effect_size, residual_sd, means }
}

impl fmt::Display for Anova {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (between, within) = (self.df_between, self.df_within);
        write!(f, "F({between}, {within}) = {}; {}", Short(self.f_statistic), self.effect_size)?;
        (1..).zip(&self.means).try_for_each(|(group, mean)| write!(f, "\n  group {group} {mean}"))
    }
}
