//! Calls that have a cheaper form.

use firesteel_plan::expr::Comparison;
use firesteel_plan::{DataType, Expr, Op};

use itertools::Itertools;

use crate::Optimizer;
use crate::predicates::is_exact;

/// Replaces a simple pattern with plain searches.
///
/// `s LIKE 'a%'` becomes `startswith(s, 'a')`.
pub fn simplify_like(expr: &Expr, optimizer: &Optimizer) -> Option<Expr> {
    let [text, pattern, escape @ ..] = expr.args_of("like")? else { return None };
    let escape = escape.first().map_or(Some("\\"), |escape| escape.as_literal()?.as_str())?;
    let pattern = pattern.as_literal()?.as_str()?;
    if *text.data_type() != DataType::STRING || pattern.contains('_') || pattern.contains(escape) {
        return None;
    }
    let search = |name: &str, part: &str| optimizer.call(name, vec![text.clone(), Expr::of(part)]).ok();
    let parts: Vec<&str> = pattern.split('%').dedup_by(|a, b| a.is_empty() && b.is_empty()).collect();
    match parts[..] {
        [whole] if whole == pattern => Some(text.compare(Comparison::Equal, &Expr::of(whole))),
        [start, ""] => search("startswith", start),
        ["", end] => search("endswith", end),
        ["", middle, ""] => search("contains", middle),
        // The length keeps the two parts from overlapping.
        [start, end] if text.as_column().is_some() => {
            let least = Expr::of(i32::try_from(start.chars().count() + end.chars().count()).ok()?);
            let is_long =
                optimizer.call("length", vec![text.clone()]).ok()?.compare(Comparison::GreaterOrEqual, &least);
            Expr::all([is_long, search("startswith", start)?, search("endswith", end)?])
        }
        _ => None,
    }
}

/// Changes case once.
///
/// `upper(lower(s))` becomes `upper(s)`, as in Spark.
pub fn last_case_change(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    fn input(expr: &Expr) -> Option<&Expr> {
        expr.args_of("upper").or_else(|| expr.args_of("lower"))?.first()
    }
    Some(expr.with_args(vec![input(input(expr)?)?.clone()]))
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

/// Builds no struct, array or map just to take one part of it.
///
/// `named_struct('a', x, 'b', y).a`, `array(x, y)[0]` and `map('a', x)['a']` become `x`.
pub fn part_of_new_value(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    if let (Op::GetField(position), [built]) = expr.parts() {
        return built.args_of("named_struct").or(built.args_of("$struct"))?.get(2 * position + 1).cloned();
    }
    if let Some([built, index]) = expr.args_of("$get_item") {
        return built.args_of("array")?.get(usize::try_from(index.as_literal()?.as_i64()?).ok()?).cloned();
    }
    let [built, key] = expr.args_of("$get_map_value")? else { return None };
    let entries = built.args_of("map").filter(|_| is_exact(key.data_type()))?.chunks(2);
    // A key that is computed, NULL or repeated could make the map an error.
    let mut keys = entries.clone().map(|entry| entry[0].as_literal().filter(|key| !key.is_null()));
    let is_valid = keys.clone().all_unique() && keys.all(|key| key.is_some());
    entries.filter(|entry| is_valid && entry[0] == *key).map(|entry| entry[1].clone()).next()
}
