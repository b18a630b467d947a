//! Rules that look at one filter.

use firesteel_plan::expr::{ColumnMap, Comparison};
use firesteel_plan::{Expr, Node, Op, Plan};
use foldhash::HashSet;

use super::expressions::boolean::negation;
use super::expressions::conditionals::branches;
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

/// Simplifies a filter's or a join's condition, in which NULL does what false does.
///
/// `a > 1 OR NULL` becomes `a > 1 OR false`, `a = a` becomes `isnotnull(a)`, and `a > 1 AND a <= 1` becomes false.
pub fn null_as_false(plan: &Plan) -> Option<Plan> {
    matches!(plan.node(), Node::Filter(_) | Node::Join(_))
        .then(|| plan.map_exprs(&mut as_test))
        .filter(|new| !new.is(plan))
}

/// An expression that is true exactly where `condition` is.
fn as_test(condition: &Expr) -> Expr {
    match condition.parts() {
        _ if is_null_literal(condition) => Expr::of(false),
        (Op::And, terms) if is_contradiction(terms) => Expr::of(false),
        (Op::And | Op::Or, _) => condition.map_args(&mut as_test),
        (Op::Compare(comparison), [a, b]) if a == b && a.is_deterministic() => match comparison {
            Comparison::Less | Comparison::Greater => Expr::of(false),
            Comparison::NullSafeEqual => Expr::of(true),
            _ => a.is_not_null(),
        },
        _ if branches(condition).is_some() => condition.map_args(&mut as_test),
        _ => condition.clone(),
    }
}

fn is_contradiction(terms: &[Expr]) -> bool {
    let terms: HashSet<&Expr> = terms.iter().filter(|term| term.is_deterministic()).collect();
    terms.iter().filter_map(|term| opposite(term)).any(|opposite| terms.contains(&opposite))
}

/// Only one of each pair of opposites needs an answer.
fn opposite(term: &Expr) -> Option<Expr> {
    matches!(term.op(), Op::Not | Op::IsNull | Op::Compare(Comparison::Less | Comparison::Greater))
        .then(|| negation(term))?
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
        _ => *term.op() == Op::IsNotNull,
    };
    let stays: Vec<bool> = terms.iter().map(&mut defines_value).collect();
    if values.is_empty() {
        return None;
    }
    let known = |(term, stays): (&Expr, bool)| if stays { term.clone() } else { term.substitute(&values) };
    let rewritten: Vec<Expr> = terms.iter().zip(stays).map(known).collect();
    (rewritten != terms).then(|| filtered(input, rewritten))
}
