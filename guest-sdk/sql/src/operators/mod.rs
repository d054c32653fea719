//! Quicker operators for the common cases of grouping, joining and sorting, where every key can be
//! told by a 64-bit word. They stand in for DataFusion's in a finished plan; the rest stays its own.

mod group;
mod join;
mod sides;
mod sort;
mod words;

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::record_batch::RecordBatch;
use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    ChildrenPropertiesMode, DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties,
    PlanProperties, ReplaceChildrenOptions,
};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

type Plan = Arc<dyn ExecutionPlan>;
type Batches = BoxStream<'static, Result<RecordBatch>>;

const BATCH_ROWS: usize = 1 << 16;

trait Operator: fmt::Debug + Send + Sync {
    /// `inputs` are the children's, in their order.
    fn run(self: Arc<Self>, inputs: Vec<SendableRecordBatchStream>) -> Batches;
}

/// The batches that `work` has once it is done.
fn after<S>(work: impl Future<Output = Result<S>> + Send + 'static) -> Batches
where
    S: futures::Stream<Item = Result<RecordBatch>> + Send + 'static,
{
    stream::once(work).try_flatten().boxed()
}

pub fn rules() -> Vec<Arc<dyn PhysicalOptimizerRule + Send + Sync>> {
    let mut rules = PhysicalOptimizer::new().rules;
    let selection = rules.iter().position(|rule| rule.name() == "join_selection");
    rules.insert(selection.expect("DataFusion selects joins") + 1, Arc::new(sides::HoldTheSmaller));
    rules.push(Arc::new(Substitute));
    rules
}

#[derive(Debug)]
struct Substitute;

impl PhysicalOptimizerRule for Substitute {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        Ok(plan.transform_up(|node| Ok(Transformed::yes(StandIn::for_if_any(node))))?.data)
    }

    fn name(&self) -> &str {
        "substitute"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

#[derive(Debug)]
struct StandIn {
    original: Plan,
    operator: Arc<dyn Operator>,
}

impl StandIn {
    fn for_if_any(original: Plan) -> Plan {
        let is_whole = |plan: &Plan| plan.output_partitioning().partition_count() == 1;
        let fits = is_whole(&original) && original.children().into_iter().all(is_whole);
        let finders = [group::of, join::of, sort::of].into_iter().filter(|_| fits);
        match finders.filter_map(|find| find(&original)).next() {
            Some(operator) => Arc::new(Self { original, operator }),
            None => original,
        }
    }
}

impl DisplayAs for StandIn {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        self.original.fmt_as(format, f)
    }
}

impl ExecutionPlan for StandIn {
    fn name(&self) -> &str {
        self.original.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.original.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        self.original.children()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.original.apply_expressions(visit)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        let options = ReplaceChildrenOptions::new(ChildrenPropertiesMode::Recompute);
        Ok(Self::for_if_any(self.original.clone().replace_children(children, options)?))
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let inputs = self.children().into_iter().map(|child| child.execute(0, context.clone()));
        let batches = self.operator.clone().run(inputs.collect::<Result<_>>()?);
        let batches = batches.try_filter(|batch| std::future::ready(batch.num_rows() > 0));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
