//! Runs the statements of a variant, one after another.

use std::collections::BTreeSet;
use std::rc::Rc;

use sqlparser::ast::{
    CopyOption, CopySource, CopyTarget, CreateTable, CreateView, ObjectType, Query, Statement,
};

use crate::bind::{Binder, Relation};
use crate::catalog::{Catalog, Entry};
use crate::failure::{Result, blame_panics_on, fail};
use crate::results::{self, RESULT, Written};
use crate::syntax::{self, Params, dotted_key};
use crate::tables::{Named, Table};

const STATEMENTS: &str = "not supported: a statement is a query, CREATE TABLE name AS query, \
    CREATE VIEW name AS query, DROP, or COPY (query) TO 'name.csv'";

/// The host takes this file out of the outputs, and records figures only if it lists theirs.
const SUMMARIES: &str = "/out/.dda-summaries";

struct Script {
    catalog: Catalog,
    params: Params,
    files: BTreeSet<String>,
    /// The outputs that hold no row of a source, a line each.
    summaries: String,
}

pub fn run(source: &str) -> Result<()> {
    blame_panics_on(&[], source);
    let statements = syntax::parse(source)?;
    let Some(last) = statements.len().checked_sub(1) else {
        return fail!("there is no statement to run");
    };
    let mut script = Script {
        catalog: Catalog::new(),
        params: Params::read()?,
        files: BTreeSet::new(),
        summaries: String::new(),
    };
    for (index, (statement, tokens)) in statements.into_iter().enumerate() {
        blame_panics_on(&tokens, source);
        script.execute(statement, index == last).map_err(|failure| failure.within(&tokens))?;
    }
    Ok(std::fs::write(SUMMARIES, script.summaries)?)
}

impl Script {
    fn execute(&mut self, statement: Statement, is_last: bool) -> Result<()> {
        match statement {
            Statement::Query(query) => {
                let written = self.write(&query, is_last.then_some(RESULT))?;
                if is_last && written.rows == 1 {
                    // A row is written there too, so that every engine gives a run the same outputs.
                    self.summaries += if written.holds_rows { "" } else { "figures.json\n" };
                    return results::record_figures(&written);
                }
                results::print_preview(&written, is_last.then_some(RESULT));
                Ok(())
            }
            Statement::Copy { source, to: true, target, options, legacy_options, .. } => {
                let CopyTarget::File { filename } = target else { return fail!("{STATEMENTS}") };
                if !legacy_options.is_empty() || !options.iter().all(is_default) {
                    return fail!("COPY always writes CSV with commas and a header line");
                }
                let name = results::file_name(&filename)?;
                let written = self.write(&query_of(source)?, Some(name))?;
                println!("{name}: {}", results::count_of_rows(written.rows));
                Ok(())
            }
            Statement::CreateTable(table) => self.create_table(table),
            Statement::CreateView(view) => self.create_view(view),
            Statement::Drop {
                object_type: ObjectType::Table | ObjectType::View,
                if_exists,
                names,
                ..
            } => {
                names.iter().try_for_each(|name| self.catalog.remove(&dotted_key(name), if_exists))
            }
            _ => fail!("{STATEMENTS}"),
        }
    }

    fn bind(&self, query: &Query) -> Result<Relation> {
        Binder::new(&self.catalog, &self.params).query(query)
    }

    fn write(&mut self, query: &Query, file: Option<&str>) -> Result<Written> {
        if let Some(file) = file
            && !self.files.insert(file.into())
        {
            return fail!("an earlier statement wrote `{file}`; give each result its own name");
        }
        let written = results::write(self.bind(query)?, file)?;
        self.summaries.extend(file.filter(|_| !written.holds_rows).map(|file| format!("{file}\n")));
        Ok(written)
    }

    fn create_table(&mut self, table: CreateTable) -> Result<()> {
        let (Some(query), []) = (table.query, table.columns.as_slice()) else {
            return fail!("{STATEMENTS}");
        };
        let name = dotted_key(&table.name);
        if self.catalog.may_create(&name, table.or_replace, table.if_not_exists)? {
            let relation = self.bind(&query)?.renamed(None, &[])?.refreshed();
            let ids = relation.ids();
            let columns =
                relation.fields.into_iter().map(|field| (field.name, field.expr.kind)).collect();
            let grains = relation.plan.grains_of(&ids);
            let table = Rc::new(Table::Held(relation.plan.finished().rows(&ids)?, grains));
            self.catalog.insert(name, Entry::Table(Named { table, columns }));
        }
        Ok(())
    }

    fn create_view(&mut self, view: CreateView) -> Result<()> {
        let name = dotted_key(&view.name);
        if self.catalog.may_create(&name, view.or_replace, view.if_not_exists)? {
            let names: Vec<_> = view.columns.into_iter().map(|column| column.name).collect();
            self.bind(&view.query)?.renamed(None, &names)?;
            self.catalog.insert(name, Entry::View(view.query.into(), names));
        }
        Ok(())
    }
}

fn is_default(option: &CopyOption) -> bool {
    match option {
        CopyOption::Format(format) => format.value.eq_ignore_ascii_case("csv"),
        other => matches!(other, CopyOption::Header(true) | CopyOption::Delimiter(',')),
    }
}

fn query_of(source: CopySource) -> Result<Query> {
    match source {
        CopySource::Query(query) => Ok(*query),
        CopySource::Table { table_name, columns } => syntax::select(&columns, &table_name),
    }
}
