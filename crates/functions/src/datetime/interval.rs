//! Builds intervals, and multiplies and divides them.

use arrow::datatypes::IntervalMonthDayNano;
use firesteel_plan::calendar::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, ScalarKernel, param};
use firesteel_plan::{Call, DataType, Error, Expr, Function, Result, Value, error};

use super::errors::{arithmetic_overflow, interval_overflow, or_fail, out_of_range};
use super::kernels::{decimal_unit, fits, scale_rounded, widened};
use crate::notation::in_plans;
use crate::rows::{self, Unscaled};

const fn count(name: &'static str) -> Param {
    param(name, Accepts::Int).or(|| Expr::of(0))
}

const SECONDS: Param = param("secs", Accepts::Type(&DataType::Decimal(18, 6)))
    .or(|| Expr::literal(Value::Decimal(0), DataType::Decimal(18, 6)));

const MAKE_INTERVAL: Function = Function {
    params: &[count("years"), count("months"), count("weeks"), count("days"), count("hours"), count("mins"), SECONDS],
    returns: Returns::Type(&DataType::CalendarInterval),
    ..Function::DEFAULT
};

const SCALE: Function = Function {
    params: &[param("interval", Accepts::Any), param("num", Accepts::Numeric)],
    returns: Returns::With(|_, args| {
        let is_months = matches!(args[0].data_type(), DataType::YearMonth(..));
        Ok(if is_months { DataType::YEAR_TO_MONTH } else { DataType::DAY_TO_SECOND })
    }),
    ..Function::DEFAULT
};

const SCALE_CALENDAR: Function = Function {
    params: &[param("interval", Accepts::CalendarInterval), param("num", Accepts::Double)],
    nulls: Nulls::PropagateOrNull,
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["make_interval"],
        notation: in_plans!(Ansi),
        nulls: Nulls::PropagateOrNullUnlessAnsi,
        doc: "A calendar interval, which keeps its months, days and time apart.",
        examples: &[("make_interval(1, 2, 3, 4, 5, 6, 7.5)", "1 years 2 months 25 days 5 hours 6 minutes 7.5 seconds")],
        kernel: Kernel::Scalar(|call| make_interval(call.settings.ansi())),
        ..MAKE_INTERVAL
    },
    Function {
        names: &["try_make_interval"],
        nulls: Nulls::PropagateOrNull,
        doc: "Like `make_interval`, but NULL on overflow.",
        examples: &[("try_make_interval(1)", "1 years"), ("try_make_interval(2147483647)", "NULL")],
        kernel: Kernel::Scalar(|_| make_interval(false)),
        ..MAKE_INTERVAL
    },
    Function {
        names: &["make_dt_interval"],
        params: &[count("days"), count("hours"), count("mins"), SECONDS],
        returns: Returns::Type(&DataType::DAY_TO_SECOND),
        doc: "A day-time interval.",
        examples: &[("make_dt_interval(1, 2, 3, 4.5)", "INTERVAL '1 02:03:04.5' DAY TO SECOND")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|days: i32, hours: i32, minutes: i32, micros: i64| {
                total_micros(days, hours, minutes, micros).ok_or_else(|| interval_overflow(None))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["make_ym_interval"],
        params: &[count("years"), count("months")],
        returns: Returns::Type(&DataType::YEAR_TO_MONTH),
        doc: "A year-month interval.",
        examples: &[("make_ym_interval(1, 14)", "INTERVAL '2-2' YEAR TO MONTH")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|years: i32, months: i32| combine(years, 12, months).ok_or_else(|| interval_overflow(None)))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["$multiply_ansi_interval"],
        notation: Notation::Infix("*"),
        kernel: Kernel::Scalar(|call| scale(call, false)),
        ..SCALE
    },
    Function {
        names: &["$divide_ansi_interval"],
        notation: Notation::Infix("/"),
        kernel: Kernel::Scalar(|call| scale(call, true)),
        ..SCALE
    },
    Function {
        names: &["$multiply_interval"],
        kernel: Kernel::Scalar(|call| scale_calendar(call, false)),
        ..SCALE_CALENDAR
    },
    Function {
        names: &["$divide_interval"],
        kernel: Kernel::Scalar(|call| scale_calendar(call, true)),
        ..SCALE_CALENDAR
    },
];

fn combine(large: i32, length: i64, small: i32) -> Option<i32> {
    (i64::from(large) * length + i64::from(small)).try_into().ok()
}

fn total_micros(days: i32, hours: i32, minutes: i32, micros: i64) -> Option<i64> {
    let parts = [(days, MICROS_PER_DAY), (hours, MICROS_PER_HOUR), (minutes, MICROS_PER_MINUTE)];
    parts.into_iter().try_fold(micros, |sum, (count, length)| sum.checked_add(length.checked_mul(count.into())?))
}

fn make_interval(ansi: bool) -> Result<ScalarKernel> {
    rows::map(move |years: i32, months: i32, weeks: i32, days: i32, hours: i32, minutes: i32, micros: i64| {
        let parts =
            combine(years, 12, months).zip(combine(weeks, 7, days)).zip(total_micros(0, hours, minutes, micros));
        let interval = parts.map(|((months, days), micros)| IntervalMonthDayNano::new(months, days, micros));
        or_fail(ansi, interval, arithmetic_overflow)
    })
}

#[cold]
fn divided_by_zero() -> Error {
    error!(Arithmetic, "INTERVAL_DIVIDED_BY_ZERO", "An interval was divided by zero. `try_divide` gives NULL instead.")
}

/// The result is rounded to whole months or microseconds, halves away from zero.
fn scale(call: &Call, divides: bool) -> Result<ScalarKernel> {
    let (unit, fits) = (decimal_unit(call.arg_type(1)), fits(call.data_type));
    let by_integer = divides && call.arg_type(1).is_integral();
    let finish = move |is_zero: bool, result: Option<i64>| match result.filter(&fits) {
        _ if divides && is_zero => Err(divided_by_zero()),
        Some(result) => Ok(result),
        None if by_integer => Err(interval_overflow(Some("try_divide"))),
        None => Err(out_of_range()),
    };
    let kernel = if call.arg_type(1).is_floating() {
        rows::map(move |amount: i64, number: f64| {
            let result = if divides { amount as f64 / number } else { amount as f64 * number }.round();
            finish(number == 0.0, (i64::MIN as f64..i64::MAX as f64).contains(&result).then_some(result as i64))
        })
    } else {
        rows::map(move |amount: i64, Unscaled(number): Unscaled| {
            finish(
                number == 0,
                if divides { scale_rounded(amount, unit, number) } else { scale_rounded(amount, number, unit) },
            )
        })
    };
    widened(call.data_type, kernel)
}

/// A fraction of a month is dropped, and a fraction of a day becomes time.
fn scale_calendar(call: &Call, divides: bool) -> Result<ScalarKernel> {
    let ansi = call.settings.ansi();
    rows::map(move |interval: IntervalMonthDayNano, number: f64| {
        if divides && number == 0.0 {
            return or_fail(ansi, None, divided_by_zero);
        }
        let scaled = |part: f64| if divides { part / number } else { part * number };
        let (months, days) = (scaled(interval.months.into()), scaled(interval.days.into()));
        if ansi && [months, days].iter().any(|part| i32::try_from(*part as i64).is_err()) {
            return Err(arithmetic_overflow());
        }
        let micros = scaled(interval.nanoseconds as f64) + MICROS_PER_DAY as f64 * (days - f64::from(days as i32));
        Ok(Some(IntervalMonthDayNano::new(months as i32, days as i32, (micros + 0.5).floor() as i64)))
    })
}
