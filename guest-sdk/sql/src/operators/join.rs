//! Joins on equal keys. The left side is held, and the right one streams by and keeps its order.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, UInt32Array};
use datafusion::arrow::buffer::{NullBuffer, ScalarBuffer};
use datafusion::arrow::compute::{concat_batches, take};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::common::JoinType::{Inner, Right, RightAnti, RightSemi};
use datafusion::common::{JoinType, NullEquality, Result};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::joins::HashJoinExec;
use dda_guest::numbering::{Numbering, UNSEEN, scatter};
use futures::{StreamExt, TryStreamExt, stream};

use super::words::{Expr, Words, columns, has_words, null_rows};
use super::{BATCH_ROWS, Batches, Operator, Plan, after};

#[derive(Debug)]
struct Join {
    left_keys: Vec<Expr>,
    right_keys: Vec<Expr>,
    kind: JoinType,
    /// Of the left columns followed by the right ones.
    projection: Vec<usize>,
    schema: SchemaRef,
}

pub fn of(plan: &Plan) -> Option<Arc<dyn Operator>> {
    let exec = plan.downcast_ref::<HashJoinExec>()?;
    let (left, right) = (exec.left.schema(), exec.right.schema());
    let is_plain = |(one, other): &(Expr, Expr)| {
        has_words(one, &left) && one.data_type(&left).ok() == other.data_type(&right).ok()
    };
    let fits = matches!(exec.join_type, Inner | Right | RightSemi | RightAnti)
        && !exec.null_aware
        && exec.null_equality == NullEquality::NullEqualsNothing
        && exec.filter.is_none()
        && plan.fetch().is_none()
        && exec.on.iter().all(is_plain);
    let (left_keys, right_keys) = exec.on.iter().cloned().unzip();
    let all = || (0..exec.join_schema().fields().len()).collect();
    let mut projection = exec.projection.as_deref().map_or_else(all, <[usize]>::to_vec);
    if matches!(exec.join_type, RightSemi | RightAnti) {
        projection.iter_mut().for_each(|column| *column += left.fields().len());
    }
    let join =
        Join { left_keys, right_keys, kind: exec.join_type, projection, schema: plan.schema() };
    fits.then(|| Arc::new(join) as _)
}

/// The keys of a batch.
struct Keys {
    each: Vec<ScalarBuffer<u64>>,
    /// One word for all the keys of a row. Of several keys it is a hash, so it may collide.
    joint: ScalarBuffer<u64>,
    nulls: Vec<usize>,
}

impl Keys {
    fn of(columns: &[ArrayRef], words: &mut [Words]) -> Result<Self> {
        let each = words.iter_mut().zip(columns).map(|(words, column)| words.of(column));
        let each = each.collect::<Result<Vec<_>>>()?;
        let joint = each[1..].iter().fold(each[0].clone(), |joint, next| {
            joint.iter().zip(next).map(|(&so_far, word)| scatter(so_far) ^ word).collect()
        });
        Ok(Self { each, joint, nulls: columns.iter().flat_map(|one| null_rows(one)).collect() })
    }

    fn agree(&self, row: u32, other: &Self, other_row: u32) -> bool {
        // Equal joint words and equal later keys leave the first key no way to differ.
        let mut later = self.each[1..].iter().zip(&other.each[1..]);
        later.all(|(ours, theirs)| ours[row as usize] == theirs[other_row as usize])
    }
}

/// The left side.
struct Held {
    rows: RecordBatch,
    keys: Keys,
    /// From a joint word to the first row that has it.
    first: Numbering,
    /// From a row to the next with the same joint word; empty if no two have one.
    next: Vec<u32>,
    /// For a large hashed table, a bit for each word. Most rows without a partner stop here.
    sieve: Vec<u64>,
}

impl Held {
    fn new(rows: RecordBatch, keys: Keys) -> Self {
        let mut first = Numbering::default();
        let firsts = first.number(&keys.joint, keys.nulls.iter().copied(), |row| row as u32);
        let mut next = Vec::new();
        for (row, &first) in
            firsts.iter().enumerate().rev().filter(|(row, at)| **at as usize != *row)
        {
            next.resize(firsts.len(), UNSEEN);
            next[row] = std::mem::replace(&mut next[first as usize], row as u32);
        }
        let mut sieve = Vec::new();
        if first.is_hashed() && firsts.len() > BATCH_ROWS {
            sieve.resize((firsts.len() / 8).next_power_of_two(), 0);
            for &word in &keys.joint {
                let (at, bits) = place_in(&sieve, word);
                sieve[at] |= bits;
            }
        }
        Self { rows, keys, first, next, sieve }
    }

    /// For each right row, the first left row that may be its partner.
    fn candidates(&self, keys: &Keys) -> Vec<u32> {
        let mut found;
        if self.sieve.is_empty() {
            found = self.first.find(&keys.joint);
        } else {
            let (mut rows, mut count) = (vec![0; keys.joint.len()], 0);
            for (row, &word) in keys.joint.iter().enumerate() {
                let (at, bits) = place_in(&self.sieve, word);
                rows[count] = row;
                count += usize::from(self.sieve[at] & bits == bits);
            }
            let words: Vec<_> = rows[..count].iter().map(|&row| keys.joint[row]).collect();
            found = vec![UNSEEN; rows.len()];
            rows.iter().zip(self.first.find(&words)).for_each(|(&row, first)| found[row] = first);
        }
        keys.nulls.iter().for_each(|&row| found[row] = UNSEEN);
        found
    }
}

#[inline]
fn place_in(sieve: &[u64], word: u64) -> (usize, u64) {
    let hash = scatter(word);
    ((hash >> 32) as usize & (sieve.len() - 1), 1 << (hash >> 58) | 1 << (hash >> 26 & 63))
}

/// One right batch on its way through. It may have far more partners than one batch should hold.
struct Probe {
    join: Arc<Join>,
    held: Arc<Held>,
    rows: RecordBatch,
    keys: Keys,
    /// For each row, the next left row to try.
    candidates: Vec<u32>,
    row: usize,
    has_partner: bool,
}

impl Probe {
    fn pairs(&mut self) -> (Vec<u32>, Vec<u32>) {
        let (mut left, mut right, held) = (Vec::new(), Vec::new(), &*self.held);
        let keeps_unmatched = matches!(self.join.kind, Right | RightAnti);
        let keeps_matched = self.join.kind != RightAnti;
        let one_is_enough = matches!(self.join.kind, RightSemi | RightAnti);
        while left.len() < BATCH_ROWS {
            if !keeps_unmatched {
                let rest = &self.candidates[self.row..];
                self.row += rest.iter().position(|&at| at != UNSEEN).unwrap_or(rest.len());
            }
            let Some(candidate) = self.candidates.get_mut(self.row) else { break };
            let (tried, row) = (*candidate, self.row as u32);
            let matches = tried != UNSEEN && held.keys.agree(tried, &self.keys, row);
            *candidate = held.next.get(tried as usize).copied().unwrap_or(UNSEEN);
            self.has_partner |= matches;
            let is_done = *candidate == UNSEEN || (matches && one_is_enough);
            if (matches && keeps_matched) || (is_done && keeps_unmatched && !self.has_partner) {
                left.push(if matches { tried } else { UNSEEN });
                right.push(row);
            }
            if is_done {
                (self.row, self.has_partner) = (self.row + 1, false);
            }
        }
        (left, right)
    }

    fn batch(&self, left: Vec<u32>, right: Vec<u32>) -> Result<RecordBatch> {
        let partnered = || NullBuffer::from_iter(left.iter().map(|&row| row != UNSEEN));
        let nulls = left.contains(&UNSEEN).then(partnered);
        let (left, right) = (UInt32Array::new(left.into(), nulls), UInt32Array::from(right));
        let held = self.held.rows.columns();
        let column = |&index: &usize| match held.get(index) {
            Some(column) => take(column, &left, None),
            None => take(self.rows.column(index - held.len()), &right, None),
        };
        let columns = self.join.projection.iter().map(column).collect::<Result<_, _>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(right.len()));
        Ok(RecordBatch::try_new_with_options(self.join.schema.clone(), columns, &options)?)
    }
}

impl Iterator for Probe {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let (left, right) = self.pairs();
        (!right.is_empty()).then(|| self.batch(left, right))
    }
}

impl Operator for Join {
    fn run(self: Arc<Self>, mut inputs: Vec<SendableRecordBatchStream>) -> Batches {
        let (right, left) = (inputs.remove(1), inputs.remove(0));
        after(async move {
            let rows = concat_batches(&left.schema(), &left.try_collect::<Vec<_>>().await?)?;
            let mut words: Vec<_> = self.left_keys.iter().map(|_| Words::default()).collect();
            let keys = Keys::of(&columns(&self.left_keys, &rows)?, &mut words)?;
            words.iter_mut().for_each(|words| words.closed = true);
            let held = Arc::new(Held::new(rows, keys));
            let probe = move |rows: Result<RecordBatch>| -> Result<_> {
                let (rows, join, held) = (rows?, self.clone(), held.clone());
                let keys = Keys::of(&columns(&join.right_keys, &rows)?, &mut words)?;
                let candidates = held.candidates(&keys);
                let probe =
                    Probe { join, held, rows, keys, candidates, row: 0, has_partner: false };
                Ok(stream::iter(probe))
            };
            Ok(right.map(probe).try_flatten())
        })
    }
}
