//! The outputs of the variants that this one needs, which lie under `/in/<id>/`.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::datatypes::{Field, Schema};
use datafusion::arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::datasource::MemTable;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Origin;
use super::csv::{Cell, Records};
use super::infer::typed_column;
use crate::syntax::distinct;

const INPUTS: &str = "/in";

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

pub fn outputs() -> Vec<(String, Origin)> {
    let mut tables = Vec::new();
    for id in names_in(Path::new(INPUTS)) {
        let folder = Path::new(INPUTS).join(&id);
        for file in names_in(&folder) {
            let path = folder.join(&file);
            if file == "result.csv" {
                tables.push((id.clone(), Origin::Csv(path.clone())));
            }
            if let Some(name) = file.strip_suffix(".csv") {
                tables.push((format!("{id}.{name}"), Origin::Csv(path)));
            } else if file == "figures.json" {
                tables.push((format!("{id}.figures"), Origin::Figures(path)));
            }
        }
    }
    tables
}

pub fn read_csv(path: &Path) -> Result<MemTable> {
    let name = path.display();
    let text = fs::read_to_string(path);
    let text = text.map_err(|error| exec_datafusion_err!("cannot read {name}: {error}"))?;
    let mut records = Records::new(&text);
    let mut next = || records.next().map_err(|problem| exec_datafusion_err!("{name}: {problem}"));
    let Some(header) = next()? else { return exec_err!("{name} has no header line") };
    let mut columns = vec![Vec::new(); header.len()];
    while let Some(record) = next()? {
        if record.len() != header.len() {
            let (row, found, wanted) = (columns[0].len() + 1, record.len(), header.len());
            return exec_err!("{name}: row {row} has {found} fields, but the header has {wanted}");
        }
        columns.iter_mut().zip(record).for_each(|(column, cell)| column.push(cell));
    }
    table(header.iter().map(|cell| cell.text.as_ref()), &columns)
}

/// One row, with a column a figure.
pub fn read_figures(path: &Path) -> Result<MemTable> {
    let unreadable = |error| exec_datafusion_err!("cannot read {}: {error}", path.display());
    let text = fs::read_to_string(path)?;
    // The first keeps the order of the figures, and the second every digit of their numbers.
    let figures: Map<String, Value> = serde_json::from_str(&text).map_err(unreadable)?;
    let written: std::collections::BTreeMap<String, &RawValue> =
        serde_json::from_str(&text).map_err(unreadable)?;
    let columns = figures.iter().map(|(name, value)| match value {
        Value::String(text) => vec![Cell { text: text.into(), quoted: true }],
        Value::Null => vec![Cell { text: "".into(), quoted: false }],
        _ => vec![Cell { text: written[name].get().into(), quoted: false }],
    });
    table(figures.keys().map(String::as_str), &columns.collect::<Vec<_>>())
}

fn table<'a>(names: impl Iterator<Item = &'a str>, columns: &[Vec<Cell>]) -> Result<MemTable> {
    let names = names.enumerate().map(|(index, name)| match name.trim() {
        "" => format!("column{index}"),
        name => name.to_lowercase(),
    });
    let arrays = columns.iter().map(|cells| typed_column(cells)).collect::<Result<Vec<_>>>()?;
    let fields = distinct(names.collect()).into_iter().zip(&arrays);
    let fields = fields.map(|(name, array)| Field::new(name, array.data_type().clone(), true));
    let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    let rows = RecordBatchOptions::new().with_row_count(Some(columns.first().map_or(1, Vec::len)));
    let batch = RecordBatch::try_new_with_options(schema.clone(), arrays, &rows)?;
    MemTable::try_new(schema, vec![vec![batch]])
}
