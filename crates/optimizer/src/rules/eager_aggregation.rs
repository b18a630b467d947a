//! Aggregates in two steps, the first below a join, where that leaves the join far fewer rows.

use firesteel_plan::expr::{ColumnMap, ColumnSet, Features};
use firesteel_plan::logical::{Join, JoinType};
use firesteel_plan::{Column, Expr, Named, Node, Plan, Result};
use itertools::Itertools;

use super::grouping_sets;
use super::set_operations::distinct;
use crate::Optimizer;
use crate::aggregates::{InParts, Steps};
use crate::plans::{
    add_columns, columns_of, definitions, exprs_of, is_inner, list_of, map_own_subqueries, only_tests_for_match,
};
use crate::predicates::{is_exact, may_fail};

/// Fewer rows than this are not worth a second aggregate.
pub const MIN_ROWS: f64 = 50_000.0;
/// The input must shrink by at least this factor.
const MIN_REDUCTION: f64 = 2.5;
/// A join that keeps less of the input than this share is the cheaper way to shrink it.
const MIN_SURVIVING: f64 = 0.6;

/// `Aggregate([k], [sum(x)], Join(a, b))`, with `x` from `b`, groups `b` by its join keys before the join, and
/// then adds up those sums.
pub fn aggregate_below_joins(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    optimizer.prepare_estimates(plan)?;
    everywhere(plan, optimizer)
}

fn everywhere(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    let rewrites = [grouping_sets::cascade, before_join, before_test];
    let plan = rewrites.iter().find_map(|rewrite| rewrite(plan, optimizer)).unwrap_or_else(|| plan.clone());
    let plan = plan.try_map_inputs(&mut |input| everywhere(input, optimizer))?;
    map_own_subqueries(&plan, &mut |subquery| everywhere(subquery, optimizer))
}

/// A join that only tests for a match needs each row of its right input once. If that input is itself a join,
/// the repeats can then be dropped below it.
fn before_test(plan: &Plan, optimizer: &Optimizer) -> Option<Plan> {
    let (Node::Join(join), [left, right]) = plan.parts() else { return None };
    let pushed = only_tests_for_match(&join.join_type).then(|| before_join(&distinct(right), optimizer))??;
    Some(plan.with_inputs(vec![left.clone(), pushed]))
}

fn before_join(plan: &Plan, optimizer: &Optimizer) -> Option<Plan> {
    let (Node::Aggregate { grouping, list }, [input]) = plan.parts() else { return None };
    let (projected, joined) = match input.parts() {
        (Node::Project(projected), [joined]) => (definitions(projected), joined),
        _ => (ColumnMap::default(), input),
    };
    let Node::Join(join) = joined.node() else { return None };
    if plan.has(Features::NONDETERMINISTIC | Features::PYTHON) {
        return None;
    }
    let mut steps = Steps::of(grouping, list);
    for item in steps.keys.iter_mut().chain(&mut steps.calls) {
        item.expr = item.expr.substitute(&projected);
    }
    let (side, keys) = (0..2).find_map(|side| Some((side, paying_keys(&steps, joined, join, side, optimizer)?)))?;
    let split = InParts::of(&steps.calls, optimizer)?;
    let mut inputs = joined.inputs().to_vec();
    inputs[side] = inputs[side].aggregate(exprs_of(&keys), [list_of(&keys), split.parts.clone()].concat());
    let parts = split.parts.iter().map(|part| Named::from(&part.column.with_nullable(true)));
    let input = joined.with_inputs(inputs).project(steps.keys.iter().cloned().chain(parts).collect());
    Some(input.aggregate(exprs_of(&columns_of(&steps.keys)), split.results(&steps)))
}

/// The columns to group one input by, if every call reads only that input and grouping it pays.
fn paying_keys(steps: &Steps, joined: &Plan, join: &Join, side: usize, optimizer: &Optimizer) -> Option<Vec<Column>> {
    let input = &joined.inputs()[side];
    let own = input.output_set();
    let is_padded = match &join.join_type {
        JoinType::LeftOuter => side == 1,
        JoinType::RightOuter => side == 0,
        JoinType::LeftSemi | JoinType::LeftAnti if side == 0 => false,
        inner if is_inner(inner) => false,
        _ => return None,
    };
    // A padded row counts for `count(1)`, and may for `sum(coalesce(x, 1))`, but has no group below the join.
    let skips_padding = |call: &Expr| call.args().first().is_some_and(|argument| argument.as_column().is_some());
    if !steps.calls.iter().all(|call| call.expr.reads_only(&own) && (!is_padded || skips_padding(&call.expr))) {
        return None;
    }
    // The calls will see rows that the join drops, which must not make the query fail.
    if steps.calls.iter().any(|call| call.expr.args().iter().any(may_fail)) {
        return None;
    }
    let mut needed = ColumnSet::default();
    steps.keys.iter().map(|key| &key.expr).chain(&join.condition).for_each(|expr| add_columns(expr, &mut needed));
    let keys = input.output().iter().filter(|column| needed.contains(&column.id)).cloned().collect_vec();
    if matches!(input.node(), Node::Aggregate { grouping, .. } if grouping.len() <= keys.len()) {
        return None;
    }
    let before = optimizer.estimate(input);
    let pays = before.rows >= MIN_ROWS
        && before.groups(&exprs_of(&keys)) * MIN_REDUCTION <= before.rows
        && optimizer.estimate(joined).rows >= before.rows * MIN_SURVIVING;
    let is_exact = keys.iter().all(|key| is_exact(&key.data_type));
    ((pays || optimizer.forces_rewrites()) && is_exact && !keys.is_empty()).then_some(keys)
}
