//! What may stand between `{{` and `}}`.

use std::collections::BTreeMap;

use super::arithmetic::{CONSTANTS, MAX_OPERANDS, Sum};
use crate::format::Format;
use crate::words::{MAX_SHOWN, unknown};

const KEYWORDS: [&str; 9] =
    ["bars", "histogram", "image", "lines", "literal", "models", "ref", "table", "text"];

pub enum Citation {
    Figure(Reference, Format),
    Sum(Sum, Format),
    Literal(String),
    /// To the table, figure or equation with this label.
    Ref(String),
    Exhibit(Exhibit),
}

/// A figure or an output of a run.
pub struct Reference {
    pub run: String,
    pub params: Vec<(String, String)>,
    pub name: String,
    pub is_output: bool,
}

#[derive(Default)]
pub struct Exhibit {
    pub kind: String,
    /// Each with its label, if one is given.
    pub sources: Vec<(Option<String>, Reference)>,
    pub options: BTreeMap<String, Vec<String>>,
    pub format: Format,
    pub column_formats: BTreeMap<String, Format>,
}

pub fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

pub fn parse(inner: &str) -> Result<Citation, String> {
    let mut cursor = Cursor(inner.trim());
    let first = cursor.0.split_whitespace().next().unwrap_or_default();
    let citation = if first == "literal" {
        cursor.word("", "")?;
        let text = cursor.word(".,%", r#"its text, as in `{{ literal "4.5" }}`"#)?;
        if !(1..=MAX_SHOWN).contains(&text.chars().count()) {
            return Err(format!("a literal has 1 to {MAX_SHOWN} characters"));
        }
        Citation::Literal(text)
    } else if first == "ref" {
        cursor.word("", "")?;
        Citation::Ref(cursor.word(":", "a label, as in `{{ ref main }}`")?)
    } else if KEYWORDS.contains(&first) {
        Citation::Exhibit(cursor.exhibit()?)
    } else if first.chars().all(is_name)
        && !CONSTANTS.contains(&first)
        && cursor.0[first.len()..].contains(['/', '"'])
    {
        return Err(unknown("there is no kind of citation", first, KEYWORDS));
    } else {
        let (sum, mut format) = (cursor.sum(["+-", "*/"].as_slice(), &mut 0)?, Format::default());
        while cursor.eat('|') {
            let filter = cursor.word("", "a format after `|`")?;
            format.add(&filter, &cursor.arguments()?)?;
        }
        match sum {
            Sum::Figure(reference) => Citation::Figure(reference, format),
            sum => Citation::Sum(sum, format),
        }
    };
    match cursor.0.trim() {
        "" => Ok(citation),
        _ => Err(cursor.expected("`|` or `}}`; a name with spaces goes in double quotes")),
    }
}

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn expected(&self, what: &str) -> String {
        match self.0.split_whitespace().next() {
            Some(found) => format!("at `{found}`, expected {what}"),
            None => format!("expected {what}"),
        }
    }

    fn eat(&mut self, mark: char) -> bool {
        self.0.trim_start().strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    fn require(&mut self, mark: char) -> Result<(), String> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Quoted text, or a name that may also hold the characters of `also`.
    fn word(&mut self, also: &str, what: &str) -> Result<String, String> {
        self.0 = self.0.trim_start();
        if self.0.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(self.0).into_iter();
            let text = strings.next().and_then(Result::ok);
            let text =
                text.ok_or("a quoted text must end on its line, with JSON's escapes only")?;
            self.0 = &self.0[strings.byte_offset()..];
            return Ok(text);
        }
        for (open, close) in [('\'', '\''), ('“', '”')] {
            if let Some((text, rest)) =
                self.0.strip_prefix(open).and_then(|it| it.split_once(close))
            {
                self.0 = rest;
                return Ok(text.into());
            }
        }
        let end = self.0.find(|c| !is_name(c) && !also.contains(c)).unwrap_or(self.0.len());
        if end == 0 {
            return Err(self.expected(what));
        }
        let (word, rest) = self.0.split_at(end);
        self.0 = rest;
        Ok(word.into())
    }

    fn words(&mut self, also: &str) -> Result<Vec<String>, String> {
        let mut words = vec![self.word(also, "a value")?];
        while self.eat(',') {
            words.push(self.word(also, "a value after `,`")?);
        }
        Ok(words)
    }

    fn arguments(&mut self) -> Result<Vec<String>, String> {
        if !self.eat('(') || self.eat(')') {
            return Ok(Vec::new());
        }
        let arguments = self.words(".$€£¥")?;
        self.require(')').map(|()| arguments)
    }

    /// `operators` go from the loosest to the tightest. `operands` counts brackets too.
    fn sum(&mut self, operators: &[&str], operands: &mut usize) -> Result<Sum, String> {
        let Some((own, tighter)) = operators.split_first() else { return self.operand(operands) };
        let mut sum = self.sum(tighter, operands)?;
        while let Some(operator) = own.chars().find(|operator| self.eat(*operator)) {
            sum = Sum::Of(sum.into(), operator, self.sum(tighter, operands)?.into());
        }
        Ok(sum)
    }

    fn operand(&mut self, operands: &mut usize) -> Result<Sum, String> {
        *operands += 1;
        if *operands > MAX_OPERANDS {
            return Err(format!(
                "arithmetic has at most {MAX_OPERANDS} numbers and brackets; compute more in a variant"
            ));
        }
        if self.eat('(') {
            return self
                .sum(&["+-", "*/"], operands)
                .and_then(|sum| self.require(')').map(|()| sum));
        }
        let mut ahead = *self;
        let word = ahead.word(".", "").unwrap_or_default();
        if word.bytes().all(|it| it.is_ascii_digit() || it == b'.')
            && word.parse::<f64>().is_ok()
            && word.len() < 12
            && !ahead.0.starts_with(['[', '"'])
        {
            *self = ahead;
            let constant = CONSTANTS.into_iter().find(|it| *it == word).map(Sum::Constant);
            return constant.ok_or(format!(
                "`{word}` is typed; arithmetic takes figures, and {}",
                CONSTANTS.join(", ")
            ));
        }
        Some(self.reference(false)?).filter(|it| !it.is_output).map(Sum::Figure).ok_or(
            "an output needs `table`, `bars`, `lines`, `histogram`, `image` or `text`".into(),
        )
    }

    /// If it `may_be_bare`, a run alone gives one with no name.
    fn reference(&mut self, may_be_bare: bool) -> Result<Reference, String> {
        let run = self.word("", "a variant, as in `{{ baseline.lift }}`")?;
        let mut params = Vec::<(String, String)>::new();
        if self.eat('[') {
            while params.is_empty() || self.eat(',') {
                let key = self.word("", "a parameter, as in `[trim=0.01]`")?;
                if params.iter().any(|(given, _)| *given == key) {
                    return Err(format!("`{key}` is given twice"));
                }
                self.require('=')?;
                params.push((key, self.word(".+:/", "the parameter's value")?));
            }
            self.require(']')?;
        }
        let is_output = self.eat('/');
        if !is_output && !self.eat('.') {
            if may_be_bare {
                return Ok(Reference { run, params, name: String::new(), is_output });
            }
            return Err(self.expected(&format!("`{run}.FIGURE` or `{run}/OUTPUT`")));
        }
        let name = self.word(if is_output { "./" } else { "." }, "a name")?;
        Ok(Reference { run, params, name, is_output })
    }

    /// Takes `word` and `mark` if both come next.
    fn prefix(&mut self, mark: char) -> Option<String> {
        let mut ahead = *self;
        let word = ahead.word("", "").ok().filter(|_| ahead.eat(mark))?;
        *self = ahead;
        Some(word)
    }

    fn exhibit(&mut self) -> Result<Exhibit, String> {
        let mut exhibit = Exhibit { kind: self.word("", "")?, ..Exhibit::default() };
        while !self.0.trim().is_empty() {
            let quoted = self.0.trim_start().starts_with(['"', '\'', '“']);
            if self.eat('|') {
                let format = match self.prefix(':') {
                    Some(column) => exhibit.column_formats.entry(column).or_default(),
                    None => &mut exhibit.format,
                };
                let filter = self.word("", "a format after `|`")?;
                format.add(&filter, &self.arguments()?)?;
                continue;
            }
            match self.prefix('=') {
                Some(key) if !quoted => {
                    if exhibit.options.insert(key.clone(), self.words(".:")?).is_some() {
                        return Err(format!("`{key}` is given twice"));
                    }
                }
                label => exhibit.sources.push((label, self.reference(exhibit.kind == "models")?)),
            }
        }
        Ok(exhibit)
    }
}

impl Exhibit {
    pub fn allow(&self, known: &[&str]) -> Result<(), String> {
        let known = || known.iter().copied().chain(["title", "label", "note"]);
        match self.options.keys().find(|key| !known().any(|known| known == *key)) {
            Some(key) => Err(unknown(&format!("`{}` has no option", self.kind), key, known())),
            None => Ok(()),
        }
    }

    pub fn option(&self, key: &str) -> Result<Option<&str>, String> {
        match self.options.get(key).map(Vec::as_slice) {
            None => Ok(None),
            Some([value]) => Ok(Some(value)),
            Some(_) => Err(format!("`{key}` takes one value; put it in double quotes")),
        }
    }
}
