//! What `+`, `-`, `*` and `/` mean for dates, times, timestamps and intervals.

use arrow::datatypes::IntervalMonthDayNano;
use firesteel_plan::calendar::{CivilDate, MICROS_PER_DAY, NANOS_PER_SECOND, days_in_month};
use firesteel_plan::expr::CastMode;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::literal_sql;
use firesteel_plan::types::IntervalUnit::{Day, Hour, Second};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Settings, Value, fail};

use super::civil::{self, whole_months_between};
use super::errors::{arithmetic_overflow, datetime_overflow, out_of_range};
use super::kernels::zone_of;
use super::time::require_time_type;
use super::zoned::{add_day_time, add_interval, add_months, start_of_day};
use crate::bind::call;
use crate::cast::{explicit, implicit};
use crate::coercion::has_date;
use crate::{mismatch, rows};

/// What `+`, `-`, `*` or `/` means for two uncoerced operands, of which one is a date, time, timestamp or interval.
/// `None` leaves them to the plain operator, which adds and subtracts two intervals of one kind and refuses the rest.
pub fn arithmetic(operator: &Callee, left: &Expr, right: &Expr) -> Result<Option<Expr>> {
    let settings = &operator.settings;
    let scale = |[ansi, calendar]: [&str; 2], interval: &Expr, number: &Expr| {
        let name = if interval.data_type().is_ansi_interval() { ansi } else { calendar };
        is_interval(interval.data_type()).then(|| call(name, [interval.clone(), number.clone()], settings))
    };
    let multiply = |interval, number| scale(["$multiply_ansi_interval", "$multiply_interval"], interval, number);
    match operator.function.name() {
        "+" => add(left, right, settings),
        "-" => subtract(left, right, settings),
        "*" => multiply(left, right).or_else(|| multiply(right, left)).transpose(),
        "/" => scale(["$divide_ansi_interval", "$divide_interval"], left, right).transpose(),
        _ => Ok(None),
    }
}

fn is_interval(data_type: &DataType) -> bool {
    data_type.is_ansi_interval() || *data_type == DataType::CalendarInterval
}

fn is_datetime(data_type: &DataType) -> bool {
    data_type.is_timestamp() || matches!(data_type, DataType::Date | DataType::Time(_))
}

/// Whether an interval of the second type moves a value of the first, rather than being added to an interval.
fn is_moved_by(start: &DataType, interval: &DataType) -> bool {
    match (start, interval) {
        (DataType::Null | DataType::DayTime(..), DataType::DayTime(..)) => false,
        (DataType::CalendarInterval, DataType::CalendarInterval) => false,
        (_, DataType::YearMonth(..)) => has_date(start),
        _ => is_interval(interval),
    }
}

fn add(left: &Expr, right: &Expr, settings: &Settings) -> Result<Option<Expr>> {
    let in_either_order = [(left, right), (right, left)];
    for (start, amount) in in_either_order {
        if is_datetime(start.data_type()) && *amount.data_type() == DataType::Null {
            return moved(start, &implicit(amount.clone(), &DataType::DAY_TO_SECOND, settings), false, settings)
                .map(Some);
        }
        if is_moved_by(start.data_type(), amount.data_type()) {
            return moved(start, amount, false, settings).map(Some);
        }
    }
    let date_first = in_either_order.into_iter().find(|(date, _)| *date.data_type() == DataType::Date);
    date_first.map(|(date, days)| add_days("date_add", date, days, settings)).transpose()
}

fn subtract(left: &Expr, right: &Expr, settings: &Settings) -> Result<Option<Expr>> {
    let is_loose =
        |expr: &Expr| *expr.data_type() == DataType::Null || (settings.ansi() && expr.data_type().is_string());
    let both_as = |name, data_type: &DataType| {
        let convert = |expr: &Expr| {
            if has_date(expr.data_type()) || is_loose(expr) {
                implicit(expr.clone(), data_type, settings)
            } else {
                expr.clone()
            }
        };
        call(name, [convert(left), convert(right)], settings).map(Some)
    };
    match (left.data_type(), right.data_type()) {
        (start, interval) if is_moved_by(start, interval) => moved(left, right, true, settings).map(Some),
        (DataType::TimestampNtz, _) | (_, DataType::TimestampNtz) => {
            both_as("$subtracttimestamps", &DataType::TimestampNtz)
        }
        (DataType::Timestamp, _) | (_, DataType::Timestamp) => both_as("$subtracttimestamps", &DataType::Timestamp),
        (_, DataType::Date) => both_as("$subtractdates", &DataType::Date),
        (DataType::Date, _) if is_loose(right) => both_as("$subtractdates", &DataType::Date),
        (DataType::Date, _) => add_days("date_sub", left, right, settings).map(Some),
        (time @ DataType::Time(_), other) | (other, time @ DataType::Time(_))
            if matches!(other, DataType::Time(_) | DataType::Null) || (settings.ansi() && other.is_string()) =>
        {
            both_as("$subtracttimes", time)
        }
        _ => Ok(None),
    }
}

/// Unlike the function, the operator takes no string for the days.
fn add_days(name: &str, date: &Expr, days: &Expr, settings: &Settings) -> Result<Expr> {
    let promoted = if settings.ansi() { DataType::Date } else { DataType::Double };
    let days = if days.data_type().is_string() { implicit(days.clone(), &promoted, settings) } else { days.clone() };
    call(name, [date.clone(), days], settings)
}

fn moved(start: &Expr, interval: &Expr, is_backwards: bool, settings: &Settings) -> Result<Expr> {
    let name = if is_backwards { "$datetime_sub" } else { "$datetime_add" };
    let as_timestamp =
        || call(name, [implicit(start.clone(), &DataType::Timestamp, settings), interval.clone()], settings);
    match (start.data_type(), interval.data_type()) {
        (DataType::Date, DataType::DayTime(Day, Day)) => {
            let days = call("$extractansiintervaldays", [interval.clone()], settings)?;
            let days = if is_backwards { call("$negative", [days], settings)? } else { days };
            call("date_add", [start.clone(), days], settings)
        }
        (DataType::Date, DataType::DayTime(..)) => as_timestamp(),
        (DataType::Null, _) => explicit(as_timestamp()?, &DataType::Null, CastMode::of(settings), settings),
        (text, _) if text.is_string() => Ok(implicit(as_timestamp()?, text, settings)),
        _ => call(name, [start.clone(), interval.clone()], settings),
    }
}

const MOVE: Function = Function {
    params: &[param("start", Accepts::Any), param("interval", Accepts::Any)],
    coerce: Some(|callee, args| match (args[0].data_type(), args[1].data_type()) {
        (DataType::Time(_), DataType::DayTime(..)) => require_time_type(callee, args),
        (start, _) if has_date(start) => Ok(args),
        _ => Err(mismatch::unexpected_type(callee, &args, 0, mismatch::describe(&Accepts::AnyTimestamp))),
    }),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["$datetime_add"],
        returns: Returns::With(|_, args| {
            Ok(match (args[0].data_type(), args[1].data_type()) {
                (DataType::Time(digits), DataType::DayTime(_, Second)) => DataType::Time(6.max(*digits)),
                (start, _) => start.clone(),
            })
        }),
        nulls: Nulls::PropagateOrNullIf(|_, args| matches!(args[0].data_type(), DataType::Time(_))),
        notation: Notation::With(|_, args, _| args.join(" + ")),
        kernel: Kernel::Scalar(add_kernel),
        ..MOVE
    },
    Function {
        names: &["$datetime_sub"],
        notation: Notation::With(|_, args, _| args.join(" - ")),
        kernel: Kernel::Rewrite(|callee, args| {
            let backwards = call("$negative", [args[1].clone()], &callee.settings)?;
            call("$datetime_add", [args[0].clone(), backwards], &callee.settings)
        }),
        ..MOVE
    },
    Function {
        names: &["$subtractdates"],
        params: &[param("end", Accepts::Date), param("start", Accepts::Date)],
        returns: Returns::With(|callee, _| Ok(difference_type(callee, DataType::DayTime(Day, Day)))),
        notation: Notation::Infix("-"),
        kernel: Kernel::Scalar(|call| match call.data_type {
            DataType::CalendarInterval => rows::map(|end: i32, start: i32| period(start, end).ok_or_else(out_of_range)),
            _ => rows::map(|end: i32, start: i32| {
                (i64::from(end) - i64::from(start)).checked_mul(MICROS_PER_DAY).ok_or_else(out_of_range)
            }),
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["$subtracttimestamps"],
        params: &[param("end", TIMESTAMP_AS_IS), param("start", TIMESTAMP_AS_IS)],
        returns: Returns::With(|callee, _| Ok(difference_type(callee, DataType::DAY_TO_SECOND))),
        notation: Notation::Infix("-"),
        kernel: Kernel::Scalar(|call| {
            let zone = zone_of(call.arg_type(0), &call.settings);
            let on_the_clock = move |end, start| zone.to_local(end)?.checked_sub(zone.to_local(start)?);
            match call.data_type {
                DataType::CalendarInterval => {
                    rows::map(|end: i64, start: i64| Ok(IntervalMonthDayNano::new(0, 0, end.wrapping_sub(start))))
                }
                _ => rows::map(move |end: i64, start: i64| on_the_clock(end, start).ok_or_else(out_of_range)),
            }
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["$subtracttimes"],
        params: &[param("end", Accepts::Time), param("start", Accepts::Time)],
        coerce: Some(require_time_type),
        returns: Returns::Type(&DataType::DayTime(Hour, Second)),
        nulls: Nulls::PropagateOrNull,
        notation: Notation::With(|_, args, _| args.join(" - ")),
        kernel: Kernel::Scalar(|_| rows::map(|end: i64, start: i64| Ok((end - start) / 1000))),
        ..Function::DEFAULT
    },
];

const TIMESTAMP_AS_IS: Accepts = Accepts::Exactly(&Accepts::AnyTimestamp);

fn difference_type(callee: &Callee, standard: DataType) -> DataType {
    if callee.settings.flag("spark.sql.legacy.interval.enabled", false) { DataType::CalendarInterval } else { standard }
}

/// Whole months, and the days that remain.
fn period(start: i32, end: i32) -> Option<IntervalMonthDayNano> {
    let months = whole_months_between(civil::join_day(start.into(), 0)?, civil::join_day(end.into(), 0)?);
    let (first, last) = (CivilDate::from_days(start), CivilDate::from_days(end));
    let days = match i32::from(last.day) - i32::from(first.day) {
        days @ 1.. if end < start => days - i32::from(days_in_month(last.year, last.month)),
        days if end < start => days,
        _ => end - civil::add_months(start, months)?,
    };
    Some(IntervalMonthDayNano::new(months as i32, days, 0))
}

fn add_kernel(call: &Call) -> Result<ScalarKernel> {
    let (zone, ansi) = (zone_of(call.arg_type(0), &call.settings), call.settings.ansi());
    let parts = |interval: IntervalMonthDayNano| (interval.months.into(), interval.days.into(), interval.nanoseconds);
    match (call.arg_type(0), call.arg_type(1)) {
        (DataType::Time(_), _) => add_to_time(call),
        (DataType::Date, DataType::YearMonth(..)) => {
            rows::map(|days: i32, months: i32| civil::add_months(days, months.into()).ok_or_else(arithmetic_overflow))
        }
        (DataType::Date, _) => {
            let zone = call.settings.time_zone().clone();
            rows::map(move |days: i32, interval: IntervalMonthDayNano| {
                if interval.nanoseconds == 0 {
                    let moved = civil::add_months(days, interval.months.into());
                    return moved.and_then(|days| days.checked_add(interval.days)).ok_or_else(arithmetic_overflow);
                }
                if ansi {
                    fail!(
                        IllegalArgument,
                        "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION",
                        "An interval with a time of day cannot be added to a DATE. Cast the date to TIMESTAMP first."
                    );
                }
                let moved = start_of_day(days, &zone).and_then(|start| add_interval(start, parts(interval), &zone));
                Ok(zone.day_of(moved.ok_or_else(out_of_range)?))
            })
        }
        (_, DataType::YearMonth(..)) => {
            rows::map(move |micros: i64, months: i32| add_months(micros, months.into(), &zone).ok_or_else(out_of_range))
        }
        (_, DataType::DayTime(..)) => {
            rows::map(move |micros: i64, amount: i64| add_day_time(micros, amount, &zone).ok_or_else(out_of_range))
        }
        _ => rows::map(move |micros: i64, interval: IntervalMonthDayNano| {
            add_interval(micros, parts(interval), &zone).ok_or_else(out_of_range)
        }),
    }
}

fn add_to_time(call: &Call) -> Result<ScalarKernel> {
    let (interval_type, zone) = (call.arg_type(1).clone(), call.settings.time_zone().clone());
    rows::map(move |nanos: i64, amount: i64| {
        let sum = amount.checked_mul(1000).and_then(|amount| amount.checked_add(nanos));
        sum.filter(|sum| (0..86_400 * NANOS_PER_SECOND).contains(sum)).ok_or_else(|| {
            let interval = literal_sql(&Value::Long(amount), &interval_type, &zone);
            let time = literal_sql(&Value::Long(nanos), &DataType::Time(9), &zone);
            datetime_overflow(format_args!("add {interval} to the time value {time}"))
        })
    })
}
