//! Subqueries. Each is run for the outer values that it has not seen yet, a batch of them at a time.

use std::rc::Rc;

use super::evaluate::evaluate_all;
use super::group::take_all;
use super::join::{Held, Meeting};
use super::keys::Groups;
use super::{Flow, Sink};
use crate::data::{Batch, Column, Id, NO_ROW, Rows, both_valid};
use crate::failure::{Result, fail};
use crate::plan::{Answer, Correlated, Expr, Lateral, Plan, Subquery};

#[derive(Default)]
pub struct Answers {
    /// The outer values so far, or for `IN` the subquery's own.
    seen: Groups,
    /// The answer for each of those outer values; for `IN`, whether the subquery has a null.
    known: Option<Column>,
}

impl Correlated {
    fn run_for(&self, args: &[Column], rows: &[u32]) {
        let numbers = Column::from(Vec::from_iter(0..rows.len() as i64));
        let columns = [vec![numbers], take_all(args, rows)].concat();
        self.outer.change_to(Rows { count: rows.len(), columns });
    }

    /// To which outer row each row belongs.
    fn owners(&self, batch: &Batch) -> Column {
        let none = || vec![0_i64; batch.rows].into();
        batch.columns.get(&self.number).cloned().unwrap_or_else(none)
    }
}

pub fn answer(expr: &Expr, subquery: &Subquery, batch: &Batch) -> Result<Column> {
    let (args, mut answers) = (evaluate_all(&expr.args, batch)?, subquery.answers.borrow_mut());
    if let Answer::Has = subquery.answer {
        return has(subquery, &mut answers, &args[0]);
    }
    let numbers = answers.seen.number(&args, if args.is_empty() { 1 } else { batch.rows });
    let known = answers.known.get_or_insert_with(|| Column::empty(&expr.kind));
    if !numbers.new.is_empty() {
        subquery.query.run_for(&args, &numbers.new);
        known.extend(&match subquery.answer {
            Answer::Value(id) => only_values(&subquery.query, id, numbers.new.len())?,
            _ => exists(&subquery.query, numbers.new.len())?,
        });
    }
    Ok(known.take(&numbers.each))
}

fn only_values(query: &Correlated, id: Id, count: usize) -> Result<Column> {
    let (mut values, mut places) = (Column::empty(&query.plan.columns[&id]), vec![NO_ROW; count]);
    query.plan.for_each(|batch| {
        for (place, owner) in (values.len() as u32..).zip(query.owners(&batch).numbers()) {
            if std::mem::replace(&mut places[owner as usize], place) != NO_ROW {
                return fail!(
                    "a subquery that stands for one value gives more than one row; choose the row \
                     with ORDER BY and LIMIT 1, or use an aggregate"
                );
            }
        }
        values.extend(&batch.columns[&id]);
        Ok(())
    })?;
    Ok(values.take_or_null(&places))
}

fn exists(query: &Correlated, count: usize) -> Result<Column> {
    let (mut found, mut open) = (vec![false; count], count);
    query.plan.until(|batch| {
        for owner in query.owners(&batch).numbers() {
            open -= usize::from(!std::mem::replace(&mut found[owner as usize], true));
        }
        Ok(open == 0)
    })?;
    Ok(found.into())
}

/// Where the value is not found, a null on either side leaves it open, unless there are no rows.
fn has(subquery: &Subquery, answers: &mut Answers, sought: &Column) -> Result<Column> {
    if answers.known.is_none() {
        let mut has_null = false;
        subquery.query.plan.for_each(|batch| {
            let values: Vec<_> = batch.columns.into_values().collect();
            has_null |= values[0].null_rows().next().is_some();
            answers.seen.number(&values, batch.rows);
            Ok(())
        })?;
        answers.known = Some(vec![has_null].into());
    }
    let found = Column::of_numbers(&answers.seen.find(std::slice::from_ref(sought)));
    let found = found.map(|number: i64| number != i64::from(NO_ROW));
    if answers.seen.count == 0 {
        return Ok(found);
    }
    let has_null = answers.known.as_ref().is_some_and(|known| known.cells()[0]);
    let known = has_null.then(|| Rc::new(found.is(true)));
    let found = found.valid_where(known);
    let valid = both_valid(&found, sought);
    Ok(found.valid_where(valid))
}

pub fn lateral(plan: &Plan, lateral: &Lateral, sink: Sink) -> Flow {
    let (query, columns) = (&lateral.query, &plan.columns);
    plan.inputs[0].run(&mut |batch| {
        let args = evaluate_all(&lateral.args, &batch)?;
        let numbers = Groups::default().number(&args, batch.rows);
        query.run_for(&args, &numbers.new);
        let rows = query.plan.collect()?;
        let owners = query.owners(&rows);
        let keeps_streamed = lateral.keeps_all;
        let mut meeting = Meeting { conditions: &[], keeps_streamed, met: Vec::new(), columns };
        let keys = [Column::of_numbers(&numbers.each)];
        Held::new(rows, &[owners]).meet(&batch, &keys, &mut meeting, sink)
    })
}
