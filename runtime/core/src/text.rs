//! Text that people edit, and text that goes back to them.

/// Decodes a file as editors save it (UTF-8, or UTF-16 with a byte-order mark), with `\n` for
/// every line end. `None` if it is not such text.
pub fn normalise(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Quotes one word of a suggested command, so that a shell takes it as text.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "_-./=:,+@".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Spells out control characters, and the marks that reorder text.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character != '\t' && (character.is_control() || reorders) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The first paragraph of another program's message, on one line, as the cause of an error has to be.
pub fn one_line(message: &str) -> String {
    let paragraph = message.trim().lines().map(str::trim).take_while(|line| !line.is_empty());
    paragraph.collect::<Vec<_>>().join(" ")
}

/// `1 run`, `2 runs`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

/// `1,234,567`.
pub fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let utf16: Vec<u8> =
            "\u{feff}é\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in
            ["é\nb\n".as_bytes(), "\u{feff}é\r\nb\r\n".as_bytes(), "é\rb\r".as_bytes(), &utf16]
        {
            assert_eq!(normalise(saved).unwrap(), "é\nb\n");
        }
        assert_eq!(normalise(b"caf\xe9"), None);
    }

    #[test]
    fn a_suggested_word_cannot_become_a_command() {
        assert_eq!(shell_word("variants/a.rs"), "variants/a.rs");
        assert_eq!(shell_word("it's $(x)"), r"'it'\''s $(x)'");
    }

    #[test]
    fn a_message_keeps_its_help_and_loses_its_backtrace() {
        let message = "\nerror: no default.\r\n  help: set one.\n\nStack backtrace:\n   0: main\n";
        assert_eq!(one_line(message), "error: no default. help: set one.");
    }

    #[test]
    fn numbers_are_grouped() {
        assert_eq!(count(1_002_030, "row"), "1,002,030 rows");
        assert_eq!(count(1, "row"), "1 row");
    }
}
