//! The values of one column in one group of rows. Numbers are little-endian.
//!
//! ```text
//! u32 rows, u32 entries, u8 encoding, u8 bits, u8 scale, u8 has nulls, u32 zero, i64 base
//! validity   if it has nulls: a bit a row, lowest first, 1 for a value
//! values     `bits` a row; with `base` added, these are the integers or the dictionary codes
//! offsets    for text: u32, one more than `entries`
//! bytes      for text: UTF-8
//! ```
//!
//! The validity, the values and the offsets are each padded with zeros to a multiple of 8 bytes.

use crate::lanes::{LANES, Lanes};

pub const HEADER_BYTES: usize = 24;
pub const MAX_ROWS: usize = 1 << 16;
/// Powers of ten are exact as floats up to here, so one division gives the nearest float.
pub const MAX_SCALE: u8 = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Unsigned distances from `base`, of 0, 1, 8, 16, 32 or 64 bits; or signed values of 128.
    Integers = 0,
    /// IEEE 754 doubles.
    Floats = 1,
    /// Integers of up to 32 bits from `base`, each to be divided by 10 to the power of `scale`.
    ScaledFloats = 2,
    /// An entry a row.
    Text = 3,
    /// A code a row, of up to 16 bits, that names an entry.
    Dictionary = 4,
}

/// A chunk whose parts are known to fit together. A null row holds some value, to be ignored.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    rows: usize,
    encoding: Encoding,
    bits: u8,
    scale: u8,
    base: i64,
    validity: Option<&'a [u8]>,
    values: &'a [u8],
    texts: Texts<'a>,
}

/// The entries of a text chunk.
#[derive(Clone, Copy, Debug, Default)]
pub struct Texts<'a> {
    offsets: &'a [[u8; 4]],
    text: &'a str,
}

impl<'a> Texts<'a> {
    /// Where each entry begins in [`Texts::as_str`], and where the last one ends.
    pub fn offsets(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        self.offsets.iter().map(|offset| u32::from_le_bytes(*offset))
    }

    /// All entries end to end.
    pub fn as_str(&self) -> &'a str {
        self.text
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let (text, at) = (self.text, |offset| u32::from_le_bytes(offset) as usize);
        self.offsets.windows(2).map(move |ends| &text[at(ends[0])..at(ends[1])])
    }
}

impl<'a> Chunk<'a> {
    /// `None` if the bytes are not a chunk.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (header, mut rest) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        let words = header.as_chunks::<4>().0;
        let [rows, entries] = [words[0], words[1]].map(|word| u32::from_le_bytes(word) as usize);
        let [encoding, bits, scale, has_nulls] = words[2];
        let base = i64::from_le_bytes(*header.last_chunk()?);
        let encoding = match (encoding, bits, scale) {
            (0, 0 | 1 | 8 | 16 | 32 | 64 | 128, 0) => Encoding::Integers,
            (1, 64, 0) => Encoding::Floats,
            (2, 0 | 1 | 8 | 16 | 32, 0..=MAX_SCALE) => Encoding::ScaledFloats,
            (3, 0, 0) if entries == rows => Encoding::Text,
            (4, 0 | 1 | 8 | 16, 0) if base == 0 => Encoding::Dictionary,
            _ => return None,
        };
        if rows.max(entries) > MAX_ROWS || has_nulls > 1 {
            return None;
        }
        let mut section =
            |length: usize| Some(&rest.split_off(..length.next_multiple_of(8))?[..length]);
        let validity = if has_nulls == 1 { Some(section(rows.div_ceil(8))?) } else { None };
        let values = section((rows * usize::from(bits)).div_ceil(8))?;
        let mut texts = Texts::default();
        if matches!(encoding, Encoding::Text | Encoding::Dictionary) {
            let offsets = section(4 * (entries + 1))?.as_chunks().0;
            texts = Texts { offsets, text: str::from_utf8(std::mem::take(&mut rest)).ok()? };
            let between_characters = |offset| texts.text.is_char_boundary(offset as usize);
            if !texts.offsets().is_sorted() || !texts.offsets().all(between_characters) {
                return None;
            }
        }
        let chunk = Self { rows, encoding, bits, scale, base, validity, values, texts };
        let codes_fit = encoding != Encoding::Dictionary || chunk.highest_code() < entries;
        (rest.is_empty() && codes_fit).then_some(chunk)
    }

    fn highest_code(&self) -> usize {
        let highest = match self.bits {
            1 => u16::from(self.values.iter().any(|&byte| byte != 0)),
            8 => self.values.iter().fold(0, |highest, &code| code.max(highest)).into(),
            _ => {
                let codes = self.values.as_chunks().0.iter();
                codes.fold(0, |highest, code| u16::from_le_bytes(*code).max(highest))
            }
        };
        highest.into()
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Arrow's validity bitmap; `None` if no row is null.
    pub fn validity(&self) -> Option<&'a [u8]> {
        self.validity
    }

    /// # Panics
    /// If `row` is beyond the chunk.
    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.validity.is_some_and(|bitmap| !bit(bitmap, row))
    }

    /// Appends `map` of the stored values, if they have at most 32 bits.
    #[inline(always)]
    fn unpack<T: Copy + Default>(
        &self,
        out: &mut Vec<T>,
        map: impl Fn([u32; LANES]) -> [T; LANES],
    ) {
        let start = out.len();
        out.resize(start + self.rows.next_multiple_of(LANES), T::default());
        let (rows, values) = (out[start..].as_chunks_mut().0, self.values);
        match self.bits {
            1 => in_eights(values, rows, |[bits]| map(eight(|at| (bits >> at & 1).into()))),
            8 => in_eights(values, rows, |bytes: [u8; 8]| map(eight(|at| bytes[at].into()))),
            16 => in_eights(values, rows, |bytes: [u8; 16]| {
                map(eight(|at| u16::from_le_bytes(bytes.as_chunks().0[at]).into()))
            }),
            32 => in_eights(values, rows, |bytes: [u8; 32]| {
                map(eight(|at| u32::from_le_bytes(bytes.as_chunks().0[at])))
            }),
            _ => rows.fill(map([0; LANES])),
        }
        out.truncate(start + self.rows);
    }

    /// Appends the values of an integer, boolean (0 or 1), date or timestamp column.
    pub fn integers(&self, out: &mut Vec<i64>) {
        let base = self.base;
        match self.bits {
            64 => out.extend(
                self.values
                    .as_chunks()
                    .0
                    .iter()
                    .map(|value| base.wrapping_add(i64::from_le_bytes(*value))),
            ),
            _ => self.unpack(out, |values| eight(|at| base.wrapping_add(values[at].into()))),
        }
    }

    /// Appends the values of a decimal column, each times 10 to the power of the column's scale.
    pub fn decimals(&self, out: &mut Vec<i128>) {
        if self.bits == 128 {
            out.extend(self.values.as_chunks().0.iter().map(|value| i128::from_le_bytes(*value)));
        } else if self.bits < 64 {
            let base = self.base;
            self.unpack(out, |values| eight(|at| base.wrapping_add(values[at].into()).into()));
        } else {
            let mut narrow = Vec::new();
            self.integers(&mut narrow);
            out.extend(narrow.into_iter().map(i128::from));
        }
    }

    /// Appends the values of a float column.
    pub fn floats(&self, out: &mut Vec<f64>) {
        if self.encoding == Encoding::Floats {
            out.extend(self.values.as_chunks().0.iter().map(|value| f64::from_le_bytes(*value)));
        } else {
            let (base, divisor) = (self.base as f64, 10_u128.pow(self.scale.into()) as f64);
            self.unpack(out, |values| {
                ((Lanes::of_integers(values) + base.into()) / divisor.into()).parts()
            });
        }
    }

    /// The entries of a text column.
    pub fn texts(&self) -> Texts<'a> {
        self.texts
    }

    /// Appends, for each row of a text column, the number of its entry.
    pub fn codes(&self, out: &mut Vec<u16>) {
        match self.encoding {
            Encoding::Dictionary => self.unpack(out, |codes| eight(|at| codes[at] as u16)),
            _ => out.extend((0..self.rows).map(|row| row as u16)),
        }
    }
}

/// Spelled out, as a loop would pay for a check of fuel on each turn.
#[inline(always)]
fn eight<T>(at: impl Fn(usize) -> T) -> [T; LANES] {
    [at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)]
}

/// `N` bytes hold eight values. The last ones are filled up with zeros.
#[inline(always)]
fn in_eights<const N: usize, T>(bytes: &[u8], out: &mut [T], map: impl Fn([u8; N]) -> T) {
    let ((whole, rest), mut last) = (bytes.as_chunks(), [0; N]);
    last[..rest.len()].copy_from_slice(rest);
    for (index, out) in out.iter_mut().enumerate() {
        *out = map(*whole.get(index).unwrap_or(&last));
    }
}

#[inline]
fn bit(bitmap: &[u8], index: usize) -> bool {
    bitmap[index / 8] >> (index % 8) & 1 == 1
}
