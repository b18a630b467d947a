//! Aggregates one input of a join first, where that leaves the join far fewer rows.

use firesteel_plan::expr::{ColumnMap, ColumnSet, Features};
use firesteel_plan::logical::{Join, JoinType};
use firesteel_plan::{Column, Expr, Named, Node, Plan, Result};
use itertools::Itertools;

use crate::Optimizer;
use crate::aggregates::{Steps, merged};
use crate::plans::{add_columns, definitions, exprs_of, is_inner, list_of, map_own_subqueries};

/// Fewer rows than this are not worth a second aggregate.
const MIN_ROWS: f64 = 50_000.0;
/// The input must shrink by at least this factor.
const MIN_REDUCTION: f64 = 2.5;
/// A join that keeps less of the input than this share is the cheaper way to shrink it.
const MIN_SURVIVING: f64 = 0.6;

/// `Aggregate([k], [sum(x)], Join(a, b))`, with `x` from `b`, groups `b` by its join keys before the join, and
/// then adds up those sums.
pub fn aggregate_below_joins(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    if !optimizer.prepare_estimates(plan)? {
        return Ok(plan.clone());
    }
    everywhere(plan, optimizer)
}

fn everywhere(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    let plan = aggregate_first(plan, optimizer)?.unwrap_or_else(|| plan.clone());
    let plan = plan.try_map_inputs(&mut |input| everywhere(input, optimizer))?;
    map_own_subqueries(&plan, &mut |subquery| everywhere(subquery, optimizer))
}

fn aggregate_first(plan: &Plan, optimizer: &Optimizer) -> Result<Option<Plan>> {
    let (Node::Aggregate { grouping, list }, [input]) = plan.parts() else { return Ok(None) };
    let (projected, joined) = match input.parts() {
        (Node::Project(projected), [joined]) => (definitions(projected), joined),
        _ => (ColumnMap::default(), input),
    };
    let Node::Join(join) = joined.node() else { return Ok(None) };
    if plan.has(Features::NONDETERMINISTIC | Features::PYTHON) {
        return Ok(None);
    }
    let mut steps = Steps::of(grouping, list);
    for item in steps.keys.iter_mut().chain(&mut steps.calls) {
        item.expr = item.expr.substitute(&projected);
    }
    for side in 0..2 {
        if let Some(keys) = paying_keys(&steps, joined, join, side, optimizer) {
            return with_side_grouped(&steps, joined, side, &keys, optimizer);
        }
    }
    Ok(None)
}

/// The columns to group one input by, if every call reads only that input and grouping it pays.
fn paying_keys(steps: &Steps, joined: &Plan, join: &Join, side: usize, optimizer: &Optimizer) -> Option<Vec<Column>> {
    let input = &joined.inputs()[side];
    let own = input.output_set();
    let is_padded = match &join.join_type {
        JoinType::LeftOuter => side == 1,
        JoinType::RightOuter => side == 0,
        inner if is_inner(inner) => false,
        _ => return None,
    };
    // A padded row counts for `count(1)`, and may for `sum(coalesce(x, 1))`, but has no group below the join.
    let skips_padding = |call: &Expr| call.args().first().is_some_and(|argument| argument.as_column().is_some());
    if !steps.calls.iter().all(|call| call.expr.reads_only(&own) && (!is_padded || skips_padding(&call.expr))) {
        return None;
    }
    let mut needed = ColumnSet::default();
    steps.keys.iter().map(|key| &key.expr).chain(&join.condition).for_each(|expr| add_columns(expr, &mut needed));
    let keys = input.output().iter().filter(|column| needed.contains(&column.id)).cloned().collect_vec();
    let before = optimizer.estimate(input);
    let pays = before.rows >= MIN_ROWS
        && before.groups(&exprs_of(&keys)) * MIN_REDUCTION <= before.rows
        && optimizer.estimate(joined).rows >= before.rows * MIN_SURVIVING;
    let is_exact = keys.iter().all(|key| crate::predicates::is_exact(&key.data_type));
    (pays && is_exact && !keys.is_empty()).then_some(keys)
}

fn with_side_grouped(
    steps: &Steps,
    joined: &Plan,
    side: usize,
    keys: &[Column],
    optimizer: &Optimizer,
) -> Result<Option<Plan>> {
    let (mut list, mut values) = (list_of(keys), ColumnMap::default());
    for call in &steps.calls {
        let part = call.expr.alias(call.column.name.clone());
        let Some(value) = merged(&call.expr, part.column.with_nullable(true).expr(), optimizer)? else {
            return Ok(None);
        };
        values.insert(call.column.id, value);
        list.push(part);
    }
    let parts = list[keys.len()..].iter().map(|part| Named::from(&part.column.with_nullable(true))).collect_vec();
    let mut inputs = joined.inputs().to_vec();
    inputs[side] = inputs[side].aggregate(exprs_of(keys), list);
    let input = joined.with_inputs(inputs).project([steps.keys.clone(), parts].concat());
    let results = steps.results.iter().map(|item| item.with_expr(item.expr.substitute(&values))).collect();
    Ok(Some(input.aggregate(steps.keys.iter().map(|key| key.column.expr()).collect(), results)))
}
