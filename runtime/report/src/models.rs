//! The fitted models among a run's figures: `m.TERM` with `m.TERM_std_error`, and `m_n`.

use crate::facts::Run;

pub const ERROR: &str = "_std_error";

pub fn models_in(run: &Run) -> Vec<&str> {
    let counted = run.figures.keys().filter_map(|name| name.strip_suffix("_n"));
    counted.filter(|model| terms_of(run, model).next().is_some()).collect()
}

pub fn terms_of<'a>(run: &'a Run, model: &str) -> impl Iterator<Item = &'a str> {
    let estimates = run.figures.keys().filter_map(|name| name.strip_suffix(ERROR));
    let estimates = estimates.filter(|name| run.figures.contains_key(*name));
    estimates.filter_map(move |name| name.strip_prefix(model)?.strip_prefix('.'))
}
