//! Rules for windows.

use firesteel_plan::expr::Comparison;
use firesteel_plan::logical::GroupLimit;
use firesteel_plan::{Expr, Named, Node, Plan, SortKey};

use crate::aggregates::function_name;
use crate::plans::is_deterministic;
use crate::predicates::against_literal;

/// Beyond this many rows, keeping the best ones is no cheaper than sorting.
const MAX_RANK_LIMIT: u64 = 1000;

/// The partition and order keys that the calls of one window share.
pub fn keys(list: &[Named]) -> Option<(&[Expr], Vec<SortKey>)> {
    list.first()?.expr.as_window().map(|(_, _, partition, order)| (partition, order))
}

/// Computes neighbouring windows that have the same keys in one pass.
pub fn collapse(plan: &Plan) -> Option<Plan> {
    let (Node::Window(upper), [input]) = plan.parts() else { return None };
    let (Node::Window(lower), [source]) = input.parts() else { return None };
    let available = source.output_set();
    let is_independent = upper.iter().all(|item| item.expr.reads_only(&available));
    (is_independent && keys(upper) == keys(lower)).then(|| source.then(Node::Window([&lower[..], upper].concat())))
}

/// Sorts only the first rows of each partition when a filter keeps no others.
///
/// Under `row_number() OVER (ORDER BY k) <= 10`, the window's input becomes the first ten rows by `k`.
pub fn limit_ranked_rows(plan: &Plan) -> Option<Plan> {
    let (Node::Filter(condition), [window]) = plan.parts() else { return None };
    let (Node::Window(list), [input]) = window.parts() else { return None };
    let (partition, order) = keys(list)?;
    // Any other function could look at the rows that are dropped.
    let functions = list.iter().map(|item| function_name(&item.expr.args()[0]));
    // Of several, the one that gives the lowest numbers drops the fewest rows.
    let function =
        functions.map(|name| ["dense_rank", "rank", "row_number"].into_iter().find(|known| *known == name)).min()??;
    let rows = condition.conjuncts().iter().filter_map(|term| greatest_rank(term, list)).min()?;
    let rows = u64::try_from(rows).ok().filter(|rows| *rows <= MAX_RANK_LIMIT && is_deterministic(window))?;
    let first = match (partition, function) {
        _ if order.is_empty() => return None,
        ([], "row_number") => input.then(Node::Sort { keys: order, global: true }).limit(rows),
        _ => input.then(Node::WindowGroupLimit(GroupLimit { partition: partition.to_vec(), order, function, rows })),
    };
    Some(plan.with_inputs(vec![window.with_inputs(vec![first])]))
}

fn greatest_rank(condition: &Expr, list: &[Named]) -> Option<i64> {
    let (value, comparison, literal) = against_literal(condition)?;
    list.iter().find(|item| Some(&item.column) == value.as_column())?;
    let bound = literal.as_literal()?.as_i64()?;
    match comparison {
        Comparison::Equal | Comparison::LessOrEqual => Some(bound),
        Comparison::Less => Some(bound - 1),
        _ => None,
    }
}
