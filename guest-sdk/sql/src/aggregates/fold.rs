//! An aggregate as a state that rows are added to, and the ways in which one is driven.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use super::{Aggregate, States};
use crate::data::{Cell, Column, Value, both_valid};
use crate::failure::Result;
use crate::types::Type;

pub trait Fold: Clone + 'static {
    type Row<'a>: Row<'a>;
    type State: Clone + Default;

    /// Whether the state grows with the rows, so that a window cannot keep one for each row.
    const GROWS: bool = false;
    /// Otherwise a row with a null in it is never added.
    const TAKES_NULLS: bool = false;

    fn add(&self, state: &mut Self::State, row: &Self::Row<'_>);

    fn add_all(&self, state: &mut Self::State, rows: &[Self::Row<'_>]) {
        rows.iter().for_each(|row| self.add(state, row));
    }

    /// Adds the state of rows that come after those of `state`. One that grows needs none.
    fn merge(&self, _state: &mut Self::State, _later: &Self::State) {
        unreachable!("only a state that does not grow is merged")
    }

    /// More rows may be added afterwards.
    fn finish(&self, state: &mut Self::State) -> Result<Value<'static>>;
}

/// The values that an aggregate takes from one row.
pub trait Row<'a>: Clone + 'a {
    fn read(columns: &'a [Column], rows: usize) -> Cow<'a, [Self]>;
}

impl<'a, T: Cell> Row<'a> for T {
    fn read(columns: &'a [Column], _: usize) -> Cow<'a, [Self]> {
        columns[0].cells().into()
    }
}

impl<'a> Row<'a> for () {
    fn read(_: &'a [Column], rows: usize) -> Cow<'a, [Self]> {
        vec![(); rows].into()
    }
}

impl<'a> Row<'a> for Value<'a> {
    fn read(columns: &'a [Column], _: usize) -> Cow<'a, [Self]> {
        columns[0].iter().collect()
    }
}

impl<'a, A: Row<'a>, B: Row<'a>> Row<'a> for (A, B) {
    fn read(columns: &'a [Column], rows: usize) -> Cow<'a, [Self]> {
        let (first, second) = (A::read(columns, rows), B::read(&columns[1..], rows));
        first.iter().cloned().zip(second.iter().cloned()).collect()
    }
}

/// Which rows are added; `None` if all are.
fn counted<F: Fold>(args: &[Column]) -> Option<Rc<Vec<bool>>> {
    both_valid(args.first().filter(|_| !F::TAKES_NULLS)?, args.last()?)
}

fn only_counted<'a, T: Clone>(rows: Cow<'a, [T]>, counted: Option<&[bool]>) -> Cow<'a, [T]> {
    let Some(counted) = counted else { return rows };
    rows.iter().zip(counted).filter(|(_, counts)| **counts).map(|(row, _)| row.clone()).collect()
}

impl<F: Fold> Aggregate for F {
    fn start(&self) -> Box<dyn States> {
        Box::new(Grouped { fold: self.clone(), states: Vec::new() })
    }

    /// Nothing is ever subtracted, so a huge value or a NaN that has left the frame leaves no trace.
    fn slide(
        &self,
        args: &[Column],
        rows: usize,
        frames: &[Range<u32>],
        kind: &Type,
    ) -> Result<Column> {
        let (rows, counted) = (F::Row::read(args, rows), counted::<F>(args));
        let add = |state: &mut F::State, row: u32| {
            if counted.as_ref().is_none_or(|counted| counted[row as usize]) {
                self.add(state, &rows[row as usize]);
            }
        };
        // `newer` is the state of the rows in `held`. For each row before those, `older` has the
        // state from it up to them, the oldest last.
        let (mut held, mut newer, mut older) = (0..0, F::State::default(), Vec::<F::State>::new());
        let mut values = Column::empty(kind);
        for frame in frames {
            let oldest = held.start - older.len() as u32;
            if frame.start < oldest || frame.start > held.start || frame.end < held.end {
                let slides = !F::GROWS && frame.start < held.end;
                let start = if slides { frame.end } else { frame.start };
                (held, newer) = (start..start, F::State::default());
                older.clear();
                for row in (frame.start..start).rev() {
                    let mut state = F::State::default();
                    add(&mut state, row);
                    older.last().inspect(|later| self.merge(&mut state, later));
                    older.push(state);
                }
            }
            older.truncate((held.start - frame.start) as usize);
            (held.end..frame.end).for_each(|row| add(&mut newer, row));
            held.end = frame.end;
            values.push(&match older.last().cloned() {
                Some(mut state) => {
                    self.merge(&mut state, &newer);
                    self.finish(&mut state)?
                }
                None => self.finish(&mut newer)?,
            });
        }
        Ok(values)
    }
}

struct Grouped<F: Fold> {
    fold: F,
    states: Vec<F::State>,
}

impl<F: Fold> States for Grouped<F> {
    fn bytes(&self) -> usize {
        size_of_val(&*self.states) + if F::GROWS { 32 * self.states.len() } else { 0 }
    }

    fn add(&mut self, groups: &[u32], count: usize, args: &[Column]) {
        self.states.resize_with(count, Default::default);
        let (fold, states, counted) = (&self.fold, self.states.as_mut_slice(), counted::<F>(args));
        let counted = counted.as_ref().map(|counted| counted.as_slice());
        let rows = only_counted(F::Row::read(args, groups.len()), counted);
        if let [state] = states {
            return fold.add_all(state, &rows);
        }
        let groups = only_counted(groups.into(), counted);
        let mut add = |group: &u32, row| fold.add(&mut states[*group as usize], row);
        // Four a turn, as each turn of a loop pays for a check of fuel.
        let ((fours, rest), (of_fours, of_rest)) = (groups.as_chunks::<4>(), rows.as_chunks::<4>());
        for ([a, b, c, d], [e, f, g, h]) in fours.iter().zip(of_fours) {
            add(a, e);
            add(b, f);
            add(c, g);
            add(d, h);
        }
        rest.iter().zip(of_rest).for_each(|(group, row)| add(group, row));
    }

    fn finish(&mut self, count: usize, kind: &Type) -> Result<Column> {
        self.states.resize_with(count, Default::default);
        let mut values = Column::empty(kind);
        for mut state in std::mem::take(&mut self.states) {
            values.push(&self.fold.finish(&mut state)?);
        }
        Ok(values)
    }
}
