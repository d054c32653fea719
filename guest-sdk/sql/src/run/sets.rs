//! DISTINCT, INTERSECT, EXCEPT and recursion.

use super::evaluate::evaluate_all;
use super::keys::Groups;
use super::{Flow, Sink, in_batches};
use crate::data::Batch;
use crate::plan::{Expr, Match, Plan, Recursion};

pub fn distinct(plan: &Plan, keys: &[Expr], sink: Sink) -> Flow {
    let mut seen = Groups::default();
    plan.inputs[0].run(&mut |batch| {
        let new = seen.number(&evaluate_all(keys, &batch)?, batch.rows).new;
        sink(batch.keep(&new, &plan.columns))
    })
}

pub fn matching(plan: &Plan, matching: &Match, sink: Sink) -> Flow {
    let (mut groups, mut copies) = (Groups::default(), Vec::<u64>::new());
    plan.inputs[1].for_each(|batch| {
        let numbers = groups.number(&evaluate_all(&matching.keys, &batch)?, batch.rows);
        copies.resize(groups.count, 0);
        numbers.each.iter().for_each(|&group| copies[group as usize] += 1);
        Ok(())
    })?;
    plan.inputs[0].run(&mut |batch| {
        let found = groups.find(&evaluate_all(&matching.keys, &batch)?);
        let kept = (0..).zip(found).filter(|&(_, group)| {
            let left = copies.get_mut(group as usize).filter(|left| **left > 0);
            let is_shared = left.map(|left| *left -= u64::from(matching.counts_copies)).is_some();
            is_shared == matching.keeps_shared
        });
        sink(batch.keep(&Vec::from_iter(kept.map(|(row, _)| row)), &plan.columns))
    })
}

pub fn recursion(plan: &Plan, recursion: &Recursion, sink: Sink) -> Flow {
    let mut seen = Groups::default();
    let mut latest: Batch = plan.inputs[0].collect()?;
    loop {
        if recursion.is_distinct {
            let new = seen.number(&latest.in_order(&recursion.ids).columns, latest.rows).new;
            latest = latest.keep(&new, &plan.columns);
        }
        if latest.rows == 0 {
            return Ok(());
        }
        in_batches(&latest, &plan.columns, sink)?;
        recursion.latest.change_to(latest.in_order(&recursion.ids));
        latest = plan.inputs[1].collect()?;
    }
}
