//! What a query leaves behind: a CSV file, figures, or a preview.

mod columns;
mod figures;
mod preview;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use datafusion::arrow::array::{Array, new_empty_array};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, plan_err};
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;

use crate::syntax::distinct;
use crate::tables::looks_typed;
use crate::text::{Style, to_text};
use columns::flatten;
pub use figures::record_figures;
pub use preview::{count_of_rows, print_preview};

pub const RESULT: &str = "result.csv";
const PREVIEW_ROWS: usize = 10;

/// The start of a result, with its structs flattened.
pub struct Written {
    pub rows: u64,
    names: Vec<String>,
    types: Vec<DataType>,
    head: Vec<Vec<Option<String>>>,
}

/// The name under `/out` that `COPY … TO` was given.
pub fn file_name(target: &str) -> Result<&str> {
    let name = target.strip_prefix("/out/").unwrap_or(target);
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    match name.strip_suffix(".csv") {
        Some(stem) if (1..=200).contains(&stem.len()) && stem.chars().all(is_plain) => Ok(name),
        _ => plan_err!(
            "cannot write `{target}`; give a name like 'by_region.csv', of letters, digits, _ and -"
        ),
    }
}

/// Runs a query to its end, and streams its rows into `/out/<file>` if one is named.
pub async fn write(
    mut stream: SendableRecordBatchStream,
    names: Vec<String>,
    file: Option<&str>,
) -> Result<Written> {
    let schema = stream.schema();
    let empty: Vec<_> = schema.fields().iter().map(|f| new_empty_array(f.data_type())).collect();
    let flat = flatten(&names, &empty)?.into_iter();
    let (flat_names, types) = flat.map(|(name, values)| (name, values.data_type().clone())).unzip();
    let mut written = Written { rows: 0, names: flat_names, types, head: Vec::new() };

    let sink: Box<dyn Write> = match file {
        Some(file) => Box::new(File::create(Path::new("/out").join(file))?),
        None => Box::new(io::sink()),
    };
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    let header = distinct(written.names.clone());
    write_line(&mut sink, header.iter().map(|name| (Some(name.as_str()), false)))?;
    while let Some(batch) = stream.try_next().await? {
        let columns = flatten(&names, batch.columns())?;
        let texts = columns.iter().map(|(_, values)| to_text(values, Style::Iso));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        for row in 0..batch.num_rows() {
            let cells = texts.iter().map(|texts| texts.is_valid(row).then(|| texts.value(row)));
            if written.head.len() < PREVIEW_ROWS {
                written.head.push(cells.clone().map(|cell| cell.map(String::from)).collect());
            }
            write_line(&mut sink, cells.zip(written.types.iter().map(DataType::is_string)))?;
        }
        written.rows += batch.num_rows() as u64;
    }
    sink.flush()?;
    Ok(written)
}

/// Each cell comes with whether it is text, which a later step must not take for another type.
fn write_line<'a>(
    sink: &mut impl Write,
    cells: impl Iterator<Item = (Option<&'a str>, bool)>,
) -> io::Result<()> {
    for (index, (cell, is_text)) in cells.enumerate() {
        if index > 0 {
            sink.write_all(b",")?;
        }
        let Some(text) = cell else { continue };
        let is_special = |byte| matches!(byte, b',' | b'"' | b'\n' | b'\r');
        if text.is_empty() || text.bytes().any(is_special) || (is_text && looks_typed(text)) {
            write!(sink, "\"{}\"", text.replace('"', "\"\""))?;
        } else {
            sink.write_all(text.as_bytes())?;
        }
    }
    sink.write_all(b"\n")
}
