//! Moves conditions towards the tables. Only harmless ones move: a cast that could fail stays behind
//! every filter and join that was written below it, and behind the harmless conditions beside it.

use super::{Expr, Plan, Step, joins};

/// A condition that would grow past this by taking in the expressions below it stays where it is.
const MAX_SIZE: usize = 200;

/// The rows of `plan` for which all `conditions` hold.
pub fn lower(mut plan: Plan, conditions: Vec<Expr>) -> Plan {
    let columns = plan.columns.clone();
    let mut lowered = match &mut plan.step {
        Step::Filter(own) => {
            let own = std::mem::take(own).into_iter().flat_map(Expr::conditions);
            lower(plan.inputs.remove(0), own.chain(conditions).collect())
        }
        Step::Join(_) => joins::lower(plan, conditions),
        _ => {
            let (mut below, mut above) = (Vec::new(), Vec::new());
            for condition in conditions {
                match passed_through(&plan, &condition) {
                    Some(passed) => below.push(passed),
                    None => above.push(condition),
                }
            }
            plan.inputs = plan.inputs.into_iter().map(|one| lower(one, below.clone())).collect();
            plan.filter(harmless_first(above))
        }
    };
    lowered.columns = columns;
    lowered
}

pub fn harmless_first(mut conditions: Vec<Expr>) -> Vec<Expr> {
    conditions.sort_by_key(|condition| !condition.is_harmless());
    conditions
}

/// The condition in terms of the step's input, if it means the same there.
fn passed_through(plan: &Plan, condition: &Expr) -> Option<Expr> {
    let mut passed = condition.clone();
    match &plan.step {
        Step::Compute(exprs) => passed.replace(&|part| {
            let id = part.id()?;
            Some(exprs.iter().find(|(computed, _)| *computed == id)?.1.clone())
        }),
        Step::Sort(..) | Step::Union | Step::Lateral(_) | Step::Series(_) => {}
        _ => return None,
    }
    let fits = passed.size() <= MAX_SIZE.max(condition.size());
    (fits && passed.is_harmless() && passed.is_within(&plan.inputs[0].columns)).then_some(passed)
}
