//! What a Rust variant uses inside the sandbox: tables, [statistics](stats), figures, parameters,
//! outputs and seeded random numbers. `dda run` makes it available as `dda_guest`; it has no
//! dependencies.
//!
//! ```no_run
//! use dda_guest::{col, param_or, stats, table};
//!
//! let orders = table("orders").filter(col("total").le(param_or("cap", 500.0)));
//! let totals = orders.group_by("arm").summary("total");
//! stats::welch_t(&totals["new"], &totals["old"]).record("lift");
//! ```
//!
//! A mistake, such as a missing parameter, panics with a message that names it. That fails the
//! run, which is what a variant should do rather than go on with a guess.

mod decimal;
#[doc(hidden)]
pub mod json;
mod lanes;
#[doc(hidden)]
pub mod numbering;
mod outputs;
mod params;
mod rng;
pub mod stats;
pub mod storage;
mod table;
mod time;

pub use decimal::Decimal;
pub use outputs::{Figure, figure, output};
pub use params::{param, param_or};
pub use rng::Rng;
pub use table::{
    Cells, Col, Condition, FromCell, FromRow, Grouped, Groups, Key, Table, Value, col, table,
};
pub use time::{Date, Timestamp};
