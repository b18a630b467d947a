//! Moves a subquery's correlated conditions to its top, where they become a join's condition.

use firesteel_plan::expr::{Comparison, Features};
use firesteel_plan::logical::Join;
use firesteel_plan::{Expr, Named, Node, Op, Plan, deep};
use itertools::Itertools;

use crate::plans::{extended, filtered, is_inner, join_conjuncts, named, never_padded};

fn is_correlated(expr: &Expr) -> bool {
    expr.has(Features::OUTER)
}

/// An uncorrelated plan and conditions such that filtering the one by the others gives `plan`, with more columns.
pub(super) fn lift(plan: &Plan) -> Option<(Plan, Vec<Expr>)> {
    if !plan.has(Features::OUTER) {
        return Some((plan.clone(), Vec::new()));
    }
    deep(|| match plan.parts() {
        (Node::Filter(condition), [input]) => {
            let (input, below) = lift(input)?;
            let (correlated, plain): (Vec<Expr>, _) = condition.conjuncts().into_iter().partition(is_correlated);
            Some((filtered(&input, plain), [below, correlated].concat()))
        }
        (Node::Join(join), [left, right]) => through_join(join, [left, right]),
        (Node::Sort { .. }, [input]) => lift(input),
        _ if plan.node().exprs().into_iter().any(is_correlated) => None,
        (Node::Project(list), [input]) => {
            let (input, conditions) = lift(input)?;
            let mut list = list.clone();
            for column in conditions.iter().flat_map(Expr::columns) {
                match list.iter().find(|item| item.column == *column) {
                    Some(item) if item.is_alias() => return None,
                    Some(_) => {}
                    None => list.push(column.into()),
                }
            }
            Some((input.project(list), conditions))
        }
        (Node::Aggregate { grouping, list }, [input]) if !grouping.is_empty() => into_grouping(grouping, list, input),
        (Node::Generate(_), [input]) => {
            lift(input).map(|(input, conditions)| (plan.with_inputs(vec![input]), conditions))
        }
        _ => None,
    })
}

fn through_join(join: &Join, inputs: [&Plan; 2]) -> Option<(Plan, Vec<Expr>)> {
    let (mut conditions, plain): (Vec<Expr>, Vec<Expr>) = join_conjuncts(join).into_iter().partition(is_correlated);
    if !conditions.is_empty() && !is_inner(&join.join_type) {
        return None;
    }
    let mut lifted = Vec::new();
    for (input, is_whole) in inputs.into_iter().zip(never_padded(&join.join_type)) {
        let (input, below) = lift(input).filter(|(_, below)| is_whole || below.is_empty())?;
        conditions.extend(below);
        lifted.push(input);
    }
    Some((Plan::new(Node::Join(Join { condition: Expr::all(plain), ..join.clone() }), lifted), conditions))
}

/// Lifts equalities through an aggregate by grouping on their inner sides too. Any other condition on the inner
/// rows would choose among the rows of a group.
pub(super) fn into_grouping(grouping: &[Expr], list: &[Named], input: &Plan) -> Option<(Plan, Vec<Expr>)> {
    if list.iter().any(|item| is_correlated(&item.expr)) {
        return None;
    }
    let (input, conditions) = lift(input)?;
    let mut keys: Vec<Named> = Vec::new();
    let mut over_key = |condition: &Expr| {
        if !condition.has(Features::COLUMN) {
            return Some(condition.clone());
        }
        let (Op::Compare(Comparison::Equal | Comparison::NullSafeEqual), sides) = condition.parts() else {
            return None;
        };
        let inner = sides.iter().position(|side| !is_correlated(side))?;
        if sides[1 - inner].has(Features::COLUMN) || !condition.is_deterministic() {
            return None;
        }
        let key = named(&sides[inner], "_groupingexpression");
        let mut sides = sides.to_vec();
        sides[inner] = key.column.expr();
        keys.push(key);
        Some(condition.with_args(sides))
    };
    let conditions = conditions.iter().map(&mut over_key).collect::<Option<_>>()?;
    let columns = keys.iter().map(|key| Named::from(&key.column));
    let grouping = grouping.iter().cloned().chain(columns.clone().map(|key| key.expr)).unique().collect_vec();
    // With no key at all, the aggregate would give its one row even where the conditions fail.
    grouping.first()?;
    let list = list.iter().cloned().chain(columns).unique().collect();
    Some((extended(&input, keys.clone()).aggregate(grouping, list), conditions))
}
