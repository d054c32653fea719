//! The value of an expression for each row of a batch.

use std::cell::RefCell;
use std::rc::Rc;

use dda_guest::Rng;
use dda_guest::numbering::in_fours;

use super::subquery;
use crate::data::{Batch, Column, NO_ROW, both_valid, positions};
use crate::failure::Result;
use crate::plan::{Expr, Form};

thread_local! {
    static DRAWS: RefCell<Rng> = RefCell::new(Rng::new());
}

pub fn evaluate_all<'a>(
    exprs: impl IntoIterator<Item = &'a Expr>,
    batch: &Batch,
) -> Result<Vec<Column>> {
    exprs.into_iter().map(|expr| expr.evaluate(batch)).collect()
}

/// The rows for which all conditions hold. One that can fail sees only the rows that are left.
pub fn passing(conditions: &[Expr], batch: &Batch) -> Result<Vec<u32>> {
    let at_once = 1 + conditions.iter().skip(1).take_while(|one| one.is_harmless()).count();
    let mut holds = Column::from(vec![true]);
    for condition in &conditions[..at_once] {
        let truths = Column::from(condition.evaluate(batch)?.is(true));
        holds = if holds.len() == 1 && holds.cells()[0] {
            truths
        } else {
            holds.zip(&truths, |a: bool, b: bool| a & b)
        };
    }
    let mut rows = positions(holds.cells());
    for condition in &conditions[at_once..] {
        rows = among(&rows, &condition.evaluate_on(batch, &rows)?.is(true));
    }
    Ok(rows)
}

/// Those of `rows` whose flag is set.
fn among(rows: &[u32], flags: &[bool]) -> Vec<u32> {
    in_fours(&positions(flags), |at| rows[at as usize])
}

impl Expr {
    pub fn evaluate(&self, batch: &Batch) -> Result<Column> {
        if batch.rows == 0 {
            return Ok(Column::empty(&self.kind));
        }
        let values = self.values(batch)?;
        Ok(if values.len() == batch.rows { values } else { values.repeat(batch.rows) })
    }

    /// For some rows, which rise.
    pub fn evaluate_on(&self, batch: &Batch, rows: &[u32]) -> Result<Column> {
        self.evaluate(&batch.keep(rows, &self.columns()))
    }

    /// What is the same for all rows may come as one row.
    fn values(&self, batch: &Batch) -> Result<Column> {
        Ok(match &self.form {
            Form::Column(id) => batch.columns[id].clone(),
            Form::Constant(value) => value.clone(),
            Form::Call(function) => {
                let args = self.args.iter().map(|arg| arg.values(batch));
                (function.body)(&args.collect::<Result<Vec<_>>>()?)?
            }
            Form::Random => DRAWS.with_borrow_mut(|rng| {
                Vec::from_iter((0..batch.rows).map(|_| rng.uniform())).into()
            }),
            Form::And => self.settled_by(false, batch)?,
            Form::Or => self.settled_by(true, batch)?,
            Form::Case | Form::Coalesce => self.choose(batch)?,
            Form::Subquery(query) => subquery::answer(self, query, batch)?,
            Form::Outer(outer, place) => {
                outer.latest().columns[*place].take(&self.args[0].evaluate(batch)?.numbers())
            }
        })
    }

    /// `AND` is settled by a false operand, and `OR` by a true one.
    fn settled_by(&self, truth: bool, batch: &Batch) -> Result<Column> {
        let [mut first, mut second] = [&self.args[0], &self.args[1]];
        if second.is_harmless() && !first.is_harmless() {
            (first, second) = (second, first);
        }
        let first = first.evaluate(batch)?;
        let settles = Column::from(first.is(truth));
        let second = if second.is_harmless() {
            second.evaluate(batch)?
        } else {
            let open = positions(&settles.is(false));
            let mut places = vec![NO_ROW; batch.rows];
            (0..).zip(&open).for_each(|(place, &row)| places[row as usize] = place);
            second.evaluate_on(batch, &open)?.take_or_null(&places)
        };
        let settled = settles.zip(&second.is(truth).into(), |a: bool, b: bool| a | b);
        let valid = both_valid(&first, &second).map(|known| {
            Rc::new(known.iter().zip(settled.cells::<bool>()).map(|(a, b)| a | b).collect())
        });
        Ok(settled.map(|settled: bool| settled == truth).valid_where(valid))
    }

    fn choose(&self, batch: &Batch) -> Result<Column> {
        let (mut chosen, mut places) = (Column::empty(&self.kind), vec![0; batch.rows]);
        let mut settle = |rows: &[u32], values: Column| {
            let (first, stride) = (chosen.len() as u32, u32::from(values.len() > 1));
            (0..).zip(rows).for_each(|(at, &row)| places[row as usize] = first + at * stride);
            chosen.extend(&values);
        };
        let values_on = |expr: &Self, rows: &[u32]| match rows {
            [] => Ok(Column::empty(&expr.kind)),
            _ => expr.values(&batch.keep(rows, &expr.columns())),
        };
        let mut open = Vec::from_iter(0..batch.rows as u32);
        let (last, earlier) = self.args.split_last().expect("a choice has an argument");
        for branch in earlier.chunks(if matches!(self.form, Form::Case) { 2 } else { 1 }) {
            let tested = branch[0].evaluate_on(batch, &open)?;
            let taken = if let Some(result) = branch.get(1) {
                let taken = tested.is(true);
                let rows = among(&open, &taken);
                settle(&rows, values_on(result, &rows)?);
                taken
            } else {
                // The nulls among these are settled again by a later argument.
                let taken = tested.validity();
                settle(&open, tested);
                taken
            };
            open = among(&open, &Column::from(taken).is(false));
        }
        settle(&open, values_on(last, &open)?);
        Ok(chosen.take(&places))
    }
}
