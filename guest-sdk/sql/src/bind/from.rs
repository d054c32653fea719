//! `FROM`: tables and series.

use sqlparser::ast::{
    FunctionArg, FunctionArgExpr, JoinConstraint, ObjectName, TableAlias, TableFactor,
    TableWithJoins,
};

use super::{Binder, Relation, Scope};
use crate::catalog::Entry;
use crate::data::Id;
use crate::failure::{Result, fail, unsupported};
use crate::functions::{cast, implicitly};
use crate::plan::{Expr, Plan, Series, Step};
use crate::syntax::{SAMPLE, UNPIVOT, dotted_key, key};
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

    pub fn table(&mut self, table: &TableFactor) -> Result<Relation> {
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
            TableFactor::Pivot {
                table,
                aggregate_functions,
                value_column,
                value_source,
                default_on_null: None,
                alias,
            } => (
                self.standard_pivot(table, aggregate_functions, value_column, value_source)?,
                None,
                alias,
            ),
            TableFactor::Unpivot { .. } => return unsupported(UNPIVOT.0, UNPIVOT.1),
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
