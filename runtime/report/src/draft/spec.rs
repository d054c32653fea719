//! The numbers and names that may be typed, because the record holds them.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Parser};

use super::disguised;
use super::tokens::{Kind, Tokens};
use super::typed::{Typed, numbers};
use crate::Facts;
use crate::decimal::Decimal;

pub struct Known<'a> {
    pub names: BTreeSet<&'a str>,
    /// Each with the word that multiplies it, or `%`, or neither.
    values: BTreeSet<(Decimal, String)>,
    /// Those that have no value here, as they are written.
    written: BTreeSet<String>,
    pub in_words: BTreeSet<String>,
}

impl<'a> Known<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        let variants = facts.runs.iter().map(|run| &run.variant);
        let names = variants
            .chain(facts.sources.iter().map(|source| &source.alias))
            .filter(|name| name.contains(char::is_alphabetic))
            .chain(facts.runs.iter().map(|run| &run.id));
        let names = names.map(String::as_str).collect();
        let (values, written, in_words) = Default::default();
        let mut known = Self { names, values, written, in_words };
        for row in facts.spec_fields.lines().map(without_yaml_comment) {
            known.learn(row);
            if row.contains(['[', '{']) {
                known.learn(&row.replace(',', ", "));
            }
        }
        known.learn(&visible(&facts.spec_prose));
        known
    }

    fn learn(&mut self, text: &str) {
        let tokens = Tokens::new(text.chars().map(|c| (c, 0)));
        self.in_words.extend(disguised::in_words(&tokens).map(|(_, amount)| amount));
        for typed in numbers(&tokens, &self.names) {
            let Some(value) = typed.value() else {
                self.written.insert(typed.shown);
                continue;
            };
            let mut size = value.clone();
            size.negative = false;
            for value in [value, size] {
                if typed.percentage {
                    self.values.insert((value.clone(), "%".into()));
                    self.values.insert((value.shifted(-2), String::new()));
                }
                self.values.insert((value, typed.magnitude.clone()));
            }
        }
        // The year of a date may stand alone, but its day and month may not.
        let years = tokens.0.iter().filter(|token| token.kind == Kind::Digits);
        let years = years.filter_map(|token| token.text.parse().ok());
        let years = years.filter(|year| (1900..2100).contains(year));
        self.values.extend(years.map(|year| (Decimal::scaled(year, 0), String::new())));
    }

    /// 14 days in the spec do not vouch for 14%, but 0.14 does.
    pub fn holds(&self, typed: &Typed) -> bool {
        let has = |value: Decimal, unit: &str| self.values.contains(&(value, unit.into()));
        match typed.value() {
            Some(value) if typed.percentage => {
                let share = value.shifted(-2);
                (share.places() > 0 && has(share, "")) || has(value, "%")
            }
            Some(value) => has(value, &typed.magnitude),
            None => self.written.contains(&typed.shown),
        }
    }
}

fn without_yaml_comment(row: &str) -> &str {
    let (mut quote, mut before) = (None, ' ');
    for (at, character) in row.char_indices() {
        match (quote, character) {
            (None, '#') if before.is_whitespace() => return &row[..at],
            (None, '"' | '\'') if " [{,".contains(before) && row[at + 1..].contains(character) => {
                quote = Some(character);
            }
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        before = character;
    }
    row
}

/// Without comments, list numbers and the targets of links.
fn visible(prose: &str) -> String {
    let mut parts = prose.split("<!--");
    let first = parts.next().unwrap_or_default();
    let rest = parts.filter_map(|part| Some(part.split_once("-->")?.1));
    let prose: String = [first].into_iter().chain(rest).collect();
    let pieces = Parser::new(&prose).map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) => text,
        _ => " ".into(),
    });
    pieces.fold(String::new(), |seen, piece| seen + &piece)
}
