//! Reads CSV, and unlike the usual readers tells whether a field was quoted: that is how text
//! such as `"007"` or `""` stays apart from a number and from null.

use std::borrow::Cow;

#[derive(Clone, Debug)]
pub struct Cell<'a> {
    pub text: Cow<'a, str>,
    pub quoted: bool,
}

pub struct Records<'a> {
    rest: &'a str,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_start_matches('\u{feff}') }
    }

    /// An empty line is a record of one empty field: a null in a table of one column.
    pub fn next(&mut self) -> Result<Option<Vec<Cell<'a>>>, &'static str> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let mut record = vec![self.cell()?];
        while self.eat(",") {
            record.push(self.cell()?);
        }
        if self.eat("\r\n") || self.eat("\n") || self.rest.is_empty() {
            Ok(Some(record))
        } else {
            Err("a field goes on after its end")
        }
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn cell(&mut self) -> Result<Cell<'a>, &'static str> {
        if !self.eat("\"") {
            let text;
            let end = self.rest.find([',', '\r', '\n']).unwrap_or(self.rest.len());
            (text, self.rest) = self.rest.split_at(end);
            return Ok(Cell { text: text.into(), quoted: false });
        }
        let mut text = Cow::Borrowed("");
        loop {
            let part;
            (part, self.rest) = self.rest.split_once('"').ok_or("a quote is never closed")?;
            text += part;
            if !self.eat("\"") {
                return Ok(Cell { text, quoted: true });
            }
            text += "\"";
        }
    }
}
