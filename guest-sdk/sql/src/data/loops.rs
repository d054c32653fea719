//! The loops over a column or two. A column of one row stands for a constant beside a longer one.
//! Each does several values a turn, since every turn pays for a check of fuel.

use std::array;
use std::rc::Rc;

use super::{Cell, Column};
use crate::failure::{Failure, Result};

const TURN: usize = 8;

#[inline(always)]
fn turn<T>(mut at: impl FnMut(usize) -> T) -> [T; TURN] {
    [at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)]
}

#[inline]
fn each<A: Copy, B>(cells: &[A], mut map: impl FnMut(A) -> B) -> Vec<B> {
    let (turns, rest) = cells.as_chunks::<TURN>();
    let mut mapped = Vec::with_capacity(turns.len() + 1);
    mapped.extend(turns.iter().map(|cells| turn(|at| map(cells[at]))));
    let mut mapped = mapped.into_flattened();
    mapped.extend(rest.iter().map(|&cell| map(cell)));
    mapped
}

#[inline]
fn each_pair<A: Copy, B: Copy, C>(a: &[A], b: &[B], mut map: impl FnMut(A, B) -> C) -> Vec<C> {
    match (a, b) {
        (_, &[b]) => each(a, |a| map(a, b)),
        (&[a], _) => each(b, |b| map(a, b)),
        _ => {
            let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<TURN>(), b.as_chunks::<TURN>());
            let mut mapped = Vec::with_capacity(a.len() + 1);
            mapped.extend(a.iter().zip(b).map(|(a, b)| turn(|at| map(a[at], b[at]))));
            let mut mapped = mapped.into_flattened();
            mapped.extend(a_rest.iter().zip(b_rest).map(|(&a, &b)| map(a, b)));
            mapped
        }
    }
}

pub fn both_valid(a: &Column, b: &Column) -> Option<Rc<Vec<bool>>> {
    let rows = a.len().max(b.len());
    match (&a.valid, &b.valid) {
        (Some(a), Some(b)) => Some(Rc::new(each_pair(a, b, |a, b| a & b))),
        (Some(one), None) | (None, Some(one)) if one.len() < rows => {
            Some(Rc::new(one.repeat(rows)))
        }
        (one, other) => one.as_ref().or(other.as_ref()).cloned(),
    }
}

/// The rows that are true.
pub fn positions(flags: &[bool]) -> Vec<u32> {
    /// For each byte, the places of its bits that are set.
    static PLACES: [[u32; TURN]; 256] = {
        let (mut places, mut at) = ([[0; TURN]; 256], 0_usize);
        while at < 256 * TURN {
            let (byte, bit) = (at / TURN, at % TURN);
            if byte >> bit & 1 == 1 {
                places[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
            }
            at += 1;
        }
        places
    };
    let (turns, rest) = flags.as_chunks::<TURN>();
    let (mut rows, mut count) = (vec![0; flags.len()], 0);
    for (index, flags) in turns.iter().enumerate() {
        // The product gathers the lowest bit of each byte in its highest byte.
        let byte =
            u64::from_le_bytes(flags.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let (first, places) = ((index as u32).wrapping_mul(TURN as u32), &PLACES[byte as usize]);
        let found: [u32; TURN] = array::from_fn(|at| first.wrapping_add(places[at]));
        rows[count..count + TURN].copy_from_slice(&found);
        count += byte.count_ones() as usize;
    }
    rows.truncate(count);
    let first = (flags.len() - rest.len()) as u32;
    rows.extend((first..).zip(rest).filter(|(_, flag)| **flag).map(|(row, _)| row));
    rows
}

impl Column {
    #[inline]
    pub fn map<A: Cell, B: Cell>(&self, map: impl Fn(A) -> B) -> Self {
        Self::from(each(self.cells(), map)).valid_where(self.valid.clone())
    }

    #[inline]
    pub fn zip<A: Cell, B: Cell, C: Cell>(&self, other: &Self, map: impl Fn(A, B) -> C) -> Self {
        let cells = each_pair(self.cells(), other.cells(), map);
        Self::from(cells).valid_where(both_valid(self, other))
    }

    /// `explain` words the first value that `map` gives nothing for.
    #[inline]
    pub fn try_map<A: Cell, B: Cell>(
        &self,
        map: impl Fn(A) -> Option<B>,
        explain: impl Fn(A) -> String,
    ) -> Result<Self> {
        let mut has_gaps = false;
        let cells = each(self.cells(), |a| noting_gaps(map(a), &mut has_gaps));
        let mapped = Self::from(cells).valid_where(self.valid.clone());
        let at = |row| self.cells()[row];
        mapped.unless(has_gaps, &|row| map(at(row)).is_none().then(|| explain(at(row))))
    }

    #[inline]
    pub fn try_zip<A: Cell, B: Cell, C: Cell>(
        &self,
        other: &Self,
        map: impl Fn(A, B) -> Option<C>,
        explain: impl Fn(A, B) -> String,
    ) -> Result<Self> {
        let (a, b, mut has_gaps) = (self.cells(), other.cells(), false);
        let cells = each_pair(a, b, |a, b| noting_gaps(map(a, b), &mut has_gaps));
        let mapped = Self::from(cells).valid_where(both_valid(self, other));
        mapped.unless(has_gaps, &|row| {
            let (a, b) = (a[row % a.len()], b[row % b.len()]);
            map(a, b).is_none().then(|| explain(a, b))
        })
    }

    /// A gap under a null is no fault.
    fn unless(self, has_gaps: bool, fault: &dyn Fn(usize) -> Option<String>) -> Result<Self> {
        let suspects = 0..if has_gaps { self.len() } else { 0 };
        let fault = suspects.filter(|&row| self.is_valid(row)).find_map(fault);
        fault.map_or(Ok(self), |fault| Err(Failure::from(fault)))
    }

    /// For a column of booleans, which rows are `truth` and not null.
    pub fn is(&self, truth: bool) -> Vec<bool> {
        match &self.valid {
            Some(valid) => {
                each_pair(self.cells(), valid, |cell: bool, valid| (cell == truth) & valid)
            }
            None => each(self.cells(), |cell: bool| cell == truth),
        }
    }
}

#[inline(always)]
fn noting_gaps<T: Default>(value: Option<T>, has_gaps: &mut bool) -> T {
    *has_gaps |= value.is_none();
    value.unwrap_or_default()
}
