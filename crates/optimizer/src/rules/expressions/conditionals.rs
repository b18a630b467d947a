//! CASE and IF.

use firesteel_plan::expr::Comparison;
use firesteel_plan::function::Notation;
use firesteel_plan::{Expr, Op};
use itertools::Itertools;

use crate::Optimizer;
use crate::predicates::{as_bool, is_null_literal};

/// `[when, then, ..., else?]`.
pub fn branches(expr: &Expr) -> Option<&[Expr]> {
    if *expr.op() == Op::Case { Some(expr.args()) } else { expr.args_of("if") }
}

fn values(branches: &[Expr]) -> impl Iterator<Item = &Expr> {
    branches.chunks(2).filter_map(<[Expr]>::last)
}

/// Removes branches that no row can take, and choices that make no difference.
///
/// `CASE WHEN false THEN a WHEN true THEN b ELSE c END` becomes `b`, and `if(p, true, false)` becomes `p <=> true`.
pub fn simplify(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let args = branches(expr)?;
    let mut kept = Vec::new();
    for branch in args.chunks(2) {
        match branch {
            [when, _] if as_bool(when) == Some(false) || is_null_literal(when) => {}
            [when, then] if as_bool(when) == Some(true) => {
                kept.push(then.clone());
                break;
            }
            [otherwise] if is_null_literal(otherwise) && *expr.op() == Op::Case => {}
            _ => kept.extend_from_slice(branch),
        }
    }
    match kept.as_slice() {
        [] => Some(Expr::null(expr.data_type().clone())),
        [only] => Some(only.clone()),
        _ if kept.len() < args.len() => Some(expr.with_args(kept)),
        [.., last] if kept.len() % 2 == 1 && expr.is_deterministic() && values(&kept).all_equal() => Some(last.clone()),
        [when, then, otherwise] => {
            let (then, _) = as_bool(then).zip(as_bool(otherwise)).filter(|(then, otherwise)| then != otherwise)?;
            let holds = when.compare(Comparison::NullSafeEqual, &Expr::of(true));
            Some(if then { holds } else { holds.negated() })
        }
        _ => None,
    }
}

/// Applies an operator in the branches of a CASE that chooses among literals, where it is folded.
///
/// `if(p, 1, 2) + 1` becomes `if(p, 1 + 1, 2 + 1)`.
pub fn apply_in_branches(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let is_operator = match expr.op() {
        Op::Call(callee) => matches!(callee.function.notation, Notation::Infix(_)),
        op => matches!(op, Op::Compare(_) | Op::Cast(_) | Op::Not | Op::IsNull | Op::IsNotNull),
    };
    let conditional = expr.args().iter().filter(|arg| is_operator && arg.as_literal().is_none()).exactly_one().ok()?;
    let mut args = branches(conditional)?.to_vec();
    // Each branch that is not folded would be one more copy of the operator.
    values(&args).filter(|value| value.as_literal().is_none()).at_most_one().ok()?;
    if args.len() % 2 == 0 {
        args.push(Expr::null(conditional.data_type().clone()));
    }
    for value in args.chunks_mut(2).filter_map(<[Expr]>::last_mut) {
        *value = expr.map_args(&mut |arg| if arg.is(conditional) { value.clone() } else { arg.clone() });
    }
    let nullable = values(&args).any(Expr::nullable);
    Some(Expr::new(conditional.op().clone(), args, expr.data_type().clone(), nullable))
}
