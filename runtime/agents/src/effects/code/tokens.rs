//! The tokens of Python, and near enough those of JavaScript and R.

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    /// `formats` if `{name}` in it stands for a variable.
    Text {
        text: String,
        formats: bool,
    },
    Mark(char),
}

pub fn tokens(code: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut rest = code;
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = rest.chars().next() {
        let begins_statement = matches!(tokens.last(), None | Some(Token::Mark('\n' | ';' | '{')));
        if first == '#' || (rest.starts_with("//") && begins_statement) {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else if in_name(first) {
            let (name, after) = rest.split_at(rest.find(|c| !in_name(c)).unwrap_or(rest.len()));
            let is_prefix = name.len() <= 2 && name.chars().all(|c| "rbfuRBFU".contains(c));
            if is_prefix && after.starts_with(['"', '\'']) {
                rest = literal(after, name.contains(['f', 'F']), &mut tokens);
            } else {
                tokens.push(Token::Name(name.into()));
                rest = after;
            }
        } else if matches!(first, '"' | '\'' | '`') {
            rest = literal(rest, first == '`', &mut tokens);
        } else if let Some(after) = rest.strip_prefix("<-") {
            tokens.push(Token::Mark('='));
            rest = after;
        } else {
            tokens.extend((first == '\n' || !first.is_whitespace()).then_some(Token::Mark(first)));
            rest = &rest[first.len_utf8()..];
        }
    }
    tokens
}

/// Takes the string at the start of `code`, and gives what follows it.
fn literal<'a>(code: &'a str, formats: bool, tokens: &mut Vec<Token>) -> &'a str {
    let is_triple = code.starts_with("\"\"\"") || code.starts_with("'''");
    let (quote, body) = code.split_at(if is_triple { 3 } else { 1 });
    let spans_lines = is_triple || quote == "`";
    let (mut text, mut characters) = (String::new(), body.chars());
    while !characters.as_str().starts_with(quote) {
        match characters.next() {
            Some('\\') => text.extend(characters.next().map(|c| if c == 'n' { '\n' } else { c })),
            Some(character) if character != '\n' || spans_lines => text.push(character),
            _ => break,
        }
    }
    tokens.push(Token::Text { text, formats });
    characters.as_str().strip_prefix(quote).unwrap_or(characters.as_str())
}
