//! Finds the keys of joins among their conditions, an order for tables that are listed with
//! commas, and what says which side to hold.

use super::filters::{self, harmless_first};
use super::{Expr, Form, Join, Plan, Step};
use crate::data::{Schema, Value};
use crate::functions::EQUAL;
use crate::types::Type;

pub fn lower(mut plan: Plan, mut conditions: Vec<Expr>) -> Plan {
    let Step::Join(join) = &mut plan.step else { return plan };
    if join.keeps == [false; 2] {
        let mut tables = Vec::new();
        let mut all = flatten(plan, &mut tables);
        all.extend(conditions);
        return inner(tables, all);
    }
    let own = std::mem::take(&mut join.conditions).into_iter();
    let (mut own, keeps) = (Vec::from_iter(own.flat_map(Expr::conditions)), join.keeps);
    let sides = plan.inputs.into_iter().enumerate().map(|(side, input)| {
        let below = match (keeps[side], keeps[1 - side]) {
            (true, false) => take_within(&mut conditions, &input.columns),
            (false, true) => take_within(&mut own, &input.columns),
            _ => Vec::new(),
        };
        filters::lower(input, below)
    });
    let sides: Vec<_> = sides.collect();
    let keys = take_keys(&mut own, &sides[0].columns, &sides[1].columns);
    let join = Join { keeps, keys, conditions: harmless_first(own), ..Join::default() };
    Plan::of(Step::Join(join), sides).filter(harmless_first(conditions))
}

/// Collects the tables of a tree of inner joins, and returns its conditions.
fn flatten(mut plan: Plan, tables: &mut Vec<Plan>) -> Vec<Expr> {
    fn is_inner(plan: &Plan) -> bool {
        match &plan.step {
            Step::Join(join) => join.keeps == [false; 2],
            Step::Filter(_) => is_inner(&plan.inputs[0]),
            _ => false,
        }
    }
    let is_inner = is_inner(&plan);
    let own = match &mut plan.step {
        Step::Join(Join { conditions, .. }) | Step::Filter(conditions) if is_inner => conditions,
        _ => {
            tables.push(plan);
            return Vec::new();
        }
    };
    let own = std::mem::take(own).into_iter().flat_map(Expr::conditions);
    plan.inputs.into_iter().flat_map(|input| flatten(input, tables)).chain(own).collect()
}

fn inner(tables: Vec<Plan>, mut conditions: Vec<Expr>) -> Plan {
    let filtered = tables.into_iter().map(|table| {
        let own = take_within(&mut conditions, &table.columns);
        filters::lower(table, own)
    });
    let mut tables: Vec<_> = filtered.collect();
    let mut joined = tables.remove(0);
    while !tables.is_empty() {
        let is_tied = |table: &Plan| {
            conditions.iter().any(|one| key(one, &joined.columns, &table.columns).is_some())
        };
        let next = tables.remove(tables.iter().position(is_tied).unwrap_or(0));
        let keys = take_keys(&mut conditions, &joined.columns, &next.columns);
        joined = Plan::of(Step::Join(Join::default()), vec![joined, next]);
        let conditions = match tables.is_empty() {
            true => harmless_first(std::mem::take(&mut conditions)),
            false => take_within(&mut conditions, &joined.columns),
        };
        joined.step = Step::Join(Join { keys, conditions, ..Join::default() });
    }
    joined
}

fn take_within(conditions: &mut Vec<Expr>, columns: &Schema) -> Vec<Expr> {
    conditions.extract_if(.., |one| one.is_harmless() && one.is_within(columns)).collect()
}

/// A key is computed for every row of its side, so one that reads a value out of a text, which may
/// hold anything in rows without a partner, serves only where no other does.
fn take_keys(conditions: &mut Vec<Expr>, left: &Schema, right: &Schema) -> Vec<[Expr; 2]> {
    let is_key = |one: &Expr| key(one, left, right).is_some();
    let parses = |one: &Expr| {
        one.any(&mut |part| {
            matches!(&part.form, Form::Call(function) if function.can_fail)
                && part.args[0].kind == Type::Text
        })
    };
    let has_other = conditions.iter().any(|one| is_key(one) && !parses(one));
    let taken = conditions.extract_if(.., |one| is_key(one) && !(has_other && parses(one)));
    taken.filter_map(|one| key(&one, left, right)).collect()
}

fn key(condition: &Expr, left: &Schema, right: &Schema) -> Option<[Expr; 2]> {
    let (Form::Call(function), [a, b]) = (&condition.form, condition.args.as_slice()) else {
        return None;
    };
    let is_of =
        |expr: &Expr, side| expr.is_within(side) && !expr.columns().is_empty() && !expr.is_random();
    let pairs = [[a, b], [b, a]].into_iter().filter(|_| function.name == EQUAL);
    pairs
        .into_iter()
        .find(|[a, b]| is_of(a, left) && is_of(b, right))
        .map(|key| key.map(Expr::clone))
}

impl Plan {
    /// Whether its rows are in an order that the analyst asked for, which a join then keeps.
    pub fn is_sorted(&self) -> bool {
        match self.step {
            Step::Sort(..) => true,
            Step::Group(_) | Step::Window(_) => false,
            _ => self.inputs.iter().any(Self::is_sorted),
        }
    }

    pub fn guessed_rows(&self) -> u64 {
        let input = self.inputs.iter().map(Self::guessed_rows).max().unwrap_or(0);
        match &self.step {
            Step::Scan(table, _) => table.guessed_rows(),
            Step::Series(series) => {
                use Value::Integer;
                let [Some(Integer(start)), Some(Integer(end)), Some(Integer(step))] =
                    series.args.each_ref().map(Expr::value)
                else {
                    return input;
                };
                input.saturating_mul(start.abs_diff(end) / step.unsigned_abs().max(1))
            }
            Step::Group(group) if group.keys.is_empty() => 1,
            Step::Group(_) | Step::Distinct(_) => input / 8,
            Step::Filter(_) => input / 2,
            Step::Limit(limit) if limit.per.is_none() => input.min(limit.most.unwrap_or(u64::MAX)),
            _ => input,
        }
    }
}
