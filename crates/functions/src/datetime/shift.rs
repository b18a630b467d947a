//! Moves dates and timestamps by a number of units, and counts the units between them.

use firesteel_plan::calendar::{
    CivilDate, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, days_in_month,
};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::{literal_sql, trim_blanks};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, TimeZone, Value, error};

use super::civil::{WEEKDAY_NAMES, add_months, month_number, weekday, whole_months_between};
use super::errors::{arithmetic_overflow, datetime_overflow, or_fail, out_of_range, unknown_unit};
use super::kernels::zone_of;
use super::zoned::add_interval;
use crate::cast::implicit;
use crate::notation::in_plans;
use crate::{eval, mismatch, rows};

const ADD_DAYS: Function = Function {
    params: &[param("start_date", Accepts::Date), param("num_days", Accepts::Any)],
    coerce: Some(coerce_days),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["date_add", "dateadd"],
        notation: Notation::CallAs("date_add"),
        doc: "The date `num_days` after `start_date`.",
        examples: &[("date_add('2016-07-30', 2)", "2016-08-01")],
        kernel: Kernel::Scalar(|_| rows::map(|date: i32, days: i32| Ok(date.wrapping_add(days)))),
        ..ADD_DAYS
    },
    Function {
        names: &["date_sub"],
        doc: "The date `num_days` before `start_date`.",
        examples: &[("date_sub('2016-03-01', 1)", "2016-02-29")],
        kernel: Kernel::Scalar(|_| rows::map(|date: i32, days: i32| Ok(date.wrapping_sub(days)))),
        ..ADD_DAYS
    },
    Function {
        names: &["datediff", "date_diff"],
        params: &[param("endDate", Accepts::Date), param("startDate", Accepts::Date)],
        returns: Returns::Type(&DataType::Int),
        doc: "The days from `startDate` to `endDate`.",
        examples: &[("datediff('2016-07-30', '2016-08-01')", "-2")],
        kernel: Kernel::Scalar(|_| rows::map(|end: i32, start: i32| Ok(end.wrapping_sub(start)))),
        ..Function::DEFAULT
    },
    Function {
        names: &["add_months"],
        params: &[param("start_date", Accepts::Date), param("num_months", Accepts::Int)],
        doc: "The same day `num_months` later, or the last day of that month if it is shorter.",
        examples: &[("add_months('2016-08-31', 1)", "2016-09-30")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|date: i32, months: i32| add_months(date, months.into()).ok_or_else(arithmetic_overflow))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["last_day"],
        params: &[param("date", Accepts::Date)],
        doc: "The last day of the date's month.",
        examples: &[("last_day('2016-02-10')", "2016-02-29")],
        kernel: Kernel::Scalar(|_| rows::map(|date: i32| Ok(date.wrapping_add(days_left(CivilDate::from_days(date)))))),
        ..Function::DEFAULT
    },
    Function {
        names: &["next_day"],
        notation: in_plans!(Ansi),
        params: &[param("start_date", Accepts::Date), param("day_of_week", Accepts::String)],
        nulls: Nulls::PropagateOrNull,
        doc: "The first later date that falls on a weekday, given by its name or the first two or three letters.",
        examples: &[("next_day('2015-01-14', 'TU')", "2015-01-20")],
        kernel: Kernel::Scalar(next_day),
        ..Function::DEFAULT
    },
    Function {
        names: &["months_between"],
        notation: in_plans!(Zone),
        params: &[
            param("timestamp1", Accepts::Timestamp),
            param("timestamp2", Accepts::Timestamp),
            param("roundOff", Accepts::Boolean).or(|| Expr::of(true)),
        ],
        returns: Returns::Type(&DataType::Double),
        doc: "The months from `timestamp2` to `timestamp1`. The count is whole if both are on the same day of the \
              month or on its last; otherwise a month has 31 days, and `roundOff` keeps eight decimals.",
        examples: &[("months_between('2020-01-01', '2019-02-15')", "10.5483871")],
        kernel: Kernel::Scalar(|call| {
            let zone = call.settings.time_zone().clone();
            rows::map(move |end: i64, start: i64, rounds: bool| {
                let months = months_between(start, end, &zone);
                Ok(if rounds { (months * 1e8 + 0.5).floor() / 1e8 } else { months })
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["timestampadd"],
        notation: in_plans!(Zone),
        params: &[
            param("unit", Accepts::String).constant(),
            param("quantity", Accepts::Long),
            param("timestamp", Accepts::AnyTimestamp),
        ],
        returns: Returns::TypeOfArg(2),
        doc: "Adds a number of units, from MICROSECOND to YEAR. Days and longer units keep the time on the clock.",
        examples: &[("timestampadd(MONTH, 1, TIMESTAMP '2022-01-31 01:02:03')", "2022-02-28 01:02:03")],
        kernel: Kernel::Scalar(timestamp_add),
        ..Function::DEFAULT
    },
    Function {
        names: &["timestampdiff"],
        notation: in_plans!(Zone),
        params: &[
            param("unit", Accepts::String).constant(),
            param("startTimestamp", Accepts::Timestamp),
            param("endTimestamp", Accepts::Timestamp),
        ],
        returns: Returns::Type(&DataType::Long),
        doc: "The whole units, from MICROSECOND to YEAR, between two times on the clock.",
        examples: &[("timestampdiff(MONTH, DATE '2022-01-15', DATE '2022-03-14')", "1")],
        kernel: Kernel::Scalar(timestamp_diff),
        ..Function::DEFAULT
    },
];

/// The days are an INT or narrower. Outside ANSI mode a string must be a constant.
fn coerce_days(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let (days, settings) = (&args[1], &callee.settings);
    args[1] = match days.data_type() {
        DataType::Byte | DataType::Short | DataType::Int | DataType::Null => {
            implicit(days.clone(), &DataType::Int, settings)
        }
        DataType::String(_) if settings.ansi() => implicit(days.clone(), &DataType::Int, settings),
        DataType::String(_) if days.is_constant() => {
            let count = eval::constant(days)?.unwrap_or(Value::Null);
            let count = count.as_str().map(|text| trim_blanks(text).parse::<i32>()).transpose();
            Expr::of(count.map_err(|_| {
                error!(
                    Analysis,
                    "SECOND_FUNCTION_ARGUMENT_NOT_INTEGER",
                    "The days given to {functionName} must be an integer.",
                    functionName = callee.function.name()
                )
            })?)
        }
        _ => return Err(mismatch::unexpected_type(callee, &args, 1, "(\"INT\" or \"SMALLINT\" or \"TINYINT\")")),
    };
    Ok(args)
}

fn days_left(date: CivilDate) -> i32 {
    (days_in_month(date.year, date.month) - date.day).into()
}

fn next_day(call: &Call) -> Result<ScalarKernel> {
    let ansi = call.settings.ansi();
    rows::map(move |date: i32, name: &str| {
        let is_named = |full: &&str| [&full[..2], &full[..3], full].iter().any(|form| form.eq_ignore_ascii_case(name));
        let wanted = WEEKDAY_NAMES.iter().position(is_named);
        let next = wanted.map(|wanted| date.wrapping_add((wanted as i32 + 6 - weekday(date)) % 7 + 1));
        or_fail(ansi, next, || {
            error!(IllegalArgument, "ILLEGAL_DAY_OF_WEEK", "{string} is not a weekday.", string = name)
        })
    })
}

fn months_between(start: i64, end: i64, zone: &TimeZone) -> f64 {
    let [(start, start_seconds), (end, end_seconds)] = [start, end].map(|micros| {
        let day = zone.day_of(micros);
        let midnight = super::zoned::start_of_day(day, zone).unwrap_or(micros);
        (CivilDate::from_days(day), (micros - midnight) / MICROS_PER_SECOND)
    });
    let months = (month_number(end) - month_number(start)) as f64;
    if start.day == end.day || (days_left(start) == 0 && days_left(end) == 0) {
        return months;
    }
    let seconds = (i64::from(end.day) - i64::from(start.day)) * 86_400 + end_seconds - start_seconds;
    months + seconds as f64 / (31.0 * 86_400.0)
}

/// The months, days and microseconds in a unit.
pub fn unit_length(unit: &str) -> Option<(i64, i64, i64)> {
    let units = [
        ("MICROSECOND", (0, 0, 1)),
        ("MILLISECOND", (0, 0, 1000)),
        ("SECOND", (0, 0, MICROS_PER_SECOND)),
        ("MINUTE", (0, 0, MICROS_PER_MINUTE)),
        ("HOUR", (0, 0, MICROS_PER_HOUR)),
        ("DAY", (0, 1, 0)),
        ("WEEK", (0, 7, 0)),
        ("MONTH", (1, 0, 0)),
        ("QUARTER", (3, 0, 0)),
        ("YEAR", (12, 0, 0)),
    ];
    units.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)).map(|(_, length)| length)
}

fn unit_name<'a>(call: &Call<'a>) -> &'a str {
    call.literal(0).and_then(Value::as_str).unwrap_or("DAY")
}

fn timestamp_add(call: &Call) -> Result<ScalarKernel> {
    let name = unit_name(call);
    let (months, days, micros) = unit_length(if name.eq_ignore_ascii_case("DAYOFYEAR") { "DAY" } else { name })
        .ok_or_else(|| unknown_unit("DATETIME_UNIT", "TIMESTAMPADD", name))?;
    let zone = zone_of(call.data_type, &call.settings);
    rows::map(move |unit: &str, count: i64, start: i64| {
        let add = || {
            add_interval(
                start,
                (count.checked_mul(months)?, count.checked_mul(days)?, count.checked_mul(micros)?),
                &zone,
            )
        };
        add().ok_or_else(|| {
            let start = literal_sql(&Value::Long(start), &DataType::Timestamp, &zone);
            datetime_overflow(format_args!("add {count}L {unit} to {start}"))
        })
    })
}

fn timestamp_diff(call: &Call) -> Result<ScalarKernel> {
    let name = unit_name(call);
    let (months, days, micros) =
        unit_length(name).ok_or_else(|| unknown_unit("DATETIME_UNIT", "TIMESTAMPDIFF", name))?;
    let zone = call.settings.time_zone().clone();
    rows::map(move |_: &str, start: i64, end: i64| {
        let (start, end) = zone.to_local(start).zip(zone.to_local(end)).ok_or_else(out_of_range)?;
        if months > 0 {
            return Ok(whole_months_between(start, end) / months);
        }
        let length = days * MICROS_PER_DAY + micros;
        match end.checked_sub(start) {
            Some(elapsed) => Ok(elapsed / length),
            None => {
                i64::try_from((i128::from(end) - i128::from(start)) / i128::from(length)).map_err(|_| out_of_range())
            }
        }
    })
}
