//! The schema of Parquet files. Only columns that their own types leave in doubt are read for it.

use dda_core::{Error, Result};
use indexmap::IndexMap;

use super::evidence::{Evidence, Hints};
use super::require_same_columns;
use super::verdict::{Judge, MarkRules};
use crate::read::parquet::{Leaf, Loss, ParquetFile};
use crate::schema::{Column, Part, Schema, Type, Unit};
use crate::{Input, Progress, Source};

struct Found {
    leaf: Leaf,
    loss: Loss,
    seen: Evidence,
}

/// The config has a say in its type.
fn is_retyped(leaf: &Leaf, source: &Source) -> bool {
    source.declared(&leaf.name).is_some()
        || leaf.kind() == Type::Text && source.date_format(&leaf.name).is_some()
}

pub fn describe(files: &[Input], schema: &mut Schema, progress: &dyn Progress) -> Result<()> {
    let (source, rules) = (&schema.options, schema.rules());
    let mut table = IndexMap::<String, Found>::new();
    for (number, file) in files.iter().enumerate() {
        let parquet = ParquetFile::open(file, rules).map_err(|error| error.within(&file.name))?;
        if number == 0 {
            schema.notes.clone_from(&parquet.left_out);
            let found = |leaf: &Leaf| Found {
                leaf: leaf.clone(),
                loss: Loss::default(),
                seen: Evidence::default(),
            };
            table = parquet.leaves.iter().map(|leaf| (leaf.name.clone(), found(leaf))).collect();
        }
        let names = parquet.leaves.iter().map(|leaf| leaf.name.as_str()).collect();
        require_same_columns(
            (&files[0], table.keys().map(String::as_str).collect()),
            (file, names),
        )?;
        let lacks_unit = |leaf: &&Leaf| table[&leaf.name].leaf.is_duration() != leaf.is_duration();
        if let Some(Leaf { name, .. }) = parquet.leaves.iter().find(lacks_unit) {
            return Err(Error::input(
                format!(
                    "the column `{name}` is a duration in only one of {} and {}",
                    files[0].name, file.name
                ),
                "save it as a duration in both, or make each file a source of its own",
            ));
        }
        let differs = |leaf: &&Leaf| table[&leaf.name].leaf.kind() != leaf.kind();
        if let Some(leaf) =
            parquet.leaves.iter().filter(differs).find(|leaf| source.declared(&leaf.name).is_none())
        {
            return Err(Error::input(
                format!(
                    "the column `{}` has one type in {}, and another in {}",
                    leaf.name, files[0].name, file.name
                ),
                "give it one in `types`",
            ));
        }
        scan(&parquet, number, source, &mut table).map_err(|error| error.within(&file.name))?;
        schema.rows = schema.rows.saturating_add(parquet.rows());
        schema.parts.push(Part::default());
        progress.advance(file.size());
    }

    let place = |(number, row): (usize, u64)| format!("row {row} of {}", files[number].name);
    let judge = Judge { source, marks: MarkRules::of(rules, source, &[], &[]), place: &place };
    for (name, Found { leaf, loss, seen }) in &table {
        let mut column =
            Column { pii: source.is_pii(name), ..Column::new(name, &leaf.header, leaf.kind()) };
        if loss.not_text {
            schema.notes.push(format!("`{name}` holds bytes that are not text, and is left out"));
            continue;
        } else if loss.has_months {
            schema
                .notes
                .push(format!("`{name}` counts months, which have no one length, and is left out"));
            continue;
        } else if column.pii {
            column.kind = Type::Text;
        } else if is_retyped(leaf, source) {
            schema.notes.extend(judge.judge(&mut column, seen)?);
        } else if leaf.is_unsigned() && !loss.beyond_integer {
            column.kind = Type::Integer;
        }
        column.unit = leaf.is_duration().then_some(Unit::Seconds);
        schema.notes.extend(
            loss.below_microseconds.then(|| format!("`{name}` has its times cut to microseconds")),
        );
        schema.columns.push(column);
    }
    Ok(())
}

fn scan(
    parquet: &ParquetFile,
    file: usize,
    source: &Source,
    table: &mut IndexMap<String, Found>,
) -> Result<()> {
    let leaves =
        parquet.leaves.iter().filter(|leaf| leaf.is_doubtful() || is_retyped(leaf, source));
    let leaves: Vec<_> = leaves.cloned().collect();
    if leaves.is_empty() {
        return Ok(());
    }
    let mut first_row = 1;
    parquet.batches(&leaves, &mut |rows, batch| {
        for (leaf, (values, loss)) in leaves.iter().zip(batch) {
            let found = &mut table[&leaf.name];
            found.loss.below_microseconds |= loss.below_microseconds;
            found.loss.not_text |= loss.not_text;
            found.loss.has_months |= loss.has_months;
            found.loss.beyond_integer |= loss.beyond_integer;
            if is_retyped(leaf, source) {
                let hints = Hints {
                    source,
                    date_format: source.date_format(&leaf.name),
                    has_strings: false,
                };
                values.as_cells((leaf.kind(), first_row), |cells| {
                    cells.for_each(|(cell, row)| found.seen.add(cell, (file, row), hints));
                });
            }
        }
        first_row += rows as u64;
        true
    })
}
