//! Which JSON Schemas the hosted APIs can enforce. They answer any other with an error.

use serde_json::Value;

/// Whether `schema` keeps to what both OpenAI's strict mode and Anthropic accept: closed objects
/// whose properties are all required, and no bounds on lengths or numbers.
pub(crate) fn is_enforceable(schema: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return false };
    let is_closed = || {
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        schema["additionalProperties"] == false
            && schema["properties"].as_object().is_some_and(|properties| {
                properties.keys().all(|name| required.iter().any(|listed| listed == name))
            })
    };
    schema["type"].is_string()
        && (schema["type"] != "object" || is_closed())
        && keywords.iter().all(|(keyword, value)| match keyword.as_str() {
            "type" | "title" | "description" | "enum" | "required" | "additionalProperties" => true,
            "items" => is_enforceable(value),
            "properties" => value.as_object().is_some_and(|all| all.values().all(is_enforceable)),
            _ => false,
        })
}
