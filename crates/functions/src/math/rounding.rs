//! `round`, `bround`, `ceil` and `floor`.

use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, error};

use super::real::upper_unless;
use crate::decimal::{self, Rounding};
use crate::operators::overflow;
use crate::rows::{self, Unscaled};
use crate::vectorized::with_native;
use crate::{cast, coercion, eval, mismatch};

const ROUND: Function = Function {
    params: &[param("expr", Accepts::Numeric), param("scale", Accepts::Int).or(|| Expr::of(0)).constant()],
    returns: Returns::With(|_, args| rounded_type(args)),
    nulls: Nulls::PropagateOrNull,
    ..Function::DEFAULT
};

const DIRECTED: Function = Function {
    params: &[param("expr", Accepts::Any), param("scale", Accepts::Any).optional()],
    coerce: Some(coerce_directed),
    returns: Returns::With(|_, args| match (args[0].data_type(), args.len()) {
        (_, 2) => rounded_type(args),
        (&DataType::Decimal(precision, scale), _) => Ok(DataType::Decimal(precision - scale + scale.min(1), 0)),
        _ => Ok(DataType::Long),
    }),
    notation: Notation::With(|call, args, _| {
        upper_unless(if args.len() == 2 { call.name } else { "ceiling" }, call, args)
    }),
    ..ROUND
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["round"],
        doc: "Rounds to `scale` digits after the point, away from zero at a tie.",
        examples: &[
            ("round(2.5)", "3"),
            ("round(1.005D, 2)", "1.01"),
            ("round(525, -1)", "530"),
            ("round(-0.2D)", "0.0"),
        ],
        kernel: Kernel::Scalar(|call| to_scale(call, Rounding::HalfUp)),
        ..ROUND
    },
    Function {
        names: &["bround"],
        doc: "Rounds to `scale` digits after the point, to the even neighbour at a tie.",
        examples: &[("bround(2.5D)", "2.0"), ("bround(525, -1)", "520")],
        kernel: Kernel::Scalar(|call| to_scale(call, Rounding::HalfEven)),
        ..ROUND
    },
    Function {
        names: &["ceil", "ceiling"],
        doc: "Rounds up to a whole number, or to `scale` digits after the point.",
        examples: &[("ceil(-0.1D)", "0"), ("ceil(3.14115, -3)", "1000")],
        kernel: Kernel::Scalar(|call| directed(call, Rounding::Ceiling, f64::ceil)),
        ..DIRECTED
    },
    Function {
        names: &["floor"],
        doc: "Rounds down to a whole number, or to `scale` digits after the point.",
        examples: &[("floor(-0.10)", "-1"), ("floor(-0.35, 1)", "-0.4")],
        kernel: Kernel::Scalar(|call| directed(call, Rounding::Floor, f64::floor)),
        ..DIRECTED
    },
];

/// The wanted digits after the point, within bounds beyond which nothing changes.
fn digits(args: &[Expr]) -> Result<i32> {
    let value = args.get(1).map(eval::constant).transpose()?.flatten();
    Ok(value.and_then(|value| value.as_i64()).unwrap_or(0).clamp(-400, 400) as i32)
}

fn rounded_type(args: &[Expr]) -> Result<DataType> {
    let &DataType::Decimal(precision, scale) = args[0].data_type() else { return Ok(args[0].data_type().clone()) };
    let (whole, digits) = (i32::from(precision - scale) + 1, digits(args)?);
    let kept = digits.clamp(0, scale.into());
    Ok(decimal::bounded((whole + kept).max(1 - digits), kept))
}

fn coerce_directed(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    if let Some(scale) = args.get(1)
        && (*scale.data_type() != DataType::Int || eval::constant(scale)?.is_none_or(|value| value.is_null()))
    {
        return Err(mismatch::not_constant_argument(callee, "scale", &DataType::Int));
    }
    let accepts = match args.len() {
        1 => Accepts::OneOf(&[Accepts::Double, Accepts::Decimal, Accepts::Long]),
        _ => Accepts::Decimal,
    };
    let accepted = coercion::accepted_type(args[0].data_type(), &accepts, &callee.settings)
        .ok_or_else(|| mismatch::unexpected_type(callee, &args, 0, mismatch::describe(&accepts)))?;
    args[0] = cast::implicit(args[0].clone(), &accepted, &callee.settings);
    Ok(args)
}

fn directed(call: &Call, rounding: Rounding, round: fn(f64) -> f64) -> Result<ScalarKernel> {
    if *call.arg_type(0) != DataType::Double {
        return to_scale(call, rounding);
    }
    let (checks, limit) = (call.settings.ansi(), -(i64::MIN as f64));
    rows::map(
        move |x: f64| {
            if checks && (x >= limit || x < -limit) { Err(overflow("overflow", None)) } else { Ok(round(x) as i64) }
        },
    )
}

fn to_scale(call: &Call, rounding: Rounding) -> Result<ScalarKernel> {
    let (digits, checks) = (digits(call.args)?, call.settings.ansi());
    let is_null = call.literal(1).is_some_and(|scale| scale.is_null());
    match (call.arg_type(0), call.data_type) {
        _ if is_null => cast::Conversion::new(&DataType::Null, call.data_type, &call.settings).kernel(),
        (&DataType::Decimal(_, from), &DataType::Decimal(precision, scale)) => {
            let kernel = rows::map(move |Unscaled(value): Unscaled| {
                let rounded = round_exact(value, i32::from(from) - digits, i32::from(scale) - digits, rounding);
                rounded
                    .filter(|value| decimal::fits(*value, precision))
                    .ok_or_else(|| too_wide(value, from, precision, scale))
            });
            Ok(decimal::storing(kernel?, call.data_type))
        }
        (DataType::Float | DataType::Double, data_type) => {
            with_native!(data_type, T in floats => rows::map(move |x: T| {
                Ok(num_traits::AsPrimitive::<T>::as_(round_double(num_traits::AsPrimitive::<f64>::as_(x), digits, rounding)))
            }))
        }
        (_, data_type) => with_native!(data_type, T in integers => rows::map(move |x: T| {
            let rounded = round_exact(x.into(), -digits, -digits, rounding).unwrap_or_default();
            T::try_from(rounded).or_else(|_| if checks { Err(overflow("Overflow", None)) } else { Ok(rounded as T) })
        })),
    }
}

/// Drops digits, and then appends zeros. Counts below zero do nothing.
fn round_exact(value: i128, dropped: i32, zeros: i32, rounding: Rounding) -> Option<i128> {
    match rounding.drop_digits(value, dropped.max(0) as u32) {
        kept if kept == 0 || zeros <= 0 => Some(kept),
        kept => kept.checked_mul(10i128.checked_pow(zeros as u32)?),
    }
}

/// Rounds the shortest decimal that reads back as `x`, so that 1.005 is a tie.
fn round_double(x: f64, digits: i32, rounding: Rounding) -> f64 {
    match x.is_finite().then(|| decimal::scale_double(x, digits, rounding)).flatten() {
        Some(scaled) if (0..=38).contains(&digits) => decimal::to_double(scaled, digits as u8),
        Some(scaled) => format!("{scaled}e{}", -digits).parse().unwrap_or(x),
        // It has far fewer digits than are kept.
        None => x,
    }
}

#[cold]
fn too_wide(value: i128, from_scale: u8, precision: u8, scale: u8) -> firesteel_plan::Error {
    let text = decimal::to_text(value, from_scale);
    error!(
        Arithmetic,
        "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
        "Once rounded, {originalValue} does not fit in DECIMAL({precision}, {scale}).",
        originalValue = text,
        precision = precision,
        scale = scale,
    )
}
