//! The schema of files with typed columns. Only those that their types leave in doubt are read.

use std::sync::Arc;

use dda_core::{Error, Result};
use indexmap::IndexMap;

use super::evidence::{Evidence, Hints};
use super::require_same_columns;
use super::verdict::{Judge, MarkRules};
use crate::names::column_name;
use crate::read::{Loss, OpenTyped, TypedColumn, TypedFile};
use crate::schema::{Column, Part, Schema, Type, Unit};
use crate::{Input, Progress, Rules, Source};

struct Found {
    own: TypedColumn,
    loss: Loss,
    seen: Evidence,
}

/// The config has a say in its type.
fn is_retyped(own: &TypedColumn, source: &Source) -> bool {
    source.declared(&own.name).is_some()
        || own.kind == Type::Text && source.date_format(&own.name).is_some()
}

pub fn describe(
    files: &[Input],
    schema: &mut Schema,
    open: OpenTyped,
    progress: &dyn Progress,
) -> Result<()> {
    let (source, rules) = (&schema.options, schema.rules());
    let mut table = IndexMap::<String, Found>::new();
    for (number, file) in files.iter().enumerate() {
        let typed = open(file, source, rules).map_err(|error| error.within(&file.name))?;
        if number == 0 {
            let found = |own: &TypedColumn| Found {
                own: own.clone(),
                loss: Loss::default(),
                seen: Evidence::default(),
            };
            table = typed.columns().iter().map(|own| (own.name.clone(), found(own))).collect();
        }
        for note in typed.notes() {
            if !schema.notes.contains(note) && (number == 0 || rules == Rules::Current) {
                schema.notes.push(note.clone());
            }
        }
        let names = typed.columns().iter().map(|own| own.name.as_str()).collect();
        require_same_columns(
            (&files[0], table.keys().map(String::as_str).collect()),
            (file, names),
        )?;
        let lacks_unit = |own: &&TypedColumn| table[&own.name].own.is_duration != own.is_duration;
        if let Some(TypedColumn { name, .. }) = typed.columns().iter().find(lacks_unit) {
            return Err(Error::input(
                format!(
                    "the column `{name}` is a duration in only one of {} and {}",
                    files[0].name, file.name
                ),
                "save it as a duration in both, or make each file a source of its own",
            ));
        }
        for own in typed.columns() {
            table[&own.name].own.take_in(own, (&files[0], file))?;
        }
        let differs = |own: &&TypedColumn| {
            let known = &table[&own.name].own;
            known.kind != own.kind && !(own.may_be_float && known.kind == Type::Float)
        };
        if let Some(own) =
            typed.columns().iter().filter(differs).find(|own| source.declared(&own.name).is_none())
        {
            return Err(Error::input(
                format!(
                    "the column `{}` has one type in {}, and another in {}",
                    own.name, files[0].name, file.name
                ),
                "give it one in `types`",
            ));
        }
        scan(&*typed, number, (source, rules), &mut table)
            .map_err(|error| error.within(&file.name))?;
        schema.rows = schema.rows.saturating_add(typed.rows());
        schema.parts.push(Part::default());
        progress.advance(file.size());
    }

    let place = |(number, row): (usize, u64)| format!("row {row} of {}", files[number].name);
    let judge = Judge { source, marks: MarkRules::of(rules, source, &[], &[]), place: &place };
    for (name, Found { own, loss, seen }) in &table {
        let pii = [name].into_iter().chain(&own.labels.labels_of).any(|name| source.is_pii(name));
        let labels = own.labels.clone();
        let mut column = Column { pii, labels, ..Column::new(name, &own.header, own.kind) };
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
        } else if is_retyped(own, source) {
            schema.notes.extend(judge.judge(&mut column, seen)?);
        } else if own.is_unsigned && !loss.beyond_integer {
            column.kind = Type::Integer;
        }
        column.unit = own.is_duration.then_some(Unit::Seconds);
        schema.notes.extend(
            loss.below_microseconds.then(|| format!("`{name}` has its times cut to microseconds")),
        );
        schema.columns.push(column);
    }
    Ok(())
}

impl TypedColumn {
    /// Widens it by what the same column holds in a later file.
    fn take_in(&mut self, later: &Self, (first, file): (&Input, &Input)) -> Result<()> {
        if self.may_be_float && later.kind == Type::Float {
            self.kind = Type::Float;
        }
        self.labels.partly_labelled |= later.labels.partly_labelled;
        for (code, label) in later.value_labels.iter() {
            let known = Arc::make_mut(&mut self.value_labels).entry(code.clone());
            if column_name(known.or_insert_with(|| label.clone())) != column_name(label) {
                return Err(Error::input(
                    format!(
                        "a code of `{}` has one label in {}, and another in {}",
                        self.name, first.name, file.name
                    ),
                    "make each file a source of its own, and join them by their labels",
                ));
            }
        }
        Ok(())
    }
}

fn scan(
    typed: &dyn TypedFile,
    file: usize,
    (source, rules): (&Source, Rules),
    table: &mut IndexMap<String, Found>,
) -> Result<()> {
    let wanted = typed.columns().iter().filter(|own| own.is_doubtful || is_retyped(own, source));
    let wanted: Vec<_> = wanted.cloned().collect();
    if wanted.is_empty() {
        return Ok(());
    }
    let mut first_row = 1;
    typed.batches(&wanted, &mut |rows, batch| {
        for (own, (values, loss)) in wanted.iter().zip(batch) {
            let found = &mut table[&own.name];
            found.loss.below_microseconds |= loss.below_microseconds;
            found.loss.not_text |= loss.not_text;
            found.loss.has_months |= loss.has_months;
            found.loss.beyond_integer |= loss.beyond_integer;
            if is_retyped(own, source) {
                let hints = Hints {
                    source,
                    date_format: source.date_format(&own.name),
                    has_strings: false,
                    rules,
                };
                values.as_cells((own.kind, first_row), |cells| {
                    cells.for_each(|(cell, row)| found.seen.add(cell, (file, row), hints));
                });
            }
        }
        first_row += rows as u64;
        true
    })
}
