//! The operators that depend on order: sorts, limits and windows.

use firesteel_plan::expr::Direction;
use firesteel_plan::logical::{GroupLimit, Partitioning};
use firesteel_plan::{Expr, Named, Node, Operator, PhysicalPlan, Plan, Result, SortKey};
use itertools::Itertools;

use super::{Demand, Planner, Step, runtime_filters};
use crate::plans::is_deterministic;
use crate::rules::windows;

/// Beyond this many rows a sort, which can spill, is safer than keeping the best rows in memory.
const MAX_TAKEN_ROWS: u64 = 1 << 20;

/// A limit that sees rows in any order keeps several times as many as it must.
const MIN_GROUP_REDUCTION: f64 = 10.0;

impl Planner<'_> {
    pub(super) fn sort(&mut self, step: &Step, keys: &[SortKey], global: bool, input: &Plan) -> Result<PhysicalPlan> {
        let offers = runtime_filters::below(&step.plan, &step.demand.offers);
        let input =
            self.plan(input, Demand { columns: None, ordered: !global || !is_deterministic(&step.plan), offers })?;
        let partitions = if global { 1 } else { input.partitions };
        Ok(step.finish(Operator::Sort { keys: keys.to_vec(), global }, vec![input], partitions))
    }

    pub(super) fn local_limit(&mut self, step: &Step, rows: u64, input: &Plan) -> Result<PhysicalPlan> {
        match input.parts() {
            // A row that is not wanted is not computed, and so cannot fail.
            (Node::Project(_), [source]) => self.plan(
                &input.with_inputs(vec![source.then(Node::LocalLimit(rows))]),
                step.demand.clone().without_offers(),
            ),
            (Node::Sort { keys, global: true }, [source]) if rows <= MAX_TAKEN_ROWS && !has_subquery(keys) => {
                let source = self.plan(source, Demand::ordered(!is_deterministic(input)))?;
                Ok(step.finish(Operator::TakeOrdered { keys: keys.clone(), limit: rows }, vec![source], 1))
            }
            _ => Ok(step.finish_over(Operator::LocalLimit(rows), self.plan(input, Demand::ordered(true))?)),
        }
    }

    pub(super) fn global_limit(&mut self, step: &Step, input: &Plan) -> Result<PhysicalPlan> {
        let (operator, input) = match (step.plan.node(), input.parts()) {
            (Node::GlobalLimit(rows), (Node::Offset(offset), [source])) => {
                (Operator::GlobalLimit { offset: *offset, limit: Some(*rows) }, source)
            }
            (Node::GlobalLimit(rows), _) => (Operator::GlobalLimit { offset: 0, limit: Some(*rows) }, input),
            (Node::Offset(offset), _) => (Operator::GlobalLimit { offset: *offset, limit: None }, input),
            (Node::Tail(rows), _) => (Operator::Tail(*rows), input),
            _ => return self.plan(input, step.demand.clone()),
        };
        let input = self.plan(input, Demand::ordered(true))?;
        Ok(match operator {
            Operator::GlobalLimit { offset: 0, limit: Some(rows) } if takes_at_most(&input, rows) => input,
            _ => step.finish(operator, vec![input], 1),
        })
    }

    /// Leaves the limit out unless it would drop most rows.
    pub(super) fn group_limit(&mut self, step: &Step, limit: &GroupLimit, input: &Plan) -> Result<PhysicalPlan> {
        let kept = self.optimizer.estimate(input).groups(&limit.partition) * limit.rows as f64;
        let pays = self.is_large
            && limit.function != "dense_rank"
            && (kept * MIN_GROUP_REDUCTION < step.rows || self.optimizer.forces_rewrites());
        let input = self.streamed_input(step)?;
        Ok(if pays { step.finish_over(Operator::WindowGroupLimit(limit.clone()), input) } else { input })
    }

    pub(super) fn window(&mut self, step: &Step, list: &[Named], input: &Plan) -> Result<PhysicalPlan> {
        let (partition, order) = windows::keys(list).unwrap_or_default();
        let offers = runtime_filters::below(&step.plan, &step.demand.offers);
        // Rows that tie keep the order that they come in, which a ROWS frame or `row_number` can show.
        let mut input = self.plan(input, Demand { columns: None, ordered: true, offers })?;
        let keys = partition.iter().map(|key| key.sorted(Direction::ASCENDING)).chain(order).collect_vec();
        let global = partition.is_empty();
        if (keys.is_empty() || !global) && !is_distributed_by(&input, partition) {
            input = self.distributed(step, input, partition.to_vec());
        }
        if !keys.is_empty() && !is_sorted_by(&input, &keys, global) {
            let partitions = if global { 1 } else { input.partitions };
            input = step.prepare(Operator::Sort { keys, global }, input, partitions);
        }
        Ok(step.finish_over(Operator::Window(list.to_vec()), input))
    }
}

impl Demand {
    fn without_offers(self) -> Self {
        Self { offers: Vec::new(), ..self }
    }
}

fn has_subquery(keys: &[SortKey]) -> bool {
    keys.iter().any(|key| key.expr.has(firesteel_plan::expr::Features::SUBQUERY))
}

/// `plan` and the operators below it, down to the first that moves rows, reorders them or redefines a column of `keys`.
fn upstream<'a>(plan: &'a PhysicalPlan, keys: &[&Expr]) -> impl Iterator<Item = &'a PhysicalPlan> {
    let is_redefined = |item: &Named| item.is_alias() && keys.iter().any(|key| key.columns().contains(&&item.column));
    std::iter::successors(Some(plan), move |plan| match &plan.operator {
        Operator::Project(list) if !list.iter().any(is_redefined) => plan.inputs.first(),
        Operator::Filter(_) | Operator::Window(_) | Operator::Sort { global: false, .. } => plan.inputs.first(),
        _ => None,
    })
}

fn takes_at_most(plan: &PhysicalPlan, rows: u64) -> bool {
    upstream(plan, &[]).any(|plan| matches!(plan.operator, Operator::TakeOrdered { limit, .. } if limit <= rows))
}

fn is_distributed_by(plan: &PhysicalPlan, keys: &[Expr]) -> bool {
    upstream(plan, &keys.iter().collect_vec()).any(|plan| match &plan.operator {
        Operator::Exchange(Partitioning::Hash(hashed, _), _) => {
            hashed.iter().all(|key| key.is_deterministic() && keys.contains(key))
        }
        Operator::Exchange(Partitioning::Single, _) | Operator::Sort { global: true, .. } => true,
        _ => false,
    })
}

fn is_sorted_by(plan: &PhysicalPlan, keys: &[SortKey], across_partitions: bool) -> bool {
    let sorted =
        upstream(plan, &keys.iter().map(|key| &key.expr).collect_vec()).find_map(|plan| match &plan.operator {
            Operator::Sort { keys, .. } | Operator::TakeOrdered { keys, .. } => Some(keys),
            _ => None,
        });
    sorted.is_some_and(|sorted| sorted.starts_with(keys)) && (!across_partitions || plan.partitions == 1)
}
