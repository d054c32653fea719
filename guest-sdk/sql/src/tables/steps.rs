//! The outputs of the variants that this one needs, which lie under `/in/<id>/`.

use std::collections::BTreeMap;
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
const FIGURES: &str = "figures.json";
/// Only the folder of a grid's cell has it.
const PARAMS: &str = "params.json";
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
        if folder.join("1").join(PARAMS).exists() {
            tables.push((format!("{id}.cells"), folder.clone()));
        }
        for file in names_in(&folder) {
            let path = folder.join(&file);
            if file == "result.csv" {
                tables.push((id.clone(), path.clone()));
            }
            if let Some(name) = file.strip_suffix(".csv") {
                tables.push((format!("{id}.{name}"), path));
            } else if file == FIGURES {
                tables.push((format!("{id}.figures"), path));
            }
        }
    }
    tables
}

pub fn read(path: &Path) -> Result<Named> {
    if path.is_dir() {
        let cells =
            (1_u32..).map(|number| path.join(number.to_string())).take_while(|it| it.exists());
        read_figures(cells.map(|cell| vec![cell.join(PARAMS), cell.join(FIGURES)]).collect())
    } else if path.ends_with(FIGURES) {
        read_figures(vec![vec![path.into()]])
    } else {
        read_csv(path)
    }
}

/// A step in another language lists nothing, so its figures are a summary and its tables are rows.
fn grain(path: &Path) -> Grain {
    let step = path.parent().and_then(|it| it.strip_prefix(INPUTS).ok()).unwrap_or(path);
    let step = step.to_string_lossy().replace('/', ".");
    let is_summary = match fs::read_to_string(Path::new(SUMMARIES).join(step)) {
        Ok(listed) => listed.lines().any(|name| path.ends_with(name)),
        Err(_) => path.ends_with(FIGURES),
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

/// A row for each list of files, with a column a name in them.
fn read_figures(rows: Vec<Vec<PathBuf>>) -> Result<Named> {
    let (mut names, mut columns) = (Vec::new(), Vec::<Vec<Cell>>::new());
    let (mut places, mut finest) = (BTreeMap::new(), Grain::Summary);
    for (row, files) in rows.iter().enumerate() {
        for (file, path) in files.iter().enumerate().filter(|(_, path)| path.exists()) {
            let unreadable = |error| format!("cannot read {}: {error}", path.display());
            let text = fs::read_to_string(path)?;
            // The first keeps the order of the figures, and the second every digit of their numbers.
            let figures: Map<String, Value> = serde_json::from_str(&text).map_err(unreadable)?;
            let written: BTreeMap<String, &RawValue> =
                serde_json::from_str(&text).map_err(unreadable)?;
            for (name, value) in figures {
                let cell = match value {
                    Value::String(text) => Cell { text: text.into(), quoted: true },
                    Value::Null => Cell { text: "".into(), quoted: false },
                    _ => Cell { text: written[&name].get().to_owned().into(), quoted: false },
                };
                let place = *places.entry((file, name.clone())).or_insert_with(|| {
                    names.push(name);
                    columns.push(vec![Cell { text: "".into(), quoted: false }; rows.len()]);
                    columns.len() - 1
                });
                columns[place][row] = cell;
            }
            finest = finest.max(if path.ends_with(FIGURES) { grain(path) } else { finest });
        }
    }
    table(names.iter().map(String::as_str), &columns, finest)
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
