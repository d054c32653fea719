//! Subqueries inside an expression, and `IN`.

use sqlparser::ast::{self, Query};

use super::select::bare;
use super::{Binder, Relation};
use crate::aggregates::of_one;
use crate::data::{Column, Id, Rows};
use crate::failure::{Result, fail, unsupported};
use crate::functions::{Comparison, case, comparable, compare, in_list, is_null};
use crate::plan::{Answer, Expr, Group, Plan, Step, Subquery};
use crate::tables::Table;
use crate::types::Type;

/// A longer list of constants is looked up, not gone through.
const SHORT_LIST: usize = 8;

/// Whether the one column of `plan`, which uses no outer values, has `sought`.
fn has(text: String, plan: Plan, sought: Expr) -> Result<Expr> {
    Ok(Expr { args: vec![sought], ..Subquery::expr(text, plan, Answer::Has, &[])? })
}

impl Binder<'_> {
    pub fn exists(&mut self, query: &Query) -> Result<Expr> {
        Subquery::expr(format!("exists {query}"), self.query(query)?.plan, Answer::Exists, &[])
    }

    pub fn only_value(&mut self, query: &Query) -> Result<Expr> {
        let relation = self.query(query)?.refreshed();
        let [id] = relation.ids()[..] else {
            return fail!(
                "a subquery that stands for one value has {} columns; select one",
                relation.fields.len()
            );
        };
        Subquery::expr(query.to_string(), relation.plan, Answer::Value(id), &[])
    }

    pub fn among(&mut self, sought: &ast::Expr, list: &[ast::Expr]) -> Result<Expr> {
        if let [only] = list
            && let ast::Expr::Subquery(query) = bare(only)
        {
            return self.any(sought, Comparison::Equal, query);
        }
        let mut values = comparable(self.exprs([sought].into_iter().chain(list))?)?;
        let constants: Option<Vec<_>> = values[1..].iter().map(Expr::value).collect();
        let Some(constants) = constants.filter(|_| list.len() > SHORT_LIST) else {
            return in_list(values);
        };
        let (text, kind) = (format!("{constants:?}"), values[0].kind.clone());
        let rows = Rows { count: list.len(), columns: vec![Column::of(&kind, constants)] };
        has(text, Plan::scan(Table::of_constants(rows), [kind]).0, values.swap_remove(0))
    }

    /// True if the comparison holds for some row, else null if a null leaves it open for some row.
    pub fn any(
        &mut self,
        sought: &ast::Expr,
        comparison: Comparison,
        query: &Query,
    ) -> Result<Expr> {
        let Relation { mut plan, fields } = self.query(query)?;
        let sought = match bare(sought) {
            ast::Expr::Tuple(values) if fields.len() > 1 => self.exprs(values)?,
            _ => vec![self.expr(sought)?],
        };
        if sought.len() != fields.len() {
            return fail!(
                "a subquery has {} columns, and is compared with {}",
                fields.len(),
                sought.len()
            );
        }
        if sought.len() > 1 && comparison != Comparison::Equal {
            return unsupported("ANY and ALL of several columns", "write EXISTS (…)");
        }
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for (sought, field) in sought.into_iter().zip(fields) {
            let mut pair = comparable(vec![sought, field.expr])?;
            theirs.push(pair.remove(1));
            ours.push((Id::fresh(), pair.remove(0)));
        }
        plan = plan.project(&mut theirs);
        let (text, is_fixed) = (format!("{comparison:?} {query}"), plan.outer_columns().is_empty());
        if let (true, Comparison::Equal, [(_, sought)]) = (is_fixed, comparison, &ours[..]) {
            return has(text, plan, sought.clone());
        }
        if ours.iter().any(|(_, sought)| sought.is_random()) || (plan.is_random() && !is_fixed) {
            return unsupported(
                "random() in this comparison with a subquery",
                "draw the numbers in a CTE",
            );
        }
        plan = if plan.is_random() { plan.once() } else { plan };

        let holds = |theirs: &[Expr]| -> Result<Expr> {
            let mut pairs = ours.iter().zip(theirs);
            pairs.try_fold(Expr::truth(true), |all, ((id, ours), theirs)| {
                Ok(all.and(compare(
                    comparison,
                    Expr::column(*id, ours.kind.clone()),
                    theirs.clone(),
                )?))
            })
        };
        let has_null =
            |values: Vec<Expr>| values.into_iter().map(is_null).fold(Expr::truth(false), Expr::or);
        let exists = |plan: Plan, conditions| {
            Subquery::expr(text.clone(), plan.filter(conditions), Answer::Exists, &ours)
        };
        let (deciding, values) = extreme_rows(plan.clone(), &theirs, comparison);
        let is_true = exists(deciding, vec![holds(&values)?])?;
        let is_open = is_null(holds(&theirs)?);
        // Only rows with a null need be tried, unless the null is on our side.
        let by_ours = (
            has_null(ours.iter().map(|(_, value)| value.clone()).collect()),
            exists(plan.clone(), vec![is_open.clone()])?,
        );
        let is_open = case(vec![by_ours], exists(plan, vec![has_null(theirs), is_open])?)?;
        case(
            vec![(is_true, Expr::truth(true)), (is_open, Expr::null(Type::Boolean))],
            Expr::truth(false),
        )
    }
}

/// The rows that decide the comparison: a value is below some row if it is below the greatest.
fn extreme_rows(plan: Plan, values: &[Expr], comparison: Comparison) -> (Plan, Vec<Expr>) {
    let name = match comparison {
        Comparison::Equal | Comparison::Unequal => return (plan, values.to_vec()),
        Comparison::Below | Comparison::AtMost => "max",
        Comparison::Above | Comparison::AtLeast => "min",
    };
    let (id, call) = (Id::fresh(), of_one(name, values[0].clone()));
    let group = Group {
        keys: Vec::new(),
        sets: vec![Vec::new()],
        set: Id::fresh(),
        calls: vec![(id, call)],
        outer: None,
    };
    (plan.then(Step::Group(group)), vec![Expr::column(id, values[0].kind.clone())])
}
