//! What conditions imply.

use firesteel_plan::expr::{ColumnMap, ColumnSet, Comparison, Features};
use firesteel_plan::function::Kernel;
use firesteel_plan::{Collation, Column, DataType, Expr, Op, Value, deep};

use crate::rules::expressions::casts::widened;
use crate::rules::projections::is_cheap;

pub(crate) fn is_null_literal(expr: &Expr) -> bool {
    expr.as_literal().is_some_and(Value::is_null)
}

pub(crate) fn as_bool(expr: &Expr) -> Option<bool> {
    expr.as_literal()?.as_bool()
}

/// Whether equal values of this type are indistinguishable, unlike `0.0` and `-0.0`, or `a` and `A` in a collation.
pub(crate) fn is_exact(data_type: &DataType) -> bool {
    !data_type.any(&|part| part.is_floating() || part.collation().is_some_and(|name| name != Collation::BINARY))
}

/// Whether this node is NULL whenever one of its arguments is.
pub(crate) fn propagates_null(expr: &Expr) -> bool {
    match expr.op() {
        Op::Compare(comparison) => *comparison != Comparison::NullSafeEqual,
        Op::Not | Op::Cast(_) | Op::GetField(_) => true,
        Op::Call(callee) => {
            callee.function.nulls.propagates() && matches!(callee.function.kernel, Kernel::Scalar(_) | Kernel::Lazy(_))
        }
        _ => false,
    }
}

/// False only if no input can make `expr` raise an error.
pub(crate) fn may_fail(expr: &Expr) -> bool {
    let can_raise = |expr: &Expr| match expr.op() {
        Op::Cast(_) => {
            widened(expr).is_none() && *expr.data_type() != DataType::Double || expr.args()[0].data_type().is_string()
        }
        Op::Call(callee) => match (callee.function.name(), expr.data_type()) {
            // The result has room for any operands unless its precision was capped.
            ("/", DataType::Decimal(..DataType::MAX_PRECISION, _) | DataType::Double) => expr.args()[1]
                .as_literal()
                .is_none_or(|divisor| divisor.as_i128() == Some(0) || divisor.as_f64() == Some(0.0)),
            ("+" | "-" | "*", DataType::Decimal(..DataType::MAX_PRECISION, _) | DataType::Double) => false,
            (
                "like" | "startswith" | "endswith" | "contains" | "substr" | "substring" | "coalesce" | "if" | "year",
                _,
            ) => false,
            _ => true,
        },
        op => matches!(op, Op::Subquery(_) | Op::Python(_)),
    };
    expr.find(&can_raise).is_some()
}

/// The columns and struct fields that cannot be NULL where `condition` holds, as Spark infers them.
pub(crate) fn required_values(condition: &Expr) -> Vec<&Expr> {
    let mut values = Vec::new();
    let start = if let (Op::IsNotNull, [inner]) = condition.parts() { inner } else { condition };
    start.visit(&mut |expr| {
        let is_stored = expr.has(Features::COLUMN) && is_cheap(expr);
        values.extend(is_stored.then_some(expr));
        !is_stored && expr.has(Features::COLUMN) && propagates_null(expr)
    });
    values
}

/// Whether `condition` cannot hold when all of `columns` are NULL.
pub(crate) fn rejects_nulls(condition: &Expr, columns: &ColumnSet) -> bool {
    match condition.parts() {
        (Op::And, terms) => terms.iter().any(|term| deep(|| rejects_nulls(term, columns))),
        (Op::Or, terms) => terms.iter().all(|term| deep(|| rejects_nulls(term, columns))),
        (Op::IsNotNull, [inner]) => becomes_null(inner, columns),
        _ => becomes_null(condition, columns),
    }
}

fn becomes_null(expr: &Expr, columns: &ColumnSet) -> bool {
    let is_null = |arg: &Expr| deep(|| becomes_null(arg, columns));
    match expr.parts() {
        (Op::Column(column), _) => columns.contains(&column.id),
        (Op::Literal(value), _) => value.is_null(),
        (Op::In, [value, _, ..]) => is_null(value),
        (Op::Case, args) => args.chunks(2).all(|branch| branch.last().is_some_and(is_null)),
        (_, args) => propagates_null(expr) && args.iter().any(is_null),
    }
}

/// A comparison with a literal on one side, turned so that the literal is on the right.
pub(crate) fn against_literal(condition: &Expr) -> Option<(&Expr, Comparison, &Expr)> {
    match condition.parts() {
        (Op::Compare(comparison), [left, right]) if right.as_literal().is_some() => Some((left, *comparison, right)),
        (Op::Compare(comparison), [left, right]) if left.as_literal().is_some() => {
            Some((right, comparison.flipped(), left))
        }
        _ => None,
    }
}

/// The column, if `condition` only compares one column with literals. Such a condition cannot fail, and holds of
/// any value that equals the column's.
pub(crate) fn restricted_column(condition: &Expr) -> Option<&Column> {
    match condition.parts() {
        (Op::In, [value, list @ ..]) if list.iter().all(|item| item.as_literal().is_some()) => value.as_column(),
        (Op::And | Op::Or | Op::Not, [first, rest @ ..]) => {
            let column = deep(|| restricted_column(first))?;
            rest.iter().all(|term| deep(|| restricted_column(term)) == Some(column)).then_some(column)
        }
        _ => against_literal(condition)?.0.as_column(),
    }
}

/// The sides of `a = b`, if both are columns of one type.
pub(crate) fn equated_columns(condition: &Expr) -> Option<(&Column, &Column)> {
    let (Op::Compare(Comparison::Equal), [a, b]) = condition.parts() else { return None };
    Some((a.as_column()?, b.as_column()?)).filter(|(a, b)| a.data_type == b.data_type && a != b)
}

/// Each of the `restrictions` on a column that `conditions` equate with one in `target`, restated for that one.
pub(crate) fn mirrored(restrictions: &[Expr], conditions: &[Expr], target: &ColumnSet) -> Vec<Expr> {
    let pairs = conditions.iter().filter_map(equated_columns).flat_map(|(a, b)| [(a, b), (b, a)]);
    let pairs = pairs.filter(|(from, to)| target.contains(&to.id) && !target.contains(&from.id));
    let restate = |(from, to): (&Column, &Column)| {
        let on_column = restrictions.iter().filter(|restriction| restricted_column(restriction) == Some(from));
        on_column.map(|restriction| restriction.substitute(&ColumnMap::from_iter([(from.id, to.expr())]))).collect()
    };
    pairs.flat_map::<Vec<Expr>, _>(restate).collect()
}

/// A condition that `condition` implies, made of its parts that pass `usable`.
pub(crate) fn weakened(condition: &Expr, usable: &dyn Fn(&Expr) -> bool) -> Option<Expr> {
    let part = |term: &Expr| deep(|| weakened(term, usable));
    match condition.parts() {
        (Op::And, terms) => Expr::all(terms.iter().filter_map(part)),
        (Op::Or, terms) => Expr::any(terms.iter().map(part).collect::<Option<Vec<_>>>()?),
        _ => usable(condition).then(|| condition.clone()),
    }
}

/// An equality that a hash join can use: the left input's side, the right input's, and whether it is `<=>`.
pub(crate) fn join_key<'a>(condition: &'a Expr, left: &dyn Fn(&Column) -> bool) -> Option<(&'a Expr, &'a Expr, bool)> {
    let (Op::Compare(comparison @ (Comparison::Equal | Comparison::NullSafeEqual)), [a, b]) = condition.parts() else {
        return None;
    };
    let side = |expr: &Expr| {
        let columns = expr.columns();
        let side = left(columns.first()?);
        columns.iter().all(|column| left(column) == side).then_some(side)
    };
    let null_safe = *comparison == Comparison::NullSafeEqual;
    match (side(a)?, side(b)?) {
        _ if !condition.is_deterministic() => None,
        (true, false) => Some((a, b, null_safe)),
        (false, true) => Some((b, a, null_safe)),
        _ => None,
    }
}

/// `a <=> b` for each pair.
pub(crate) fn all_same(left: &[Column], right: &[Column]) -> Vec<Expr> {
    left.iter().zip(right).map(|(a, b)| a.expr().compare(Comparison::NullSafeEqual, &b.expr())).collect()
}

/// Whether `expr`, written out as a tree, has at most `limit` nodes.
pub(crate) fn is_within(expr: &Expr, limit: usize) -> bool {
    let mut nodes = 0;
    expr.visit(&mut |_| {
        nodes += 1;
        nodes <= limit
    });
    nodes <= limit
}
