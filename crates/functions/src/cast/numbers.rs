//! Casts among numbers and booleans, and from whole numbers to BINARY.

use std::sync::Arc;

use arrow::array::{Array, BooleanArray};
use firesteel_plan::expr::CastMode;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{DataType, Result, Value};
use num_traits::{AsPrimitive, Bounded};

use super::Conversion;
use crate::decimal::{self, Rounding, power_of_ten};
use crate::rows::{self, Unscaled};
use crate::vectorized::{Native, test_each, total, unary, with_native};

pub fn kernel(cast: &Conversion) -> Result<ScalarKernel> {
    let (from, to, cast) = (&cast.from, &cast.to, cast.clone());
    match (from, to) {
        (DataType::Boolean, _) => {
            let mut to_byte = rows::map(|value: bool| Ok(i8::from(value)))?;
            let mut from_byte = cast.between(&DataType::Byte, to).kernel()?;
            Ok(Box::new(move |args, rows| from_byte(&[to_byte(args, rows)?.into()], rows)))
        }
        (_, DataType::Boolean) => with_native!(from, A in numbers => Ok(to_boolean::<A>())),
        (_, DataType::Binary) => with_native!(from, A in integers => rows::write(|out: &mut Vec<u8>, value: A| {
            out.extend(value.to_be_bytes());
            Ok(())
        })),
        (DataType::Float | DataType::Double, DataType::Decimal(precision, scale)) => {
            with_native!(from, A in floats => Ok(float_to_decimal::<A>(cast, *precision, *scale)))
        }
        (_, DataType::Decimal(..)) => with_native!(from, A in [I8 i8, I16 i16, I32 i32, I64 i64, I128 i128] => {
            with_native!(to, R in decimals => Ok(exact_to_decimal::<A, R>(cast)))
        }),
        (DataType::Decimal(_, scale), _) => from_decimal(cast, *scale),
        (_, DataType::Float | DataType::Double) => with_native!(from, A in numbers => {
            with_native!(to, R in floats => Ok(Box::new(|args, rows| total(&args[0], rows, <A as AsPrimitive<R>>::as_))))
        }),
        (DataType::Float | DataType::Double, _) => {
            with_native!(from, A in floats => with_native!(to, R in integers => Ok(float_to_integer::<A, R>(cast))))
        }
        _ => with_native!(from, A in integers => with_native!(to, R in integers => Ok(between_integers::<A, R>(cast)))),
    }
}

fn to_boolean<A: Native>() -> ScalarKernel {
    Box::new(|args, rows| {
        let array = args[0].to_array(rows)?;
        let values = test_each(A::slice(&array), |value| value != A::default());
        Ok(Arc::new(BooleanArray::new(values, array.nulls().cloned())))
    })
}

/// What a value that does not fit becomes: an error, NULL, or `wrapped`.
fn overflowed<R>(cast: &Conversion, value: Value, wrapped: R) -> Result<Option<R>> {
    cast.or_fail((cast.mode == CastMode::Legacy).then_some(wrapped), || cast.overflow(value))
}

fn between_integers<A: Native + AsPrimitive<R> + Into<i64>, R: Native + Into<i64>>(cast: Conversion) -> ScalarKernel {
    Box::new(move |args, rows| {
        let fast = |value: A| (value.as_(), value.as_().into() != value.into());
        unary(&args[0], rows, fast, |value| overflowed(&cast, value.into_value(), value.as_()))
    })
}

fn float_to_integer<A: Native + Into<f64>, R: Native + Bounded + Into<i64>>(cast: Conversion) -> ScalarKernel
where
    i64: AsPrimitive<R>,
{
    // Java saturates at the limits of INT or BIGINT, and then drops the high bits.
    let convert = |value: f64| -> R { if size_of::<R>() == 8 { value as i64 } else { i64::from(value as i32) }.as_() };
    let range = R::min_value().into() as f64..=R::max_value().into() as f64;
    Box::new(move |args, rows| {
        let careful = |value: A| match convert(value.into()) {
            truncated if range.contains(&value.into().trunc()) => Ok(Some(truncated)),
            wrapped => overflowed(&cast, value.into_value(), wrapped),
        };
        unary(&args[0], rows, |value: A| (convert(value.into()), !range.contains(&value.into())), careful)
    })
}

fn float_to_decimal<A: Native + Into<f64>>(cast: Conversion, precision: u8, scale: u8) -> ScalarKernel {
    let to = cast.to.clone();
    let convert = move |value: A| {
        let value: f64 = value.into();
        if !value.is_finite() {
            return Ok(None);
        }
        let unscaled = decimal::scale_double(value, scale.into(), Rounding::HalfUp);
        let fitting = unscaled.filter(|unscaled| decimal::fits(*unscaled, precision));
        cast.or_fail(fitting, || decimal::out_of_range(value, precision, scale))
    };
    decimal::storing(Box::new(move |args, rows| unary(&args[0], rows, |_| (0i128, true), &convert)), &to)
}

fn exact_to_decimal<A: Native + Into<i128>, R: Native>(cast: Conversion) -> ScalarKernel
where
    i128: AsPrimitive<R>,
{
    let (_, from_scale) = decimal::digits_of(&cast.from).unwrap_or_default();
    let (precision, scale) = decimal::digits_of(&cast.to).unwrap_or_default();
    let added = scale.saturating_sub(from_scale);
    // Values below the limit only gain zeros. There are none if digits are dropped.
    let limit = if scale < from_scale { 0 } else { power_of_ten(precision - added) };
    let factor = power_of_ten(added);
    Box::new(move |args, rows| {
        let fast =
            |value: A| (value.into().wrapping_mul(factor).as_(), value.into() >= limit || value.into() <= -limit);
        unary(&args[0], rows, fast, |value| {
            let moved = decimal::rescale(value.into(), from_scale, precision, scale).map(AsPrimitive::as_);
            cast.or_fail(moved, || decimal::out_of_range(decimal::to_text(value.into(), from_scale), precision, scale))
        })
    })
}

fn from_decimal(cast: Conversion, scale: u8) -> Result<ScalarKernel> {
    let (unit, to) = (power_of_ten(scale), cast.to.clone());
    match to {
        DataType::Double => rows::map(move |value: Unscaled| Ok(decimal::to_double(value.0, scale))),
        DataType::Float => rows::map(move |Unscaled(value): Unscaled| {
            let is_exact = value.unsigned_abs() < 1 << 24 && scale <= 10;
            Ok(if is_exact { Some(value as f32 / unit as f32) } else { decimal::to_text(value, scale).parse().ok() })
        }),
        _ => with_native!(to, R in integers => rows::map(move |Unscaled(value): Unscaled| {
            let whole = value / unit;
            R::try_from(whole).map_or_else(|_| overflowed(&cast, Value::Decimal(value), whole as R), |fit| Ok(Some(fit)))
        })),
    }
}
