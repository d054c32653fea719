//! One file of a format whose columns have their types already.

use dda_core::Result;

use crate::values::Values;
use crate::{Input, Rules, Type};

pub type OpenTyped = fn(&Input, Rules) -> Result<Box<dyn TypedFile>>;

/// Takes a number of rows with their values by column, and returns whether it wants more.
pub type Emit<'a> = &'a mut dyn FnMut(usize, Vec<(Values, Loss)>) -> bool;

pub trait TypedFile {
    fn columns(&self) -> &[TypedColumn];

    /// A note on each column of the file that is not among the `columns`.
    fn left_out(&self) -> &[String];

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
}

/// What reading a column showed that its type does not say.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    pub below_microseconds: bool,
    pub not_text: bool,
    pub beyond_integer: bool,
    pub has_months: bool,
}
