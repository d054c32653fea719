//! What a query leaves behind: a CSV file, figures, or a preview.

mod columns;
mod figures;
mod preview;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::bind::Relation;
use crate::failure::{Result, fail};
use crate::syntax::distinct;
use crate::tables::looks_typed;
use crate::text::{Style, to_texts};
use crate::types::Type;
use columns::flatten;
pub use figures::record_figures;
pub use preview::{count_of_rows, print_preview};

pub const RESULT: &str = "result.csv";
const PREVIEW_ROWS: usize = 10;

/// The start of a result, with its structs flattened.
pub struct Written {
    pub rows: u64,
    /// Whether it hands on rows of a source, and is no summary.
    pub holds_rows: bool,
    names: Vec<String>,
    types: Vec<Type>,
    head: Vec<Vec<Option<String>>>,
}

/// The name under `/out` that `COPY … TO` was given.
pub fn file_name(target: &str) -> Result<&str> {
    let name = target.strip_prefix("/out/").unwrap_or(target);
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    match name.strip_suffix(".csv") {
        Some(stem) if (1..=200).contains(&stem.len()) && stem.chars().all(is_plain) => Ok(name),
        _ => fail!(
            "cannot write `{target}`; give a name like 'by_region.csv', of letters, digits, _ and -"
        ),
    }
}

/// Runs a query to its end, and streams its rows into `/out/<file>` if one is named.
pub fn write(relation: Relation, file: Option<&str>) -> Result<Written> {
    let (names, mut exprs): (Vec<_>, Vec<_>) = flatten(relation.fields).into_iter().unzip();
    let holds_rows = relation.plan.grains().of_all(&exprs).is_of_a_row();
    let plan = relation.plan.project(&mut exprs).finished();
    let types = exprs.iter().map(|expr| expr.kind.clone()).collect();
    let mut written = Written { rows: 0, holds_rows, names, types, head: Vec::new() };

    let sink: Box<dyn Write> = match file {
        Some(file) => Box::new(File::create(Path::new("/out").join(file))?),
        None => Box::new(io::sink()),
    };
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    let header = distinct(written.names.clone());
    write_line(&mut sink, header.iter().map(|name| (Some(name.as_str()), false)))?;
    plan.for_each(|batch| {
        let texts =
            exprs.iter().map(|expr| to_texts(&expr.evaluate(&batch)?, &expr.kind, Style::Iso));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        for row in 0..batch.rows {
            let cells =
                texts.iter().map(|texts| texts.is_valid(row).then(|| texts.texts().get(row)));
            if written.head.len() < PREVIEW_ROWS {
                written.head.push(cells.clone().map(|cell| cell.map(String::from)).collect());
            }
            write_line(&mut sink, cells.zip(written.types.iter().map(|kind| *kind == Type::Text)))?;
        }
        written.rows += batch.rows as u64;
        Ok(())
    })?;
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
