//! One file of a format whose columns have their types already.

use std::collections::HashMap;
use std::sync::Arc;

use dda_core::Result;

use crate::values::Values;
use crate::{Input, Labels, Rules, Source, Type};

pub type OpenTyped = fn(&Input, &Source, Rules) -> Result<Box<dyn TypedFile>>;

/// Takes a number of rows with their values by column, and returns whether it wants more.
pub type Emit<'a> = &'a mut dyn FnMut(usize, Vec<(Values, Loss)>) -> bool;

pub trait TypedFile {
    fn columns(&self) -> &[TypedColumn];

    /// What was left out or converted.
    fn notes(&self) -> &[String];

    fn rows(&self) -> u64;

    /// Hands `emit` the values of some of its columns, a batch at a time.
    fn batches(&self, columns: &[TypedColumn], emit: Emit) -> Result<()>;
}

#[derive(Clone)]
pub struct TypedColumn {
    /// Its place among the file's `columns`.
    pub index: usize,
    pub name: String,
    pub header: String,
    /// The type that it is read as.
    pub kind: Type,
    /// It is read as a decimal, and is an integer if every value fits one.
    pub is_unsigned: bool,
    pub is_duration: bool,
    /// Only reading it shows whether there is a [`Loss`].
    pub is_doubtful: bool,
    /// It is stored as floats, so another file may have fractions where this one has none.
    pub may_be_float: bool,
    pub labels: Labels,
    /// All of them, by code, whether or not they may be shown.
    pub value_labels: Arc<HashMap<String, String>>,
}

impl TypedColumn {
    pub fn new(index: usize, name: String, header: String, kind: Type) -> Self {
        Self {
            index,
            name,
            header,
            kind,
            is_unsigned: false,
            is_duration: false,
            is_doubtful: false,
            may_be_float: false,
            labels: Labels::default(),
            value_labels: Arc::default(),
        }
    }
}

/// What reading a column showed that its type does not say.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    pub below_microseconds: bool,
    pub not_text: bool,
    pub beyond_integer: bool,
    pub has_months: bool,
}
