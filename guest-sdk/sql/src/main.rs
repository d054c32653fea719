//! The SQL engine of dda: a WASI command that runs `/variant/main.sql` over the tables under
//! `/tables`, and leaves its results in `/out`. The manual's `sql.md` describes it.
//!
//! A query means what it means in DuckDB, or it is refused. It goes through four stages: `syntax`
//! parses it, `bind` settles its names and types, `plan` moves its filters and drops the columns
//! that it does not use, and `run` passes batches of `data` through its steps.

mod aggregates;
mod bind;
mod catalog;
mod data;
mod failure;
mod functions;
mod plan;
mod results;
mod run;
mod script;
mod syntax;
mod tables;
mod text;
mod types;

use std::process::ExitCode;

const SOURCE: &str = "/variant/main.sql";

fn main() -> ExitCode {
    let source = match std::fs::read_to_string(SOURCE) {
        Ok(source) => source,
        Err(error) => {
            eprintln!("cannot read {SOURCE}: {error}");
            return ExitCode::FAILURE;
        }
    };
    match script::run(&source) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprint!("{}", failure.render(&source));
            ExitCode::FAILURE
        }
    }
}
