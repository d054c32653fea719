//! The first pass over a source: its shape, and types that fit every row.

mod evidence;
mod folders;
mod footer;
mod header;
mod heading;
mod headless;
mod labels;
mod marks;
mod quotes;
mod shape;
mod survey;
mod totals;
mod typed;
mod verdict;

use dda_core::{Error, Result};
use indexmap::IndexMap;

use self::evidence::Evidence;
use self::survey::{Field, Survey};
use self::verdict::{Judge, MarkRules};
use crate::names::column_name;
use crate::read::{Cells, Sheet, TextCells};
use crate::schema::{Column, Rules, Schema, Type};
use crate::{Format, Input, Progress, Source};

/// A source may have thousands of files, each with a title.
const MOST_TIDIED: usize = 20;

pub fn infer(
    rules: Rules,
    files: &[Input],
    source: &Source,
    format: Format,
    progress: &dyn Progress,
) -> Result<Schema> {
    let mut schema = Schema {
        inference: rules as u32,
        format,
        options: Source { paths: Vec::new(), url_env: None, min_tier: None, ..source.clone() },
        parts: Vec::new(),
        rows: 0,
        columns: Vec::new(),
        notes: Vec::new(),
    };
    let mut evidence = match format.cells()? {
        Cells::Typed(open) => {
            typed::describe(files, &mut schema, open, progress).map(|()| Vec::new())?
        }
        Cells::Text(cells) => survey_all(files, &mut schema, cells, progress)?,
    };
    evidence.resize(schema.columns.len(), Evidence::default());
    let stored: Vec<_> = schema.columns.iter().map(|column| column.name.clone()).collect();
    if rules >= Rules::Second {
        if source.partitions != Some(false) {
            evidence.extend(folders::add_columns(files, &mut schema)?);
        }
        labels::keep_distinct(files, &mut schema, &evidence)?;
    }
    let names: Vec<_> = schema.columns.iter().map(|column| column.name.as_str()).collect();
    source.require_known(&names)?;
    for part in &mut schema.parts {
        part.fields.take_if(|fields| *fields == stored);
    }
    for column in &schema.columns {
        if column.name != column_name(&column.header) {
            schema.notes.push(format!(
                "`{}` is named so because its header is empty or repeats another",
                column.name
            ));
        }
        if column.unit.is_some() {
            schema.notes.push(format!("`{}` holds durations, read as seconds", column.name));
        }
        if column.pii {
            schema.notes.push(format!("`{}` reaches variants only as pseudonyms", column.name));
        }
    }
    Ok(schema)
}

/// Returns the evidence on each column.
fn survey_all(
    files: &[Input],
    schema: &mut Schema,
    cells: &dyn TextCells,
    progress: &dyn Progress,
) -> Result<Vec<Evidence>> {
    let (rules, has_keys) = (schema.rules(), schema.format.traits().has_keys);
    let mut table = IndexMap::<String, Field>::new();
    let (mut tally, mut tidied) = (survey::Tally::default(), Vec::new());
    for (number, file) in files.iter().enumerate() {
        let mut sheet =
            Sheet::open(file, schema, cells).map_err(|error| error.within(&file.name))?;
        let survey = Survey::of(&mut sheet, number, progress)
            .map_err(|error| error.within(sheet.place()))?;
        if number > 0 && !has_keys {
            require_same_columns((&files[0], named(&table)), (file, named(&survey.fields)))?;
        }
        sheet.part.fields = Some(survey.fields.keys().cloned().collect());
        let part = sheet.part;
        schema.parts.push(part);
        tally.add(&survey.tally);
        let in_file = if files.len() > 1 { format!("in {}, ", file.name) } else { String::new() };
        tidied.extend(survey.tidied.iter().map(|words| format!("{in_file}{words}")));
        survey::merge(&mut table, survey.fields)?;
    }
    // A separator at the end of each line makes a column with no name and no values.
    table.retain(|_, field| !field.header.is_empty() || !field.seen.is_empty());
    if table.is_empty() {
        return Err(Error::input(
            "it has no columns",
            "check the files; or set `format: raw`, which gives variants only the files",
        ));
    }
    if has_keys && rules >= Rules::Second {
        header::require_no_data_as_keys(table.values(), tally.rows)?;
    }
    let source = &schema.options;
    schema.rows = tally.rows;
    if let Some(more @ 1..) = tidied.len().checked_sub(MOST_TIDIED) {
        tidied.splice(
            MOST_TIDIED..,
            [format!("and {more} more of that kind, which the manifest lists")],
        );
    }
    if schema.parts.iter().any(|part| !part.left_out.is_empty()) {
        tidied.push("variants get the table and not the file, which still has those rows; with `header` and `skip_footer` in the config they get both".into());
    }
    schema.notes = [tidied, tally.notes(source, &schema.parts[0])].concat();

    let place = |(number, line): (usize, u64)| match files {
        [_] => format!("line {line}"),
        _ => format!("line {line} of {}", files[number].name),
    };
    let columns: Vec<_> = table.iter().map(|(name, field)| (name, &field.seen)).collect();
    let delimiters: Vec<_> = schema.parts.iter().map(|part| part.delimiter).collect();
    let marks = MarkRules::of(rules, source, &columns, &delimiters);
    let judge = Judge { source, marks, place: &place };
    for (name, field) in &table {
        let mut column =
            Column { pii: source.is_pii(name), ..Column::new(name, &field.header, Type::Text) };
        column.labels.label.clone_from(&field.label);
        if !column.pii {
            schema.notes.extend(judge.judge(&mut column, &field.seen)?);
        }
        schema.columns.push(column);
    }
    Ok(table.into_values().map(|field| field.seen).collect())
}

fn named(fields: &IndexMap<String, Field>) -> Vec<&str> {
    let named = fields.iter().filter(|(_, field)| !field.header.is_empty());
    named.map(|(name, _)| name.as_str()).collect()
}

/// The order of the columns may differ.
fn require_same_columns(one: (&Input, Vec<&str>), other: (&Input, Vec<&str>)) -> Result<()> {
    for ((has, names), (lacks, others)) in [(&one, &other), (&other, &one)] {
        if let Some(name) = names.iter().find(|name| names != others && !others.contains(name)) {
            return Err(Error::input(
                format!("{} has the column `{name}`, and {} does not", has.name, lacks.name),
                "give them the same columns, or make each a source of its own; `format: raw` gives variants only the files",
            ));
        }
    }
    Ok(())
}
