//! Numbering the distinct keys of a grouping, in the order in which they occur.

use std::collections::HashMap;

use super::cells::Data;
use super::{Cells, Key, Value};
use crate::numbering::{Numbering, UNSEEN, float_word, in_fours, pair_words};

/// The distinct values of one column.
#[derive(Default)]
struct Distinct {
    values: Vec<Value>,
    words: Numbering,
    /// What does not fit in a word gets one here.
    wide: HashMap<i128, u64>,
    texts: HashMap<String, u64>,
}

impl Distinct {
    fn number(&mut self, cells: &Cells) -> Vec<u32> {
        let Self { values, words, wide, texts } = self;
        let of_rows = match &cells.data {
            Data::Integers(all) => in_fours(all, i64::cast_unsigned),
            Data::Floats(all) => in_fours(all, float_word),
            Data::Decimals(all, _) => {
                let word = |&units: &i128| match i64::try_from(units) {
                    Ok(narrow) if narrow < 1 << 62 => narrow.cast_unsigned(),
                    _ => {
                        let next = (1 << 62) + wide.len() as u64;
                        *wide.entry(units).or_insert(next)
                    }
                };
                all.iter().map(word).collect()
            }
            Data::Texts(codes, entries) => {
                // A filter may have left most entries without a row.
                let mut by_code = vec![u64::from(UNSEEN); entries.count()];
                let word = |&code: &u16| {
                    let known = &mut by_code[usize::from(code)];
                    if *known == u64::from(UNSEEN) {
                        let (text, next) = (entries.get(code.into()), texts.len() as u64);
                        *known = texts.get(text).copied().unwrap_or(next);
                        texts.extend((*known == next).then(|| (text.into(), next)));
                    }
                    *known
                };
                codes.iter().map(word).collect()
            }
        };
        let nulls = (0..cells.nulls.len()).filter(|&row| cells.nulls[row]);
        words.number(&of_rows, nulls, |row| {
            values.push(cells.get(row));
            values.len() as u32 - 1
        })
    }
}

/// The distinct pairs of a key so far and the next column's value.
#[derive(Default)]
struct Pairs {
    pairs: Vec<(u32, u32)>,
    numbers: Numbering,
}

#[derive(Default)]
pub(super) struct Keys {
    first: Distinct,
    further: Vec<(Distinct, Pairs)>,
}

impl Keys {
    /// The number of each row's key. There is at least one column.
    pub fn number(&mut self, columns: &[Cells]) -> Vec<u32> {
        let mut numbers = self.first.number(&columns[0]);
        self.further.resize_with(columns.len() - 1, Default::default);
        for (cells, (distinct, known)) in columns[1..].iter().zip(&mut self.further) {
            let next = distinct.number(cells);
            numbers = known.numbers.number(&pair_words(&numbers, &next), [], |row| {
                known.pairs.push((numbers[row], next[row]));
                known.pairs.len() as u32 - 1
            });
        }
        numbers
    }

    pub fn count(&self) -> usize {
        self.further.last().map_or(self.first.values.len(), |(_, known)| known.pairs.len())
    }

    pub fn into_keys(self) -> Vec<Key> {
        let single = self.first.values.into_iter().map(Key::from).collect();
        self.further.iter().fold(single, |keys: Vec<Key>, (distinct, known)| {
            let extended = |&(so_far, next): &(u32, u32)| {
                keys[so_far as usize].and(&distinct.values[next as usize])
            };
            known.pairs.iter().map(extended).collect()
        })
    }
}
