//! `FROM`: tables, series and joins.

use std::rc::Rc;

use sqlparser::ast::{
    FunctionArg, FunctionArgExpr, JoinConstraint, JoinOperator, ObjectName, TableAlias,
    TableFactor, TableWithJoins,
};

use super::{Binder, Field, Relation, Scope};
use crate::catalog::Entry;
use crate::data::Id;
use crate::failure::{Result, fail, no_such, unsupported};
use crate::functions::{Comparison, apply, cast, compare, implicitly};
use crate::plan::{Correlated, Expr, Join, Lateral, Plan, Series, Step};
use crate::syntax::{PIVOT, SAMPLE, dotted_key, key};
use crate::types::Type;

impl Binder<'_> {
    pub fn from(&mut self, tables: &[TableWithJoins]) -> Result<Relation> {
        let Some((first, others)) = tables.split_first() else {
            return Ok(Relation { plan: Plan::one_row(), fields: Vec::new() });
        };
        others.iter().try_fold(self.joined(first)?, |left, right| {
            let right = self.within(Scope::of(&left.fields), |binder| binder.joined(right))?;
            self.join(left, right, [false; 2], &JoinConstraint::None)
        })
    }

    /// A table may use the columns of those before it, with `LATERAL` or without.
    fn joined(&mut self, tables: &TableWithJoins) -> Result<Relation> {
        use JoinOperator::*;
        tables.joins.iter().try_fold(self.table(&tables.relation)?, |left, join| {
            let (keeps, constraint) = match &join.join_operator {
                CrossJoin(JoinConstraint::None) => ([false; 2], &JoinConstraint::None),
                Join(JoinConstraint::None)
                | Inner(JoinConstraint::None)
                | Left(JoinConstraint::None) => {
                    return fail!(
                        "a `join` needs ON or USING; for all pairs of rows, write CROSS JOIN"
                    );
                }
                Join(constraint) | Inner(constraint) => ([false; 2], constraint),
                Left(constraint) | LeftOuter(constraint) => ([true, false], constraint),
                Right(constraint) | RightOuter(constraint) => ([false, true], constraint),
                FullOuter(constraint) => ([true; 2], constraint),
                Semi(_) | LeftSemi(_) | RightSemi(_) | Anti(_) | LeftAnti(_) | RightAnti(_) => {
                    return unsupported(
                        "SEMI and ANTI joins",
                        "write WHERE EXISTS (…), or NOT EXISTS",
                    );
                }
                _ => {
                    return unsupported(
                        "this kind of `join`",
                        "write JOIN, LEFT JOIN or JOIN LATERAL",
                    );
                }
            };
            let right =
                self.within(Scope::of(&left.fields), |binder| binder.table(&join.relation))?;
            self.join(left, right, keeps, constraint)
        })
    }

    fn join(
        &mut self,
        left: Relation,
        mut right: Relation,
        keeps: [bool; 2],
        constraint: &JoinConstraint,
    ) -> Result<Relation> {
        let shared = match constraint {
            JoinConstraint::Using(names) => names.iter().map(dotted_key).collect(),
            JoinConstraint::Natural => shared_names(&left.fields, &right.fields)?,
            _ => Vec::new(),
        };
        let mut sides = [left.fields, right.fields];
        let conditions = shared.iter().map(|name| merge_key(&mut sides, name, keeps));
        let mut conditions = conditions.collect::<Result<Vec<_>>>()?;
        let fields = sides.concat();
        if let JoinConstraint::On(condition) = constraint {
            conditions.push(cast(self.plain(condition, &fields, "ON")?, &Type::Boolean)?);
        }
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

    fn table(&mut self, table: &TableFactor) -> Result<Relation> {
        let (relation, name, alias) = match table {
            TableFactor::Table { sample: Some(_), .. }
            | TableFactor::Derived { sample: Some(_), .. } => {
                return unsupported(SAMPLE.0, SAMPLE.1);
            }
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version: None,
                with_ordinality: false,
                partitions,
                json_path: None,
                index_hints,
                ..
            } if with_hints.is_empty() && partitions.is_empty() && index_hints.is_empty() => {
                let relation = match args {
                    Some(args) => self.series(name, &args.args)?,
                    None => self.named(&dotted_key(name))?,
                };
                (relation, Some(dotted_key(name)), alias)
            }
            TableFactor::Function { name, args, with_ordinality: false, alias, .. } => {
                (self.series(name, args)?, Some(dotted_key(name)), alias)
            }
            TableFactor::Derived { subquery, alias, .. } => (self.query(subquery)?, None, alias),
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                return self.joined(table_with_joins);
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                (self.joined(table_with_joins)?, None, alias)
            }
            TableFactor::Pivot { .. } | TableFactor::Unpivot { .. } => {
                return unsupported(PIVOT.0, PIVOT.1);
            }
            _ => {
                return unsupported(
                    "this kind of table",
                    "name a table, a subquery, VALUES or range(…)",
                );
            }
        };
        match alias {
            Some(TableAlias { name, columns, .. }) => {
                let columns: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
                relation.renamed(Some(&key(name)), &columns)
            }
            None => relation.renamed(name.as_deref(), &[]),
        }
    }

    fn named(&mut self, name: &str) -> Result<Relation> {
        if let Some((_, relation)) = self.with.iter().rfind(|(known, _)| known == name) {
            return Ok(relation.clone().refreshed());
        }
        match self.catalog.get(name)? {
            Some(Entry::Table(named)) => {
                let (names, kinds): (Vec<_>, Vec<_>) = named.columns.into_iter().unzip();
                let (plan, exprs) = Plan::scan(named.table, kinds);
                Ok(Relation::new(plan, names, exprs))
            }
            Some(Entry::View(query, names)) => {
                Self { depth: self.depth, ..Self::new(self.catalog, self.params) }
                    .query(&query)?
                    .renamed(None, &names)
            }
            None => {
                Err(self.catalog.no_table(name, self.with.iter().map(|(name, _)| name.clone())))
            }
        }
    }

    fn series(&mut self, name: &ObjectName, written: &[FunctionArg]) -> Result<Relation> {
        let name = dotted_key(name);
        if name != "range" && name != "generate_series" {
            return fail!(
                "there is no table function `{name}`, only range and generate_series; a source is a \
                 table named by its alias"
            );
        }
        let args = written.iter().map(|arg| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) => self.plain(arg, &[], "FROM"),
            _ => fail!("`{name}` takes plain values"),
        });
        let mut args = args.collect::<Result<Vec<_>>>()?;
        let moments = args.iter().map(|arg| &arg.kind).filter(|kind| kind.is_moment());
        let kinds = match moments.max_by_key(|kind| **kind == Type::Instant) {
            Some(kind) => [kind.timestamp(), kind.timestamp(), Type::Interval],
            None => {
                let number = |number: i64| Expr::constant(Type::Integer, number);
                args.splice(..0, (args.len() == 1).then(|| number(0)));
                args.extend((args.len() == 2).then(|| number(1)));
                [Type::Integer, Type::Integer, Type::Integer]
            }
        };
        if args.len() != 3 || !args.iter().zip(&kinds).all(|(arg, kind)| implicitly(arg, kind)) {
            return fail!(
                "`{name}` takes integers ([start,] end[, step]), or two dates and an interval"
            );
        }
        let [start, end, step] = [0, 1, 2].map(|at| cast(args[at].clone(), &kinds[at]));
        let series =
            Series { id: Id::fresh(), args: [start?, end?, step?], has_end: name != "range" };
        let column = Expr::column(series.id, kinds[0].clone());
        Ok(Relation::new(Plan::one_row().then(Step::Series(series)), [name], vec![column]))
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

/// Puts one column for both sides' keys where the left one stood, and gives the condition.
fn merge_key(sides: &mut [Vec<Field>; 2], name: &str, keeps: [bool; 2]) -> Result<Expr> {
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
    compare(Comparison::Equal, left.expr, right.expr)
}
