//! The functions of the TIME type.

use firesteel_plan::calendar::NANOS_PER_SECOND;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::{parse_time, quote_string};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Settings, error, fail};

use super::DatetimeFormat;
use super::construct::{SECONDS, make_clock};
use super::errors::{field_out_of_bounds, or_fail, unknown_unit};
use super::kernels::{Compiled, decimal_unit, scale_rounded, widened};
use super::shift::unit_length;
use crate::rows::{self, Unscaled};

/// Like Spark, keeps TIME behind a setting.
pub fn check_time_type(settings: &Settings) -> Result<()> {
    if !settings.flag("spark.sql.timeType.enabled", false) {
        fail!(
            Analysis,
            "UNSUPPORTED_TIME_TYPE",
            "The TIME type is off. Set spark.sql.timeType.enabled to true to use it."
        );
    }
    Ok(())
}

pub fn require_time_type(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    check_time_type(&callee.settings).map(|()| args)
}

const TIME: Function = Function {
    coerce: Some(require_time_type),
    returns: Returns::Type(&DataType::Time(6)),
    nulls: Nulls::PropagateOrNull,
    ..Function::DEFAULT
};

const TO_TIME: Function =
    Function { params: &[param("str", Accepts::String), param("format", Accepts::String).optional()], ..TIME };

const FROM_COUNT: Function = Function { params: &[param("count", Accepts::Integral)], ..TIME };

const TO_COUNT: Function =
    Function { params: &[param("time", Accepts::Time)], returns: Returns::Type(&DataType::Long), ..TIME };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["make_time"],
        params: &[param("hour", Accepts::Int), param("minute", Accepts::Int), SECONDS],
        doc: "The time of day with these fields.",
        examples: &[("make_time(1, 2, 3.5)", "01:02:03.5")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|hour: i32, minute: i32, micros: i64| Ok(make_clock(hour, minute, micros)? * 1000))
        }),
        ..TIME
    },
    Function {
        names: &["to_time"],
        doc: "Reads a time by the pattern `format`, or as a cast does if there is none.",
        examples: &[("to_time('10', 'HH')", "10:00:00")],
        kernel: Kernel::Scalar(|call| to_time(call, true)),
        ..TO_TIME
    },
    Function {
        names: &["try_to_time"],
        notation: Notation::With(|_, args, _| format!("try_to_time(to_time({}))", args.join(", "))),
        doc: "Like `to_time`, but NULL for text that does not fit.",
        examples: &[("try_to_time('x')", "NULL")],
        kernel: Kernel::Scalar(|call| to_time(call, false)),
        ..TO_TIME
    },
    Function {
        names: &["time_trunc"],
        params: &[param("unit", Accepts::String), param("time", Accepts::Time)],
        returns: Returns::TypeOfArg(1),
        doc: "Rounds a time down to a unit, from MICROSECOND to HOUR.",
        examples: &[("time_trunc('hour', TIME '01:02')", "01:00:00")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|unit: &str, nanos: i64| Ok(nanos - nanos % unit_nanos(unit, "time_trunc")?))
        }),
        ..TIME
    },
    Function {
        names: &["time_diff"],
        params: &[param("unit", Accepts::String), param("start", Accepts::Time), param("end", Accepts::Time)],
        returns: Returns::Type(&DataType::Long),
        doc: "The whole units, from MICROSECOND to HOUR, from `start` to `end`.",
        examples: &[("time_diff('minute', TIME '01:02', TIME '03:04')", "122")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|unit: &str, start: i64, end: i64| Ok((end - start) / unit_nanos(unit, "time_diff")?))
        }),
        ..TIME
    },
    Function {
        names: &["time_from_seconds"],
        params: &[param("seconds", Accepts::Numeric)],
        doc: "The time this many seconds, which may have a fraction, after midnight.",
        examples: &[("time_from_seconds(1.5)", "00:00:01.5")],
        kernel: Kernel::Scalar(|call| from_count(call, NANOS_PER_SECOND)),
        ..TIME
    },
    Function {
        names: &["time_from_millis"],
        doc: "The time this many milliseconds after midnight.",
        examples: &[("time_from_millis(5)", "00:00:00.005")],
        kernel: Kernel::Scalar(|call| from_count(call, 1_000_000)),
        ..FROM_COUNT
    },
    Function {
        names: &["time_from_micros"],
        doc: "The time this many microseconds after midnight.",
        examples: &[("time_from_micros(5)", "00:00:00.000005")],
        kernel: Kernel::Scalar(|call| from_count(call, 1000)),
        ..FROM_COUNT
    },
    Function {
        names: &["time_to_seconds"],
        returns: Returns::Type(&DataType::Decimal(14, 6)),
        doc: "The seconds since midnight, with their fraction.",
        examples: &[("time_to_seconds(TIME '01:02:03.5')", "3723.500000")],
        kernel: Kernel::Scalar(|_| rows::map(|nanos: i64| Ok(nanos / 1000))),
        ..TO_COUNT
    },
    Function {
        names: &["time_to_millis"],
        doc: "The whole milliseconds since midnight.",
        examples: &[("time_to_millis(TIME '01:02')", "3720000")],
        kernel: Kernel::Scalar(|_| rows::map(|nanos: i64| Ok(nanos / 1_000_000))),
        ..TO_COUNT
    },
    Function {
        names: &["time_to_micros"],
        doc: "The whole microseconds since midnight.",
        examples: &[("time_to_micros(TIME '01:02')", "3720000000")],
        kernel: Kernel::Scalar(|_| rows::map(|nanos: i64| Ok(nanos / 1000))),
        ..TO_COUNT
    },
];

fn unit_nanos(unit: &str, function: &str) -> Result<i64> {
    match unit_length(unit) {
        Some((0, 0, micros)) => Ok(micros * 1000),
        _ => Err(unknown_unit("TIME_UNIT", function, unit)),
    }
}

fn from_count(call: &Call, length: i64) -> Result<ScalarKernel> {
    let unit = decimal_unit(call.arg_type(0));
    let checked = |nanos: Option<i64>| match nanos {
        Some(nanos) if (0..86_400 * NANOS_PER_SECOND).contains(&nanos) => Ok(nanos),
        _ => Err(field_out_of_bounds("time", "before midnight or after the end of the day")),
    };
    let kernel = if call.arg_type(0).is_floating() {
        rows::map(move |count: f64| checked(count.is_finite().then_some((count * length as f64) as i64)))
    } else {
        rows::map(move |Unscaled(count): Unscaled| checked(scale_rounded(length, count, unit)))
    };
    widened(call.data_type, kernel)
}

fn to_time(call: &Call, fails: bool) -> Result<ScalarKernel> {
    let finish = move |nanos: Option<i64>, text: &str, pattern: &str| {
        or_fail(fails, nanos, || {
            error!(
                DateTime,
                "CANNOT_PARSE_TIME",
                "{input} is not a time in the pattern {format}.",
                input = quote_string(text),
                format = quote_string(pattern)
            )
        })
    };
    if call.args.len() == 1 {
        return rows::map(move |text: &str| finish(parse_time(text), text, "HH:mm:ss.SSSSSS"));
    }
    let formats = Compiled::new(call, 1, |pattern, _| DatetimeFormat::without_policy(pattern, true))?;
    rows::map(move |text: &str, pattern: &str| {
        finish(formats.with(pattern, |format| format.parse_time(text))?, text, pattern)
    })
}

/// The kernel of `date_format` for a TIME.
pub fn format_time(call: &Call) -> Result<ScalarKernel> {
    let formats = Compiled::new(call, 1, |pattern, _| {
        Some(DatetimeFormat::without_policy(pattern, false)?).filter(DatetimeFormat::is_time_only).ok_or_else(|| {
            error!(
                Runtime,
                "INVALID_PARAMETER_VALUE.PATTERN",
                "The {parameter} {value} of {functionName} has a field that a TIME lacks.",
                parameter = "`format`",
                value = quote_string(pattern),
                functionName = "`date_format`"
            )
        })
    })?;
    rows::write(move |out: &mut String, nanos: i64, pattern: &str| {
        formats.with(pattern, |format| {
            format.write_time(out, nanos);
            Ok(())
        })
    })
}
