//! The labels of a category, which a plan may name before any look.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use dda_core::{Error, Result};

use crate::groups::read_groups;
use crate::names::{column_name, is_address};
use crate::{Input, Progress, Schema, Type};

const MAX_LEVELS: usize = 50;
const MAX_LEVEL_BYTES: usize = 200;
/// A number, or one of many texts, may be a person's pay or name unless this many rows share it.
const LEAST_SHARED: usize = 5;
const FEW_LEVELS: usize = 10;

/// What may be shown of a category.
#[derive(Debug)]
pub struct Levels {
    /// Sorted, and without their counts.
    pub labels: Vec<String>,
    /// How many more there are. Each stands in so few rows that it is their value.
    pub withheld: usize,
}

/// The labels of the column `name`.
///
/// # Errors
/// If the column holds personal data or measurements, or its labels tell its rows apart.
pub fn levels(
    files: &[Input],
    schema: &Schema,
    name: &str,
    progress: &dyn Progress,
) -> Result<Levels> {
    let Some(column) = schema.columns.iter().find(|column| column.name == column_name(name)) else {
        let names: Vec<_> = schema.columns.iter().map(|column| column.name.as_str()).collect();
        return Err(Error::input(
            format!("there is no column `{name}`"),
            format!("name one of: {}", names.join(", ")),
        ));
    };
    let no_category = |why: &str| {
        Error::refused(
            format!("`{}` {why}, so listing its values would be a look at the data", column.name),
            "once the question is locked, `dda profile` describes every column",
        )
    };
    if column.pii {
        return Err(Error::refused(
            format!("`{}` is among the `pii_columns`, whose values are never shown", column.name),
            "use its pseudonyms in a variant",
        ));
    }
    if !matches!(column.kind, Type::Text | Type::Boolean | Type::Integer) {
        return Err(no_category(&format!("is of type {}", column.kind.name())));
    }
    let alone = schema.of_columns(vec![column.clone()]);
    let counts = Mutex::new(BTreeMap::<String, usize>::new());
    progress.begin(files.iter().map(Input::size).sum());
    read_groups(files, &alone, None, progress, |(_, columns)| {
        let mut counts = counts.lock().unwrap_or_else(PoisonError::into_inner);
        for row in (0..columns[0].rows()).filter(|&row| columns[0].valid[row]) {
            let label = columns[0].spelled(row, column.kind);
            let is_long = label.len() > MAX_LEVEL_BYTES;
            *counts.entry(label).or_default() += 1;
            if is_long || counts.len() > MAX_LEVELS {
                return Err(no_category(&format!(
                    "has over {MAX_LEVELS} labels, or one of over {MAX_LEVEL_BYTES} bytes"
                )));
            }
        }
        Ok(())
    })?;
    let counts = counts.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (all, filled) = (counts.len(), counts.values().sum::<usize>());
    if counts.keys().any(|label| is_address(label)) {
        return Err(no_category("holds e-mail addresses"));
    }
    if all > 0 && all == filled || all * 2 > filled.max(4) {
        return Err(no_category("holds values that hardly repeat"));
    }
    let least = match (all, column.kind) {
        // One of two labels is a class, however rare.
        (2, _) => 1,
        (..=FEW_LEVELS, Type::Text | Type::Boolean) => 2,
        _ => LEAST_SHARED,
    };
    let shown = counts.into_iter().filter(|(_, rows)| *rows >= least);
    let mut labels: Vec<_> = shown.map(|(label, _)| label).collect();
    if column.kind == Type::Integer {
        labels.sort_by_key(|label| label.parse::<i64>().ok());
    }
    Ok(Levels { withheld: all - labels.len(), labels })
}
