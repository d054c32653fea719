use std::str::FromStr;
use std::sync::LazyLock;

use crate::json::Json;

static PARAMS: LazyLock<Option<Json>> = LazyLock::new(|| Json::read("/variant/params.json"));

/// The value given with `--param name=…`.
///
/// # Panics
/// If there is none, or it is not a `T`.
#[track_caller]
pub fn param<T: FromStr>(name: &str) -> T {
    match given(name) {
        Some(value) => value,
        None => panic!("the parameter `{name}` is missing; pass it with --param {name}=VALUE"),
    }
}

/// The value given with `--param name=…`, or else `default`.
///
/// # Panics
/// If one is given and is not a `T`.
#[track_caller]
pub fn param_or<T: FromStr>(name: &str, default: T) -> T {
    given(name).unwrap_or(default)
}

#[track_caller]
fn given<T: FromStr>(name: &str) -> Option<T> {
    let text = PARAMS.as_ref()?.get(name)?.as_str()?;
    match text.parse() {
        Ok(value) => Some(value),
        Err(_) => panic!(
            "the parameter `{name}` is {text}, which is not a {}",
            std::any::type_name::<T>()
        ),
    }
}
