//! `PIVOT`: a column for each value, as an aggregate with a filter.

use std::collections::BTreeSet;

use sqlparser::ast::{
    self, ExprWithAlias, GroupByExpr, PivotValueSource, Select, SelectItem, TableFactor,
};

use super::grouping::{Keys, plain_args};
use super::select::{Output, bare};
use super::{Binder, Field, Relation, Scope};
use crate::data::{Id, Schema, Value};
use crate::failure::{Result, fail, unsupported};
use crate::functions::{Comparison, compare, convert, is_null};
use crate::plan::{Expr, Plan, Step};
use crate::syntax::{PIVOT_ON, distinct, dotted_key};
use crate::types::Type;

const MAX_COLUMNS: usize = 2000;

/// What is pivoted on, and its values with their aliases. Without a list, they are those that occur.
struct On<'a> {
    keys: Vec<&'a ast::Expr>,
    values: Option<Vec<(&'a ast::Expr, Option<&'a ast::Ident>)>>,
}

/// A name, and which rows go under it.
type Heading = (String, Expr);

/// What follows `ON`, if this is the short form of a pivot.
pub fn pivoted_on(select: &Select) -> Option<Vec<&ast::Expr>> {
    match &select.selection {
        Some(ast::Expr::Function(call)) if dotted_key(&call.name) == PIVOT_ON => {
            Some(plain_args(call))
        }
        _ => None,
    }
}

fn as_text(value: Expr) -> Result<Expr> {
    convert(value, Type::Text.into(), false)
}

fn too_wide<T>() -> Result<T> {
    fail!("this `pivot` makes more than {MAX_COLUMNS} columns; list the values with IN (…)")
}

impl Binder<'_> {
    pub fn short_pivot(&mut self, select: &Select, on: &[&ast::Expr]) -> Result<Relation> {
        let on = on.iter().map(|written| match written {
            ast::Expr::InList { expr, list, negated: false } => Ok(On {
                keys: vec![expr],
                values: Some(list.iter().map(|it| (it, None)).collect()),
            }),
            ast::Expr::InSubquery { .. } => unsupported("a subquery in `pivot`", "list the values"),
            _ => Ok(On { keys: vec![written], values: None }),
        });
        let using = select.projection.iter().map(|item| match item {
            SelectItem::UnnamedExpr(expr) => Ok((expr, None)),
            SelectItem::ExprWithAlias { expr, alias } => Ok((expr, Some(alias))),
            _ => fail!("USING of a `pivot` takes aggregates, such as sum(x)"),
        });
        let (GroupByExpr::Expressions(groups, _), None, None) =
            (&select.group_by, &select.having, &select.qualify)
        else {
            return unsupported(
                "this clause in a `pivot`",
                "select from the pivot, in parentheses",
            );
        };
        let source = self.from(&select.from)?;
        self.pivot(
            source,
            &on.collect::<Result<Vec<_>>>()?,
            &using.collect::<Result<Vec<_>>>()?,
            groups,
        )
    }

    pub fn standard_pivot(
        &mut self,
        table: &TableFactor,
        using: &[ExprWithAlias],
        keys: &[ast::Expr],
        values: &PivotValueSource,
    ) -> Result<Relation> {
        let PivotValueSource::List(values) = values else {
            return unsupported("ANY or a subquery in `pivot`", "write PIVOT t ON k USING sum(x)");
        };
        let [using, values] = [using, values]
            .map(|list| Vec::from_iter(list.iter().map(|it| (&it.expr, it.alias.as_ref()))));
        let source = self.table(table)?;
        self.pivot(source, &[On { keys: keys.iter().collect(), values: Some(values) }], &using, &[])
    }

    fn pivot(
        &mut self,
        source: Relation,
        on: &[On],
        using: &[(&ast::Expr, Option<&ast::Ident>)],
        groups: &[ast::Expr],
    ) -> Result<Relation> {
        let Relation { mut plan, fields } = source.refreshed();
        if plan.is_random() && plan.outer_columns().is_empty() {
            plan = plan.once();
        }
        self.within(Scope::of(&fields), |binder| {
            let (mut used, mut headings) = (Schema::new(), vec![(Vec::new(), Expr::truth(true))]);
            for On { keys, values } in on {
                let keys = keys.iter().map(|key| binder.plain(key, &fields, "PIVOT"));
                let keys = keys.collect::<Result<Vec<_>>>()?;
                keys.iter().for_each(|key| key.note_columns(&mut used));
                let own = match values {
                    Some(values) => binder.listed(&keys, values)?,
                    None => occurring(plan.clone(), &keys[0])?,
                };
                if headings.len() * own.len() * using.len() > MAX_COLUMNS {
                    return too_wide();
                }
                let pairs = headings.iter().flat_map(|(names, test): &(Vec<String>, Expr)| {
                    own.iter().map(|(name, more)| {
                        (
                            [names.clone(), vec![name.clone()]].concat(),
                            test.clone().and(more.clone()),
                        )
                    })
                });
                headings = pairs.collect();
            }
            let measures = using.iter().map(|(written, alias)| {
                let expr = binder.expr(written)?;
                binder.scope().forbid_windows(&expr, "PIVOT")?;
                let Ok([(id, mut call)]) =
                    <[_; 1]>::try_from(std::mem::take(&mut binder.scope().aggregates))
                else {
                    return fail!("each value of a `pivot` needs one aggregate, such as sum(x)");
                };
                call.exprs().for_each(|arg| arg.note_columns(&mut used));
                let own = || written.to_string().to_lowercase().replace("count(*)", "count_star()");
                Ok((
                    alias.map(|it| it.value.clone()).or((using.len() > 1).then(own)),
                    expr,
                    id,
                    call,
                ))
            });
            let measures = measures.collect::<Result<Vec<_>>>()?;
            let named = groups.iter().map(|written| match written {
                ast::Expr::Identifier(name) => binder.name(std::slice::from_ref(name)),
                _ => fail!("GROUP BY of a `pivot` takes the names of columns"),
            });
            let mut results = named.collect::<Result<Vec<_>>>()?;
            if results.is_empty() {
                results.extend(
                    fields
                        .iter()
                        .filter(|it| {
                            !it.is_hidden && it.expr.id().is_none_or(|id| !used.contains_key(&id))
                        })
                        .cloned(),
                );
            }
            let keys = Keys::of(results.iter().map(|field| field.expr.clone()).collect());
            for (names, test) in &headings {
                for (suffix, expr, id, call) in &measures {
                    let (own, mut call, mut expr) = (Id::fresh(), call.clone(), expr.clone());
                    call.filter = Some(call.filter.into_iter().fold(test.clone(), Expr::and));
                    expr.replace(&|part| {
                        (part.id() == Some(*id)).then(|| Expr::column(own, part.kind.clone()))
                    });
                    binder.scope().aggregates.push((own, call));
                    results.push(Field::new(
                        Vec::from_iter(names.iter().chain(suffix).cloned()).join("_"),
                        expr,
                    ));
                }
            }
            if results.is_empty() {
                return fail!("this `pivot` has no columns, as there is no value to pivot on");
            }
            let names = distinct(results.iter().map(|field| field.name.clone()).collect());
            let results =
                names.into_iter().zip(results).map(|(name, it)| Field::new(name, it.expr));
            let mut output = Output::of(results.collect());
            let plan = binder.scope().group(plan, keys, &mut output.fields, Vec::new())?;
            Ok(output.over(plan))
        })
    }

    fn listed(
        &mut self,
        keys: &[Expr],
        values: &[(&ast::Expr, Option<&ast::Ident>)],
    ) -> Result<Vec<Heading>> {
        let mut seen = BTreeSet::new();
        let headings = values.iter().map(|(written, alias)| {
            let parts = match bare(written) {
                ast::Expr::Tuple(parts) => parts.as_slice(),
                one => std::slice::from_ref(one),
            };
            let (mut names, mut test) = (Vec::<String>::new(), Expr::truth(true));
            for (key, part) in keys.iter().zip(parts) {
                let value = match part {
                    ast::Expr::Identifier(word) => Expr::constant(Type::Text, word.value.as_str()),
                    _ => self.plain(part, &[], "PIVOT")?,
                };
                let (name, holds) = match as_text(value.clone())?.value() {
                    Some(Value::Text(name)) => {
                        (name.into(), compare(Comparison::Equal, key.clone(), value)?)
                    }
                    Some(_) => ("NULL".into(), is_null(key.clone())),
                    None => return fail!("IN of a `pivot` takes constants"),
                };
                names.push(name);
                test = test.and(holds);
            }
            let name = names.join("_");
            if parts.len() != keys.len() || !seen.insert(names) {
                return fail!(
                    "IN of a `pivot` needs each value once, and one for each column; see `{name}`"
                );
            }
            Ok((alias.map_or(name, |alias| alias.value.clone()), test))
        });
        headings.collect()
    }
}

/// Sorted as texts, as DuckDB does. A null gets no column.
fn occurring(mut plan: Plan, key: &Expr) -> Result<Vec<Heading>> {
    if !plan.outer_columns().is_empty() || plan.varies() || key.is_random() {
        return unsupported(
            "a `pivot` whose values change from row to row",
            "list them with IN (…)",
        );
    }
    let mut pair = [key.clone(), as_text(key.clone())?];
    let plan = plan.then(Step::Distinct(vec![key.clone()])).project(&mut pair);
    let mut headings = Vec::new();
    plan.finished().for_each(|batch| {
        let [values, names] = [pair[0].evaluate(&batch)?, pair[1].evaluate(&batch)?];
        for (value, name) in values.iter().zip(names.iter()) {
            let Value::Text(name) = name else { continue };
            let value = Expr::constant(key.kind.clone(), value);
            headings.push((name.to_string(), compare(Comparison::Equal, key.clone(), value)?));
            if headings.len() > MAX_COLUMNS {
                return too_wide();
            }
        }
        Ok(())
    })?;
    headings.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(headings)
}
