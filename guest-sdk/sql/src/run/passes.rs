//! A grouping or a sort that would outgrow the memory reads its input several times, and holds a
//! part of the rows each time. The parts follow from the data alone, and not from any limit.

use std::hash::BuildHasher;

use dda_guest::numbering::{float_word, in_fours, scatter};
use foldhash::fast::FixedState;

use super::keys::parts;
use crate::data::{Column, Values, positions};
use crate::plan::Plan;

/// What one pass may hold. Tables that double as they grow take up to four times that.
pub const BYTES_A_PASS: usize = 512 << 20;

impl Plan {
    pub(super) fn can_be_read_again(&self) -> bool {
        !self.clone().is_random()
    }
}

/// The groups whose hash lies in a range.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    start: u64,
    length: u64,
}

impl Part {
    pub const ALL: Self = Self { start: 0, length: 1 << 24 };

    pub fn can_split(self) -> bool {
        self.length > 1
    }

    /// The last comes first.
    pub fn split(self, count: u64) -> impl Iterator<Item = Self> {
        let count = count.clamp(2, self.length.min(64));
        let edge = move |at| self.start + self.length * at / count;
        (0..count).rev().map(move |at| Self { start: edge(at), length: edge(at + 1) - edge(at) })
    }

    pub fn rows(self, keys: &[Column]) -> Vec<u32> {
        // Scattered again, since a table of the groups goes by the highest bits of the first.
        let is_in = |hash| (scatter(hash) >> 40).wrapping_sub(self.start) < self.length;
        positions(&in_fours(&hashes(keys), is_in))
    }
}

/// Equal for equal rows, in whatever batch they come.
fn hashes(columns: &[Column]) -> Vec<u64> {
    let mut all = vec![0; columns[0].len()];
    for column in columns {
        let mut own = match &column.values {
            Values::Booleans(cells) => in_fours(cells, u64::from),
            Values::Integers(cells) => in_fours(cells, i64::cast_unsigned),
            Values::Floats(cells) => in_fours(cells, float_word),
            Values::Texts(texts) => {
                texts.iter().map(|text| FixedState::default().hash_one(text)).collect()
            }
            _ => hashes(&parts(column).unwrap_or_default()),
        };
        column.null_rows().for_each(|row| own[row] = 0);
        all.iter_mut().zip(own).for_each(|(so_far, word)| *so_far = scatter(*so_far ^ word));
    }
    all
}
