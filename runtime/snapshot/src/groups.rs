//! The second pass over a source: its values, in groups of rows. Where a group ends depends on the
//! values alone, so a table has the same chunks however its file was saved.

use std::collections::HashMap;

use dda_core::{Error, Result};
use dda_guest::storage::MAX_ROWS;

use crate::convert::Converter;
use crate::names::distinct_names;
use crate::parallel::in_order;
use crate::read::{Cells, Sheet, TypedFile};
use crate::values::Values;
use crate::{Input, Key, Progress, Schema, partition};

/// These bound the memory that a group takes, here and in a guest.
const MAX_CELLS: usize = 2 << 20;
const MAX_TEXT_BYTES: usize = 16 << 20;
const MIN_ROWS: usize = 256;

/// A group's number, and its values by column.
type Group = (usize, Vec<Values>);

struct Grouper {
    pending: Vec<Values>,
    rows_a_group: usize,
    sizes: Vec<u32>,
}

impl Grouper {
    fn add(&mut self, batch: Vec<Values>) -> Vec<Group> {
        self.pending.iter_mut().zip(&batch).for_each(|(pending, more)| pending.append(more));
        std::iter::from_fn(|| self.full().map(|rows| self.take(rows))).collect()
    }

    fn rows(&self) -> usize {
        self.pending.first().map_or(0, Values::rows)
    }

    /// The rows of the next group, once they are all here.
    fn full(&self) -> Option<usize> {
        let rows = self.rows().min(self.rows_a_group);
        let too_much = |rows: &usize| {
            self.pending.iter().map(|values| values.text_bytes(*rows)).sum::<usize>()
                > MAX_TEXT_BYTES
        };
        if too_much(&rows) {
            (1..=rows).find(too_much)
        } else {
            (rows == self.rows_a_group).then_some(rows)
        }
    }

    fn take(&mut self, rows: usize) -> Group {
        self.sizes.push(rows as u32);
        (
            self.sizes.len() - 1,
            self.pending.iter_mut().map(|values| values.take_first(rows)).collect(),
        )
    }
}

/// Hands each group to `each`, on any core and in any order, and returns their sizes.
pub fn read_groups(
    files: &[Input],
    schema: &Schema,
    key: Option<&Key>,
    progress: &dyn Progress,
    each: impl Fn(Group) -> Result<()> + Sync,
) -> Result<Vec<u32>> {
    // Every column of a typed file may have been left out.
    if schema.columns.is_empty() {
        let rows = u32::try_from(schema.rows).map_err(|_| changed())?;
        return Ok((0..rows)
            .step_by(MAX_ROWS)
            .map(|first| (rows - first).min(MAX_ROWS as u32))
            .collect());
    }
    let sizes = scan_groups(files, schema, key, progress, each)?;
    if sizes.iter().map(|&rows| u64::from(rows)).sum::<u64>() != schema.rows {
        return Err(changed());
    }
    Ok(sizes)
}

/// The same for at least one column, however many rows the files have.
pub fn scan_groups(
    files: &[Input],
    schema: &Schema,
    key: Option<&Key>,
    progress: &dyn Progress,
    each: impl Fn(Group) -> Result<()> + Sync,
) -> Result<Vec<u32>> {
    let source = &schema.options;
    let converters: Vec<_> =
        schema.columns.iter().map(|column| Converter { column, source, key }).collect();
    let mut grouper = Grouper {
        pending: schema.columns.iter().map(|column| Values::new(column.kind)).collect(),
        rows_a_group: (MAX_CELLS / converters.len().next_power_of_two()).clamp(MIN_ROWS, MAX_ROWS),
        sizes: Vec::new(),
    };
    let each_of = |groups: Vec<Group>| groups.into_iter().try_for_each(&each);
    for (file, part) in files.iter().zip(&schema.parts) {
        let fold = |batch| Ok(grouper.add(batch));
        let sheet = match schema.format.cells()? {
            Cells::Text(cells) => Sheet::new(file, schema, cells, part.clone()),
            Cells::Typed(open) => {
                open(file, source, schema.rules())
                    .and_then(|typed| {
                        read_typed((file, &*typed), &converters, progress, fold, each_of)
                    })
                    .map_err(|error| error.within(&file.name))?;
                continue;
            }
        };
        let fields = schema.fields_of(part);
        let convert = |block| {
            let (records, _) = sheet.data(block, &fields)?;
            let own = records.headers.as_deref().map(distinct_names).transpose()?;
            let places: HashMap<_, _> = own.as_ref().unwrap_or(&fields).iter().zip(0..).collect();
            let column = |converter: &Converter| match places.get(&converter.column.name) {
                _ if converter.column.partition => converter.repeated(
                    &partition::value(&file.name, converter.column),
                    records.rows().len(),
                ),
                Some(&index) => {
                    converter.convert(records.rows().map(|row| (row.cell(index), row.line)))
                }
                None => converter.repeated("", records.rows().len()),
            };
            converters.iter().map(column).collect()
        };
        in_order(|emit| sheet.blocks(progress, emit), convert, fold, each_of)
            .map_err(|error| error.within(sheet.place()))?;
    }
    if grouper.rows() > 0 {
        each(grouper.take(grouper.rows()))?;
    }
    Ok(grouper.sizes)
}

fn changed() -> Error {
    Error::input(
        "its files no longer have the rows and columns that were found in them",
        "let the program that writes them finish, then run the command again",
    )
}

fn read_typed(
    (file, typed): (&Input, &dyn TypedFile),
    converters: &[Converter],
    progress: &dyn Progress,
    fold: impl FnMut(Vec<Values>) -> Result<Vec<Group>> + Send,
    then: impl Fn(Vec<Group>) -> Result<()> + Sync,
) -> Result<()> {
    let own_of = |converter: &Converter| {
        typed.columns().iter().find(|own| own.name == converter.column.name).cloned()
    };
    let stored = converters.iter().filter(|converter| !converter.column.partition);
    let wanted: Vec<_> = stored.map(own_of).collect::<Option<_>>().ok_or_else(changed)?;
    let mut rows_read = 0;
    let bytes_at = |rows: u64| {
        (u128::from(file.size()) * u128::from(rows) / u128::from(typed.rows().max(1))) as u64
    };
    let produce = |emit: &mut dyn FnMut(_) -> bool| {
        typed.batches(&wanted, &mut |rows, batch| {
            let before = rows_read;
            rows_read += rows as u64;
            progress.advance(bytes_at(rows_read) - bytes_at(before));
            emit((before + 1, rows, batch))
        })
    };
    let retype = |(first_row, rows, batch): (u64, usize, Vec<(Values, _)>)| {
        let mut stored = batch.into_iter().zip(&wanted);
        let columns = converters.iter().map(|converter| {
            let Converter { column, source, .. } = converter;
            if column.partition {
                return converter.repeated(&partition::value(&file.name, column), rows);
            }
            let ((values, _), own) = stored.next().ok_or_else(changed)?;
            if column.kind == own.kind && !column.pii && source.null_values.is_none() {
                return Ok(values);
            }
            values.as_cells((own.kind, first_row), |cells| converter.convert(cells))
        });
        columns.collect()
    };
    in_order(produce, retype, fold, then)
}
