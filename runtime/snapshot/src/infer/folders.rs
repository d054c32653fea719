//! The columns that `key=value` folders give a table.

use std::slice;

use dda_core::{Error, Result};
use indexmap::IndexMap;

use super::evidence::{Evidence, Hints};
use super::marks::Marks;
use super::verdict::{Judge, MarkRules};
use crate::cell::{Cell, Origin};
use crate::convert::Converter;
use crate::groups::scan_groups;
use crate::names::column_name;
use crate::schema::{Column, Schema, Type};
use crate::{Input, partition};

const REMEDY: &str =
    "rename the folder; or set `partitions: false`, which takes no columns from folders";

/// Adds those that the files do not hold themselves, and returns the evidence on each.
pub fn add_columns(files: &[Input], schema: &mut Schema) -> Result<Vec<Evidence>> {
    let mut keys = IndexMap::<String, String>::new();
    for file in files {
        let mut own = IndexMap::new();
        for (key, value) in partition::folders(&file.name) {
            let name = column_name(&key);
            if own.insert(name.clone(), value.clone()).is_some_and(|other| other != value) {
                let cause = format!("the folders of {} give `{name}` two values", file.name);
                return Err(Error::input(cause, REMEDY));
            }
            keys.entry(name).or_insert(key);
        }
    }

    let mut evidence = Vec::new();
    for (name, key) in &keys {
        let source = &schema.options;
        if source.is_pii(name) {
            return Err(Error::input(
                format!(
                    "`{name}` is among the `pii_columns`, and its values are in the names of folders, which are committed"
                ),
                "save the table without partitioning it by that column",
            ));
        }
        if let Some(column) = schema.columns.iter().find(|column| column.name == *name) {
            require_agreement(files, schema, column)?;
            continue;
        }
        let mut column = Column { partition: true, ..Column::new(name, key, Type::Text) };
        let (date_format, rules) = (source.date_format(name), schema.rules());
        let hints = Hints { source, date_format, has_strings: true, rules };
        let mut seen = Evidence::default();
        for (number, file) in files.iter().enumerate() {
            let text = &partition::value(&file.name, &column);
            seen.add(Cell { text, origin: Origin::Written }, (number, 1), hints);
        }
        let place = |(number, _): (usize, u64)| format!("the folders of {}", files[number].name);
        let marks = MarkRules::Current(Marks::default());
        let notes = Judge { source, marks, place: &place }.judge(&mut column, &seen)?;
        schema.notes.push(format!(
            "`{name}` comes from the names of the folders; `partitions: false` leaves it out"
        ));
        schema.notes.extend(notes);
        schema.columns.push(column);
        evidence.push(seen);
    }
    Ok(evidence)
}

/// Some writers keep the column in the files too. Readers differ on which of the two counts.
fn require_agreement(files: &[Input], schema: &Schema, column: &Column) -> Result<()> {
    let mut alone = schema.of_columns(vec![column.clone()]);
    let converter = Converter { column, source: &schema.options, key: None };
    for (file, part) in files.iter().zip(std::mem::take(&mut alone.parts)) {
        if !partition::folders(&file.name).any(|(key, _)| column_name(&key) == column.name) {
            continue;
        }
        let clash = || {
            let cause =
                format!("{} has other values in `{}` than its folder", file.name, column.name);
            Error::input(cause, REMEDY)
        };
        let text = partition::value(&file.name, column);
        alone.parts = vec![part];
        scan_groups(slice::from_ref(file), &alone, None, &(), |(_, columns)| {
            let folder = converter.repeated(&text, columns[0].rows()).ok();
            if folder.as_ref() == Some(&columns[0]) { Ok(()) } else { Err(clash()) }
        })?;
    }
    Ok(())
}
