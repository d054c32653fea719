//! The spec's `rules`: what is to be done for each answer, written down before there is one.

use std::fmt;

use dda_core::{Error, Result};
use serde::Deserialize;

use crate::condition::Condition;

/// One entry of `rules`. The first that applies decides.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// `None` for "otherwise".
    pub when: Option<Condition>,
    /// What is to be done, in words.
    pub then: String,
}

impl Rule {
    /// The names in its condition.
    pub fn figures(&self) -> impl Iterator<Item = &str> {
        self.when.iter().flat_map(Condition::figures)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.when {
            Some(when) => write!(f, "if {when}: {}", self.then),
            None => write!(f, "otherwise: {}", self.then),
        }
    }
}

/// Refuses an "otherwise" before the end, an empty `then`, and a variant that is not `planned`.
pub fn check(rules: &[Rule], planned: &[String]) -> Result<()> {
    let wrong = |problem: String| {
        Err(Error::input(
            format!("in `rules`, {problem}"),
            "write them like `rules: [{when: baseline.lift_ci_low > 0, then: Ship it}, {then: Keep the old one}]`",
        ))
    };
    if rules.iter().rev().skip(1).any(|rule| rule.when.is_none()) {
        return wrong("only the last may have no `when`".into());
    }
    if rules.iter().any(|rule| rule.then.trim().is_empty()) {
        return wrong("a `then` is empty".into());
    }
    let mut variants = rules.iter().flat_map(Rule::figures).filter_map(|name| name.split_once('.'));
    match variants.find(|(variant, _)| !planned.iter().any(|id| id == variant)) {
        Some((variant, _)) => wrong(format!("`{variant}` is not a planned variant")),
        None => Ok(()),
    }
}
