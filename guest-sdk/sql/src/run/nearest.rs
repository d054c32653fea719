//! `ASOF JOIN`. The right side is held and sorted, and each row of the left searches it by halves.

use super::evaluate::evaluate_all;
use super::keys::Groups;
use super::{Flow, Sink, sort};
use crate::data::{Batch, Column, NO_ROW, positions};
use crate::failure::Result;
use crate::functions::{Comparison, compare_columns};
use crate::plan::{Direction, Nearest, Plan};

/// The keys of one side, its places, and the rows in which none of those is null.
fn keys_of(join: &Nearest, side: usize, batch: &Batch) -> Result<(Vec<Column>, Column, Vec<bool>)> {
    let keys = evaluate_all(join.keys.iter().map(|key| &key[side]), batch)?;
    let (places, mut is_known) = (join.places[side].evaluate(batch)?, vec![true; batch.rows]);
    keys.iter().chain([&places]).flat_map(Column::null_rows).for_each(|row| is_known[row] = false);
    Ok((keys, places, is_known))
}

pub fn run(plan: &Plan, join: &Nearest, sink: Sink) -> Flow {
    let held = plan.inputs[1].collect()?;
    let (keys, places, is_known) = keys_of(join, 1, &held)?;
    let mut groups = Groups::default();
    let numbers = groups.number(&keys, held.rows).each;
    // In each group the possible partners then come first, and the nearest is the last of them.
    let descending = matches!(join.comparison, Comparison::Below | Comparison::AtMost);
    let mut words = vec![Vec::from_iter(numbers.iter().map(|&number| number.into()))];
    words.extend(sort::rising(&places, Direction { descending, nulls_first: false }));
    let mut order = sort::order(&words, held.rows);
    order.retain(|&row| is_known[row as usize]);
    let (places, mut ranges) = (places.take(&order), vec![0..0; groups.count]);
    for (at, &row) in (0..).zip(&order) {
        let range = &mut ranges[numbers[row as usize] as usize];
        *range = if range.end == 0 { at } else { range.start }..at + 1_u32;
    }

    plan.inputs[0].run(&mut |batch| {
        let (keys, sought, is_known) = keys_of(join, 0, &batch)?;
        let numbers = if keys.is_empty() { vec![0; batch.rows] } else { groups.find(&keys) };
        let open = numbers.iter().zip(is_known).map(|(&number, is_known)| {
            ranges.get(number as usize).filter(|_| is_known).cloned().unwrap_or_default()
        });
        let (mut open, mut partners) = (Vec::from_iter(open), vec![NO_ROW; batch.rows]);
        while open.iter().any(|range| !range.is_empty()) {
            let middles =
                open.iter().map(|it| if it.is_empty() { 0 } else { it.start.midpoint(it.end) });
            let middles = Vec::from_iter(middles);
            let holds = compare_columns(join.comparison, &sought, &places.take(&middles)).is(true);
            for (row, range) in open.iter_mut().enumerate().filter(|it| it.1.start < it.1.end) {
                match holds[row] {
                    true => {
                        (partners[row], range.start) =
                            (order[middles[row] as usize], middles[row] + 1)
                    }
                    false => range.end = middles[row],
                }
            }
        }
        let rows =
            positions(&Vec::from_iter(partners.iter().map(|&it| join.keeps_all || it != NO_ROW)));
        let partners = Vec::from_iter(rows.iter().map(|&row| partners[row as usize]));
        let mut joined = batch.keep(&rows, &plan.columns);
        joined.columns.extend(held.take(&partners, &plan.columns).columns);
        sink(joined)
    })
}
