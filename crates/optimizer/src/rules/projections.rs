//! Rules for projections.

use firesteel_plan::expr::{ColumnMap, Features};
use firesteel_plan::{Expr, Named, Node, Op, Plan};

use itertools::Itertools;

use crate::plans::{by_position, definitions, is_deterministic, named};

/// Merges a projection into the projection or aggregate below it.
///
/// `Project([m + 1], Project([a * 2 AS m], x))` becomes `Project([a * 2 + 1], x)`.
pub fn collapse(plan: &Plan) -> Option<Plan> {
    let (Node::Project(upper), [input]) = plan.parts() else { return None };
    let (Node::Project(lower) | Node::Aggregate { list: lower, .. }, [source]) = input.parts() else { return None };
    let defined = definitions(lower);
    if !can_inline(upper, &defined) {
        return None;
    }
    let inlined = |item: &Named| match defined.get(&item.column.id) {
        Some(definition) if !item.is_alias() => item.with_expr(definition.clone()),
        _ if !item.is_alias() || defined.is_empty() => item.clone(),
        _ => item.with_expr(item.expr.substitute(&defined)),
    };
    let list = upper.iter().map(inlined).collect();
    let Node::Aggregate { grouping, .. } = input.node() else { return Some(source.project(list)) };
    // These need an operator of their own.
    let separate = Features::SUBQUERY | Features::PYTHON | Features::NONDETERMINISTIC;
    (!upper.iter().any(|item| item.expr.has(separate))).then(|| source.aggregate(grouping.clone(), list))
}

/// Not if that would compute something twice, or draw a random number for other rows than now.
fn can_inline(upper: &[Named], defined: &ColumnMap<Expr>) -> bool {
    let mut uses = ColumnMap::<usize>::default();
    let mut safe = true;
    for item in upper.iter().filter(|_| !defined.is_empty()) {
        let mut lambdas = 0;
        item.expr.visit(&mut |expr| {
            lambdas += usize::from(matches!(expr.op(), Op::Lambda(_)));
            if let Some(column) = expr.as_column()
                && let Some(definition) = defined.get(&column.id).filter(|definition| !is_cheap(definition))
            {
                let count = uses.entry(column.id).or_default();
                // A lambda's body runs once for each element.
                *count += 1 + lambdas;
                safe &= *count == 1 && (definition.is_deterministic() || expr.is(&item.expr));
            }
            safe && expr.has(Features::COLUMN)
        });
    }
    safe
}

pub fn is_cheap(mut expr: &Expr) -> bool {
    while let (Op::GetField(_), [parent]) = expr.parts() {
        expr = parent;
    }
    matches!(expr.op(), Op::Column(_) | Op::Outer(_) | Op::Literal(_)) || expr.is_aggregate()
}

/// Projects each input of a union, where the projection can merge with the one that is there.
pub fn through_union(plan: &Plan) -> Option<Plan> {
    let (Node::Project(list), [union]) = plan.parts() else { return None };
    let (Node::Union, [first, rest @ ..]) = union.parts() else { return None };
    if list.iter().any(|item| item.expr.has(Features::NONDETERMINISTIC | Features::SUBQUERY))
        || !plan.output().iter().all_unique()
    {
        return None;
    }
    let over = |arm: &Plan| {
        let columns = by_position(union.output(), arm.output());
        let item = |item: &Named| match (item.expr.substitute(&columns), item.is_alias()) {
            (expr, true) => expr.alias(item.column.name.clone()),
            (expr, false) => named(&expr, &item.column.name),
        };
        arm.project(list.iter().map(item).collect())
    };
    Some(union.with_inputs(std::iter::once(first.project(list.clone())).chain(rest.iter().map(over)).collect()))
}

/// Projects below a limit, where the projection can merge with the one that is there.
pub fn through_limit(plan: &Plan) -> Option<Plan> {
    let (Node::Project(_), [global]) = plan.parts() else { return None };
    let (Node::GlobalLimit(_), [local]) = global.parts() else { return None };
    let (Node::LocalLimit(_), inputs) = local.parts() else { return None };
    is_deterministic(plan).then(|| global.with_inputs(vec![local.with_inputs(vec![plan.with_inputs(inputs.to_vec())])]))
}

/// Removes a projection that gives its input as it is.
pub fn remove_noop(plan: &Plan) -> Option<Plan> {
    let (Node::Project(list), [input]) = plan.parts() else { return None };
    (plan.output() == input.output() && !list.iter().any(Named::is_alias)).then(|| input.clone())
}
