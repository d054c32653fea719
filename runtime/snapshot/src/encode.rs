//! Writing a chunk in the fewest bytes that stay quick to read. The bytes depend on the values
//! alone. `dda_guest::storage` describes the format, and reads it.

use dda_guest::storage::{Encoding, HEADER_BYTES};
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::cell::number::{EXACT_IN_A_FLOAT, POWERS};
use crate::values::{Data, Texts, Values};

struct Writer<'a> {
    bytes: Vec<u8>,
    valid: &'a [bool],
}

pub fn encode(values: &Values) -> Vec<u8> {
    let mut writer = Writer { bytes: Vec::new(), valid: &values.valid };
    match &values.data {
        Data::Integers(integers) => writer.integers(Encoding::Integers, 0, integers),
        Data::Decimals(decimals) => {
            match decimals.iter().map(|&value| i64::try_from(value)).collect::<Result<Vec<_>, _>>()
            {
                Ok(narrow) => writer.integers(Encoding::Integers, 0, &narrow),
                Err(_) => {
                    writer.header(Encoding::Integers, [128, 0], 0, 0);
                    writer.section(decimals.iter().map(|value| value.to_le_bytes()));
                }
            }
        }
        Data::Floats(floats) => {
            match scaled(floats).filter(|(_, scaled)| writer.span(scaled).1 <= 32) {
                Some((scale, scaled)) => writer.integers(Encoding::ScaledFloats, scale, &scaled),
                None => {
                    writer.header(Encoding::Floats, [64, 0], 0, 0);
                    writer.section(floats.iter().map(|value| value.to_le_bytes()));
                }
            }
        }
        Data::Texts(texts) => writer.texts(texts),
    }
    writer.bytes
}

/// Floats that were written with few decimals, as integers that give them back bit for bit.
fn scaled(floats: &[f64]) -> Option<(u8, Vec<i64>)> {
    let at = |value: f64, power: f64| {
        let integer = (value * power + 0.5_f64.copysign(value)) as i64;
        let exact = (integer as f64 / power).to_bits() == value.to_bits();
        (exact && integer.unsigned_abs() < EXACT_IN_A_FLOAT).then_some(integer)
    };
    let (mut scale, mut integers) = (0, Vec::with_capacity(floats.len()));
    while let Some(&value) = floats.get(integers.len()) {
        match at(value, *POWERS.get(scale)?) {
            Some(integer) => integers.push(integer),
            None => {
                scale += POWERS[scale..].iter().position(|&power| at(value, power).is_some())?;
                integers.clear();
            }
        }
    }
    Some((scale as u8, integers))
}

impl Writer<'_> {
    /// The lowest value, and the bits that the distance to the highest takes.
    fn span(&self, integers: &[i64]) -> (i64, u8) {
        let values = integers.iter().zip(self.valid).filter(|(_, valid)| **valid);
        let (low, high) = values.fold((i64::MAX, i64::MIN), |(low, high), (&value, _)| {
            (low.min(value), high.max(value))
        });
        if low > high {
            return (0, 0);
        }
        let needed = (u64::BITS - high.abs_diff(low).leading_zeros()) as u8;
        (low, if needed <= 1 { needed } else { needed.next_power_of_two().max(8) })
    }

    fn header(&mut self, encoding: Encoding, [bits, scale]: [u8; 2], base: i64, entries: usize) {
        let (rows, has_nulls) = (self.valid.len(), self.valid.contains(&false));
        self.bytes.reserve(HEADER_BYTES + rows * (usize::from(bits) + 1) / 8 + 16);
        self.section([rows, entries].into_iter().map(|count| (count as u32).to_le_bytes()));
        self.section([[encoding as u8, bits, scale, has_nulls.into()]].into_iter());
        self.section([base.to_le_bytes()].into_iter());
        if has_nulls {
            self.bitmap(self.valid);
        }
    }

    fn section<const N: usize>(&mut self, values: impl Iterator<Item = [u8; N]>) {
        self.bytes.extend_from_slice(Vec::from_iter(values).as_flattened());
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
    }

    fn bitmap(&mut self, bits: &[bool]) {
        let byte = |bits: &[bool]| [bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit))];
        self.section(bits.chunks(8).map(byte));
    }

    fn distances(&mut self, integers: &[i64], base: i64, bits: u8) {
        let pairs = integers.iter().zip(self.valid);
        let distances =
            pairs.map(|(value, &valid)| if valid { value.wrapping_sub(base) as u64 } else { 0 });
        match bits {
            0 => {}
            1 => self.bitmap(&distances.map(|distance| distance == 1).collect::<Vec<_>>()),
            8 => self.section(distances.map(|distance| [distance as u8])),
            16 => self.section(distances.map(|distance| (distance as u16).to_le_bytes())),
            32 => self.section(distances.map(|distance| (distance as u32).to_le_bytes())),
            _ => self.section(distances.map(u64::to_le_bytes)),
        }
    }

    fn integers(&mut self, encoding: Encoding, scale: u8, integers: &[i64]) {
        let (base, bits) = self.span(integers);
        self.header(encoding, [bits, scale], base, 0);
        self.distances(integers, base, bits);
    }

    fn texts(&mut self, texts: &Texts) {
        let mut entries = IndexSet::with_hasher(RandomState::default());
        let codes = texts.iter().zip(self.valid).map(|(text, &valid)| {
            let code = if valid { entries.insert_full(text).0 } else { 0 };
            (entries.len() <= self.valid.len().div_ceil(2)).then_some(code as i64)
        });
        match codes.collect::<Option<Vec<_>>>() {
            Some(codes) => {
                // Even a null row's code names an entry.
                if entries.is_empty() {
                    entries.insert("");
                }
                let (_, bits) = self.span(&codes);
                self.header(Encoding::Dictionary, [bits, 0], 0, entries.len());
                self.distances(&codes, 0, bits);
                self.entries(entries.iter().copied());
            }
            None => {
                self.header(Encoding::Text, [0, 0], 0, self.valid.len());
                self.entries(texts.iter());
            }
        }
    }

    fn entries<'t>(&mut self, entries: impl Iterator<Item = &'t str> + Clone) {
        let ends = entries.clone().scan(0, |end, entry| {
            *end += entry.len() as u32;
            Some(*end)
        });
        self.section([0].into_iter().chain(ends).map(u32::to_le_bytes));
        entries.for_each(|entry| self.bytes.extend_from_slice(entry.as_bytes()));
    }
}
