//! Rules that look at one filter.

use firesteel_plan::expr::{ColumnMap, Comparison};
use firesteel_plan::{Expr, Node, Plan};

use crate::plans::{filtered, no_rows};
use crate::predicates::{against_literal, as_bool, is_exact, is_null_literal};

/// Removes a filter that keeps every row, and everything under one that keeps none.
pub fn prune(plan: &Plan) -> Option<Plan> {
    let (Node::Filter(condition), [input]) = plan.parts() else { return None };
    if as_bool(condition) == Some(true) {
        return Some(input.clone());
    }
    let never_holds = |term: &Expr| as_bool(term) == Some(false) || is_null_literal(term);
    condition.conjuncts().iter().any(never_holds).then(|| no_rows(plan))
}

/// Uses the value that one condition gives a column in the others.
///
/// `a = 4 AND b = a + 1` becomes `a = 4 AND b = 4 + 1`.
pub fn propagate_constants(plan: &Plan) -> Option<Plan> {
    let (Node::Filter(condition), [input]) = plan.parts() else { return None };
    let terms = condition.conjuncts();
    let mut values = ColumnMap::default();
    let mut defines_value = |term: &Expr| match against_literal(term) {
        Some((value, Comparison::Equal, literal)) if is_exact(value.data_type()) => value
            .as_column()
            .is_some_and(|column| values.entry(column.id).or_insert_with(|| literal.clone()).is(literal)),
        // An inferred `isnotnull` stays, for scans that can use nothing else.
        _ => *term.op() == firesteel_plan::Op::IsNotNull,
    };
    let stays: Vec<bool> = terms.iter().map(&mut defines_value).collect();
    if values.is_empty() {
        return None;
    }
    let known = |(term, stays): (&Expr, bool)| if stays { term.clone() } else { term.substitute(&values) };
    let rewritten: Vec<Expr> = terms.iter().zip(stays).map(known).collect();
    (rewritten != terms).then(|| filtered(input, rewritten))
}
