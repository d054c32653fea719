//! Whether a table holds what a run is about to put on the record.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use dda_core::{ChunkSource, Error, Result};
use dda_guest::Decimal;
use dda_guest::storage::Chunk;
use serde_json::Value;

use crate::names::is_address;
use crate::{Table, Type};

/// A label names a group: it is one of few in its column, and several rows share it.
pub(crate) const MOST_LABELS: usize = 50;
pub(crate) const LEAST_ROWS_OF_A_LABEL: u64 = 5;

/// Runs of letters and digits, in lower case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase)
}

/// Those of the words sought that the cells of a column hold.
#[derive(Default)]
pub struct Found {
    /// Those in any cell.
    pub in_cells: BTreeSet<String>,
    /// All words, sought or not, of the labels that many rows share.
    pub in_labels: BTreeSet<String>,
}

/// A number is the bits of its nearest float, as a row of a data frame may have made it one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cell<'a> {
    Number(u64),
    Text(&'a str),
}

impl<'a> Cell<'a> {
    fn number(number: f64) -> Self {
        Self::Number((number + 0.0).to_bits())
    }

    fn of(value: &'a Value) -> Option<Self> {
        let number = value.as_f64().or(value.as_bool().map(f64::from));
        number.map(Self::number).or(value.as_str().map(Self::Text))
    }
}

pub(crate) fn cells(bytes: &[u8], kind: Type) -> Result<Vec<Option<Cell<'_>>>> {
    let chunk = Chunk::parse(bytes)
        .ok_or_else(|| Error::altered("a chunk cannot be read", "run `dda verify --deep`"))?;
    let (mut codes, mut floats, mut exact) = (Vec::new(), Vec::new(), Vec::new());
    match kind {
        Type::Text => chunk.codes(&mut codes),
        Type::Float => chunk.floats(&mut floats),
        _ => chunk.decimals(&mut exact),
    }
    let scale = if let Type::Decimal { scale } = kind { scale } else { 0 };
    let nearest =
        |units| if scale == 0 { units as f64 } else { Decimal::new(units, scale).to_f64() };
    let entries: Vec<_> = chunk.texts().iter().collect();
    let texts = codes.into_iter().map(|code| Cell::Text(entries[usize::from(code)]));
    let numbers = floats.into_iter().chain(exact.into_iter().map(nearest)).map(Cell::number);
    let cells = texts.chain(numbers).enumerate();
    Ok(cells.map(|(row, cell)| (!chunk.is_null(row)).then_some(cell)).collect())
}

impl Table {
    /// Looks for words in the column of this number.
    pub fn find_words(
        &self,
        column: usize,
        sought: &BTreeSet<String>,
        chunks: &dyn ChunkSource,
    ) -> Result<Found> {
        let (mut found, mut labels) = (Found::default(), BTreeMap::<String, u64>::new());
        for chunk in &self.chunks[column] {
            let chunk = chunks.share(chunk.digest)?;
            let mut counts = HashMap::<&str, u64>::new();
            for cell in cells(chunk.bytes(), self.schema.columns[column].kind)? {
                if let Some(Cell::Text(text)) = cell {
                    *counts.entry(text).or_default() += 1;
                }
            }
            for (text, count) in counts {
                found.in_cells.extend(words(text).filter(|word| sought.contains(word)));
                if labels.len() <= MOST_LABELS {
                    *labels.entry(text.into()).or_default() += count;
                }
            }
        }
        if labels.len() <= MOST_LABELS {
            let shared = labels
                .iter()
                .filter(|(text, rows)| **rows >= LEAST_ROWS_OF_A_LABEL && !is_address(text));
            found.in_labels.extend(shared.flat_map(|(text, _)| words(text)));
        }
        Ok(found)
    }

    /// The places of those of `sought` that are parts of one row. Each has values by their columns.
    pub fn find_rows(
        &self,
        sought: &[Vec<(usize, &Value)>],
        chunks: &dyn ChunkSource,
    ) -> Result<BTreeSet<usize>> {
        let mut by_first = BTreeMap::<usize, HashMap<_, Vec<usize>>>::new();
        for (place, parts) in sought.iter().enumerate() {
            if let Some(&(column, value)) = parts.first() {
                by_first.entry(column).or_default().entry(Cell::of(value)).or_default().push(place);
            }
        }
        let mut found = BTreeSet::new();
        for group in 0..self.groups.len() {
            let read = |column: usize| chunks.share(self.chunks[column][group].digest);
            // For each that is still possible, the rows of this group that fit it so far.
            let mut fitting = BTreeMap::<usize, Vec<usize>>::new();
            for (&column, places) in &by_first {
                let chunk = read(column)?;
                for (row, cell) in
                    cells(chunk.bytes(), self.schema.columns[column].kind)?.iter().enumerate()
                {
                    for place in places.get(cell).into_iter().flatten() {
                        fitting.entry(*place).or_default().push(row);
                    }
                }
            }
            let others = fitting.keys().flat_map(|place| &sought[*place][1..]);
            for column in others.map(|(column, _)| *column).collect::<BTreeSet<_>>() {
                let chunk = read(column)?;
                let cells = cells(chunk.bytes(), self.schema.columns[column].kind)?;
                for (place, rows) in &mut fitting {
                    for (_, value) in sought[*place].iter().filter(|(own, _)| *own == column) {
                        rows.retain(|row| cells[*row] == Cell::of(value));
                    }
                }
            }
            found.extend(fitting.into_iter().filter(|(_, rows)| !rows.is_empty()).map(|it| it.0));
        }
        Ok(found)
    }
}
