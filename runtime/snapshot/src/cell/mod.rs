//! Reading one cell.

pub mod moment;
pub mod number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    /// Without the space round it.
    pub text: &'a str,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// As somebody wrote it: it may be of any type, in any spelling.
    Written,
    /// A typed value of the file, spelled by us: a decimal point, and ISO dates.
    Typed,
    /// A string in a format that has numbers too, so reading it as one deserves a note.
    Quoted,
    /// A workbook's duration, spelled like `36:00:00`.
    Elapsed,
}

impl Origin {
    pub fn is_typed(self) -> bool {
        matches!(self, Self::Typed | Self::Elapsed)
    }
}

/// With ASCII in place of the full-width forms, if it has such a digit.
pub fn narrowed(text: &str) -> Option<String> {
    let narrow = |c: char| match c {
        '！'..='～' => char::from((u32::from(c) - 0xfee0) as u8),
        '\u{3000}' => ' ',
        '￥' => '¥',
        _ => c,
    };
    let has_digits = !text.is_ascii() && text.contains(|c| matches!(c, '０'..='９'));
    has_digits.then(|| text.chars().map(narrow).collect())
}

/// As programs and spreadsheets write one, in English, German, French and Spanish.
pub fn boolean(text: &str) -> Option<bool> {
    among(text, &["true", "wahr", "vrai", "verdadero"], &["false", "falsch", "faux", "falso"])
}

/// In a column that the config declares boolean.
pub fn declared_boolean(text: &str) -> Option<bool> {
    boolean(text).or_else(|| among(text, &["1", "yes", "y", "t"], &["0", "no", "n", "f"]))
}

fn among(text: &str, truths: &[&str], falsehoods: &[&str]) -> Option<bool> {
    let has = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if has(truths) { Some(true) } else { has(falsehoods).then_some(false) }
}

/// Whether this could label a row of totals or subtotals, as `East Total` does.
pub fn mentions_total(text: &str) -> bool {
    let spaces = || text.bytes().enumerate().filter(|(_, byte)| *byte == b' ').map(|(at, _)| at);
    text.len() <= 48
        && (says_total(&text[..spaces().next().unwrap_or(text.len())])
            || spaces().next_back().is_some_and(|at| says_total(&text[at + 1..])))
}

/// Whether this is the word for a total.
pub fn says_total(text: &str) -> bool {
    const WORDS: [&str; 15] = [
        "total",
        "totals",
        "grand total",
        "subtotal",
        "sum",
        "summe",
        "gesamt",
        "gesamtsumme",
        "totale",
        "totaal",
        "suma",
        "somme",
        "итого",
        "合计",
        "总计",
    ];
    // Every cell of text comes here, and few begin as one of these does.
    if !matches!(text.as_bytes(), [b't' | b'T' | b'g' | b'G' | b's' | b'S' | 0x80.., ..]) {
        return false;
    }
    let word = text.trim_end_matches([':', ' ']);
    WORDS.iter().any(|known| {
        known.len() == word.len()
            && (known.eq_ignore_ascii_case(word)
                || !word.is_ascii() && word.to_lowercase() == *known)
    })
}
