//! Constants and NULLs.

use firesteel_plan::expr::Comparison;
use firesteel_plan::function::Kernel;
use firesteel_plan::{Expr, Op, Plan, Result, Tree};

use crate::Optimizer;
use crate::predicates::{is_null_literal, propagates_null};

/// Computes a constant once instead of for each batch.
///
/// `1 + 2` becomes `3`.
pub fn fold(expr: &Expr, optimizer: &Optimizer) -> Option<Expr> {
    if !is_foldable(expr) {
        return None;
    }
    // A constant that fails stays, since no row may reach it. `raise_failures` reports those that every row would.
    optimizer.fold(expr).inspect_err(|_| optimizer.saw_failing_constant.set(true)).ok()
}

fn is_foldable(expr: &Expr) -> bool {
    expr.is_constant() && !matches!(expr.op(), Op::Literal(_) | Op::Lambda(_))
}

/// Fails if the plan holds a failing constant outside any branch, as Spark does even when there are no rows.
pub fn raise_failures(plan: &Plan, optimizer: &Optimizer) -> Result<()> {
    if !optimizer.saw_failing_constant.get() {
        return Ok(());
    }
    let raises = |expr: &Expr| expr.args_of("raise_error").or(expr.args_of("assert_true")).is_some();
    let mut pending: Vec<&Expr> = plan.walk().into_iter().flat_map(|node| node.node().exprs()).rev().collect();
    while let Some(expr) = pending.pop() {
        if is_foldable(expr) && expr.find(&raises).is_none() {
            optimizer.fold(expr)?;
        } else {
            pending.extend(unconditional_args(expr).iter().rev());
        }
    }
    Ok(())
}

/// The arguments that are evaluated for every row that the expression is.
pub fn unconditional_args(expr: &Expr) -> &[Expr] {
    match expr.parts() {
        (Op::Lambda(_), _) => &[],
        (Op::And | Op::Or | Op::Case | Op::In, args) => &args[..1],
        (Op::Call(callee), _) if callee.has_filter || matches!(callee.function.kernel, Kernel::Lazy(_)) => &[],
        (_, args) => args,
    }
}

/// Uses what is known about NULLs.
///
/// `a + NULL` becomes `NULL`, `a <=> NULL` becomes `isnull(a)`, and `isnull(a)` is false if `a` cannot be NULL.
pub fn propagate_null(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let null = || Some(Expr::null(expr.data_type().clone()));
    match expr.parts() {
        (Op::IsNull, [value]) if !value.nullable() => Some(Expr::of(false)),
        (Op::IsNotNull, [value]) if !value.nullable() => Some(Expr::of(true)),
        (Op::Compare(Comparison::NullSafeEqual), [a, b]) if is_null_literal(b) => Some(a.is_null()),
        (Op::Compare(Comparison::NullSafeEqual), [a, b]) if is_null_literal(a) => Some(b.is_null()),
        (Op::In, [value, _, ..]) if is_null_literal(value) => null(),
        (_, args) if propagates_null(expr) && args.iter().any(is_null_literal) => null(),
        _ => shorten_coalesce(expr),
    }
}

fn shorten_coalesce(expr: &Expr) -> Option<Expr> {
    let args = expr.args_of("coalesce")?;
    let reachable = args.iter().position(|arg| !arg.nullable()).map_or(args, |last| &args[..=last]);
    let mut kept: Vec<Expr> = reachable.iter().filter(|arg| !is_null_literal(arg)).cloned().collect();
    match kept.len() {
        0 => Some(Expr::null(expr.data_type().clone())),
        1 => kept.pop(),
        count => (count < args.len()).then(|| expr.with_args(kept)),
    }
}
