//! The tables and functions that a query can name, and the session that plans it.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, IntervalMonthDayNano, SchemaRef, TimeUnit};
use datafusion::catalog::{TableFunctionArgs, TableProvider};
use datafusion::common::config::ConfigOptions;
use datafusion::common::{
    DFSchema, DataFusionError, Result, ScalarValue, TableReference, plan_datafusion_err, plan_err,
};
use datafusion::datasource::cte_worktable::CteWorkTable;
use datafusion::datasource::provider_as_source;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::functions_table::{generate_series, range};
use datafusion::functions_window::all_default_window_functions;
use datafusion::logical_expr::planner::{
    ContextProvider, ExprPlanner, RelationPlanner, TypePlanner,
};
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{
    AggregateUDF, Expr, HigherOrderUDF, LogicalPlan, ScalarUDF, TableSource, WindowUDF, lit,
};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::prelude::SessionConfig;
use datafusion::sql::planner::{NullOrdering, ParserOptions, SqlToRel};
use datafusion::sql::sqlparser::ast::{Query, Statement};

use crate::failure::{CLOCKS, no_clock, no_such};
use crate::tables::{self, Source};
use crate::{aggregates, analyzer, functions, operators, syntax};

pub struct Catalog {
    session: SessionState,
    planners: Vec<Arc<dyn ExprPlanner>>,
    join_planners: Vec<Arc<dyn RelationPlanner>>,
    /// What the sandbox holds. Each is opened when a query first names it.
    mounted: BTreeMap<String, Source>,
    created: BTreeMap<String, Arc<dyn TableProvider>>,
}

impl Catalog {
    pub fn new() -> Result<Self> {
        let mut config = SessionConfig::new()
            .with_target_partitions(1)
            .with_create_default_catalog_and_schema(false);
        // As in DuckDB, a LIMIT sees the order of the subquery below it.
        config.options_mut().sql_parser.enable_subquery_sort_elimination = false;
        // No scan of ours could use the bounds that a join would work out.
        config.options_mut().optimizer.enable_join_dynamic_filter_pushdown = false;
        // `/tmp` is memory too, so spilling would gain nothing.
        let no_disk = DiskManagerBuilder::default().with_mode(DiskManagerMode::Disabled);
        let runtime = RuntimeEnvBuilder::new().with_disk_manager_builder(no_disk).build_arc()?;
        let session = SessionStateBuilder::new()
            .with_config(config)
            .with_runtime_env(runtime)
            .with_analyzer_rules(analyzer::rules())
            .with_physical_optimizer_rules(operators::rules())
            .with_scalar_functions(functions::all())
            .with_aggregate_functions(aggregates::all())
            .with_window_functions(all_default_window_functions())
            .build();
        let planners = functions::planners();
        Ok(Self {
            session,
            planners,
            join_planners: vec![Arc::new(syntax::MergeKeys)],
            mounted: tables::mounted(),
            created: BTreeMap::new(),
        })
    }

    pub fn session(&self) -> &SessionState {
        &self.session
    }

    pub fn plan(&self, query: Query) -> Result<LogicalPlan> {
        let options = ParserOptions::new()
            .with_parse_float_as_decimal(true)
            .with_collect_spans(true)
            .with_default_null_ordering(NullOrdering::NullsLast);
        let plan = SqlToRel::new_with_options(self, options)
            .sql_statement_to_plan(Statement::Query(query.into()));
        plan.map_err(|error| self.explain_unknown_function(error))
    }

    /// Finds the type errors of a plan that is not run yet, and the final types of its columns.
    pub fn settle_types(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        self.session.analyzer().execute_and_check(plan, self.options(), |_, _| {})
    }

    /// Whether `name` is to be created now; an error if it is taken.
    pub fn may_create(&self, name: &str, replace: bool, if_not_exists: bool) -> Result<bool> {
        if self.mounted.contains_key(name) {
            return plan_err!("the name `{name}` belongs to locked data; choose another");
        }
        match self.created.contains_key(name) {
            true if if_not_exists => Ok(false),
            true if !replace => plan_err!("there is a `{name}` already; use CREATE OR REPLACE"),
            _ => Ok(true),
        }
    }

    pub fn insert(&mut self, name: String, table: Arc<dyn TableProvider>) {
        self.created.insert(name, table);
    }

    pub fn remove(&mut self, name: &str, if_exists: bool) -> Result<()> {
        if self.mounted.contains_key(name) {
            return plan_err!("the table `{name}` is locked data, and cannot be dropped");
        }
        if self.created.remove(name).is_none() && !if_exists {
            return Err(self.no_table(name));
        }
        Ok(())
    }

    fn no_table(&self, name: &str) -> DataFusionError {
        let names = self.mounted.keys().chain(self.created.keys()).cloned().collect();
        DataFusionError::Plan(no_such("table", name, names))
    }

    fn explain_unknown_function(&self, error: DataFusionError) -> DataFusionError {
        let first = error.iter().next().unwrap_or(&error);
        let DataFusionError::Plan(message) = first.find_root() else { return error };
        let Some(rest) = message.strip_prefix("Invalid function '") else { return error };
        let name = rest.split('\'').next().unwrap_or(rest);
        let mut names = [self.udf_names(), self.udaf_names(), self.udwf_names()].concat();
        names.extend(syntax::SYNONYMS.iter().map(|(synonym, _)| synonym.to_string()));
        names.retain(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        DataFusionError::Plan(match name {
            _ if self.get_window_meta(name).is_some() => format!("`{name}` needs OVER (…)"),
            _ if names.iter().any(|known| known == name) => format!("`{name}` takes no OVER (…)"),
            _ if CLOCKS.contains(&name) => no_clock(name),
            _ if name.starts_with("approx_") => format!(
                "there is no `{name}`; use the exact quantile_cont(x, p) or count(DISTINCT x)"
            ),
            _ => no_such("function", name, names),
        })
    }
}

/// A constant argument, in the type that DataFusion's series want.
fn series_argument(argument: Expr) -> Result<Expr> {
    let simplifier = ExprSimplifier::new(SimplifyContext::builder().build());
    let constant = simplifier.simplify(simplifier.coerce(argument, &DFSchema::empty())?)?;
    let Expr::Literal(value, _) = &constant else { return Ok(constant) };
    Ok(lit(match value {
        ScalarValue::DurationMicrosecond(Some(micros)) => {
            ScalarValue::IntervalMonthDayNano(Some(IntervalMonthDayNano::new(0, 0, micros * 1000)))
        }
        _ if crate::types::is_moment(&value.data_type()) => {
            value.cast_to(&DataType::Timestamp(TimeUnit::Nanosecond, None))?
        }
        _ if value.data_type().is_integer() => value.cast_to(&DataType::Int64)?,
        _ => value.clone(),
    }))
}

impl ContextProvider for Catalog {
    fn get_table_source(&self, name: TableReference) -> Result<Arc<dyn TableSource>> {
        let name = name.to_vec().join(".");
        let table = match self.created.get(&name) {
            Some(table) => table.clone(),
            None => self.mounted.get(&name).ok_or_else(|| self.no_table(&name))?.open()?,
        };
        Ok(provider_as_source(table))
    }

    fn get_table_function_source(
        &self,
        name: &str,
        arguments: Vec<Expr>,
    ) -> Result<Arc<dyn TableSource>> {
        let function = [generate_series(), range()].into_iter().find(|f| f.name() == name);
        let function = function.ok_or_else(|| {
            plan_datafusion_err!(
                "there is no table function `{name}`, only range and generate_series; a source \
                 is a table named by its alias"
            )
        })?;
        let arguments = arguments.into_iter().map(series_argument).collect::<Result<Vec<_>>>()?;
        let arguments = TableFunctionArgs::new(&arguments, &self.session);
        function.create_table_provider_with_args(arguments).map(provider_as_source)
    }

    fn create_cte_work_table(&self, name: &str, schema: SchemaRef) -> Result<Arc<dyn TableSource>> {
        Ok(provider_as_source(Arc::new(CteWorkTable::new(name, schema))))
    }

    fn get_expr_planners(&self) -> &[Arc<dyn ExprPlanner>] {
        &self.planners
    }

    fn get_relation_planners(&self) -> &[Arc<dyn RelationPlanner>] {
        &self.join_planners
    }

    fn get_type_planner(&self) -> Option<Arc<dyn TypePlanner>> {
        Some(Arc::new(functions::Planner))
    }

    fn get_function_meta(&self, name: &str) -> Option<Arc<ScalarUDF>> {
        self.session.scalar_functions().get(name).cloned()
    }

    fn get_higher_order_meta(&self, _name: &str) -> Option<Arc<HigherOrderUDF>> {
        None
    }

    fn get_aggregate_meta(&self, name: &str) -> Option<Arc<AggregateUDF>> {
        self.session.aggregate_functions().get(name).cloned()
    }

    fn get_window_meta(&self, name: &str) -> Option<Arc<WindowUDF>> {
        self.session.window_functions().get(name).cloned()
    }

    fn get_variable_type(&self, _names: &[String]) -> Option<DataType> {
        None
    }

    fn options(&self) -> &ConfigOptions {
        self.session.config_options()
    }

    fn udf_names(&self) -> Vec<String> {
        self.session.scalar_functions().keys().cloned().collect()
    }

    fn higher_order_function_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn udaf_names(&self) -> Vec<String> {
        self.session.aggregate_functions().keys().cloned().collect()
    }

    fn udwf_names(&self) -> Vec<String> {
        self.session.window_functions().keys().cloned().collect()
    }
}
