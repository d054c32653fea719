//! Anthropic's Messages API.

use dda_record::reviewer::FaultKind;
use serde_json::{Value, json};

use crate::model::Model;
use crate::{Fault, Request, schema};

/// The API demands a limit, and the model's thinking counts against it.
const MAX_TOKENS: u32 = 16_000;

pub(crate) fn ask(model: &Model, request: &Request) -> Result<String, Fault> {
    let mut headers = vec![("anthropic-version", "2026-10-21")];
    headers.extend(model.key.map(|key| ("x-api-key", key)));
    let mut body = json!({
        "model": model.name,
        "max_tokens": model.max_tokens.unwrap_or(MAX_TOKENS),
        "system": request.brief,
        "messages": [{"role": "user", "content": request.packet}],
    });
    if schema::is_enforceable(request.schema) {
        body["output_config"] =
            json!({"format": {"type": "json_schema", "schema": request.schema}});
    }
    read(&model.post("v1/messages", &headers, &body)?)
}

fn read(reply: &Value) -> Result<String, Fault> {
    let blocks = reply["content"].as_array().into_iter().flatten();
    let text: String = blocks
        .filter(|block| block["type"] == "text")
        .filter_map(|block| block["text"].as_str())
        .collect();
    Err(match reply["stop_reason"].as_str() {
        Some("end_turn") => return Ok(text),
        Some("max_tokens") => Fault::out_of_tokens(text),
        Some("model_context_window_exceeded") => {
            let detail = "the packet leaves no room for a reply in the model's context";
            Fault::new(FaultKind::Refused, detail).with_partial(text)
        }
        Some("refusal") => Fault::new(FaultKind::Refused, "the model declined"),
        Some(other) => Fault::ended_with(other),
        None => Fault::new(FaultKind::Malformed, "the reply has no `stop_reason`"),
    })
}
