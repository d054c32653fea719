//! ORDER BY. If the rows do not fit, a sample of them cuts the order into stretches, and each of
//! those is one more pass over the input.

use super::evaluate::evaluate_all;
use super::group::take_all;
use super::passes::BYTES_A_PASS;
use super::sort::{order, words};
use super::{Flow, Sink};
use crate::data::{BATCH_ROWS, Batch, Column, bytes_of, positions};
use crate::failure::Result;
use crate::functions::{Comparison, compare_columns};
use crate::plan::{Plan, SortKey};

/// A prime, so that it falls in with no pattern of the rows.
const ROWS_A_SAMPLE: u64 = 1009;

fn keys_of(keys: &[SortKey], batch: &Batch) -> Result<Vec<Column>> {
    evaluate_all(keys.iter().map(|key| &key.expr), batch)
}

fn sorted(keys: &[SortKey], all: &Batch) -> Result<Vec<u32>> {
    Ok(order(&words(&keys_of(keys, all)?, keys), all.rows))
}

fn hand_on(all: &Batch, rows: &[u32], plan: &Plan, sink: Sink) -> Flow {
    rows.chunks(BATCH_ROWS).try_for_each(|rows| sink(all.take(rows, &plan.columns)))
}

/// `most` says how many rows are wanted, if not all.
pub fn run(plan: &Plan, keys: &[SortKey], most: Option<usize>, sink: Sink) -> Flow {
    let (input, most) = (&plan.inputs[0], most.unwrap_or(usize::MAX));
    let (mut all, mut last, mut rows_a_pass) = (Batch::empty(&input.columns), None, None);
    input.until(|mut batch| {
        if let Some(last) = &last {
            let is_later =
                is_beyond(&keys[0].expr.evaluate(&batch)?, last, keys[0].direction.descending);
            batch = batch.keep(&positions(&is_later.is(false)), &input.columns);
        }
        all.extend(&batch);
        if all.rows > most.saturating_mul(2).max(BATCH_ROWS / 16) {
            let best = all.take(&sorted(keys, &all)?[..most], &input.columns);
            last = Some(keys[0].expr.evaluate_on(&best, &[most as u32 - 1])?);
            // A copy lets go of the text of the other rows.
            all = Batch::empty(&input.columns);
            all.extend(&best);
        }
        let bytes = bytes_of(all.columns.values()) + all.rows * 8 * keys.len();
        rows_a_pass =
            (bytes > BYTES_A_PASS && input.can_be_read_again()).then_some(all.rows as u64);
        Ok(rows_a_pass.is_some())
    })?;
    let Some(rows_a_pass) = rows_a_pass else {
        return hand_on(&all, &sorted(keys, &all)?, plan, sink);
    };
    drop(all);
    let cuts = cuts(input, keys, rows_a_pass)?;
    (0..=cuts.len()).try_for_each(|at| {
        let all =
            between([at.checked_sub(1).map(|before| &cuts[before]), cuts.get(at)], input, keys)?;
        hand_on(&all, &sorted(keys, &all)?, plan, sink)
    })
}

/// Which rows are known to be above `edge`, or below it. No null is.
fn is_beyond(column: &Column, edge: &Column, below: bool) -> Column {
    let comparison = if below { Comparison::Below } else { Comparison::Above };
    compare_columns(comparison, column, edge).is(true).into()
}

/// The row with which a stretch begins. Its place in the input settles a tie.
struct Cut {
    keys: Vec<Column>,
    place: u64,
}

fn cuts(input: &Plan, keys: &[SortKey], rows_a_pass: u64) -> Result<Vec<Cut>> {
    let (mut sample, mut seen) = (Batch::empty(&input.columns), 0);
    input.for_each(|batch| {
        let first = (u64::next_multiple_of(seen, ROWS_A_SAMPLE) - seen) as u32;
        let rows = Vec::from_iter((first..batch.rows as u32).step_by(ROWS_A_SAMPLE as usize));
        sample.extend(&batch.keep(&rows, &input.columns));
        seen += batch.rows as u64;
        Ok(())
    })?;
    let (columns, order) = (keys_of(keys, &sample)?, sorted(keys, &sample)?);
    let rows = order.into_iter().step_by((rows_a_pass / ROWS_A_SAMPLE).max(1) as usize).skip(1);
    Ok(rows
        .map(|row| Cut { keys: take_all(&columns, &[row]), place: u64::from(row) * ROWS_A_SAMPLE })
        .collect())
}

/// The rows from the first cut on, and before the second.
fn between([from, to]: [Option<&Cut>; 2], input: &Plan, keys: &[SortKey]) -> Result<Batch> {
    let (mut all, mut seen) = (Batch::empty(&input.columns), 0);
    input.for_each(|batch| {
        let (columns, descending) = (keys_of(keys, &batch)?, keys[0].direction.descending);
        let edges = || {
            [(from, true), (to, false)]
                .into_iter()
                .filter_map(|(cut, is_first)| Some((cut?, is_first)))
        };
        // The first key settles most rows.
        let outside = edges()
            .map(|(cut, is_first)| is_beyond(&columns[0], &cut.keys[0], is_first != descending));
        let outside = outside.reduce(|one, other| one.zip(&other, |a: bool, b: bool| a | b));
        let mut rows = positions(&outside.map_or(vec![true; batch.rows], |it| it.is(false)));
        for (cut, is_first) in edges() {
            let mut together = take_all(&columns, &rows);
            for (own, key) in together.iter_mut().zip(&cut.keys) {
                own.extend(key);
            }
            let (words, last) = (words(&together, keys), rows.len());
            let is_before = |at: usize, row: u32| {
                let differing = words.iter().find(|words| words[at] != words[last]);
                differing.map_or(seen + u64::from(row) < cut.place, |words| words[at] < words[last])
            };
            rows = (0..)
                .zip(rows)
                .filter(|&(at, row)| is_before(at, row) != is_first)
                .map(|it| it.1)
                .collect();
        }
        all.extend(&batch.keep(&rows, &input.columns));
        seen += batch.rows as u64;
        Ok(())
    })?;
    Ok(all)
}
