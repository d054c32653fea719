//! Names are planned in lower case, and get their spelling back in a result.

use std::collections::{BTreeMap, BTreeSet};

use crate::aggregates::ESTIMATE_FIELDS;

/// Other names of functions, each with the name under which the function is registered.
pub const SYNONYMS: &[(&str, &str)] = &[
    ("argmax", "arg_max"),
    ("argmin", "arg_min"),
    ("ceiling", "ceil"),
    ("char_length", "character_length"),
    ("countif", "count_if"),
    ("datediff", "date_diff"),
    ("datepart", "date_part"),
    ("datesub", "date_sub"),
    ("datetrunc", "date_trunc"),
    ("dayofmonth", "day"),
    ("first", "first_value"),
    ("group_concat", "string_agg"),
    ("ifnull", "coalesce"),
    ("instr", "strpos"),
    ("last", "last_value"),
    ("len", "character_length"),
    ("length", "character_length"),
    ("max_by", "arg_max"),
    ("mean", "avg"),
    ("min_by", "arg_min"),
    ("mod", "%"),
    ("pow", "power"),
    ("quantile", "quantile_disc"),
    ("regexp_matches", "regexp_like"),
    ("stddev", "stddev_samp"),
    ("variance", "var_samp"),
    ("weekday", "dayofweek"),
    ("weekofyear", "week"),
];

#[derive(Clone, Debug, Default)]
pub struct Spellings(BTreeMap<String, String>);

impl Spellings {
    /// Remembers how an alias is written, and returns it in lower case.
    pub fn note(&mut self, alias: &str) -> String {
        let lower = alias.to_lowercase();
        self.0.insert(lower.clone(), alias.into());
        lower
    }

    pub fn of(&self, name: &str) -> String {
        // The planner calls the field `b` of a struct `a[b]`.
        let field = name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
        let field = field.map(|(_, field)| field).filter(|field| ESTIMATE_FIELDS.contains(field));
        self.0.get(name).map(String::as_str).or(field).unwrap_or(name).into()
    }
}

/// Adds `_1`, `_2` and so on to each name that came before, in any case.
pub fn distinct(mut names: Vec<String>) -> Vec<String> {
    let mut taken: BTreeSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
    let mut seen = BTreeSet::new();
    for name in names.iter_mut().filter(|name| !seen.insert(name.to_lowercase())) {
        let mut numbered = (1_u32..).map(|number| format!("{name}_{number}"));
        if let Some(free) = numbered.find(|numbered| taken.insert(numbered.to_lowercase())) {
            *name = free;
        }
    }
    names
}
