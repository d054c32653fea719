//! Some rows on their way through a query.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use super::Column;
use crate::types::Type;

pub const BATCH_ROWS: usize = 1 << 16;

/// Names a column of a query. A step finds its columns by these, and so cares for no order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(u32);

impl Id {
    pub fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub type Schema = BTreeMap<Id, Type>;

#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub rows: usize,
    pub columns: BTreeMap<Id, Column>,
}

/// Rows outside any query, whose columns go by their places.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    pub count: usize,
    pub columns: Vec<Column>,
}

/// The numbers below `count`, a batch at a time.
pub fn pieces(count: usize) -> impl Iterator<Item = Vec<u32>> {
    let piece = move |start: usize| (start as u32..count.min(start + BATCH_ROWS) as u32).collect();
    (0..count).step_by(BATCH_ROWS).map(piece)
}

impl Batch {
    pub fn empty(schema: &Schema) -> Self {
        let columns = schema.iter().map(|(id, kind)| (*id, Column::empty(kind)));
        Self { rows: 0, columns: columns.collect() }
    }

    pub fn only(mut self, schema: &Schema) -> Self {
        self.columns.retain(|id, _| schema.contains_key(id));
        self
    }

    /// Those of its rows, and those of its columns that are in `schema`.
    pub fn take(&self, rows: &[u32], schema: &Schema) -> Self {
        let kept = self.columns.iter().filter(|(id, _)| schema.contains_key(id));
        let columns = kept.map(|(id, column)| (*id, column.take_or_null(rows)));
        Self { rows: rows.len(), columns: columns.collect() }
    }

    /// As [`take`](Self::take), for rows that rise.
    pub fn keep(&self, rows: &[u32], schema: &Schema) -> Self {
        let kept = self.columns.iter().filter(|(id, _)| schema.contains_key(id));
        let is_all = rows.len() == self.rows;
        let columns =
            kept.map(|(id, column)| (*id, if is_all { column.clone() } else { column.take(rows) }));
        Self { rows: rows.len(), columns: columns.collect() }
    }

    pub fn extend(&mut self, more: &Self) {
        self.rows += more.rows;
        self.columns.iter_mut().for_each(|(id, column)| column.extend(&more.columns[id]));
    }

    pub fn in_order(&self, ids: &[Id]) -> Rows {
        Rows { count: self.rows, columns: ids.iter().map(|id| self.columns[id].clone()).collect() }
    }
}

impl Rows {
    pub fn named(&self, ids: &[Id]) -> Batch {
        let columns = ids.iter().copied().zip(self.columns.iter().cloned());
        Batch { rows: self.count, columns: columns.collect() }
    }
}
