//! Arithmetic.

use firesteel_plan::{Expr, Op};

use crate::Optimizer;

/// Gathers the literals of a chain of integer additions or multiplications, so that they are folded into one.
///
/// `(a + 1) + (b + 2)` becomes `(a + b) + (1 + 2)`.
pub fn gather_literals(expr: &Expr, optimizer: &Optimizer) -> Option<Expr> {
    let Op::Call(callee) = expr.op() else { return None };
    let [left, right] = expr.args() else { return None };
    if !matches!(callee.function.name(), "+" | "*") || !expr.data_type().is_integral() || !expr.is_deterministic() {
        return None;
    }
    // Each operand has been through this rule, so it has at most one literal, at its top.
    let split = |operand: &'_ Expr| match operand.args() {
        _ if operand.as_literal().is_some() => (None, Some(operand.clone())),
        [a, b] | [b, a] if operand.op() == expr.op() && b.as_literal().is_some() => (Some(a.clone()), Some(b.clone())),
        _ => (Some(operand.clone()), None),
    };
    let ((a, Some(x)), (b, Some(y))) = (split(left), split(right)) else { return None };
    let rest = a.into_iter().chain(b).reduce(|a, b| expr.with_args(vec![a, b]))?;
    // Literals that overflow together might not have overflowed one at a time.
    let literal = optimizer.fold(&expr.with_args(vec![x, y])).ok()?;
    Some(expr.with_args(vec![rest, literal]))
}
