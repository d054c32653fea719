//! The spec's `grid`: every planned combination of a variant's parameters.

use std::collections::BTreeMap;

use dda_core::text::thousands;
use dda_core::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::event::{Params, Summary};
use crate::names::require_name;
use crate::yaml;

const MAX_CELLS: u64 = 10_000;

/// Each parameter's values, of which the first is the primary.
pub type Grid = BTreeMap<String, Vec<Value>>;

/// What a parameter's text means, after `--param` and in a grid: a number, a boolean or quoted text
/// if JSON spells it so, and otherwise itself.
pub fn parameter_value(text: &str) -> Value {
    match serde_json::from_str(text) {
        // An integer too long for 64 bits would be rounded.
        Ok(Value::Number(number)) if number.is_f64() && !text.contains(['.', 'e', 'E']) => {
            text.into()
        }
        Ok(value @ (Value::Number(_) | Value::Bool(_) | Value::String(_))) => value,
        _ => text.into(),
    }
}

/// The grids of a spec's `fields` with YAML's own types, as the first release locked them.
pub(crate) fn as_yaml_types_them(fields: &str) -> Option<BTreeMap<String, Grid>> {
    #[derive(Deserialize)]
    struct Fields {
        grid: BTreeMap<String, Grid>,
    }
    Some(yaml::parse_typed::<Fields>(fields, "").ok()?.grid)
}

/// `1` and `1.0` are one choice.
fn is_same(one: &Value, other: &Value) -> bool {
    one == other
        || ((one.is_f64() != other.is_f64())
            && one.as_f64().is_some_and(|one| Some(one) == other.as_f64()))
}

impl Summary {
    fn axes(&self, variant: &str) -> impl Iterator<Item = (&String, &Vec<Value>)> {
        self.grid.get(variant).into_iter().flatten()
    }

    /// The primary cell first. Without a grid it is the only one, and has no parameters.
    pub fn cells(&self, variant: &str) -> Vec<Params> {
        self.axes(variant).fold(vec![Params::new()], |cells, (name, values)| {
            let with = |cell: &Params, value: &Value| {
                cell.clone().into_iter().chain([(name.clone(), value.clone())]).collect()
            };
            cells.iter().flat_map(|cell| values.iter().map(|value| with(cell, value))).collect()
        })
    }

    /// The first value of each parameter.
    pub fn primary_cell(&self, variant: &str) -> Params {
        self.cell_with(variant, &Params::new())
    }

    /// `given` as the grid spells it, with the primary value of each parameter that it leaves out.
    pub fn cell_with(&self, variant: &str, given: &Params) -> Params {
        let planned = self.axes(variant).filter_map(|(name, values)| {
            let wanted = |value: &&Value| given.get(name).is_none_or(|given| is_same(given, value));
            Some((name.clone(), values.iter().find(wanted)?.clone()))
        });
        given.clone().into_iter().chain(planned).collect()
    }

    /// Whether `params` are exactly one of the planned combinations.
    pub fn has_cell(&self, variant: &str, params: &Params) -> bool {
        self.axes(variant).count() == params.len()
            && self
                .axes(variant)
                .all(|(name, values)| params.get(name).is_some_and(|value| values.contains(value)))
    }

    pub(crate) fn check_grid(&self) -> Result<()> {
        let wrong = |problem: String| {
            Err(Error::input(
                format!("in `grid`, {problem}"),
                "write it like `grid: {baseline: {trim: [0, 0.01], days: [7, 14]}}`",
            ))
        };
        let sizes = self.grid.values().map(|grid| {
            grid.values()
                .fold(1_u64, |cells, values| cells.saturating_mul(values.len().max(1) as u64))
        });
        if sizes.fold(0, u64::saturating_add) > MAX_CELLS {
            return Err(Error::input(
                format!("`grid` has over {} cells", thousands(MAX_CELLS)),
                "plan fewer values, or fewer parameters",
            ));
        }
        for (variant, grid) in &self.grid {
            if !self.variants.contains(variant) || grid.is_empty() {
                return wrong(format!("`{variant}` is not planned, or has no parameters"));
            }
            for (name, values) in grid {
                require_name("a parameter's name", name)?;
                let is_plain =
                    |value: &Value| value.is_number() || value.is_boolean() || value.is_string();
                if values.is_empty() || !values.iter().all(is_plain) {
                    return wrong(format!(
                        "`{name}` needs a list of numbers, texts, true or false"
                    ));
                }
                let mut numbered = values.iter().enumerate();
                if let Some((_, twice)) = numbered
                    .find(|(at, value)| values[..*at].iter().any(|earlier| is_same(earlier, value)))
                {
                    return wrong(format!("`{name}` lists {twice} twice"));
                }
            }
        }
        Ok(())
    }
}
