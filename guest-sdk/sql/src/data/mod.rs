//! Values, columns of them, and batches of columns. None knows its [`Type`](crate::types::Type):
//! a date and a count are both integers here.

mod batch;
mod column;
mod interval;
mod loops;
mod texts;
mod value;

pub use batch::{BATCH_ROWS, Batch, Id, Rows, Schema, pieces};
pub use column::{Column, NO_ROW, Values, bytes_of};
pub use interval::Interval;
pub use loops::{both_valid, positions};
pub use texts::Texts;
pub use value::{Cell, Value};
