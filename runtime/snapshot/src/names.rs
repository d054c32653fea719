//! Column names. A header gives the same names however it was capitalised, spaced or accented.

use std::collections::HashSet;

use dda_core::{Error, Result};
use unicode_normalization::UnicodeNormalization;

/// As many as a worksheet has.
pub const MAX_COLUMNS: usize = 16_384;
const MAX_NAME_BYTES: usize = 2048;

/// The name that variants know a header by: in lower case, with single spaces.
pub fn column_name(header: &str) -> String {
    let words = header.split(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase().nfc().collect()
}

/// Whether `text` holds an e-mail address, which is somebody's value and no name or category.
pub fn is_address(text: &str) -> bool {
    text.split_whitespace().filter_map(|word| word.split_once('@')).any(|(user, host)| {
        let ends_in_letters = |(_, end): (_, &str)| end.starts_with(char::is_alphabetic);
        !user.is_empty() && host.rsplit_once('.').is_some_and(ends_in_letters)
    })
}

/// A distinct name for each header: in third place, `column_3` if it is empty and `x_3` if it repeats.
pub fn distinct_names(headers: &[String]) -> Result<Vec<String>> {
    let plain: Vec<_> = headers.iter().map(|header| column_name(header)).collect();
    if plain.len() > MAX_COLUMNS || plain.iter().any(|name| name.len() > MAX_NAME_BYTES) {
        return Err(Error::input(
            format!("it has over {MAX_COLUMNS} columns, or a name of over {MAX_NAME_BYTES} bytes"),
            "check `delimiter` and `header`; or set `format: raw`, which gives variants only the files",
        ));
    }
    let reserved: HashSet<_> = plain.iter().collect();
    let mut taken = HashSet::new();
    let names = plain.iter().zip(1..).map(|(name, position): (_, usize)| {
        let mut unique = if name.is_empty() { format!("column_{position}") } else { name.clone() };
        if taken.contains(&unique) {
            unique = format!("{unique}_{position}");
        }
        while taken.contains(&unique) || (unique != *name && reserved.contains(&unique)) {
            unique.push('_');
        }
        taken.insert(unique.clone());
        unique
    });
    Ok(names.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_made_up_name_never_takes_a_real_one() {
        let headers = ["X", "x", "x_2", "", " Cafe\u{301}\n au lait"].map(String::from);
        assert_eq!(
            distinct_names(&headers).unwrap(),
            ["x", "x_2_", "x_2", "column_4", "café au lait"]
        );
    }
}
