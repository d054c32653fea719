//! The bodies of a query other than `SELECT`: `VALUES`, `UNION`, `INTERSECT` and `EXCEPT`.

use sqlparser::ast::{SetExpr, SetOperator, SetQuantifier, Values};

use super::{Binder, Field, Relation};
use crate::data::{Column, Id, Rows};
use crate::failure::{Result, fail, unsupported};
use crate::functions::unite;
use crate::plan::{Expr, Match, Plan, Step};
use crate::tables::Table;
use crate::types::Type;

impl Binder<'_> {
    pub fn body(&mut self, mut body: &SetExpr) -> Result<Relation> {
        // A long chain of unions leans to the left, and is walked without recursion.
        let mut later = Vec::new();
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = body {
            later.push((*op, *set_quantifier, right));
            body = left;
        }
        let first = match body {
            SetExpr::Select(select) => self.select(select, None)?,
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::Values(values) => self.values(values)?,
            _ => return unsupported("this kind of query", "write SELECT or VALUES"),
        };
        later.reverse();
        // Unions of one kind settle their types together.
        let mut runs = later.chunk_by(|a, b| a.0 == SetOperator::Union && (a.0, a.1) == (b.0, b.1));
        runs.try_fold(first, |so_far, run| {
            let others = run.iter().map(|(_, _, right)| self.body(right));
            combine(
                [Ok(so_far)].into_iter().chain(others).collect::<Result<_>>()?,
                run[0].0,
                run[0].1,
            )
        })
    }

    fn values(&mut self, values: &Values) -> Result<Relation> {
        let mut columns = vec![Vec::new(); values.rows.first().map_or(0, |row| row.len())];
        for row in &values.rows {
            if row.len() != columns.len() || row.is_empty() {
                return fail!("the rows of `values` differ in length");
            }
            for (column, value) in columns.iter_mut().zip(row.iter()) {
                column.push(self.plain(value, &[], "VALUES")?);
            }
        }
        let columns =
            columns.into_iter().map(|column| unite(column, "a column of `values`", as_text));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let (names, count) = ((0..).map(|place: u32| format!("col{place}")), values.rows.len());
        let kinds = columns.iter().map(|column| column[0].kind.clone());
        let held = columns.iter().map(|column| {
            Some(Column::of(
                &column[0].kind,
                column.iter().map(Expr::value).collect::<Option<Vec<_>>>()?,
            ))
        });
        if let Some(held) = held.collect() {
            let (plan, exprs) =
                Plan::scan(Table::of_constants(Rows { count, columns: held }), kinds);
            return Ok(Relation::new(plan, names, exprs));
        }
        let ids: Vec<_> = columns.iter().map(|_| Id::fresh()).collect();
        let rows = (0..count).map(|row| {
            Plan::one_row().project_as(&ids, columns.iter().map(|column| column[row].clone()))
        });
        let exprs = ids.iter().zip(kinds).map(|(id, kind)| Expr::column(*id, kind)).collect();
        Ok(Relation::new(Plan::of(Step::Union, rows.collect()), names, exprs))
    }
}

fn as_text(_: &Type) -> Option<Type> {
    Some(Type::Text)
}

pub fn combine(
    mut sides: Vec<Relation>,
    operator: SetOperator,
    quantifier: SetQuantifier,
) -> Result<Relation> {
    use SetQuantifier::{All, AllByName, ByName, DistinctByName};
    if matches!(quantifier, ByName | AllByName | DistinctByName) {
        sides = align_by_name(sides)?;
    }
    let (what, width) =
        (format!("`{}`", operator.to_string().to_lowercase()), sides[0].fields.len());
    if let Some(other) = sides.iter().find(|side| side.fields.len() != width) {
        return fail!("the sides of {what} have {width} and {} columns", other.fields.len());
    }
    for place in 0..width {
        let column = sides.iter().map(|side| side.fields[place].expr.clone()).collect();
        for (side, expr) in sides.iter_mut().zip(unite(column, &what, as_text)?) {
            side.fields[place].expr = expr;
        }
    }
    let first = sides.remove(0).refreshed();
    let (ids, keys) = (first.ids(), first.exprs());
    let others = sides
        .into_iter()
        .map(|side| side.plan.project_as(&ids, side.fields.into_iter().map(|field| field.expr)));
    let counts_copies = matches!(quantifier, All | AllByName);
    let step = match operator {
        SetOperator::Union => Step::Union,
        _ => Step::Match(Match {
            keys: keys.clone(),
            keeps_shared: operator == SetOperator::Intersect,
            counts_copies,
        }),
    };
    let plan = Plan::of(step, [first.plan].into_iter().chain(others).collect());
    Ok(Relation {
        plan: if counts_copies { plan } else { plan.then(Step::Distinct(keys)) },
        fields: first.fields,
    })
}

/// A column that one side lacks is null there.
fn align_by_name(sides: Vec<Relation>) -> Result<Vec<Relation>> {
    let mut sides =
        sides.into_iter().map(|side| side.renamed(None, &[])).collect::<Result<Vec<_>>>()?;
    let mut all: Vec<Field> = Vec::new();
    for field in sides.iter().flat_map(|side| &side.fields) {
        if all.iter().all(|known| known.key != field.key) {
            all.push(Field::new(field.name.clone(), Expr::null(Type::Null)));
        }
    }
    for side in &mut sides {
        let own = |null: &Field| {
            side.fields.iter().find(|field| field.key == null.key).unwrap_or(null).clone()
        };
        side.fields = all.iter().map(own).collect();
    }
    Ok(sides)
}
