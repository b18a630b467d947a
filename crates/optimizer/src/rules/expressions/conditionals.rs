//! CASE and IF.

use firesteel_plan::{Expr, Op};

use crate::Optimizer;
use crate::predicates::{against_literal, as_bool, is_null_literal};

/// `[when, then, ..., else?]`.
fn branches(expr: &Expr) -> Option<&[Expr]> {
    if *expr.op() == Op::Case { Some(expr.args()) } else { expr.args_of("if") }
}

/// Removes branches that no row can take.
///
/// `CASE WHEN false THEN a WHEN true THEN b ELSE c END` becomes `b`.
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
            _ => kept.extend_from_slice(branch),
        }
    }
    match kept.len() {
        0 => Some(Expr::null(expr.data_type().clone())),
        1 => kept.pop(),
        count => (count < args.len()).then(|| expr.with_args(kept)),
    }
}

/// Compares in the branches of a CASE that chooses among literals, where each comparison is folded.
///
/// `CASE WHEN p THEN 'a' ELSE 'b' END = 'a'` becomes `CASE WHEN p THEN true ELSE false END`.
pub fn compare_in_branches(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let (conditional, comparison, literal) = against_literal(expr)?;
    let mut args = branches(conditional)?.to_vec();
    if args.len() % 2 == 0 {
        args.push(Expr::null(conditional.data_type().clone()));
    }
    for value in args.chunks_mut(2).filter_map(<[Expr]>::last_mut) {
        value.as_literal()?;
        *value = value.compare(comparison, literal);
    }
    Some(Expr::case(args))
}
