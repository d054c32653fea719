//! Calls of scalar and aggregate functions.

use sqlparser::ast::{
    self, DuplicateTreatment, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArguments, NullTreatment, OrderByExpr,
};

use super::grouping::plain_args;
use super::select::direction;
use super::{Binder, Field, windows};
use crate::aggregates;
use crate::data::{Id, Schema};
use crate::failure::{Failure, Result, fail, no_such, unsupported};
use crate::functions::{self, apply, cast, find, names};
use crate::plan::{AggregateCall, Expr, SortKey};
use crate::syntax::{dotted_key, key};
use crate::types::Type;

/// A call whose parts are settled.
#[derive(Default)]
pub struct Parts {
    pub name: String,
    pub args: Vec<Expr>,
    pub skips_nulls: bool,
    is_distinct: bool,
    order: Vec<SortKey>,
    filter: Option<Expr>,
}

impl Parts {
    pub fn refuse_modifiers(&self) -> Result<()> {
        if self.is_distinct || !self.order.is_empty() || self.filter.is_some() {
            return fail!(
                "`{}` takes no DISTINCT, ORDER BY or FILTER, as it is no aggregate",
                self.name
            );
        }
        Ok(())
    }

    pub fn aggregate(self) -> Result<AggregateCall> {
        let Some(call) = find(&aggregates::ALL, &self.name, self.args) else {
            return Err(unknown(&self.name));
        };
        if self.skips_nulls {
            return fail!(
                "`{}` takes no IGNORE NULLS here; write FILTER (WHERE x IS NOT NULL)",
                self.name
            );
        }
        Ok(AggregateCall {
            is_distinct: self.is_distinct,
            order: self.order,
            filter: self.filter,
            ..call?
        })
    }
}

/// For DuckDB's common functions that are not here.
fn instead_of(name: &str) -> Option<&'static str> {
    Some(match name {
        _ if name.starts_with("approx_") => {
            "use the exact quantile_cont(x, p) or count(DISTINCT x)"
        }
        _ if name.starts_with("list") || name.starts_with("array") || name.starts_with("json") => {
            "there are no lists and no JSON, so use string_agg, split_part or regexp_extract"
        }
        "string_split" | "str_split" | "split" => "there are no lists, so use split_part",
        "unnest" | "generate_series" | "range" => {
            "a series is a table: FROM generate_series(…) AS t(day)"
        }
        "date_add" | "dateadd" | "to_days" | "to_hours" | "to_months" => {
            "write day + INTERVAL (n) DAY"
        }
        "date" | "to_date" => "write x::DATE, or strptime(x, format)",
        "time_bucket" => "use date_trunc, or date_diff('day', origin, x) // 7",
        "age" => "use date_sub('year', born, day), or subtract the two",
        "format" | "printf" | "to_char" => "use concat, round and strftime",
        _ => return None,
    })
}

fn unknown(name: &str) -> Failure {
    let scalars = names(&functions::ALL);
    Failure::from(match name {
        _ if windows::NAMES.contains(&name) => format!("`{name}` needs OVER (…)"),
        _ if scalars.iter().any(|known| known == name) => format!("`{name}` takes no OVER (…)"),
        _ if let Some(instead) = instead_of(name) => format!("there is no `{name}`; {instead}"),
        _ => {
            let names = [scalars, names(&aggregates::ALL), windows::NAMES.map(String::from).into()];
            return no_such("function", name, names.concat());
        }
    })
}

impl Binder<'_> {
    pub fn function(&mut self, written: &ast::Function) -> Result<Expr> {
        let place =
            written.name.0.first().and_then(|part| part.as_ident()).map(|name| name.span.start);
        self.call(written).map_err(|failure| place.into_iter().fold(failure, Failure::at))
    }

    fn call(&mut self, written: &ast::Function) -> Result<Expr> {
        let name = dotted_key(&written.name);
        let is_aggregate = written.over.is_none() && names(&aggregates::ALL).contains(&name);
        // Inside an aggregate, a name is a column's again.
        let having = self.scope().having.take_if(|_| is_aggregate);
        let parts = self.parts(name, written);
        self.scope().having = self.scope().having.take().or(having);
        let mut parts = parts?;
        if names(&[aggregates::models::ALL]).contains(&parts.name) {
            let named = plain_args(written).into_iter().map(|arg| match arg {
                ast::Expr::Identifier(name) => key(name),
                ast::Expr::CompoundIdentifier(parts) => parts.last().map(key).unwrap_or_default(),
                other => other.to_string(),
            });
            parts.args = vec![functions::row(named.zip(parts.args).collect())];
        }
        if let Some(window) = &written.over {
            return self.window(parts, window);
        }
        if is_aggregate {
            return self.aggregate(parts.aggregate()?);
        }
        parts.refuse_modifiers()?;
        if parts.skips_nulls {
            return fail!("`{}` takes no IGNORE NULLS without OVER (…)", parts.name);
        }
        if matches!((parts.name.as_str(), parts.args.len()), ("grouping" | "grouping_id", 1..64)) {
            let id = Id::fresh();
            self.scope().groupings.push((id, parts.args));
            return Ok(Expr::column(id, Type::Integer));
        }
        find(&functions::ALL, &parts.name, parts.args).unwrap_or_else(|| Err(unknown(&parts.name)))
    }

    fn parts(&mut self, name: String, written: &ast::Function) -> Result<Parts> {
        let (FunctionArguments::List(list), FunctionArguments::None) =
            (&written.args, &written.parameters)
        else {
            return Err(unknown(&name));
        };
        let mut parts = Parts { name, ..Parts::default() };
        parts.is_distinct = list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
        parts.skips_nulls = written.null_treatment == Some(NullTreatment::IgnoreNulls);
        for arg in &list.args {
            match arg {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) => {
                    parts.args.push(self.expr(arg)?)
                }
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard)
                    if parts.name == "count" && list.args.len() == 1 && !parts.is_distinct => {}
                _ => {
                    return unsupported(
                        &format!("`{arg}` as an argument"),
                        "give values, in their order",
                    );
                }
            }
        }
        for clause in &list.clauses {
            match clause {
                FunctionArgumentClause::OrderBy(keys) => parts.order = self.sort_keys(keys)?,
                _ => {
                    return unsupported(
                        &format!("{clause} in a call"),
                        "use ORDER BY or FILTER (WHERE …)",
                    );
                }
            }
        }
        if let Some(filter) = &written.filter {
            parts.filter = Some(cast(self.expr(filter)?, &Type::Boolean)?);
        }
        let within = self.sort_keys(&written.within_group)?;
        match (parts.name.as_str(), &mut parts.args[..], &within[..]) {
            ("percentile_cont" | "percentile_disc", [share], [key]) => {
                if key.direction.descending {
                    *share = apply("-", [cast(share.clone(), &Type::Float)?])?;
                }
                parts.args.insert(0, key.expr.clone());
            }
            ("mode", [], [key]) => (parts.args, parts.order) = (vec![key.expr.clone()], within),
            (_, _, []) => {}
            _ => return unsupported("WITHIN GROUP here", "put ORDER BY inside the parentheses"),
        }
        Ok(parts)
    }

    pub fn sort_keys(&mut self, written: &[OrderByExpr]) -> Result<Vec<SortKey>> {
        let key = |key: &OrderByExpr| {
            Ok(SortKey { expr: self.expr(&key.expr)?, direction: direction(&key.options)? })
        };
        written.iter().map(key).collect()
    }

    fn aggregate(&mut self, mut call: AggregateCall) -> Result<Expr> {
        let (scope, kind) = (self.scope(), call.kind.clone());
        let (mut used, mut is_random) = (Schema::new(), false);
        for expr in call.exprs() {
            scope.forbid_both(expr, "an aggregate")?;
            expr.note_columns(&mut used);
            is_random |= expr.is_random();
        }
        // By the standard, it would then add up the rows of the outer query.
        let is_own = |field: &Field| field.expr.id().is_some_and(|id| used.contains_key(&id));
        if !used.is_empty() && !scope.fields.iter().any(is_own) {
            return unsupported(
                "an aggregate of an outer query's columns alone",
                "compute it in that query, in a CTE",
            );
        }
        let known = scope.aggregates.iter().find(|(_, known)| *known == call && !is_random);
        let id = known.map(|(id, _)| *id).unwrap_or_else(|| {
            let id = Id::fresh();
            scope.aggregates.push((id, call));
            id
        });
        Ok(Expr::column(id, kind))
    }
}
