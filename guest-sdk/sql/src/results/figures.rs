//! The columns of a last statement that gave one row.

use std::collections::BTreeSet;

use dda_guest::{Figure, figure};

use super::Written;
use crate::failure::{Result, fail};
use crate::types::Type;

const MAX_BYTES: usize = 200;

/// An integer, a decimal or a boolean, whose text is JSON already and has every digit.
struct Exact<'a>(&'a str);

impl Figure for Exact<'_> {
    fn to_json(&self) -> String {
        self.0.into()
    }
}

pub fn record_figures(result: &Written) -> Result<()> {
    let figures = || result.names.iter().zip(&result.types).zip(result.head.iter().flatten());
    let or_copy =
        if result.holds_rows { ", or write the row with COPY (query) TO 'name.csv'" } else { "" };
    let mut names = BTreeSet::new();
    for ((name, _), text) in figures() {
        if name.len() > MAX_BYTES {
            return fail!(
                "a figure's name has at most {MAX_BYTES} bytes; name `{name:.40}…` with AS"
            );
        }
        if !names.insert(name) {
            return fail!(
                "two figures are called `{name}`; give each its own name with AS{or_copy}"
            );
        }
        if text.as_ref().is_some_and(|text| text.len() > MAX_BYTES) {
            return fail!(
                "the figure `{name}` has more than {MAX_BYTES} bytes; shorten it, or write it \
                 with COPY (query) TO 'name.csv'"
            );
        }
    }
    for ((name, kind), text) in figures() {
        match text.as_deref() {
            Some(text) if kind.is_float() => {
                let value = text.parse::<f64>().ok().filter(|value| value.is_finite());
                if value.is_none() {
                    println!("The figure `{name}` is {text}, which is recorded as null.");
                }
                figure(name, value);
            }
            Some(text) if kind.is_number() || kind == &Type::Boolean => {
                figure(name, Exact(text));
            }
            text => figure(name, text),
        }
    }
    Ok(())
}
