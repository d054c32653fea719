//! The SQL engine of dda: a WASI command that runs `/variant/main.sql` over the tables under
//! `/tables`, and leaves its results in `/out`. `docs/sql.md` is its manual.
//!
//! DataFusion plans and executes. Wherever its meaning of a query would differ from DuckDB's
//! without a word, this crate supplies the operator, cast or function instead.

mod aggregates;
mod analyzer;
mod catalog;
mod declared;
mod failure;
mod functions;
mod operators;
mod results;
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
