//! Joins. One side is held, and the other streams by and keeps its order.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use dda_guest::numbering::{Numbering, UNSEEN, in_fours, scatter};

use super::evaluate::{evaluate_all, passing};
use super::keys::Words;
use super::{Flow, Sink};
use crate::data::{BATCH_ROWS, Batch, Column, NO_ROW, Schema, positions};
use crate::failure::Result;
use crate::plan::{Expr, Join, Plan};

/// A join in a subquery or a recursion is run many times. From the second on, it keeps the side that
/// does not change; until then it holds the smaller, as that may be the only time.
#[derive(Default)]
pub struct Kept {
    has_run: bool,
    held: Option<(usize, Rc<Held>)>,
}

/// The keys of a batch.
struct Keys {
    /// One word for all the keys of a row. Of several keys it is a hash, so it may collide.
    joint: Vec<u64>,
    /// The words of all keys but the first.
    later: Vec<Vec<u64>>,
    nulls: Vec<usize>,
}

impl Keys {
    fn of(columns: &[Column], rows: usize, words: &mut [Words]) -> Self {
        let mut each = words.iter_mut().zip(columns).map(|(words, column)| words.of(column));
        let mut joint = each.next().unwrap_or_else(|| vec![0; rows]);
        let later: Vec<_> = each.collect();
        for next in &later {
            joint.iter_mut().zip(next).for_each(|(so_far, word)| *so_far = scatter(*so_far) ^ word);
        }
        Self { joint, later, nulls: columns.iter().flat_map(Column::null_rows).collect() }
    }

    /// Equal joint words and equal later keys leave the first key no way to differ.
    #[inline]
    fn agree(&self, row: u32, other: &Self, other_row: usize) -> bool {
        let mut later = self.later.iter().zip(&other.later);
        later.all(|(ours, theirs)| ours[row as usize] == theirs[other_row])
    }
}

pub struct Held {
    rows: Batch,
    words: RefCell<Vec<Words>>,
    keys: Keys,
    /// From a joint word to the first row that has it.
    first: Numbering,
    /// From a row to the next with the same joint word; empty if no two have one.
    next: Vec<u32>,
    /// For a large hashed table, a bit for each word. Most rows without a partner stop here.
    sieve: Vec<u64>,
}

#[inline]
fn place_in(sieve: &[u64], word: u64) -> (usize, u64) {
    let hash = scatter(word);
    ((hash >> 32) as usize & (sieve.len() - 1), 1 << (hash >> 58) | 1 << (hash >> 26 & 63))
}

/// How the rows of a batch meet the held ones.
pub struct Meeting<'a> {
    pub conditions: &'a [Expr],
    pub keeps_streamed: bool,
    /// Whether each held row has had a partner; empty if that does not matter.
    pub met: Vec<bool>,
    pub columns: &'a Schema,
}

impl Held {
    pub fn new(rows: Batch, keys: &[Column]) -> Self {
        let mut words: Vec<_> = keys.iter().map(|_| Words::default()).collect();
        let keys = Keys::of(keys, rows.rows, &mut words);
        words.iter_mut().for_each(|words| words.closed = true);
        let mut first = Numbering::for_words(&keys.joint);
        let firsts = first.number(&keys.joint, keys.nulls.iter().copied(), |row| row as u32);
        let mut next = Vec::new();
        if (0..).zip(&firsts).any(|(row, first)| *first != row) {
            next = vec![UNSEEN; firsts.len()];
            for (row, &first) in firsts.iter().enumerate().rev().filter(|it| *it.1 as usize != it.0)
            {
                next[row] = std::mem::replace(&mut next[first as usize], row as u32);
            }
        }
        let mut sieve = Vec::new();
        if first.is_hashed() && firsts.len() > BATCH_ROWS {
            sieve.resize((firsts.len() / 8).next_power_of_two(), 0);
            for &word in &keys.joint {
                let (at, bits) = place_in(&sieve, word);
                sieve[at] |= bits;
            }
        }
        Self { rows, words: words.into(), keys, first, next, sieve }
    }

    /// For each streamed row, the first held row that may be its partner.
    fn candidates(&self, keys: &Keys) -> Vec<u32> {
        let mut found;
        if self.sieve.is_empty() {
            found = self.first.find(&keys.joint);
        } else {
            let (mut rows, mut count) = (vec![0; keys.joint.len()], 0);
            for (row, &word) in keys.joint.iter().enumerate() {
                let (at, bits) = place_in(&self.sieve, word);
                rows[count] = row;
                count += usize::from(self.sieve[at] & bits == bits);
            }
            let words: Vec<_> = rows[..count].iter().map(|&row| keys.joint[row]).collect();
            found = vec![UNSEEN; rows.len()];
            rows.iter().zip(self.first.find(&words)).for_each(|(&row, first)| found[row] = first);
        }
        keys.nulls.iter().for_each(|&row| found[row] = UNSEEN);
        found
    }

    pub fn meet(&self, batch: &Batch, keys: &[Column], meeting: &mut Meeting, sink: Sink) -> Flow {
        let keys = Keys::of(keys, batch.rows, &mut self.words.borrow_mut());
        let candidates = self.candidates(&keys);
        let (mut held, mut streamed, mut start) = (Vec::new(), Vec::new(), 0);
        let hopeful = positions(&in_fours(&candidates, |at| at != UNSEEN));
        for row in hopeful {
            let mut tried = candidates[row as usize];
            while tried != UNSEEN {
                if self.keys.agree(tried, &keys, row as usize) {
                    held.push(tried);
                    streamed.push(row);
                }
                tried = self.next.get(tried as usize).copied().unwrap_or(UNSEEN);
            }
            // A batch may have far more partners than one batch should hold.
            if held.len() >= BATCH_ROWS {
                let pairs = [std::mem::take(&mut held), std::mem::take(&mut streamed)];
                sink(self.joined(batch, pairs, start..row + 1, meeting)?)?;
                start = row + 1;
            }
        }
        sink(self.joined(batch, [held, streamed], start..batch.rows as u32, meeting)?)
    }

    /// `pairs` has all rows with equal keys for the streamed rows in `range`.
    fn joined(
        &self,
        batch: &Batch,
        mut pairs: [Vec<u32>; 2],
        range: Range<u32>,
        meeting: &mut Meeting,
    ) -> Result<Batch> {
        let together = |[held, streamed]: &[Vec<u32>; 2], columns: &Schema| {
            let mut together = batch.take(streamed, columns);
            together.columns.extend(self.rows.take(held, columns).columns);
            together
        };
        if !meeting.conditions.is_empty() {
            let mut used = Schema::new();
            meeting.conditions.iter().for_each(|condition| condition.note_columns(&mut used));
            let kept = passing(meeting.conditions, &together(&pairs, &used))?;
            pairs = pairs.map(|rows| kept.iter().map(|&at| rows[at as usize]).collect());
        }
        if !meeting.met.is_empty() {
            pairs[0].iter().for_each(|&row| meeting.met[row as usize] = true);
        }
        if meeting.keeps_streamed {
            let mut all = [Vec::new(), Vec::new()];
            let mut add = |held, streamed| {
                all[0].push(held);
                all[1].push(streamed);
            };
            let mut due = range.start;
            for (&held, &streamed) in pairs[0].iter().zip(&pairs[1]) {
                (due..streamed).for_each(|alone| add(NO_ROW, alone));
                add(held, streamed);
                due = streamed + 1;
            }
            (due..range.end).for_each(|alone| add(NO_ROW, alone));
            pairs = all;
        }
        Ok(together(&pairs, meeting.columns))
    }
}

pub fn run(plan: &Plan, join: &Join, sink: Sink) -> Flow {
    let (side, held) = hold(plan, join)?;
    let streamed = &plan.inputs[1 - side];
    let mut meeting = Meeting {
        conditions: &join.conditions,
        keeps_streamed: join.keeps[1 - side],
        met: vec![false; if join.keeps[side] { held.rows.rows } else { 0 }],
        columns: &plan.columns,
    };
    streamed.run(&mut |batch| {
        let keys = evaluate_all(join.keys.iter().map(|key| &key[1 - side]), &batch)?;
        held.meet(&batch, &keys, &mut meeting, sink)
    })?;
    let alone = positions(&Column::from(meeting.met).is(false));
    alone.chunks(BATCH_ROWS).try_for_each(|rows| {
        let mut batch = held.rows.take(rows, &plan.columns);
        let nulls = Batch::empty(&streamed.columns).take(&vec![NO_ROW; rows.len()], &plan.columns);
        batch.columns.extend(nulls.columns);
        sink(batch)
    })
}

fn hold(plan: &Plan, join: &Join) -> Result<(usize, Rc<Held>)> {
    let mut kept = join.kept.0.borrow_mut();
    if let Some(held) = &kept.held {
        return Ok(held.clone());
    }
    let [left, right] = [&plan.inputs[0], &plan.inputs[1]];
    let fixed = kept.has_run.then(|| [1, 0].into_iter().find(|&side| !plan.inputs[side].varies()));
    let side = fixed.flatten().unwrap_or_else(|| match (left.is_sorted(), right.is_sorted()) {
        (true, _) => 1,
        (false, true) if !join.keeps[0] => 0,
        _ => usize::from(right.guessed_rows() <= left.guessed_rows().max(BATCH_ROWS as u64)),
    });
    let rows = plan.inputs[side].collect()?;
    let keys = evaluate_all(join.keys.iter().map(|key| &key[side]), &rows)?;
    let held = (side, Rc::new(Held::new(rows, &keys)));
    *kept = Kept { has_run: true, held: fixed.flatten().map(|_| held.clone()) };
    Ok(held)
}
