//! What a name can mean in one query, and the aggregates and windows that the query has called for.

use sqlparser::ast::{self, Ident, NamedWindowDefinition};

use super::{Binder, Field};
use crate::data::Id;
use crate::failure::{Result, fail, no_such};
use crate::functions::field;
use crate::plan::{AggregateCall, Expr, Window};
use crate::syntax::key;

/// An alias stands for its expression, so a chain of them could grow without bounds.
const MAX_ALIAS_SIZE: usize = 10_000;

#[derive(Default)]
pub struct Scope {
    pub fields: Vec<Field>,
    /// The results so far that have an alias. A column of the same name comes first.
    pub aliases: Vec<(String, Expr)>,
    /// In `HAVING`, the keys of the groups. An alias comes before a column that is none of them.
    pub having: Option<Vec<Expr>>,
    pub named_windows: Vec<NamedWindowDefinition>,
    // An expression has a column in the place of each of these.
    pub aggregates: Vec<(Id, AggregateCall)>,
    /// The arguments of each call of `grouping`.
    pub groupings: Vec<(Id, Vec<Expr>)>,
    pub windows: Vec<Window>,
}

impl Scope {
    pub fn of(fields: &[Field]) -> Self {
        Self { fields: fields.to_vec(), ..Self::default() }
    }

    pub fn has_aggregate(&self, expr: &Expr) -> bool {
        let ids =
            self.aggregates.iter().map(|(id, _)| id).chain(self.groupings.iter().map(|(id, _)| id));
        let used = expr.columns();
        ids.into_iter().any(|id| used.contains_key(id))
    }

    pub fn has_window(&self, expr: &Expr) -> bool {
        let used = expr.columns();
        self.windows.iter().flat_map(|window| &window.calls).any(|(id, _)| used.contains_key(id))
    }

    pub fn forbid_windows(&self, expr: &Expr, place: &str) -> Result<()> {
        match self.has_window(expr) {
            true => fail!("a window function cannot stand in {place}; use QUALIFY, or a subquery"),
            false => Ok(()),
        }
    }

    /// For a place where each row is taken by itself.
    pub fn forbid_both(&self, expr: &Expr, place: &str) -> Result<()> {
        match self.has_aggregate(expr) {
            true => fail!("an aggregate cannot stand in {place}; use HAVING, or a subquery"),
            false => self.forbid_windows(expr, place),
        }
    }

    pub fn column(&self, table: Option<&str>, name: &str) -> Result<Option<&Field>> {
        let mut found = self.fields.iter().filter(|field| {
            field.key == name && table.map_or(!field.is_hidden, |table| field.is_of(table))
        });
        match (found.next(), found.next()) {
            (_, Some(_)) => {
                fail!("more than one column is called `{name}`; put its table before it")
            }
            (first, None) => Ok(first),
        }
    }

    /// What the first parts of a dotted name stand for, and how many they are.
    fn find(&self, parts: &[String]) -> Result<Option<(Field, usize)>> {
        for taken in (2..=parts.len()).rev() {
            if let Some(found) =
                self.column(Some(&parts[..taken - 1].join(".")), &parts[taken - 1])?
            {
                return Ok(Some((found.clone(), taken)));
            }
        }
        // Before a dot, a name that is no struct is taken for a table further out.
        let fits = |expr: &Expr| parts.len() == 1 || !expr.kind.fields().is_empty();
        let alias =
            self.aliases.iter().rfind(|(name, expr)| name.to_lowercase() == parts[0] && fits(expr));
        let column = match self.column(None, &parts[0]) {
            Err(_) if alias.is_some() && self.having.is_some() => None,
            column => column?.filter(|column| fits(&column.expr)),
        };
        let is_key =
            |column: &Field| self.having.as_ref().is_none_or(|keys| keys.contains(&column.expr));
        Ok(match (column, alias) {
            (Some(column), _) if alias.is_none() || is_key(column) => Some((column.clone(), 1)),
            (_, Some((name, expr))) if expr.is_random() || expr.size() > MAX_ALIAS_SIZE => {
                return fail!(
                    "`{name}` would be computed again here; select it from a subquery or a CTE"
                );
            }
            (_, alias) => alias.map(|(name, expr)| (Field::new(name.clone(), expr.clone()), 1)),
        })
    }
}

impl Binder<'_> {
    pub fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("an expression is settled in a scope")
    }

    pub fn within<T>(
        &mut self,
        scope: Scope,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.scopes.push(scope);
        let done = work(self);
        self.scopes.pop();
        done
    }

    /// An expression over `fields` that has no aggregate and no window.
    pub fn plain(&mut self, expr: &ast::Expr, fields: &[Field], place: &str) -> Result<Expr> {
        self.within(Scope::of(fields), |binder| {
            let expr = binder.expr(expr)?;
            binder.scope().forbid_both(&expr, place).map(|()| expr)
        })
    }

    /// A column, perhaps with its table before it and fields of a struct after it.
    pub fn name(&self, written: &[Ident]) -> Result<Field> {
        let parts: Vec<_> = written.iter().map(key).collect();
        let found = self.scopes.iter().rev().find_map(|scope| scope.find(&parts).transpose());
        let missing = || {
            let spell = |field: &Field| match &field.table {
                Some(table) if parts.len() > 1 => format!("{table}.{}", field.key),
                _ => field.key.clone(),
            };
            let names = self.scopes.iter().flat_map(|scope| &scope.fields).map(spell);
            Err(no_such("column", &parts.join("."), names.collect()))
        };
        let named = found.unwrap_or_else(missing).and_then(|(found, taken)| {
            let mut fields = parts[taken..].iter();
            fields.try_fold(found, |found, name| {
                Ok(Field::new(name.clone(), field(found.expr, name)?))
            })
        });
        named.map_err(|failure| failure.at(written[0].span.start))
    }
}
