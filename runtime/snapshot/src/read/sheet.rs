//! One file of a format whose cells are read as text.

use dda_core::Result;

use super::{Records, Traits};
use crate::names::column_name;
use crate::{Input, Part, Progress, Rules, Schema, Source};

/// Rows that are ready to be parsed on any core.
pub type Block = Box<dyn FnOnce() -> Result<Records> + Send>;

pub trait TextCells: Sync {
    /// Completes the sheet's part, such as with its delimiter or its worksheet. It then begins at
    /// the header.
    fn find_part(&self, _sheet: &mut Sheet) -> Result<()> {
        Ok(())
    }

    /// Hands `emit` the blocks of the sheet's part, until it returns false.
    fn blocks(
        &self,
        sheet: &Sheet,
        progress: &dyn Progress,
        emit: &mut dyn FnMut(Block) -> bool,
    ) -> Result<()>;

    /// Fails if a formula among the rows has no result.
    fn require_calculated(&self, _sheet: &Sheet) -> Result<()> {
        Ok(())
    }
}

pub struct Sheet<'a> {
    pub file: &'a Input,
    pub source: &'a Source,
    pub cells: &'a dyn TextCells,
    pub traits: Traits,
    pub part: Part,
    pub rules: Rules,
}

impl<'a> Sheet<'a> {
    pub fn new(file: &'a Input, schema: &'a Schema, cells: &'a dyn TextCells, part: Part) -> Self {
        let (source, traits) = (&schema.options, schema.format.traits());
        Self { file, source, cells, traits, part, rules: schema.rules() }
    }

    /// With its part beginning at the header.
    pub fn open(file: &'a Input, schema: &'a Schema, cells: &'a dyn TextCells) -> Result<Self> {
        let first_line = u64::from(schema.options.skip_rows.unwrap_or(0)) + 1;
        let mut sheet = Self::new(file, schema, cells, Part { first_line, ..Part::default() });
        cells.find_part(&mut sheet)?;
        Ok(sheet)
    }

    pub fn blocks(
        &self,
        progress: &dyn Progress,
        emit: &mut dyn FnMut(Block) -> bool,
    ) -> Result<()> {
        self.cells.blocks(self, progress, emit)
    }

    /// The rows of data in a block, and how many repeats of the header were dropped from it.
    pub fn data(&self, block: Block, fields: &[String]) -> Result<(Records, u64)> {
        let mut records = block()?;
        if let Some(end) = self.part.end_line {
            records.retain(|row| row.line < end);
        }
        let (Some(first), true) = (fields.first(), fields.len() > 1 && records.headers.is_none())
        else {
            return Ok((records, 0));
        };
        // Joining exported files leaves their headers between the rows.
        let repeats = records.retain(|row| {
            !(row.cell(0).text.eq_ignore_ascii_case(first)
                && row.filled().map(column_name).eq(fields.iter().map(String::as_str)))
        });
        Ok((records, repeats))
    }

    /// Where a message places something in this file.
    pub fn place(&self) -> String {
        match (&self.part.sheet, &self.part.sheets[..]) {
            (Some(sheet), all @ [_, _, ..]) => {
                format!("{}, sheet {sheet} (of {})", self.file.name, all.join(", "))
            }
            _ => self.file.name.clone(),
        }
    }
}
