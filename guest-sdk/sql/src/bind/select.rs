//! `SELECT`, with its `ORDER BY`.

use sqlparser::ast::{
    self, Distinct, ExcludeSelectItem, OrderBy, OrderByExpr, OrderByKind, OrderByOptions,
    OrderBySort, Select, SelectFlavor, SelectItem, SelectItemQualifiedWildcardKind,
    WildcardAdditionalOptions,
};

use super::{Binder, Field, Relation, Scope};
use crate::data::Value;
use crate::failure::{Result, fail, no_such, unsupported};
use crate::functions::cast;
use crate::plan::{Direction, Expr, Plan, SortKey, Step};
use crate::syntax::{dotted_key, key};
use crate::types::Type;

/// What a query computes for each of its rows, and what it then does with them.
pub struct Output {
    /// The results, and after them what only `order` and `distinct_on` need.
    pub fields: Vec<Field>,
    pub shown: usize,
    is_distinct: bool,
    // Both go by places among the fields.
    order: Vec<(usize, Direction)>,
    distinct_on: Vec<usize>,
}

impl Output {
    pub fn of(fields: Vec<Field>) -> Self {
        Self {
            shown: fields.len(),
            fields,
            is_distinct: false,
            order: Vec::new(),
            distinct_on: Vec::new(),
        }
    }

    pub fn over(self, plan: Plan) -> Relation {
        let Relation { mut plan, mut fields } = Relation { plan, fields: self.fields }.refreshed();
        let column = |place: usize| fields[place].expr.clone();
        if self.is_distinct {
            plan = plan.then(Step::Distinct((0..self.shown).map(column).collect()));
        }
        if !self.order.is_empty() {
            let keys = self
                .order
                .iter()
                .map(|&(place, direction)| SortKey { expr: column(place), direction });
            plan = plan.then(Step::Sort(keys.collect(), None));
        }
        if !self.distinct_on.is_empty() {
            plan = plan.then(Step::Distinct(self.distinct_on.into_iter().map(column).collect()));
        }
        fields.truncate(self.shown);
        Relation { plan, fields }
    }
}

pub fn direction(options: &OrderByOptions) -> Result<Direction> {
    if let Some(OrderBySort::Using(_)) = options.sort {
        return unsupported("ORDER BY … USING", "write ASC or DESC");
    }
    let descending = matches!(options.sort, Some(OrderBySort::Desc));
    Ok(Direction { descending, nulls_first: options.nulls_first == Some(true) })
}

fn refuse_foreign_clauses(select: &Select) -> Result<()> {
    let Select {
        select_modifiers: None,
        top: None,
        exclude: None,
        into: None,
        prewhere: None,
        value_table_mode: None,
        lateral_views,
        connect_by,
        cluster_by,
        distribute_by,
        sort_by,
        ..
    } = select
    else {
        return unsupported(
            "TOP, INTO and other dialects' parts of `select`",
            "write LIMIT, or CREATE TABLE … AS",
        );
    };
    if lateral_views.len()
        + connect_by.len()
        + cluster_by.len()
        + distribute_by.len()
        + sort_by.len()
        > 0
    {
        return unsupported(
            "SORT BY, CONNECT BY and their like",
            "write ORDER BY, or WITH RECURSIVE",
        );
    }
    Ok(())
}

impl Binder<'_> {
    pub fn select(&mut self, select: &Select, order: Option<&OrderBy>) -> Result<Relation> {
        refuse_foreign_clauses(select)?;
        if let Some(on) = super::pivot::pivoted_on(select) {
            return self.short_pivot(select, &on);
        }
        let Relation { mut plan, fields } = self.from(&select.from)?;
        let scope =
            Scope { fields, named_windows: select.named_window.clone(), ..Scope::default() };
        self.within(scope, |binder| {
            let mut output = Output::of(binder.results(select)?);
            let filter = binder.condition(select.selection.as_ref())?;
            filter.iter().try_for_each(|filter| binder.scope().forbid_both(filter, "WHERE"))?;
            plan = plan.filter(filter);
            let keys = binder.keys(&select.group_by, &output)?;
            binder.scope().having = Some(keys.exprs.clone());
            let mut having = binder.condition(select.having.as_ref())?;
            having.iter().try_for_each(|having| binder.scope().forbid_windows(having, "HAVING"))?;
            binder.scope().having = None;
            let mut qualify = binder.condition(select.qualify.as_ref())?;
            binder.order(order, &mut output)?;
            match &select.distinct {
                Some(Distinct::Distinct) => output.is_distinct = true,
                Some(Distinct::On(keys)) => {
                    output.distinct_on = keys
                        .iter()
                        .map(|key| binder.place_of(key, &mut output))
                        .collect::<Result<_>>()?;
                }
                Some(Distinct::All) | None => {}
            }

            let scope = binder.scope();
            let mut windows = std::mem::take(&mut scope.windows);
            if keys.are_given
                || !having.is_empty()
                || !scope.aggregates.is_empty()
                || !scope.groupings.is_empty()
            {
                let others = having
                    .iter_mut()
                    .chain(&mut qualify)
                    .chain(windows.iter_mut().flat_map(|window| window.exprs()));
                plan =
                    scope.group(plan, keys, &mut output.fields, others.collect())?.filter(having);
            }
            // Those that do not sort come first, and so see the order of a subquery.
            windows.sort_by_key(|window| (!window.order.is_empty(), !window.partition.is_empty()));
            let plan =
                windows.into_iter().fold(plan, |plan, window| plan.then(Step::Window(window)));
            Ok(output.over(plan.filter(qualify)))
        })
    }

    fn condition(&mut self, written: Option<&ast::Expr>) -> Result<Vec<Expr>> {
        written.into_iter().map(|written| cast(self.expr(written)?, &Type::Boolean)).collect()
    }

    fn results(&mut self, select: &Select) -> Result<Vec<Field>> {
        let mut results = Vec::new();
        if select.flavor == SelectFlavor::FromFirstNoSelect {
            results = self.star(None, &WildcardAdditionalOptions::default())?;
        }
        for item in &select.projection {
            match item {
                SelectItem::UnnamedExpr(ast::Expr::Identifier(name)) => {
                    results.push(self.name(std::slice::from_ref(name))?)
                }
                SelectItem::UnnamedExpr(ast::Expr::CompoundIdentifier(name)) => {
                    results.push(self.name(name)?)
                }
                SelectItem::UnnamedExpr(written) => {
                    let expr = self.expr(written)?;
                    results.push(Field::new(written.to_string(), expr));
                }
                SelectItem::ExprWithAlias { expr, alias } => {
                    let expr = self.expr(expr)?;
                    self.scope().aliases.push((alias.value.clone(), expr.clone()));
                    results.push(Field::new(alias.value.clone(), expr));
                }
                SelectItem::Wildcard(options) => results.extend(self.star(None, options)?),
                SelectItem::QualifiedWildcard(
                    SelectItemQualifiedWildcardKind::ObjectName(table),
                    options,
                ) => {
                    results.extend(self.star(Some(&dotted_key(table)), options)?);
                }
                _ => {
                    return unsupported(
                        "this form of result",
                        "write each column as `expression AS name`",
                    );
                }
            }
        }
        if results.is_empty() {
            return fail!("this `select` has no columns");
        }
        results.iter_mut().for_each(|field| field.is_hidden = false);
        Ok(results)
    }

    fn star(
        &mut self,
        table: Option<&str>,
        options: &WildcardAdditionalOptions,
    ) -> Result<Vec<Field>> {
        let WildcardAdditionalOptions {
            opt_ilike: None,
            opt_except: None,
            opt_rename: None,
            opt_alias: None,
            opt_exclude,
            opt_replace,
            ..
        } = options
        else {
            return unsupported("this form of `*`", "write * EXCLUDE (…) or * REPLACE (…)");
        };
        let all = &self.scope().fields;
        let mut fields = all.clone();
        fields.retain(|field| table.map_or(!field.is_hidden, |table| field.is_of(table)));
        if let (Some(table), []) = (table, &fields[..]) {
            return Err(no_such(
                "table",
                table,
                all.iter().filter_map(|field| field.table.clone()).collect(),
            ));
        }
        let missing = |name: &str, fields: &[Field]| {
            no_such("column", name, fields.iter().map(|field| field.key.clone()).collect())
        };
        let excluded = match opt_exclude {
            Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        for name in excluded.iter().map(dotted_key) {
            let is_named = |field: &mut Field| {
                field.key == name
                    || name
                        .rsplit_once('.')
                        .is_some_and(|(table, key)| field.key == key && field.is_of(table))
            };
            if fields.extract_if(.., is_named).count() == 0 {
                return Err(missing(&name, &fields));
            }
        }
        for replaced in opt_replace.iter().flat_map(|replace| &replace.items) {
            let name = key(&replaced.column_name);
            Scope::of(&fields).column(None, &name)?;
            let place = fields
                .iter()
                .position(|field| field.key == name)
                .ok_or_else(|| missing(&name, &fields))?;
            fields[place] =
                Field::new(replaced.column_name.value.clone(), self.expr(&replaced.expr)?);
        }
        Ok(fields)
    }

    pub fn order(&mut self, order: Option<&OrderBy>, output: &mut Output) -> Result<()> {
        match order.map(|order| &order.kind) {
            Some(OrderByKind::All(options)) => {
                let direction = direction(options)?;
                output.order = (0..output.shown).map(|place| (place, direction)).collect();
            }
            Some(OrderByKind::Expressions(keys)) => {
                for OrderByExpr { expr, options, .. } in keys {
                    let place = self.place_of(expr, output)?;
                    output.order.push((place, direction(options)?));
                }
            }
            None => {}
        }
        Ok(())
    }

    /// The result that a literal number stands for, if that is what is written.
    pub fn position(&mut self, written: &ast::Expr, output: &Output) -> Result<Option<usize>> {
        let ast::Expr::Value(_) = bare(written) else { return Ok(None) };
        match self.expr(written)?.value() {
            Some(Value::Integer(place)) if (1..=output.shown as i64).contains(&place) => {
                Ok(Some(place as usize - 1))
            }
            Some(Value::Integer(place)) => {
                fail!("there is no result number `{place}`, as there are {}", output.shown)
            }
            _ => Ok(None),
        }
    }

    /// A bare name is a result's before it is a column's; inside an expression it is the other way round.
    fn place_of(&mut self, written: &ast::Expr, output: &mut Output) -> Result<usize> {
        if let Some(place) = self.position(written, output)? {
            return Ok(place);
        }
        if let ast::Expr::Identifier(name) = bare(written) {
            let shown = &output.fields[..output.shown];
            let named = || shown.iter().enumerate().filter(|(_, field)| field.key == key(name));
            let aliases = &self.scope().aliases;
            let is_alias = |field: &Field| {
                aliases.iter().any(|(name, expr)| *name == field.name && *expr == field.expr)
            };
            let is_plain = named().zip(named().skip(1)).all(|((_, a), (_, b))| a.expr == b.expr);
            if let Some((place, _)) = named().rfind(|(_, field)| is_plain || is_alias(field)) {
                return Ok(place);
            }
        }
        let expr = self.expr(written)?;
        if matches!(bare(written), ast::Expr::Value(_)) {
            return fail!("`order` by a constant does nothing; write a name without single quotes");
        }
        Ok(output.fields.iter().position(|field| field.expr == expr).unwrap_or_else(|| {
            output.fields.push(Field::new(String::new(), expr));
            output.fields.len() - 1
        }))
    }
}

/// Without the parentheses round it.
pub fn bare(written: &ast::Expr) -> &ast::Expr {
    if let ast::Expr::Nested(inner) = written { bare(inner) } else { written }
}
