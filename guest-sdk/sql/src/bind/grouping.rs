//! `GROUP BY`: its keys and sets, and putting what follows it in terms of the groups.

use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArguments, GroupByExpr};

use super::select::{Output, bare};
use super::{Binder, Field, Scope};
use crate::aggregates::of_one;
use crate::data::{Column, Id, Schema};
use crate::failure::{Result, fail, unsupported};
use crate::plan::{Expr, Form, Function, Group, Plan, Step};
use crate::syntax::{GROUPING_SETS, dotted_key, key};
use crate::types::Type;

const MAX_SETS: usize = 4096;

pub struct Keys {
    pub exprs: Vec<Expr>,
    /// The places of the keys of each set.
    sets: Vec<Vec<usize>>,
    pub are_given: bool,
}

impl Keys {
    pub fn of(exprs: Vec<Expr>) -> Self {
        Self { sets: vec![(0..exprs.len()).collect()], exprs, are_given: true }
    }

    fn place_of(&mut self, expr: Expr) -> usize {
        self.exprs.iter().position(|known| *known == expr).unwrap_or_else(|| {
            self.exprs.push(expr);
            self.exprs.len() - 1
        })
    }
}

/// Each of the first sets with each of the second.
fn combined(first: &[Vec<usize>], second: &[Vec<usize>]) -> Result<Vec<Vec<usize>>> {
    if first.len() * second.len() > MAX_SETS {
        return fail!("`group` by makes more than {MAX_SETS} sets; use fewer keys in CUBE");
    }
    Ok(first.iter().flat_map(|a| second.iter().map(move |b| [&a[..], b].concat())).collect())
}

pub fn plain_args(call: &ast::Function) -> Vec<&ast::Expr> {
    let FunctionArguments::List(list) = &call.args else { return Vec::new() };
    let args = list.args.iter().filter_map(|arg| match arg {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) => Some(arg),
        _ => None,
    });
    args.collect()
}

impl Binder<'_> {
    pub fn keys(&mut self, written: &GroupByExpr, output: &Output) -> Result<Keys> {
        let mut keys = Keys { exprs: Vec::new(), sets: vec![Vec::new()], are_given: true };
        match written {
            GroupByExpr::All(modifiers) if modifiers.is_empty() => {
                let scope = self.scope();
                let results = output.fields.iter().map(|field| &field.expr);
                for result in
                    results.filter(|expr| expr.value().is_none() && !scope.has_aggregate(expr))
                {
                    let place = keys.place_of(result.clone());
                    keys.sets[0].push(place);
                }
                keys.are_given = !keys.exprs.is_empty();
            }
            GroupByExpr::Expressions(items, modifiers) if modifiers.is_empty() => {
                keys.are_given = !items.is_empty();
                for item in items {
                    let sets = self.sets(item, output, &mut keys)?;
                    keys.sets = combined(&keys.sets, &sets)?;
                }
            }
            _ => return unsupported("WITH after GROUP BY", "write GROUP BY ROLLUP (…)"),
        }
        keys.exprs.iter().try_for_each(|key| self.scope().forbid_both(key, "GROUP BY"))?;
        for set in &mut keys.sets {
            set.sort_unstable();
            set.dedup();
        }
        Ok(keys)
    }

    fn sets(
        &mut self,
        written: &ast::Expr,
        output: &Output,
        keys: &mut Keys,
    ) -> Result<Vec<Vec<usize>>> {
        let (name, items) = match written {
            ast::Expr::Function(call) => (dotted_key(&call.name), plain_args(call)),
            _ => Default::default(),
        };
        let parts = items.into_iter().map(|item| self.sets(item, output, keys));
        Ok(match (name.as_str(), bare(written)) {
            (GROUPING_SETS, _) => parts.collect::<Result<Vec<_>>>()?.concat(),
            ("rollup", _) => {
                let parts = parts.map(|part| Ok(part?.concat())).collect::<Result<Vec<_>>>()?;
                (0..=parts.len()).rev().map(|count| parts[..count].concat()).collect()
            }
            ("cube", _) => parts.into_iter().try_fold(vec![Vec::new()], |sets, part| {
                combined(&sets, &[part?.concat(), Vec::new()])
            })?,
            (_, ast::Expr::Tuple(items)) => {
                vec![
                    items
                        .iter()
                        .map(|item| Ok(keys.place_of(self.key(item, output)?)))
                        .collect::<Result<_>>()?,
                ]
            }
            _ => vec![vec![keys.place_of(self.key(written, output)?)]],
        })
    }

    fn key(&mut self, written: &ast::Expr, output: &Output) -> Result<Expr> {
        if let Some(place) = self.position(written, output)? {
            return Ok(output.fields[place].expr.clone());
        }
        // The alias is computed once here, so it may even draw random numbers.
        if let ast::Expr::Identifier(name) = bare(written)
            && let scope = self.scope()
            && !matches!(scope.column(None, &key(name)), Ok(Some(_)))
            && let Some((_, expr)) =
                scope.aliases.iter().rfind(|(alias, _)| alias.to_lowercase() == key(name))
        {
            return Ok(expr.clone());
        }
        self.expr(written)
    }
}

impl Scope {
    /// A subquery that uses columns only inside the keys gets them from the group's first row.
    fn lend_rows(&mut self, expr: &mut Expr, columns: &Schema, is_grouped: &dyn Fn(&Expr) -> bool) {
        let may_borrow = matches!(&expr.form, Form::Subquery(subquery) if subquery.is_correlated() && subquery.outer_parts.iter().all(is_grouped));
        for arg in &mut expr.args {
            if may_borrow && arg.id().is_some_and(|id| columns.contains_key(&id)) {
                let id = Id::fresh();
                self.aggregates.push((id, of_one("first", arg.clone())));
                *arg = Expr::column(id, arg.kind.clone());
            }
            self.lend_rows(arg, columns, is_grouped);
        }
    }

    /// `results` and `others` are what is computed from the groups.
    pub fn group(
        &mut self,
        input: Plan,
        keys: Keys,
        results: &mut [Field],
        others: Vec<&mut Expr>,
    ) -> Result<Plan> {
        let (sets, set) = (keys.sets, Id::fresh());
        let keys: Vec<_> = keys.exprs.into_iter().map(|key| (Id::fresh(), key)).collect();
        let as_key = |expr: &Expr| {
            let (id, _) = keys.iter().find(|(_, key)| key == expr)?;
            Some(Expr::column(*id, expr.kind.clone()))
        };
        // A constant is a key only as a whole result, not wherever the same value occurs.
        for result in results.iter_mut().filter(|result| result.expr.value().is_some()) {
            result.expr.replace(&as_key);
        }
        for expr in results.iter_mut().map(|result| &mut result.expr).chain(others) {
            let in_keys = |expr: &mut Expr| {
                expr.replace(&|part| as_key(part).filter(|_| part.value().is_none()))
            };
            in_keys(expr);
            let is_grouped = |part: &Expr| {
                let mut part = part.clone();
                in_keys(&mut part);
                sets.len() == 1 && part.columns().keys().all(|id| !input.columns.contains_key(id))
            };
            self.lend_rows(expr, &input.columns, &is_grouped);
            let used = expr.columns();
            if let Some(id) = used.keys().find(|id| input.columns.contains_key(id)) {
                let field = self.fields.iter().find(|field| field.expr.id() == Some(*id));
                let name = field.map(|field| {
                    field.table.iter().chain([&field.key]).cloned().collect::<Vec<_>>().join(".")
                });
                return fail!(
                    "the column `{}` must be in GROUP BY, or inside an aggregate",
                    name.unwrap_or_default()
                );
            }
        }
        let groupings = self.groupings.iter().map(|(id, args)| {
            let places = args.iter().map(|arg| keys.iter().position(|(_, key)| key == arg));
            let Some(places) = places.collect::<Option<Vec<_>>>() else {
                return fail!("`grouping` takes only the keys of GROUP BY");
            };
            let bits = |set: &Vec<usize>| {
                places.iter().fold(0, |bits, place| bits << 1 | i64::from(!set.contains(place)))
            };
            let of_set = Column::from(Vec::from_iter(sets.iter().map(bits)));
            let function =
                Function::new("grouping", move |args| Ok(of_set.take(&args[0].numbers())));
            Ok((*id, Expr::call(function, Type::Integer, vec![Expr::column(set, Type::Integer)])))
        });
        let groupings = groupings.collect::<Result<_>>()?;
        let group =
            Group { keys, sets, set, calls: std::mem::take(&mut self.aggregates), outer: None };
        Ok(input.then(Step::Group(group)).then(Step::Compute(groupings)))
    }
}
