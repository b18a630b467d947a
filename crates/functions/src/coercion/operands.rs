//! The two operands of an operator.

use firesteel_plan::function::Accepts;
use firesteel_plan::{Callee, DataType, Expr, Result, Settings};

use super::common::with_string;
use super::{accepts_as_is, cast_all, default_type, has_date, has_same_shape, is_atomic, tightest_type};
use crate::{cast, decimal, mismatch};

pub fn is_decimal(expr: &Expr) -> bool {
    matches!(expr.data_type(), DataType::Decimal(..))
}

/// The type of the string and the type of the other operand, if just one is a string.
fn string_and_other(args: &[Expr]) -> Option<(&DataType, &DataType)> {
    let (left, right) = (args[0].data_type(), args[1].data_type());
    (left.is_string() != right.is_string()).then(|| if left.is_string() { (left, right) } else { (right, left) })
}

/// In ANSI mode, reads a string as what the other operand is.
pub fn promote_string(args: Vec<Expr>, settings: &Settings) -> Vec<Expr> {
    let types = string_and_other(&args).filter(|_| settings.ansi());
    match types.and_then(|(string, other)| with_string(string, other, settings)) {
        Some(common) => cast_all(args, &common, settings),
        None => args,
    }
}

/// Outside ANSI mode, arithmetic reads any string as a DOUBLE.
pub fn promote_for_arithmetic(args: Vec<Expr>, settings: &Settings) -> Vec<Expr> {
    if settings.ansi() {
        return promote_string(args, settings);
    }
    let promote =
        |arg: Expr| if arg.data_type().is_string() { cast::implicit(arg, &DataType::Double, settings) } else { arg };
    args.into_iter().map(promote).collect()
}

pub fn promote_for_comparison(args: Vec<Expr>, is_equality: bool, settings: &Settings) -> Vec<Expr> {
    let Some((string, other)) = string_and_other(&args).filter(|_| !settings.ansi()) else {
        return promote_string(args, settings);
    };
    let dates_as_text = settings.flag("spark.sql.legacy.typeCoercion.datetimeToString.enabled", false);
    let common = match other {
        DataType::Decimal(..) => DataType::Double,
        DataType::Timestamp if is_equality => DataType::Timestamp,
        _ if has_date(other) && dates_as_text => string.clone(),
        _ if is_atomic(other) && !other.is_ansi_interval() => other.clone(),
        _ => return args,
    };
    cast_all(args, &common, settings)
}

/// Beside a decimal, a whole number becomes a decimal, and a float makes both doubles.
pub fn meet_decimal(args: Vec<Expr>, settings: &Settings) -> Vec<Expr> {
    if !args.iter().any(is_decimal) {
        return args;
    }
    if args.iter().any(|arg| arg.data_type().is_floating()) {
        return cast_all(args, &DataType::Double, settings);
    }
    let counts_digits = settings.flag("spark.sql.legacy.literal.pickMinimumPrecision", true);
    let as_decimal = |arg: Expr| {
        let data_type = match (arg.data_type(), arg.as_literal().and_then(|value| value.as_i128())) {
            (DataType::Short | DataType::Int | DataType::Long, Some(value)) if counts_digits => {
                Some(DataType::Decimal(value.abs().checked_ilog10().unwrap_or(0) as u8 + 1, 0))
            }
            (other, _) => decimal::type_for(other),
        };
        data_type.into_iter().fold(arg, |arg, data_type| cast::implicit(arg, &data_type, settings))
    };
    args.into_iter().map(as_decimal).collect()
}

/// Gives the operands their tightest type, which must be one that the operator `accepts`. Two decimals stay as they are.
pub fn unify(callee: &Callee, mut args: Vec<Expr>, accepts: &Accepts) -> Result<Vec<Expr>> {
    let (left, right, settings) = (args[0].data_type(), args[1].data_type(), &callee.settings);
    if *left == DataType::Null && left == right {
        args = cast_all(args, &default_type(accepts), settings);
    } else if !has_same_shape(left, right) && !args.iter().all(is_decimal) {
        let is_usable = |common: &DataType| {
            accepts_as_is(accepts, common) || (common.is_string() && [left, right].contains(&&DataType::Null))
        };
        let Some(common) = tightest_type(left, right, settings).filter(is_usable) else {
            return Err(mismatch!(
                callee,
                &args,
                "BINARY_OP_DIFF_TYPES",
                "the operands are {left} and {right}, which do not go together.",
                left = left.quoted(),
                right = right.quoted(),
            ));
        };
        args = cast_all(args, &common, settings);
    }
    if !accepts_as_is(accepts, args[0].data_type()) {
        return Err(mismatch!(
            callee,
            &args,
            "BINARY_OP_WRONG_TYPE",
            "the operator takes {inputType}, not {actualDataType}.",
            inputType = mismatch::describe(accepts),
            actualDataType = args[0].data_type().quoted(),
        ));
    }
    Ok(args)
}
