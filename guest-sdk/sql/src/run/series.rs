//! `range` and `generate_series`.

use super::evaluate::evaluate_all;
use super::{Flow, Sink};
use crate::data::{BATCH_ROWS, Batch, Value};
use crate::failure::{Result, fail};
use crate::functions::calendar::shifted;
use crate::plan::{Plan, Series};

pub fn run(plan: &Plan, series: &Series, sink: Sink) -> Flow {
    plan.inputs[0].run(&mut |batch| {
        let args = evaluate_all(&series.args, &batch)?;
        let (mut rows, mut values) = (Vec::new(), Vec::<i64>::new());
        let mut flush = |rows: &mut Vec<u32>, values: &mut Vec<i64>| {
            let mut full: Batch = batch.take(&std::mem::take(rows), &plan.columns);
            full.columns.insert(series.id, std::mem::take(values).into());
            sink(full)
        };
        for row in 0..batch.rows {
            let (Value::Integer(start), Value::Integer(end), step) =
                (args[0].get(row), args[1].get(row), args[2].get(row))
            else {
                continue;
            };
            let Some(rises) = rises(&step)? else { continue };
            let is_within = |at: &i64| match at.cmp(&end) {
                std::cmp::Ordering::Equal => series.has_end,
                order => order.is_lt() == rises,
            };
            let next = |at: &i64| match step {
                Value::Interval(step) => shifted(*at, step),
                Value::Integer(step) => at.checked_add(step),
                _ => None,
            };
            for value in std::iter::successors(Some(start), next).take_while(is_within) {
                rows.push(row as u32);
                values.push(value);
                if values.len() == BATCH_ROWS {
                    flush(&mut rows, &mut values)?;
                }
            }
        }
        flush(&mut rows, &mut values)
    })
}

fn rises(step: &Value) -> Result<Option<bool>> {
    let parts = match *step {
        Value::Integer(step) => [step, 0, 0],
        Value::Interval(step) => [step.months.into(), step.days.into(), step.micros],
        _ => return Ok(None),
    };
    match (parts.iter().any(|part| *part > 0), parts.iter().any(|part| *part < 0)) {
        (rises, falls) if rises != falls => Ok(Some(rises)),
        _ => fail!("the step of a series must go either up or down"),
    }
}
