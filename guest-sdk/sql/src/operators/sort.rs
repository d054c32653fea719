//! ORDER BY on numbers and times, as windows need it too. Equal rows keep their order.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use datafusion::arrow::compute::{SortOptions, concat_batches, take_record_batch};
use datafusion::arrow::datatypes::Float64Type;
use datafusion::common::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::LexOrdering;
use datafusion::physical_plan::sorts::sort::SortExec;
use dda_guest::numbering::in_fours;
use futures::{TryStreamExt, stream};

use super::words::{column, integers, is_number, null_rows};
use super::{BATCH_ROWS, Batches, Operator, Plan, after};

const SIGN: u64 = 1 << 63;

#[derive(Debug)]
struct Sort(LexOrdering);

pub fn of(plan: &Plan) -> Option<Arc<dyn Operator>> {
    let exec = plan.downcast_ref::<SortExec>()?;
    let fits = exec.fetch().is_none()
        && exec.expr().iter().all(|key| is_number(&key.expr, &plan.schema()));
    fits.then(|| Arc::new(Sort(exec.expr().clone())) as _)
}

/// Words that rise as the column is to be sorted; before them, if it has nulls, words for those.
fn ordered(column: &ArrayRef, options: SortOptions) -> Result<Vec<Vec<u64>>> {
    let flip = if options.descending { u64::MAX } else { 0 };
    let mut words = match column.as_primitive_opt::<Float64Type>() {
        Some(floats) => in_fours(floats.values(), |value| {
            let bits = value.to_bits();
            bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | SIGN) ^ flip
        }),
        None => in_fours(&integers(column)?, |word| word ^ SIGN ^ flip),
    };
    if column.null_count() == 0 {
        return Ok(vec![words]);
    }
    let mut nulls = vec![u64::from(options.nulls_first); words.len()];
    for row in null_rows(column) {
        (nulls[row], words[row]) = (u64::from(!options.nulls_first), 0);
    }
    Ok(vec![nulls, words])
}

/// Sorts `rows`, which rise and hold row numbers in their lowest `row_bits`. The highest bits in which
/// the words differ go above those, so that plain integers are sorted; ties then go round again.
fn sort(rows: &mut [u64], keys: &[Vec<u64>], row_bits: u32) {
    let (Some((words, later)), [_, _, ..]) = (keys.split_first(), &*rows) else { return };
    let row_mask = (1 << row_bits) - 1;
    let word = |row: u64| words[(row & row_mask) as usize];
    let ends = |(low, high): (u64, u64), &row: &u64| (low.min(word(row)), high.max(word(row)));
    let (low, high) = rows.iter().fold((u64::MAX, 0), ends);
    let dropped = row_bits.saturating_sub((high - low).leading_zeros());
    rows.iter_mut()
        .for_each(|row| *row = (word(*row) - low) >> dropped << row_bits | *row & row_mask);
    rows.sort_unstable();
    let undecided = if dropped > 0 { keys } else { later };
    if !undecided.is_empty() {
        let ties = rows.chunk_by_mut(|one, other| one >> row_bits == other >> row_bits);
        ties.for_each(|ties| sort(ties, undecided, row_bits));
    }
}

impl Operator for Sort {
    fn run(self: Arc<Self>, mut inputs: Vec<SendableRecordBatchStream>) -> Batches {
        let input = inputs.remove(0);
        after(async move {
            let all = concat_batches(&input.schema(), &input.try_collect::<Vec<_>>().await?)?;
            let mut keys = Vec::new();
            for key in &self.0 {
                keys.extend(ordered(&column(&key.expr, &all)?, key.options)?);
            }
            let count = all.num_rows();
            let (mut rows, row_bits) = (Vec::from_iter(0..count as u64), count.max(1).ilog2() + 1);
            sort(&mut rows, &keys, row_bits);
            let rows =
                UInt32Array::from(in_fours(&rows, |row| (row & ((1 << row_bits) - 1)) as u32));
            Ok(stream::iter((0..count).step_by(BATCH_ROWS).map(move |start| {
                Ok(take_record_batch(&all, &rows.slice(start, BATCH_ROWS.min(count - start)))?)
            })))
        })
    }
}
