//! A table of the snapshot. A scan holds one chunk of each column that the query uses.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result, Statistics};
use datafusion::datasource::source::{DataSource, DataSourceExec};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_expr::projection::ProjectionExprs;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayFormatType, ExecutionPlan, Partitioning};
use dda_guest::storage::{Column, ColumnFile, Layout};

use super::decode::{arrow_type, decode};

#[derive(Debug)]
pub struct Table {
    layout: Arc<Layout>,
    schema: SchemaRef,
}

impl Table {
    pub fn new(layout: Layout) -> Self {
        let field = |column: &Column| Field::new(&column.name, arrow_type(column.kind), true);
        let schema = Arc::new(Schema::new(layout.columns.iter().map(field).collect::<Vec<_>>()));
        Self { layout: Arc::new(layout), schema }
    }
}

#[async_trait]
impl TableProvider for Table {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        _session: &dyn Session,
        projection: Option<&[usize]>,
        _filters: &[Expr],
        _limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let all = || (0..self.layout.columns.len()).collect();
        let columns = projection.map_or_else(all, <[usize]>::to_vec);
        let schema = Arc::new(self.schema.project(&columns)?);
        Ok(DataSourceExec::from_data_source(Scan { layout: self.layout.clone(), columns, schema }))
    }
}

#[derive(Debug)]
struct Scan {
    layout: Arc<Layout>,
    columns: Vec<usize>,
    schema: SchemaRef,
}

impl DataSource for Scan {
    fn open(&self, _partition: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let columns = self.columns.iter().map(|&index| &self.layout.columns[index]);
        let mut files: Vec<_> = columns.map(Column::open).collect();
        let (schema, groups) = (self.schema.clone(), self.layout.groups.clone());
        // Lazy, so a LIMIT reads no further than it must.
        let batches = groups.into_iter().enumerate();
        let batches = batches.map(move |(group, rows)| batch(&mut files, &schema, group, rows));
        let stream = futures::stream::iter(batches);
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), stream)))
    }

    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.layout.alias)
    }

    fn output_partitioning(&self) -> Partitioning {
        Partitioning::UnknownPartitioning(1)
    }

    fn eq_properties(&self) -> EquivalenceProperties {
        EquivalenceProperties::new(self.schema.clone())
    }

    /// The count answers `count(*)`, and lets a join hold its smaller side.
    fn partition_statistics(&self, _partition: Option<usize>) -> Result<Arc<Statistics>> {
        let rows = usize::try_from(self.layout.rows);
        let rows = rows.map_or(Precision::Inexact(usize::MAX), Precision::Exact);
        Ok(Arc::new(Statistics::new_unknown(&self.schema).with_num_rows(rows)))
    }

    fn with_fetch(&self, _limit: Option<usize>) -> Option<Arc<dyn DataSource>> {
        None
    }

    fn fetch(&self) -> Option<usize> {
        None
    }

    fn try_swapping_with_projection(
        &self,
        _projection: &ProjectionExprs,
    ) -> Result<Option<Arc<dyn DataSource>>> {
        Ok(None)
    }

    fn apply_expressions(
        &self,
        _visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }
}

fn batch(
    files: &mut [ColumnFile],
    schema: &SchemaRef,
    group: usize,
    rows: usize,
) -> Result<RecordBatch> {
    let arrays = files.iter_mut().zip(schema.fields()).map(|(file, field)| {
        decode(&file.chunk(group).map_err(DataFusionError::Execution)?, field.data_type())
    });
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema.clone(), arrays.collect::<Result<_>>()?, &options)?)
}
