//! `JOIN` of every kind.

use std::rc::Rc;

use sqlparser::ast::{JoinConstraint, JoinOperator, TableWithJoins};

use super::{Binder, Field, Relation, Scope};
use crate::failure::{Result, fail, no_such, unsupported};
use crate::functions::{Comparison, apply, cast, compare, not};
use crate::plan::{Answer, Correlated, Expr, Join, Lateral, Nearest, Plan, Step, Subquery};
use crate::syntax::dotted_key;
use crate::types::Type;

impl Binder<'_> {
    /// A table may use the columns of those before it, with `LATERAL` or without.
    pub fn joined(&mut self, tables: &TableWithJoins) -> Result<Relation> {
        use JoinOperator::*;
        tables.joins.iter().try_fold(self.table(&tables.relation)?, |left, join| {
            let right =
                self.within(Scope::of(&left.fields), |binder| binder.table(&join.relation))?;
            let (keeps, constraint) = match &join.join_operator {
                CrossJoin(JoinConstraint::None) => {
                    return self.join(left, right, [false; 2], &JoinConstraint::None);
                }
                Join(constraint) | Inner(constraint) | Semi(constraint) | Anti(constraint) => {
                    ([false; 2], constraint)
                }
                Left(constraint) | LeftOuter(constraint) => ([true, false], constraint),
                Right(constraint) | RightOuter(constraint) => ([false, true], constraint),
                FullOuter(constraint) => ([true; 2], constraint),
                _ => {
                    return unsupported(
                        "this kind of `join`",
                        "write JOIN, LEFT JOIN, SEMI JOIN, ANTI JOIN or JOIN LATERAL",
                    );
                }
            };
            match &join.join_operator {
                _ if matches!(constraint, JoinConstraint::None) => {
                    fail!("a `join` needs ON or USING; for all pairs of rows, write CROSS JOIN")
                }
                // That is how the parser is given ASOF.
                _ if join.global => self.asof(left, right, keeps, constraint),
                Semi(_) | Anti(_) => {
                    let (_, conditions) =
                        self.partners([&left, &right], keeps, constraint, Comparison::Equal)?;
                    let has_one = Subquery::expr(
                        join.to_string(),
                        right.plan.filter(conditions),
                        Answer::Exists,
                        &[],
                    )?;
                    let stays =
                        if matches!(join.join_operator, Semi(_)) { has_one } else { not(has_one) };
                    Ok(Relation { plan: left.plan.filter(vec![stays]), ..left })
                }
                _ => self.join(left, right, keeps, constraint),
            }
        })
    }

    /// The columns of a pair of rows, and what makes them one. `last` compares the last key of `USING`.
    fn partners(
        &mut self,
        sides: [&Relation; 2],
        keeps: [bool; 2],
        constraint: &JoinConstraint,
        last: Comparison,
    ) -> Result<(Vec<Field>, Vec<Expr>)> {
        let mut sides = sides.map(|side| side.fields.clone());
        let shared = match constraint {
            JoinConstraint::Using(names) => names.iter().map(dotted_key).collect(),
            JoinConstraint::Natural => shared_names(&sides[0], &sides[1])?,
            _ => Vec::new(),
        };
        let conditions = shared.iter().zip(1..).map(|(name, place)| {
            let [left, right] = merge_key(&mut sides, name, keeps)?;
            compare(if place == shared.len() { last } else { Comparison::Equal }, left, right)
        });
        let (mut conditions, fields) = (conditions.collect::<Result<Vec<_>>>()?, sides.concat());
        if let JoinConstraint::On(condition) = constraint {
            conditions.push(cast(self.plain(condition, &fields, "ON")?, &Type::Boolean)?);
        }
        Ok((fields, conditions))
    }

    fn asof(
        &mut self,
        mut left: Relation,
        mut right: Relation,
        keeps: [bool; 2],
        constraint: &JoinConstraint,
    ) -> Result<Relation> {
        let (fields, conditions) =
            self.partners([&left, &right], keeps, constraint, Comparison::AtLeast)?;
        let sides = [&left.plan.columns, &right.plan.columns];
        let pairs = conditions.into_iter().flat_map(Expr::conditions).map(|it| it.across(sides));
        let pairs = pairs.collect::<Option<Vec<_>>>().unwrap_or_default();
        let (keys, others): (Vec<_>, Vec<_>) =
            pairs.into_iter().partition(|it| it.0 == Comparison::Equal);
        let is_fixed =
            left.plan.outer_columns().is_empty() && right.plan.outer_columns().is_empty();
        let (Ok([(comparison, places)]), [keeps_all, false], true) =
            (<[_; 1]>::try_from(others), keeps, is_fixed)
        else {
            return unsupported(
                "this form of `asof` join",
                "write ASOF [LEFT] JOIN with one <, <=, > or >= between its sides and otherwise only =, and no column of an outer query",
            );
        };
        if comparison == Comparison::Unequal {
            return fail!("an `asof` join needs <, <=, > or >= between its sides");
        }
        let keys = keys.into_iter().map(|(_, key)| key).collect();
        let step = Step::Nearest(Nearest { keys, comparison, places, keeps_all });
        Ok(Relation { plan: Plan::of(step, vec![left.plan, right.plan]), fields })
    }

    pub fn join(
        &mut self,
        left: Relation,
        mut right: Relation,
        keeps: [bool; 2],
        constraint: &JoinConstraint,
    ) -> Result<Relation> {
        let (fields, mut conditions) =
            self.partners([&left, &right], keeps, constraint, Comparison::Equal)?;
        let is_lateral =
            right.plan.outer_columns().keys().any(|id| left.plan.columns.contains_key(id));
        let above = if keeps == [false; 2] { std::mem::take(&mut conditions) } else { Vec::new() };
        let plan = match (is_lateral, keeps) {
            (false, _) => Plan::of(
                Step::Join(Join { keeps, conditions, ..Join::default() }),
                vec![left.plan, right.plan],
            ),
            (true, [keeps_all, false]) => {
                let (query, args) = Correlated::new(right.plan.filter(conditions))?;
                left.plan.then(Step::Lateral(Lateral { query: Rc::new(query), args, keeps_all }))
            }
            (true, _) => {
                return fail!(
                    "the right side of a right or full `join` cannot use the left side's columns"
                );
            }
        };
        Ok(Relation { plan: plan.filter(above), fields })
    }
}

fn shared_names(left: &[Field], right: &[Field]) -> Result<Vec<String>> {
    let names = |fields: &[Field]| {
        Vec::from_iter(
            fields.iter().filter(|field| !field.is_hidden).map(|field| field.key.clone()),
        )
    };
    let (mut shared, theirs) = (names(left), names(right));
    shared.retain(|name| theirs.contains(name));
    if shared.is_empty() {
        return fail!("the sides of a `natural` join share no column; write CROSS JOIN, or ON");
    }
    Ok(shared)
}

/// Puts one column for both sides' keys where the left one stood, and gives those keys.
fn merge_key(sides: &mut [Vec<Field>; 2], name: &str, keeps: [bool; 2]) -> Result<[Expr; 2]> {
    let [left, right] = sides.each_mut().map(|fields| {
        let is_key = |field: &Field| field.key == name && !field.is_hidden;
        if Scope::of(fields).column(None, name)?.is_none() {
            return Err(no_such(
                "column",
                name,
                fields.iter().map(|field| field.key.clone()).collect(),
            ));
        }
        let place = fields.iter().position(is_key).unwrap_or(0);
        fields[place].is_hidden = true;
        Ok((place, fields[place].clone()))
    });
    let ((place, left), (_, right)) = (left?, right?);
    let merged = match keeps {
        [_, false] => left.expr.clone(),
        [false, true] => right.expr.clone(),
        [true, true] => apply("coalesce", [left.expr.clone(), right.expr.clone()])?,
    };
    sides[0].insert(place, Field::new(left.name, merged));
    Ok([left.expr, right.expr])
}
