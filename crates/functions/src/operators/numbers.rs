//! Arithmetic on whole numbers, floats and intervals.

use arrow::datatypes::IntervalMonthDayNano;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{Call, DataType, Error, Result, error};
use num_traits::ops::overflowing::OverflowingMul;
use num_traits::{Float, PrimInt, WrappingAdd, WrappingNeg, WrappingSub};

use super::arithmetic::{OnFailure, Operator};
use crate::vectorized::{Native, binary, total, unary, with_native};
use crate::{ANSI_SETTING, rows};

trait Integer: Native + PrimInt + WrappingAdd + WrappingSub + WrappingNeg + OverflowingMul + Into<i64> {}

impl<T: Native + PrimInt + WrappingAdd + WrappingSub + WrappingNeg + OverflowingMul + Into<i64>> Integer for T {}

/// `ARITHMETIC_OVERFLOW`, naming the function that tolerates it, if there is one.
#[cold]
pub fn overflow(message: &str, tolerant: Option<&str>) -> Error {
    error!(
        Arithmetic,
        "ARITHMETIC_OVERFLOW",
        "{message}.{alternative} With {config} off, this is not an error.",
        message = message,
        alternative = tolerant.map(|name| format!(" `{name}` gives NULL instead.")).unwrap_or_default(),
        config = ANSI_SETTING,
    )
}

#[cold]
pub fn by_zero(operator: Operator) -> Error {
    let (condition, tolerant) = match operator {
        Operator::Remainder | Operator::Modulo => ("REMAINDER_BY_ZERO", "try_mod"),
        _ => ("DIVIDE_BY_ZERO", "try_divide"),
    };
    error!(
        Arithmetic,
        condition,
        "Division by zero. For NULL, use `{tolerant}` or turn {config} off.",
        config = ANSI_SETTING
    )
}

#[cold]
fn interval_overflow(tolerant: Option<&str>) -> Error {
    match tolerant {
        Some(name) => error!(
            Arithmetic,
            "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
            "The interval overflows. {functionName} gives NULL instead.",
            functionName = format!("`{name}`"),
        ),
        None => error!(Arithmetic, "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "The interval overflows."),
    }
}

#[cold]
fn binary_overflow(operator: Operator, data_type: &DataType, a: i64, b: i64) -> Error {
    let (symbol, tolerant) = match operator {
        Operator::Add => ("+", "try_add"),
        Operator::Subtract => ("-", "try_subtract"),
        Operator::Multiply => ("*", "try_multiply"),
        _ => return overflow("Overflow in integral divide", Some("try_divide")),
    };
    match data_type {
        DataType::Int | DataType::Long | DataType::CalendarInterval => overflow("overflow", Some(tolerant)),
        DataType::Byte | DataType::Short => error!(
            Arithmetic,
            "BINARY_ARITHMETIC_OVERFLOW",
            "{value1} {symbol} {value2} overflows. {functionName} gives NULL instead.",
            value1 = format!("{a}S"),
            symbol = symbol,
            value2 = format!("{b}S"),
            functionName = format!("`{tolerant}`"),
        ),
        _ => interval_overflow(Some(tolerant)),
    }
}

pub fn kernel(operator: Operator, on_failure: OnFailure, data_type: &DataType) -> Result<ScalarKernel> {
    let never_wraps = data_type.is_ansi_interval() && on_failure == OnFailure::Wrap && operator != Operator::Quotient;
    let on_failure = if never_wraps { OnFailure::Error } else { on_failure };
    match data_type {
        DataType::Float | DataType::Double => {
            with_native!(data_type, T in floats => Ok(floats::<T>(operator, on_failure)))
        }
        DataType::CalendarInterval => rows::map(move |a: IntervalMonthDayNano, b: IntervalMonthDayNano| {
            let (exact, wrapped) = match operator {
                Operator::Add => (a.checked_add(b), a.wrapping_add(b)),
                _ => (a.checked_sub(b), a.wrapping_sub(b)),
            };
            or_overflow(exact, wrapped, on_failure, || binary_overflow(operator, &DataType::CalendarInterval, 0, 0))
        }),
        _ => with_native!(data_type, T in integers => Ok(integers::<T>(operator, on_failure, data_type.clone()))),
    }
}

fn or_overflow<T>(
    exact: Option<T>,
    wrapped: T,
    on_failure: OnFailure,
    error: impl FnOnce() -> Error,
) -> Result<Option<T>> {
    if exact.is_some() || on_failure == OnFailure::Wrap { Ok(Some(wrapped)) } else { on_failure.fail(error) }
}

fn floats<T: Native + Float>(operator: Operator, on_failure: OnFailure) -> ScalarKernel {
    Box::new(move |args, rows| {
        let refuse = |_: T, _: T| on_failure.fail::<T>(|| by_zero(operator));
        let modulo = |a: T, b: T| if a % b < T::zero() { (a % b + b) % b } else { a % b };
        match operator {
            Operator::Add => binary(args, rows, |a, b| (a + b, false), refuse),
            Operator::Subtract => binary(args, rows, |a, b| (a - b, false), refuse),
            Operator::Multiply => binary(args, rows, |a, b| (a * b, false), refuse),
            Operator::Divide | Operator::Quotient => binary(args, rows, |a, b| (a / b, b.is_zero()), refuse),
            Operator::Remainder => binary(args, rows, |a, b| (a % b, b.is_zero()), refuse),
            Operator::Modulo => binary(args, rows, |a, b| (modulo(a, b), b.is_zero()), refuse),
        }
    })
}

fn integers<T: Integer>(operator: Operator, on_failure: OnFailure, data_type: DataType) -> ScalarKernel {
    let (zero, checks) = (T::zero(), on_failure != OnFailure::Wrap);
    // Overflow shows in the sign bits, which vector instructions can test; the processor's flag cannot be.
    let add = move |a: T, b: T| {
        let sum = a.wrapping_add(&b);
        (sum, checks & ((a ^ sum) & (b ^ sum) < zero))
    };
    let subtract = move |a: T, b: T| {
        let difference = a.wrapping_sub(&b);
        (difference, checks & ((a ^ b) & (a ^ difference) < zero))
    };
    let multiply = move |a: T, b: T| {
        let (product, overflowed) = a.overflowing_mul(&b);
        (product, checks & overflowed)
    };
    let remainder = move |a: T, b: T| if b == zero || b == !zero { zero } else { a % b };
    let modulo = move |a: T, b: T| match remainder(a, b) {
        negative if negative < zero => remainder(negative.wrapping_add(&b), b),
        rest => rest,
    };
    Box::new(move |args, rows| {
        let error = |a: T, b: T| {
            if b == zero { by_zero(operator) } else { binary_overflow(operator, &data_type, a.into(), b.into()) }
        };
        let refuse = |a: T, b: T| on_failure.fail::<T>(|| error(a, b));
        match operator {
            Operator::Add => binary(args, rows, add, refuse),
            Operator::Subtract => binary(args, rows, subtract, refuse),
            Operator::Multiply => binary(args, rows, multiply, refuse),
            Operator::Remainder => binary(args, rows, |a, b| (remainder(a, b), b == zero), refuse),
            Operator::Modulo => binary(args, rows, |a, b| (modulo(a, b), b == zero), refuse),
            Operator::Divide | Operator::Quotient => {
                let quotient = |a: T, b: T| match i64::checked_div(a.into(), b.into()) {
                    Some(quotient) => (quotient, false),
                    None => (i64::MIN, checks || b == zero),
                };
                binary(args, rows, quotient, |a, b| on_failure.fail(|| error(a, b)))
            }
        }
    })
}

/// `-x`, or `abs(x)` if `only_negatives`.
pub fn sign_kernel(call: &Call, only_negatives: bool) -> Result<ScalarKernel> {
    let (data_type, is_interval) = (call.data_type, call.data_type.is_ansi_interval());
    let on_failure = if is_interval { OnFailure::Error } else { OnFailure::of(call) };
    let error =
        move || if is_interval && !only_negatives { interval_overflow(None) } else { overflow("overflow", None) };
    match data_type {
        DataType::CalendarInterval => rows::map(move |value: IntervalMonthDayNano| {
            or_overflow(value.checked_neg(), value.wrapping_neg(), on_failure, error)
        }),
        DataType::Float | DataType::Double => with_native!(data_type, T in floats => {
            Ok(Box::new(move |args, rows| total(&args[0], rows, |x: T| if only_negatives { x.abs() } else { -x })))
        }),
        _ => with_native!(data_type, T in [I8 i8, I16 i16, I32 i32, I64 i64, I128 i128] => {
            let fast = move |x: T| (if only_negatives { x.wrapping_abs() } else { x.wrapping_neg() }, x == T::MIN);
            Ok(Box::new(move |args, rows| unary(&args[0], rows, fast, |x| or_overflow(None, x, on_failure, error))))
        }),
    }
}
