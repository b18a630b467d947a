//! Casts.

use std::cmp::Ordering;

use firesteel_plan::expr::{CastMode, Comparison};
use firesteel_plan::settings::TIME_ZONE;
use firesteel_plan::{DataType, Expr, Op, Value};

use crate::Optimizer;
use crate::predicates::{against_literal, is_null_literal};

/// Removes a cast to the type that its input has, and one that only widens a number on the way to a wider type.
pub fn remove_needless(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let (Op::Cast(_), [input]) = expr.parts() else { return None };
    if input.data_type() == expr.data_type() {
        return Some(input.clone());
    }
    Some(expr.with_args(vec![widened(input)?.clone()])).filter(|direct| widened(direct).is_some())
}

/// Compares in the narrower type, so that no value is cast and a scan can use the condition.
///
/// `cast(i as bigint) > 5L` becomes `i > 5`, and `cast(i as double) < 2.5` becomes `i <= 2`.
pub fn unwrap_in_comparison(expr: &Expr, optimizer: &Optimizer) -> Option<Expr> {
    if let (Op::In, [value, list @ ..]) = expr.parts() {
        let input = widened(value)?;
        let list =
            list.iter().map(|item| nearest(item, input.data_type(), optimizer).filter(|(_, order)| order.is_eq())?.0);
        return Some(expr.with_args(std::iter::once(Some(input.clone())).chain(list).collect::<Option<_>>()?));
    }
    let (value, comparison, literal) = against_literal(expr)?;
    let input = widened(value).or_else(|| midnight(value, optimizer))?;
    let (nearest, order) = nearest(literal, input.data_type(), optimizer)?;
    // These are NULL where the input is, as the comparison was.
    let unknown = Expr::null(DataType::Boolean);
    let decided = |holds: bool| if holds { input.is_not_null().or(&unknown) } else { input.is_null().and(&unknown) };
    let wants_less = matches!(comparison, Comparison::Less | Comparison::LessOrEqual);
    Some(match (comparison, nearest, order) {
        (_, Some(equal), Ordering::Equal) => input.compare(comparison, &equal),
        _ if !input.is_deterministic() => return None,
        (Comparison::NullSafeEqual, ..) => Expr::of(false),
        (Comparison::Equal, ..) => decided(false),
        (_, None, order) => decided(wants_less == order.is_lt()),
        (_, Some(below), Ordering::Less) => {
            input.compare(if wants_less { Comparison::LessOrEqual } else { Comparison::Greater }, &below)
        }
        (_, Some(above), _) => {
            input.compare(if wants_less { Comparison::Less } else { Comparison::GreaterOrEqual }, &above)
        }
    })
}

/// The date in a cast of it to a timestamp, unless the cast is a view's that has another time zone.
fn midnight<'a>(expr: &'a Expr, optimizer: &Optimizer) -> Option<&'a Expr> {
    let (Op::Cast(cast), [input]) = expr.parts() else { return None };
    (*input.data_type() == DataType::Date
        && expr.data_type().is_timestamp()
        && cast.settings.get(TIME_ZONE) == optimizer.settings.get(TIME_ZONE))
    .then_some(input)
}

/// The input of a cast that keeps every value and their order.
pub fn widened(expr: &Expr) -> Option<&Expr> {
    let (Op::Cast(_), [input]) = expr.parts() else { return None };
    let (whole, scale) = digits(input.data_type())?;
    let keeps_values = match expr.data_type() {
        DataType::Double => input.data_type().is_integral() && whole <= 10,
        DataType::Decimal(..) => digits(expr.data_type()).is_some_and(|wide| wide.0 >= whole && wide.1 >= scale),
        wide => input.data_type().is_integral() && digits(wide)?.0 >= whole,
    };
    keeps_values.then_some(input)
}

/// The most digits before and after the point.
fn digits(data_type: &DataType) -> Option<(u8, u8)> {
    match data_type {
        DataType::Byte => Some((3, 0)),
        DataType::Short => Some((5, 0)),
        DataType::Int => Some((10, 0)),
        DataType::Long => Some((19, 0)),
        DataType::Decimal(precision, scale) => Some((precision.checked_sub(*scale)?, *scale)),
        _ => None,
    }
}

/// A value of the type `to` with no other between it and `literal`, and how it compares with `literal`. If `literal`
/// is out of the type's range there is none, and all of the type's values compare alike.
fn nearest(literal: &Expr, to: &DataType, optimizer: &Optimizer) -> Option<(Option<Expr>, Ordering)> {
    let wide = literal.as_literal()?;
    let convert = |value: &Expr, to: &DataType| {
        optimizer.fold(&optimizer.library.cast(value.clone(), to, CastMode::Try, optimizer.settings).ok()?).ok()
    };
    let compare = |a: &Value| match (a.as_i128().zip(wide.as_i128()), a.as_f64().zip(wide.as_f64())) {
        (Some((a, b)), _) => Some(a.cmp(&b)),
        (_, floats) => floats.and_then(|(a, b)| a.partial_cmp(&b)),
    };
    let narrow = convert(literal, to)?;
    if is_null_literal(&narrow) {
        let zero = convert(&Expr::of(0), literal.data_type()).filter(|_| to.is_numeric())?;
        return Some((None, compare(zero.as_literal()?)?));
    }
    Some((Some(narrow.clone()), compare(convert(&narrow, literal.data_type())?.as_literal()?)?))
}
