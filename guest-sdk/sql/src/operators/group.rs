//! GROUP BY. Groups come out in the order in which they first occur.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use datafusion::arrow::compute::{concat, take};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::record_batch::RecordBatch;
use datafusion::common::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, GroupClusteringMode};
use datafusion::physical_plan::udaf::AggregateFunctionExpr;
use dda_guest::numbering::{Numbering, pair_words};
use futures::{TryStreamExt, stream};

use super::words::{Expr, Words, column, columns, has_words, null_rows};
use super::{BATCH_ROWS, Batches, Operator, Plan, after};

#[derive(Debug)]
struct Group {
    keys: Vec<Expr>,
    aggregates: Vec<(Arc<AggregateFunctionExpr>, Option<Expr>)>,
    schema: SchemaRef,
}

pub fn of(plan: &Plan) -> Option<Arc<dyn Operator>> {
    let exec = plan.downcast_ref::<AggregateExec>()?;
    let keys = exec.group_expr().input_exprs();
    let is_plain = |one: &Arc<AggregateFunctionExpr>| {
        one.groups_accumulator_supported() && one.order_bys().is_empty()
    };
    let fits = matches!(exec.mode(), AggregateMode::Single | AggregateMode::SinglePartitioned)
        && *exec.group_clustering_mode() == GroupClusteringMode::None
        && exec.limit_options().is_none()
        && exec.group_expr().is_single()
        && !keys.is_empty()
        && keys.iter().all(|key| has_words(key, &exec.input().schema()))
        && exec.aggr_expr().iter().all(is_plain);
    let aggregates = exec.aggr_expr().iter().cloned().zip(exec.filter_expr().to_vec()).collect();
    fits.then(|| Arc::new(Group { keys, aggregates, schema: plan.schema() }) as _)
}

/// One column of the key.
#[derive(Default)]
struct Key {
    words: Words,
    values: Counted,
    /// The pairs of the key so far and this column's value.
    pairs: Counted,
    /// Its value in each group.
    firsts: Vec<ArrayRef>,
}

#[derive(Default)]
struct Counted {
    numbering: Numbering,
    count: u32,
}

impl Counted {
    /// Each row's number, and the rows that brought a new one.
    fn number(&mut self, words: &[u64], nulls: Vec<usize>) -> (Vec<u32>, Vec<u32>) {
        let mut new = Vec::new();
        let numbers = self.numbering.number(words, nulls, |row| {
            new.push(row as u32);
            self.count += 1;
            self.count - 1
        });
        (numbers, new)
    }
}

/// Each row's group, and how many groups are new.
fn number(keys: &mut [Key], columns: &[ArrayRef]) -> Result<(Vec<usize>, usize)> {
    let (mut groups, mut new) = (Vec::new(), Vec::new());
    for (index, (key, column)) in keys.iter_mut().zip(columns).enumerate() {
        let values = key.values.number(&key.words.of(column)?, null_rows(column));
        (groups, new) = if index == 0 {
            values
        } else {
            key.pairs.number(&pair_words(&groups, &values.0), Vec::new())
        };
    }
    let new = UInt32Array::from(new);
    for (key, column) in keys.iter_mut().zip(columns).filter(|_| !new.is_empty()) {
        let firsts = take(column, &new, None)?;
        // A view would keep the text of its whole batch in memory.
        let copied = firsts.as_string_view_opt().map(|texts| Arc::new(texts.gc()) as ArrayRef);
        key.firsts.push(copied.unwrap_or(firsts));
    }
    Ok((groups.into_iter().map(|group| group as usize).collect(), new.len()))
}

impl Group {
    async fn all(&self, mut input: SendableRecordBatchStream) -> Result<RecordBatch> {
        let mut keys: Vec<_> = self.keys.iter().map(|_| Key::default()).collect();
        let states = self.aggregates.iter().map(|(one, _)| one.create_groups_accumulator());
        let mut states: Vec<Box<dyn GroupsAccumulator>> = states.collect::<Result<_>>()?;
        let mut count = 0;
        while let Some(batch) = input.try_next().await? {
            let (groups, new) = number(&mut keys, &columns(&self.keys, &batch)?)?;
            count += new;
            for ((aggregate, filter), state) in self.aggregates.iter().zip(&mut states) {
                let filter = filter.as_ref().map(|filter| column(filter, &batch)).transpose()?;
                let filter = filter.as_ref().map(AsArray::as_boolean);
                // A row that the filter leaves out must not make an argument fail.
                let argument = |expr: &Expr| match filter {
                    Some(kept) => {
                        expr.evaluate_selection(&batch, kept)?.into_array(batch.num_rows())
                    }
                    None => column(expr, &batch),
                };
                let arguments =
                    aggregate.expressions().iter().map(argument).collect::<Result<Vec<_>>>()?;
                state.update_batch(&arguments, &groups, filter, count)?;
            }
        }
        if count == 0 {
            return Ok(RecordBatch::new_empty(self.schema.clone()));
        }
        let keys = keys.into_iter().map(|key| {
            Ok(concat(&key.firsts.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?)
        });
        let results = states.into_iter().map(|mut state| state.evaluate(EmitTo::All));
        Ok(RecordBatch::try_new(self.schema.clone(), keys.chain(results).collect::<Result<_>>()?)?)
    }
}

impl Operator for Group {
    fn run(self: Arc<Self>, mut inputs: Vec<SendableRecordBatchStream>) -> Batches {
        after(async move {
            let all = self.all(inputs.remove(0)).await?;
            let starts = (0..all.num_rows()).step_by(BATCH_ROWS);
            let part = move |start| Ok(all.slice(start, BATCH_ROWS.min(all.num_rows() - start)));
            Ok(stream::iter(starts.map(part)))
        })
    }
}
