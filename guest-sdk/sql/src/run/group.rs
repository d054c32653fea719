//! GROUP BY. The groups of one pass come out in the order in which they first occur.

use super::evaluate::evaluate_all;
use super::keys::Groups;
use super::passes::{BYTES_A_PASS, Part};
use super::{Flow, Sink, in_batches, sort};
use crate::aggregates::States;
use crate::data::{Batch, Column, Value, bytes_of, positions};
use crate::failure::Result;
use crate::plan::{AggregateCall, Group, Plan};
use crate::types::Type;

/// One aggregate at work on any number of groups.
pub struct Gathering<'a> {
    call: &'a AggregateCall,
    states: Box<dyn States>,
    seen: Groups,
    /// With `ORDER BY`, the rows wait here: their groups, their arguments, and their sort keys.
    waiting: Vec<Column>,
}

/// The arguments and then the sort keys of a call, for the rows that its filter lets through. A row
/// that it leaves out must not make an argument fail.
pub fn inputs(call: &AggregateCall, batch: &Batch) -> Result<(Option<Vec<u32>>, Vec<Column>)> {
    let exprs = call.args.iter().chain(call.order.iter().map(|key| &key.expr));
    let Some(filter) = &call.filter else { return Ok((None, evaluate_all(exprs, batch)?)) };
    let rows = positions(&filter.evaluate(batch)?.is(true));
    let columns = exprs.map(|expr| expr.evaluate_on(batch, &rows)).collect::<Result<_>>()?;
    Ok((Some(rows), columns))
}

pub fn take_all(columns: &[Column], rows: &[u32]) -> Vec<Column> {
    columns.iter().map(|column| column.take(rows)).collect()
}

fn pick(numbers: &[u32], rows: &[u32]) -> Vec<u32> {
    rows.iter().map(|&row| numbers[row as usize]).collect()
}

impl<'a> Gathering<'a> {
    pub fn new(call: &'a AggregateCall) -> Self {
        let exprs = call.args.iter().chain(call.order.iter().map(|key| &key.expr));
        let kinds = [&Type::Integer].into_iter().chain(exprs.map(|expr| &expr.kind));
        let waiting = kinds.map(Column::empty).collect();
        Self { call, states: call.aggregate.start(), seen: Groups::default(), waiting }
    }

    /// `groups` has a number below `count` for each row of `inputs`.
    pub fn add(&mut self, groups: &[u32], count: usize, inputs: &[Column]) {
        if self.call.order.is_empty() {
            return self.add_in_order(groups, count, inputs);
        }
        self.waiting[0].extend(&Column::of_numbers(groups));
        self.waiting[1..].iter_mut().zip(inputs).for_each(|(waiting, more)| waiting.extend(more));
    }

    fn add_in_order(&mut self, groups: &[u32], count: usize, args: &[Column]) {
        if !self.call.is_distinct {
            return self.states.add(groups, count, args);
        }
        let keys = [args, &[Column::of_numbers(groups)]].concat();
        let new = self.seen.number(&keys, groups.len()).new;
        self.states.add(&pick(groups, &new), count, &take_all(args, &new));
    }

    pub fn finish(mut self, count: usize) -> Result<Column> {
        if !self.call.order.is_empty() {
            let waiting = std::mem::take(&mut self.waiting);
            let (args, keys) = waiting[1..].split_at(self.call.args.len());
            let order = sort::order(&sort::words(keys, &self.call.order), waiting[0].len());
            self.add_in_order(&waiting[0].take(&order).numbers(), count, &take_all(args, &order));
        }
        self.states.finish(count, &self.call.kind)
    }
}

/// One grouping set.
struct Set<'a> {
    places: &'a [usize],
    groups: Groups,
    /// The value of each of its keys in each group.
    firsts: Vec<Column>,
    gatherings: Vec<Gathering<'a>>,
}

impl<'a> Set<'a> {
    fn new(group: &'a Group, places: &'a [usize]) -> Self {
        let firsts = places.iter().map(|&place| Column::empty(&group.keys[place].1.kind)).collect();
        let gatherings = group.calls.iter().map(|(_, call)| Gathering::new(call)).collect();
        let mut set = Self { places, groups: Groups::default(), firsts, gatherings };
        // A total is due even where there are no rows to add up.
        match (&group.outer, places) {
            (None, []) => _ = set.number(&[], 1),
            (Some(outer), [_]) => {
                let outer = outer.latest();
                set.number(&outer.columns[..1], outer.count);
            }
            _ => {}
        }
        set
    }

    fn bytes(&self) -> usize {
        let gathered = self
            .gatherings
            .iter()
            .map(|it| it.states.bytes() + it.seen.bytes() + bytes_of(&it.waiting));
        self.groups.bytes() + bytes_of(&self.firsts) + gathered.sum::<usize>()
    }

    fn number(&mut self, keys: &[Column], rows: usize) -> Vec<u32> {
        let numbers = self.groups.number(keys, rows);
        self.firsts.iter_mut().zip(keys).for_each(|(all, key)| all.extend(&key.take(&numbers.new)));
        numbers.each
    }
}

pub fn run(plan: &Plan, group: &Group, sink: Sink) -> Flow {
    let (input, mut parts) = (&plan.inputs[0], vec![Part::ALL]);
    while let Some(part) = parts.pop() {
        let mut sets: Vec<_> = group.sets.iter().map(|places| Set::new(group, places)).collect();
        let (mut seen, mut is_full) = (0, false);
        input.until(|mut batch| {
            seen += batch.rows as u64;
            let mut keys = evaluate_all(group.keys.iter().map(|(_, key)| key), &batch)?;
            if part != Part::ALL {
                let rows = part.rows(&keys);
                (keys, batch) = (take_all(&keys, &rows), batch.keep(&rows, &input.columns));
            }
            add(group, &mut sets, &keys, &batch)?;
            is_full = matches!(&sets[..], [set] if set.groups.count > 1 && set.bytes() > BYTES_A_PASS)
                && part.can_split()
                && group.outer.is_none()
                && plan.can_be_read_again();
            Ok(is_full)
        })?;
        match is_full {
            true => parts.extend(part.split(input.guessed_rows().div_ceil(seen))),
            false => hand_on(plan, group, sets, sink)?,
        }
    }
    Ok(())
}

fn add(group: &Group, sets: &mut [Set], keys: &[Column], batch: &Batch) -> Result<()> {
    let numbered = sets.iter_mut().map(|set| {
        set.number(&Vec::from_iter(set.places.iter().map(|&at| keys[at].clone())), batch.rows)
    });
    let numbered: Vec<_> = numbered.collect();
    for (index, (_, call)) in group.calls.iter().enumerate() {
        let (rows, columns) = inputs(call, batch)?;
        for (set, groups) in sets.iter_mut().zip(&numbered) {
            let kept = rows.as_ref().map(|rows| pick(groups, rows));
            set.gatherings[index].add(kept.as_ref().unwrap_or(groups), set.groups.count, &columns);
        }
    }
    Ok(())
}

fn hand_on(plan: &Plan, group: &Group, sets: Vec<Set>, sink: Sink) -> Flow {
    for (place, set) in (0..).zip(sets) {
        let rows = set.groups.count;
        drop(set.groups);
        let same = |kind, value| Column::of(kind, [value]).repeat(rows);
        let mut all = Batch { rows, ..Batch::default() };
        all.columns.insert(group.set, same(&Type::Integer, Value::Integer(place)));
        all.columns.extend(set.places.iter().map(|&at| group.keys[at].0).zip(set.firsts));
        for (id, key) in &group.keys {
            all.columns.entry(*id).or_insert_with(|| same(&key.kind, Value::Null));
        }
        for ((id, _), gathering) in group.calls.iter().zip(set.gatherings) {
            all.columns.insert(*id, gathering.finish(rows)?);
        }
        in_batches(&all, &plan.columns, sink)?;
    }
    Ok(())
}
