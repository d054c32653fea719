//! An expression whose names and types are settled.

use std::rc::Rc;

use super::Subquery;
use crate::data::{Column, Id, Schema, Value};
use crate::failure::Result;
use crate::tables::Table;
use crate::types::Type;

#[derive(Clone)]
pub struct Expr {
    pub kind: Type,
    pub form: Form,
    pub args: Vec<Expr>,
}

#[derive(Clone)]
pub enum Form {
    Column(Id),
    /// Of one row.
    Constant(Column),
    Call(Rc<Function>),
    Random,
    // These four evaluate an argument only for the rows that the earlier ones leave open.
    And,
    Or,
    /// Tests and their results by turns, and last what holds otherwise.
    Case,
    Coalesce,
    /// The arguments are the values that it takes from the query round it.
    Subquery(Rc<Subquery>),
    /// Inside a subquery, one of those values. The argument says for which outer row.
    Outer(Rc<Table>, usize),
}

/// Gets a column for each argument. A constant has one row, however many the others have.
pub type Body = Box<dyn Fn(&[Column]) -> Result<Column>>;

pub struct Function {
    /// Two of one name, on the same arguments, are the same function.
    pub name: String,
    /// Whether some values make it fail, so that it must stay behind the filters that guard it.
    pub can_fail: bool,
    pub body: Body,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        let alike = match (&self.form, &other.form) {
            (Form::Column(a), Form::Column(b)) => a == b,
            // Values that compare equal can still be told apart, as the two zeros can.
            (Form::Constant(a), Form::Constant(b)) => {
                format!("{:?}", a.get(0)) == format!("{:?}", b.get(0))
            }
            (Form::Call(a), Form::Call(b)) => a.name == b.name,
            (Form::Subquery(a), Form::Subquery(b)) => a.text == b.text,
            (Form::And, Form::And)
            | (Form::Or, Form::Or)
            | (Form::Case, Form::Case)
            | (Form::Coalesce, Form::Coalesce)
            | (Form::Random, Form::Random) => true,
            _ => false,
        };
        alike && self.kind == other.kind && self.args == other.args
    }
}

impl Expr {
    pub fn new(kind: Type, form: Form, args: Vec<Self>) -> Self {
        Self { kind, form, args }
    }

    pub fn column(id: Id, kind: Type) -> Self {
        Self::new(kind, Form::Column(id), Vec::new())
    }

    pub fn constant<'a>(kind: Type, value: impl Into<Value<'a>>) -> Self {
        let column = Column::of(&kind, [value.into()]);
        Self::new(kind, Form::Constant(column), Vec::new())
    }

    pub fn null(kind: Type) -> Self {
        Self::constant(kind, Value::Null)
    }

    pub fn truth(truth: bool) -> Self {
        Self::constant(Type::Boolean, truth)
    }

    /// A call of constants becomes its value. If it fails, it fails when a row comes to it.
    pub fn call(function: Function, kind: Type, args: Vec<Self>) -> Self {
        let constant = |arg: &Self| match &arg.form {
            Form::Constant(value) => Some(value.clone()),
            _ => None,
        };
        let constants: Option<Vec<_>> = args.iter().map(constant).collect();
        match constants.and_then(|constants| (function.body)(&constants).ok()) {
            Some(value) => Self::new(kind, Form::Constant(value), Vec::new()),
            None => Self::new(kind, Form::Call(Rc::new(function)), args),
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self::new(Type::Boolean, Form::And, vec![self, other])
    }

    pub fn or(self, other: Self) -> Self {
        Self::new(Type::Boolean, Form::Or, vec![self, other])
    }

    pub fn id(&self) -> Option<Id> {
        if let Form::Column(id) = self.form { Some(id) } else { None }
    }

    pub fn value(&self) -> Option<Value<'_>> {
        if let Form::Constant(column) = &self.form { Some(column.get(0)) } else { None }
    }

    /// Whether it holds of this, or of any part of it.
    pub fn any(&self, holds: &mut impl FnMut(&Self) -> bool) -> bool {
        holds(self) || self.args.iter().any(|arg| arg.any(holds))
    }

    pub fn note_columns(&self, columns: &mut Schema) {
        self.any(&mut |part| {
            columns.extend(part.id().map(|id| (id, part.kind.clone())));
            false
        });
    }

    pub fn columns(&self) -> Schema {
        let mut columns = Schema::new();
        self.note_columns(&mut columns);
        columns
    }

    pub fn is_within(&self, schema: &Schema) -> bool {
        !self.any(&mut |part| part.id().is_some_and(|id| !schema.contains_key(&id)))
    }

    pub fn size(&self) -> usize {
        1 + self.args.iter().map(Self::size).sum::<usize>()
    }

    pub fn is_random(&self) -> bool {
        self.any(&mut |part| matches!(part.form, Form::Random))
    }

    /// Whether evaluating it for more rows, or for fewer, changes nothing but the time.
    pub fn is_harmless(&self) -> bool {
        !self.any(&mut |part| match &part.form {
            Form::Call(function) => function.can_fail,
            Form::Subquery(subquery) => subquery.is_correlated(),
            Form::Random => true,
            _ => false,
        })
    }

    /// Puts what `replacement` gives in the place of the largest parts for which it gives anything.
    pub fn replace(&mut self, replacement: &impl Fn(&Self) -> Option<Self>) {
        match replacement(self) {
            Some(replaced) => *self = replaced,
            None => self.args.iter_mut().for_each(|arg| arg.replace(replacement)),
        }
    }

    /// The conditions that must all hold for this one to. What every side of an `OR` asks is one of them.
    pub fn conditions(self) -> Vec<Self> {
        if let Form::And = self.form {
            return self.args.into_iter().flat_map(Self::conditions).collect();
        }
        let (Form::Or, [first, second]) = (&self.form, &self.args[..]) else { return vec![self] };
        let [mut first, mut second] = [first, second].map(|side| side.clone().conditions());
        let shared =
            Vec::from_iter(first.extract_if(.., |one| one.is_harmless() && second.contains(one)));
        if shared.is_empty() {
            return vec![self];
        }
        second.retain(|one| !shared.contains(one));
        let [first, second] = [first, second].map(|side| side.into_iter().reduce(Self::and));
        shared
            .into_iter()
            .chain(first.zip(second).map(|(first, second)| first.or(second)))
            .collect()
    }

    /// A harmless condition on those columns alone, which holds wherever this one does.
    pub fn implied_within(&self, columns: &Schema) -> Option<Self> {
        let sides = || self.args.iter().map(|side| side.implied_within(columns));
        match self.form {
            Form::And => sides().flatten().reduce(Self::and),
            Form::Or => sides().reduce(|one, other| Some(one?.or(other?)))?,
            _ => (self.is_harmless() && self.is_within(columns)).then(|| self.clone()),
        }
    }
}
