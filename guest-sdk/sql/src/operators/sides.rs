//! Which side of a join is held in memory. DataFusion takes a grouping to be as large as its input,
//! and so would hold a table to stream its own summary past it.

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateInputMode};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::HashJoinExec;

use super::{BATCH_ROWS, Plan};

#[derive(Debug)]
pub struct HoldTheSmaller;

/// A guess; `None` if it reads anything but tables.
fn rows(plan: &Plan) -> Option<usize> {
    if let Some(scan) = plan.downcast_ref::<DataSourceExec>() {
        return scan.data_source().partition_statistics(None).ok()?.num_rows.get_value().copied();
    }
    let inputs: Vec<_> = plan.children().into_iter().map(rows).collect::<Option<_>>()?;
    let input = inputs.into_iter().max()?.min(plan.fetch().unwrap_or(usize::MAX));
    Some(match plan.downcast_ref::<AggregateExec>() {
        Some(all) if all.group_expr().is_empty() => 1,
        Some(groups) if groups.mode().input_mode() == AggregateInputMode::Raw => input / 8,
        _ if plan.downcast_ref::<FilterExec>().is_some() => input / 2,
        _ => input,
    })
}

impl PhysicalOptimizerRule for HoldTheSmaller {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        let swapped = plan.transform_up(|node| {
            let join = node.downcast_ref::<HashJoinExec>().filter(|join| {
                let sizes = rows(&join.left).zip(rows(&join.right));
                join.join_type.supports_swap()
                    && !join.null_aware
                    && sizes.is_some_and(|(held, streamed)| held > streamed.max(BATCH_ROWS))
            });
            let swapped = join.map(|join| join.swap_inputs(join.mode)).transpose()?;
            Ok(Transformed::yes(swapped.unwrap_or(node)))
        });
        Ok(swapped?.data)
    }

    fn name(&self) -> &str {
        "hold_the_smaller"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
