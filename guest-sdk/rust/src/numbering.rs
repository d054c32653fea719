//! Numbering distinct 64-bit words, a batch at a time. Grouping and joining spend their time here.

pub const UNSEEN: u32 = u32::MAX;
const FIRST_NULL: u32 = UNSEEN - 1;
/// Words that lie this close together are looked up without hashing, however few they are.
const NEAR: u64 = 1 << 22;

/// Close words index `direct`; scattered ones are hashed into `slots`. One of the two is empty.
#[derive(Debug, Default)]
pub struct Numbering {
    base: u64,
    direct: Vec<u32>,
    slots: Vec<Slot>,
    count: usize,
    rows: u64,
    null: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
struct Slot {
    word: u64,
    number: u32,
}

/// Spreads a word over all bits, the highest best. Different words stay different.
#[inline]
pub fn scatter(word: u64) -> u64 {
    (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Equal floats have one word: adding zero makes -0 into 0, and every NaN into the same one.
#[inline]
pub fn float_word(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

/// One word for each row's two numbers. Pairs of small ones lie close together.
pub fn pair_words(first: &[u32], second: &[u32]) -> Vec<u64> {
    first
        .iter()
        .zip(second)
        .map(|(&a, &b)| u64::from(b >> 6) << 38 | u64::from(a) << 6 | u64::from(b & 63))
        .collect()
}

impl Numbering {
    /// With room for these words, if they lie close together.
    pub fn for_words(words: &[u64]) -> Self {
        let signed = words.iter().map(|word| word.cast_signed());
        let (low, high) =
            signed.fold((i64::MAX, i64::MIN), |(low, high), word| (low.min(word), high.max(word)));
        let (span, rows) = (high.abs_diff(low), words.len() as u64);
        if span >= (4 * NEAR).min(rows * 256).max(rows * 4) {
            return Self::default();
        }
        Self {
            base: low.cast_unsigned(),
            direct: vec![UNSEEN; span as usize + 1],
            ..Self::default()
        }
    }

    pub fn is_hashed(&self) -> bool {
        !self.slots.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.direct) + size_of_val(&*self.slots)
    }

    /// The number of each word, or [`UNSEEN`].
    pub fn find(&self, words: &[u64]) -> Vec<u32> {
        if self.is_hashed() {
            in_fours(words, |word| self.slots[self.slot_of(word)].number)
        } else {
            let (base, direct) = (self.base, self.direct.as_slice());
            in_fours(words, |word| near(direct, word.wrapping_sub(base)))
        }
    }

    /// The number of each word. `add` is given the row where one first occurs, and says its number.
    /// The rows in `nulls` share one number, whatever their words.
    pub fn number(
        &mut self,
        words: &[u64],
        nulls: impl IntoIterator<Item = usize>,
        mut add: impl FnMut(usize) -> u32,
    ) -> Vec<u32> {
        self.rows += words.len() as u64;
        // With no branch on what it finds, the first pass has many cache misses under way at once.
        let mut numbers = if self.is_hashed() {
            in_fours(words, |word| {
                let slot = self.slots[self.home_of(word)];
                slot.number | u32::from(slot.word != word).wrapping_neg()
            })
        } else {
            self.find(words)
        };
        nulls.into_iter().for_each(|row| numbers[row] = self.null.unwrap_or(FIRST_NULL));
        for (block, numbers) in numbers.chunks_mut(64).enumerate() {
            if numbers.iter().fold(0, |highest, &number| number.max(highest)) < FIRST_NULL {
                continue;
            }
            for (row, number) in (block * 64..).zip(numbers) {
                *number = match *number {
                    UNSEEN => self.find_or_add(words[row], || add(row)),
                    FIRST_NULL => *self.null.get_or_insert_with(|| add(row)),
                    known => known,
                };
            }
        }
        numbers
    }

    #[inline]
    fn home_of(&self, word: u64) -> usize {
        (scatter(word) >> (self.slots.len() as u64 - 1).leading_zeros()) as usize
    }

    /// Where the word is, or would go.
    #[inline]
    fn slot_of(&self, word: u64) -> usize {
        let (mask, mut at) = (self.slots.len() - 1, self.home_of(word));
        loop {
            let slot = self.slots[at];
            if slot.word == word || slot.number == UNSEEN {
                return at;
            }
            at = (at + 1) & mask;
        }
    }

    #[inline]
    fn find_or_add(&mut self, word: u64, add: impl FnOnce() -> u32) -> u32 {
        let has_room = if self.is_hashed() {
            self.count < self.slots.len() / 2
        } else {
            word.wrapping_sub(self.base) < self.direct.len() as u64
        };
        if !has_room {
            self.make_room_for(word);
        }
        let known = self.replace_unseen(word, UNSEEN);
        if known != UNSEEN {
            return known;
        }
        self.count += 1;
        self.replace_unseen(word, add())
    }

    /// Gives the word that number unless it has one, and returns the one that it then has.
    #[inline]
    fn replace_unseen(&mut self, word: u64, number: u32) -> u32 {
        if self.is_hashed() {
            let at = self.slot_of(word);
            self.slots[at] = Slot { word, number: number.min(self.slots[at].number) };
            self.slots[at].number
        } else {
            let known = &mut self.direct[word.wrapping_sub(self.base) as usize];
            *known = number.min(*known);
            *known
        }
    }

    #[cold]
    fn make_room_for(&mut self, word: u64) {
        let (base, direct) = (self.base, std::mem::take(&mut self.direct));
        let slots = std::mem::take(&mut self.slots);
        let near =
            (0..).zip(&direct).map(|(at, &number)| Slot { word: base.wrapping_add(at), number });
        let known = near.chain(slots.iter().copied()).filter(|slot| slot.number != UNSEEN);
        let signed = known.clone().map(|slot| slot.word.cast_signed());
        let ends = (word.cast_signed(), word.cast_signed());
        let (low, high) = signed.fold(ends, |(low, high), word| (low.min(word), high.max(word)));
        let span = high.abs_diff(low);
        if span <= NEAR.min(self.rows * 32).max(self.count as u64 * 4) {
            // Room on both sides, so that rising or falling words move the table seldom.
            let margin = span / 4 + 8;
            self.base = low.cast_unsigned().wrapping_sub(margin);
            self.direct = vec![UNSEEN; (span + 2 * margin) as usize];
            let used = direct
                .iter()
                .position(|&it| it != UNSEEN)
                .zip(direct.iter().rposition(|&it| it != UNSEEN));
            if let Some((first, last)) = used {
                let at = base.wrapping_add(first as u64).wrapping_sub(self.base) as usize;
                return self.direct[at..=at + (last - first)]
                    .copy_from_slice(&direct[first..=last]);
            }
        } else {
            // A small table is kept sparse, where a collision costs more than memory does.
            let size = (self.count * 3).max((self.count * 16).min(1 << 14)).max(64);
            self.slots = vec![Slot { word: 0, number: UNSEEN }; size.next_power_of_two()];
        }
        for Slot { word, number } in known {
            self.replace_unseen(word, number);
        }
    }
}

#[inline]
fn near(direct: &[u32], offset: u64) -> u32 {
    if offset < direct.len() as u64 { direct[offset as usize] } else { UNSEEN }
}

/// Maps four values a turn, as each turn of a loop pays for a check of fuel.
#[inline]
pub fn in_fours<T: Copy, U: Copy>(values: &[T], map: impl Fn(T) -> U) -> Vec<U> {
    let (fours, rest) = values.as_chunks::<4>();
    let mut mapped = Vec::with_capacity(fours.len() + 1);
    mapped.extend(fours.iter().map(|&[a, b, c, d]| [map(a), map(b), map(c), map(d)]));
    let mut mapped = mapped.into_flattened();
    mapped.extend(rest.iter().map(|&value| map(value)));
    mapped
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::Rng;

    #[test]
    fn agrees_with_a_hash_map_on_words_of_every_spread() {
        let draws: [fn(&mut Rng, u64) -> u64; 7] = [
            |rng, _| rng.below(50) as u64,
            |rng, _| (rng.below(9000) as u64).wrapping_sub(4500),
            |rng, _| scatter(rng.below(5000) as u64),
            |_, row| row * 3,
            |_, row| i64::MAX.cast_unsigned().wrapping_add(2000).wrapping_sub(row),
            |rng, row| if row == 7000 { 1 << 60 } else { rng.below(3000) as u64 },
            |rng, _| (rng.below(40) as u64) << 32 | rng.below(40) as u64,
        ];
        for (seed, draw) in (0..).zip(draws) {
            let (mut rng, mut numbering) = (Rng::from_seed(seed), Numbering::default());
            let (mut expected, mut added, mut rows) = (HashMap::new(), 0.., 0..);
            for length in [0, 1, 3, 1000, 67, 9001, 500] {
                let words: Vec<_> =
                    rows.by_ref().take(length).map(|row| draw(&mut rng, row)).collect();
                let found = words.iter().map(|word| *expected.get(&Some(*word)).unwrap_or(&UNSEEN));
                assert_eq!(numbering.find(&words), found.collect::<Vec<_>>());
                let is_null = |row: &usize| row % 97 == 50;
                let nulls = (0..length).filter(is_null);
                let numbers = numbering.number(&words, nulls, |_| added.next().unwrap());
                for (row, word) in words.iter().enumerate() {
                    let next = expected.len() as u32;
                    let key = (!is_null(&row)).then_some(*word);
                    assert_eq!(numbers[row], *expected.entry(key).or_insert(next), "{seed} {row}");
                }
            }
        }
    }
}
