//! The `dda` command: the only crate that prints.

mod args;
mod commands;
mod context;
mod progress;
mod reply;
mod text;
mod waiting;

use std::collections::HashSet;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use crate::args::Args;
use crate::context::Context;
use crate::reply::Reply;

fn main() -> ExitCode {
    // With RUST_BACKTRACE set, wasmtime would walk the stack for every errno that a guest gets.
    // SAFETY: there is no other thread yet.
    #[allow(unsafe_code)]
    unsafe {
        std::env::set_var("RUST_LIB_BACKTRACE", "0");
    }
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            let cause = usage.to_string();
            let cause =
                cause.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            return Reply::failure(dda_core::Error::input(cause, "see `dda --help`"))
                .print(true, &[]);
        }
        Err(usage) => usage.exit(),
    };
    let mut context = Context::new(args.workdir, args.json);
    let reply =
        waiting::run(&args.command, &mut context, Duration::from_secs(args.wait.unwrap_or(0)));
    context.bar.clear();
    if let Some(Err(error)) = context.data_in_git.take() {
        context.notes.push(format!("{error}; {}", error.remedy));
    }
    let (mut notes, mut said) = (context.notes.take(), HashSet::new());
    notes.retain(|note| said.insert(note.clone()));
    reply.print(args.json, &notes)
}
