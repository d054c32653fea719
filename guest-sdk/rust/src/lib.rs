//! What a Rust variant uses inside the sandbox: figures, parameters, outputs and seeded random
//! numbers. `dda run` makes it available as `dda_guest`; it has no dependencies.
//!
//! ```no_run
//! let trim: f64 = dda_guest::param_or("trim", 0.0);
//! let draw = dda_guest::Rng::new().uniform();
//! dda_guest::figure("draw", draw * (1.0 - trim));
//! dda_guest::output("note.txt", "kept with the run");
//! ```
//!
//! A mistake, such as a missing parameter, panics with a message that names it. That fails the
//! run, which is what a variant should do rather than go on with a guess.

mod json;
mod outputs;
mod params;
mod rng;
pub mod stats;
pub mod storage;

pub use outputs::{Figure, figure, output};
pub use params::{param, param_or};
pub use rng::Rng;
