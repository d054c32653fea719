//! One use of a function in a query, and the ways to make an expression of it.

use std::rc::Rc;

use super::cast::{cast, implicitly};
use crate::data::{Column, Value, Values, both_valid};
use crate::failure::{Result, fail};
use crate::plan::{Expr, Function};
use crate::types::Type;

/// A function's names with spaces between, what completes "it takes …", and what settles a call of it.
pub type Entry<T> = (&'static str, &'static str, fn(&Call) -> Result<T>);

pub struct Call<'a> {
    pub name: &'a str,
    pub usage: &'a str,
    pub args: Vec<Expr>,
}

pub fn names<T>(tables: &[&[Entry<T>]]) -> Vec<String> {
    let names = tables.iter().copied().flatten().flat_map(|(names, ..)| names.split(' '));
    names.filter(|name| name.starts_with(char::is_alphabetic)).map(String::from).collect()
}

pub fn find<T>(tables: &[&[Entry<T>]], name: &str, args: Vec<Expr>) -> Option<Result<T>> {
    let mut entries = tables.iter().copied().flatten();
    let (_, usage, settle) =
        entries.find(|(names, ..)| names.split(' ').any(|known| known == name))?;
    Some(settle(&Call { name, usage, args }))
}

/// The arguments in one row.
pub struct Row<'a> {
    columns: &'a [Column],
    row: usize,
}

impl<'a> Row<'a> {
    pub fn count(&self) -> usize {
        self.columns.len()
    }

    pub fn get(&self, index: usize) -> Value<'a> {
        let column = &self.columns[index];
        column.get(self.row.min(column.len() - 1))
    }

    #[inline]
    pub fn text(&self, index: usize) -> &'a str {
        let texts = self.columns[index].texts();
        texts.get(self.row.min(texts.codes.len() - 1))
    }

    #[inline]
    pub fn integer(&self, index: usize) -> i64 {
        let cells = self.columns[index].cells();
        cells[self.row.min(cells.len() - 1)]
    }
}

/// What computes a function row by row.
pub trait ByRow: for<'a> Fn(&Row<'a>) -> Result<Value<'a>> + 'static {}
impl<F: for<'a> Fn(&Row<'a>) -> Result<Value<'a>> + 'static> ByRow for F {}

impl Function {
    pub fn new(name: &str, body: impl Fn(&[Column]) -> Result<Column> + 'static) -> Self {
        Self { name: name.into(), can_fail: false, body: Box::new(body) }
    }

    /// A row with a null in it gives null, unless it `takes_nulls`.
    pub fn by_row(
        name: &str,
        kind: &Type,
        takes_nulls: bool,
        body: impl for<'a> Fn(&Row<'a>) -> Result<Value<'a>> + 'static,
    ) -> Self {
        let (kind, body): (_, Rc<dyn ByRow>) = (kind.clone(), Rc::new(body));
        Self::new(name, move |columns| by_row(columns, &kind, takes_nulls, &*body))
    }

    pub fn failing(self, can_fail: bool) -> Self {
        Self { can_fail, ..self }
    }
}

fn by_row(columns: &[Column], kind: &Type, takes_nulls: bool, body: &dyn ByRow) -> Result<Column> {
    // A failure may be of an entry that no row has; the rows then decide.
    if let [first @ Column { values: Values::Texts(texts), .. }, others @ ..] = columns
        && !takes_nulls
        && others.iter().all(|other| other.len() == 1)
        && let Some(entries) = texts.entries_if_fewer()
        && let Ok(results) =
            by_row(&[&[Values::Texts(entries).into()], others].concat(), kind, false, body)
    {
        let results = results.take(&texts.codes);
        let valid = both_valid(&results, first);
        return Ok(results.valid_where(valid));
    }
    let (mut results, checks_nulls) =
        (Column::empty(kind), !takes_nulls && columns.iter().any(|column| column.valid.is_some()));
    for row in 0..columns.iter().map(Column::len).max().unwrap_or(1) {
        let is_null = |column: &Column| {
            column.valid.as_ref().is_some_and(|valid| !valid[row.min(valid.len() - 1)])
        };
        let is_due = !(checks_nulls && columns.iter().any(is_null));
        results.push(&if is_due { body(&Row { columns, row })? } else { Value::Null });
    }
    Ok(results)
}

impl Call<'_> {
    pub fn kinds(&self) -> Vec<&Type> {
        self.args.iter().map(|arg| &arg.kind).collect()
    }

    pub fn refuse<T>(&self) -> Result<T> {
        let given = Vec::from_iter(self.args.iter().map(|arg| arg.kind.to_string())).join(", ");
        fail!("`{}` cannot take ({given}); it takes {}", self.name, self.usage)
    }

    /// The arguments in these types, of which the last `optional` may be left out.
    pub fn taking(&self, kinds: &[Type], optional: usize) -> Result<Vec<Expr>> {
        let is_counted = (kinds.len() - optional..=kinds.len()).contains(&self.args.len());
        if !is_counted || !self.args.iter().zip(kinds).all(|(arg, kind)| implicitly(arg, kind)) {
            return self.refuse();
        }
        self.args.iter().zip(kinds).map(|(arg, kind)| cast(arg.clone(), kind)).collect()
    }

    /// An argument that chooses what the function does, such as a unit.
    pub fn constant_text(&self, index: usize) -> Result<String> {
        match self.args.get(index).map(Expr::value) {
            Some(Some(Value::Text(text))) => Ok(text.into()),
            Some(_) => fail!("`{}` needs one fixed text as argument {}", self.name, index + 1),
            None => self.refuse(),
        }
    }

    pub fn constant_number(&self, index: usize) -> Result<f64> {
        let number = self.args.get(index).filter(|arg| arg.kind.is_number());
        let number = number.map(|arg| cast(arg.clone(), &Type::Float)).transpose()?;
        match number.as_ref().and_then(Expr::value) {
            Some(Value::Float(number)) => Ok(number),
            _ => fail!("`{}` needs one fixed number as argument {}", self.name, index + 1),
        }
    }

    /// A function of whole columns that no value makes fail.
    pub fn columns(
        &self,
        args: Vec<Expr>,
        kind: Type,
        body: impl Fn(&[Column]) -> Result<Column> + 'static,
    ) -> Result<Expr> {
        Ok(Expr::call(Function::new(self.name, body), kind, args))
    }

    /// One that some values do.
    pub fn checked_columns(
        &self,
        args: Vec<Expr>,
        kind: Type,
        body: impl Fn(&[Column]) -> Result<Column> + 'static,
    ) -> Result<Expr> {
        Ok(Expr::call(Function::new(self.name, body).failing(true), kind, args))
    }

    /// A function of single rows without nulls, which no value makes fail.
    pub fn rows(
        &self,
        args: Vec<Expr>,
        kind: Type,
        body: impl for<'a> Fn(&Row<'a>) -> Value<'a> + 'static,
    ) -> Result<Expr> {
        let function = Function::by_row(self.name, &kind, false, move |row| Ok(body(row)));
        Ok(Expr::call(function, kind, args))
    }

    /// One that some values do.
    pub fn checked_rows(
        &self,
        args: Vec<Expr>,
        kind: Type,
        body: impl for<'a> Fn(&Row<'a>) -> Result<Value<'a>> + 'static,
    ) -> Result<Expr> {
        Ok(Expr::call(Function::by_row(self.name, &kind, false, body).failing(true), kind, args))
    }
}
