//! Drives a [`Fold`] in the three ways that DataFusion asks for.

use std::any::Any;
use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, UInt64Array, new_empty_array,
};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::{DataType, UInt64Type};
use datafusion::common::{Result, ScalarValue, internal_datafusion_err};
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};

use super::fold::{Fold, Row};

/// A fold whose type is forgotten.
pub trait Accumulators {
    fn plain(&self) -> Box<dyn Accumulator>;
    fn sliding(&self) -> Box<dyn Accumulator>;
    fn grouped(&self, result: DataType) -> Box<dyn GroupsAccumulator>;
}

impl<F: Fold> Accumulators for F {
    fn plain(&self) -> Box<dyn Accumulator> {
        Box::new(Single { fold: self.clone(), state: F::State::default() })
    }

    fn sliding(&self) -> Box<dyn Accumulator> {
        let (rows, older, newer) = Default::default();
        Box::new(Sliding { fold: self.clone(), rows, older, newer })
    }

    fn grouped(&self, result: DataType) -> Box<dyn GroupsAccumulator> {
        Box::new(Grouped { fold: self.clone(), states: Vec::new(), result })
    }
}

/// The last ticket given out, and the states by their tickets.
type Waiting = (u64, BTreeMap<u64, Box<dyn Any>>);

thread_local! {
    /// Over a UNION, DataFusion aggregates each part and passes the states on in a column. Nothing
    /// leaves the process, so that column holds tickets, and the states wait here as they are.
    static WAITING: RefCell<Waiting> = RefCell::default();
}

fn deposit<S: Any>(state: S) -> u64 {
    WAITING.with_borrow_mut(|(tickets, states)| {
        *tickets += 1;
        states.insert(*tickets, Box::new(state));
        *tickets
    })
}

fn redeem<S: Any>(tickets: &ArrayRef) -> impl Iterator<Item = Result<Box<S>>> {
    tickets.as_primitive::<UInt64Type>().values().iter().map(|ticket| {
        let state = WAITING.with_borrow_mut(|(_, states)| states.remove(ticket));
        let state = state.and_then(|state| state.downcast().ok());
        state.ok_or_else(|| internal_datafusion_err!("a partial aggregate was lost"))
    })
}

/// The rows that have no null and pass the filter; `None` if that is all of them.
fn counted<R: Row>(columns: &[ArrayRef], filter: Option<&BooleanArray>) -> Option<NullBuffer> {
    let passing = filter.map(|filter| NullBuffer::new(filter.values().clone()));
    let passing = NullBuffer::union(passing.as_ref(), filter.and_then(Array::nulls));
    columns[..R::COLUMNS].iter().fold(passing, |counted, column| {
        NullBuffer::union(counted.as_ref(), column.logical_nulls().as_ref())
    })
}

fn complete_rows<R: Row>(columns: &[ArrayRef]) -> Result<Cow<'_, [R]>> {
    let rows = R::read(columns)?;
    Ok(match counted::<R>(columns, None) {
        Some(counted) => counted.valid_indices().map(|index| rows[index].clone()).collect(),
        None => rows,
    })
}

#[derive(Debug)]
struct Single<F: Fold> {
    fold: F,
    state: F::State,
}

impl<F: Fold> Accumulator for Single<F> {
    fn update_batch(&mut self, columns: &[ArrayRef]) -> Result<()> {
        self.fold.add_all(&mut self.state, &complete_rows(columns)?);
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        self.fold.finish(&mut self.state)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![deposit(mem::take(&mut self.state)).into()])
    }

    fn merge_batch(&mut self, tickets: &[ArrayRef]) -> Result<()> {
        for later in redeem::<F::State>(&tickets[0]) {
            self.fold.merge(&mut self.state, later?.as_ref());
        }
        Ok(())
    }

    fn size(&self) -> usize {
        size_of::<Self>()
    }
}

/// A frame that rows enter and leave. Nothing is ever subtracted, so a huge value or a NaN that
/// has left the frame leaves no trace in it.
#[derive(Debug)]
struct Sliding<F: Fold> {
    fold: F,
    rows: VecDeque<F::Row>,
    /// For each of the older rows, the state of it and the older rows after it; the oldest last.
    older: Vec<F::State>,
    /// The state of the other rows.
    newer: F::State,
}

impl<F: Fold> Sliding<F> {
    fn age_all_rows(&mut self) {
        self.newer = F::State::default();
        for row in self.rows.iter().rev() {
            let mut state = F::State::default();
            self.fold.add(&mut state, row);
            self.older.last().inspect(|later| self.fold.merge(&mut state, later));
            self.older.push(state);
        }
    }
}

impl<F: Fold> Accumulator for Sliding<F> {
    fn update_batch(&mut self, columns: &[ArrayRef]) -> Result<()> {
        let rows = complete_rows(columns)?;
        if !F::GROWS {
            self.fold.add_all(&mut self.newer, &rows);
        }
        self.rows.extend(rows.iter().cloned());
        Ok(())
    }

    fn retract_batch(&mut self, columns: &[ArrayRef]) -> Result<()> {
        let skipped = counted::<F::Row>(columns, None).map_or(0, |counted| counted.null_count());
        for _ in skipped..columns[0].len() {
            if !F::GROWS && self.older.is_empty() {
                self.age_all_rows();
            }
            self.older.pop();
            self.rows.pop_front();
        }
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut state = self.older.last().cloned().unwrap_or_default();
        if F::GROWS {
            self.fold.add_all(&mut state, self.rows.make_contiguous());
        } else {
            self.fold.merge(&mut state, &self.newer);
        }
        self.fold.finish(&mut state)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Err(internal_datafusion_err!("a window is never computed in parts"))
    }

    fn merge_batch(&mut self, _tickets: &[ArrayRef]) -> Result<()> {
        Err(internal_datafusion_err!("a window is never computed in parts"))
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.rows.capacity() * size_of::<F::Row>()
    }
}

struct Grouped<F: Fold> {
    fold: F,
    states: Vec<F::State>,
    result: DataType,
}

impl<F: Fold> GroupsAccumulator for Grouped<F> {
    fn update_batch(
        &mut self,
        columns: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        self.states.resize_with(group_count, Default::default);
        let (fold, states, rows) = (&self.fold, self.states.as_mut_slice(), F::Row::read(columns)?);
        let mut add = |(group, row): (&usize, &F::Row)| fold.add(&mut states[*group], row);
        match counted::<F::Row>(columns, filter) {
            Some(counted) => counted.valid_indices().for_each(|at| add((&groups[at], &rows[at]))),
            None => {
                // Four a turn, as each turn of a loop pays for a check of fuel.
                let ((fours, rest), (of_fours, of_rest)) =
                    (groups.as_chunks::<4>(), rows.as_chunks::<4>());
                for ([a, b, c, d], [e, f, g, h]) in fours.iter().zip(of_fours) {
                    add((a, e));
                    add((b, f));
                    add((c, g));
                    add((d, h));
                }
                rest.iter().zip(of_rest).for_each(add);
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, emit: EmitTo) -> Result<ArrayRef> {
        let states = emit.take_needed(&mut self.states);
        if states.is_empty() {
            return Ok(new_empty_array(&self.result));
        }
        // Streamed into the array, since a `ScalarValue` for each of a million groups is large.
        let mut failure = None;
        let values = states.into_iter().map_while(|mut state| {
            self.fold.finish(&mut state).map_err(|error| failure = Some(error)).ok()
        });
        let values = ScalarValue::iter_to_array(Box::new(values) as Box<dyn Iterator<Item = _>>);
        failure.map_or(values, Err)
    }

    fn state(&mut self, emit: EmitTo) -> Result<Vec<ArrayRef>> {
        let tickets = emit.take_needed(&mut self.states).into_iter().map(deposit);
        Ok(vec![Arc::new(UInt64Array::from_iter_values(tickets))])
    }

    fn merge_batch(&mut self, tickets: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.states.resize_with(count, Default::default);
        for (later, &group) in redeem::<F::State>(&tickets[0]).zip(groups) {
            self.fold.merge(&mut self.states[group], later?.as_ref());
        }
        Ok(())
    }

    fn convert_to_state(
        &self,
        columns: &[ArrayRef],
        filter: Option<&BooleanArray>,
    ) -> Result<Vec<ArrayRef>> {
        let mut one_a_row = self.fold.grouped(self.result.clone());
        let groups: Vec<_> = (0..columns[0].len()).collect();
        one_a_row.update_batch(columns, &groups, filter, groups.len())?;
        one_a_row.state(EmitTo::All)
    }

    fn size(&self) -> usize {
        self.states.capacity() * size_of::<F::State>()
    }
}
