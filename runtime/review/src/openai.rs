//! Chat completions, as OpenAI, Ollama and llama.cpp serve them.

use dda_record::reviewer::FaultKind;
use serde_json::{Value, json};

use crate::model::Model;
use crate::{Fault, Request, schema};

/// A lower count of tokens means that the server does not count.
const SMALLEST_CONTEXT: u64 = 256;

pub(crate) fn ask(model: &Model, request: &Request) -> Result<String, Fault> {
    let bearer = model.key.map(|key| format!("Bearer {key}"));
    let header = bearer.as_deref().map(|bearer| ("authorization", bearer));
    let post = |body: &Value| model.post("chat/completions", header.as_slice(), body);
    let mut body = body(model, request);
    let reply = match post(&body) {
        // DeepSeek enforces no schema, and wants it in the prompt. The verdict is checked here anyway.
        Err(fault)
            if fault.kind == FaultKind::Refused
                && ["response_format", "json_schema"]
                    .iter()
                    .any(|it| fault.detail.contains(it)) =>
        {
            body["response_format"] = json!({"type": "json_object"});
            body["messages"][0]["content"] = format!(
                "{}\n\nReply in JSON that fits this schema: {}",
                request.brief, request.schema
            )
            .into();
            post(&body)?
        }
        reply => reply?,
    };
    require_read_whole(request, &reply)?;
    read(&reply)
}

/// Ollama may cut a prompt that overflows its context, and answer as if nothing had happened. The
/// only sign is its count of tokens, and a word takes at least one.
fn require_read_whole(request: &Request, reply: &Value) -> Result<(), Fault> {
    let words = [request.brief, request.packet].map(str::split_ascii_whitespace);
    let words = words.into_iter().flatten().count() as u64;
    match reply["usage"]["prompt_tokens"].as_u64() {
        Some(tokens) if (SMALLEST_CONTEXT..words).contains(&tokens) => Err(Fault::new(
            FaultKind::Refused,
            format!(
                "the model read only {tokens} tokens of {words} words: its context is too small"
            ),
        )),
        _ => Ok(()),
    }
}

/// It sets no temperature, because reasoning models refuse one.
fn body(model: &Model, request: &Request) -> Value {
    let mut body = json!({
        "model": model.name,
        "messages": [
            {"role": "system", "content": request.brief},
            {"role": "user", "content": request.packet},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {
                "name": "verdict",
                "schema": request.schema,
                "strict": schema::is_enforceable(request.schema),
            },
        },
    });
    if let Some(tokens) = model.max_tokens {
        body[limit_field(model.base.host())] = tokens.into();
    }
    body
}

/// OpenAI's reasoning models refuse the old name, and Ollama ignores the new one.
fn limit_field(host: &str) -> &'static str {
    let is_openai = [".openai.com", ".openai.azure.com"].iter().any(|end| host.ends_with(end));
    if is_openai { "max_completion_tokens" } else { "max_tokens" }
}

fn read(reply: &Value) -> Result<String, Fault> {
    let choice = &reply["choices"][0];
    if let Some(why) = choice["message"]["refusal"].as_str().filter(|why| !why.is_empty()) {
        return Err(Fault::new(FaultKind::Refused, format!("the model declined: {why}")));
    }
    let text = choice["message"]["content"].as_str().unwrap_or_default().to_owned();
    match choice["finish_reason"].as_str() {
        // Some compatible servers give no reason for an ordinary end.
        Some("stop" | "eos") | None => Ok(text),
        Some("length") => Err(Fault::out_of_tokens(text)),
        Some("content_filter") => {
            Err(Fault::new(FaultKind::Refused, "the server's content filter stopped the reply"))
        }
        Some(other) => Err(Fault::ended_with(other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_openai_gets_the_new_name_of_the_limit() {
        assert_eq!(limit_field("api.openai.com"), "max_completion_tokens");
        assert_eq!(limit_field("team.openai.azure.com"), "max_completion_tokens");
        assert_eq!(limit_field("localhost"), "max_tokens");
    }
}
