use dda_core::{Error, ErrorKind, Result};
use dda_workflow::Gate;
use serde_json::{Value, json};

use crate::context::Context;
use crate::reply::Reply;

pub fn gate(context: &mut Context, gate: Gate) -> Reply {
    let ruling = context
        .workdir()
        .and_then(|workdir| dda_workflow::gate(&workdir, &context.host(&workdir)?, gate));
    let mut reply = Reply::new(ruling_json(gate, &ruling));
    reply.text.line(ruling_line(gate, &ruling));
    // Only a step waits. A gate that waits for a person has simply not passed.
    let failed = |error: Error| match error.kind {
        ErrorKind::Waiting => Error { kind: ErrorKind::Refused, ..error },
        _ => error,
    };
    Reply { error: ruling.err().map(failed), ..reply }
}

pub fn ruling_line(gate: Gate, ruling: &Result<String>) -> String {
    match ruling {
        Ok(reason) => format!("{gate}: pass — {reason}"),
        Err(error) => format!("{gate}: fail — {}", error.cause),
    }
}

pub fn ruling_json(gate: Gate, ruling: &Result<String>) -> Value {
    json!({
        "gate": gate,
        "name": gate.name(),
        "pass": ruling.is_ok(),
        "reason": ruling.as_ref().unwrap_or_else(|error| &error.cause),
        "remedy": ruling.as_ref().err().map(|error| &error.remedy),
        "waits_for_a_person": ruling.as_ref().is_err_and(|error| error.kind == ErrorKind::Waiting),
    })
}
