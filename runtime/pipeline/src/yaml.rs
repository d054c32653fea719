use dda_core::{Error, Result};
use serde::de::DeserializeOwned;

/// Parses strictly: a repeated key is an error, and so is an unknown one where `T` denies them.
pub fn parse<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    serde_saphyr::from_str(text).map_err(|error| {
        let message =
            error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
        Error::input(format!("{file}: {message}"), format!("correct that line of {file}"))
    })
}
