//! Rules for outer joins. `pushdown` turns them into inner joins.

use firesteel_plan::expr::ColumnSet;
use firesteel_plan::logical::{Join, JoinType};
use firesteel_plan::{Expr, Node, Op, Plan, Result};

use super::empty::unmatched;
use crate::Optimizer;
use crate::plans::{filtered, is_unique_on, join_conjuncts, read_by};
use crate::predicates::{join_key, rejects_nulls};

/// Removes an outer join whose padded side is not read and has at most one match for any row.
pub fn remove_unread(plan: &Plan) -> Option<Plan> {
    let (Node::Project(_), [joined]) = plan.parts() else { return None };
    let (join, kept, padded) = match joined.parts() {
        (Node::Join(join @ Join { join_type: JoinType::LeftOuter, .. }), [left, right]) => (join, left, right),
        (Node::Join(join @ Join { join_type: JoinType::RightOuter, .. }), [left, right]) => (join, right, left),
        _ => return None,
    };
    let (own, conditions) = (padded.output_set(), join_conjuncts(join));
    let keys = conditions.iter().filter_map(|condition| join_key(condition, &|column| own.contains(&column.id)));
    let keys = keys.filter_map(|(key, ..)| key.as_column()).map(|key| key.id).collect();
    (is_unique_on(padded, &keys) && read_by(plan).is_disjoint(&own)).then(|| plan.with_inputs(vec![kept.clone()]))
}

/// Finds the rows without a match directly, instead of joining all rows and dropping the matched ones.
///
/// `a LEFT JOIN b ON a.k = b.k WHERE b.k IS NULL` becomes an anti join.
pub fn to_anti_joins(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    let rewritten = plan.rewrite_up(&mut to_anti_join);
    // Over little data, Spark's plan is as good.
    Ok(if rewritten.is(plan) || !optimizer.is_large(plan)? { plan.clone() } else { rewritten })
}

fn to_anti_join(plan: &Plan) -> Option<Plan> {
    let (Node::Filter(condition), [joined]) = plan.parts() else { return None };
    let (Node::Join(join @ Join { join_type: JoinType::LeftOuter, condition: Some(on), .. }), [_, right]) =
        joined.parts()
    else {
        return None;
    };
    // A column that a matching row can leave NULL would not show that there was no match.
    let shows_no_match = |term: &Expr| match term.parts() {
        (Op::IsNull, [value]) => value.as_column().is_some_and(|column| {
            right.output().contains(column) && rejects_nulls(on, &ColumnSet::from_iter([column.id]))
        }),
        _ => false,
    };
    let mut terms = condition.conjuncts();
    terms.remove(terms.iter().position(shows_no_match).filter(|_| condition.is_deterministic())?);
    let anti = Plan::new(Node::Join(Join { join_type: JoinType::LeftAnti, ..join.clone() }), joined.inputs().to_vec());
    Some(filtered(&unmatched(joined, &join.join_type, &anti), terms))
}
