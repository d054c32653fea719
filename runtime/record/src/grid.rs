//! The spec's `grid`: every planned combination of a variant's parameters.

use std::collections::{BTreeMap, HashSet};

use dda_core::text::thousands;
use dda_core::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::event::{Params, Summary};
use crate::names::require_name;
use crate::state::Lock;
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

/// The first value that [`is_same`] as an earlier one.
fn repeated(values: &[Value]) -> Option<&Value> {
    let (mut spelt, mut numbers) = (HashSet::new(), HashSet::new());
    values.iter().find(|value| {
        // Adding zero takes the sign off a negative zero.
        let number = value.as_f64().map(|number| (number + 0.0).to_bits());
        numbers.extend(number.map(|number| (number, value.is_f64())));
        !spelt.insert(*value) || number.is_some_and(|it| numbers.contains(&(it, !value.is_f64())))
    })
}

/// For each variant and parameter, the planned values.
pub(crate) type Choices = BTreeMap<String, BTreeMap<String, HashSet<Value>>>;

impl Lock {
    /// Whether `params` are exactly one of the planned combinations.
    pub fn has_cell(&self, variant: &str, params: &Params) -> bool {
        let choices = self.choices.get_or_init(|| {
            let mut choices = Choices::new();
            for (variant, grid) in &self.event.summary.grid {
                let axes =
                    grid.clone().into_iter().map(|(name, all)| (name, HashSet::from_iter(all)));
                choices.insert(variant.clone(), axes.collect());
            }
            choices
        });
        let Some(axes) = choices.get(variant) else { return params.is_empty() };
        axes.len() == params.len()
            && axes
                .iter()
                .all(|(name, values)| params.get(name).is_some_and(|it| values.contains(it)))
    }
}

impl Summary {
    pub(crate) fn axes(&self, variant: &str) -> impl Iterator<Item = (&String, &Vec<Value>)> {
        self.grid.get(variant).into_iter().flatten()
    }

    /// The primary cell first. Without a grid it is the only one, and has no parameters.
    pub fn cells(&self, variant: &str) -> Vec<Params> {
        let count = self.axes(variant).map(|(_, values)| values.len()).product();
        (0..count).map(|place| self.cell_at(variant, place)).collect()
    }

    /// The cell at that place among [`Summary::cells`]. The last parameter changes fastest.
    pub(crate) fn cell_at(&self, variant: &str, mut place: usize) -> Params {
        let mut cell = Params::new();
        for (name, values) in self.grid.get(variant).into_iter().flatten().rev() {
            cell.insert(name.clone(), values[place % values.len()].clone());
            place /= values.len();
        }
        cell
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
                if let Some(twice) = repeated(values) {
                    return wrong(format!("`{name}` lists {twice} twice"));
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_repeated_if_it_is_the_same_choice() {
        let texts =
            "0 0.0 -0.0 1 1.0 \"1\" true -1 9007199254740992 9007199254740993 9007199254740992.0";
        let values = Vec::from_iter(texts.split(' ').map(parameter_value));
        for (one, other) in values.iter().flat_map(|one| values.iter().map(move |it| (one, it))) {
            let list = [one.clone(), "between".into(), other.clone()];
            assert_eq!(repeated(&list).is_some(), is_same(one, other), "{one}, {other}");
        }
    }
}
