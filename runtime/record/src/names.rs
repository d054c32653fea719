//! The names that an analyst chooses.

use dda_core::{Error, Result};

const MAX_LENGTH: usize = 64;

/// Aliases, variant ids and parameter names become file names and words of commands.
pub fn require_name(what: &str, name: &str) -> Result<()> {
    let allowed = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    if (1..=MAX_LENGTH).contains(&name.len()) && name.chars().all(allowed) && !name.starts_with('-')
    {
        return Ok(());
    }
    Err(Error::input(
        format!("`{name}` cannot be {what}"),
        format!("use 1 to {MAX_LENGTH} letters, digits, `_` or `-`, and do not begin with `-`"),
    ))
}
