//! Casts.

use firesteel_plan::expr::CastMode;
use firesteel_plan::{DataType, Expr, Op};

use crate::Optimizer;
use crate::predicates::against_literal;

/// Removes a cast to the type that its input has.
pub fn remove_needless(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let (Op::Cast(_), [input]) = expr.parts() else { return None };
    (input.data_type() == expr.data_type()).then(|| input.clone())
}

/// Compares in the narrower type, so that no value is cast and a scan can use the condition.
///
/// `cast(i as bigint) > 5L` becomes `i > 5`.
pub fn unwrap_in_comparison(expr: &Expr, optimizer: &Optimizer) -> Option<Expr> {
    if let (Op::In, [value, list @ ..]) = expr.parts() {
        let input = widened(value)?;
        let list = list.iter().map(|item| narrowed(item, input.data_type(), optimizer));
        return Some(expr.with_args(std::iter::once(Some(input.clone())).chain(list).collect::<Option<_>>()?));
    }
    let (value, comparison, literal) = against_literal(expr)?;
    let input = widened(value)?;
    Some(input.compare(comparison, &narrowed(literal, input.data_type(), optimizer)?))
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

/// The same number in another type, if that type has it.
fn narrowed(literal: &Expr, to: &DataType, optimizer: &Optimizer) -> Option<Expr> {
    literal.as_literal()?;
    let convert = |value: &Expr, to: &DataType| {
        optimizer.fold(&optimizer.library.cast(value.clone(), to, CastMode::Try, optimizer.settings).ok()?).ok()
    };
    let narrow = convert(literal, to)?;
    (convert(&narrow, literal.data_type())? == *literal).then_some(narrow)
}
