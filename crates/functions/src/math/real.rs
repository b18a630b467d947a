//! Functions of doubles. Those that Java computes with fdlibm come from its port, `libm`, to agree in the last digit.

use std::f64::consts::{E, LN_2, PI};

use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, param};
use firesteel_plan::{Callee, DataType, Expr, Function, Result};

use crate::vectorized::{total, unary};
use crate::{bind, cast, coercion, mismatch, rows};

const PAIR: &[Param] = &[param("a", Accepts::Double), param("b", Accepts::Double)];
const MEASURE: Accepts = Accepts::OneOf(&[Accepts::Double, Accepts::YearMonth, Accepts::DayTime]);

const REAL: Function = Function {
    params: &[param("expr", Accepts::Double)],
    returns: Returns::Type(&DataType::Double),
    nulls: Nulls::PropagateOrNull,
    notation: Notation::With(|call, args, _| format!("{}({})", call.name.to_uppercase(), args.join(", "))),
    ..Function::DEFAULT
};

/// A function of one double, and its example. With `above`, it is NULL at or below that bound.
macro_rules! real {
    ($name:literal, $function:expr, $doc:literal, $argument:literal => $result:literal $(, above $bound:literal)?) => {
        Function {
            names: &[$name],
            doc: $doc,
            examples: &[(concat!($name, "(", $argument, ")"), $result)],
            kernel: Kernel::Scalar(|_| {
                Ok(Box::new(|args, rows| {
                    unary(&args[0], rows, |x: f64| ($function(x), false $(|| x <= $bound)?), |_| Ok(None::<f64>))
                }))
            }),
            ..REAL
        }
    };
}

pub static FUNCTIONS: &[Function] = &[
    real!("sqrt", f64::sqrt, "The square root.", "4" => "2.0"),
    real!("cbrt", libm::cbrt, "The cube root.", "27" => "3.0"),
    real!("exp", libm::exp, "e to the power of `expr`.", "1" => "2.7182818284590455"),
    real!("expm1", libm::expm1, "`exp(expr) - 1`, precise near zero.", "1" => "1.718281828459045"),
    real!("log10", libm::log10, "The logarithm to base 10.", "1000" => "3.0", above 0.0),
    real!("log2", |x| libm::log(x) / LN_2, "The logarithm to base 2.", "8" => "3.0", above 0.0),
    real!("log1p", libm::log1p, "`ln(1 + expr)`, precise near zero.", "-1" => "NULL", above -1.0),
    Function { notation: Notation::Call, ..real!("ln", libm::log, "The natural logarithm.", "0" => "NULL", above 0.0) },
    real!("sin", f64::sin, "The sine of an angle in radians.", "1" => "0.8414709848078965"),
    real!("cos", f64::cos, "The cosine of an angle in radians.", "1" => "0.5403023058681398"),
    real!("tan", f64::tan, "The tangent of an angle in radians.", "1" => "1.5574077246549023"),
    real!("cot", |x: f64| 1.0 / x.tan(), "`1 / tan(expr)`.", "0" => "Infinity"),
    real!("sec", |x: f64| 1.0 / x.cos(), "`1 / cos(expr)`.", "0" => "1.0"),
    real!("csc", |x: f64| 1.0 / x.sin(), "`1 / sin(expr)`.", "0" => "Infinity"),
    real!("asin", libm::asin, "The inverse sine, in radians.", "1" => "1.5707963267948966"),
    real!("acos", libm::acos, "The inverse cosine, in radians.", "1" => "0.0"),
    real!("atan", libm::atan, "The inverse tangent, in radians.", "1" => "0.7853981633974483"),
    real!("sinh", sinh, "The hyperbolic sine.", "1" => "1.1752011936438014"),
    real!("cosh", cosh, "The hyperbolic cosine.", "1" => "1.543080634815244"),
    real!("tanh", tanh, "The hyperbolic tangent.", "0.3" => "0.2913126124515909"),
    real!("asinh", libm::asinh, "The inverse hyperbolic sine.", "1" => "0.881373587019543"),
    real!("acosh", |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, "The inverse hyperbolic cosine.", "0.5" => "NaN"),
    real!("atanh", |x: f64| (libm::log1p(x) - libm::log1p(-x)) / 2.0, "The inverse hyperbolic tangent.", "0.3" => "0.3095196042031117"),
    real!("degrees", f64::to_degrees, "Radians as degrees.", "1.1" => "63.02535746439056"),
    real!("radians", f64::to_radians, "Degrees as radians.", "1.1" => "0.019198621771937627"),
    Function {
        notation: Notation::Call,
        ..real!("rint", f64::round_ties_even, "The nearest whole double; the even one at a tie.", "-0.2" => "-0.0")
    },
    Function {
        names: &["signum", "sign"],
        params: &[param("expr", MEASURE)],
        notation: Notation::With(|call, args, _| upper_unless("sign", call, args)),
        doc: "-1.0, 0.0 or 1.0, by the sign of a number or an interval.",
        examples: &[("sign(-40)", "-1.0"), ("signum(INTERVAL 1 DAY)", "1.0")],
        kernel: Kernel::Scalar(|call| match call.arg_type(0) {
            DataType::YearMonth(..) => rows::map(|months: i32| Ok(f64::from(months.signum()))),
            DataType::DayTime(..) => rows::map(|micros: i64| Ok(micros.signum() as f64)),
            _ => Ok(Box::new(|args, rows| total(&args[0], rows, |x: f64| if x == 0.0 { x } else { x.signum() }))),
        }),
        ..REAL
    },
    Function {
        names: &["log"],
        params: PAIR,
        overload: Some(|callee, args| match args {
            [value] => {
                bind::call("log", [bind::call("e", [], &callee.settings)?, value.clone()], &callee.settings).map(Some)
            }
            _ => Ok(None),
        }),
        doc: "The logarithm of `b` to base `a`; with one argument, its natural logarithm.",
        examples: &[("log(10, 100)", "2.0"), ("log(0)", "NULL")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|base: f64, x: f64| {
                Ok(if base <= 0.0 || x <= 0.0 { None } else { Some(libm::log(x) / libm::log(base)) })
            })
        }),
        ..REAL
    },
    Function {
        names: &["power", "pow"],
        params: PAIR,
        nulls: Nulls::Propagate,
        notation: Notation::With(|call, args, _| upper_unless("pow", call, args)),
        doc: "`a` to the power of `b`.",
        examples: &[("pow(2, 3)", "8.0"), ("pow(1, double('NaN'))", "NaN")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|a: f64, b: f64| Ok(if a.abs() == 1.0 && !b.is_finite() { f64::NAN } else { libm::pow(a, b) }))
        }),
        ..REAL
    },
    Function {
        names: &["atan2"],
        params: PAIR,
        nulls: Nulls::Propagate,
        doc: "The angle of the point whose y is `a` and whose x is `b`, in radians.",
        examples: &[("atan2(-0D, -1)", "3.141592653589793")],
        kernel: Kernel::Scalar(|_| rows::map(|y: f64, x: f64| Ok(libm::atan2(y + 0.0, x + 0.0)))),
        ..REAL
    },
    Function {
        names: &["hypot"],
        params: PAIR,
        nulls: Nulls::Propagate,
        doc: "`sqrt(a * a + b * b)`, without overflow on the way.",
        examples: &[("hypot(3, 4)", "5.0")],
        kernel: Kernel::Scalar(|_| rows::map(|a: f64, b: f64| Ok(libm::hypot(a, b)))),
        ..REAL
    },
    Function {
        names: &["e"],
        params: &[],
        doc: "Euler's number.",
        examples: &[("e()", "2.718281828459045")],
        kernel: Kernel::Rewrite(|_, _| Ok(Expr::of(E))),
        ..REAL
    },
    Function {
        names: &["pi"],
        params: &[],
        doc: "The ratio of a circle's circumference to its diameter.",
        examples: &[("pi()", "3.141592653589793")],
        kernel: Kernel::Rewrite(|_, _| Ok(Expr::of(PI))),
        ..REAL
    },
    Function {
        names: &["factorial"],
        params: &[param("expr", Accepts::Int)],
        returns: Returns::Type(&DataType::Long),
        notation: Notation::Call,
        doc: "The factorial of a number from 0 to 20, and otherwise NULL.",
        examples: &[("factorial(5)", "120"), ("factorial(21)", "NULL")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|n: i32| Ok((0..=20).contains(&n).then(|| (1..=n.into()).product::<i64>())))
        }),
        ..REAL
    },
    Function {
        names: &["width_bucket"],
        params: &[
            param("value", MEASURE),
            param("min", MEASURE),
            param("max", MEASURE),
            param("buckets", Accepts::Long),
        ],
        coerce: Some(same_measure),
        returns: Returns::Type(&DataType::Long),
        notation: Notation::Call,
        doc: "Which of the equal buckets from `min` to `max` holds `value`, from 1; 0 before them, and one more after.",
        examples: &[("width_bucket(5.35, 0.024, 10.06, 5)", "3"), ("width_bucket(3, 10, 0, 5)", "4")],
        kernel: Kernel::Scalar(|call| match call.arg_type(0) {
            DataType::YearMonth(..) => {
                rows::map(|x: i32, a: i32, b: i32, n: i64| Ok(bucket(x.into(), a.into(), b.into(), n)))
            }
            DataType::DayTime(..) => {
                rows::map(|x: i64, a: i64, b: i64, n: i64| Ok(bucket(x as f64, a as f64, b as f64, n)))
            }
            _ => rows::map(|x: f64, a: f64, b: f64, n: i64| Ok(bucket(x, a, b, n))),
        }),
        ..REAL
    },
];

/// Spark shows a function's own name in upper case, and its alias as written.
pub fn upper_unless(alias: &str, call: &Callee, args: &[String]) -> String {
    format!("{}({})", if call.name == alias { alias.to_owned() } else { call.name.to_uppercase() }, args.join(", "))
}

/// Beyond this, `exp(-x)` adds nothing to `exp(x)`.
const ONE_SIDED: f64 = 22.0;

// In these three, `libm` changes formula at other points than Java does, which shows in the last digit.
fn sinh(x: f64) -> f64 {
    if (ONE_SIDED..709.0).contains(&x.abs()) { (0.5 * libm::exp(x.abs())).copysign(x) } else { libm::sinh(x) }
}

fn cosh(x: f64) -> f64 {
    if !(LN_2 / 2.0..ONE_SIDED).contains(&x.abs()) {
        return libm::cosh(x);
    }
    let growth = libm::exp(x.abs());
    0.5 * growth + 0.5 / growth
}

fn tanh(x: f64) -> f64 {
    if x.abs() >= 1.0 {
        return libm::tanh(x);
    }
    let decay = libm::expm1(-2.0 * x.abs());
    (decay / (decay + 2.0)).copysign(x)
}

fn same_measure(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let Some(common) = coercion::wider_common_type(args[..3].iter().map(Expr::data_type), &callee.settings) else {
        return Err(mismatch::different_types(callee, &args, &args[..3]));
    };
    args[..3].iter_mut().for_each(|arg| *arg = cast::implicit(arg.clone(), &common, &callee.settings));
    Ok(args)
}

fn bucket(value: f64, start: f64, end: f64, count: i64) -> Option<i64> {
    if count <= 0 || count == i64::MAX || value.is_nan() || start == end || !start.is_finite() || !end.is_finite() {
        return None;
    }
    let (value, start, end) = if start < end { (value, start, end) } else { (-value, -start, -end) };
    Some(match value {
        _ if value < start => 0,
        _ if value >= end => count + 1,
        _ => ((count as f64 * (value - start) / (end - start)) as i64).wrapping_add(1),
    })
}
