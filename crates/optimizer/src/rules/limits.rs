//! LIMIT and OFFSET.
//!
//! A `LocalLimit` always serves a `GlobalLimit` above it: it says that no more than that many rows are needed.

use firesteel_plan::logical::{JoinType, UnionLoop};
use firesteel_plan::{Expr, Node, Plan};

use crate::plans::{max_rows, no_rows};

/// Removes limits that cannot bite, and merges neighbours.
pub fn eliminate(plan: &Plan) -> Option<Plan> {
    let [input] = plan.inputs() else { return None };
    let source = || &input.inputs()[0];
    match (plan.node(), input.node()) {
        (Node::GlobalLimit(0) | Node::LocalLimit(0), _) => Some(no_rows(plan)),
        (Node::Offset(0), _) => Some(input.clone()),
        (Node::GlobalLimit(rows) | Node::LocalLimit(rows), _) if max_rows(input).is_some_and(|most| most <= *rows) => {
            Some(input.clone())
        }
        (Node::GlobalLimit(a), Node::GlobalLimit(b)) => Some(source().then(Node::GlobalLimit(*a.min(b)))),
        (Node::LocalLimit(a), Node::LocalLimit(b)) => Some(source().then(Node::LocalLimit(*a.min(b)))),
        (Node::LocalLimit(rows), Node::GlobalLimit(_)) => {
            Some(source().then(Node::LocalLimit(*rows)).then(Node::GlobalLimit(*rows)))
        }
        (Node::Offset(a), Node::Offset(b)) => Some(source().then(Node::Offset(a.saturating_add(*b)))),
        _ => None,
    }
}

/// Tells the operators below a limit how few rows are needed.
pub fn push_down(plan: &Plan) -> Option<Plan> {
    let (Node::LocalLimit(rows), [input]) = plan.parts() else { return None };
    if let (Node::Offset(skipped), [source]) = input.parts() {
        return Some(input.with_inputs(vec![source.then(Node::LocalLimit(rows.saturating_add(*skipped)))]));
    }
    Some(plan.with_inputs(vec![limited_below(input, *rows)?]))
}

fn limited_below(plan: &Plan, rows: u64) -> Option<Plan> {
    let limit = |input: &Plan| if is_limited(input, rows) { input.clone() } else { input.then(Node::LocalLimit(rows)) };
    let result = match plan.parts() {
        (Node::Project(list), [input]) if list.iter().all(|item| item.expr.is_deterministic()) => {
            plan.with_inputs(vec![firesteel_plan::deep(|| limited_below(input, rows))?])
        }
        (Node::Union, _) => plan.map_inputs(&mut |arm| limit(arm)),
        // Each row of a limited side must give at least one row of the result.
        (Node::Join(join), [left, right]) if join.condition.as_ref().is_none_or(Expr::is_deterministic) => plan
            .with_inputs(match (&join.join_type, &join.condition) {
                (JoinType::LeftOuter, _) => vec![limit(left), right.clone()],
                (JoinType::RightOuter, _) => vec![left.clone(), limit(right)],
                (JoinType::Inner | JoinType::Cross, None) => vec![limit(left), limit(right)],
                _ => return None,
            }),
        // This is what ends a recursion that has no end of its own.
        (Node::UnionLoop(repeated), inputs) if repeated.limit.is_none_or(|limit| rows < limit) => {
            Plan::new(Node::UnionLoop(UnionLoop { limit: Some(rows), ..repeated.clone() }), inputs.to_vec())
        }
        _ => return None,
    };
    (!result.is(plan)).then_some(result)
}

fn is_limited(mut plan: &Plan, mut rows: u64) -> bool {
    loop {
        match plan.parts() {
            (Node::LocalLimit(limit), _) if *limit <= rows => return true,
            (Node::Project(_), [input]) => plan = input,
            (Node::Offset(skipped), [input]) => (plan, rows) = (input, rows.saturating_add(*skipped)),
            _ => return max_rows(plan).is_some_and(|most| most <= rows),
        }
    }
}
