//! Synthetic data for a source: the same names and types, and made-up values. It is built from
//! the files' names, the schema and the spec's `expect` alone, so it can show nothing of the data.

pub mod files;
mod invent;
mod labelled;
pub mod variables;

use dda_core::{ChunkSink, Result};

use crate::convert::Converter;
use crate::encode::encode;
use crate::schema::{Column, Part, Rules, Schema, Type};
use crate::values::Values;
use crate::{Expectation, Format, RawFile, Source, SourceManifest, Table, TypeName, partition};

/// The version of the rules that make synthetic data. A report records it, so any change to them raises it.
pub const SYNTHETIC_RULES: u32 = 1;
/// How many rows it has, under those rules.
pub const SYNTHETIC_ROWS: usize = 500;

/// Synthetic data for a source whose files have these names. Without a schema, they are empty.
pub fn synthesize(
    alias: &str,
    names: &[String],
    schema: Option<&Schema>,
    (expectation, rows): (&Expectation, usize),
    sink: &dyn ChunkSink,
) -> Result<SourceManifest> {
    let file = |name: &String, bytes| {
        let chunk = sink.keep_bytes(bytes)?;
        Ok(RawFile {
            name: name.clone(),
            size: chunk.size.into(),
            sha256: chunk.digest,
            chunks: vec![chunk],
        })
    };
    let Some(schema) = schema else {
        let files = names.iter().map(|name| file(name, Vec::new()));
        return Ok(SourceManifest {
            files: files.collect::<Result<_>>()?,
            table: None,
            held: false,
        });
    };

    let rows = invent::rows(schema, expectation, rows);
    let share = |number: usize| number * rows / names.len()..(number + 1) * rows / names.len();
    let values = schema.columns.iter().map(|column| {
        if !column.partition {
            let stated = expectation.columns.get(&column.name).cloned().unwrap_or_default();
            return invent::column(
                alias,
                column,
                &labelled::expected(column, schema, stated),
                rows,
            );
        }
        // A row has the value of the folder that its file lies in.
        let converter = Converter { column, source: &schema.options, key: None };
        let mut values = Values::new(column.kind);
        for (number, name) in names.iter().enumerate() {
            values
                .append(&converter.repeated(&partition::value(name, column), share(number).len())?);
        }
        Ok(values)
    });
    let mut values = values.collect::<Result<Vec<_>>>()?;
    for (at, column) in schema.columns.iter().enumerate().filter(|(_, it)| !it.pii) {
        let is_coded = |it: &Column| column.labels.labels_of.as_ref() == Some(&it.name);
        if let Some(coded) = schema.columns.iter().position(is_coded) {
            values[at] = labelled::labels(&schema.columns[coded], schema, &values[coded]);
        }
    }
    let files = names.iter().zip(&schema.parts).enumerate().map(|(number, (name, part))| {
        file(name, files::write(name, schema, part, &values, share(number))?)
    });
    let chunks = values.iter().map(|values| Ok(vec![sink.keep_bytes(encode(values))?]));
    let table = Table {
        schema: Schema { rows: rows as u64, ..schema.clone() },
        key: None,
        groups: vec![rows as u32],
        chunks: chunks.collect::<Result<_>>()?,
    };
    Ok(SourceManifest { files: files.collect::<Result<_>>()?, table: Some(table), held: false })
}

/// The schema of a source that does not exist yet, as far as the plan tells it.
pub fn expected_schema(name: &str, source: &Source, expectation: &Expectation) -> Option<Schema> {
    let stated = source.query.as_ref().map(|_| Format::Query).or(source.format);
    let format = stated.unwrap_or(Format::named(name).0);
    let columns = expectation.columns.iter().map(|(name, expected)| {
        let has_bounds = expected.min.is_some() || expected.max.is_some() || expected.sum.is_some();
        let usual = if has_bounds { TypeName::Float } else { TypeName::Text };
        let pii = source.is_pii(name);
        let kind = source.declared(name).or(expected.kind).unwrap_or(usual);
        Column { pii, ..Column::new(name, name, if pii { Type::Text } else { kind.into() }) }
    });
    let delimiter = format.reader()?.traits().delimiter.or(Some(','));
    (!expectation.columns.is_empty()).then(|| Schema {
        inference: Rules::Current as u32,
        format,
        options: source.clone(),
        parts: vec![Part { delimiter, ..Part::default() }],
        rows: 0,
        columns: columns.collect(),
        notes: Vec::new(),
    })
}
