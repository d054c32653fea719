use dda_core::{Error, Result};
use serde::de::DeserializeOwned;

/// Parses strictly: a repeated key is an error, and so is an unknown one where `T` denies them.
pub fn parse<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    parse_with(text, file, serde_saphyr::Options::default())
}

/// Where a value may be of any type: only `true` and `false` are booleans, and `NO` is Norway.
pub fn parse_untyped<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    parse_with(text, file, serde_saphyr::options! { strict_booleans: true })
}

fn parse_with<T: DeserializeOwned>(
    text: &str,
    file: &str,
    options: serde_saphyr::Options,
) -> Result<T> {
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let message =
            error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
        Error::input(format!("{file}: {message}"), format!("correct that line of {file}"))
    })
}
