//! Text as a reader sees it, cut into the pieces that the search for typed numbers needs.

/// Stands for a citation. A draft may hold no control character of its own.
pub const CITATION: char = '\u{1}';

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Of any script, with fractions and the like.
    Digits,
    /// Of scripts that have case. The others may put no space before a number.
    Letters,
    Space,
    Other,
}

pub struct Token {
    pub kind: Kind,
    pub text: String,
    /// Its offset in the draft.
    pub at: usize,
}

pub struct Tokens(pub Vec<Token>);

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{61c}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
        | '\u{e0000}'..='\u{e0fff}')
}

pub fn is_dash(c: char) -> bool {
    matches!(c, '-' | '\u{2010}'..='\u{2015}' | '−' | '˗' | '⁻' | '₋' | '➖' | '﹣' | '－')
}

impl Tokens {
    pub fn new(seen: impl IntoIterator<Item = (char, usize)>) -> Self {
        let mut tokens = Vec::<Token>::new();
        for (character, at) in seen.into_iter().filter(|&(c, _)| !is_invisible(c)) {
            let kind = match character {
                c if c.is_numeric() => Kind::Digits,
                c if c.is_lowercase() || c.is_uppercase() => Kind::Letters,
                c if c.is_whitespace() => Kind::Space,
                _ => Kind::Other,
            };
            match tokens.last_mut() {
                Some(last) if last.kind == kind && kind != Kind::Other => last.text.push(character),
                _ => tokens.push(Token { kind, text: character.into(), at }),
            }
        }
        Self(tokens)
    }

    /// The text of the token `by` places from `index`. Empty beyond either end.
    pub fn text(&self, index: usize, by: isize) -> &str {
        self.near(index, by).map_or("", |token| &token.text)
    }

    pub fn is(&self, index: usize, by: isize, kind: Kind) -> bool {
        self.near(index, by).is_some_and(|token| token.kind == kind)
    }

    pub fn is_citation(&self, index: usize, by: isize) -> bool {
        self.text(index, by).starts_with(CITATION)
    }

    fn near(&self, index: usize, by: isize) -> Option<&Token> {
        self.0.get(index.checked_add_signed(by)?)
    }

    pub fn joined(&self, range: std::ops::Range<usize>) -> String {
        self.0[range].iter().map(|token| token.text.as_str()).collect()
    }

    /// Whether the token on one `side` (1 or -1) is a point or a comma with digits beyond it.
    pub fn continues(&self, index: usize, side: isize) -> bool {
        matches!(self.text(index, side), "." | "," | "٫" | "٬" | "．" | "·")
            && self.is(index, 2 * side, Kind::Digits)
    }

    /// The token after `index`, or after the space that follows it.
    pub fn following(&self, index: usize) -> &str {
        self.text(index, if self.is(index, 1, Kind::Space) { 2 } else { 1 })
    }

    pub fn is_percentage(&self, index: usize) -> bool {
        matches!(self.following(index), "%" | "％" | "٪" | "‰" | "percent" | "pct")
    }
}
