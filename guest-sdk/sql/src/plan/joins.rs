//! Finds the keys of joins among their conditions, an order for tables that are listed with
//! commas, and what says which side to hold.

use super::filters::{self, harmless_first};
use super::{Expr, Form, Join, Plan, Step};
use crate::data::{Schema, Value};
use crate::functions::Comparison;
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

/// Joins the two tables with the fewest rows between them, and again, until one is left.
fn inner(tables: Vec<Plan>, mut conditions: Vec<Expr>) -> Plan {
    let variety = Variety::of(&tables, &conditions);
    let filtered = tables.into_iter().map(|table| {
        let mut own = take_within(&mut conditions, &table.columns);
        own.extend(conditions.iter().filter_map(|one| one.implied_within(&table.columns)));
        filters::lower(table, own)
    });
    let mut tables: Vec<_> = filtered.collect();
    while tables.len() > 1 {
        let pairs = (0..tables.len()).flat_map(|right| (0..right).map(move |left| (left, right)));
        let sizes = pairs.filter_map(|(left, right)| {
            let [a, b] = [&tables[left], &tables[right]];
            let keys = conditions.iter().filter_map(|one| key(one, &a.columns, &b.columns));
            let rows = a.guessed_rows().saturating_mul(b.guessed_rows()) / variety.of_all(keys)?;
            Some((rows, left, right))
        });
        let (rows, left, right) = sizes.min().map_or((None, 0, 1), |it| (Some(it.0), it.1, it.2));
        let (right, left_side) = (tables.remove(right), tables.remove(left));
        let keys = take_keys(&mut conditions, &left_side.columns, &right.columns);
        let mut joined = Plan::of(Step::Join(Join::default()), vec![left_side, right]);
        let conditions = match tables.is_empty() {
            true => harmless_first(std::mem::take(&mut conditions)),
            false => take_within(&mut conditions, &joined.columns),
        };
        joined.step = Step::Join(Join { keys, conditions, rows, ..Join::default() });
        tables.insert(left, joined);
    }
    tables.remove(0)
}

/// How many different values each key may have: as many as the smallest table that it is tied to has rows.
struct Variety(Vec<(Expr, u64)>);

impl Variety {
    fn of(tables: &[Plan], conditions: &[Expr]) -> Self {
        let rows =
            |key: &Expr| Some(tables.iter().find(|it| key.is_within(&it.columns))?.guessed_rows());
        let pairs = conditions.iter().filter(|one| one.comparison() == Some(Comparison::Equal));
        let pairs = pairs.filter(|one| one.args.iter().all(|it| !it.columns().is_empty()));
        let pairs = Vec::from_iter(
            pairs.filter_map(|one| Some((one, rows(&one.args[0])?.min(rows(&one.args[1])?)))),
        );
        let mut known = Vec::from_iter(
            pairs.iter().flat_map(|(one, rows)| one.args.iter().map(|it| (it.clone(), *rows))),
        );
        for at in 0..known.len() {
            let least = known.iter().filter(|it| it.0 == known[at].0).map(|it| it.1).min();
            known[at].1 = least.unwrap_or_default();
        }
        Self(known)
    }

    /// `None` without a key.
    fn of_all(&self, keys: impl Iterator<Item = [Expr; 2]>) -> Option<u64> {
        let of_one =
            |key: [Expr; 2]| self.0.iter().filter(|it| key.contains(&it.0)).map(|it| it.1).min();
        let mut each = Vec::from_iter(keys.map(|key| of_one(key).unwrap_or(1).max(1)));
        each.sort_unstable();
        // Keys often go together, so a further one is given less weight.
        let most = each.pop()?;
        Some(each.into_iter().fold(most, |all, more| all.saturating_mul(more.min(4))))
    }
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
    condition.across([left, right]).filter(|it| it.0 == Comparison::Equal).map(|(_, key)| key)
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
            Step::Filter(conditions) => {
                let is_narrow = |one: &Expr| one.comparison() == Some(Comparison::Equal);
                conditions
                    .iter()
                    .take(3)
                    .fold(input, |rows, one| rows.div_ceil(if is_narrow(one) { 8 } else { 3 }))
            }
            Step::Join(Join { rows: Some(rows), .. }) if !self.varies() => *rows,
            Step::Limit(limit) if limit.per.is_none() => input.min(limit.most.unwrap_or(u64::MAX)),
            _ => input,
        }
    }
}
