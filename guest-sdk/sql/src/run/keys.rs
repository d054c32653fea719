//! Telling rows apart by their keys: a 64-bit word for each value, equal where SQL takes the values
//! for equal, and a number for each different row.

use dda_guest::numbering::{Numbering, UNSEEN, float_word, in_fours, pair_words};
use foldhash::HashMap;

use crate::data::{Column, Interval, Texts, Values};

/// Columns that compare, one after another, as this one does, if it does not fit in a word.
pub fn parts(column: &Column) -> Option<Vec<Column>> {
    let halves = |wide: Column| {
        let low = |wide: i128| (wide as i64) ^ i64::MIN;
        vec![wide.map(|wide: i128| (wide >> 64) as i64), wide.map(low)]
    };
    match &column.values {
        Values::Wide(_) => Some(halves(column.clone())),
        Values::Intervals(_) => Some(halves(column.map(Interval::length))),
        Values::Struct(fields) => Some((0..fields.len()).map(|at| column.field(at)).collect()),
        _ => None,
    }
}

/// The words of one key. A null gets any word.
#[derive(Default)]
pub struct Words {
    texts: HashMap<Box<str>, u64>,
    parts: Groups,
    /// No more values are learnt, and those not known share a word that no other has.
    pub closed: bool,
}

impl Words {
    pub fn of(&mut self, column: &Column) -> Vec<u64> {
        match &column.values {
            Values::Booleans(cells) => in_fours(cells, u64::from),
            Values::Integers(cells) => in_fours(cells, i64::cast_unsigned),
            Values::Floats(cells) => in_fours(cells, float_word),
            Values::Texts(texts) => self.of_texts(texts),
            _ => {
                let (parts, rows) = (parts(column).unwrap_or_default(), column.len());
                let numbers = match self.closed {
                    true => self.parts.find(&parts),
                    false => self.parts.number(&parts, rows).each,
                };
                in_fours(&numbers, u64::from)
            }
        }
    }

    fn of_texts(&mut self, texts: &Texts) -> Vec<u64> {
        if let Some(entries) = texts.entries_if_fewer() {
            let words = self.of_texts(&entries);
            return in_fours(&texts.codes, |code| words[code as usize]);
        }
        let word = |text: &str| match self.texts.get(text) {
            Some(&word) => word,
            None if self.closed => UNSEEN.into(),
            None => {
                let word = self.texts.len() as u64;
                self.texts.insert(text.into(), word);
                word
            }
        };
        texts.iter().map(word).collect()
    }
}

/// Numbers the different rows in the order of their coming. Nulls are equal here.
#[derive(Default)]
pub struct Groups {
    keys: Vec<Key>,
    pub count: usize,
}

#[derive(Default)]
struct Key {
    words: Words,
    values: Counted,
    /// The pairs of the key so far and this column's value.
    pairs: Counted,
}

#[derive(Default)]
struct Counted {
    numbering: Numbering,
    count: u32,
    null: Option<u32>,
}

#[derive(Default)]
pub struct Numbers {
    pub each: Vec<u32>,
    /// The rows that brought a new one.
    pub new: Vec<u32>,
}

impl Counted {
    fn number(&mut self, words: &[u64], nulls: Vec<usize>) -> Numbers {
        let (mut new, a_null) = (Vec::new(), nulls.first().copied());
        let each = self.numbering.number(words, nulls, |row| {
            new.push(row as u32);
            self.count += 1;
            self.count - 1
        });
        self.null = self.null.or(a_null.map(|row| each[row]));
        Numbers { each, new }
    }
}

impl Groups {
    /// About what it holds.
    pub fn bytes(&self) -> usize {
        let of_key = |key: &Key| {
            let words = key.words.texts.len() * 64 + key.words.parts.bytes();
            words + key.values.numbering.bytes() + key.pairs.numbering.bytes()
        };
        self.keys.iter().map(of_key).sum()
    }

    /// With no columns, all rows are one group.
    pub fn number(&mut self, columns: &[Column], rows: usize) -> Numbers {
        self.keys.resize_with(columns.len(), Key::default);
        let mut so_far: Option<Numbers> = None;
        for (key, column) in self.keys.iter_mut().zip(columns) {
            let values = key.values.number(&key.words.of(column), column.null_rows().collect());
            so_far = Some(match so_far {
                Some(so_far) => {
                    key.pairs.number(&pair_words(&so_far.each, &values.each), Vec::new())
                }
                None => values,
            });
        }
        let first = || Vec::from_iter((self.count == 0 && rows > 0).then_some(0));
        let numbers = so_far.unwrap_or_else(|| Numbers { each: vec![0; rows], new: first() });
        self.count += numbers.new.len();
        numbers
    }

    /// Each row's number, or [`UNSEEN`]. No more rows are numbered after this.
    pub fn find(&mut self, columns: &[Column]) -> Vec<u32> {
        self.keys.resize_with(columns.len(), Key::default);
        let mut so_far: Option<Vec<u32>> = None;
        for (key, column) in self.keys.iter_mut().zip(columns) {
            key.words.closed = true;
            let mut values = key.values.numbering.find(&key.words.of(column));
            column.null_rows().for_each(|row| values[row] = key.values.null.unwrap_or(UNSEEN));
            so_far = Some(match so_far {
                Some(so_far) => key.pairs.numbering.find(&pair_words(&so_far, &values)),
                None => values,
            });
        }
        so_far.unwrap_or_default()
    }
}
