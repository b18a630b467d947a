//! Rules for aggregates.

use std::sync::Arc;

use firesteel_plan::expr::{ColumnSet, Features};
use firesteel_plan::logical::JoinType;
use firesteel_plan::{Callee, Expr, Named, Node, Op, Plan, Result, deep};

use super::expressions::boolean::remove_repeats;
use crate::Optimizer;
use crate::aggregates::{calls_in, ignores_duplicates, is_distinct, rebuilt, value_of_no_rows};
use crate::plans::{extended, is_inner, is_unique_on, only_tests_for_match, read_by, selected};
use crate::predicates::is_null_literal;

/// Makes every key a column or a constant, so that simplifying the select list cannot hide a key in it.
///
/// With `GROUP BY a < b`, the item `NOT (a < b)` would otherwise become `a >= b`.
pub fn pull_out_grouping(plan: &Plan) -> Option<Plan> {
    let (Node::Aggregate { grouping, list }, [input]) = plan.parts() else { return None };
    let computed = grouping.iter().filter(|key| key.as_column().is_none() && !key.is_constant());
    let keys: Vec<Named> = computed.map(|key| key.alias("_groupingexpression")).collect();
    keys.first()?;
    let over_keys = |expr: &Expr| {
        expr.replace(&mut |part| match keys.iter().find(|key| key.expr == *part) {
            Some(key) => Some(key.column.expr()),
            None => part.is_aggregate().then(|| part.clone()),
        })
    };
    let list = list.iter().map(|item| item.with_expr(over_keys(&item.expr))).collect();
    Some(extended(input, keys.clone()).aggregate(grouping.iter().map(over_keys).collect(), list))
}

/// Drops literal and repeated keys.
pub fn simplify_grouping(plan: &Plan) -> Option<Plan> {
    let (Node::Aggregate { grouping, list }, [input]) = plan.parts() else { return None };
    let mut keys: Vec<Expr> = grouping.iter().filter(|key| key.as_literal().is_none()).cloned().collect();
    remove_repeats(&mut keys);
    // Without any key, no input would give one row instead of none.
    if keys.is_empty() {
        keys.extend(grouping.first().map(|_| Expr::of(0)));
    }
    (keys != *grouping).then(|| input.aggregate(keys, list.clone()))
}

/// Gives calls their cheapest form.
///
/// `max(DISTINCT a)` becomes `max(a)`, `count(NULL)` becomes 0, and `count(a)` becomes `count(1)` if `a` is never NULL.
pub fn simplify_calls(plan: &Plan) -> Option<Plan> {
    let Node::Aggregate { list, .. } = plan.node() else { return None };
    calls_in(list).into_iter().find_map(cheaper_call)?;
    Some(plan.map_exprs(&mut |expr| expr.replace(&mut cheaper_call)))
}

fn cheaper_call(expr: &Expr) -> Option<Expr> {
    let (call, filter) = (expr.as_call().filter(|_| expr.is_aggregate())?, expr.aggregate_filter().cloned());
    let never_null = |arg: &Expr| arg.as_column().is_some() && !arg.nullable();
    match (call.function.name(), call.args) {
        ("count", args) if args.iter().any(is_null_literal) => Some(Expr::of(0i64)),
        ("count", [arg]) if !call.distinct && never_null(arg) => Some(rebuilt(expr, vec![Expr::of(1)], filter)),
        (_, args) => (call.distinct && ignores_duplicates(expr)).then(|| rebuilt(expr, args.to_vec(), filter)),
    }
}

/// Removes `FILTER (WHERE true)`, and replaces a call whose filter never holds with its value over no rows.
pub fn remove_constant_filters(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    Ok(plan.rewrite_up(&mut |plan| {
        let Node::Aggregate { list, .. } = plan.node() else { return None };
        calls_in(list).into_iter().find_map(Expr::aggregate_filter)?;
        Some(plan.map_exprs(&mut |expr| expr.replace(&mut |call| without_constant_filter(call, optimizer))))
    }))
}

fn without_constant_filter(expr: &Expr, optimizer: &Optimizer) -> Option<Expr> {
    let filter = expr.aggregate_filter()?.as_literal()?;
    let call = expr.as_call()?;
    let callee = Callee { has_filter: false, ..call.callee.clone() };
    let plain = Expr::new(Op::Call(Arc::new(callee)), call.args.to_vec(), call.data_type.clone(), expr.nullable());
    if filter.as_bool() == Some(true) {
        return Some(plain);
    }
    value_of_no_rows(&plain, optimizer).ok()
}

/// Replaces an aggregate that has no calls, over rows whose keys are distinct already, with a projection.
pub fn remove_needless_distinct(plan: &Plan) -> Option<Plan> {
    let (Node::Aggregate { grouping, list }, [input]) = plan.parts() else { return None };
    let keys = grouping.iter().filter_map(Expr::as_column).map(|key| key.id).collect();
    (!grouping.is_empty() && calls_in(list).is_empty() && is_unique_on(input, &keys))
        .then(|| input.project(list.clone()))
}

/// Where repeated rows cannot change the result, removes operators that only add or remove repeats: a
/// DISTINCT, and an outer join whose padded side is not read.
pub fn ignore_duplicates_below(plan: &Plan) -> Option<Plan> {
    // On the right of a semi join a DISTINCT is kept, since it shrinks what is built.
    matches!(plan.node(), Node::Aggregate { .. }).then(|| below_duplicate_blind(plan, with_any_repeats))?
}

/// Where repeated rows cannot matter, an inner join with a side that is not read need only test for a match.
pub fn inner_to_semi_join(plan: &Plan) -> Option<Plan> {
    below_duplicate_blind(plan, with_semi_joins)
}

/// Rewrites the last input of `plan`, given the columns that are read, if it may repeat its rows any number of times.
fn below_duplicate_blind(plan: &Plan, rewrite: fn(&Plan, &ColumnSet) -> Option<Plan>) -> Option<Plan> {
    let is_blind = match plan.node() {
        Node::Aggregate { list, .. } => calls_in(list).iter().all(|call| is_distinct(call) || ignores_duplicates(call)),
        Node::Join(join) => only_tests_for_match(&join.join_type),
        _ => false,
    };
    let (last, others) = plan.inputs().split_last().filter(|_| is_blind && !plan.has(Features::NONDETERMINISTIC))?;
    let last = rewrite(last, &read_by(plan))?;
    Some(plan.with_inputs([others, &[last]].concat()))
}

fn is_unread(side: &Plan, read: &ColumnSet) -> bool {
    !side.output().iter().any(|column| read.contains(&column.id))
}

fn with_semi_joins(plan: &Plan, read: &ColumnSet) -> Option<Plan> {
    match plan.parts() {
        (Node::Project(_), [input]) => Some(plan.with_inputs(vec![deep(|| with_semi_joins(input, &read_by(plan)))?])),
        (Node::Join(join), [left, right]) if is_inner(&join.join_type) && join.hints == [None; 2] => {
            let (kept, tested) = [(left, right), (right, left)].into_iter().find(|(_, side)| is_unread(side, read))?;
            let kept = deep(|| with_semi_joins(kept, &(read | &read_by(plan)))).unwrap_or_else(|| kept.clone());
            let semi = kept.join(tested, JoinType::LeftSemi, join.condition.clone());
            Some(inner_to_semi_join(&semi).unwrap_or(semi))
        }
        _ => None,
    }
}

/// A cheaper plan with the same set of values in the `read` columns.
fn with_any_repeats(plan: &Plan, read: &ColumnSet) -> Option<Plan> {
    match plan.parts() {
        (Node::Project(_), [input]) => Some(plan.with_inputs(vec![deep(|| with_any_repeats(input, &read_by(plan)))?])),
        (Node::Aggregate { grouping, list }, [input]) if !grouping.is_empty() && calls_in(list).is_empty() => {
            Some(input.project(list.clone()))
        }
        (Node::Join(join), [left, right]) => match join.join_type {
            JoinType::LeftOuter if is_unread(right, read) => Some(left.clone()),
            JoinType::RightOuter if is_unread(left, read) => Some(right.clone()),
            _ => None,
        },
        (Node::Union, _) => {
            let relaxed = |arm: &Plan| Some(selected(&with_any_repeats(arm, &arm.output_set())?, arm.output()));
            Some(plan.map_inputs(&mut |arm| relaxed(arm).unwrap_or_else(|| arm.clone())))
                .filter(|union| !union.is(plan))
        }
        _ => None,
    }
}
