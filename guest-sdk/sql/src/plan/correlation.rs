//! A subquery that uses values of the query round it is run for many outer rows at once. Those are
//! numbered and joined to it where it first needs them, and from there on each step keeps the
//! numbers apart: it groups, limits and partitions by them too.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Expr, Form, Join, Plan, Step};
use crate::data::{Id, Schema};
use crate::failure::{Result, unsupported};
use crate::run::Answers;
use crate::tables::Table;
use crate::types::Type;

pub struct Correlated {
    pub plan: Plan,
    /// The outer rows to run it for: their numbers, and then their values.
    pub outer: Rc<Table>,
    /// The column that says to which of those a row belongs.
    pub number: Id,
}

pub struct Subquery {
    /// As it was written, by which `GROUP BY` knows it again.
    pub text: String,
    pub query: Correlated,
    pub answer: Answer,
    pub is_random: bool,
    /// The largest parts of its expressions that rest on outer values alone.
    pub outer_parts: Vec<Expr>,
    pub answers: RefCell<Answers>,
    has_args: bool,
}

#[derive(Clone, Copy)]
pub enum Answer {
    /// That column of its only row.
    Value(Id),
    Exists,
    /// Whether its only column has the one argument, which the subquery itself does not use.
    Has,
}

impl Subquery {
    /// `given` has the values of outer columns that the outer query lacks.
    pub fn expr(
        text: String,
        mut plan: Plan,
        answer: Answer,
        given: &[(Id, Expr)],
    ) -> Result<Expr> {
        let kind = match answer {
            Answer::Value(id) => plan.columns[&id].clone(),
            Answer::Exists | Answer::Has => Type::Boolean,
        };
        if matches!(answer, Answer::Exists) {
            plan = plan.project([]);
        }
        let is_random = plan.is_random();
        let (outer, mut outer_parts) = (plan.outer_columns(), Vec::new());
        plan.note_parts(&outer, &mut outer_parts);
        let (query, mut args) = Correlated::new(plan)?;
        let has_args = !args.is_empty();
        for arg in args.iter_mut().chain(&mut outer_parts) {
            arg.replace(&|arg| Some(given.iter().find(|(id, _)| arg.id() == Some(*id))?.1.clone()));
        }
        let subquery = Self {
            text,
            query,
            answer,
            is_random,
            outer_parts,
            answers: RefCell::default(),
            has_args,
        };
        Ok(Expr::new(kind, Form::Subquery(Rc::new(subquery)), args))
    }

    pub fn is_correlated(&self) -> bool {
        self.has_args
    }
}

impl Correlated {
    /// Also gives the outer columns that it needs.
    pub fn new(mut plan: Plan) -> Result<(Self, Vec<Expr>)> {
        if plan.varies() {
            return unsupported("a recursive table inside a subquery", "join to it instead");
        }
        let (used, number) = (plan.outer_columns(), Id::fresh());
        let outer = Rc::new(Table::Changing(RefCell::default()));
        let args = used.iter().map(|(id, kind)| Expr::column(*id, kind.clone())).collect();
        if !used.is_empty() {
            plan = Numbered { outer: &outer, used }.plan(plan, number)?;
        }
        Ok((Self { plan: plan.finished(), outer, number }, args))
    }
}

impl Plan {
    fn note_parts(&mut self, outer: &Schema, parts: &mut Vec<Expr>) {
        fn note(expr: &Expr, outer: &Schema, parts: &mut Vec<Expr>) {
            let has_subquery = || expr.any(&mut |part| matches!(part.form, Form::Subquery(_)));
            if expr.is_within(outer) && !has_subquery() {
                parts.extend((!expr.columns().is_empty()).then(|| expr.clone()));
            } else {
                expr.args.iter().for_each(|arg| note(arg, outer, parts));
            }
        }
        self.step.exprs().into_iter().for_each(|expr| note(expr, outer, parts));
        self.inputs.iter_mut().for_each(|input| input.note_parts(outer, parts));
    }

    /// The columns that it uses, and none of its steps gives.
    pub fn outer_columns(&mut self) -> Schema {
        let mut used = Schema::new();
        self.step.exprs().into_iter().for_each(|expr| expr.note_columns(&mut used));
        used.retain(|id, _| self.inputs.iter().all(|input| !input.columns.contains_key(id)));
        used.extend(self.inputs.iter_mut().flat_map(Self::outer_columns));
        used
    }
}

struct Numbered<'a> {
    outer: &'a Rc<Table>,
    used: Schema,
}

fn column(number: Id) -> Expr {
    Expr::column(number, Type::Integer)
}

impl Numbered<'_> {
    /// The rows of `plan` for every outer row, whose number is in the column `number`.
    fn plan(&self, mut plan: Plan, number: Id) -> Result<Plan> {
        if plan.outer_columns().is_empty() {
            let step = Step::Scan(self.outer.clone(), vec![number]);
            let outer =
                Plan { step, inputs: Vec::new(), columns: [(number, Type::Integer)].into() };
            let plan = if plan.is_random() { plan.once() } else { plan };
            return Ok(Plan::of(Step::Join(Join::default()), vec![outer, plan]));
        }
        let Plan { mut step, inputs, mut columns } = plan;
        columns.insert(number, Type::Integer);
        match &mut step {
            Step::Join(join) => return self.join(std::mem::take(join), inputs, number),
            Step::Recursion(_) => {
                return unsupported(
                    "a recursive table that uses a column of an outer query",
                    "carry that column through the recursion, and join on it",
                );
            }
            _ => self.look_up(&mut step, number),
        }
        let mut inner = number;
        match &mut step {
            Step::Group(group) => {
                inner = Id::fresh();
                let mut exprs = group.keys.iter_mut().map(|(_, key)| key).collect::<Vec<_>>();
                exprs.extend(group.calls.iter_mut().flat_map(|(_, call)| call.exprs()));
                let renamed = |expr: &Expr| (expr.id() == Some(number)).then(|| column(inner));
                exprs.into_iter().for_each(|expr| expr.replace(&renamed));
                group.sets.iter_mut().for_each(|set| set.push(group.keys.len()));
                group.keys.push((number, column(inner)));
                group.outer = Some(self.outer.clone());
            }
            Step::Window(window) => window.partition.insert(0, column(number)),
            Step::Limit(limit) => limit.per = Some(column(number)),
            Step::Distinct(keys) => keys.push(column(number)),
            Step::Match(matching) => matching.keys.push(column(number)),
            _ => {}
        }
        let inputs = inputs.into_iter().map(|input| self.plan(input, inner));
        Ok(Plan { step, inputs: inputs.collect::<Result<_>>()?, columns })
    }

    fn look_up(&self, step: &mut Step, number: Id) {
        let looked_up = |expr: &Expr| {
            let place = self.used.keys().position(|id| Some(*id) == expr.id())?;
            let form = Form::Outer(self.outer.clone(), place + 1);
            Some(Expr::new(expr.kind.clone(), form, vec![column(number)]))
        };
        step.exprs().into_iter().for_each(|expr| expr.replace(&looked_up));
    }

    /// A side is numbered if it uses outer values, or if its rows stay without a partner. An inner
    /// join has no conditions yet: they are in a filter above it.
    fn join(&self, mut join: Join, mut inputs: Vec<Plan>, number: Id) -> Result<Plan> {
        let is_numbered =
            [0, 1].map(|side| join.keeps[side] || !inputs[side].outer_columns().is_empty());
        let numbers = [Id::fresh(), Id::fresh()];
        if is_numbered == [true; 2] {
            join.conditions.push(crate::functions::equal(column(numbers[0]), column(numbers[1])));
        }
        let sides = inputs.into_iter().enumerate().map(|(side, input)| match is_numbered[side] {
            true => self.plan(input, numbers[side]),
            false => Ok(input),
        });
        let sides = sides.collect::<Result<_>>()?;
        // The number comes from a side that no row of the result lacks.
        let is_full = join.keeps == [true; 2];
        let first = numbers[usize::from(!is_numbered[0] || join.keeps[1])];
        let mut step = Step::Join(join);
        self.look_up(&mut step, first);
        let either = match is_full {
            true => Expr::new(Type::Integer, Form::Coalesce, numbers.map(column).into()),
            false => column(first),
        };
        Ok(Plan::of(step, sides).then(Step::Compute(vec![(number, either)])))
    }
}
