//! Runs the statements of a variant, one after another.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::common::{Result, not_impl_err, plan_err};
use datafusion::datasource::{MemTable, ViewTable};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use datafusion::physical_plan::execute_stream;
use datafusion::sql::sqlparser::ast::{
    CopyOption, CopySource, CopyTarget, CreateTable, CreateView, ObjectName, ObjectType, Query,
    Statement,
};
use datafusion::sql::sqlparser::tokenizer::Location;
use futures::TryStreamExt;

use crate::catalog::Catalog;
use crate::failure::{Failure, blame_panics_on};
use crate::results::{self, RESULT, Written};
use crate::syntax::{self, Params, Spellings};

const STATEMENTS: &str = "a statement is a query, CREATE TABLE name AS query, \
    CREATE VIEW name AS query, DROP, or COPY (query) TO 'name.csv'";

struct Script {
    catalog: Catalog,
    params: Params,
    /// The aliases in the tables and views that were created so far.
    spellings: Spellings,
    files: BTreeSet<String>,
}

pub fn run(source: &str) -> Result<(), Failure> {
    let at_start = |message: String| Failure::new(Location::new(1, 1), message);
    blame_panics_on(&[], source);
    let statements = syntax::parse(source)?;
    let Some(last) = statements.len().checked_sub(1) else {
        return Err(at_start("there is no statement to run".into()));
    };
    let mut script = Script::new().map_err(|error| Failure::within(&[], &error))?;
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    let runtime = runtime.map_err(|error| at_start(error.to_string()))?;
    for (index, (statement, tokens)) in statements.into_iter().enumerate() {
        blame_panics_on(&tokens, source);
        let done = runtime.block_on(script.execute(statement, index == last));
        done.map_err(|error| Failure::within(&tokens, &error))?;
    }
    Ok(())
}

impl Script {
    fn new() -> Result<Self> {
        let (catalog, params) = (Catalog::new()?, Params::read()?);
        Ok(Self { catalog, params, spellings: Spellings::default(), files: BTreeSet::new() })
    }

    async fn execute(&mut self, statement: Statement, is_last: bool) -> Result<()> {
        match statement {
            Statement::Query(query) => {
                let written = self.write(*query, is_last.then_some(RESULT)).await?;
                if is_last && written.rows == 1 {
                    return results::record_figures(&written);
                }
                results::print_preview(&written, is_last.then_some(RESULT));
                Ok(())
            }
            Statement::Copy { source, to: true, target, options, legacy_options, .. } => {
                let CopyTarget::File { filename } = target else {
                    return not_impl_err!("{STATEMENTS}");
                };
                if !legacy_options.is_empty() || !options.iter().all(is_default) {
                    return plan_err!("COPY always writes CSV with commas and a header line");
                }
                let name = results::file_name(&filename)?;
                let written = self.write(query_of(source)?, Some(name)).await?;
                println!("{name}: {}", results::count_of_rows(written.rows));
                Ok(())
            }
            Statement::CreateTable(table) => self.create_table(table).await,
            Statement::CreateView(view) => self.create_view(view),
            Statement::Drop {
                object_type: ObjectType::Table | ObjectType::View,
                if_exists,
                names,
                ..
            } => names.iter().try_for_each(|name| self.catalog.remove(&key(name), if_exists)),
            _ => not_impl_err!("{STATEMENTS}"),
        }
    }

    fn plan(&self, mut query: Query) -> Result<(LogicalPlan, Spellings)> {
        let mut spellings = self.spellings.clone();
        syntax::rewrite(&mut query, &self.params, &mut spellings)?;
        Ok((self.catalog.plan(query)?, spellings))
    }

    async fn stream(&self, plan: &LogicalPlan) -> Result<SendableRecordBatchStream> {
        let session = self.catalog.session();
        execute_stream(session.create_physical_plan(plan).await?, session.task_ctx())
    }

    async fn write(&mut self, query: Query, file: Option<&str>) -> Result<Written> {
        if let Some(file) = file
            && !self.files.insert(file.into())
        {
            return plan_err!("an earlier statement wrote `{file}`; give each result its own name");
        }
        let (plan, spellings) = self.plan(query)?;
        let names = plan.schema().fields().iter().map(|field| spellings.of(field.name()));
        results::write(self.stream(&plan).await?, names.collect(), file).await
    }

    async fn create_table(&mut self, table: CreateTable) -> Result<()> {
        let (Some(query), []) = (table.query, table.columns.as_slice()) else {
            return not_impl_err!("{STATEMENTS}");
        };
        let name = key(&table.name);
        if self.catalog.may_create(&name, table.or_replace, table.if_not_exists)? {
            let plan;
            (plan, self.spellings) = self.plan(*query)?;
            let stream = self.stream(&distinctly_named(plan, Vec::new())?).await?;
            let table = MemTable::try_new(stream.schema(), vec![stream.try_collect().await?])?;
            self.catalog.insert(name, Arc::new(table));
        }
        Ok(())
    }

    fn create_view(&mut self, view: CreateView) -> Result<()> {
        let name = key(&view.name);
        if self.catalog.may_create(&name, view.or_replace, view.if_not_exists)? {
            let plan;
            (plan, self.spellings) = self.plan(*view.query)?;
            let names = view.columns.iter().map(|column| self.spellings.note(&column.name.value));
            let plan = self.catalog.settle_types(distinctly_named(plan, names.collect())?)?;
            self.catalog.insert(name, Arc::new(ViewTable::new(plan, None)));
        }
        Ok(())
    }
}

fn key(name: &ObjectName) -> String {
    let parts = name.0.iter().filter_map(|part| part.as_ident());
    parts.map(|part| part.value.to_lowercase()).collect::<Vec<_>>().join(".")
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

/// Gives the first columns `names`, and a number to any name that a join brought twice.
fn distinctly_named(plan: LogicalPlan, mut names: Vec<String>) -> Result<LogicalPlan> {
    let columns = plan.schema().columns();
    if names.len() > columns.len() {
        return plan_err!("the view names {} columns, but has {}", names.len(), columns.len());
    }
    names.extend(columns.iter().skip(names.len()).map(|column| column.name.clone()));
    let renamed = columns.into_iter().zip(syntax::distinct(names));
    let renamed: Vec<_> = renamed.map(|(column, name)| Expr::Column(column).alias(name)).collect();
    LogicalPlanBuilder::from(plan).project(renamed)?.build()
}
