//! Parquet, whose columns have their types already.

mod arrow;
mod meaning;
mod values;
mod write;

use std::io::{BufReader, Read};

use dda_core::{Error, Result};
use parquet::basic::Compression;
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use rayon::prelude::*;

use self::arrow::temporal_columns;
use self::meaning::{Meaning, full_meaning, meaning};
use super::{Cells, Emit, Reader, Traits, TypedColumn, TypedFile, shielded};
use crate::names::distinct_names;
use crate::synthetic::files::{SyntheticFile, Written};
use crate::{Cursor, Input, Rules, Source};

const CELLS_A_BATCH: usize = 128 << 10;

pub struct Parquet;

impl Reader for Parquet {
    fn traits(&self) -> Traits {
        Traits { extensions: &["parquet", "pq"], ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Typed(open)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        write::write(synthetic)
    }
}

fn damaged() -> ParquetError {
    ParquetError::General(String::new())
}

/// The library's own message may quote a value.
fn unreadable(_: ParquetError) -> Error {
    Error::input(
        "it is not a readable Parquet file: it is damaged, encrypted, or of another format",
        "export it again; or set `format`",
    )
}

impl Length for Cursor {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for Cursor {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes, ParquetError> {
        // A damaged length must not be allocated.
        if start.saturating_add(length as u64) > self.size() {
            return Err(damaged());
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

struct ParquetFile {
    bytes: Cursor,
    reader: SerializedFileReader<Cursor>,
    rules: Rules,
    columns: Vec<TypedColumn>,
    /// For each of the `columns`, its place in Parquet's own schema and its meaning.
    leaves: Vec<(usize, Meaning)>,
    left_out: Vec<String>,
}

fn open(file: &Input, _: &Source, rules: Rules) -> Result<Box<dyn TypedFile>> {
    let bytes = file.open()?;
    let reader =
        shielded(&bytes, |bytes| SerializedFileReader::new(bytes.clone()).map_err(unreadable))?;
    let mut parts = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    if cfg!(target_family = "wasm")
        && parts.any(|part| matches!(part.compression(), Compression::ZSTD(_)))
    {
        return Err(Error::incomplete(
            "it is compressed with zstd, which dda cannot unpack when it runs as WebAssembly",
            "use the dda program for your system",
        ));
    }
    let schema = reader.metadata().file_metadata().schema_descr();
    let temporal = temporal_columns(reader.metadata().file_metadata());
    let (mut leaves, mut headers, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    for (index, column) in schema.columns().iter().enumerate() {
        let header = schema.get_column_root(index).name();
        let nested = column.path().parts().len() > 1 || column.max_rep_level() > 0;
        let meaning = match rules {
            Rules::First => meaning(column),
            _ => full_meaning(column, temporal.get(header).copied()),
        };
        match meaning.filter(|_| !nested) {
            Some(meaning) => {
                leaves.push((index, meaning));
                headers.push(header.to_owned());
            }
            None if nested => left_out.push(format!("`{header}` is nested, and is left out")),
            None => {
                left_out.push(format!("`{header}` has a type that tables lack, and is left out"))
            }
        }
    }
    left_out.dedup();
    let named = distinct_names(&headers)?.into_iter().zip(headers).zip(&leaves).enumerate();
    let columns = named.map(|(index, ((name, header), &(_, meaning)))| TypedColumn {
        is_unsigned: meaning == Meaning::Unsigned,
        is_duration: matches!(meaning, Meaning::Duration { .. } | Meaning::Interval),
        is_doubtful: meaning.is_doubtful(),
        ..TypedColumn::new(index, name, header, meaning.kind())
    });
    Ok(Box::new(ParquetFile { bytes, reader, rules, columns: columns.collect(), leaves, left_out }))
}

impl TypedFile for ParquetFile {
    fn columns(&self) -> &[TypedColumn] {
        &self.columns
    }

    fn notes(&self) -> &[String] {
        &self.left_out
    }

    fn rows(&self) -> u64 {
        let groups = self.reader.metadata().row_groups().iter();
        groups.fold(0, |rows, group| rows.saturating_add(group.num_rows().max(0) as u64))
    }

    fn batches(&self, columns: &[TypedColumn], emit: Emit) -> Result<()> {
        let leaves: Vec<_> = columns.iter().map(|column| self.leaves[column.index]).collect();
        let batch = (CELLS_A_BATCH / leaves.len().max(1)).clamp(64, 8192);
        for (index, group) in self.reader.metadata().row_groups().iter().enumerate() {
            let mut readers: Vec<_> = shielded(&self.bytes, |_| {
                let group = self.reader.get_row_group(index).map_err(unreadable)?;
                let readers = leaves.iter().map(|&(place, _)| group.get_column_reader(place));
                readers.collect::<Result<_, _>>().map_err(unreadable)
            })?;
            let mut left = usize::try_from(group.num_rows()).unwrap_or(0);
            while left > 0 {
                let rows = left.min(batch);
                let read = |(reader, &(_, meaning)): (&mut ColumnReader, &(usize, Meaning))| {
                    shielded(&self.bytes, |_| {
                        values::read(reader, meaning, self.rules, rows).map_err(unreadable)
                    })
                };
                let values =
                    readers.par_iter_mut().zip(&leaves).map(read).collect::<Result<_>>()?;
                if !emit(rows, values) {
                    return Ok(());
                }
                left -= rows;
            }
        }
        Ok(())
    }
}
