//! The outputs of the variants that this one needs, which lie under `/in/<id>/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::csv::{Cell, Records};
use super::infer::typed_column;
use super::{Named, Table};
use crate::data::Rows;
use crate::failure::{Result, fail};
use crate::plan::Grain;
use crate::syntax::distinct;

const INPUTS: &str = "/in";
/// For each step that listed them, the outputs that hold no row of a source.
const SUMMARIES: &str = "/summaries";

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

/// Each table with its file.
pub fn outputs() -> Vec<(String, PathBuf)> {
    let mut tables = Vec::new();
    for id in names_in(Path::new(INPUTS)) {
        let folder = Path::new(INPUTS).join(&id);
        for file in names_in(&folder) {
            let path = folder.join(&file);
            if file == "result.csv" {
                tables.push((id.clone(), path.clone()));
            }
            if let Some(name) = file.strip_suffix(".csv") {
                tables.push((format!("{id}.{name}"), path));
            } else if file == "figures.json" {
                tables.push((format!("{id}.figures"), path));
            }
        }
    }
    tables
}

pub fn read(path: &Path) -> Result<Named> {
    if path.ends_with("figures.json") { read_figures(path) } else { read_csv(path) }
}

/// A step in another language lists nothing, so its figures are a summary and its tables are rows.
fn grain(path: &Path) -> Grain {
    let step = path.parent().and_then(Path::file_name).unwrap_or_default();
    let is_summary = match fs::read_to_string(Path::new(SUMMARIES).join(step)) {
        Ok(listed) => listed.lines().any(|name| path.ends_with(name)),
        Err(_) => path.ends_with("figures.json"),
    };
    if is_summary { Grain::Summary } else { Grain::Row }
}

fn read_csv(path: &Path) -> Result<Named> {
    let name = path.display();
    let text = fs::read_to_string(path);
    let text = text.map_err(|error| format!("cannot read {name}: {error}"))?;
    let mut records = Records::new(&text);
    let mut next = || records.next().map_err(|problem| format!("{name}: {problem}"));
    let Some(header) = next()? else { return fail!("{name} has no header line") };
    let mut columns = vec![Vec::new(); header.len()];
    while let Some(record) = next()? {
        if record.len() != header.len() {
            let (row, found, wanted) = (columns[0].len() + 1, record.len(), header.len());
            return fail!("{name}: row {row} has {found} fields, but the header has {wanted}");
        }
        columns.iter_mut().zip(record).for_each(|(column, cell)| column.push(cell));
    }
    table(header.iter().map(|cell| cell.text.as_ref()), &columns, grain(path))
}

/// One row, with a column a figure.
fn read_figures(path: &Path) -> Result<Named> {
    let unreadable = |error| format!("cannot read {}: {error}", path.display());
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
    table(figures.keys().map(String::as_str), &columns.collect::<Vec<_>>(), grain(path))
}

fn table<'a>(
    names: impl Iterator<Item = &'a str>,
    columns: &[Vec<Cell>],
    grain: Grain,
) -> Result<Named> {
    let names = names.enumerate().map(|(index, name)| match name.trim() {
        "" => format!("column{index}"),
        name => name.to_lowercase(),
    });
    let typed = columns.iter().map(|cells| typed_column(cells)).collect::<Result<Vec<_>>>()?;
    let (kinds, values): (Vec<_>, Vec<_>) = typed.into_iter().unzip();
    let rows = Rows { count: columns.first().map_or(1, Vec::len), columns: values };
    let table = Rc::new(Table::Held(vec![rows], vec![grain; columns.len()]));
    Ok(Named { table, columns: distinct(names.collect()).into_iter().zip(kinds).collect() })
}
