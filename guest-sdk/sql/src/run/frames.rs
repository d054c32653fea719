//! The partitions, peers and frames of sorted rows.

use std::cmp::Ordering;
use std::ops::Range;

use crate::data::{Batch, Value};
use crate::failure::{Result, fail};
use crate::plan::{Bound, Direction, Expr};

/// Stretches of rows that are equal in some keys.
pub struct Stretches {
    /// The first row of each, and then the count of rows.
    starts: Vec<u32>,
    /// To which each row belongs.
    pub of_row: Vec<u32>,
}

impl Stretches {
    /// `words` are in the rows' order from before the sort.
    pub fn new(words: &[Vec<u64>], order: &[u32]) -> Self {
        let mut begins = vec![false; order.len()];
        for words in words {
            let mut before = None;
            for (begins, &row) in begins.iter_mut().zip(order) {
                let word = Some(words[row as usize]);
                *begins |= std::mem::replace(&mut before, word) != word;
            }
        }
        let mut starts = Vec::new();
        let of_row = (0..).zip(begins).map(|(row, begins)| {
            if begins || row == 0 {
                starts.push(row);
            }
            starts.len() as u32 - 1
        });
        let of_row = of_row.collect();
        starts.push(order.len() as u32);
        Self { starts, of_row }
    }

    #[inline]
    pub fn round(&self, row: u32) -> Range<u32> {
        let stretch = self.of_row[row as usize] as usize;
        self.starts[stretch]..self.starts[stretch + 1]
    }
}

pub struct Sorted {
    pub rows: Batch,
    pub partitions: Stretches,
    pub peers: Stretches,
    /// Of the first sort key.
    pub direction: Direction,
}

impl Sorted {
    pub fn frames(&self, [start, end]: &[Bound; 2]) -> Result<Vec<Range<u32>>> {
        let (starts, ends) = (self.edges(start, false)?, self.edges(end, true)?);
        Ok(starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect())
    }

    /// For each row, the first row of its frame, or the one after the last.
    fn edges(&self, bound: &Bound, is_end: bool) -> Result<Vec<u32>> {
        let edge_of = |range: Range<u32>| if is_end { range.end } else { range.start };
        let rows = 0..self.rows.rows as u32;
        let (offsets, back) = match bound {
            Bound::Unbounded => {
                return Ok(rows.map(|row| edge_of(self.partitions.round(row))).collect());
            }
            Bound::Range { key, edge, back } => return self.reached(key, edge, *back, is_end),
            Bound::Rows { offset, back } | Bound::Groups { offset, back } => {
                (offset.evaluate(&self.rows)?, *back)
            }
        };
        if offsets.null_rows().next().is_some() || offsets.cells::<i64>().iter().any(|&by| by < 0) {
            return fail!("the offset of a frame is null or negative");
        }
        let edges = rows.zip(offsets.cells::<i64>()).map(|(row, &offset)| {
            let offset = offset.min(u32::MAX.into());
            let step = i64::from(is_end) + if back { -offset } else { offset };
            let edge = match bound {
                Bound::Rows { .. } => i64::from(row) + step,
                _ => {
                    let group = i64::from(self.peers.of_row[row as usize]) + step;
                    let starts = &self.peers.starts;
                    starts[group.clamp(0, starts.len() as i64 - 1) as usize].into()
                }
            };
            let partition = self.partitions.round(row);
            edge.clamp(partition.start.into(), partition.end.into()) as u32
        });
        Ok(edges.collect())
    }

    fn reached(&self, key: &Expr, edge: &Expr, back: bool, is_end: bool) -> Result<Vec<u32>> {
        let (keys, edges) = (key.evaluate(&self.rows)?, edge.evaluate(&self.rows)?);
        let Direction { descending, nulls_first } = self.direction;
        let order = |key: &Value, edge: &Value| match (key.is_null(), nulls_first) {
            (true, true) => Ordering::Less,
            (true, false) => Ordering::Greater,
            _ if descending => edge.order(key),
            _ => key.order(edge),
        };
        // The edge moves little from one row to the next.
        let mut at = 0;
        let reached = (0..self.rows.rows as u32).map(|row| {
            let (key, edge) = (keys.get(row as usize), edges.get(row as usize));
            if key.is_null() {
                let peers = self.peers.round(row);
                return Ok(if is_end { peers.end } else { peers.start });
            }
            let own = order(&key, &edge);
            if edge.is_null() || if back { own.is_lt() } else { own.is_gt() } {
                return fail!("the offset of a frame is null or negative");
            }
            let is_before = |row: u32| {
                let order = order(&keys.get(row as usize), &edge);
                order.is_lt() || (is_end && order.is_eq())
            };
            let partition = self.partitions.round(row);
            at = partition.start.max(at);
            while at > partition.start && !is_before(at - 1) {
                at -= 1;
            }
            while at < partition.end && is_before(at) {
                at += 1;
            }
            Ok(at)
        });
        reached.collect()
    }
}
