//! A table of the snapshot. A scan holds one chunk of each column that the query uses.

use std::rc::Rc;

use dda_guest::numbering::in_fours;
use dda_guest::storage::{self, Chunk, Layout};

use super::{Named, Table};
use crate::data::{Batch, Column, Id, Schema, Texts, Values};
use crate::failure::{Failure, Result, fail};
use crate::run::{Flow, Sink};
use crate::types::Type;

pub fn open(alias: &str) -> Result<Named> {
    let layout = Layout::of(alias)?;
    let columns = layout.columns.iter().map(|column| (column.name.clone(), type_of(column.kind)));
    Ok(Named { columns: columns.collect(), table: Rc::new(Table::Stored(layout)) })
}

fn type_of(kind: storage::Type) -> Type {
    match kind {
        storage::Type::Integer => Type::Integer,
        storage::Type::Float => Type::Float,
        storage::Type::Decimal { scale } => Type::Decimal(scale),
        storage::Type::Boolean => Type::Boolean,
        storage::Type::Text => Type::Text,
        storage::Type::Date => Type::Date,
        storage::Type::Timestamp { utc: false } => Type::Timestamp,
        storage::Type::Timestamp { utc: true } => Type::Instant,
        // A type from a later format: the table stays usable, and only reading this column fails.
        _ => Type::Null,
    }
}

pub fn scan(layout: &Layout, ids: &[Id], wanted: &Schema, sink: Sink) -> Flow {
    let columns = ids.iter().zip(&layout.columns).filter(|(id, _)| wanted.contains_key(id));
    let mut files: Vec<_> = columns.map(|(id, column)| (*id, column.open())).collect();
    for (group, &rows) in layout.groups.iter().enumerate() {
        let columns = files.iter_mut().map(|(id, file)| {
            Ok((*id, decode(&file.chunk(group).map_err(Failure::from)?, &wanted[id])?))
        });
        sink(Batch { rows, columns: columns.collect::<Result<_>>()? })?;
    }
    Ok(())
}

fn decode(chunk: &Chunk, kind: &Type) -> Result<Column> {
    let values = match kind {
        Type::Null => {
            return fail!(
                "a column has a type that this engine does not know; install a newer one"
            );
        }
        Type::Float => collect(chunk, Chunk::floats).into(),
        Type::Decimal(_) => collect(chunk, Chunk::decimals).into(),
        Type::Boolean => Column::from(collect(chunk, Chunk::integers)).map(|bit: i64| bit != 0),
        Type::Text => {
            let mut offsets: Vec<_> = chunk.texts().offsets().collect();
            // A null names the first entry, even where no row has one.
            offsets.resize(offsets.len().max(2), 0);
            let codes = in_fours(&collect(chunk, Chunk::codes), u32::from);
            Values::Texts(Texts::new(chunk.texts().as_str().into(), offsets, codes)).into()
        }
        _ => collect(chunk, Chunk::integers).into(),
    };
    Ok(values.valid_where(chunk.validity().map(|bitmap| {
        let bits =
            bitmap.iter().map(|byte| [0, 1, 2, 3, 4, 5, 6, 7].map(|bit| byte >> bit & 1 == 1));
        let mut valid = Vec::from_iter(bits).into_flattened();
        valid.truncate(chunk.rows());
        Rc::new(valid)
    })))
}

fn collect<'a, T>(chunk: &Chunk<'a>, append: fn(&Chunk<'a>, &mut Vec<T>)) -> Vec<T> {
    let mut values = Vec::with_capacity(chunk.rows().next_multiple_of(8));
    append(chunk, &mut values);
    values
}
