//! Removes work whose input is known to be empty.

use firesteel_plan::logical::JoinType;
use firesteel_plan::{Column, Expr, Named, Node, Plan};

use crate::plans::{assigned, drops_unmatched, no_rows, renamed};

fn is_empty(plan: &Plan) -> bool {
    matches!(plan.node(), Node::Local(relation) if relation.data().rows == 0 && !relation.is_streaming && !relation.is_cached)
}

/// Replaces an operator over no rows with what it would give.
pub fn propagate(plan: &Plan) -> Option<Plan> {
    plan.inputs().iter().find(|input| is_empty(input))?;
    match plan.parts() {
        (Node::Union, arms) => {
            let rest: Vec<Plan> = arms.iter().filter(|arm| !is_empty(arm)).cloned().collect();
            Some(match rest.as_slice() {
                [] => no_rows(plan),
                [only] => renamed(only, plan.output()),
                _ => renamed(&plan.with_inputs(rest), plan.output()),
            })
        }
        (Node::Join(join), [left, right]) => {
            let (side, other) = if is_empty(right) { (0, left) } else { (1, right) };
            let is_dropped = is_empty(other) || drops_unmatched(&join.join_type)[side];
            Some(if is_dropped { no_rows(plan) } else { unmatched(plan, &join.join_type, other) })
        }
        // With no keys there is one row whatever the input.
        (Node::Aggregate { grouping, .. }, _) if grouping.is_empty() => None,
        (Node::WithCte | Node::CteDef(_) | Node::UnionLoop(_), _) => None,
        _ => Some(no_rows(plan)),
    }
}

/// The result of `join` when no row of `side` has a match.
pub fn unmatched(join: &Plan, join_type: &JoinType, side: &Plan) -> Plan {
    let present = side.output_set();
    let item = |column: &Column| match join_type {
        _ if present.contains(&column.id) => Named::from(column),
        JoinType::Existence(_) => assigned(column, Expr::of(false)),
        _ => assigned(column, Expr::null(column.data_type.clone())),
    };
    side.project(join.output().iter().map(item).collect())
}
