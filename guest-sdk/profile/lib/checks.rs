//! The spec's `expect` against a table. A finding gives counts and aggregates, never a row.

use std::cmp::Ordering;
use std::hash::{DefaultHasher, Hash, Hasher};

use dda_guest::json::Json;
use dda_guest::storage::{Column, Type};
use dda_guest::{Decimal, Table, Timestamp, Value, col};

use crate::column::Profile;

/// A larger table is checked for repeats in several passes, each on a share of its values.
const VALUES_IN_MEMORY: u64 = 32 << 20;

pub fn unmet(table: &Table, profiles: &[Profile], expected: &Json) -> Vec<String> {
    let mut findings = Vec::new();
    if let Some(rows) =
        expected.get("rows").and_then(Json::parsed::<u64>).filter(|&rows| rows != table.count())
    {
        findings.push(format!("it has {} rows, and not {rows}", table.count()));
    }
    let Some(Json::Object(columns)) = expected.get("columns") else { return findings };
    for (name, expected) in columns {
        let (Some(profile), Json::Object(keys)) =
            (profiles.iter().find(|profile| profile.column.name == *name), expected)
        else {
            findings.push(format!("it has no column `{name}`"));
            continue;
        };
        let failed = keys.iter().filter_map(|(key, value)| check(table, profile, key, value).err());
        findings.extend(failed.map(|finding| format!("`{name}` {finding}")));
    }
    findings
}

fn check(table: &Table, profile: &Profile, key: &str, expected: &Json) -> Result<(), String> {
    let Column { name, kind, .. } = profile.column;
    let text = expected.as_str().unwrap_or_default();
    let value = |text: &str| {
        let ordered = *kind != Type::Text || key == "levels";
        let value = Value::parse(text, *kind).filter(|_| ordered);
        value.ok_or_else(|| format!("is of type {kind}, so `{key}: {text}` does not apply to it"))
    };
    let require = |holds: bool, finding: String| if holds { Ok(()) } else { Err(finding) };
    match key {
        // Whole numbers are floats and decimals too, whether or not this export happens to hold a fraction.
        "type" => require(
            kind.to_string() == text
                || *kind == Type::Integer && matches!(text, "float" | "decimal"),
            format!("is of type {kind}, and not {text}"),
        ),
        "min" => require(
            profile.min.compare(&value(text)?) != Some(Ordering::Less),
            format!("goes down to {}, below {text}", profile.min),
        ),
        "max" => require(
            profile.max.compare(&value(text)?) != Some(Ordering::Greater),
            format!("goes up to {}, above {text}", profile.max),
        ),
        "nulls" => require(
            text == "true" || profile.nulls == 0,
            format!("is null in {} of its rows", profile.nulls),
        ),
        "count" => require(
            text == profile.count.to_string(),
            format!("has {} values, and not {text}", profile.count),
        ),
        "sum" => {
            let total: Decimal =
                text.parse().map_err(|hint| format!("has `sum: {text}`, and {hint}"))?;
            let agrees = match profile.sum() {
                // To as many decimals as the total is given with.
                Value::Float(sum) => {
                    (sum - total.to_f64()).abs() <= 0.5 / 10_f64.powi(total.scale().into())
                }
                sum => sum == Value::Decimal(total),
            };
            require(agrees, format!("adds up to {}, and not {text}", profile.sum()))
        }
        "levels" => {
            let levels = expected.items().unwrap_or_default().iter().filter_map(Json::as_str);
            let levels = levels.map(value).collect::<Result<Vec<_>, _>>()?;
            let strays = table.drop_nulls([name]).filter(!col(name).is_in(levels)).count();
            require(strays == 0, format!("is outside its levels in {strays} of its rows"))
        }
        "unique" if text == "true" => {
            let repeats = repeats(table, profile);
            require(repeats == 0, format!("repeats a value in {repeats} of its rows"))
        }
        _ => Ok(()),
    }
}

fn repeats(table: &Table, profile: &Profile) -> usize {
    let Column { name, kind, .. } = profile.column;
    let passes = profile.count.div_ceil(VALUES_IN_MEMORY);
    let pass = |number| {
        let mut keys = Vec::new();
        for [cells] in table.drop_nulls([name]).chunks([name]) {
            let key = |row| match kind {
                Type::Text => [0, 1]
                    .into_iter()
                    .fold(0, |key, half| key << 64 | i128::from(hash((half, cells.text(row))))),
                Type::Float | Type::Boolean => (cells.get::<f64>(row) + 0.0).to_bits().into(),
                Type::Date | Type::Timestamp { .. } => cells.get::<Timestamp>(row).0.into(),
                _ => cells.get::<Decimal>(row).units(),
            };
            keys.extend(
                (0..cells.rows())
                    .map(key)
                    .filter(|key| passes == 1 || hash(key) % passes == number),
            );
        }
        keys.sort_unstable();
        keys.windows(2).filter(|pair| pair[0] == pair[1]).count()
    };
    (0..passes).map(pass).sum()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
