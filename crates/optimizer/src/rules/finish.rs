//! Removes what only analysis and printing need.

use firesteel_plan::expr::Features;
use firesteel_plan::function::Kernel;
use firesteel_plan::logical::{Join, JoinHint};
use firesteel_plan::{Expr, Named, Node, Plan, Result, deep};

use super::expressions::constants::unconditional_args;
use crate::Optimizer;
use crate::plans::{extended, selected};

/// Removes aliases and views, and moves each hint to the nearest join above it.
pub fn remove_markers(plan: &Plan, _: &Optimizer) -> Result<Plan> {
    Ok(unmarked(plan).0)
}

/// The plan, and the hint that it still has for a join above.
fn unmarked(plan: &Plan) -> (Plan, Option<JoinHint>) {
    let (inputs, hints): (Vec<Plan>, Vec<_>) = deep(|| plan.inputs().iter().map(unmarked).unzip());
    match (plan.node(), hints.as_slice()) {
        (Node::Hint(hint), _) => (inputs[0].clone(), Some(*hint)),
        (Node::Alias(_) | Node::View(_), &[hint]) => (inputs[0].clone(), hint),
        (Node::Join(join), &[left, right]) if left.or(right).is_some() => {
            (Plan::new(Node::Join(Join { hints: [left, right], ..join.clone() }), inputs), None)
        }
        (_, &[hint]) => (plan.with_inputs(inputs), hint),
        _ => (plan.with_inputs(inputs), None),
    }
}

/// Replaces each call that is defined as another expression with that expression.
pub fn expand_rewrites(plan: &Plan, _: &Optimizer) -> Result<Plan> {
    if !plan.has(Features::REWRITE) {
        return Ok(plan.clone());
    }
    plan.try_rewrite_up(&mut |node| {
        let drawn = draw_once(node);
        let expanded = drawn.as_ref().unwrap_or(node).try_map_exprs(&mut expand)?;
        Ok(Some(if drawn.is_some() { selected(&expanded, node.output()) } else { expanded }))
    })
}

fn expand(expr: &Expr) -> Result<Expr> {
    if !expr.has(Features::REWRITE) {
        return Ok(expr.clone());
    }
    let expr = expr.try_map_args(&mut expand)?;
    match expr.as_call().map(|call| (call, call.function.kernel)) {
        Some((call, Kernel::Rewrite(meaning))) => deep(|| expand(&meaning(call.callee, call.args)?)),
        _ => Ok(expr),
    }
}

/// A definition may use an argument twice, so `rand()` in `rand() BETWEEN a AND b` is computed below the node.
fn draw_once(plan: &Plan) -> Option<Plan> {
    let (Node::Project(_) | Node::Filter(_), [input]) = plan.parts() else { return None };
    let mut drawn = Vec::new();
    let node =
        plan.has(Features::NONDETERMINISTIC).then(|| plan.node().map_exprs(&mut |expr| hoist(expr, &mut drawn)))?;
    (!drawn.is_empty()).then(|| extended(input, drawn).then(node))
}

fn hoist(expr: &Expr, drawn: &mut Vec<Named>) -> Expr {
    if expr.is_deterministic() || !expr.has(Features::REWRITE) {
        return expr.clone();
    }
    let is_rewrite = expr.as_call().is_some_and(|call| matches!(call.function.kernel, Kernel::Rewrite(_)));
    expr.map_args(&mut |arg| {
        if is_rewrite && arg.is(&expr.args()[0]) && !arg.is_deterministic() && !arg.has(Features::REWRITE) {
            let value = arg.alias("_common_expr");
            let column = value.column.expr();
            drawn.push(value);
            return column;
        }
        let is_reached = unconditional_args(expr).iter().any(|reached| reached.is(arg));
        if is_reached { hoist(arg, drawn) } else { arg.clone() }
    })
}
