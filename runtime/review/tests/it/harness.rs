use std::path::Path;
use std::process::Command;
use std::{env, thread};

use dda_record::reviewer::Reviewer;
use dda_review::{Fault, Request};
use serde_json::{Value, json};

pub fn reviewer(yaml: &str) -> Reviewer {
    serde_saphyr::from_str(yaml).unwrap()
}

pub fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {"findings": {"type": "array", "items": {"type": "string"}}},
        "required": ["findings"],
        "additionalProperties": false,
    })
}

pub fn request(schema: &Value) -> Request<'_> {
    Request { id: "r1", brief: "the brief", packet: "the packet", schema }
}

pub fn ask(reviewer: &Reviewer) -> Result<String, Fault> {
    dda_review::ask(reviewer, &request(&schema()), Path::new("."))
}

/// Runs the calling test again in a process of its own, which has `variables` and runs `body`.
pub fn with_env(variables: &[(&str, &str)], body: impl FnOnce()) {
    const INNER: &str = "REVIEW_TEST_IS_INNER";
    if env::var_os(INNER).is_some() {
        return body();
    }
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env(INNER, "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && stdout.contains(" 1 passed"), "{stdout}");
}
