//! Numbering the distinct keys of a grouping, in the order in which they occur.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hash, Hasher};

use super::cells::Data;
use super::{Cells, Key, Value};

const UNSEEN: u32 = u32::MAX;
/// Integers below this, as most ids and codes are, are looked up without hashing.
const DIRECT: usize = 1 << 21;

/// The standard hasher guards against chosen keys, and costs several times as much.
#[derive(Default)]
struct Mixer(u64);

impl Hasher for Mixer {
    #[inline]
    fn write_u64(&mut self, word: u64) {
        let mixed = (self.0 ^ word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 = mixed ^ mixed >> 32;
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|word| self.write_u64(u64::from_le_bytes(*word)));
        self.write_u64(rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

type Numbers<K> = HashMap<K, u32, BuildHasherDefault<Mixer>>;

/// The distinct values of one column.
#[derive(Default)]
struct Distinct {
    values: Vec<Value>,
    null: Option<u32>,
    direct: Vec<u32>,
    words: Numbers<u64>,
    wide: Numbers<i128>,
    texts: Numbers<String>,
}

impl Distinct {
    fn number(&mut self, cells: &Cells) -> Vec<u32> {
        let Self { values, null, direct, words, wide, texts } = self;
        let mut by_code = match &cells.data {
            Data::Texts(_, entries) => vec![UNSEEN; entries.count()],
            _ => Vec::new(),
        };
        let number_of = |row: usize| {
            let mut add = || {
                values.push(cells.get(row));
                values.len() as u32 - 1
            };
            match &cells.data {
                _ if cells.is_null(row) => *null.get_or_insert_with(add),
                Data::Integers(all) if (all[row] as u64) < DIRECT as u64 => {
                    let index = all[row] as usize;
                    if index >= direct.len() {
                        direct.resize(index + 1, UNSEEN);
                    }
                    once(&mut direct[index], add)
                }
                Data::Integers(all) => hashed(words, all[row] as u64, add),
                // Adding zero makes -0 into 0, and every NaN into the same one.
                Data::Floats(all) => hashed(words, (all[row] + 0.0).to_bits(), add),
                Data::Decimals(all, _) => hashed(wide, all[row], add),
                Data::Texts(codes, entries) => once(&mut by_code[usize::from(codes[row])], || {
                    let text = entries.get(codes[row].into());
                    texts.get(text).copied().unwrap_or_else(|| hashed(texts, text.into(), &mut add))
                }),
            }
        };
        (0..cells.rows()).map(number_of).collect()
    }
}

#[inline]
fn once(slot: &mut u32, add: impl FnOnce() -> u32) -> u32 {
    if *slot == UNSEEN {
        *slot = add();
    }
    *slot
}

#[inline]
fn hashed<K: Hash + Eq>(numbers: &mut Numbers<K>, key: K, add: impl FnOnce() -> u32) -> u32 {
    *numbers.entry(key).or_insert_with(add)
}

/// The distinct pairs of a key so far and the next column's value.
#[derive(Default)]
struct Pairs {
    pairs: Vec<(u32, u32)>,
    numbers: Numbers<u64>,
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
            for (so_far, next) in numbers.iter_mut().zip(distinct.number(cells)) {
                *so_far =
                    hashed(&mut known.numbers, u64::from(*so_far) << 32 | u64::from(next), || {
                        known.pairs.push((*so_far, next));
                        known.pairs.len() as u32 - 1
                    });
            }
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
