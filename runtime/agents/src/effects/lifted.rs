//! Two things about here-documents that the parser gets wrong. Each is lifted out of the text before
//! parsing, and put back afterwards.

/// Begins and ends the number that stands for a lifted part. It is for private use in Unicode.
const MARK: char = '\u{e001}';

pub struct Lifted(Vec<String>);

impl Lifted {
    /// The bodies within a word's `$(…)`, whose quotes and brackets would be taken for syntax.
    pub fn bodies(word: &str) -> (String, Self) {
        let (mut kept, mut lifted) = (String::new(), Self(Vec::new()));
        let (mut rest, mut substitutes) = (word, false);
        while let Some((line, after)) = rest.split_once('\n') {
            kept.extend([line, "\n"]);
            rest = after;
            substitutes |= line.contains("$(");
            if substitutes && let Some(length @ 1..) = body_length(line, rest) {
                kept.push_str(&lifted.keep(&rest[..length - 1]));
                rest = &rest[length - 1..];
            }
        }
        (kept + rest, lifted)
    }

    /// Those in `cat <<END > "${folder}/file"`, whose insides would become words of the command.
    pub fn substitutions_after_tags(text: &str) -> (String, Self) {
        let (mut kept, mut lifted) = (String::new(), Self(Vec::new()));
        for line in text.split_inclusive('\n') {
            let (head, mut rest) = line.split_at(line.find("<<").unwrap_or(line.len()));
            kept.push_str(head);
            while let Some(at) = rest.find('$') {
                kept.push_str(&rest[..at]);
                let length = substitution_length(&rest[at..]);
                kept.push_str(&length.map_or("$".into(), |n| lifted.keep(&rest[at..at + n])));
                rest = &rest[at + length.unwrap_or(1)..];
            }
            kept.push_str(rest);
        }
        (kept, lifted)
    }

    fn keep(&mut self, part: &str) -> String {
        self.0.push(part.into());
        format!("{MARK}{}{MARK}", self.0.len() - 1)
    }

    pub fn restore(&self, text: &str) -> String {
        // Each is put back once, so that marks in the command itself cannot make it grow.
        let mut next = 0;
        let parts = text.split(MARK).enumerate().map(|(place, part)| match part.parse::<usize>() {
            Ok(index) if place % 2 == 1 && (next..self.0.len()).contains(&index) => {
                next = index + 1;
                &self.0[index]
            }
            _ => part,
        });
        parts.collect()
    }
}

fn body_length(line: &str, rest: &str) -> Option<usize> {
    let tag = line.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let tag = tag.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if !tag.is_empty() && line.trim_matches(['\t', '\n']) == tag {
            return Some(length);
        }
        length += line.len();
    }
    None
}

/// `None` unless its brackets close, and its quotes come in pairs.
fn substitution_length(text: &str) -> Option<usize> {
    let (open, close) = match text.as_bytes().get(1)? {
        b'(' => (b'(', b')'),
        b'{' => (b'{', b'}'),
        _ => return None,
    };
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        byte == close && depth == 0
    })?;
    let is_paired = |quote| text[..end].matches(quote).count().is_multiple_of(2);
    (is_paired('"') && is_paired('\'')).then_some(end + 1)
}
