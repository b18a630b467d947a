//! Aggregates.

use firesteel_plan::physical::{AggregateMode, HashAggregate, PhysicalNode};
use firesteel_plan::{Column, Expr, Named, Operator, PhysicalPlan, Plan, Result};

use super::{Demand, Planner, Step, over, runtime_filters};
use crate::aggregates::{Steps, ignores_order};
use crate::plans::{columns_of, exprs_of, list_of};

impl Planner<'_> {
    /// A partial aggregate in each partition, an exchange, and a final one.
    pub(super) fn aggregate(
        &mut self,
        step: &Step,
        grouping: &[Expr],
        list: &[Named],
        input: &Plan,
    ) -> Result<PhysicalPlan> {
        let Steps { keys, calls, results } = Steps::of(grouping, list);
        let ordered = !calls.iter().all(|call| ignores_order(&call.expr));
        let offers = runtime_filters::below(&step.plan, &step.demand.offers);
        let input = self.plan(input, Demand { columns: None, ordered, offers })?;

        let key_columns = columns_of(&keys);
        let mut output = key_columns.clone();
        for call in &calls {
            output.extend(self.optimizer.library.accumulator(&call.expr)?.state_fields().into_iter().map(Column::from));
        }
        let partial = HashAggregate { mode: AggregateMode::Partial, keys, calls: calls.clone(), results: Vec::new() };
        let estimated_rows = input.estimated_rows.min(step.rows * input.partitions as f64);
        let subqueries = step.subqueries.clone();
        let partial =
            PhysicalNode { output, estimated_rows, subqueries, ..over(input, Operator::HashAggregate(partial)) };
        let exchange = self.distributed(step, PhysicalPlan::new(partial), exprs_of(&key_columns));
        let merge = HashAggregate { mode: AggregateMode::Final, keys: list_of(&key_columns), calls, results };
        Ok(step.finish_over(Operator::HashAggregate(merge), exchange))
    }
}
