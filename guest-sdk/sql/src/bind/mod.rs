//! From a syntax tree to a plan: settles what each name means, and the type of each value. A clause
//! that is not understood is refused, never passed over.

mod calls;
mod expression;
mod from;
mod grouping;
mod joins;
mod literals;
mod pivot;
mod query;
mod scope;
mod select;
mod sets;
mod subquery;
mod windows;

use sqlparser::ast::Ident;

use crate::catalog::Catalog;
use crate::data::Id;
use crate::failure::{Result, fail};
use crate::plan::{Expr, Plan};
use crate::syntax::{Params, distinct};
use scope::Scope;

/// Settling and running recurse along a chain such as `a + b + …`, and must stay within the stack.
const MAX_DEPTH: usize = 300;

pub struct Binder<'a> {
    catalog: &'a Catalog,
    params: &'a Params,
    /// The tables of the `WITH` clauses that are in force, the nearest last.
    with: Vec<(String, Relation)>,
    /// The queries that are being settled, the innermost last.
    scopes: Vec<Scope>,
    depth: usize,
}

/// A plan, and its columns as a query sees them.
#[derive(Clone)]
pub struct Relation {
    pub plan: Plan,
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub struct Field {
    /// As it is spelled in a result.
    pub name: String,
    pub expr: Expr,
    /// The name in lower case.
    key: String,
    table: Option<String>,
    /// One side's own key in a join with `USING`, which goes only by its table's name.
    is_hidden: bool,
}

impl Field {
    fn new(name: String, expr: Expr) -> Self {
        Self { key: name.to_lowercase(), name, expr, table: None, is_hidden: false }
    }

    /// The table `clean.by_arm` also goes by `by_arm`.
    fn is_of(&self, table: &str) -> bool {
        self.table.as_ref().is_some_and(|own| own == table || own.ends_with(&format!(".{table}")))
    }
}

impl Relation {
    fn new(plan: Plan, names: impl IntoIterator<Item = String>, exprs: Vec<Expr>) -> Self {
        Self {
            plan,
            fields: names
                .into_iter()
                .zip(exprs)
                .map(|(name, expr)| Field::new(name, expr))
                .collect(),
        }
    }

    /// Each field becomes a column with a new id, so that a table can be used twice in one query.
    pub fn refreshed(mut self) -> Self {
        self.plan = self.plan.project(self.fields.iter_mut().map(|field| &mut field.expr));
        self
    }

    /// Of a relation whose fields are plain columns.
    pub fn ids(&self) -> Vec<Id> {
        self.fields.iter().filter_map(|field| field.expr.id()).collect()
    }

    fn exprs(&self) -> Vec<Expr> {
        self.fields.iter().map(|field| field.expr.clone()).collect()
    }

    /// Gives the first columns `names`, and a number to any name that a join brought twice.
    pub fn renamed(mut self, table: Option<&str>, names: &[Ident]) -> Result<Self> {
        self.fields.retain(|field| !field.is_hidden);
        if names.len() > self.fields.len() {
            return fail!(
                "{} names are given to a table of {} columns",
                names.len(),
                self.fields.len()
            );
        }
        let own = self.fields.iter().skip(names.len()).map(|field| field.name.clone());
        let names = distinct(names.iter().map(|name| name.value.clone()).chain(own).collect());
        for (field, name) in self.fields.iter_mut().zip(names) {
            *field =
                Field { table: table.map(String::from), ..Field::new(name, field.expr.clone()) };
        }
        Ok(self)
    }
}

impl<'a> Binder<'a> {
    pub fn new(catalog: &'a Catalog, params: &'a Params) -> Self {
        Self { catalog, params, with: Vec::new(), scopes: Vec::new(), depth: 0 }
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return fail!(
                "this chains more than {MAX_DEPTH} operators or views; group them in parentheses, or use IN"
            );
        }
        self.depth += 1;
        let done = work(self);
        self.depth -= 1;
        done
    }
}
