//! Calls that have a cheaper form.

use firesteel_plan::expr::Comparison;
use firesteel_plan::{DataType, Expr, Op};

use crate::Optimizer;

/// Replaces a pattern that has `%` only at its ends with a plain search.
///
/// `s LIKE 'a%'` becomes `startswith(s, 'a')`.
pub fn simplify_like(expr: &Expr, optimizer: &Optimizer) -> Option<Expr> {
    let [text, pattern, escape @ ..] = expr.args_of("like")? else { return None };
    let escape = escape.first().map_or(Some("\\"), |escape| escape.as_literal()?.as_str())?;
    let pattern = pattern.as_literal()?.as_str()?;
    let core = pattern.trim_matches('%');
    if *text.data_type() != DataType::STRING || core.contains(['%', '_']) || pattern.contains(escape) {
        return None;
    }
    let search = match (pattern.starts_with('%'), pattern.ends_with('%')) {
        (false, false) => return Some(text.compare(Comparison::Equal, &Expr::of(core))),
        (false, true) => "startswith",
        (true, false) => "endswith",
        (true, true) => "contains",
    };
    optimizer.call(search, vec![text.clone(), Expr::of(core)]).ok()
}

/// Copies each part once.
///
/// `concat(concat(a, b), c)` becomes `concat(a, b, c)`.
pub fn combine_concats(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let args = expr.args_of("concat")?;
    let parts = |arg: &Expr| arg.args_of("concat").filter(|parts| !parts.is_empty()).map(<[Expr]>::to_vec);
    args.iter().find_map(parts).filter(|_| args.iter().all(|arg| arg.data_type() == expr.data_type()))?;
    Some(expr.with_args(args.iter().flat_map(|arg| parts(arg).unwrap_or_else(|| vec![arg.clone()])).collect()))
}

/// Builds no struct just to take one field.
///
/// `named_struct('a', x, 'b', y).a` becomes `x`.
pub fn field_of_new_struct(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let (Op::GetField(position), [built]) = expr.parts() else { return None };
    let args = built.args_of("named_struct").or(built.args_of("$struct"))?;
    args.get(2 * position + 1).cloned()
}
