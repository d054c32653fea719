//! A whole query: its `WITH`, its body, and its `LIMIT`.

use std::cell::RefCell;
use std::rc::Rc;

use sqlparser::ast::{self, Cte, LimitClause, Query, SetExpr, SetOperator, SetQuantifier};

use super::pivot::pivoted_on;
use super::select::Output;
use super::sets::combine;
use super::{Binder, Relation, Scope};
use crate::data::{Batch, Value};
use crate::failure::{Result, fail, unsupported};
use crate::functions::{Target, convert};
use crate::plan::{Limit, Plan, Recursion, Step};
use crate::syntax::key;
use crate::tables::Table;
use crate::types::Type;

/// A table of a `WITH` is run at each use, and so streams, unless its plan has more steps than this.
const MAX_REPEATED: usize = 200;

impl Binder<'_> {
    pub fn query(&mut self, query: &Query) -> Result<Relation> {
        self.with_its_tables(query, |binder| {
            let order = query.order_by.as_ref();
            let relation = match (&*query.body, order) {
                (SetExpr::Select(select), _) if pivoted_on(select).is_none() => {
                    binder.select(select, order)?
                }
                (body, None) => binder.body(body)?,
                (body, Some(_)) => {
                    let Relation { plan, fields } = binder.body(body)?;
                    binder.within(Scope::of(&fields), |binder| {
                        let mut output = Output::of(fields);
                        binder.order(order, &mut output)?;
                        Ok(output.over(plan))
                    })?
                }
            };
            binder.limit(query, relation)
        })
    }

    fn with_its_tables(
        &mut self,
        query: &Query,
        work: impl FnOnce(&mut Self) -> Result<Relation>,
    ) -> Result<Relation> {
        let Query { with, locks, for_clause, settings, format_clause, pipe_operators, .. } = query;
        if !locks.is_empty()
            || for_clause.is_some()
            || settings.is_some()
            || format_clause.is_some()
            || !pipe_operators.is_empty()
        {
            return unsupported("what follows this query", "end it with ORDER BY or LIMIT");
        }
        let known = self.with.len();
        let relation = self.deeper(|binder| {
            for table in with.iter().flat_map(|with| &with.cte_tables) {
                let name = key(&table.alias.name);
                if binder.with[known..].iter().any(|(taken, _)| *taken == name) {
                    return fail!("WITH names `{name}` twice");
                }
                let relation =
                    binder.common_table(table, with.as_ref().is_some_and(|with| with.recursive))?;
                binder.with.push((name, relation));
            }
            work(binder)
        });
        self.with.truncate(known);
        relation
    }

    fn common_table(&mut self, table: &Cte, may_recur: bool) -> Result<Relation> {
        let names: Vec<_> = table.alias.columns.iter().map(|column| column.name.clone()).collect();
        let mut query = &*table.query;
        while let (SetExpr::Query(inner), true) =
            (&*query.body, is_bare(query) && query.with.is_none())
        {
            query = inner;
        }
        let relation = match &*query.body {
            SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right }
                if may_recur && is_bare(query) =>
            {
                self.with_its_tables(query, |binder| {
                    let first = binder.body(left)?.renamed(None, &names)?;
                    binder.recursion(key(&table.alias.name), first, *set_quantifier, right)
                })?
            }
            _ => self.query(query)?,
        };
        let Relation { mut plan, fields } = relation.renamed(None, &names)?;
        let is_fixed = plan.outer_columns().is_empty() && !plan.varies();
        // Otherwise each use would draw its own numbers, and a random split would overlap.
        if plan.is_random() && !is_fixed {
            return unsupported(
                "random() in a CTE that uses an outer query",
                "draw the numbers outside",
            );
        }
        if is_fixed && (plan.is_random() || plan.size() > MAX_REPEATED) {
            plan = plan.once();
        }
        Ok(Relation { plan, fields })
    }

    /// The later rows take the types of the first.
    fn recursion(
        &mut self,
        name: String,
        mut first: Relation,
        quantifier: SetQuantifier,
        later: &SetExpr,
    ) -> Result<Relation> {
        let kinds = first.fields.iter().map(|field| match &field.expr.kind {
            Type::Null => Type::Integer,
            kind => kind.clone(),
        });
        let (kinds, latest): (Vec<_>, _) =
            (kinds.collect(), Rc::new(Table::Changing(RefCell::default())));
        let (scan, columns) = Plan::scan(latest.clone(), kinds.clone());
        self.with.push((
            name,
            Relation::new(scan, first.fields.iter().map(|field| field.name.clone()), columns),
        ));
        let later = self.body(later);
        self.with.pop();
        let mut later = later?;
        if Rc::strong_count(&latest) == 1 {
            return combine(vec![first, later], SetOperator::Union, quantifier);
        }
        if later.fields.len() != kinds.len()
            || !matches!(
                quantifier,
                SetQuantifier::All | SetQuantifier::Distinct | SetQuantifier::None
            )
        {
            return fail!(
                "both parts of a recursive `union` need the same columns, in the same order"
            );
        }
        for (field, kind) in
            first.fields.iter_mut().chain(&mut later.fields).zip(kinds.iter().cycle())
        {
            field.expr = convert(field.expr.clone(), kind.clone().into(), false)?;
        }
        let (first, exprs) = (first.refreshed(), later.exprs());
        let ids = first.ids();
        let later = later.plan.project_as(&ids, exprs);
        let step = Step::Recursion(Recursion {
            latest,
            ids,
            is_distinct: quantifier != SetQuantifier::All,
        });
        Ok(Relation { plan: Plan::of(step, vec![first.plan, later]), ..first })
    }

    fn limit(&mut self, query: &Query, relation: Relation) -> Result<Relation> {
        let (mut most, mut skipped) = (None, None);
        match &query.limit_clause {
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                most = self.count(limit.as_ref())?;
                skipped = self.count(offset.as_ref().map(|offset| &offset.value))?;
            }
            Some(_) => return unsupported("this form of `limit`", "write LIMIT n OFFSET m"),
            None => {}
        }
        if let Some(fetch) = &query.fetch {
            if fetch.with_ties || fetch.percent || most.is_some() {
                return unsupported(
                    "this form of `fetch`",
                    "write LIMIT n, or QUALIFY rank() OVER (…) <= n",
                );
            }
            most = self.count(fetch.quantity.as_ref())?.or(Some(1));
        }
        if most.or(skipped).is_none() {
            return Ok(relation);
        }
        let limit = Limit { skipped: skipped.unwrap_or(0), most, per: None };
        Ok(Relation { plan: relation.plan.then(Step::Limit(limit)), ..relation })
    }

    fn count(&mut self, written: Option<&ast::Expr>) -> Result<Option<u64>> {
        let Some(written) = written else { return Ok(None) };
        let count =
            convert(self.plain(written, &[], "LIMIT")?, Target::from(Type::Integer), false)?;
        if !count.columns().is_empty() {
            return unsupported(
                "a `limit` that differs from row to row",
                "write QUALIFY row_number() OVER (…) <= n",
            );
        }
        match count.evaluate(&Batch { rows: 1, ..Batch::default() })?.get(0) {
            Value::Integer(count @ 0..) => Ok(Some(count.cast_unsigned())),
            Value::Null => Ok(None),
            _ => fail!("`limit` and OFFSET cannot be negative"),
        }
    }
}

fn is_bare(query: &Query) -> bool {
    query.order_by.is_none() && query.limit_clause.is_none() && query.fetch.is_none()
}
