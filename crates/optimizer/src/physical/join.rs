//! Joins: their keys, the side that is built, and the runtime filters that they publish.

use firesteel_plan::logical::{Join, JoinHint, JoinType};
use firesteel_plan::physical::{JoinExec, JoinKey};
use firesteel_plan::{ColumnId, Expr, Op, Operator, PhysicalPlan, Plan, Result};

use super::runtime_filters::{self, Offer};
use super::{Demand, Planner, Step, over};
use crate::plans::{drops_unmatched, is_deterministic, is_inner, join_conjuncts};
use crate::predicates::{is_exact, join_key};

impl Planner<'_> {
    pub(super) fn join(&mut self, step: &Step, join: &Join, inputs: [&Plan; 2]) -> Result<PhysicalPlan> {
        let conditions = join_conjuncts(join);
        let mut exec = keyed(join, &conditions, inputs[0]);
        exec.build_left = !exec.null_aware && self.builds_left(join, inputs);
        let built = usize::from(!exec.build_left);
        let offered = self.offers(&exec, inputs[built]);

        let mut planned = Vec::new();
        for (side, input) in inputs.into_iter().enumerate() {
            let columns = input.output_set();
            let mut offers = Vec::new();
            if is_deterministic(&step.plan) {
                offers = runtime_filters::within(&step.demand.offers, &columns);
                if drops_unmatched(&join.join_type)[side] {
                    let equal = runtime_filters::with_equal_columns(&step.demand.offers, inputs[1 - side]);
                    offers.extend(runtime_filters::mirrored(&equal, &conditions, &columns));
                }
            }
            offers.extend(offered.iter().filter(|_| side != built).map(|(_, offer)| offer));
            let ordered = step.demand.ordered || !is_deterministic(&step.plan);
            let input = self.plan(input, Demand { columns: None, ordered, offers })?;
            planned.push(if side == built {
                PhysicalPlan::new(over(input, Operator::BroadcastExchange))
            } else {
                input
            });
        }
        let taken = offered.iter().filter(|(_, offer)| self.used_filters.contains(&offer.id));
        exec.runtime_filters = taken.map(|(key, offer)| (offer.id, *key)).collect();
        let partitions = planned[1 - built].partitions;
        Ok(step.finish(Operator::Join(exec), planned, partitions))
    }

    fn builds_left(&self, join: &Join, inputs: [&Plan; 2]) -> bool {
        let is_hinted = join.hints.map(|hint| matches!(hint, Some(JoinHint::Broadcast | JoinHint::ShuffleHash)));
        let rows = inputs.map(|input| self.optimizer.estimate(input).rows);
        if is_hinted[0] != is_hinted[1] {
            return is_hinted[0];
        }
        if self.is_large {
            return rows[0] < rows[1];
        }
        // Spark's choice, so that a small result that is not sorted still comes in Spark's order.
        let bytes = |side: usize| rows[side] * row_bytes(inputs[side]) as f64;
        if is_inner(&join.join_type) { bytes(0) < bytes(1) } else { join.join_type == JoinType::RightOuter }
    }

    /// A filter for each key that could have one, with the key's position.
    fn offers(&self, exec: &JoinExec, built: &Plan) -> Vec<(usize, Offer)> {
        let probing = usize::from(exec.build_left);
        if !self.is_large || exec.null_aware || !drops_unmatched(&exec.join_type)[probing] {
            return Vec::new();
        }
        let estimate = self.optimizer.estimate(built);
        let offer = |(at, key): (usize, &JoinKey)| {
            let (tested, source) = if exec.build_left { (&key.right, &key.left) } else { (&key.left, &key.right) };
            let can_filter = !key.null_safe && is_exact(tested.data_type()) && !tested.data_type().is_nested();
            let column = tested.as_column().filter(|_| can_filter)?.id;
            let mut keys = estimate.values(source);
            keys.distinct = keys.distinct.min(estimate.rows);
            Some((at, Offer { id: ColumnId::fresh(), column, keys }))
        };
        exec.keys.iter().enumerate().filter_map(offer).collect()
    }
}

/// Spark's estimate of the size of a row.
pub(crate) fn row_bytes(plan: &Plan) -> u64 {
    8 + plan.output().iter().map(|column| column.data_type.default_size()).sum::<u64>()
}

/// Splits the conditions into hash keys and the rest.
fn keyed(join: &Join, conditions: &[Expr], left: &Plan) -> JoinExec {
    let left_columns = left.output_set();
    let key = |condition: &Expr| {
        let (left, right, null_safe) = join_key(condition, &|column| left_columns.contains(&column.id))?;
        Some(JoinKey { left: left.clone(), right: right.clone(), null_safe })
    };
    let not_in = match (&join.join_type, conditions) {
        (JoinType::LeftAnti, [only]) => equal_or_unknown(only).and_then(key).filter(|key| !key.null_safe),
        _ => None,
    };
    let null_aware = not_in.is_some();
    let (mut keys, mut rest) = (Vec::from_iter(not_in), Vec::new());
    for condition in conditions.iter().filter(|_| !null_aware) {
        match key(condition) {
            Some(key) => keys.push(key),
            None => rest.push(condition.clone()),
        }
    }
    let (join_type, condition) = (join.join_type.clone(), Expr::all(rest));
    JoinExec { join_type, keys, condition, build_left: false, null_aware, runtime_filters: Vec::new() }
}

/// The `p` of `p OR isnull(p)`.
fn equal_or_unknown(condition: &Expr) -> Option<&Expr> {
    let (Op::Or, [equal, unknown]) = condition.parts() else { return None };
    (*unknown == equal.is_null()).then_some(equal)
}
