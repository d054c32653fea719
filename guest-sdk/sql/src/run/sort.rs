//! Sorting, for ORDER BY, windows and aggregates. Equal rows keep their order.

use dda_guest::numbering::{float_word, in_fours};

use super::keys::{Words, parts};
use crate::data::{Column, Texts, Values};
use crate::plan::{Direction, SortKey};

const SIGN: u64 = 1 << 63;

/// Lists of words that rise, one list after another, as the rows are to be sorted.
pub fn words(columns: &[Column], keys: &[SortKey]) -> Vec<Vec<u64>> {
    columns.iter().zip(keys).flat_map(|(column, key)| rising(column, key.direction)).collect()
}

pub fn rising(column: &Column, direction: Direction) -> Vec<Vec<u64>> {
    let flip = if direction.descending { u64::MAX } else { 0 };
    let mut lists = match (&column.values, parts(column)) {
        (_, Some(parts)) => {
            // Inside a struct, null is above every value.
            let inside = Direction { nulls_first: direction.descending, ..direction };
            parts.iter().flat_map(|part| rising(part, inside)).collect()
        }
        (Values::Floats(cells), _) => vec![in_fours(cells, |cell| {
            let bits = if cell.is_nan() { !SIGN } else { float_word(cell) };
            bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | SIGN) ^ flip
        })],
        (Values::Texts(texts), _) => vec![in_fours(&ranks(texts), |rank| rank ^ flip)],
        _ => vec![in_fours(&Words::default().of(column), |word| word ^ SIGN ^ flip)],
    };
    if let Some(valid) = &column.valid {
        column.null_rows().for_each(|row| lists.iter_mut().for_each(|words| words[row] = 0));
        lists.insert(0, in_fours(valid, |is_valid| u64::from(is_valid == direction.nulls_first)));
    }
    lists
}

fn ranks(texts: &Texts) -> Vec<u64> {
    if let Some(entries) = texts.entries_if_fewer() {
        let ranks = ranks(&entries);
        return in_fours(&texts.codes, |code| ranks[code as usize]);
    }
    let mut sorted: Vec<_> = texts.iter().zip(0_usize..).collect();
    sorted.sort_unstable_by_key(|(text, _)| *text);
    let mut ranks = vec![0; sorted.len()];
    for (rank, equals) in (0..).zip(sorted.chunk_by(|a, b| a.0 == b.0)) {
        equals.iter().for_each(|(_, row)| ranks[*row] = rank);
    }
    ranks
}

/// The numbers of the rows, sorted.
pub fn order(words: &[Vec<u64>], count: usize) -> Vec<u32> {
    let (mut rows, row_bits) = (Vec::from_iter(0..count as u64), count.max(1).ilog2() + 1);
    sort(&mut rows, words, row_bits);
    in_fours(&rows, |row| (row & ((1 << row_bits) - 1)) as u32)
}

/// Sorts `rows`, which rise and hold row numbers in their lowest `row_bits`. The highest bits in which
/// the words differ go above those, so that plain integers are sorted; ties then go round again.
fn sort(rows: &mut [u64], keys: &[Vec<u64>], row_bits: u32) {
    let (Some((words, later)), [_, _, ..]) = (keys.split_first(), &*rows) else { return };
    let row_mask = (1 << row_bits) - 1;
    let word = |row: u64| words[(row & row_mask) as usize];
    let ends = |(low, high): (u64, u64), &row: &u64| (low.min(word(row)), high.max(word(row)));
    let (low, high) = rows.iter().fold((u64::MAX, 0), ends);
    let dropped = row_bits.saturating_sub((high - low).leading_zeros());
    rows.iter_mut()
        .for_each(|row| *row = (word(*row) - low) >> dropped << row_bits | *row & row_mask);
    rows.sort_unstable();
    let undecided = if dropped > 0 { keys } else { later };
    if !undecided.is_empty() {
        let ties = rows.chunk_by_mut(|one, other| one >> row_bits == other >> row_bits);
        ties.for_each(|ties| sort(ties, undecided, row_bits));
    }
}
