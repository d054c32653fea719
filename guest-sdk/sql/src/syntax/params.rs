//! `$name` parameters. Each becomes one literal in the syntax tree, never text in the source.

use std::collections::BTreeMap;
use std::fs;

use serde_json::value::RawValue;
use sqlparser::ast::Value;

use crate::failure::{Result, fail};

const PARAMS: &str = "/variant/params.json";
/// A decimal of up to this many digits converts to the nearest float.
const EXACT_DIGITS: usize = 15;

pub struct Params(BTreeMap<String, Box<RawValue>>);

impl Params {
    pub fn read() -> Result<Self> {
        let params = serde_json::from_str(&fs::read_to_string(PARAMS)?);
        params.map(Self).map_err(|error| format!("cannot read {PARAMS}: {error}").into())
    }

    pub fn value(&self, placeholder: &str) -> Result<Value> {
        let name = placeholder.trim_start_matches('$');
        let in_any_case = || self.0.iter().find(|(given, _)| given.eq_ignore_ascii_case(name));
        let Some((_, json)) = self.0.get_key_value(name).or_else(in_any_case) else {
            return fail!(
                "the parameter `{placeholder}` has no value; pass it with --param {name}=VALUE"
            );
        };
        let json = json.get();
        Ok(if let Ok(text) = serde_json::from_str(json) {
            Value::SingleQuotedString(text)
        } else if let Ok(truth) = json.parse() {
            Value::Boolean(truth)
        } else {
            let is_long = json.bytes().filter(u8::is_ascii_digit).count() > EXACT_DIGITS;
            let as_float = is_long && json.contains('.') && !json.contains(['e', 'E']);
            Value::Number(format!("{json}{}", if as_float { "e0" } else { "" }), false)
        })
    }
}
